"""Curves: the mean over trials, its 95% band, and how many trials stand behind each point."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from experiments.plots import theme
from experiments.plots.averages import Curves, cut_thin_ends, mean_curves
from experiments.store.run import Run

_MOST_CURVES_A_PANEL = 12
_MOST_ROWS = 8
_STRIP_HEIGHT = 0.8


@dataclass(frozen=True)
class Reference:
    """A published curve, drawn dotted in the panel of `column`, in the colour of `setup`."""

    label: str
    column: str
    x: Sequence[float]
    y: Sequence[float]
    setup: str | None = None


@theme.style()
def curves(
    run: Run,
    frame: pd.DataFrame | None = None,
    *,
    x: str = "generation",
    y: str | Mapping[str, str],
    xlabel: str | None = None,
    at: str | None = None,
    references: Sequence[Reference] = (),
) -> Figure:
    """A panel for each column of `y`, which maps columns to labels, and a row for each group.

    `frame` is `run.generations`, or rows like them. A trial with several rows at one `x` counts
    once, by their mean. With `at`, each `x` is placed at the mean of that column.
    """
    frame = run.generations if frame is None else frame
    labels = {y: _as_label(y)} if isinstance(y, str) else dict(y)
    found = mean_curves(frame, x, list(labels), at or x)
    cut = cut_thin_ends(found)
    rows = _rows_of_setups(run, list(found)[: theme.MOST_SETUPS])[:_MOST_ROWS] or [("", [])]
    heights = [_heights(names, found, references) for _, names in rows]
    figure = theme.blank_figure(sum(map(sum, heights)) + 0.6 * len(rows))
    ratios = [height for each in heights for height in each]
    grid = iter(figure.subplots(len(ratios), len(labels), squeeze=False, height_ratios=ratios))
    for (title, names), parts in zip(rows, heights, strict=True):
        panels, *strips = (next(grid) for _ in parts)
        own = {name: found[name] for name in names}
        shown = [each for each in references if each.setup is None or each.setup in names]
        _draw_row(run, panels, strips, own, labels, shown)
        panels[0].set_title(theme.literal(title), fontweight="bold")
        for axes in strips[0] if strips else panels:
            axes.set_xlabel(theme.literal(xlabel or _as_label(at or x)))
    if cut:
        note = "Points are left out where few of a setup's trials remain."
        figure.supxlabel(note, color=theme.GREY, fontsize="small")
    theme.note_omitted(figure, sum(len(names) for _, names in rows), len(found))
    return figure


def _rows_of_setups(run: Run, shown: list[str]) -> list[tuple[str, list[str]]]:
    groups = defaultdict(list)
    for name, setup in run.setups.items():
        if name in shown:
            groups[setup.group].append(name)
    return [
        (group if len(groups) > 1 else "", names[start : start + _MOST_CURVES_A_PANEL])
        for group, names in groups.items()
        for start in range(0, len(names), _MOST_CURVES_A_PANEL)
    ]


def _heights(names: list[str], found: Curves, references: Sequence[Reference]) -> list[float]:
    """The panels', and a strip's for the counts of trials if they change along a curve."""
    entries = [*names, *(each.label for each in references if each.setup in (None, *names))]
    legend = sum(0.07 + 0.14 * (_entry(f"{each} (n = 100)").count("\n") + 1) for each in entries)
    varies = any(curve["trials"].nunique() > 1 for name in names for curve in found[name].values())
    return [max(2.7, legend), _STRIP_HEIGHT] if varies else [max(2.7, legend)]


def _draw_row(
    run: Run,
    panels: Any,
    strips: list[Any],
    found: Curves,
    labels: Mapping[str, str],
    references: Sequence[Reference],
) -> None:
    looks, legend = theme.looks(run), {}
    for place, (column, label) in enumerate(labels.items()):
        axes = panels[place]
        drawn = {name: own[column] for name, own in found.items() if column in own}
        for order, (name, curve) in enumerate(drawn.items()):
            line = _draw_curve(axes, curve, looks[name], order, len(drawn))
            legend[_entry(f"{name} ({_trials_behind(found[name])})")] = line
            for strip in strips:
                look = {"color": looks[name].color, "linestyle": looks[name].dashes}
                strip[place].plot(curve["x"], curve["trials"], linewidth=1, **look)
        for each in references:
            if each.column == column:
                color = looks[each.setup].color if each.setup else theme.GREY
                (line,) = axes.plot(each.x, each.y, ":", color=color, linewidth=1.8)
                legend[_entry(each.label)] = line
        axes.set_ylabel(theme.literal(label, 36))
        _mark_x(axes)
        for strip in strips:
            _finish_strip(strip[place], axes)
        if not axes.lines:
            axes.text(0.5, 0.5, "No data", ha="center", color=theme.GREY, transform=axes.transAxes)
    if legend:
        corner = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
        panels[-1].legend(legend.values(), legend, fontsize="small", handlelength=3, **corner)


def _draw_curve(axes: Axes, curve: pd.DataFrame, look: theme.Look, order: int, count: int) -> Any:
    x, mean = curve["x"].to_numpy(), curve["mean"].to_numpy()
    step = max(1, len(x) // 7)
    (line,) = axes.plot(
        x,
        mean,
        color=look.color,
        linestyle=look.dashes,
        linewidth=1.5,
        marker=look.marker,
        markersize=4.5,
        markevery=(order * step // count, step),  # Staggered, so that equal curves still show.
    )
    # The band of a few trials can be huge, so it widens the axes only as far as some trial went.
    limits = axes.dataLim.frozen()
    half = curve["half"].to_numpy()
    alpha = min(0.14, 0.55 / count)  # Many bands together must not hide the lines.
    axes.fill_between(x, mean - half, mean + half, color=look.color, alpha=alpha, linewidth=0)
    axes.dataLim.set(limits)
    for edge in (mean - half, mean + half):
        axes.update_datalim(np.column_stack([x, np.clip(edge, curve["least"], curve["most"])]))
    return line


def _mark_x(axes: Axes) -> None:
    span = axes.dataLim.width
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=span >= 1, steps=[1, 2, 5, 10]))
    if span >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _finish_strip(strip: Axes, above: Axes) -> None:
    strip.sharex(above)
    above.tick_params(labelbottom=False)
    most = int(strip.dataLim.ymax) if strip.lines else 1
    strip.set(ylabel="Trials", ylim=(0, 1.15 * most), yticks=[0, most])


def _trials_behind(own: Mapping[str, pd.DataFrame]) -> str:
    counts = pd.concat([curve["trials"] for curve in own.values()])
    sign = "=" if counts.min() == counts.max() else "≤"
    return f"n\N{NO-BREAK SPACE}{sign}\N{NO-BREAK SPACE}{counts.max():,}"


def _entry(text: str) -> str:
    return theme.literal(text, 34)


def _as_label(column: str) -> str:
    return theme.capitalized(column.replace("_", " "))
