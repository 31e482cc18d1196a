"""A checked study: everything that is needed to run its trials and to store them."""

import dataclasses
import os
import warnings
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoplay.errors import ConfigError, EvoplayError, unknown_name
from evoplay.plugins import forget_loaded_modules
from evoplay.settings import checked_keys, spelled_as_key
from experiments.own_code.observing import FilesRead
from experiments.own_code.package import IMPORTING, Package
from experiments.planning.drafts import Draft, draft_setups, located_error
from experiments.planning.from_folder import kept_studies, opened, run_folder_named
from experiments.planning.groups import grouped
from experiments.planning.joining import joined
from experiments.planning.resolving import Resolved, Resolver, keys_in
from experiments.planning.searches import Search
from experiments.planning.study import (
    MAX_TRIALS,
    STUDY_FORMAT,
    Document,
    Sequential,
    Study,
    StudySource,
    apply_overrides,
    changes_of_trials,
    folder_name,
    read_document,
)
from experiments.problem import GAME_MODULES, PaperOptions, Problem, find_problem
from experiments.store.folder import ResumeRules
from experiments.store.manifest import (
    FOLDER_FORMAT,
    Manifest,
    library_versions,
)
from experiments.store.plain import plain


@dataclass(frozen=True)
class PlannedPart:
    """A study as it was given, for its run folder to keep."""

    document: Document
    values: Mapping[str, Any]
    """The document's, with its `game`."""
    overrides: Mapping[str, Any]
    samples: Sequence[Resolved]
    """Its setups, and a configuration for each choice of their ranges."""
    data: dict[str, str]
    """The files that were read to check it, such as players, with their hashes."""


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
    parts: Sequence[PlannedPart]
    """One, unless the study is a merged folder."""
    searches: Mapping[str, Search]
    """For each setup with `ranges`."""
    original: Path | None = None
    """The run folder that it came from, if any."""

    def with_setups(self, changed: Sequence[Resolved]) -> "StudyPlan":
        """With other settings for some setups, which keep their groups and their trials."""
        new = {each.setup.name: each for each in changed}
        placed = {"group", "baseline", "named_as_control", "scoring", "trials"}
        setups = [
            new[each.name].setup.model_copy(update={key: getattr(each, key) for key in placed})
            if each.name in new
            else each
            for each in self.manifest.setups
        ]
        return dataclasses.replace(
            self,
            manifest=self.manifest.model_copy(update={"setups": setups}),
            packages={**self.packages, **{name: each.package for name, each in new.items()}},
            resume_rules={**self.resume_rules, **{name: each.rules for name, each in new.items()}},
        )


def plan_study(
    source: StudySource, overrides: Mapping[str, Any] | None = None, game: str | None = None
) -> StudyPlan:
    """Read and check a study. `game` is the one that the command plays, if a command asks."""
    if IMPORTING in os.environ:
        raise EvoplayError(
            'a study starts at its import; put that under `if __name__ == "__main__":`'
        )
    if folder := run_folder_named(source):
        return _plan_folder(folder, overrides or {}, game)
    return _checked_plan(read_document(source, game), overrides or {}, game)


def _plan_folder(folder: Path, overrides: Mapping[str, Any], game: str | None) -> StudyPlan:
    plans = []
    for place, kept in enumerate(kept_studies(folder)):
        with opened(folder, place, kept) as document:
            earlier = {
                key: each for key, each in document.overrides.items() if key not in overrides
            }
            plans.append(_checked_plan(document, {**earlier, **overrides}, game))
    document = plans[0].parts[0].document
    changes = changes_of_trials({**document.values, **document.overrides}, overrides)
    here = folder.resolve()
    manifests = {f"part {place}": each.manifest for place, each in enumerate(plans, 1)}
    return dataclasses.replace(
        plans[0],
        manifest=joined(manifests) if len(plans) > 1 else plans[0].manifest,
        packages=ChainMap(*(dict(each.packages) for each in plans)),
        resume_rules=ChainMap(*(dict(each.resume_rules) for each in plans)),
        default_folder=here.with_name(folder_name(here.name, changes)) if changes else folder,
        parts=[part for each in plans for part in each.parts],
        original=folder,
    )


def _checked_plan(document: Document, overrides: Mapping[str, Any], game: str | None) -> StudyPlan:
    forget_loaded_modules()  # What a file reads at its import may have changed.
    try:
        with warnings.catch_warnings():
            # Each file's trials have that file's classes, whatever DEAP says here.
            warnings.filterwarnings("ignore", "A class named .* has already been created")
            return _plan(document, overrides, game)
    except ConfigError as error:
        if error.place[:1] == ("--set",) and error.place[1:]:
            raise EvoplayError(f"--set {ConfigError(error.problem, error.place[1:])}") from None
        if document.file is None or error.place == ("--set",):
            raise
        if error.place in (("trials",), ("seed",)) and error.place[0] in overrides:
            raise EvoplayError(f"--{error}") from None
        raise EvoplayError(f"{document.file.name}: {error}") from None


