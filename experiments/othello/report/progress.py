"""What happened during the runs: fitness, strength, variety, size, and how children fared."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pandas as pd

from experiments import plots
from experiments.analysis.estimates import in_one_format, mean_interval
from experiments.othello import charts
from experiments.othello.settings import Published
from experiments.report.blocks import Block, Chart, Section, Table, Text
from experiments.store.run import Run

_MOST_SCALES = 8
_BANDS = "Lines are means over trials, with 95% bands."


def progress_sections(run: Run, published: Sequence[Published]) -> Iterator[Section]:
    yield Section("Learning", [*_strength_charts(run), *_fitness_charts(run)])
    caption = f"Variety (distinct trees ÷ population) and tree size. {_BANDS}"
    yield Section("Variety and size", [Chart("variety", caption, charts.variety_and_size(run))])
    if run.generations["worse"].notna().any():
        yield Section("Children against their parents", _children(run))
    yield Section("Beside the published curves", list(_published_charts(run, published)))


def _strength_charts(run: Run) -> Iterator[Block]:
    if "best_score" not in run.generations:
        return
    yield Chart(
        "strength",
        f"The score of each generation's fittest tree against its judge. {_BANDS}",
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
    data = by_setup.mean().reset_index()
    rows = {"Setup": list(data["setup"])} | {
        each.capitalize(): in_one_format(
            [mean_interval(part[each]).within(0, 1) for _, part in by_setup]
        )
        for each in shares
    }
    method = Text(
        "A child's fitness in its own generation is compared with that of its better parent a "
        "generation before. Where games are random, parents were chosen partly for their luck, so "
        "even an unchanged child tends to look worse. Copies and random newcomers are not counted."
    )
    caption = "Shares of children, over all generations, with 95% intervals over trials."
    return [method, Table("children", caption, pd.DataFrame(rows), data)]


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
