"""The user's functions and values that some settings reach, each with a hash.

This is the cheap check for an edit. It can miss a cause, so a replay checks again. Comments,
docstrings and other functions in the same file change no hash. A notebook's cell is like a file.
"""

import argparse
import contextlib
import copyreg
import dis
import functools
import hashlib
import io
import os
import random
import sys
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from deap import creator

from evoplay.plugins import is_built_in, is_users_module
from evoplay.registry import REGISTRIES, Part, spelled_as_name
from experiments.own_code.paths import name_of

GENERATORS = (random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator)

_SCALARS = {type(None), bool, int, float, complex, str, bytes, bytearray, range, type(...)}
_LONGEST_EXPRESSION = 10_000  # Its words may be a user's registered terminals.
# `module.f()` compiles to other steps if the import is in the same file or cell.
_PADDING, _SAME_STEP = {"NOP", "EXTENDED_ARG", "PUSH_NULL"}, {"LOAD_METHOD": "LOAD_ATTR"}
_CLASS_NOTES = {"__doc__", "__firstlineno__", "__static_attributes__"}
_READS_ANY_NAME = {"getattr", "vars", "globals", "__dict__"}


UNCHANGING_TYPES: set[type] = set()
"""Types whose values may be large and never change, such as players. A problem adds its own."""

_holds_code = weakref.WeakKeyDictionary[Any, bool]()


def is_constant(value: Any) -> bool:
    """Whether it is of those types, without any user's code inside. Each is searched only once."""
    if type(value) not in UNCHANGING_TYPES:
        return False
    if value not in _holds_code:
        _holds_code[value] = True  # So that the search goes into it.
        _holds_code[value] = Survey(value).has_users_code
    return not _holds_code[value]


def fingerprint(settings: Any) -> str:
    """Empty if the settings hold none of the user's code."""
    return Survey(settings).fingerprint


def root_causes(changed: list[str]) -> list[str]:
    """The changed names, without those that changed only because they contain another."""
    names = [each for each in changed if f"{each}()" not in changed]
    return [each for each in names if each != "a setting"] or names


def changed_names(ours: Mapping[str, str], theirs: Mapping[str, str]) -> list[str]:
    """From two surveys' hashes. Another file may have taken the name of a `creator` class."""
    differing = (key for key, each in ours.items() if theirs.get(key) != each)
    return root_causes(
        [key for key in differing if not key.startswith("creator.") or key not in theirs]
    )


