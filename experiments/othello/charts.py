"""The charts of an Othello report. Each takes a run and returns a matplotlib figure."""

import pandas as pd
from matplotlib.axes import Axes

from evoplay.errors import EvoplayError
from experiments import plots
from experiments.plots import scales, theme
from experiments.plots.canvas import Drawn, Panels, canvas, redrawable
from experiments.plots.progress import PANEL_HEIGHT, rows_of_setups
from experiments.plots.theme import Width
from experiments.store.run import Run

__all__ = ["size_front", "strength_by_generation", "variety_and_size"]

MOST_SETUPS, MOST_TRIALS = 30, 50  # Where each trial's trees are drawn.


def strength_by_generation(
    run: Run, *, by_games: bool = False, width: Width | None = None, ax: Axes | None = None
) -> Drawn:
    """The score of each generation's fittest tree on fresh games.

    Args:
        run: An Othello run whose `progress_games` is not 0.
        by_games: Go by the training games played, not by generations.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    if "best_score" not in run.generations:
        raise EvoplayError("this run has no scores by generation: its progress_games is 0")
    frame, y = run.generations.dropna(subset="best_score"), {"best_score": "Fittest tree's score"}
    xlabel, at = ("Training games", "games") if by_games else (None, None)
    return plots.curves(run, frame, y=y, xlabel=xlabel, at=at, width=width, ax=ax)


def variety_and_size(run: Run, *, width: Width | None = None, ax: Axes | None = None) -> Drawn:
    """Distinct trees ÷ population, and the mean nodes, by generation.

    Args:
        run: An Othello run.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    y = {"variety": "Variety", "mean_size": "Mean nodes"}
    return plots.curves(run, y=y, width=width, ax=ax)


@redrawable
def size_front(run: Run, *, width: Width | None = None, ax: Axes | None = None) -> Drawn:
    """Strength against size, with a panel for each group of setups.

    Args:
        run: An Othello run.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    trees = pd.DataFrame(
        {"setup": name, "trial": trial, **tree}
        for name, trial in first_trials(run)
        for tree in run.details(name, trial)["front"]
    )
    rows, styles = rows_of_setups(run, trees["setup"].unique()), theme.line_styles(run)
    with canvas(width, ax) as page:
        if len(rows) > 1:
            page.set_two_across()
        blocks = [Panels([PANEL_HEIGHT], title=title, legend=names) for title, names in rows]
        for block, grid in zip(blocks, page.lay_out(blocks), strict=True):
            axes, lines = grid[0, 0], []
            for name in block.legend:
                own, style = trees[trees["setup"] == name], styles[name]
                dots = {"color": style.color, "marker": style.marker, "linewidths": 0}
                axes.scatter(own["size"], own["score"], s=8, alpha=0.25, **dots)
                lines += axes.plot(mean_score_by_size(own), drawstyle="steps-post", **style.line)
            axes.set(xlabel="Nodes", ylabel="Score on fresh games")
            scales.log_x(axes)
            page.legend(block, axes, lines)
    return page.drawn


def mean_score_by_size(trees: pd.DataFrame) -> "pd.Series[float]":
    """For each size that all trials have a tree within: the mean score of their fittest such trees.

    A front's larger trees are its fitter ones. Picking by score would favour the lucky ones.
    """
    return trees.pivot(index="size", columns="trial", values="score").ffill().dropna().mean(axis=1)


def first_trials(run: Run) -> list[tuple[str, int]]:
    by_setup = run.finished.groupby("setup", observed=True)
    trials = run.finished[(by_setup.ngroup() < MOST_SETUPS) & (by_setup.cumcount() < MOST_TRIALS)]
    return list(zip(trials["setup"], trials["trial"], strict=True))
