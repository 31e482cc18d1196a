"""Checkpoints: a run's state as versioned JSON, with its trees as text. Loading runs no code."""

import json
import random
import warnings
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from evoplay.errors import EvoplayError, quoted
from evoplay.seeding import RandomStates
from evoplay.settings import Settings
from evoplay.toolboxes import signature_of
from othello_gp.evolution.context import Toolbox
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.node_data import NodeData
from othello_gp.evolution.records import State
from othello_gp.evolution.registries import SELECTIONS
from othello_gp.evolution.settings import RunSettings, why_length_matters

FORMAT = "evoplay-othello-checkpoint"
VERSION = 2
MAX_BYTES = 2_000_000_000

_LENGTH = ("generations", "game_budget")
_OPERATORS = (
    *("expr", "individual", "population", "evaluate", "evaluate_population"),
    *("select", "mate", "mutate", "repair", "breed"),
)
_NO_MATTER = {"threads", "judge", "finalists", "validation_games"}

Count = Annotated[int, Field(ge=0)]


class _StoredTree(Settings):
    tree: str
    fitness: list[float] = Field(default_factory=list)
    cases: list[float] | None = None
    leads: list[list[int]] | None = None
    node_data: tuple[str, list[tuple[float, ...] | None]] | None = None
    attributes: dict[str, Any] = Field(default_factory=dict)


class _Checkpoint(Settings):
    format: str
    version: Literal[1, 2]
    settings: dict[str, Any]
    operators: dict[str, str] | None = None
    """What the user had registered, by alias. Version 1 does not say."""
    seed: int
    generation: Annotated[int, Field(ge=-1)]
    games: Count
    python_random: tuple[int, tuple[Count, ...], float | None]
    numpy_random: tuple[
        Literal["MT19937"], tuple[Count, ...], Annotated[int, Field(ge=0, le=624)], int, float
    ]
    population: list[_StoredTree]
    champions: list[_StoredTree]
    notes: dict[str, Any]


def checkpoint_text(state: State, toolbox: Toolbox, seed: int, notes: dict[str, Any]) -> str:
    name, keys, *rest = state.random.numpy
    document = {
        "format": FORMAT,
        "version": VERSION,
        "settings": _stored_settings(toolbox.setup),
        "operators": _operators(toolbox),
        "seed": int(seed),
        "generation": state.generation,
        "games": state.games,
        "python_random": state.random.python,
        "numpy_random": [name, np.asarray(keys).tolist(), *rest],
        "population": list(map(_stored, state.population)),
        "champions": list(map(_stored, state.champions)),
        "notes": notes,
    }
    try:
        text = json.dumps(document, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise EvoplayError(f"cannot save the run's notes: {error}") from None
    if len(text) > MAX_BYTES:
        raise EvoplayError(f"the checkpoint would be too large: the limit is {MAX_BYTES:,} bytes")
    return text


def _stored_settings(settings: RunSettings) -> dict[str, Any]:
    table = settings.model_dump(include=RunSettings.model_fields.keys() - _NO_MATTER)
    # An option of a user's part can be any object, whose text may differ in every process.
    return json.loads(json.dumps(table, default=lambda value: type(value).__name__))  # type: ignore[no-any-return]


def _operators(toolbox: Toolbox) -> dict[str, str]:
    theirs = toolbox.users_aliases()
    return {alias: signature_of(theirs[alias]) for alias in _OPERATORS if alias in theirs}


def _stored(tree: Individual) -> dict[str, Any]:
    stored: dict[str, Any] = {"tree": str(tree), "fitness": tree.fitness.values}
    for key, array in ("cases", tree.cases), ("leads", tree.leads):
        if array is not None:
            stored[key] = np.asarray(array).tolist()
    if data := tree.node_data:
        stored["node_data"] = type(data).__name__, data.values_for(tree)
    for name, value in vars(tree).items():
        if not _survives_json(value):
            raise EvoplayError(
                f"cannot save a tree's attribute {name} = {quoted(value)}: a checkpoint holds only "
                "numbers, text, and lists and dicts of those"
            )
        stored.setdefault("attributes", {})[name] = value
    return stored


def _survives_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value)) == value)
    except (TypeError, ValueError):
        return False


