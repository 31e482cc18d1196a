"""Curves: the mean over trials, its 95% band, and how many trials stand behind each point."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from evoplay.errors import unknown_name
from experiments.analysis.estimates import ALPHA
from experiments.analysis.methods import groups_of
from experiments.plots import scales, theme
from experiments.plots.canvas import Canvas, Drawn, Panels, canvas, redrawable
from experiments.plots.comparing import known_setups
from experiments.plots.theme import Width
from experiments.store.run import Run
from experiments.wording import as_label, number

PANEL_HEIGHT = 2.1  # Inches.

_MOST_CURVES_A_PANEL = 12
_MOST_ROWS = 8
_STRIP_HEIGHT = 0.7

_MOST_POINTS = 500
_ENOUGH = 5  # Trials behind a point.

Curves = dict[str, dict[str, pd.DataFrame]]  # By setup, then by column.


@dataclass(frozen=True)
class Reference:
    """A published curve, drawn dotted.

    Args:
        label: Its name in the legend.
        column: The column in whose panel it is drawn.
        x: Its points' places.
        y: Their values.
        setup: The setup whose colour and marker it takes, if any.
    """

    label: str
    column: str
    x: Sequence[float]
    y: Sequence[float]
    setup: str | None = None


@dataclass(frozen=True)
class CurveChart:
    """All that a figure of curves shows."""

    curves: Curves
    labels: Mapping[str, str]
    """A panel's column, and the text of its axis."""
    xlabel: str
    title: str = ""
    references: Sequence[Reference] = ()
    counted: str = "Trials"
    """What the curves' `trials` count. A strip below the panels shows them if they change."""
    counts: Mapping[str, str] = field(default_factory=dict)
    """For a setup, what its legend says of its trials, if not how many the curves count."""
    compress: bool = False
    steps: bool = False
    note: str = ""


