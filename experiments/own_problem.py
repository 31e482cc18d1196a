"""A user's own problem: a study's `trial` function, in the place of a game."""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import random
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, model_serializer

from evoplay.errors import ConfigError, EvoplayError, quoted, unknown_name
from evoplay.plugins import load_function
from evoplay.registry import Registry, options_of
from evoplay.settings import Settings, as_list, spelled_as_key
from experiments.own_code.metrics import Metrics
from experiments.own_code.observing import state_hashes
from experiments.own_results import COUNTERS, Rows, read_result
from experiments.problem import Problem, Trial
from experiments.results import Scoring, TrialResult
from experiments.wording import named

if TYPE_CHECKING:
    import pandas as pd

    from experiments.report.blocks import Section
    from experiments.store.manifest import Setup
    from experiments.store.run import Run

_RUNNERS_KEYS = ("trial", "trials", "group", "grid", "metrics", "ranges")
_GENERATOR_MAKERS = {"Random", "RandomState", "default_rng", "evolve", "Evolution"}


class OwnSettings(Settings):
    trial: Callable[..., Any]
    """Takes a seed. The values are bound to it, so that they count as part of the user's code."""
    name: str = Field(exclude=True)
    values: dict[str, Any] = Field(exclude=True)

    @model_serializer
    def _flat(self) -> dict[str, Any]:
        return {"trial": self.name, **self.values}


class OwnProblem(Problem[OwnSettings]):
    name = "own"
    settings = Settings  # type: ignore[assignment]  # The keys are each function's own.
    sources = ("evoplay", "mastermind", "othello_gp")  # The function may call any of them.
    needs_clean_process = True  # The function may come from an installed package.

    def read_settings(self, values: Mapping[str, Any], folder: Path | None) -> OwnSettings:
        given = dict(values)
        name, function, bound = _find(given.pop("trial", None), folder)
        checked = _checked_settings(name, function, bound | given, folder)
        return OwnSettings(trial=functools.partial(function, **checked), name=name, values=checked)

    def values_of(self, settings: OwnSettings) -> dict[str, Any]:
        assert isinstance(settings.trial, functools.partial)
        return {"trial": settings.trial.func, **settings.values}

    def scoring(self, settings: OwnSettings) -> Scoring:
        return Scoring((), cost="evaluations", cases="seeds")

    def run_trial(self, settings: OwnSettings, trial: Trial) -> TrialResult:
        random.seed(trial.seed)  # So that plain code can repeat the trial from its seed.
        np.random.seed(trial.seed)
        return read_result(_call(settings, trial.seed), trial)

    def try_out(self, settings: OwnSettings, metrics: Metrics) -> TrialResult | None:
        """Up to its first row. A function that yields none has no short run."""
        if not inspect.isgeneratorfunction(settings.trial):
            return None
        rows = Rows(_call(settings, 0), Trial(0, 0, metrics=metrics))
        return TrialResult({}, list(itertools.islice(rows, 1)))

    def warm_up(self, settings: OwnSettings) -> None:
        """None: even the first row may take long."""

    def final_random_states(
        self, settings: OwnSettings, seed: int, others: list[str], names: set[str]
    ) -> list[str]:
        starts = state_hashes([random.Random(seed), np.random.RandomState(seed)])
        ends = state_hashes([random._inst, np.random.mtrand._rand])
        if used := [end for start, end in zip(starts, ends, strict=True) if end != start] + others:
            return used
        # A generator made inside the trial cannot be observed. If the seed is unused, it is fixed.
        function = self.values_of(settings)["trial"]
        is_fixed = names & _GENERATOR_MAKERS and _ignores_seed(settings.name, function)
        return ["its own"] if is_fixed else []

    def default_title(self, settings: Mapping[str, Any]) -> str:
        return str(settings["trial"])

    def topic(self) -> str:
        return ""

    def describe(self, run: Run) -> str:
        names = dict.fromkeys(setup.settings.get("trial") for setup in run.setups.values())
        if None in names:  # A folder of a game that is not installed.
            return ""
        functions = named(map(str, names), "or")
        text = f"A trial is one call of the function {functions}, with a seed of its own."
        if len(run.generations):
            text += " Its result is the last row that it recorded, and generation 0 is the first."
        return text

    def settings_in_force(self, setup: Setup, trials: pd.DataFrame) -> dict[str, object]:
        return {}

    def progress_columns(self, run: Run) -> list[str]:
        measures = [each.column for s in run.setups.values() for each in s.scoring.measures]
        return [*measures, *(each for each in run.generations.columns if each not in COUNTERS)]

    def sections(self, run: Run) -> Iterable[Section]:
        from experiments.report.sections import general_charts

        return general_charts(run)


