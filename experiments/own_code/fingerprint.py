"""A hash of the user's code in some settings, which changes when that code is edited.

It follows each function to the helpers and values that it uses, and no further. So comments,
layout and other functions in the same file change nothing, and a notebook's cell is like a file.
"""

import contextlib
import copyreg
import functools
import hashlib
import io
import weakref
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from evoplay.plugins import is_built_in
from experiments.own_code.deap_classes import created_for, recipe_of
from experiments.own_code.inspection import (
    generator_name,
    imported_when_called,
    is_users,
    nested_code,
    operands,
)

_SCALARS = (type(None), bool, int, float, complex, str, bytes, bytearray, range, type(...))
_CLASS_BOOKKEEPING = (
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "__static_attributes__",
    "__weakref__",
    "_abc_impl",
)

UNCHANGING_TYPES: set[type] = set()
"""Of values that may be large and never change, such as loaded players. A problem adds its own."""

_holds_code: dict[int, bool] = {}  # By the id of such a value, for as long as it lives.


def is_constant(value: Any) -> bool:
    """Whether it is of those types, without any user's code inside. Each is searched only once."""
    if type(value) not in UNCHANGING_TYPES:
        return False
    if id(value) not in _holds_code:
        _holds_code[id(value)] = True  # So that the search goes into it.
        weakref.finalize(value, _holds_code.pop, id(value))
        _holds_code[id(value)] = bool(fingerprint(value))
    return not _holds_code[id(value)]


def fingerprint(settings: Any) -> str:
    """Empty if the settings hold none of the user's code."""
    finder = _Finder()
    finder.dump(settings)
    hashes = []
    for root in finder.found:
        walk = _Walk()
        hashed = walk.hash(root)
        if classes := created_for(walk.functions):
            hashed += walk.hash(classes)
        if walk.met_users_code:
            hashes.append(hashed)
    return _joined(hashes)[:16] if hashes else ""


class _Finder(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickling reaches whatever the settings hold. This stops at each callable that is not ours."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.found: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        if is_constant(value):
            return 0
        foreign = is_users(value) or is_users(type(value))
        if foreign or (callable(value) and not is_built_in(value)):
            self.found.append(value)
            return len(self.found)
        return None


class _Walk:
    def __init__(self) -> None:
        self.met_users_code = False
        self.functions: list[FunctionType] = []
        self._known: dict[int, tuple[Any, str]] = {}

    def hash(self, value: Any) -> str:
        if type(value) in _SCALARS:
            return _joined([repr(value)])
        if id(value) not in self._known:
            self._known[id(value)] = value, "cycle"  # Holding it keeps its id from being reused.
            self._known[id(value)] = value, _joined(map(self.hash, self._parts(value)))
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            return [type(value).__name__, *value]
        if isinstance(value, set | frozenset):
            return sorted(map(self.hash, value))
        if type(value) is dict:
            return value.items()
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        if is_users(value):
            self.met_users_code = True
            self.functions += [value] if isinstance(value, FunctionType) else []
            return _users_parts(value)
        if isinstance(value, FunctionType):  # A library's decorator holds what the user gave it.
            given = (each for each in _enclosed(value) if callable(each) or type(each) in _SCALARS)
            return [value.__qualname__, *given]
        if isinstance(value, type | ModuleType):
            return recipe_of(value) or [value.__name__]
        return _object_parts(value)


def _users_parts(value: FunctionType | type | ModuleType) -> Iterable[Any]:
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, type):
        members = {key: each for key, each in vars(value).items() if key not in _CLASS_BOOKKEEPING}
        return value.__bases__, members
    return [(key, each) for key, each in vars(value).items() if not key.startswith("__")]


def _function_parts(function: FunctionType) -> Iterator[Any]:
    code = function.__code__
    constants = tuple(None if each is function.__doc__ else each for each in code.co_consts)
    yield code.replace(co_consts=constants)
    yield function.__defaults__, function.__kwdefaults__
    if attributes := {key: each for key, each in vars(function).items() if key[:2] != "__"}:
        yield attributes  # Its declared traits, or a count that it keeps.
    names = {name for each in nested_code(code) for name in each.co_names}
    used = operands(code, "LOAD_GLOBAL", "LOAD_NAME")
    reached = [function.__globals__[name] for name in used if name in function.__globals__]
    for each in (*_enclosed(function), *reached, *imported_when_called(function).values()):
        yield from _used_part(each, names, set())


def _used_part(value: Any, names: set[str], entered: set[str]) -> Iterator[Any]:
    """Of a user's module, the attributes that the code names. Anything else, whole."""
    if not (isinstance(value, ModuleType) and is_users(value)) or "getattr" in names:
        yield value
    elif value.__name__ not in entered:
        for name in sorted(names & vars(value).keys()):
            yield from _used_part(vars(value)[name], names, entered | {value.__name__})


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is not assigned yet.
            yield cell.cell_contents


def _object_parts(value: Any) -> Iterable[Any]:
    if name := generator_name(value):
        return [name]
    if isinstance(value, property):
        return value.fget, value.fset
    # A compiled, cached or static function. A toolbox's partials only copy that attribute.
    if hasattr(value, "__wrapped__") and not isinstance(value, functools.partial):
        return [value.__wrapped__]
    if isinstance(value, Mapping) and not is_users(type(value)):
        return list(value.items())
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # What pickle cannot take apart has no state that a worker would get.
        return [type(value)]
    if isinstance(reduced, str):
        return [reduced]
    return [list(each) if isinstance(each, Iterator) else each for each in reduced]


def _joined(hashes: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(hashes).encode(errors="replace")).hexdigest()
