"""What the commands print about a game and a study, without running anything."""

import dataclasses
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from evoplay.errors import ConfigError, EvoplayError
from evoplay.registry import first_paragraph, options_of, purpose_of
from evoplay.settings import Settings
from experiments.analysis.planned import too_few_trials
from experiments.planning.bundled import bundled_studies
from experiments.planning.measures import check_headline
from experiments.planning.plan import StudyPlan
from experiments.planning.study import read_document
from experiments.problem import Problem
from experiments.running.runner import check_stored_headlines
from experiments.running.worker import describe, try_out
from experiments.store.folder import check_folder, read_contents
from experiments.store.manifest import Setup
from experiments.store.plain import label, plain
from experiments.store.trial_files import generation_columns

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


def dry_run(plan: StudyPlan, folder: Path, *, rerun: bool) -> Iterator[str]:
    """Check the folder, try the user's own code on a tiny run, and count the trials."""
    for mistake in plan.report_mistakes:
        raise EvoplayError(mistake)
    takeover = check_folder(folder, plan.manifest, plan.leeway, rerun=rerun)
    plan = dataclasses.replace(plan, manifest=takeover.manifest)
    setups = plan.manifest.setups
    for setup in setups:
        if setup.own_code or plan.names_measure:
            _try_out(plan, setup)
    contents = read_contents(folder, plan.manifest)
    check_stored_headlines(plan, folder, contents)
    yield from takeover.notices
    yield from (f"Damaged, and would run again: {file}" for file in contents.damaged)
    roles = {s.name: f"against {s.baseline}" if s.baseline else "baseline" for s in setups}
    yield from _entries({s.name: f"{s.trials:,} trials, {roles[s.name]}" for s in setups})
    total = plan.manifest.trials
    yield (
        f"The study is valid. Setups: {len(setups):,}. Trials: {total:,}, of which "
        f"{contents.finished:,} are stored in {folder} and {total - contents.finished:,} would run."
    )
    yield from warning_lines(too_few_trials(setups))


def warning_lines(warnings: Iterable[str]) -> Iterator[str]:
    for sentence in warnings:
        printable = "".join(each if each.isprintable() else " " for each in sentence)
        yield f"Warning: {printable}"


def _try_out(plan: StudyPlan, setup: Setup) -> None:
    try:
        result = try_out(plan.problem, plan.packed[setup.name])
    except Exception as error:  # A user's code can fail in any way.
        cause = str(error) if isinstance(error, EvoplayError) else describe(error)
        raise ConfigError(f"a tiny run of {setup.name!r} failed: {cause}") from None
    if result is not None and plan.names_measure:
        check_headline(setup, dict.fromkeys(generation_columns(result)) | plain(result.row))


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
