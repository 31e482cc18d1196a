"""Heatmaps."""

import itertools
import re

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.estimates import Estimate, format_for
from experiments.analysis.importance import grids_of
from experiments.plots.canvas import Canvas, Drawn, Panels, canvas, redrawable
from experiments.plots.theme import Width
from experiments.store.manifest import Setup
from experiments.store.run import Run

_MOST_CELLS_LABELLED = 200
_MOST_PANELS = 6


@redrawable
def heatmap(
    table: pd.DataFrame,
    label: str,
    xlabel: str | None = None,
    ylabel: str | None = None,
    *,
    width: Width | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """A table of numbers as colours.

    Args:
        table: The numbers. Its index and columns name the rows and columns.
        label: What the numbers are, for the scale of colours.
        xlabel: What the columns are.
        ylabel: What the rows are.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    with canvas(width, ax) as page:
        (grid,) = page.lay_out([Panels([_height(page, table)])])
        _draw(page, grid[0, 0], table, label, "viridis", _range([table]))
        _name_axes(page, grid[0, 0], xlabel or "", ylabel or "")
    return page.drawn


@redrawable
def grid_heatmap(
    run: Run, family: str | None = None, *, width: Width | None = None, ax: Axes | None = None
) -> Drawn:
    """The mean headline over a grid of settings. Brighter is better.

    A grid of three or more settings gets a panel for each pair of them, averaged over the others.

    Args:
        run: A run whose study has a grid.
        family: The setup whose grid is drawn, by default the first that has one.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    grids = grids_of(run)
    if not grids:
        raise EvoplayError("this study has no grid")
    if family is not None and family not in grids:
        raise unknown_name("grid", family, grids)
    members = grids[next(iter(grids)) if family is None else family]
    means = run.summary().set_index("setup")["mean"]
    panels = []
    for headline in dict.fromkeys(setup.headline for setup in members):
        own = [setup for setup in members if setup.headline == headline]
        keys = [key for key in own[0].grid if len({setup.grid[key] for setup in own}) > 1]
        keys = keys or list(own[0].grid)[:1]
        pairs = list(itertools.combinations(keys, 2)) or [("", keys[0])]
        panels += [(headline, pair, _cells(own, means, *pair)) for pair in pairs]
    shown = panels[:_MOST_PANELS]
    with canvas(width, ax) as page:
        places = page.lay_out([Panels([_height(page, table)]) for *_, table in shown])
        for place, (headline, (down, across), table) in zip(places, shown, strict=True):
            colours = "viridis" if headline.better == "higher" else "viridis_r"
            scale = _range([each for measure, _, each in shown if measure == headline])
            _draw(page, place[0, 0], table, f"Mean {headline.label}", colours, scale)
            _name_axes(page, place[0, 0], across, down)
        page.note_omitted(len(shown), len(panels), "pairs of settings")
    return page.drawn


def _cells(setups: list[Setup], means: pd.Series, down: str, across: str) -> pd.DataFrame:
    cells = pd.DataFrame(
        {
            "row": [setup.grid[down] if down else "" for setup in setups],
            "column": [setup.grid[across] for setup in setups],
            "mean": [means[setup.name] for setup in setups],
        }
    )
    table = cells.groupby(["row", "column"])["mean"].mean().unstack()
    return table.reindex(index=cells["row"].unique(), columns=cells["column"].unique())


def _draw(
    page: Canvas,
    axes: Axes,
    table: pd.DataFrame,
    label: str,
    colours: str,
    scale: tuple[float, float],
) -> None:
    rows, columns, upright = _names(page, table)
    middle, precision = (scale[0] + scale[1]) / 2, (scale[1] - scale[0]) / 5
    form = format_for([Estimate(middle, middle - precision, middle + precision)])
    room = _cell_width(page, table) > 1.1 * max(page.letters.width(f"{n:{form}}") for n in scale)
    few = table.size <= _MOST_CELLS_LABELLED
    height = _cells_height(page, table)
    above = {"label": page.text(label, 0.55), "location": "top", "ticks": MaxNLocator(4)}
    beside = {"label": page.letters.fit(label, height + 0.2), "aspect": 8 * height}
    sns.heatmap(
        table.astype(float).set_axis(rows).set_axis(columns, axis=1),
        ax=axes,
        cmap=colours,
        vmin=scale[0],
        vmax=scale[1],
        annot=bool(few and room),
        xticklabels=len(columns) <= 16 or "auto",
        yticklabels=len(rows) <= 24 or "auto",
        fmt=form,
        linewidths=0.5 if few else 0,
        cbar_kws=above if page.narrow else beside,
    )
    axes.grid(False)
    axes.tick_params(axis="x", rotation=0 if upright else 90)
    axes.tick_params(axis="y", rotation=0)


def _names(page: Canvas, table: pd.DataFrame) -> tuple[list[str], list[str], bool]:
    """Those of the rows and of the columns, and whether the columns' fit without being turned."""
    room = _cell_width(page, table)
    words = (word for name in table.columns for word in re.split(r"(?<=-)|\s", str(name)))
    upright = all(page.letters.width(page.text(word, 9)) < room for word in words)
    columns = [page.letters.fit(name, room if upright else 1.2) for name in table.columns]
    return [page.text(name, 0.3) for name in table.index], columns, upright


def _cell_width(page: Canvas, table: pd.DataFrame) -> float:
    names = max((page.letters.width(page.text(name, 0.3)) for name in table.index), default=0)
    return (0.95 * page.width - names - (0.3 if page.narrow else 0.85)) / max(1, table.shape[1])


def _name_axes(page: Canvas, axes: Axes, across: str, down: str) -> None:
    axes.set(xlabel=page.text(across, 0.6), ylabel=page.letters.fit(down, 1.4))


def _range(tables: list[pd.DataFrame]) -> tuple[float, float]:
    values = pd.concat([pd.Series(each.to_numpy(dtype=float).ravel()) for each in tables])
    values = values[np.isfinite(values)]
    return (values.min(), values.max()) if len(values) else (0, 1)


def _cells_height(page: Canvas, table: pd.DataFrame) -> float:
    tallest = max((page.letters.height(page.text(name, 0.3)) for name in table.index), default=0)
    return min(max(len(table) * (tallest + 0.14), 1), 7)


def _height(page: Canvas, table: pd.DataFrame) -> float:
    _, columns, upright = _names(page, table)
    below = max(map(page.letters.height if upright else page.letters.width, columns), default=0)
    return _cells_height(page, table) + below + (7 if page.narrow else 3) * page.letters.line
