"""A setup's values come in layers: the defaults, its own table, a grid point, the overrides."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evoplay.errors import ConfigError, Place, quoted
from evoplay.registry import Part
from evoplay.settings import Settings, spelled_as_key

MAX_DEPTH = 20


@dataclass(frozen=True)
class Layer:
    place: Place
    values: Mapping[str, Any]
    """Keys are spelled by `spelled_keys`. A dotted one reaches an option: `selection.size`."""


def spelled_keys(table: Mapping[str, Any], place: Place) -> dict[str, Any]:
    spelled: dict[str, Any] = {}
    for typed, value in table.items():
        if (key := spelled_as_key(typed)) in spelled:
            raise ConfigError("is given twice", (*place, key))
        if key.count(".") + _depth(value) > MAX_DEPTH:
            raise ConfigError(f"is nested more than {MAX_DEPTH} deep", (*place, key[:60]))
        spelled[key] = value
    return spelled


def merge(layers: Iterable[Layer], settings: type[Settings]) -> dict[str, Any]:
    """Later layers win. A table without a `name` only changes options of the earlier choice."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for path, value in layer.values.items():
            key, *options = path.split(".")
            for option in reversed(options):
                value = {option: value}
            merged[key] = _laid_over(merged.get(key, _default(settings, key)), value)
    return merged


def placed(error: ConfigError, layers: list[Layer], setup: Place) -> ConfigError:
    """An error in merged values, at the place where the user wrote the wrong one."""
    for layer in reversed(layers):
        for key in (path.partition(".")[0] for path in layer.values):
            if error.place[:1] == (key,) or (not error.place and _rejects(error, key)):
                return error.inside(*layer.place)
    return error.inside(*setup)


def value_at(settings: Mapping[str, Any], path: str) -> Any:
    """A resolved setting by its dotted key. It raises `KeyError` where there is none."""
    value: Any = settings
    for key in spelled_as_key(path).split("."):
        if not isinstance(value, Mapping):
            raise KeyError(path)
        value = value[key]
    return value


def _rejects(error: ConfigError, key: str) -> bool:
    return error.problem.startswith(f"unknown setting {quoted(key)}")


def _default(settings: type[Settings], key: str) -> Any:
    field = settings.model_fields.get(key)
    return field.default if field else None


def _laid_over(earlier: Any, value: Any) -> Any:
    if not isinstance(value, Mapping) or "name" in map(spelled_as_key, value):
        return value
    if isinstance(earlier, Part):
        earlier = {"name": earlier.function, **earlier.options}
    elif isinstance(earlier, str) or callable(earlier):
        earlier = {"name": earlier}
    elif not isinstance(earlier, Mapping):
        return value
    table = {spelled_as_key(key): each for key, each in earlier.items()}
    for key, each in value.items():
        table[spelled_as_key(key)] = _laid_over(table.get(spelled_as_key(key)), each)
    return table


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while depth <= MAX_DEPTH and (level := [each for outer in level for each in _inside(outer)]):
        depth += 1
    return depth


def _inside(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        yield from value.values() if isinstance(value, dict) else value
