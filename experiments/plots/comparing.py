"""Setups side by side: their results, and their differences from the baseline."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.estimates import Estimate, in_one_format, without_nan
from experiments.analysis.tables import estimate_in
from experiments.plots import scales, theme
from experiments.plots.canvas import Canvas, Drawn, Panels, canvas, redrawable
from experiments.plots.theme import Width
from experiments.store.run import Run
from experiments.wording import capitalized

_MOST_DOTS = 150
_MARK_HEIGHT = 0.2  # Inches.


@redrawable
def by_setup(
    run: Run,
    column: str | None = None,
    label: str | None = None,
    setups: Iterable[str] | None = None,
    *,
    compress: bool = False,
    width: Width | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """Each setup's mean with its 95% interval, over a dot for each trial.

    Args:
        run: The results.
        column: A column of `run.trials`, by default the headline measure.
        label: The text of the axis.
        setups: The setups to show, by default all.
        compress: Shrink the part of the axis that only one outlying setup reaches.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.

    Example:
        >>> import experiments
        >>> study = {"game": "mastermind", "trials": 3, "defaults": {"pegs": 3, "colors": 3}}
        >>> run = experiments.run_study(study, jobs=1, report=False, progress=False)
        >>> experiments.plots.by_setup(run, width="column").savefig("guesses.pdf")
    """
    table = run.summary(column)
    if setups is not None:
        table = table[table["setup"].isin(known_setups(run, setups))]
    table = _in_group_order(table)
    values = {}
    for name in table["setup"].head(theme.MOST_SETUPS):
        own = run.finished[run.finished["setup"] == name]
        values[name] = without_nan(own.get(column or run.setups[name].headline.column, []))
    parts = _by_measure(table)
    notes = [_means(rows, values) for rows in parts]
    measures = [capitalized(rows["measure"].iloc[0]) for rows in parts]
    styles = theme.line_styles(run)
    with canvas(width, ax) as page:
        labels = [label] if label and len(parts) == 1 else measures
        for axes, rows, spread in _panels(page, parts, notes, labels):
            for place, (_, row) in enumerate(rows.iterrows()):
                color = styles[row["setup"]].color
                _dots(axes, place, spread, values[row["setup"]], color)
                _interval(axes, place, estimate_in(row, "mean"), color, filled=True)
            own_values = [values[name][np.isfinite(values[name])] for name in rows["setup"]]
            if all((each % 1 == 0).all() for each in own_values) and axes.dataLim.width > 1:
                scales.mark_counts(axes.xaxis)
            if compress and scales.compress_outlier(axes.xaxis, own_values):
                page.note(scales.COMPRESSED)
        page.note_omitted(theme.MOST_SETUPS, len(table))
    return page.drawn


@redrawable
def effects(
    run: Run,
    column: str | None = None,
    better: Literal["lower", "higher"] | None = None,
    *,
    width: Width | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """Each setup's mean difference from its baseline. A filled mark is a significant one.

    Args:
        run: The results.
        column: A column of `run.trials`, by default the headline measure.
        better: Which way is better, for a column that is no measure.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    table = _in_group_order(run.compare(column, better))
    if table.empty:
        raise EvoplayError("there is nothing to compare: no setup has a baseline")
    parts, styles = _by_measure(table), theme.line_styles(run)
    verdicts = [list(rows["verdict"]) for rows in parts]
    with canvas(width, ax) as page:
        for axes, rows, _ in _panels(page, parts, verdicts, list(map(_difference_label, parts))):
            axes.axvline(0, color="#999999", linewidth=0.8)
            if "equivalent" in table and run.margin:
                axes.axvspan(-run.margin, run.margin, color="#000000", alpha=0.06, linewidth=0)
            for place, (_, row) in enumerate(rows.iterrows()):
                clear = row["verdict"] in ("better", "worse")
                gap = estimate_in(row, "difference")
                _interval(axes, place, gap, styles[row["setup"]].color, filled=clear)
        page.note_omitted(theme.MOST_SETUPS, len(table))
    return page.drawn