def _plan(document: Document, overrides: Mapping[str, Any], expected: str | None) -> StudyPlan:
    values, for_all = apply_overrides(document.values, overrides)
    _check_format(values)
    problem = _choose_problem(values, expected)
    _check_top_keys(values, problem)
    study = Study.read(values)
    try:
        report_options = problem.report_options.read(study.report, document.folder)
    except ConfigError as error:
        raise error.inside("report") from None
    drafts = draft_setups(study, for_all, document.root, own_trials="trials" not in overrides)
    _check_total(draft.trials for draft in drafts if draft.trials != "all")
    with FilesRead() as files:
        resolved, searches = _resolved(drafts, Resolver(problem, document, study))
    setups = [each.setup for each in resolved.values()]
    looks = study.trials.looks if isinstance(study.trials, Sequential) else []
    _check_total([*(max([s.trials, *looks]) for s in setups), study.tuning_trials * len(searches)])
    subject = problem.default_title(setups[0].settings)
    name = document.name or study.title or subject
    manifest = Manifest(
        format=FOLDER_FORMAT if searches or looks or study.margin else 1,
        game=problem.name,
        title=study.title or name,
        question=study.question.strip(),
        seed=study.seed,
        report_options=plain(report_options.model_dump()),
        versions=library_versions(),
        setups=grouped(setups, study),
        looks=looks,
        margin=study.margin,
    )
    default_folder = Path("runs") / folder_name(name, changes_of_trials(document.values, overrides))
    samples = [*resolved.values(), *(each for one in searches.values() for each in one.samples[1:])]
    written = _with_game(document.values, problem)
    return StudyPlan(
        problem,
        manifest,
        packages={name: each.package for name, each in resolved.items()},
        resume_rules={name: each.rules for name, each in resolved.items()},
        names_measure=bool(study.measure),
        report_mistakes=list(_unknown_setups(report_options, list(resolved))),
        default_folder=default_folder,
        parts=[PlannedPart(document, written, overrides, samples, files.data(document.root))],
        searches=searches,
    )


def _resolved(
    drafts: list[Draft], resolver: Resolver
) -> tuple[dict[str, Resolved], dict[str, Search]]:
    """By name, in the order of the drafts."""
    resolved, searches, unused = {}, {}, dict[str, ConfigError]()
    for draft in _new_values_first(drafts):
        if search := draft.ranges and Search(draft, resolver):
            unused |= search.unused
            if search.ranges:
                searches[draft.name], resolved[draft.name] = search, _with_every_teacher(search)
                continue
        try:
            resolved[draft.name] = resolver.resolve(dataclasses.replace(draft, ranges=()))
        except ConfigError as error:
            raise (error if error.place == ("measure",) else located_error(error, draft)) from None
    for key in unused.keys() - {each.key for search in searches.values() for each in search.ranges}:
        raise unused[key]
    names = [each.name for each in drafts]
    return {name: resolved[name] for name in names}, {
        name: searches[name] for name in names if name in searches
    }


def _with_every_teacher(search: Search) -> Resolved:
    """The setup that stands for a search. Groups are made before it has chosen an opponent."""
    scorings, setup = [each.setup.scoring for each in search.samples], search.first.setup
    scoring = dataclasses.replace(
        setup.scoring,
        teacher=" or ".join(sorted({each.teacher for each in scorings})),
        coevolves=any(each.coevolves for each in scorings),
    )
    return dataclasses.replace(search.first, setup=setup.model_copy(update={"scoring": scoring}))


def _with_game(values: Mapping[str, Any], problem: Problem[Any]) -> dict[str, Any]:
    """A file may leave the game to its command, but any command can run a folder."""
    others = {key: each for key, each in values.items() if spelled_as_key(key) != "game"}
    return others | ({"game": problem.name} if problem.name in GAME_MODULES else {})


def _unknown_setups(options: PaperOptions, names: list[str]) -> Iterator[str]:
    for place, name in options.setups_named():
        if name not in names:
            yield str(ConfigError(str(unknown_name("setup", name, names)), ("report", *place)))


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
    if written is None and "trial" in keys_in(values):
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
        if key in (*problem.settings.model_fields, "metrics", "ranges"):
            raise ConfigError("belongs under [defaults] or [setups.NAME]", (key,))
    checked_keys("key", values, dict.fromkeys(Study.model_fields))
    if isinstance(values.get("setups"), list):
        raise ConfigError("write each setup as [setups.NAME], not as a list", ("setups",))
