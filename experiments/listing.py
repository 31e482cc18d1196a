"""What the commands print about a game and a study, without running anything."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from evoplay.errors import ConfigError, EvoplayError
from evoplay.registry import first_paragraph, options_of, purpose_of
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
from experiments.store.plain import label, plain
from experiments.store.shards import Shard
from experiments.wording import listed, printable

_WIDTH = 100
_LONGEST_TERM = 34
_METRICS = "Your functions of a generation's record. Each gives a column of that name."


def catalogue(game: Problem[Any] | None) -> Iterator[str]:
    """Without a game, only the studies."""
    yield "Bundled studies (run one by its name; --copy gives you its file to edit)"
    files = bundled_studies(game.name if game else None)
    studies = {key: read_document(file).values for key, file in files.items()}
    yield from _entries({key: str(each.get("question", "")) for key, each in studies.items()})
    if game is None:
        return
    yield "\nSettings of a setup, with their defaults"
    yield from _entries(_settings(game.settings) | {"metrics": _METRICS})
    if game.report_options.model_fields:
        yield "\nOptions under [report]"
        yield from _entries(_settings(game.report_options))
    for key, registry in game.registries.items():
        yield f"\nChoices for {key}, with their options"
        yield from _entries(
            {_call(name, part): purpose_of(part) for name, part in registry.items()}
        )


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
    yield from _entries({each.name: _role(each, looks) for each in setups})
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


def _settings(settings: type[Settings]) -> dict[str, str]:
    entries = {}
    for key, field in settings.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        default = default.as_table() if hasattr(default, "as_table") else default  # type: ignore[union-attr]
        term = key if default in (None, "") else f"{key} = {label(plain(default))}"
        entries[term] = first_paragraph(field.description)
    return entries


def _call(name: str, function: Callable[..., Any]) -> str:
    options = [
        key if each.default is each.empty else f"{key}={label(plain(each.default))}"
        for key, each in options_of(function).items()
    ]
    return f"{name}({', '.join(options)})" if options else name


def _entries(entries: dict[str, str]) -> Iterator[str]:
    width = max((len(term) for term in entries if len(term) <= _LONGEST_TERM), default=4)
    margin = " " * (width + 4)
    for term, meaning in entries.items():
        lines = textwrap.wrap(" ".join(meaning.split()), _WIDTH - len(margin))
        first = lines.pop(0) if lines and len(term) <= width else ""
        yield f"  {term:<{width}}  {first}".rstrip()
        yield from (margin + line for line in lines)
