"""How strong the winners are on fresh games: by setup, by opponent, and against their size."""

from collections.abc import Iterator

import pandas as pd

from experiments import plots
from experiments.analysis.estimates import in_one_format, mean_interval
from experiments.othello import charts
from experiments.report.blocks import Block, Chart, Section, Table, Text
from experiments.store.run import Run

_METHOD = (
    "A trial's winner is the best of its last generation's top few on validation games. It is then "
    "scored against the judge on other games: 1 for a win and a half for a draw, with colours "
    "alternating. Two deterministic players would repeat one game, so both sides make a random "
    "move one time in ten and break ties at random, as in the Othello league."
)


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
        "games against their judge. A line is the mean over trials of the score of the fittest "
        "such tree within that size, and starts where every trial has one. At most the first "
        f"{charts.MOST_TRIALS} trials of the first {charts.MOST_SETUPS} setups are shown."
    )
    yield Section("Strength against size", [Chart("size-front", caption, charts.size_front(run))])


def _cross_table(run: Run) -> Table:
    cells = [
        (f"{name}{suffix}", column.removeprefix(prefix), mean_interval(scores).within(0, 1))
        for name, trials in run.finished.groupby("setup", observed=True)
        for prefix, suffix in (("score_vs_", ""), ("population_score_vs_", " (the population)"))
        for column in map(str, trials.columns)
        if column.startswith(prefix) and len(scores := trials[column].dropna())
    ]
    rows: dict[str, dict[str, str]] = {}
    for (name, opponent, _), text in zip(
        cells, in_one_format([each for *_, each in cells]), strict=True
    ):
        rows.setdefault(name, {"Setup": name})[opponent] = text
    data = pd.DataFrame(
        [(name, opponent, each.value, each.low, each.high) for name, opponent, each in cells],
        columns=["setup", "opponent", "score", "low", "high"],
    )
    caption = "The winners' mean score against every opponent, with 95% intervals over trials."
    if "population_score" in run.finished:
        caption += " A voting setup has a second row, for its last generation voting as one player."
    return Table("cross-table", caption, pd.DataFrame(rows.values()).fillna(""), data)
