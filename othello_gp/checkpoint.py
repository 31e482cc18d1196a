"""Checkpoints: a run's state as versioned JSON. Loading one runs no code."""

import base64
import io
import json
import random
from collections import Counter, defaultdict, deque
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from evoplay.errors import EvoplayError, quoted
from evoplay.seeding import RandomStates
from evoplay.settings import Settings
from evoplay.wrappers import signature_of
from othello_gp.algorithm import Algorithm, RunState

VERSION = 2
MAX_BYTES = 2_000_000_000

_LENGTH = ("generations", "game_budget")
_OPERATORS = (
    *("expr", "individual", "population", "evaluate", "evaluate_population"),
    *("select", "mate", "mutate", "repair", "breed", "learn"),
)

Count = Annotated[int, Field(ge=0)]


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
    population: list[dict[str, Any]]
    champions: list[dict[str, Any]]
    notes: dict[str, Any]
    toolbox_notes: dict[str, Any] = Field(default_factory=dict)


def checkpoint_text(state: RunState, algorithm: Algorithm, notes: dict[str, Any]) -> str:
    name, keys, *rest = state.random.numpy
    document = {
        "format": algorithm.format,
        "version": VERSION,
        "settings": as_json(algorithm.stored_settings()),
        "operators": _operators(algorithm),
        "seed": int(state.seed),
        "generation": state.generation,
        "games": state.games,
        "python_random": state.random.python,
        "numpy_random": [name, np.asarray(keys).tolist(), *rest],
        "population": list(map(algorithm.stored, state.population)),
        "champions": list(map(algorithm.stored, state.champions)),
        "notes": encoded(notes, algorithm, "run.notes"),
        "toolbox_notes": encoded(state.notes, algorithm, "toolbox.notes"),
    }
    text = json.dumps(document, separators=(",", ":"))
    if len(text) > MAX_BYTES:
        raise EvoplayError(f"the checkpoint would be too large: the limit is {MAX_BYTES:,} bytes")
    return text


def read_checkpoint(text: str, algorithm: Algorithm) -> tuple[RunState, dict[str, Any]]:
    """The state, and the run's own notes."""
    saved = _Checkpoint.read(_document(text, algorithm.format))
    if saved.operators is not None:
        _check_operators(saved.operators, _operators(algorithm))
    if saved.generation >= 0 and not saved.population:
        raise EvoplayError("it is damaged: its population is missing")
    earlier = algorithm.check_settings(saved.settings, saved.version)
    try:
        population, champions = (
            tuple(map(algorithm.restored, each)) for each in (saved.population, saved.champions)
        )
        notes, own = (
            dict(decoded(each, algorithm).items()) for each in (saved.toolbox_notes, saved.notes)
        )
    except EvoplayError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, EOFError, RecursionError) as error:
        raise EvoplayError(f"it is damaged: {error!r}") from None
    progress = saved.generation, population, champions, saved.games
    state = RunState(saved.seed, _random_states(saved), notes, *progress)
    return algorithm.resumed(state, earlier), own


def check_settings(saved: dict[str, Any], now: dict[str, Any], why_length_matters: str) -> None:
    """Refuse a checkpoint of other settings. Its length may differ, unless that matters."""
    for key, value in as_json(now).items():
        reason = why_length_matters if key in _LENGTH else "that would be another run"
        if reason and json.dumps(saved.get(key), sort_keys=True) != json.dumps(
            value, sort_keys=True
        ):
            raise EvoplayError(
                f"it was saved with {key} = {quoted(saved.get(key))}, not {quoted(value)}, "
                f"and {reason}"
            )


def as_json(settings: dict[str, Any]) -> Any:
    # An option of a user's part can be any object, whose text may differ in every process.
    return json.loads(json.dumps(settings, default=lambda value: type(value).__name__))


def _operators(algorithm: Algorithm) -> dict[str, str]:
    theirs = algorithm.toolbox.users_aliases()
    return {alias: signature_of(theirs[alias]) for alias in _OPERATORS if alias in theirs}