class Survey:
    def __init__(self, settings: Any, paths_from: Path | None = None) -> None:
        """With `paths_from`, absolute paths are hashed as relative to that folder."""
        self._paths_from = paths_from
        self.has_paths = False
        self.has_users_code = False
        self.names: set[str] = set()
        """The names and the strings in that code."""
        self.imports: set[str] = set()
        """What its functions import when they are called."""
        self.classes: dict[str, type] = {}
        """Those of DEAP's `creator` that it names."""
        self.parts: dict[tuple[str, str], Any] = {}
        """The user's registered parts that it names, by registry and name."""
        self._hashes: dict[str, set[str]] = defaultdict(set)
        self._known: dict[int, tuple[Any, str]] = {}
        self._namespaces: dict[int, dict[str, Any]] = {}  # Of these, only the names in use count.
        self._variables: dict[tuple[str, int], Any] = {}
        self._made: set[str] = set()  # The strings of code that creates classes itself.
        (finder := _Finder()).dump(settings)
        self.has_foreign_parts = finder.has_foreign_parts
        self._hashes["a setting"].add(self._hash(finder.found))
        self._follow_names()
        self.hashes = {key: _joined(sorted(each))[:8] for key, each in sorted(self._hashes.items())}
        """By name. A function's code stands under `name()`."""

    @property
    def fingerprint(self) -> str:
        return _joined(map(str, self.hashes.items()))[:16] if self.has_users_code else ""

    def script_names(self) -> list[str]:
        """Those of the functions and classes that a script or a notebook defines."""
        own = (each for each, _ in self._known.values() if isinstance(each, FunctionType | type))
        tops = (
            each
            for each in own
            if module_of(each) == "__main__" and each.__qualname__.isidentifier()
        )
        return [each.__name__ for each in tops]

    def entries(self) -> list[str]:
        """The names of the user's registered parts and `creator` classes in use."""
        parts = (item for registry in REGISTRIES.values() for item in registry.items())
        return [
            *self.classes,
            *(name for name, each in parts if id(each) in self._known and not is_built_in(each)),
        ]

    def _follow_names(self) -> None:
        done: set[tuple[str, int]] = set()
        while new := [each for each in self._named().items() if each[0] not in done]:
            for key, value in new:
                done.add(key)
                self._hashes[key[0]].add(self._hash(value))

    def _named(self) -> dict[tuple[str, int], Any]:
        """All the values that the code so far can get at by a name."""
        self.classes = {
            name: each
            for name, each in vars(creator).items()
            if isinstance(each, creator.MetaCreator) and name in self.names - self._made
        }
        spelled = set(map(spelled_as_name, self.names))
        self.parts = {
            (address, name): part
            for address, registry in REGISTRIES.items()
            for name, part in registry.items()
            if name in spelled and not is_built_in(part)
        }
        named = {(f"creator.{name}", 0): each for name, each in self.classes.items()}
        named |= {(f"the part {name}", id(each)): each for (_, name), each in self.parts.items()}
        for place, namespace in self._namespaces.items():
            every = self.names & _READS_ANY_NAME
            for name in namespace if every else self.names & namespace.keys():
                named |= {} if name.startswith("__") else {(name, place): namespace[name]}
        return named | self._variables

    def _hash(self, value: Any) -> str:
        if isinstance(value, str | PurePath) and os.path.isabs(value):  # noqa: PTH117 (faster)
            self.has_paths = True
            if self._paths_from:
                with contextlib.suppress(ValueError, OSError):  # It is no path.
                    real = (
                        Path(value).resolve()
                        if Path(value).is_dir()
                        else Path(value).parent.resolve() / Path(value).name
                    )
                    return _joined([name_of(real, self._paths_from)])
        if type(value) in _SCALARS:
            if isinstance(value, str):
                self.names.update([value, *value[:_LONGEST_EXPRESSION].split()])
            return _joined([hex(value) if type(value) is int else repr(value)])
        if id(value) not in self._known:
            self._known[id(value)] = value, "cycle"  # Holding it keeps its id from being reused.
            self._known[id(value)] = value, _joined(map(self._hash, self._parts_of(value)))
        return self._known[id(value)][1]

    def _parts_of(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            is_numbers = set(map(type, value)) <= {float, bool}  # Tables of data can be large.
            return [repr(value).encode()] if is_numbers else [type(value).__name__, *value]
        if isinstance(value, set | frozenset):
            return [each.encode() for each in sorted(map(self._hash, value))]
        if type(value) is dict:
            return value.items()
        if type(value) is argparse.Namespace:  # It also holds options such as the number of jobs.
            self._namespaces[id(vars(value))] = vars(value)
            return [type(value)]
        if is_users(value):
            self.has_users_code = True
            return self._users_parts(value)
        if isinstance(value, CodeType):
            return self._instructions(value)
        if isinstance(value, FunctionType):  # A library's decorator holds what the user gave it.
            given = (each for each in _enclosed(value) if callable(each) or type(each) in _SCALARS)
            return [value.__qualname__, *given, *getattr(value, "registry", {}).items()]
        if isinstance(value, type | ModuleType):
            return recipe_of(value) or [value.__name__]
        return _object_parts(value)

    def _users_parts(self, value: FunctionType | type | ModuleType) -> Iterable[Any]:
        if isinstance(value, ModuleType):
            self._namespaces[id(vars(value))] = vars(value)
            return [value.__name__]
        if isinstance(value, type):
            return [*value.__bases__, *filter(_is_member, vars(value).items())]
        code = self._hash(value.__code__)
        self._hashes[f"{value.__name__}()"].add(code)
        for step in _steps_inside(value.__code__):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in value.__globals__:
                self._variables[step.argval, id(value.__globals__)] = value.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                self.imports.add(step.argval)
                for module in loaded_package(step.argval).values():
                    self._hash(module)
        attributes = [each for each in vars(value).items() if not each[0].startswith("__")]
        defaults = value.__defaults__, value.__kwdefaults__
        return [code.encode(), *defaults, *attributes, *_enclosed(value)]

    def _instructions(self, code: CodeType) -> Iterator[Any]:
        """Each instruction with its value. A new docstring would shift the indexes."""
        steps = [each for each in dis.get_instructions(code) if each.opname not in _PADDING]
        offsets = [each.offset for each in steps]
        if "create" in code.co_names:
            self._made |= {each for each in code.co_consts if isinstance(each, str)}
        for step, following in zip(steps, [*steps[1:], steps[-1]], strict=True):
            if following.opname == "STORE_NAME" and following.argval in _CLASS_NOTES:
                continue
            if step.opcode in dis.hasjrel:
                yield step.opname, int(np.searchsorted(offsets, step.argval))
            elif step.opcode in dis.hasconst:
                yield step.opname, code.co_consts[step.arg or 0]
            elif step.opcode in dis.haslocal:  # Another name for a local variable changes nothing.
                yield step.opname, step.arg
            elif step.opname != "STORE_NAME" or step.argval not in _CLASS_NOTES:
                yield _SAME_STEP.get(step.opname, step.opname), step.argval


class _Finder(cloudpickle.Pickler):  # type: ignore[misc]
    """Walks the settings by pickling them, and collects whatever may be the user's."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.found: list[Any] = []
        self.has_foreign_parts = False

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Part) and not is_built_in(value.function):
            self.has_foreign_parts = True
        # A library's class or plain function holds nothing of the user's.
        is_plain = isinstance(value, type | BuiltinFunctionType) or (
            isinstance(value, FunctionType) and not value.__closure__
        )
        may_hold_code = callable(value) and not (is_plain or is_built_in(value))
        if may_hold_code or is_users(value) or is_users(type(value)) or recipe_of(value):
            self.found.append(value)
            return int, ()
        if is_constant(value):
            return int, ()
        return super().reducer_override(value)


def is_users(value: Any) -> bool:
    """Whether it is a function, a class or a module that a user wrote."""
    return isinstance(value, FunctionType | type | ModuleType) and is_users_module(module_of(value))


def module_of(value: Any) -> str | None:
    """The name of the module that defines a function or a class, or a module's own name."""
    if isinstance(value, FunctionType):  # Not `__module__`, which `functools.wraps` copies.
        name: str | None = value.__globals__.get("__name__")
        return name
    return value.__name__ if isinstance(value, ModuleType) else str(value.__module__)


def loaded_package(name: str) -> dict[str, ModuleType]:
    """If it is a user's module, that and the other loaded modules of its package."""
    top = name.partition(".")[0]
    if top not in sys.modules or top == "__main__" or not is_users_module(top):
        return {}
    return {key: each for key, each in sorted(sys.modules.items()) if key.partition(".")[0] == top}


def recipe_of(value: Any) -> tuple[Any, ...] | None:
    """For a class from `creator.create` or `addEphemeralConstant`, what makes it again."""
    if isinstance(value, creator.MetaCreator):
        return tuple(value.reduce_args)
    if (type(value).__module__, type(value).__name__) == ("deap.gp", "MetaEphemeral"):
        return value.name, value.func, value.ret
    return None


def _steps_inside(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps_inside(constant)


def _is_member(item: tuple[str, Any]) -> bool:
    """False for what Python itself adds to a class, such as its line number or annotations."""
    name, value = item
    is_method = isinstance(value, FunctionType | classmethod | staticmethod)
    return not name.startswith(("__", "_abc_")) or (is_method and "annotate" not in name)


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is not assigned yet.
            yield cell.cell_contents


def _object_parts(value: Any) -> Iterable[Any]:
    if isinstance(value, GENERATORS):  # Its state does not count, since each trial seeds it.
        return [type(value)]
    if isinstance(value, property):
        return value.fget, value.fset
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if hasattr(value, "__wrapped__"):  # A compiled, cached or static function.
        return [value.__wrapped__]
    if isinstance(value, Mapping) and not is_users(type(value)):
        return list(value.items())
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # Such as a lock or an open file, which only a replay can check.
        return [type(value)]
    if isinstance(reduced, str):
        return [reduced]
    return [list(each) if isinstance(each, Iterator) else each for each in reduced]


def _joined(hashes: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(hashes).encode(errors="replace")).hexdigest()
