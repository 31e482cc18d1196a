"""Heatmaps."""

import itertools

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.estimates import decimals
from experiments.plots import theme
from experiments.store.manifest import Setup
from experiments.store.run import Run

_MOST_CELLS_LABELLED = 200
_MOST_PANELS = 6


@theme.style()
def heatmap(
    table: pd.DataFrame, label: str, xlabel: str | None = None, ylabel: str | None = None
) -> Figure:
    """A table of numbers, with `label` on the scale of its colours."""
    figure, axes = theme.new_figure(height=_height(table))
    _draw(axes[0, 0], table, label, "viridis", _range([table]))
    axes[0, 0].set(xlabel=theme.literal(xlabel or ""), ylabel=theme.literal(ylabel or ""))
    return figure


@theme.style()
def grid_heatmap(run: Run, family: str | None = None) -> Figure:
    """The mean headline over a grid: that of the setup `family`, or else the first.

    Brighter is better. A grid of three or more settings gets a panel for each pair of them,
    averaged over the others.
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
    heights = [_height(table) for *_, table in shown]
    figure = theme.blank_figure(sum(heights))
    column = figure.subplots(len(shown), 1, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (headline, (down, across), table) in zip(column, shown, strict=True):
        colours = "viridis" if headline.better == "higher" else "viridis_r"
        scale = _range([each for measure, _, each in shown if measure == headline])
        _draw(axes, table, f"Mean {headline.label}", colours, scale)
        axes.set(xlabel=theme.literal(across), ylabel=theme.literal(down))
    theme.note_omitted(figure, len(shown), len(panels), "pairs of settings")
    return figure


def grids_of(run: Run) -> dict[str, list[Setup]]:
    grids: dict[str, list[Setup]] = {}
    for setup in run.setups.values():
        if setup.grid:
            grids.setdefault(setup.family, []).append(setup)
    return grids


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
    axes: object, table: pd.DataFrame, label: str, colours: str, scale: tuple[float, float]
) -> None:
    named = table.astype(float).rename(
        index=lambda name: theme.literal(name, 36), columns=lambda name: theme.literal(name, 18)
    )
    drawn = sns.heatmap(
        named,
        ax=axes,
        cmap=colours,
        vmin=scale[0],
        vmax=scale[1],
        annot=table.size <= _MOST_CELLS_LABELLED and table.shape[1] <= 16,
        fmt=f",.{decimals((scale[1] - scale[0]) / 5)}f",
        linewidths=0.5 if table.size <= _MOST_CELLS_LABELLED else 0,
        cbar_kws={"label": theme.literal(label, 12 + 4 * len(table)), "aspect": 4 + 2 * len(table)},
    )
    drawn.grid(False)
    drawn.tick_params(axis="y", rotation=0)


def _range(tables: list[pd.DataFrame]) -> tuple[float, float]:
    values = pd.concat([pd.Series(each.to_numpy(dtype=float).ravel()) for each in tables]).dropna()
    return (values.min(), values.max()) if len(values) else (0, 1)


def _height(table: pd.DataFrame) -> float:
    return min(1.2 + 0.42 * len(table), 12)
