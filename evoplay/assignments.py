"""Settings as people give them: `--set KEY=VALUE`, and tables laid over each other."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evoplay.errors import ConfigError, EvoplayError, Place, quoted
from evoplay.registry import Part
from evoplay.settings import Settings, spelled_as_key

MAX_DEPTH = 20


@dataclass(frozen=True)
class Layer:
    place: Place
    values: Mapping[str, Any]
    """Keys are spelled by `spelled_keys`. A dotted one reaches an option: `selection.size`."""


def read_assignments(texts: Iterable[str], settings: type[Settings]) -> dict[str, Any]:
    """The values that some `KEY=VALUE` texts give, ready for `settings.read`."""
    return merge([Layer((), spelled_keys(dict(map(parse_assignment, texts)), ()))], settings)


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise EvoplayError(f"--set takes KEY=VALUE, not {quoted(text)}")
    return key.strip(), parse_value(value)


def parse_value(text: str) -> Any:
    """A TOML value. Text needs no quotes, in a list either, because shells remove them."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]") and "[" not in text[1:]:
            return [parse_value(item) for item in text[1:-1].split(",")]
        return text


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
    layers, merged = list(layers), dict[str, Any]()
    defaults = {key: field.default for key, field in settings.model_fields.items()}
    defaults |= settings.defaults_for(dict(each for one in layers for each in one.values.items()))
    for layer in layers:
        for path, value in layer.values.items():
            key, *options = path.split(".")
            for option in reversed(options):
                value = {option: value}
            merged[key] = _laid_over(merged.get(key, defaults.get(key)), value)
    return merged


def with_defaults(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The values, laid over a preset's defaults. TOML has no None, so `false` takes one away."""
    left, laid = dict(defaults), {}
    for key, value in values.items():
        if value is not False or spelled_as_key(key) not in left:
            laid[key] = _laid_over(left.get(spelled_as_key(key)), value)
        left.pop(spelled_as_key(key), None)
    return left | laid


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
