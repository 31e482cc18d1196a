"""From a study's tables to one draft for each setup, and from an error back to its table."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from evoplay.assignments import Layer, merge, spelled_keys
from evoplay.errors import ConfigError, EvoplayError, Place, quoted, unknown_name
from evoplay.settings import Settings, as_table
from experiments.own_code.metrics import Metrics
from experiments.own_code.paths import portable
from experiments.planning.ranges import Range, dotted_items, read_ranges
from experiments.planning.study import MAX_SETUPS, Sequential, Study, trial_count
from experiments.problem import Problem
from experiments.store.plain import label

MAX_NAME_LENGTH = 100

_RUNNERS_KEYS = ("grid", "group", "metrics", "ranges", "trials")


@dataclass(frozen=True)
class Draft:
    """A setup whose values are not yet checked."""

    name: str
    family: str
    """The name of its table in the study, which the points of one grid share."""
    place: Place
    grid: dict[str, str]
    group: str
    trials: int | Literal["all"]
    layers: list[Layer]
    """The last holds the overrides."""
    ranges: Sequence[Range] = ()

    def read(
        self, problem: Problem[Any], folder: Path | None
    ) -> tuple[dict[str, Any], Settings, Metrics]:
        """Its values as given, and checked. The files that they name are sought in `folder`."""
        merged = merge(self.layers, problem.settings)
        metrics = Metrics(merged.pop("metrics", ()), folder)
        return merged, problem.read_settings(merged, folder), metrics


@dataclass(frozen=True)
class _Axis:
    place: Place
    values: list[Any]


def draft_setups(
    study: Study, for_all: Mapping[str, Any], root: Path, *, own_trials: bool
) -> list[Draft]:
    """`for_all` overrides every setup. With `own_trials`, a setup may set its number of trials."""
    shared = _read_axes(study.grid, ("grid",))
    families = []
    for name, written in (study.setups or {"": {}}).items():
        place = ("setups", _checked_name(name, ("setups",))) if study.setups else ()
        table = spelled_keys(written, place)
        # What a setup or an override fixes is not varied.
        axes = {key: axis for key, axis in shared.items() if key not in table}
        axes |= _read_axes(table.pop("grid", {}), (*place, "grid"))
        axes = {key: axis for key, axis in axes.items() if key not in for_all}
        if not own_trials:
            table.pop("trials", None)
        families.append((name, place, table, axes))
    count = sum(math.prod(len(axis.values) for axis in axes.values()) for *_, axes in families)
    if count > MAX_SETUPS:
        raise ConfigError(f"the study has {count:,} setups; the limit is {MAX_SETUPS:,}")
    drafts = [draft for family in families for draft in _expand(study, for_all, root, *family)]
    names: set[str] = set()
    for draft in drafts:
        if draft.name in names:
            raise ConfigError(f"two setups are named {draft.name!r}; is a grid's value repeated?")
        names.add(draft.name)
    return drafts


def _expand(
    study: Study,
    for_all: Mapping[str, Any],
    root: Path,
    family: str,
    place: Place,
    table: dict[str, Any],
    axes: Mapping[str, _Axis],
) -> Iterator[Draft]:
    group = _checked_name(table.pop("group"), (*place, "group")) if "group" in table else ""
    trials = _trials_of(study, table, place)
    defaults = spelled_keys(study.defaults, ("defaults",))
    # As with a grid, what a setup fixes is not tuned, nor what a grid or an override sets.
    shared = read_ranges(defaults.pop("ranges", {}), ("defaults", "ranges"))
    ranges = {key: each for key, each in shared.items() if not _is_fixed(key, table)}
    ranges |= read_ranges(table.pop("ranges", {}), (*place, "ranges"))
    fixed = {**dict.fromkeys(axes), **for_all}
    tuned = [
        each
        for own in ranges.values()
        for each in own
        if not _is_fixed(each.key, fixed, each.only_with)
    ]
    if tuned and trials == "all":
        raise ConfigError(
            'cannot be "all" with `ranges`: the tuning would meet the same cases', ("trials",)
        )
    written = [
        Layer((), {} if study.trial is None else {"trial": study.trial}),
        Layer(("defaults",), defaults),
        Layer(place, table),
    ]
    for point, layers in _points(axes, root):
        parts = [family, *(f"{key}={value}" for key, value in point.items())]
        name = " ".join(", ".join(filter(None, parts)).split("\n")) or "default"
        layers = [*written, *layers, Layer(("--set",), for_all)]
        yield Draft(name, family, place, point, group, trials, layers, tuned)


def _trials_of(study: Study, table: dict[str, Any], place: Place) -> int | Literal["all"]:
    """In a sequential study, those of its first look."""
    try:
        if not isinstance(study.trials, Sequential):
            return trial_count(table.pop("trials", study.trials))
        if "trials" in table:
            raise EvoplayError("is decided by the study's `least` and `most`")
    except EvoplayError as error:
        raise ConfigError(str(error), (*place, "trials")) from None
    return study.trials.least


def _is_fixed(
    key: str, values: Mapping[str, Any], only_with: tuple[str, object] | None = None
) -> bool:
    """Also where an option is given inside the table of its part."""
    part, _, option = key.partition(".")
    inner = values.get(part)
    is_inside = bool(option) and isinstance(inner, Mapping) and _is_fixed(option, as_table(inner))
    return key in values or is_inside or bool(only_with and only_with[0] in values)


def _checked_name(name: Any, place: Place) -> str:
    fits = isinstance(name, str) and name.strip() and len(name) <= MAX_NAME_LENGTH
    if not fits or not name.isprintable():
        problem = f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {quoted(name)}"
        raise ConfigError(problem, place)
    return str(name)


def _read_axes(grid: Any, place: Place) -> dict[str, _Axis]:
    if not isinstance(grid, Mapping):
        raise ConfigError(f"should be a table of lists, not {quoted(grid)}", place)
    axes = {}
    for key, values in dotted_items(grid, place):
        if isinstance(values, np.ndarray):
            values = values.tolist()
        if not isinstance(values, list | tuple | range) or not values:
            raise ConfigError(f"should be a list of values, not {quoted(values)}", (*place, key))
        axes[key] = _Axis(place, values)  # type: ignore[arg-type]
    return axes


def _points(axes: Mapping[str, _Axis], root: Path) -> Iterator[tuple[dict[str, str], list[Layer]]]:
    """For each combination, its values as they appear in a name, and as layers."""
    for values in itertools.product(*(axis.values for axis in axes.values())):
        chosen = dict(zip(axes, values, strict=True))
        # A part is chosen before its options are set.
        order = sorted(chosen, key=lambda key: key.count("."))
        layers = [Layer(axes[key].place, {key: chosen[key]}) for key in order]
        yield {key: label(portable(value, root)) for key, value in chosen.items()}, layers


def located_error(error: ConfigError, draft: Draft) -> ConfigError:
    """The error that the draft's merged values gave, placed where the user wrote the value."""
    for layer in reversed(draft.layers):
        for path, value in layer.values.items():
            key = path.partition(".")[0]
            if not error.place and error.problem.startswith(f"unknown setting {quoted(key)}"):
                return _unknown_key(error, layer.place, key, value)
            if error.place[:1] == (key,):
                return _wrong_value(error.inside(*layer.place), draft, value)
    return _wrong_value(error.inside(*draft.place), draft, None)


def _unknown_key(error: ConfigError, place: Place, key: str, value: Any) -> ConfigError:
    if key in Study.model_fields and place != ("--set",):
        return ConfigError("belongs at the top of the file, before any [table]", (*place, key))
    if "did you mean" not in error.problem and len(place) == 2:
        if "did you mean" in (runners := str(unknown_name("setting", key, _RUNNERS_KEYS))):
            return ConfigError(runners, place)
        if isinstance(value, Mapping):
            advice = f'put a name with a dot in quotes, as in [setups."{place[1]}.{key}"]'
            return ConfigError(f"unknown setting {quoted(key)}; {advice}", place)
    return error.inside(*place)


def _wrong_value(error: ConfigError, draft: Draft, value: Any) -> ConfigError:
    problem = error.problem
    if isinstance(value, list) and quoted(value) in problem:
        problem += "; to try each of several values, put it under `grid`"
    elsewhere = draft.grid or error.place[:2] != draft.place
    if elsewhere and not problem.startswith("unknown") and draft.name != "default":
        problem += f" (in the setup {quoted(draft.name)})"
    return ConfigError(problem, error.place)
