"""A study's values as JSON. A function or an object is stored as the name that finds it again.

What JSON lacks is a table with the key `$`, which says its kind.
"""

import functools
import importlib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from types import MethodType
from typing import Any

import numpy as np

from evoplay.errors import EvoplayError, quoted
from evoplay.plugins import is_import_path
from experiments.own_code.paths import Layout, name_of

SCRIPT = "__main__"

_KIND = "$"
_MOST_NUMBERS, _MOST_VALUES = 50, 1_000
_DEEPEST_SEARCH = 5
_COLLECTIONS: dict[str, Any] = {each.__name__: each for each in (tuple, set, frozenset)}


class NotKeptError(EvoplayError):
    """Why a run folder cannot keep its study."""


class Encoder:
    def __init__(
        self, layout: Layout, namespaces: Mapping[str, Mapping[str, Any]], *, is_a_file: bool
    ) -> None:
        """`namespaces` are the global names of the script, and of the user's modules."""
        self._layout, self._namespaces, self._is_a_file = layout, namespaces, is_a_file
        self.names: list[tuple[str, str]] = []
        """Each module and global name that was referred to."""

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, str | PurePath):
            return self._text(value)
        if type(value) in (type(None), bool, int, float):
            return value
        if is_data(value) and not self._is_a_file and next(self._ways_to(value), None):
            return self._reference(value)  # Then the statement that loads it is kept instead.
        if isinstance(value, Mapping) and not self._is_too_long(value):
            if _KIND not in value and all(type(key) is str for key in value):
                return {key: self.encode(each) for key, each in value.items()}
            return {_KIND: "dict", "of": [[*map(self.encode, each)] for each in value.items()]}
        if type(value) is list and not self._is_too_long(value):
            return list(map(self.encode, value))
        return self._tagged(value) or self._reference(value)

    def _is_too_long(self, value: Any) -> bool:
        """A long list in a script is data, which is not kept. One in a study file is the study."""
        if isinstance(value, np.ndarray):
            return value.size > _MOST_VALUES or value.dtype.kind not in "biuf"
        rows = (len(each) if isinstance(each, list | tuple) else 1 for each in value)
        return not self._is_a_file and sum(rows) > _MOST_VALUES

    def _text(self, value: str | PurePath) -> Any:
        text = name = str(value)
        if os.path.isabs(text):  # noqa: PTH117 (a text can be too long for a Path)
            is_code = is_import_path(text) and ".py:" in text
            folder = self._layout.place(Path(text).parent) if is_code else ""
            name = (
                Path(folder, Path(text).name).as_posix()
                if is_code
                else name_of(text, self._layout.root)
            )
        found = text if name == text else {_KIND: "absolute", "of": name}
        return {_KIND: "path", "of": found} if isinstance(value, PurePath) else found

    def _tagged(self, value: Any) -> dict[str, Any] | None:
        kind = type(value).__name__
        if type(value) in _COLLECTIONS.values() and not self._is_too_long(value):
            items = value if type(value) is tuple else sorted(value, key=repr)
            return {_KIND: kind, "of": list(map(self.encode, items))}
        if type(value) is range:
            return {_KIND: kind, "of": [value.start, value.stop, value.step]}
        if type(value) is np.ndarray and not self._is_too_long(value):
            return {_KIND: kind, "of": [value.tolist(), value.dtype.name]}
        if type(value) is functools.partial and not vars(value):
            return {_KIND: kind, "of": self.encode([value.func, value.args, value.keywords])}
        if type(value) is MethodType:
            return {_KIND: kind, "of": [self.encode(value.__self__), value.__name__]}
        return None

    def _reference(self, value: Any) -> dict[str, Any]:
        for module, name, *keys in self._ways_to(value):
            self.names.append((module, name.partition(".")[0]))
            return {_KIND: "name", "of": [module, name, *keys]}
        what = getattr(value, "__name__", None)
        what = (
            f"the function {quoted(what)}"
            if callable(value) and what
            else f"a {type(value).__name__} in it"
        )
        raise NotKeptError(f"{what} has no name at the top level of a file, a script or a notebook")

    def _ways_to(self, value: Any) -> Iterator[list[Any]]:
        """A module, a name in it, and then any keys, as in `study["trial"]`."""
        name = getattr(value, "__qualname__", getattr(value, "__name__", None))
        if isinstance(name, str) and "<" not in name:
            module = (
                getattr(value, "__module__", None) or type(value).__module__
            )  # A ufunc has none.
            if module != SCRIPT and _attribute(sys.modules.get(module), name) is value:
                yield [module, name]
        level: list[tuple[list[Any], Any]] = [
            ([module, key], each)
            for module, namespace in self._namespaces.items()
            for key, each in namespace.items()
            if not (key in ("In", "Out") or (module == SCRIPT and key.startswith("_")))  # IPython's
        ]
        for _ in range(_DEEPEST_SEARCH + 1):
            yield from (way for way, each in level if each is value)
            outers = {id(each): (way, each) for way, each in reversed(level)}.values()
            level = [([*way, key], each) for way, outer in outers for key, each in _items(outer)]


def is_data(value: Any) -> bool:
    """Whether it is a list or an array of more numbers than a setting would have."""
    if isinstance(value, np.ndarray):
        return value.size > _MOST_NUMBERS
    return _numbers_in(value) > _MOST_NUMBERS


def _numbers_in(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(map(_numbers_in, value))
    return isinstance(value, int | float)


def decode(value: Any, layout: Layout, script: Mapping[str, Any]) -> Any:
    """`script` holds the global names of the script's excerpt. This imports modules."""
    if isinstance(value, list):
        return [decode(each, layout, script) for each in value]
    if not isinstance(value, dict):
        return value
    if _KIND not in value:
        return {key: decode(each, layout, script) for key, each in value.items()}
    makers: dict[str, Any] = _COLLECTIONS | {
        "dict": dict,
        "path": Path,
        "absolute": lambda name: str(layout.path(name)),
        "range": lambda parts: range(*parts),
        "ndarray": lambda parts: np.array(*parts),
        "partial": lambda parts: functools.partial(parts[0], *parts[1], **parts[2]),
        "method": lambda parts: getattr(*parts),
        "name": lambda parts: _found(script, *parts),
    }
    return makers[value[_KIND]](decode(value["of"], layout, script))


def _found(script: Mapping[str, Any], module: str, name: str, *keys: Any) -> Any:
    if module == SCRIPT and name not in script:
        raise NotKeptError(f"the source of {quoted(name)} cannot be found")
    if module == SCRIPT:
        value = script[name]
    else:
        value = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    return functools.reduce(lambda outer, key: outer[key], keys, value)


def _attribute(module: Any, name: str) -> Any:
    return functools.reduce(lambda outer, each: getattr(outer, each, None), name.split("."), module)


def _items(outer: Any) -> list[tuple[str | int, Any]]:
    if type(outer) not in (dict, list, tuple) or len(outer) > _MOST_VALUES:
        return []
    items = outer.items() if type(outer) is dict else enumerate(outer)
    return [(key, each) for key, each in items if type(key) in (str, int)]
