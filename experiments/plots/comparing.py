"""Setups side by side: their results, and their differences from the baseline."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.estimates import Estimate, present
from experiments.analysis.tables import estimate_in, texts_of
from experiments.plots import theme
from experiments.store.run import Run

_MOST_DOTS = 150


@theme.style()
def by_setup(
    run: Run,
    column: str | None = None,
    label: str | None = None,
    setups: Iterable[str] | None = None,
) -> Figure:
    """Each setup's mean with its 95% interval, over its trials. By default, of the headline."""
    table = run.summary(column)
    if setups is not None:
        table = table[table["setup"].isin(known_setups(run, setups))]
    table = _in_group_order(table)
    looks = theme.looks(run)
    figure, panels = _panels(table)
    for axes, rows in panels:
        means = texts_of(rows, "mean")
        for place, (_, row) in enumerate(rows.iterrows()):
            name = row["setup"]
            own = run.finished[run.finished["setup"] == name]
            values = present(own.get(column or run.setups[name].headline.column, []))
            _dots(axes, place, values, looks[name].color)
            _interval(axes, place, estimate_in(row, "mean"), looks[name].color, filled=True)
            _margin_note(axes, place, f"{means[place]}   n = {len(values):,}")
        _name_rows(axes, rows["setup"], rows["group"])
        measure = theme.capitalized(rows["measure"].iloc[0])
        axes.set_xlabel(theme.literal(label if label and len(panels) == 1 else measure, 80))
    return figure


@theme.style()
def effects(
    run: Run, column: str | None = None, better: Literal["lower", "higher"] | None = None
) -> Figure:
    """Each setup's mean difference from its baseline. A filled mark is a significant one."""
    table = _in_group_order(run.compare(column, better))
    if table.empty:
        raise EvoplayError("there is nothing to compare: no setup has a baseline")
    looks = theme.looks(run)
    figure, panels = _panels(table)
    for axes, rows in panels:
        axes.axvline(0, color=theme.GREY, linewidth=1)
        for place, (_, row) in enumerate(rows.iterrows()):
            clear = row["verdict"] in ("better", "worse")
            gap = estimate_in(row, "difference")
            _interval(axes, place, gap, looks[row["setup"]].color, filled=clear)
            _margin_note(axes, place, row["verdict"])
        _name_rows(axes, rows["setup"], rows["group"])
        baselines = rows["baseline"].unique()
        other = f"“{baselines[0]}”" if len(baselines) == 1 else "the group's baseline"
        measure, side = rows["measure"].iloc[0], rows["better"].iloc[0]
        axes.set_xlabel(
            theme.literal(f"Difference from {other} in mean {measure} ({side} is better)", 70)
        )
    return figure


def known_setups(run: Run, names: Iterable[str]) -> list[str]:
    chosen = [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in run.setups:
            raise unknown_name("setup", name, run.setups)
    return chosen


def _in_group_order(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(pd.factorize(table["group"])[0], kind="stable")]


def _panels(table: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """One for each measure: different measures never share an axis."""
    parts = [rows for _, rows in table.head(theme.MOST_SETUPS).groupby("measure", sort=False)]
    lines = max((_row_name(name).count("\n") + 1 for name in table["setup"]), default=1)
    heights = [len(rows) * max(0.34, 0.17 * lines) + 0.2 for rows in parts] or [1]
    figure = theme.blank_figure(sum(heights) + 0.65 * len(heights))
    axes = figure.subplots(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    theme.note_omitted(figure, theme.MOST_SETUPS, len(table))
    return figure, list(zip(axes, parts, strict=False))


def _dots(axes: Axes, place: int, values: Any, color: str) -> None:
    """The trials, with equal values side by side. Of many, evenly spaced quantiles."""
    values = np.sort(values)
    if len(values) > _MOST_DOTS:
        values = values[np.linspace(0, len(values) - 1, _MOST_DOTS).round().astype(int)]
    spread = (np.arange(len(values)) * 0.618034) % 1 - 0.5
    axes.scatter(values, place + 0.6 * spread, s=9, color=color, alpha=0.35, linewidths=0)
    if len(values) and np.ptp(values) > 1 and (values % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _interval(axes: Axes, place: int, estimate: Estimate, color: str, *, filled: bool) -> None:
    axes.plot([estimate.low, estimate.high], [place, place], color=color, linewidth=2.2)
    face, edge = (color, "white") if filled else ("white", color)
    axes.plot(estimate.value, place, "o", markersize=7.5, mfc=face, mec=edge, mew=1.1)


def _margin_note(axes: Axes, place: int, text: str) -> None:
    where = axes.get_yaxis_transform()
    axes.text(1.015, place, text, transform=where, va="center", color=theme.GREY, size="small")


def _name_rows(axes: Axes, names: Sequence[str] | pd.Series, groups: Iterable[str]) -> None:
    axes.set_yticks(range(len(names)), [_row_name(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    for place, (above, below) in enumerate(itertools.pairwise(groups)):
        if above != below:
            axes.axhline(place + 0.5, color="#bbbbbb", linewidth=0.8)


def _row_name(name: str) -> str:
    return theme.literal(name, 42)