def _ignores_seed(name: str, function: Callable[..., Any]) -> bool:
    if not inspect.isfunction(function):
        return False
    seed, code = _parameters(name, function)[0], function.__code__
    steps = (each for each in dis.get_instructions(code) if each.opcode in dis.haslocal)
    used = {variable for each in steps for variable in as_list(each.argval)}  # One may load two.
    return seed in code.co_varnames and seed not in {*code.co_cellvars, *used}


def _find(choice: Any, folder: Path | None) -> tuple[str, Callable[..., Any], dict[str, Any]]:
    """The function's name, the function, and the settings that a `partial` gives it."""
    if isinstance(choice, functools.partial) and not choice.args:
        name, function, _ = _find(choice.func, folder)
        return name, function, {spelled_as_key(key): v for key, v in choice.keywords.items()}
    if callable(choice):
        return getattr(choice, "__name__", type(choice).__name__), choice, {}
    try:
        if not isinstance(choice, str) or ":" not in choice:
            raise EvoplayError(f'should be a function or "module:function", not {quoted(choice)}')
        return choice.rpartition(":")[2].strip(), load_function(choice, folder), {}
    except EvoplayError as error:
        raise ConfigError(str(error), ("trial",)) from None


def _checked_settings(
    name: str, function: Callable[..., Any], given: Mapping[str, Any], folder: Path | None
) -> dict[str, Any]:
    """Every setting with its value, as the function spells it, checked by its annotation."""
    seed, parameters, takes_any = _parameters(name, function)
    values = {each.name: each.default for each in parameters.values()}
    others = {key: value for key, value in given.items() if key not in parameters}
    for key in others:
        if key == seed:
            raise ConfigError("is the trial's own; the study's `seed` decides it", (key,))
        if not takes_any:
            raise ConfigError(str(unknown_name("setting", key, parameters)))
    values |= {parameters[key].name: given[key] for key in given.keys() - others.keys()}
    for key, each in parameters.items():
        value = values[each.name]
        if value is each.empty:
            raise ConfigError(f"is missing; {name} needs it", (key,))
        if _wants_function(each) and isinstance(value, str) and ":" in value:
            values[each.name] = _find_setting(key, value, folder)
    seeded = {seed: 0} if seed in options_of(function) else {}  # Or it would be missing.
    part = Registry("trial").part(functools.partial(function, **values, **seeded), folder)
    return {key: part.options[key] for key in values} | others


def _wants_function(parameter: inspect.Parameter) -> bool:
    has_default = parameter.default is not parameter.empty
    return (has_default and callable(parameter.default)) or "Callable" in str(parameter.annotation)


def _find_setting(key: str, path: str, folder: Path | None) -> Callable[..., Any]:
    try:
        return load_function(path, folder)
    except EvoplayError as error:
        raise ConfigError(str(error), (key,)) from None


def _parameters(
    name: str, function: Callable[..., Any]
) -> tuple[str, dict[str, inspect.Parameter], bool]:
    """The name of its seed, its settings by their keys, and whether it takes any keyword."""
    every = list(inspect.signature(function).parameters.values())
    seed = next((each for each in every if each.name == "seed"), every[0] if every else None)
    if seed is None or (seed.name != "seed" and seed.kind >= seed.KEYWORD_ONLY):
        raise ConfigError(f"{name} should take a seed, and then its settings", ("trial",))
    named = (seed.POSITIONAL_OR_KEYWORD, seed.KEYWORD_ONLY)
    settings = [each for each in every if each is not seed and each.kind in named]
    keys = [spelled_as_key(each.name) for each in settings]
    for each, key in zip(settings, keys, strict=True):
        if key in _RUNNERS_KEYS or keys.count(key) > 1:
            problem = f"a study cannot set {name}'s {each.name!r}, as that key is taken; rename it"
            raise ConfigError(problem, ("trial",))
    takes_any = any(each.kind is each.VAR_KEYWORD for each in every)
    return seed.name, dict(zip(keys, settings, strict=True)), takes_any


def _seed_is_keyword(function: Callable[..., Any]) -> bool:
    seed = inspect.signature(function).parameters.get("seed")
    return seed is not None and seed.kind in (seed.POSITIONAL_OR_KEYWORD, seed.KEYWORD_ONLY)


def _call(settings: OwnSettings, seed: int) -> Any:
    if _seed_is_keyword(settings.trial):
        return settings.trial(seed=seed)
    return settings.trial(seed)


PROBLEM = OwnProblem()
