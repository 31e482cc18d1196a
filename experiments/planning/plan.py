"""A checked study: everything that is needed to run its trials and to store them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import evoplay
from evoplay.assignments import merge
from evoplay.errors import ConfigError, EvoplayError
from evoplay.settings import Settings, checked_keys
from experiments.own_code.fingerprint import fingerprint
from experiments.own_code.packing import PackedSettings
from experiments.planning.drafts import Draft, draft_setups
from experiments.planning.groups import grouped
from experiments.planning.mistakes import in_setup
from experiments.planning.overrides import apply_overrides, changes_trials
from experiments.planning.study import (
    MAX_TRIALS,
    STUDY_FORMAT,
    Document,
    Study,
    StudySource,
    read_document,
)
from experiments.problem import GAME_MODULES, Problem, find_game
from experiments.store.manifest import Manifest, Setup, library_versions
from experiments.store.plain import label, plain, slug_of


@dataclass(frozen=True)
class StudyPlan:
    problem: Problem[Any]
    manifest: Manifest
    packed: Mapping[str, PackedSettings]
    """Each setup's settings, ready for a worker."""
    default_folder: Path


def plan_study(
    source: StudySource, overrides: Mapping[str, Any] | None = None, game: str | None = None
) -> StudyPlan:
    """Read and check a study. `game` is the one that the command plays, if a command asks."""
    document = read_document(source, game)
    try:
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
    game = _choose_game(values.get("game", expected), expected)
    _check_top_keys(values, game)
    study = Study.read(values)
    folder = document.file.parent if document.file else None
    try:
        report_options = game.report_options.read(study.report, folder)
    except ConfigError as error:
        raise error.inside("report") from None
    drafts = draft_setups(study, for_all, own_trials="trials" not in overrides)
    _check_total(draft.trials for draft in drafts if draft.trials != "all")
    setups, packed = [], {}
    for draft in _widest_first(drafts):
        try:
            settings = game.read_settings(merge(draft.layers, game.settings), folder)
            packed[draft.name] = PackedSettings(settings)
            setups.append(_resolve(draft, game, settings, study.seed))
        except ConfigError as error:
            raise in_setup(error, draft) from None
    _check_total(setup.trials for setup in setups)
    order = {draft.name: place for place, draft in enumerate(drafts)}
    setups.sort(key=lambda setup: order[setup.name])
    name = document.file.stem if document.file else study.title or game.name
    manifest = Manifest(
        game=game.name,
        title=study.title or name,
        question=study.question.strip(),
        seed=study.seed,
        report_options=plain(report_options.model_dump()),
        versions=library_versions(),
        setups=grouped(setups, study),
    )
    return StudyPlan(game, manifest, packed, _default_folder(name, document, overrides))


def _check_total(trials: Iterable[int]) -> None:
    if (total := sum(trials)) > MAX_TRIALS:
        raise ConfigError(f"the study has {total:,} trials in all; the limit is {MAX_TRIALS:,}")


def _widest_first(drafts: list[Draft]) -> list[Draft]:
    """First those that bring in a new value, so that a wrong one in a large grid is met at once."""
    firsts: dict[tuple[str, ...], Draft] = {}
    for draft in drafts:
        for value in draft.grid.items() or [()]:
            firsts.setdefault((draft.family, *value), draft)
    early = {draft.name for draft in firsts.values()}
    return sorted(drafts, key=lambda draft: draft.name not in early)


def _resolve(draft: Draft, game: Problem[Any], settings: Settings, seed: int) -> Setup:
    try:
        trials = game.count_cases(settings) if draft.trials == "all" else draft.trials
    except EvoplayError as error:
        raise ConfigError(str(error)) from None
    if trials > MAX_TRIALS:
        raise ConfigError(f"all cases are {trials:,} trials; the limit is {MAX_TRIALS:,}")
    return Setup(
        name=draft.name,
        slug=slug_of(draft.name),
        family=draft.family,
        grid=draft.grid,
        group=draft.group,
        trials=trials,
        scoring=game.scoring(settings),
        settings=plain(settings.model_dump()),
        seed=seed,
        exhaustive=draft.trials == "all",
        own_code=fingerprint(settings),
        evoplay=evoplay.__version__,
    )


def _check_format(values: Mapping[str, Any]) -> None:
    version = values.get("format")
    if isinstance(version, int) and version > STUDY_FORMAT:
        problem = f"is {version}, and this evoplay reads up to {STUDY_FORMAT}; upgrade evoplay"
        raise ConfigError(problem, ("format",))


def _choose_game(written: Any, expected: str | None) -> Problem[Any]:
    if written is None:
        raise ConfigError(f"is missing; choose from {', '.join(GAME_MODULES)}", ("game",))
    try:
        game = find_game(str(written).strip().lower())
    except EvoplayError as error:
        raise ConfigError(str(error), ("game",)) from None
    if expected not in (None, game.name):
        raise ConfigError(f"this is a study of {game.name}, and this command plays {expected}")
    return game


def _check_top_keys(values: Mapping[str, Any], game: Problem[Any]) -> None:
    for key in values.keys() - Study.model_fields.keys():
        if key in game.settings.model_fields:
            raise ConfigError("belongs under [defaults] or [setups.NAME]", (key,))
    checked_keys("key", values, dict.fromkeys(Study.model_fields))
    if isinstance(values.get("setups"), list):
        raise ConfigError("write each setup as [setups.NAME], not as a list", ("setups",))


def _default_folder(name: str, document: Document, overrides: Mapping[str, Any]) -> Path:
    """Other settings or another seed get another folder, so that no run is in another's way."""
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
