"""The critical-difference diagram of Demšar (2006)."""

import math
from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from experiments.analysis.ranks import cliques
from experiments.plots import theme
from experiments.plots.canvas import Canvas, Drawn, Panels, canvas, redrawable
from experiments.plots.theme import Width
from experiments.store.run import Run


@redrawable
def critical_difference(
    run: Run,
    column: str | None = None,
    better: Literal["lower", "higher"] | None = None,
    *,
    budget: float | None = None,
    width: Width | None = None,
    ax: Axes | None = None,
) -> Drawn:
    """The methods' mean ranks over the study's groups. A bar joins those that are not told apart.

    Args:
        run: A run with several groups, which have methods in common.
        column: As for `run.ranks`.
        better: As for `run.ranks`.
        budget: As for `run.ranks`.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    table = run.ranks(column, better, budget=budget)
    with canvas(width, ax) as page:
        _draw(page, table)
    return page.drawn


def _draw(page: Canvas, table: pd.DataFrame) -> None:
    """Heights are in lines of text, downwards from the axis."""
    ranks = dict(zip(table["method"], table["mean_rank"], strict=True))
    count, bars = len(ranks), cliques(table)
    names = [page.text(f"{name} ({rank:.2f})", 0.3) for name, rank in ranks.items()]
    step = max(map(page.letters.height, names)) / page.letters.line + 0.3
    half, first = math.ceil(count / 2), 1.3 + 0.6 * len(bars)
    depth = first + half * step + 1.2
    (grid,) = page.lay_out([Panels([(depth + 3.5) * page.letters.line])])
    axes, ink = grid[0, 0], {"color": "black", "clip_on": False}
    for place, (name, rank) in enumerate(zip(names, ranks.values(), strict=True)):
        left = place < half
        y = first + step * (place if left else count - 1 - place)
        edge = 1 - 0.03 * count if left else 1.03 * count
        axes.plot([rank, rank, edge], [0, y, y], "-", linewidth=0.7, **ink)
        offset = {"xytext": (-3 if left else 3, 0), "textcoords": "offset points"}
        side = "right" if left else "left"
        axes.annotate(name, (edge, y), ha=side, va="center", annotation_clip=False, **offset)
    for place, bar in enumerate(bars):
        ends = [ranks[bar[0]], ranks[bar[-1]]]
        axes.plot(ends, [0.7 + 0.6 * place] * 2, "-", linewidth=3, **ink)
    gap = float(table["critical_difference"].iloc[0])
    if gap <= count - 1:  # With very few groups, it is longer than the axis.
        axes.plot(
            [1, 1 + gap], [depth - 0.3] * 2, "|-", color=theme.GREY, linewidth=1, clip_on=False
        )
    axes.text(1, depth - 0.6, f"CD = {gap:.2f}", color=theme.GREY, va="bottom")
    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[], xlabel="Mean rank (1 is best)")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.tick_params(length=3)
    axes.grid(False)
    for side, spine in axes.spines.items():
        spine.set_visible(side == "top")