def read_checkpoint(text: str, toolbox: Toolbox) -> tuple[State, int, dict[str, Any]]:
    """The state, the seed and the notes."""
    saved = _Checkpoint.read(_document(text))
    if saved.operators is not None:
        _check_operators(saved.operators, _operators(toolbox))
    earlier = _earlier_defaults(saved.settings, toolbox.setup) if saved.version == 1 else {}
    settings, space = toolbox.setup.model_copy(update=earlier), toolbox.space
    _check_settings(saved.settings, settings)
    if len(saved.champions) != saved.generation + 1 or (saved.champions and not saved.population):
        raise EvoplayError("it is damaged: trees are missing")
    objectives = len(settings.objectives) if saved.champions else None
    population, champions = (
        tuple(_tree(each, space, objectives) for each in trees)
        for trees in (saved.population, saved.champions)
    )
    state = State(_random_states(saved), saved.generation, population, champions, saved.games)
    if earlier:
        _go_on_with(earlier, settings, toolbox)
    return state, saved.seed, saved.notes


def _earlier_defaults(saved: dict[str, Any], settings: RunSettings) -> dict[str, Any]:
    """Where version 1 had another default for a key that the user has left to the default."""
    unset = {"epsilon", "mutation_rate"} - settings.model_fields_set
    earlier: dict[str, Any] = {
        key: 0.0 for key in sorted(unset) if saved.get(key) == 0 != getattr(settings, key)
    }
    bare = SELECTIONS.part("tournament")
    is_named = "selection" in settings.model_fields_set
    is_usual = settings.selection == RunSettings().selection
    if is_named and is_usual and saved.get("selection") == bare.as_table():
        earlier["selection"] = bare
    return earlier


def _go_on_with(earlier: dict[str, Any], settings: RunSettings, toolbox: Toolbox) -> None:
    kept = ", ".join(f"{key} = {value}" for key, value in earlier.items())
    warnings.warn(f"the run and its toolbox go on as evoplay 0.1.0 began: {kept}", stacklevel=5)
    toolbox.context.settings = toolbox.arena.rules = settings
    if "selection" in earlier and "select" not in toolbox.users_aliases():
        toolbox.select.keywords.update(settings.selection.options)


def _check_operators(saved: dict[str, str], now: dict[str, str]) -> None:
    for alias in _OPERATORS:
        if saved.get(alias) != now.get(alias):
            before, after = (each.get(alias, "what the settings give") for each in (saved, now))
            raise EvoplayError(
                f"it was saved with {before} as {alias}, not {after}, and that would be another "
                "run. To change an operator on purpose, load first and register afterwards"
            )


def _document(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise EvoplayError("it is not whole JSON") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise EvoplayError(f'it has no "format": "{FORMAT}"')
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise EvoplayError(
            f"it has format version {version}, and this evoplay reads up to {VERSION}; "
            "upgrade evoplay"
        )
    return document


def _check_settings(saved: dict[str, Any], settings: RunSettings) -> None:
    # A key that a later release added had its default.
    before, now = _stored_settings(RunSettings()) | saved, _stored_settings(settings)
    for key, value in now.items():
        reason = why_length_matters(settings) if key in _LENGTH else "that would be another run"
        if reason and json.dumps(before[key], sort_keys=True) != json.dumps(value, sort_keys=True):
            raise EvoplayError(
                f"it was saved with {key} = {quoted(before[key])}, not {quoted(value)}, "
                f"and {reason}"
            )


def _random_states(saved: _Checkpoint) -> RandomStates:
    name, keys, *rest = saved.numpy_random
    try:
        states = RandomStates(saved.python_random, (name, np.array(keys, np.uint32), *rest))
        random.Random().setstate(states.python)
        np.random.RandomState().set_state(states.numpy)
    except (ValueError, IndexError, OverflowError):
        raise EvoplayError("it is damaged: its random state is not one") from None
    return states


def _tree(stored: _StoredTree, space: TreeSpace, objectives: int | None) -> Individual:
    tree = Individual(space.language.parse(stored.tree), space)
    if objectives and len(stored.fitness) != objectives:
        raise EvoplayError(f"it is damaged: {quoted(stored.tree)} has no whole fitness")
    tree.fitness.values = stored.fitness
    tree.cases = None if stored.cases is None else np.array(stored.cases)
    tree.leads = None if stored.leads is None else np.array(stored.leads)
    if stored.node_data:
        kinds, (name, values) = (
            {each.__name__: each for each in NodeData.__subclasses__()},
            stored.node_data,
        )
        if name not in kinds or len(values) != len(tree):
            raise EvoplayError(f"it has node data {quoted(name)} that no method here keeps")
        tree.node_data = kinds[name](list(tree), tuple(values))
    tree.__dict__.update(
        {key: value for key, value in stored.attributes.items() if not hasattr(tree, key)}
    )
    return tree