def curves(
    run: Run,
    frame: pd.DataFrame | None = None,
    *,
    x: str = "generation",
    y: str | Mapping[str, str],
    xlabel: str | None = None,
    at: str | None = None,
    references: Sequence[Reference] = (),
    width: Width | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """Each setup's mean with its 95% band: a panel for each column, and a row for each group.

    Args:
        run: The results.
        frame: Rows like those of `run.generations`, by default all of them. A trial with several
            rows at one `x` counts once, by their mean.
        x: The column to go by.
        y: A column, or a dict from columns to the texts of their axes.
        xlabel: The text of the horizontal axis.
        at: A column, such as "games", at whose mean each `x` is placed.
        references: Published curves to draw too.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure. Several panels share its place.

    Returns:
        The new figure, or `ax`.
    """
    frame = run.generations if frame is None else frame
    labels = {y: as_label(y)} if isinstance(y, str) else dict(y)
    found = mean_curves(frame, x, list(labels), at or x)
    cut = _cut_thin_ends(found)
    note = "Points are left out where few of a setup's trials remain." if cut else ""
    chart = CurveChart(found, labels, xlabel or as_label(at or x), references=references, note=note)
    return draw_curves(run, chart, width, ax)


def reached(
    run: Run,
    target: float,
    column: str | None = None,
    better: Literal["lower", "higher"] | None = None,
    *,
    setups: Iterable[str] | None = None,
    width: Width | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """The share of each setup's trials that have reached a target, by budget, with 95% bands.

    Args:
        run: The results.
        target: Reached by this value of the measure, or by a better one.
        column: As for `run.reached`.
        better: As for `run.reached`.
        setups: The setups to show, by default all.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    table = run.reached(target, column, better)
    if setups is not None:
        table = table[table["setup"].isin(known_setups(run, setups))]
    table = table.rename(
        columns={"budget": "x", "share": "mean", "share_low": "low", "share_high": "high"}
    )
    found = {str(name): {"share": rows} for name, rows in table.groupby("setup", sort=False)}
    xlabel = as_label(" or ".join(table["budget_unit"].unique()))
    labels = {"share": f"Share that reached {number(target)}"}
    return draw_curves(run, CurveChart(found, labels, xlabel, steps=True), width, ax)


@redrawable
def draw_curves(run: Run, chart: CurveChart, width: Width | None, ax: Axes | None) -> Drawn:
    rows, styles = rows_of_setups(run, chart.curves), theme.line_styles(run)
    with canvas(width, ax) as page:
        paired = len(rows) > 1 and len(chart.labels) == 1 and not page.narrow
        if paired:
            page.set_two_across()
        depth = math.ceil(len(rows) / 2) if paired else len(rows)
        blocks = [_panels(page, chart, title, names, depth) for title, names in rows]
        compressed = False
        for (_, names), block, grid in zip(rows, blocks, page.lay_out(blocks), strict=True):
            panels, strips = grid.flat[: len(chart.labels)], grid.flat[len(chart.labels) :]
            page.legend(block, panels[0], _draw_panels(chart, names, panels, styles))
            for axes, label in zip(panels, chart.labels.values(), strict=True):
                axes.set_ylabel(page.letters.fit(label, max(0.9, block.heights[0] - 0.45)))
            for strip, column in zip(strips, chart.labels, strict=False):
                _draw_strip(page, strip, chart, _curves_of(chart, names, column), styles)
            _share_x(grid, page.text(chart.xlabel, 0.8 / block.columns))
            compressed |= chart.compress and _compress(chart, names, grid)
        for note in filter(None, [chart.note, scales.COMPRESSED if compressed else ""]):
            page.note(note)
        page.note_omitted(sum(len(names) for _, names in rows), len(chart.curves))
    return page.drawn


def rows_of_setups(run: Run, shown: Iterable[str]) -> list[tuple[str, list[str]]]:
    """The setups that share a panel, under the name of their group."""
    first = list(shown)[: theme.MOST_SETUPS]
    members = groups_of([setup for name, setup in run.setups.items() if name in first])
    groups = {group: [setup.name for setup in each] for group, each in members.items()}
    rows = [
        (group if len(groups) > 1 else "", names[start : start + _MOST_CURVES_A_PANEL])
        for group, names in groups.items()
        for start in range(0, len(names), _MOST_CURVES_A_PANEL)
    ]
    return rows[:_MOST_ROWS] or [("", [])]


def _curves_of(chart: CurveChart, names: list[str], column: str) -> dict[str, pd.DataFrame]:
    return {name: chart.curves[name][column] for name in names if column in chart.curves[name]}


def _references(chart: CurveChart, names: list[str]) -> list[Reference]:
    shown = (each for each in chart.references if each.column in chart.labels)
    return [each for each in shown if each.setup in (None, *names)]


def _reference_entry(chart: CurveChart, each: Reference) -> str:
    shared = len({other.setup for other in chart.references if other.label == each.label}) > 1
    return f"{each.label}, for {each.setup}" if shared and each.setup else each.label


def _panels(page: Canvas, chart: CurveChart, group: str, names: list[str], rows: int) -> Panels:
    stacked = page.narrow and len(chart.labels) > 1
    count = len(chart.labels) if stacked else 1
    heights = [PANEL_HEIGHT * max(0.55, (count * rows) ** -0.4)] * count  # Many must fit a page.
    if any(each["trials"].nunique() > 1 for name in names for each in chart.curves[name].values()):
        heights.append(_STRIP_HEIGHT)
    entries = [
        f"{name} ({chart.counts.get(name) or _trials_behind(chart.curves[name])})" for name in names
    ]
    entries += dict.fromkeys(_reference_entry(chart, each) for each in _references(chart, names))
    title = ": ".join(filter(None, [chart.title, group]))
    return Panels(heights, 1 if stacked else len(chart.labels), title, entries)


def _draw_panels(
    chart: CurveChart, names: list[str], panels: Any, styles: Mapping[str, theme.LineStyle]
) -> list[Any]:
    """Returns a line for each entry of the legend."""
    lines = {}
    dotted: dict[str, Any] = {}
    for axes, column in zip(panels, chart.labels, strict=True):
        own = _curves_of(chart, names, column)
        for order, (name, curve) in enumerate(own.items()):
            lines[name] = _draw_curve(axes, curve, styles[name], order, len(own), steps=chart.steps)
        for each in _references(chart, names):
            dotted.setdefault(_reference_entry(chart, each), None)
            if each.column == column:
                style = styles[each.setup] if each.setup else theme.LineStyle(theme.GREY, "", ())
                dots = style.line | {"linestyle": ":", "mfc": "white", "markevery": 0.2}
                (dotted[_reference_entry(chart, each)],) = axes.plot(each.x, each.y, **dots)
        if not axes.lines:
            axes.text(0.5, 0.5, "No data", ha="center", color=theme.GREY, transform=axes.transAxes)
    return [*(lines[name] for name in names), *dotted.values()]


def _draw_curve(
    axes: Axes, curve: pd.DataFrame, style: theme.LineStyle, order: int, count: int, *, steps: bool
) -> Any:
    x, mean = curve["x"].to_numpy(), curve["mean"].to_numpy()
    every = max(1, len(x) // 6)
    (line,) = axes.plot(
        x,
        mean,
        drawstyle="steps-post" if steps else "default",
        markevery=(order * every // count, every),  # Staggered, so that equal curves still show.
        **style.line,
    )
    axes.fill_between(
        x,
        curve["low"],
        curve["high"],
        step="post" if steps else None,
        color=style.color,
        alpha=min(0.14, 0.55 / count),  # Many bands together must not hide the lines.
        linewidth=0,
    )
    return line


def _draw_strip(
    page: Canvas,
    strip: Axes,
    chart: CurveChart,
    own: Mapping[str, pd.DataFrame],
    styles: Mapping[str, theme.LineStyle],
) -> None:
    for name, curve in own.items():
        strip.plot(curve["x"], curve["trials"], linewidth=0.9, markersize=0, **styles[name].line)
    most = int(strip.dataLim.ymax) if strip.lines else 1
    label = page.letters.fit(chart.counted, 4 * page.letters.line)
    strip.set(ylabel=label, ylim=(-0.08 * most, 1.15 * most), yticks=[0, most])


def _share_x(grid: Any, label: str) -> None:
    for column in grid.T:
        scales.mark_counts(column[0].xaxis)
        for above, axes in itertools.pairwise(column):
            axes.sharex(column[0])
            above.tick_params(labelbottom=False)
        column[-1].set_xlabel(label)


def _compress(chart: CurveChart, names: list[str], grid: Any) -> bool:
    done = []
    for axes, column in zip(grid.flat, chart.labels, strict=False):
        own = _curves_of(chart, names, column).values()
        heights = [each[["mean", "low", "high"]].to_numpy() for each in own]
        done.append(scales.compress_outlier(axes.yaxis, heights))
    places = [each["x"] for name in names for each in list(chart.curves[name].values())[:1]]
    return any(done + [scales.compress_outlier(axes.xaxis, places) for axes in grid.flat])


def _trials_behind(own: Mapping[str, pd.DataFrame]) -> str:
    counts = pd.concat([curve["trials"] for curve in own.values()])
    sign = "=" if counts.min() == counts.max() else "≤"
    return f"n\N{NO-BREAK SPACE}{sign}\N{NO-BREAK SPACE}{counts.max():,}"


def mean_curves(frame: pd.DataFrame, x: str, columns: list[str], at: str) -> Curves:
    """Each point has its `x`, its `mean` with `low` and `high`, and its `trials`."""
    for column in ("setup", "trial", x, at, *columns):
        if len(frame) and column not in frame:
            raise unknown_name("column", column, frame.columns)
    found: Curves = {}
    for name, rows in frame.groupby("setup", observed=True) if len(frame) else ():
        wanted = rows[list(dict.fromkeys([*columns, at]))].astype(float)
        wanted = wanted.where(np.isfinite(wanted))
        points = wanted.groupby([rows[x].to_numpy(), rows["trial"].to_numpy()]).mean()
        by_x = points.groupby(level=0)
        means, errors, counts = by_x.mean(), by_x.sem(), by_x.count()
        for column in columns:
            half = errors[column] * stats.t.isf(ALPHA / 2, counts[column] - 1)
            half = half.where(counts[column] > 2)  # Two trials give a huge band.
            mean = means[column]
            curve = pd.DataFrame({"x": means[at], "mean": mean, "trials": counts[column]})
            curve = curve.assign(low=mean - half, high=mean + half).dropna(subset="mean")
            if len(curve):
                kept = np.linspace(0, len(curve) - 1, min(len(curve), _MOST_POINTS))
                found.setdefault(str(name), {})[column] = curve.iloc[kept.round().astype(int)]
    return found


def fewest_trials_shown(most: Any) -> Any:
    """For a curve of at most so many trials. One or two long trials would end it in noise."""
    return np.minimum(_ENOUGH, most / 4)


def _cut_thin_ends(found: Curves) -> bool:
    """True if any points were cut."""
    cut = False
    for own in found.values():
        for column, curve in own.items():
            own[column] = curve[curve["trials"] >= fewest_trials_shown(curve["trials"].max())]
            cut |= len(own[column]) < len(curve)
    return cut
