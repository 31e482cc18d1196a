"""How strong the winners are on fresh games: by setup, by opponent, and against their size."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from experiments import plots
from experiments.analysis.estimates import aligned, mean_interval
from experiments.report.blocks import Block, Chart, Section, Table, Text
from experiments.store.run import Run

_METHOD = (
    "A trial's winner is the best of its last generation's top few on validation games. It is then "
    "scored on other games: 1 for a win and a half for a draw, with colours alternating. Two "
    "deterministic players would repeat one game, so both sides make a random move one time in ten "
    "and break ties at random, as in the Othello league. Edgar is a reconstruction: the original's "
    "weights are not available."
)
_MOST_SETUPS, _MOST_TRIALS = 30, 50  # On the front of strength against size.


def strength_sections(run: Run) -> Iterator[Section]:
    blocks: list[Block] = [
        Text(_METHOD),
        Chart(
            "scores",
            "Each trial's winner against its judge, with the mean and its 95% interval.",
            plots.by_setup(run, "score", "Score on fresh games"),
        ),
        _cross_table(run),
    ]
    yield Section("The winners on fresh games", blocks)
    caption = (
        "Trees of the last generations that were fitter than all smaller ones, scored on fresh "
        "games against their judge. Each line joins a setup's trees that no smaller one outscores; "
        "being the best of many, they score a little too well. At most the first "
        f"{_MOST_TRIALS} trials of the first {_MOST_SETUPS} setups are shown."
    )
    yield Section("Strength against size", [Chart("size-front", caption, size_front(run))])


def _cross_table(run: Run) -> Table:
    cells = [
        (f"{name}{suffix}", column.removeprefix(prefix), mean_interval(scores).within(0, 1))
        for name, trials in run.finished.groupby("setup", observed=True)
        for prefix, suffix in (("score_vs_", ""), ("population_score_vs_", " (the population)"))
        for column in map(str, trials.columns)
        if column.startswith(prefix) and len(scores := trials[column].dropna())
    ]
    rows: dict[str, dict[str, str]] = {}
    for (name, opponent, _), text in zip(cells, aligned([each for *_, each in cells]), strict=True):
        rows.setdefault(name, {"Setup": name})[opponent] = text
    data = pd.DataFrame(
        [(name, opponent, each.value, each.low, each.high) for name, opponent, each in cells],
        columns=["setup", "opponent", "score", "low", "high"],
    )
    caption = "The winners' mean score against every opponent, with 95% intervals over trials."
    if "population_score" in run.finished:
        caption += " A voting setup has a second row, for its last generation voting as one player."
    return Table("cross-table", caption, pd.DataFrame(rows.values()).fillna(""), data)


def size_front(run: Run) -> Figure:
    """Strength against size, with a panel for each group of setups."""
    by_setup = run.finished.groupby("setup", observed=True)
    trials = run.finished[(by_setup.ngroup() < _MOST_SETUPS) & (by_setup.cumcount() < _MOST_TRIALS)]
    trees = pd.DataFrame(
        {"setup": name, "group": run.setups[name].group, **tree}
        for name, trial in zip(trials["setup"], trials["trial"], strict=True)
        for tree in run.details(name, trial)["front"]
    )
    groups = trees.groupby("group", sort=False, dropna=False)
    with plots.style():
        figure, axes = plots.new_figure(groups.ngroups, 1)
        for ax, (group, members) in zip(axes.flat, groups, strict=True):
            for name, own in members.groupby("setup", sort=False):
                look = plots.looks(run)[str(name)]
                best = own.groupby("size")["score"].max()
                front = best[best == best.cummax()]
                ax.scatter(own["size"], own["score"], s=8, alpha=0.25, color=look.color)
                label = plots.literal(str(name))
                ax.plot(
                    front, drawstyle="steps-post", color=look.color, marker=look.marker, label=label
                )
            ax.set(xscale="log", xlabel="Nodes", ylabel="Score on fresh games")
            ax.xaxis.set_major_formatter("{x:g}")
            ax.set_title(plots.literal(str(group or "")), fontweight="bold")
            ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
