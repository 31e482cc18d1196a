"""What the commands print about a game and a study, without running anything."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from evoplay.cli import two_columns
from evoplay.errors import ConfigError, EvoplayError
from evoplay.listing import about_part, with_default
from evoplay.registry import first_paragraph
from evoplay.settings import Settings
from experiments.planning.measures import check_headline
from experiments.planning.plan import StudyPlan
from experiments.planning.study import bundled_studies, read_document
from experiments.problem import Problem, Trial
from experiments.running.replay import check_stored
from experiments.running.runner import check_shard
from experiments.running.session import Pool, Session
from experiments.running.stopping import latest_look
from experiments.running.tuning import Tuning
from experiments.store.folder import read_contents
from experiments.store.manifest import Setup
from experiments.store.shards import Shard
from experiments.wording import listed, printable

_METRICS = "Your functions of a generation's record. Each gives a column of that name."


def catalogue(game: Problem[Any] | None) -> Iterator[str]:
    """Without a game, only the studies."""
    yield "Bundled studies. Run one by its name; --copy gives you its file to edit."
    files = bundled_studies(game.name if game else None)
    studies = {key: read_document(file).values for key, file in files.items()}
    yield from two_columns((key, str(each.get("question", ""))) for key, each in studies.items())
    if game is None:
        return
    yield "\nSettings and their defaults. Change one with --set KEY=VALUE."
    yield "One without a value is off, or follows from the others."
    yield from two_columns([*_settings(game.settings), ("metrics", _METRICS)])
    yield "\nOptions of the report. Change one with --set report.KEY=VALUE."
    yield from two_columns(_settings(game.report_options))
    yield "\nThe choices follow. Change an option of one as in --set selection.size=5."
    for key, registry in game.registries.items():
        if registry:
            yield f"\nChoices for {key}:"
            yield from two_columns((name, about_part(part)) for name, part in registry.items())


def dry_run(plan: StudyPlan, folder: Path, shard: Shard | None, *, rerun: bool) -> Iterator[str]:
    """Check the folder, try the user's own code on a tiny run, and count the trials."""
    from experiments.analysis.power import too_few_trials  # SciPy is slow to import.

    for mistake in plan.report_mistakes:
        raise EvoplayError(mistake)
    check_shard(plan, shard, rerun=rerun)
    with Pool(plan.problem, 1, None).opened() as pool:
        tuning = Tuning(plan, folder, pool, rerun=rerun, replay=False)
        plan = tuning.with_stored_choices()
        found = check_stored(plan, folder, Session(plan, pool), shard, rerun=rerun, replay=False)
        _try_out(plan, pool)
    manifest = latest_look(
        tuning.awaited_in(replace(plan, manifest=found.manifest)).manifest, folder
    )
    contents, setups, looks = (
        read_contents(folder, manifest, shard),
        manifest.setups,
        manifest.looks,
    )
    yield from (*tuning.notices, *found.notices)
    yield from (f"Damaged, and would run again: {file}" for file in contents.damaged)
    yield from two_columns((each.name, _role(each, looks)) for each in setups)
    if plan.searches:
        yield (
            f"Tuning trials: {tuning.trials:,}, of which {tuning.stored:,} are stored. They come "
            "first, and each costs about as much as a trial below."
        )
    total, whose = contents.wanted, f" in shard {shard}" if shard else ""
    yield (
        f"The study is valid. Setups: {len(setups):,}. Trials{whose}: {total:,}, of which "
        f"{contents.finished:,} are stored in {folder} and {total - contents.finished:,} would run."
    )
    if looks:
        yield (
            f"It looks at the results after {listed(looks, most=30)} trials of each setup. Setups "
            f"whose comparison is open go on, to at most {looks[-1] * len(setups):,} trials in all."
        )
    largest = [each.model_copy(update={"trials": max([each.trials, *looks])}) for each in setups]
    yield from warning_lines(too_few_trials(largest))


def _try_out(plan: StudyPlan, pool: Pool) -> None:
    samples = [each for part in plan.parts for each in part.samples]
    own = [each for each in samples if each.setup.own_code or plan.names_measure]
    tasks = [
        pool.task(each.setup, each.package, Trial(number, plan.manifest.seed_of(0)), kind="try out")
        for number, each in enumerate(own)
    ]
    for sample, trial in zip(own, pool.probe(tasks), strict=True):
        if trial.failed and not sample.setup.is_tuned:  # There, it would only lose.
            raise ConfigError(f"a tiny run of {sample.setup.name!r} failed: {trial.error}")
        if trial.row and plan.names_measure:
            check_headline(sample.setup, trial)


def _role(setup: Setup, looks: list[int]) -> str:
    trials = f"{looks[0]:,} to {looks[-1]:,}" if looks else f"{setup.trials:,}"
    role = f"against {setup.baseline}" if setup.baseline else "baseline"
    return f"{'tuned, then ' * setup.is_tuned}{trials} trials, {role}"


def warning_lines(warnings: Iterable[str]) -> list[str]:
    return [f"Warning: {printable(sentence)}" for sentence in warnings]


def _settings(settings: type[Settings]) -> Iterator[tuple[str, str]]:
    for key, field in settings.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        yield with_default(key, default), first_paragraph(field.description)
