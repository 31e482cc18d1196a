"""A setup's `ranges`: the settings that are tuned, and the values that each may take."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from evoplay.assignments import Layer, spelled_keys
from evoplay.errors import ConfigError, Place, quoted
from evoplay.settings import Settings, as_table
from experiments.store.plain import label

MAX_RANGES = 50
MAX_CHOICES = 100

Configuration = dict[str, float]
"""For each range that is in force, by its name: a number, or the place of a choice."""


class Interval(Settings):
    """A table in `ranges` that gives the numbers to try for one setting.

    Only whole numbers are tried if its own are all whole, unless the setting is a float.
    """

    low: int | float
    """The least value."""
    high: int | float
    """The greatest value."""
    log: bool = False
    """Search on a logarithmic scale. It needs a `low` above 0, and no `step`."""
    step: int | float | None = Field(None, gt=0)
    """The distance between the values."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.low < self.high:
            raise ConfigError(f"should be below `high`, which is {self.high}", ("low",))
        if self.log and (self.low <= 0 or self.step):
            raise ConfigError("needs a `low` above 0, and no `step`", ("log",))
        return self

    @property
    def is_whole(self) -> bool:
        return all(type(each) is int for each in (self.low, self.high, self.step or 1))

    def at(self, share: float) -> float:
        """The value so far along its scale, from 0 to 1."""
        if self.log:
            value = math.exp((1 - share) * math.log(self.low) + share * math.log(self.high))
        else:
            value = self.low + share * (self.high - self.low)
        return self.nearest(value)

    def nearest(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if step := self.step or self.is_whole:
            most = math.floor((self.high - self.low) / step + 1e-9)
            return round(self.low + min(round((value - self.low) / step), most) * step, 12)
        return value

    def share_of(self, values: np.ndarray) -> np.ndarray:
        """The way back from `at`."""
        scale = np.log if self.log else np.asarray
        shares: np.ndarray = (scale(values) - scale(self.low)) / (
            scale(self.high) - scale(self.low)
        )
        return shares


@dataclass(frozen=True)
class Range:
    name: str
    """Its key, unless two parts have ranges for an option of one name."""
    key: str
    place: Place
    values: Interval | Sequence[Any]
    only_with: tuple[str, frozenset[int]] | None = None
    """For an option: the range that chooses its part, and the choices that have the option."""

    def is_in_force(self, configuration: Configuration) -> bool:
        return not self.only_with or configuration.get(self.only_with[0]) in self.only_with[1]

    def value(self, drawn: float) -> Any:
        return drawn if isinstance(self.values, Interval) else self.values[int(drawn)]

    def at(self, share: float) -> float:
        if isinstance(self.values, Interval):
            return self.values.at(share)
        return min(int(share * len(self.values)), len(self.values) - 1)

    def as_floats(self) -> "Range":
        assert isinstance(self.values, Interval)
        ends = {"low": float(self.values.low), "high": float(self.values.high)}
        return dataclasses.replace(self, values=self.values.model_copy(update=ends))


def read_ranges(table: Any, place: Place) -> dict[str, list[Range]]:
    """By key. A list of parts is followed by the ranges of options that stand inside it."""
    if not isinstance(table, Mapping):
        raise ConfigError(f"should be a table of ranges, not {quoted(table)}", place)
    items = dotted_items(table, place, _holds_ranges)
    ranges = {key: list(_read(key, value, place)) for key, value in items}
    if sum(map(len, ranges.values())) > MAX_RANGES:
        raise ConfigError(f"has too many ranges; the limit is {MAX_RANGES}", place)
    return ranges


def configuration_at(
    ranges: Sequence[Range], shares: Sequence[float], given: Configuration
) -> Configuration:
    """A share from 0 to 1 picks the value of each range that `given` leaves open."""
    configuration: Configuration = {}
    for each, share in zip(ranges, shares, strict=True):
        if each.is_in_force(configuration):
            configuration[each.name] = given.get(each.name, each.at(share))
    return configuration


def layers_of(ranges: Sequence[Range], configuration: Configuration) -> list[Layer]:
    in_force = (each for each in ranges if each.name in configuration)
    return [
        Layer(each.place, {each.key: each.value(configuration[each.name])}) for each in in_force
    ]


def dotted_items(
    table: Mapping[str, Any], place: Place, is_nested: Callable[[Mapping[str, Any]], bool] = bool
) -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `selection.size` as a table inside a table. This undoes that."""
    for key, value in spelled_keys(table, place).items():
        if isinstance(value, Mapping) and value and is_nested(value):
            inner = dotted_items(value, (*place, key), is_nested)
            yield from ((f"{key}.{rest}", each) for rest, each in inner)
        else:
            yield key, value


def _holds_ranges(table: Mapping[str, Any]) -> bool:
    are_ranges = all(isinstance(each, Mapping | list | tuple) for each in table.values())
    return are_ranges and not _is_interval(table)


def _is_interval(value: Any) -> bool:
    return isinstance(value, Mapping) and {"low", "high"} <= as_table(value).keys()


def _read(key: str, value: Any, place: Place) -> Iterator[Range]:
    if isinstance(value, Mapping):
        yield Range(key, key, place, _interval(value, (*place, key)))
        return
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, list | tuple | range) or not 1 <= len(value) <= MAX_CHOICES:
        forms = f"{{ low = 1, high = 9 }} or a list of up to {MAX_CHOICES} choices"
        raise ConfigError(f"should be {forms}, not {quoted(value)}", (*place, key))
    choices, inner = list(value), []
    for number, choice in enumerate(value):
        if isinstance(choice, Mapping) and not _is_interval(choice):
            table = spelled_keys(choice, (*place, key))
            choices[number] = {k: each for k, each in table.items() if not _is_interval(each)}
            inner += [(number, k, each) for k, each in table.items() if _is_interval(each)]
    yield Range(key, key, place, choices)
    for number, option, each in inner:
        name = dotted = f"{key}.{option}"
        if [each[1] for each in inner].count(option) > 1:
            name += f" of {label(choices[number])}"
        interval = _interval(each, (*place, dotted))
        yield Range(name, dotted, place, interval, (key, frozenset([number])))


def _interval(table: Mapping[str, Any], place: Place) -> Interval:
    plain = {
        key: each.item() if isinstance(each, np.generic) else each for key, each in table.items()
    }
    try:
        for key, value in as_table(plain).items():
            if key in ("low", "high", "step") and type(value) not in (int, float):
                raise ConfigError(f"should be a number, not {quoted(value)}", (key,))
        return Interval.read(plain)
    except ConfigError as error:
        raise error.inside(*place) from None
