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
from experiments.own_code.inspection import (
    GLOBAL_GENERATORS,
    generator_name,
    home_of,
    imported_when_called,
    is_users,
)


class PackedSettings:
    """A value with the user's code inside it, not references to that code.

    Each trial opens its own copy, so a function that keeps state cannot pass it to the next trial.
    It goes only from a driver to its workers, and is never stored.
    """

    def __init__(self, value: Any) -> None:
        buffer = io.BytesIO()
        with contextlib.ExitStack() as cleanup:
            packer = _Packer(buffer, cleanup)
            try:
                packer.dump(value)
                while packer.unsent:
                    packer.dump(packer.unsent.pop())
            except (pickle.PicklingError, TypeError, RecursionError, ValueError) as error:
                raise ConfigError(
                    f"your function cannot be sent to a worker: {error}. Create such an object "
                    "inside the function, not beside it"
                ) from None
        self._data = buffer.getvalue()

    @contextlib.contextmanager
    def opened(self) -> Iterator[Any]:
        buffer = io.BytesIO(self._data)
        unpacker = pickle.Unpickler(buffer)
        value = unpacker.load()
        modules: dict[str, ModuleType] = {}
        while buffer.tell() < len(self._data):
            modules.update([unpacker.load()])
        hidden = {name: sys.modules[name] for name in modules if name in sys.modules}
        sys.modules.update(modules)
        try:
            yield value
        finally:
            for name in modules:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, buffer: io.BytesIO, cleanup: contextlib.ExitStack) -> None:
        super().__init__(buffer)
        self._cleanup = cleanup
        self._imported: set[str] = set()
        self.unsent: list[tuple[str, ModuleType]] = []

    def reducer_override(self, value: Any) -> Any:
        if name := generator_name(value):  # A copy of it would not be seeded with the trial.
            return _global_generator, (name,)
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which errors need.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, functools._lru_cache_wrapper) and is_users(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if is_users(value):
            self._send_by_value(home_of(value))
            if isinstance(value, FunctionType):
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
