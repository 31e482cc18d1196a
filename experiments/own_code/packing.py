"""Settings as bytes, for a process that has not run the user's script.

They go only from a driver to its workers, and are never stored.
"""

import contextlib
import functools
import io
import marshal
import pickle
import random
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from deap import creator

from evoplay.registry import REGISTRIES
from experiments.own_code.survey import (
    GENERATORS,
    Survey,
    is_constant,
    is_users,
    loaded_package,
    module_of,
    recipe_of,
)

# After `from random import choice`, a function holds a method of the global generator itself.
_GLOBAL_GENERATORS = (random._inst, np.random.mtrand._rand)


@dataclass
class Unpacked:
    """A value, and what its code finds by name, which a pickle does not restore."""

    value: Any
    modules: dict[str, ModuleType]
    """Copies of those that its functions import."""
    classes: dict[str, type]
    parts: dict[tuple[str, str], Any]
    definitions: list[Any]
    """The copied functions and classes."""
    generators: list[Any]

    @contextlib.contextmanager
    def in_place(self) -> Iterator[Any]:
        """Install the copies for a while. What the user's files made in this process is kept."""
        with contextlib.ExitStack() as undo:
            _set_until_undone(sys.modules, self.modules, undo)
            missing = {key: each for key, each in self.classes.items() if key not in vars(creator)}
            _set_until_undone(vars(creator), missing, undo)
            for (address, name), part in self.parts.items():
                __import__(address.partition(":")[0])
                if name not in REGISTRIES[address] or part.__module__ == "__main__":
                    _set_until_undone(REGISTRIES[address].functions, {name: part}, undo)
            for each in self.definitions:  # A `multiprocessing.Pool` sends them by name.
                if each.__module__ in sys.modules and each.__qualname__.isidentifier():
                    _set_until_undone(
                        vars(sys.modules[each.__module__]), {each.__qualname__: each}, undo
                    )
            yield self.value


def _set_until_undone(
    table: dict[str, Any], entries: Mapping[str, Any], undo: contextlib.ExitStack
) -> None:
    for key in entries:
        if key in table:
            undo.callback(table.__setitem__, key, table[key])
        else:
            undo.callback(table.pop, key, None)
    table.update(entries)


class Packed:
    """`copying` puts all the user's code inside. Otherwise a file's functions go by their names."""

    def __init__(self, value: Any, survey: Survey, *, copying: bool) -> None:
        buffer = io.BytesIO()
        imported = [loaded_package(name) for name in sorted(survey.imports)] if copying else []
        with contextlib.ExitStack() as cleanup:
            packer = _Packer(buffer, cleanup, copying)
            packer.dump(value)
            self.modules = list(packer.modules)
            """The modules that define the user's code in the value."""
            packer.dump({name: each for package in imported for name, each in package.items()})
            packer.dump(survey.classes)
            packer.dump(survey.parts)
            self.has_copies = bool(packer.definitions)
            packer.dump(list(packer.definitions))
            packer.dump(list(packer.generators))
        self._data = buffer.getvalue()

    def unpack(self) -> Unpacked:
        unpickler = pickle.Unpickler(io.BytesIO(self._data))
        return Unpacked(*(unpickler.load() for _ in Unpacked.__dataclass_fields__))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, buffer: io.BytesIO, cleanup: contextlib.ExitStack, copying: bool) -> None:
        super().__init__(buffer)
        self._cleanup, self._copying = cleanup, copying
        self.modules: dict[str, None] = {}
        self.definitions: list[Any] = []
        self.generators: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, GENERATORS):
            if value in _GLOBAL_GENERATORS:  # A copy of it would not be seeded with the trial.
                return _global_generator, (_GLOBAL_GENERATORS.index(value),)
            self.generators.append(value)
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which errors need.
            return marshal.loads, (marshal.dumps(value),)
        if is_constant(value):
            return _unpack_constant, (_packed_constant(value),)
        if recipe := recipe_of(value):
            return type(value), recipe
        if isinstance(value, functools.cached_property):  # Until Python 3.12 it holds a lock.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        inner = vars(value).get("__wrapped__") if hasattr(value, "__dict__") else None
        if is_users(inner) and not is_users(value) and not isinstance(value, functools.partial):
            return self._decorated(value, inner)
        return self._users(value) if is_users(value) else super().reducer_override(value)

    def _users(self, value: Any) -> Any:
        self.modules[name := module_of(value) or ""] = None
        if (
            self._copying
            and name in sys.modules.keys() - cloudpickle.list_registry_pickle_by_value()
        ):
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self._cleanup.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            return reduced
        self.definitions.append(value)
        if isinstance(value, type):  # With its id, cloudpickle would give back the very same class.
            arguments = (None if _is_class_id(each) else each for each in reduced[1])
            return reduced[0], tuple(arguments), *reduced[2:]
        return reduced

    def _decorated(self, value: Any, inner: Any) -> Any:
        """A user's function under `numba.njit` or one of `functools`' decorators."""
        self.modules[name := module_of(inner) or ""] = None
        module = sys.modules.get(name) if name != "__main__" else None
        if not self._copying and getattr(module, inner.__qualname__, None) is value:
            return getattr, (module, inner.__qualname__)
        self.definitions += [value] if hasattr(value, "__qualname__") else []
        if isinstance(value, functools._lru_cache_wrapper):
            return _cached, (inner, value.cache_parameters())
        if isinstance(value, FunctionType) and hasattr(value, "dispatch"):
            return _dispatching, (dict(vars(value)["registry"]),)
        return super().reducer_override(value)


def _is_class_id(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9a-f]{32}", value))


def _global_generator(place: int) -> Any:
    return _GLOBAL_GENERATORS[place]


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(parameters["maxsize"], parameters["typed"])(function)


def _dispatching(registry: dict[type, Callable[..., Any]]) -> Any:
    function = functools.singledispatch(registry[object])
    for kind, implementation in registry.items():
        function.register(kind, implementation)
    return function


# A large player is packed once for all setups, and a worker unpacks it once for all trials.
_packed_constant = functools.lru_cache(maxsize=8)(cloudpickle.dumps)


@functools.lru_cache(maxsize=8)
def _unpack_constant(packed: bytes) -> Any:
    return pickle.loads(packed)
