"""How a tuning went, and which settings matter."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, PercentFormatter

from evoplay.errors import EvoplayError
from experiments.analysis.estimates import ALPHA
from experiments.analysis.samples import as_numbers
from experiments.plots import theme
from experiments.plots.canvas import Drawn, Panels, canvas, redrawable
from experiments.plots.theme import Width
from experiments.store.run import Run
from experiments.store.tables import tuning_measure
from experiments.wording import capitalized

_MOST_PANELS = 8
_PLAIN_TICKS = 300
_WIDE = 5  # With results this many times their median, the scale is logarithmic.


@redrawable
def importance(run: Run, *, width: Width | None = None, ax: Axes | None = None) -> Drawn:
    """Each setting's share of the main effects. A filled bar is a significant one.

    Args:
        run: A run whose study has `ranges` or a grid.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    parts = list(run.importance().groupby(["source", "setup"], sort=False))
    if not parts:
        raise EvoplayError("this run has no results of `ranges` or of a grid")
    shown = parts[:_MOST_PANELS]
    with canvas(width, ax) as page:
        if len(shown) > 1:
            page.set_two_across()
        names = [[page.text(each, 0.35) for each in rows["setting"]] for _, rows in shown]
        blocks = [
            Panels(
                [sum(page.letters.height(name) + 0.08 for name in own) + 0.5],
                title=str(setup or "The grid"),
            )
            for ((_, setup), _), own in zip(shown, names, strict=True)
        ]
        for grid, (_, rows), own in zip(page.lay_out(blocks), shown, names, strict=True):
            axes, color = grid[0, 0], theme.PALETTE[0]
            fills = [color if p <= ALPHA else "white" for p in rows["p_holm"]]
            axes.barh(range(len(own)), rows["importance"], 0.65, color=fills, edgecolor=color)
            axes.set_yticks(range(len(own)), own)
            axes.set(
                xlim=(0, 1.02), ylim=(len(own) - 0.5, -0.5), xlabel="Share of the main effects"
            )
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.grid(False, axis="y")
        page.note_omitted(len(shown), len(parts))
    return page.drawn


@redrawable
def tuning(run: Run, *, width: Width | None = None, ax: Axes | None = None) -> Drawn:
    """Each tuning trial in its order, with the mean of each round.

    Args:
        run: A run whose study has `ranges`.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    if run.tuning.empty:
        raise EvoplayError("this run has no tuning trials")
    parts = list(run.tuning.groupby("setup", sort=False))
    shown = parts[:_MOST_PANELS]
    with canvas(width, ax) as page:
        if len(shown) > 1:
            page.set_two_across()
        grids = page.lay_out([Panels([1.8], title=str(name)) for name, _ in shown])
        for grid, (name, rows) in zip(grids, shown, strict=True):
            axes, search = grid[0, 0], run.searches[str(name)]
            rows = rows.assign(
                value=as_numbers(rows[tuning_measure(search)]).replace([np.inf, -np.inf], np.nan)
            )
            for chosen, color in (False, "#b5b5b5"), (True, theme.PALETTE[1]):
                own = rows[rows["chosen"] == chosen]
                axes.scatter(own["trial"], own["value"], s=5, color=color, linewidths=0)
            rounds = rows.groupby("round")[["trial", "value"]].mean()
            axes.plot(rounds["trial"], rounds["value"], color=theme.PALETTE[0])
            axes.set(
                xlabel="Tuning trial",
                ylabel=page.letters.fit(capitalized(search.headline.label), 1.4),
            )
            if rows["value"].min() > 0 and rows["value"].max() > _WIDE * rows["value"].median():
                axes.set_yscale("log")
                if rows["value"].max() < _PLAIN_TICKS * rows["value"].min():
                    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                    axes.yaxis.set_major_formatter("{x:g}")
                axes.minorticks_off()
        page.note_omitted(len(shown), len(parts))
    return page.drawn
