"""Settings packed for a worker that may have none of the user's files."""

import contextlib
import functools
import io
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from evoplay.errors import ConfigError
from experiments.own_code.deap_classes import created, created_for, recipe_of
from experiments.own_code.fingerprint import is_constant
from experiments.own_code.inspection import (
    GLOBAL_GENERATORS,
    generator_name,
    home_of,
    imported_when_called,
    is_users,
)


class SharedValues:
    """Large values that never change, such as a loaded player, packed once for all setups."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, bytes]] = {}  # Holding a value keeps its id in use.

    def packed(self, value: Any) -> bytes:
        """Empty for any other value, and for one with a user's code, which may keep a state."""
        if not is_constant(value):
            return b""
        if id(value) not in self._seen:
            self._seen[id(value)] = value, cloudpickle.dumps(value)
        return self._seen[id(value)][1]


_unpack_shared = functools.lru_cache(maxsize=8)(pickle.loads)


class PackedSettings:
    """A value with the user's code inside it, not references to that code.

    Each trial opens its own copy, so a function that keeps state cannot pass it to the next trial.
    It goes only from a driver to its workers, and is never stored.
    """

    def __init__(self, value: Any, shared: SharedValues) -> None:
        buffer = io.BytesIO()
        with contextlib.ExitStack() as cleanup:
            packer = _Packer(buffer, cleanup, shared)
            try:
                packer.dump(value)
                while packer.unsent:
                    packer.dump(packer.unsent.pop())
                packer.dump(created_for(packer.functions))
            except (pickle.PicklingError, TypeError, RecursionError, ValueError) as error:
                raise ConfigError(
                    f"your function cannot be sent to a worker: {error}. Create such an object "
                    "inside the function, not beside it"
                ) from None
        self._data, self._shared = buffer.getvalue(), packer.shared_parts

    @contextlib.contextmanager
    def opened(self) -> Iterator[Any]:
        unpacker = _Unpacker(self._data, self._shared)
        value = unpacker.load()
        modules: dict[str, ModuleType] = {}
        while isinstance(item := unpacker.load(), tuple):  # A module, and at last DEAP's classes.
            modules.update([item])
        hidden = {name: sys.modules[name] for name in modules if name in sys.modules}
        sys.modules.update(modules)
        try:
            with created(item):
                yield value
        finally:
            for name in modules:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)


class _Unpacker(pickle.Unpickler):
    def __init__(self, data: bytes, shared_parts: list[bytes]) -> None:
        super().__init__(io.BytesIO(data))
        self._shared_parts = shared_parts

    def persistent_load(self, place: int) -> Any:
        return _unpack_shared(self._shared_parts[place])


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(
        self, buffer: io.BytesIO, cleanup: contextlib.ExitStack, shared: SharedValues
    ) -> None:
        super().__init__(buffer)
        self._cleanup, self._shared = cleanup, shared
        self.shared_parts: list[bytes] = []
        self._imported: set[str] = set()
        self.unsent: list[tuple[str, ModuleType]] = []
        self.functions: list[FunctionType] = []

    def persistent_id(self, value: Any) -> int | None:
        if not (packed := self._shared.packed(value)):
            return None
        self.shared_parts.append(packed)
        return len(self.shared_parts) - 1

    def reducer_override(self, value: Any) -> Any:
        if name := generator_name(value):  # A copy of it would not be seeded with the trial.
            return _global_generator, (name,)
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which errors need.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, functools._lru_cache_wrapper) and is_users(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if recipe := recipe_of(value):
            return type(value), recipe
        if is_users(value):
            self._send_by_value(home_of(value))
            if isinstance(value, FunctionType):
                self.functions.append(value)
                for name, module in imported_when_called(value).items():
                    if name not in self._imported:
                        self._imported.add(name)
                        self.unsent.append((name, module))
        return super().reducer_override(value)

    def _send_by_value(self, name: str | None) -> None:
        if name in sys.modules and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self._cleanup.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])


def _global_generator(name: str) -> Any:
    return GLOBAL_GENERATORS[name]


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(parameters["maxsize"], parameters["typed"])(function)
