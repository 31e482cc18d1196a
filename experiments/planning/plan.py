"""A checked study: everything that is needed to run its trials and to store them."""

import functools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoplay.assignments import merge
from evoplay.errors import ConfigError, EvoplayError, unknown_name
from evoplay.plugins import forget_loaded_modules
from evoplay.settings import Settings, checked_keys, spelled_as_key
from experiments.own_code.metrics import Metrics
from experiments.own_code.package import IMPORTING, Package
from experiments.own_code.survey import fingerprint
from experiments.planning.drafts import Draft, draft_setups, located_error
from experiments.planning.groups import grouped
from experiments.planning.study import (
    MAX_TRIALS,
    STUDY_FORMAT,
    Document,
    Study,
    StudySource,
    apply_overrides,
    changes_trials,
    read_document,
)
from experiments.problem import GAME_MODULES, PaperOptions, Problem, find_problem
from experiments.results import with_measures
from experiments.store.folder import ResumeRules
from experiments.store.manifest import Manifest, Setup, code_version, library_versions
from experiments.store.plain import abridged, label, plain, slug_of


@dataclass(frozen=True)
class StudyPlan:
    problem: Problem[Any]
    manifest: Manifest
    packages: Mapping[str, Package]
    """Each setup's settings and metrics, ready for a worker."""
    resume_rules: Mapping[str, ResumeRules]
    """For each setup, how it may differ from stored trials and still use them."""
    names_measure: bool
    """The study names the headline's column itself, so the results may lack it."""
    report_mistakes: Sequence[str]
    """Mistakes under `[report]`. They stop no trial, since they can be corrected afterwards."""
    default_folder: Path


def plan_study(
    source: StudySource, overrides: Mapping[str, Any] | None = None, game: str | None = None
) -> StudyPlan:
    """Read and check a study. `game` is the one that the command plays, if a command asks."""
    if IMPORTING in os.environ:
        raise EvoplayError(
            'a study starts at its import; put that under `if __name__ == "__main__":`'
        )
    forget_loaded_modules()  # What a file reads at its import may have changed.
    document = read_document(source, game)
    try:
        with warnings.catch_warnings():
            # Each file's trials have that file's classes, whatever DEAP says here.
            warnings.filterwarnings("ignore", "A class named .* has already been created")
            return _plan(document, overrides or {}, game)
    except ConfigError as error:
        if error.place[:1] == ("--set",) and error.place[1:]:
            raise EvoplayError(f"--set {ConfigError(error.problem, error.place[1:])}") from None
        if document.file is None or error.place == ("--set",):
            raise
        if error.place in (("trials",), ("seed",)) and error.place[0] in (overrides or {}):
            raise EvoplayError(f"--{error}") from None
        raise EvoplayError(f"{document.file.name}: {error}") from None


def _plan(document: Document, overrides: Mapping[str, Any], expected: str | None) -> StudyPlan:
    values, for_all = apply_overrides(document.values, overrides)
    _check_format(values)
    problem = _choose_problem(values, expected)
    _check_top_keys(values, problem)
    study = Study.read(values)
    folder = document.file.parent if document.file else None
    try:
        report_options = problem.report_options.read(study.report, folder)
    except ConfigError as error:
        raise error.inside("report") from None
    drafts = draft_setups(study, for_all, own_trials="trials" not in overrides)
    _check_total(draft.trials for draft in drafts if draft.trials != "all")
    setups, packages, resume_rules = [], {}, {}
    for draft in _new_values_first(drafts):
        try:
            merged = merge(draft.layers, problem.settings)
            metrics = Metrics(merged.pop("metrics", ()), folder)
            settings = problem.read_settings(merged, folder)
            packages[draft.name] = package = Package(
                (settings, metrics), needs_clean_process=problem.needs_clean_process
            )
            resume_rules[draft.name] = ResumeRules(
                set(_keys_in(merged)), problem.length_keys, problem.why_not_extendable(settings)
            )
            setup = _resolve(draft, problem, settings, metrics, study.seed, package.fingerprint)
        except ConfigError as error:
            raise located_error(error, draft) from None
        scoring = with_measures(setup.scoring, study.measure)
        setups.append(setup.model_copy(update={"scoring": scoring}))
    _check_total(setup.trials for setup in setups)
    order = {draft.name: place for place, draft in enumerate(drafts)}
    setups.sort(key=lambda setup: order[setup.name])
    subject = problem.default_title(setups[0].settings)
    name = document.file.stem if document.file else study.title or subject
    manifest = Manifest(
        game=problem.name,
        title=study.title or name,
        question=study.question.strip(),
        seed=study.seed,
        report_options=plain(report_options.model_dump()),
        versions=library_versions(),
        setups=grouped(setups, study),
    )
    default_folder = _default_folder(name, document, overrides)
    mistakes = list(_unknown_setups(report_options, list(order)))
    return StudyPlan(
        problem, manifest, packages, resume_rules, bool(study.measure), mistakes, default_folder
    )


