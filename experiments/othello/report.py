"""Othello's sections of a report: the winners' strength, and what happened during the runs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from experiments import plots
from experiments.analysis.estimates import in_one_format, mean_interval
from experiments.othello import charts
from experiments.othello.claims import claim_sections
from experiments.othello.coevolution import coevolution_sections
from experiments.othello.fronts import front_sections
from experiments.othello.settings import Published, ReportOptions
from experiments.othello.trees import tree_sections
from experiments.report.blocks import Block, Chart, Section, Table, Text, table_of_estimates
from experiments.report.glossary import described
from experiments.store.run import Run
from experiments.strength import general_terms
from othello_gp import FITNESSES, OPPONENTS, PLAYERS

_JUDGE = (
    "The player against whom a setup's winners are scored. Unless the study names one, it is the "
    "opponent that they trained against, or random if they trained against each other."
)

_METHOD = (
    "A trial's winner is the best of its last generation's top few on validation games. It is then "
    "scored against the judge on other games: 1 for a win and a half for a draw, with colours "
    "alternating. Two deterministic players would repeat one game, so both sides make a random "
    "move one time in ten and break ties at random, as in the Othello league."
)

_MOST_SCALES = 8
_BANDS = "Lines are means over trials, with 95% bands."


def sections(run: Run) -> Iterator[Section]:
    options = ReportOptions.read(run.report_options)
    yield Section("Terms", [], terms=terms(run))
    yield from claim_sections(run, options.claims)
    yield from _strength_sections(run)
    yield from _progress_sections(run, options.published)
    yield from coevolution_sections(run)
    yield from front_sections(run)
    yield from tree_sections(run)


def terms(run: Run) -> dict[str, str]:
    found = {"judge": _JUDGE} | general_terms(run)
    setups = run.setups.values()
    keys = ("opponent", "judge", "test_opponents")
    players = [setup.built_in(key) for setup in setups for key in keys]
    for name in dict.fromkeys(_names(players)):
        if text := described(PLAYERS, name) or described(OPPONENTS, name):
            found[name] = f"An opponent. {text}"
    for name in _names([setup.built_in("fitness") for setup in setups]):
        if text := described(FITNESSES, name):
            found[name] = f"A fitness measure, of which lower is better. {text}"
    return found


def _names(value: Any) -> Iterator[str]:
    """In a stored setting, which may be a name, a table or a list of those."""
    if isinstance(value, str):
        yield value.partition("(")[0]
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _names(each)


def _strength_sections(run: Run) -> Iterator[Section]:
    blocks: list[Block] = [
        Text(_METHOD),
        Chart(
            "scores",
            "Each trial's winner against its judge, with the mean and its 95% interval.",
            plots.by_setup(run, "score", "Score on fresh games"),
        ),
        _cross_table(run),
    ]
    if all(setup.headline.is_general for setup in run.setups.values()):
        caption = "Each trial's general score, with the mean and its 95% interval."
        blocks[1] = Chart("general", caption, plots.by_setup(run))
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


def _progress_sections(run: Run, published: Sequence[Published]) -> Iterator[Section]:
    yield Section("Learning", [*_strength_charts(run), *_fitness_charts(run)])
    caption = f"Variety (distinct trees ÷ population) and tree size. {_BANDS}"
    yield Section("Variety and size", [Chart("variety", caption, charts.variety_and_size(run))])
    if run.generations["worse"].notna().any():
        yield Section("Children against their parents", _children(run))
    yield Section("Beside the published curves", list(_published_charts(run, published)))


def _strength_charts(run: Run) -> Iterator[Block]:
    if "best_general_score" in run.generations:
        frame = run.generations.dropna(subset="best_general_score")
        figure = plots.curves(run, frame, y={"best_general_score": "Fittest tree's general score"})
        caption = f"The general score of each generation's fittest tree. {_BANDS}"
        yield Chart("general-by-generation", caption, figure)
    if "best_score" not in run.generations:
        return
    yield Chart(
        "strength",
        "The score of each generation's fittest tree against its judge. That tree is chosen by "
        "its training games alone, so it tends to score less than a winner, which is chosen on "
        f"further games. {_BANDS}",
        charts.strength_by_generation(run),
    )
    yield Chart(
        "strength-by-games",
        "The score of each generation's fittest tree by the training games played, since some "
        f"methods play more a generation. {_BANDS}",
        charts.strength_by_generation(run, by_games=True),
    )


def _fitness_charts(run: Run) -> Iterator[Block]:
    """A chart for each scale of fitness, since different ones cannot share an axis."""
    scales: dict[tuple[str, str], list[str]] = {}
    firsts = run.finished.drop_duplicates("setup")
    for name, trial in zip(firsts["setup"], firsts["trial"], strict=True):
        settings = run.setups[name].settings
        by_settings = f"{settings['fitness']['name']}, games = {settings['games']}"
        scale = run.details(name, trial).get("fitness_scale", by_settings)  # Older runs have none.
        scales.setdefault((scale, run.setups[name].identity("fitness")), []).append(name)
    y = {"best_fitness": "Best fitness", "mean_fitness": "Mean fitness"}
    for number, ((scale, _), names) in enumerate(islice(scales.items(), _MOST_SCALES), 1):
        if len(frame := _generations_of(run, names)):
            caption = f"Training fitness ({scale}); lower is better. {_BANDS}"
            yield Chart(f"fitness-{number}", caption, plots.curves(run, frame, x="generation", y=y))


def _children(run: Run) -> list[Block]:
    shares = ["better", "equal", "worse"]
    trials = run.generations.groupby(["setup", "trial"], observed=True)[shares].mean().dropna()
    by_setup = trials.groupby("setup", observed=True)
    means = {
        each: [mean_interval(part[each]).within(0, 1) for _, part in by_setup] for each in shares
    }
    method = Text(
        "A child's fitness in its own generation is compared with that of its better parent a "
        "generation before. Where games are random, parents were chosen partly for their luck, so "
        "even an unchanged child tends to look worse. Copies and random newcomers are not counted."
    )
    caption = "Shares of children, over all generations, with 95% intervals over trials."
    return [
        method,
        table_of_estimates("children", caption, [str(name) for name, _ in by_setup], means),
    ]


def _published_charts(run: Run, published: Sequence[Published]) -> Iterator[Block]:
    """A chart for each set of setups that has published curves."""
    by_setups: dict[tuple[str, ...], list[Published]] = {}
    for curve in published:
        by_setups.setdefault(tuple(curve.setups), []).append(curve)
    labels = {"mean_fitness": "Mean fitness", "variety": "Variety"}
    for number, (names, curves) in enumerate(by_setups.items(), 1):
        references = [
            plots.Reference(curve.label, column, range(len(values)), values, setup)
            for curve in curves
            for setup in curve.like or (None,)
            for column in labels
            if (values := getattr(curve, column))
        ]
        y = {each.column: labels[each.column] for each in references}
        if y and len(frame := _generations_of(run, names)):
            figure = plots.curves(run, frame, x="generation", y=y, references=references)
            caption = f"Ours beside {', '.join(each.label for each in curves)} (dotted). {_BANDS}"
            yield Chart(f"published-{number}", caption, figure)


def _generations_of(run: Run, names: Sequence[str]) -> pd.DataFrame:
    return run.generations[run.generations["setup"].isin(names)]
