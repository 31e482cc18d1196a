"""Grids: one setup for each combination of some settings' values."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoplay.assignments import Layer, spelled_keys
from evoplay.errors import ConfigError, Place, quoted
from experiments.store.plain import label


@dataclass(frozen=True)
class Axis:
    place: Place
    values: list[Any]


def read_axes(grid: Any, place: Place) -> dict[str, Axis]:
    if not isinstance(grid, Mapping):
        raise ConfigError(f"should be a table of lists, not {quoted(grid)}", place)
    axes = {}
    for key, values in _flattened(spelled_keys(grid, place), place):
        if isinstance(values, np.ndarray):
            values = values.tolist()
        if not isinstance(values, list | tuple | range) or not values:
            raise ConfigError(f"should be a list of values, not {quoted(values)}", (*place, key))
        axes[key] = Axis(place, values)  # type: ignore[arg-type]
    return axes


def points(axes: Mapping[str, Axis]) -> Iterator[tuple[dict[str, str], list[Layer]]]:
    """For each combination, its values as they appear in a name, and as layers."""
    for values in itertools.product(*(axis.values for axis in axes.values())):
        chosen = dict(zip(axes, values, strict=True))
        # A part is chosen before its options are set.
        order = sorted(chosen, key=lambda key: key.count("."))
        layers = [Layer(axes[key].place, {key: chosen[key]}) for key in order]
        yield {key: label(value) for key, value in chosen.items()}, layers


def _flattened(table: Mapping[str, Any], place: Place) -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `selection.size` as a table inside a table."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            inner = spelled_keys(value, (*place, key))
            yield from ((f"{key}.{rest}", each) for rest, each in _flattened(inner, place))
        else:
            yield key, value