def _unknown_setups(options: PaperOptions, names: list[str]) -> Iterator[str]:
    for place, name in options.setups_named():
        if name not in names:
            yield str(ConfigError(str(unknown_name("setup", name, names)), ("report", *place)))


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, functools.partial):
        value = value.keywords
    if isinstance(value, Mapping):
        yield from map(spelled_as_key, value)
        value = list(value.values())
    for each in value if isinstance(value, list | tuple) else ():
        yield from _keys_in(each)


def _check_total(trials: Iterable[int]) -> None:
    if (total := sum(trials)) > MAX_TRIALS:
        raise ConfigError(f"the study has {total:,} trials in all; the limit is {MAX_TRIALS:,}")


def _new_values_first(drafts: list[Draft]) -> list[Draft]:
    """Drafts with a new grid value come first, so that a wrong value is found early."""
    firsts: dict[tuple[str, ...], Draft] = {}
    for draft in drafts:
        for value in draft.grid.items() or [()]:
            firsts.setdefault((draft.family, *value), draft)
    early = {draft.name for draft in firsts.values()}
    return sorted(drafts, key=lambda draft: draft.name not in early)


def _resolve(
    draft: Draft,
    problem: Problem[Any],
    settings: Settings,
    metrics: Metrics,
    seed: int,
    own_code: str,
) -> Setup:
    try:
        trials = problem.count_cases(settings) if draft.trials == "all" else draft.trials
    except EvoplayError as error:
        raise ConfigError(str(error)) from None
    if trials > MAX_TRIALS:
        raise ConfigError(f"all cases are {trials:,} trials; the limit is {MAX_TRIALS:,}")
    values = plain(settings.model_dump() | metrics.as_settings())
    return Setup(
        name=draft.name,
        slug=slug_of(draft.name),
        family=draft.family,
        grid=draft.grid,
        group=draft.group,
        trials=trials,
        scoring=problem.scoring(settings),
        settings={key: abridged(each) for key, each in values.items()},
        seed=seed,
        exhaustive=draft.trials == "all",
        own_code=own_code,
        own_parts=_own_parts(problem.values_of(settings)) if own_code else {},
        evoplay=code_version(problem.sources),
    )


def _own_parts(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """See `Setup.own_parts`."""
    return {
        key: list(map(fingerprint, value)) if type(value) in (list, tuple) else [hashed]
        for key, value in values.items()
        if (hashed := fingerprint(value))
    }


def _check_format(values: Mapping[str, Any]) -> None:
    version = values.get("format")
    if isinstance(version, int) and version > STUDY_FORMAT:
        problem = f"is {version}, and this evoplay reads up to {STUDY_FORMAT}; upgrade evoplay"
        raise ConfigError(problem, ("format",))


def _choose_problem(values: Mapping[str, Any], expected: str | None) -> Problem[Any]:
    trial, written = values.get("trial"), values.get("game")
    if isinstance(trial, int):
        raise ConfigError("names a function; did you mean 'trials'?", ("trial",))
    if trial is not None and written is not None:
        raise ConfigError("takes the place of `game`; give one of the two", ("trial",))
    if written is None and "trial" in _keys_in(values):
        return find_problem(None)
    name = str(written or expected or "").strip().lower()
    if not name:
        advice = f"choose from {', '.join(GAME_MODULES)}, or name your own function as `trial`"
        raise ConfigError(f"is missing; {advice}", ("game",))
    if name not in GAME_MODULES:
        raise ConfigError(str(unknown_name("game", name, GAME_MODULES)), ("game",))
    if expected not in (None, name, name.partition("-")[0]):
        raise ConfigError(f"this is a study of {name}, and this command plays {expected}")
    return find_problem(name)


def _check_top_keys(values: Mapping[str, Any], problem: Problem[Any]) -> None:
    for key in values.keys() - Study.model_fields.keys():
        if key in (*problem.settings.model_fields, "metrics"):
            raise ConfigError("belongs under [defaults] or [setups.NAME]", (key,))
    checked_keys("key", values, dict.fromkeys(Study.model_fields))
    if isinstance(values.get("setups"), list):
        raise ConfigError("write each setup as [setups.NAME], not as a list", ("setups",))


def _default_folder(name: str, document: Document, overrides: Mapping[str, Any]) -> Path:
    """Other settings or another seed get another folder, so that runs do not collide."""
    written = {"seed": 0, "trials": 20} | apply_overrides(document.values, {})[0]
    changes = {
        key: value
        for key, value in overrides.items()
        if changes_trials(key) and (key not in written or written[key] != value)
    }
    if "trials" in overrides and (overrides["trials"] == "all") != (written["trials"] == "all"):
        changes["trials"] = "all" if overrides["trials"] == "all" else "sampled"
    parts = [f"{key}-{label(value)}" for key, value in sorted(changes.items())]
    return Path("runs") / slug_of("-".join([name, *parts]).lower().replace(" ", "-"))