def _check_operators(saved: dict[str, str], now: dict[str, str]) -> None:
    for alias in _OPERATORS:
        if saved.get(alias) != now.get(alias):
            before, after = (each.get(alias, "what the settings give") for each in (saved, now))
            raise EvoplayError(
                f"it was saved with {before} as {alias}, not {after}, and that would be another "
                "run. To change an operator on purpose, load first and register afterwards"
            )


def _document(text: str, name: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise EvoplayError("it is not whole JSON") from None
    if not isinstance(document, dict) or document.get("format") != name:
        raise EvoplayError(f'it has no "format": "{name}"')
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise EvoplayError(
            f"it has format version {version}, and this evoplay reads up to {VERSION}; "
            "upgrade evoplay"
        )
    return document


def _random_states(saved: _Checkpoint) -> RandomStates:
    name, keys, *rest = saved.numpy_random
    try:
        states = RandomStates(saved.python_random, (name, np.array(keys, np.uint32), *rest))
        random.Random().setstate(states.python)
        np.random.RandomState().set_state(states.numpy)
    except (ValueError, IndexError, OverflowError):
        raise EvoplayError("it is damaged: its random state is not one") from None
    return states


# What JSON lacks is written as {_TAG: [its kind, its content]}.
_TAG = "$evoplay"
_DEFAULTS: dict[str, Any] = {each.__name__: each for each in (int, float, list, set, dict)}
_READERS: dict[str, Any] = {
    **{each.__name__: each for each in (tuple, set, frozenset, dict)},
    "Counter": lambda pairs: Counter(dict(pairs)),
    "defaultdict": lambda content: defaultdict(_DEFAULTS[content[0]], content[1]),
    "deque": lambda content: deque(*content),
    "bytes": bytes.fromhex,
    "array": lambda text: np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False),
    "scalar": lambda text: _READERS["array"](text)[()],
}


def encoded(value: Any, algorithm: Algorithm, place: str) -> Any:
    """A user's value as JSON, from which it comes back the same. `place` names it in errors."""

    def encode(value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) is list:
            return list(map(encode, value))
        if type(value) is dict and _TAG not in value and all(type(key) is str for key in value):
            return {key: encode(each) for key, each in value.items()}
        if type(value) is algorithm.individual:
            return {_TAG: ["individual", algorithm.stored(value)]}
        return {_TAG: encode(_kind_and_content(value, place))}

    try:
        return encode(value)
    except RecursionError:
        raise EvoplayError(f"cannot save {place}, which holds itself or is too deep") from None


def _kind_and_content(value: Any, place: str) -> list[Any]:
    kind = type(value)
    if kind in (tuple, set, frozenset, dict, Counter):
        content = list(map(list, value.items())) if isinstance(value, dict) else list(value)
        return [kind.__name__, content]
    if kind is defaultdict and value.default_factory in _DEFAULTS.values():
        return ["defaultdict", [value.default_factory.__name__, dict(value)]]
    if kind in (deque, bytes):
        return [kind.__name__, value.hex() if kind is bytes else [list(value), value.maxlen]]
    if (kind is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
        np.save(file := io.BytesIO(), value)
        return [
            "array" if kind is np.ndarray else "scalar",
            base64.b64encode(file.getvalue()).decode(),
        ]
    raise EvoplayError(
        f"cannot save {place}, which holds a {kind.__name__}: a checkpoint holds numbers, text, "
        "numpy arrays and individuals, and lists, tuples, sets and dicts of those"
    )


def decoded(value: Any, algorithm: Algorithm) -> Any:
    if isinstance(value, list):
        return [decoded(each, algorithm) for each in value]
    if not isinstance(value, dict):
        return value
    if _TAG not in value:
        return {key: decoded(each, algorithm) for key, each in value.items()}
    kind, content = value[_TAG]
    if kind == "individual":
        return algorithm.restored(content)
    return _READERS[kind](decoded(content, algorithm))
