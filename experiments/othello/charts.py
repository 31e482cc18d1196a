"""The charts of an Othello report. Each takes a run and returns a matplotlib figure."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from evoplay.errors import EvoplayError
from experiments import plots
from experiments.plots import theme
from experiments.store.run import Run

__all__ = ["size_front", "strength_by_generation", "variety_and_size"]

MOST_SETUPS, MOST_TRIALS = 30, 50  # On the front of strength against size.


def strength_by_generation(run: Run, *, by_games: bool = False) -> Figure:
    """The score of each generation's fittest tree on fresh games, or that by the games played."""
    if "best_score" not in run.generations:
        raise EvoplayError("this run has no scores by generation: its progress_games is 0")
    frame, y = run.generations.dropna(subset="best_score"), {"best_score": "Score on fresh games"}
    if by_games:
        return plots.curves(run, frame, y=y, xlabel="Training games", at="games")
    return plots.curves(run, frame, y=y)


def variety_and_size(run: Run) -> Figure:
    """Distinct trees ÷ population, and the mean nodes, by generation."""
    return plots.curves(run, y={"variety": "Variety", "mean_size": "Mean nodes"})


def size_front(run: Run) -> Figure:
    """Strength against size, with a panel for each group of setups."""
    by_setup = run.finished.groupby("setup", observed=True)
    trials = run.finished[(by_setup.ngroup() < MOST_SETUPS) & (by_setup.cumcount() < MOST_TRIALS)]
    trees = pd.DataFrame(
        {"setup": name, "group": run.setups[name].group, **tree}
        for name, trial in zip(trials["setup"], trials["trial"], strict=True)
        for tree in run.details(name, trial)["front"]
    )
    groups = trees.groupby("group", sort=False, dropna=False)
    looks = theme.looks(run)
    with theme.style():
        figure, axes = theme.new_figure(groups.ngroups, 1)
        for ax, (group, members) in zip(axes.flat, groups, strict=True):
            for name, own in members.groupby("setup", sort=False):
                look = looks[str(name)]
                best = own.groupby("size")["score"].max()
                front = best[best == best.cummax()]
                ax.scatter(own["size"], own["score"], s=8, alpha=0.25, color=look.color)
                label = theme.literal(str(name))
                ax.plot(
                    front, drawstyle="steps-post", color=look.color, marker=look.marker, label=label
                )
            ax.set(xscale="log", xlabel="Nodes", ylabel="Score on fresh games")
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
            ax.set_title(theme.literal(str(group or "")), fontweight="bold")
            ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