def known_setups(run: Run, names: Iterable[str]) -> list[str]:
    chosen = [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in run.setups:
            raise unknown_name("setup", name, run.setups)
    return chosen


def _means(rows: pd.DataFrame, values: dict[str, Any]) -> list[str]:
    means = in_one_format([estimate_in(row, "mean") for _, row in rows.iterrows()])
    pairs = zip(rows["setup"], means, strict=True)
    return [f"{mean.replace('-', '−')}, n = {len(values[name]):,}" for name, mean in pairs]


def _difference_label(rows: pd.DataFrame) -> str:
    baselines = rows["baseline"].unique()
    other = f"“{baselines[0]}”" if len(baselines) == 1 else "the group's baseline"
    measure, side = rows["measure"].iloc[0], rows["better"].iloc[0]
    return f"Difference from {other} in mean {measure} ({side} is better)"


def _in_group_order(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(pd.factorize(table["group"])[0], kind="stable")]


def _by_measure(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Different measures never share an axis."""
    return [rows for _, rows in table.head(theme.MOST_SETUPS).groupby("measure", sort=False)]


def _panels(
    page: Canvas, parts: Sequence[pd.DataFrame], notes: Sequence[list[str]], labels: Sequence[str]
) -> list[tuple[Axes, pd.DataFrame, float]]:
    """Axes with a named row for each setup, and the share of a row that its marks may fill.

    Names and notes stand beside the rows if that leaves them half the width, and else above them.
    """
    letters = page.letters
    names = [[page.text(name, 0.27) for name in rows["setup"]] for rows in parts]
    margins = (
        max(map(letters.width, itertools.chain(*each)), default=0) for each in (names, notes)
    )
    beside = not page.narrow and sum(margins) < page.width / 2
    if not beside:
        names = [
            [_heading(page, *each) for each in zip(rows["setup"], own, strict=True)]
            for rows, own in zip(parts, notes, strict=True)
        ]
    texts = [max(map(letters.height, own)) for own in names]
    steps = [
        max(text, _MARK_HEIGHT) + 0.05 if beside else text + _MARK_HEIGHT + 0.03 for text in texts
    ]
    labels = [page.text(label, 0.55 if beside else 0.75) for label in labels]
    blocks = [
        Panels([len(rows) * step + letters.height(label) + 2.5 * letters.line])
        for rows, step, label in zip(parts, steps, labels, strict=True)
    ]
    panels = []
    grids = page.lay_out(blocks or [Panels([1])])
    for part, (grid, rows) in enumerate(zip(grids, parts, strict=False)):
        axes, spread = grid[0, 0], _MARK_HEIGHT / steps[part]
        top = -0.5 if beside else spread / 2 - 1
        if beside:
            _name_beside(axes, names[part], notes[part])
        else:
            _name_above(axes, names[part], notes[part], spread / 2)
        axes.set(xlabel=labels[part], ylim=(len(rows) + top, top))
        axes.grid(False, axis="y")
        for place, (above, below) in enumerate(itertools.pairwise(rows["group"]), 1):
            if above != below or not beside:
                color = "#555555" if above != below else "#cccccc"
                axes.axhline(place + top, color=color, linewidth=0.6)
        panels.append((axes, rows, 0.7 * spread))
    return panels


def _heading(page: Canvas, name: str, note: str) -> str:
    """With an empty last line for the note, if the name leaves it no room."""
    text = page.text(name)
    used = page.letters.width(text.split("\n")[-1]) + page.letters.width(note)
    return text if used < 0.88 * page.width else f"{text}\n "


def _name_beside(axes: Axes, names: list[str], notes: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    where = axes.get_yaxis_transform()
    for place, note in enumerate(notes):
        axes.text(1.015, place, note, transform=where, va="center", color=theme.GREY)


def _name_above(axes: Axes, names: list[str], notes: list[str], lift: float) -> None:
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    axes.tick_params(axis="x", length=3)
    shared: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "bottom"}
    for place, (name, note) in enumerate(zip(names, notes, strict=True)):
        axes.text(0, place - lift, name, **shared)
        axes.text(1, place - lift, note, ha="right", color=theme.GREY, **shared)


def _dots(axes: Axes, place: int, spread: float, values: Any, color: str) -> None:
    """The trials, with equal values side by side. Of many, evenly spaced quantiles."""
    values = np.sort(values)
    if len(values) > _MOST_DOTS:
        values = values[np.linspace(0, len(values) - 1, _MOST_DOTS).round().astype(int)]
    offsets = (np.arange(len(values)) * 0.618034) % 1 - 0.5
    axes.scatter(values, place + spread * offsets, s=6, color=color, alpha=0.4, linewidths=0)


def _interval(axes: Axes, place: int, estimate: Estimate, color: str, *, filled: bool) -> None:
    axes.plot([estimate.low, estimate.high], [place, place], "-", color=color, linewidth=1.8)
    face, edge = (color, "white") if filled else ("white", color)
    axes.plot(estimate.value, place, "o", markersize=6, mfc=face, mec=edge, mew=0.9)
