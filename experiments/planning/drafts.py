"""From a study's tables to one draft for each setup, with every grid expanded."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from evoplay.assignments import Layer, spelled_keys
from evoplay.errors import ConfigError, EvoplayError, Place, quoted
from experiments.planning.grids import Axis, points, read_axes
from experiments.planning.study import MAX_SETUPS, Study, trial_count

MAX_NAME_LENGTH = 100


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


def draft_setups(study: Study, for_all: Mapping[str, Any], *, own_trials: bool) -> list[Draft]:
    """`for_all` overrides every setup. With `own_trials`, a setup may set its number of trials."""
    shared = read_axes(study.grid, ("grid",))
    families = []
    for name, written in (study.setups or {"": {}}).items():
        place = ("setups", _checked_name(name, ("setups",))) if study.setups else ()
        table = spelled_keys(written, place)
        # What a setup or an override fixes is not varied.
        axes = {key: axis for key, axis in shared.items() if key not in table}
        axes |= read_axes(table.pop("grid", {}), (*place, "grid"))
        axes = {key: axis for key, axis in axes.items() if key not in for_all}
        if not own_trials:
            table.pop("trials", None)
        families.append((name, place, table, axes))
    count = sum(math.prod(len(axis.values) for axis in axes.values()) for *_, axes in families)
    if count > MAX_SETUPS:
        raise ConfigError(f"the study has {count:,} setups; the limit is {MAX_SETUPS:,}")
    drafts = [draft for family in families for draft in _expand(study, for_all, *family)]
    names: set[str] = set()
    for draft in drafts:
        if draft.name in names:
            raise ConfigError(f"two setups are named {draft.name!r}; is a grid's value repeated?")
        names.add(draft.name)
    return drafts


def _expand(
    study: Study,
    for_all: Mapping[str, Any],
    family: str,
    place: Place,
    table: dict[str, Any],
    axes: Mapping[str, Axis],
) -> Iterator[Draft]:
    group = _checked_name(table.pop("group"), (*place, "group")) if "group" in table else ""
    try:
        trials = trial_count(table.pop("trials", study.trials))
    except EvoplayError as error:
        raise ConfigError(str(error), (*place, "trials")) from None
    written = [
        Layer((), {} if study.trial is None else {"trial": study.trial}),
        Layer(("defaults",), spelled_keys(study.defaults, ("defaults",))),
        Layer(place, table),
    ]
    for point, layers in points(axes):
        parts = [family, *(f"{key}={value}" for key, value in point.items())]
        name = " ".join(", ".join(filter(None, parts)).split("\n")) or "default"
        layers = [*written, *layers, Layer(("--set",), for_all)]
        yield Draft(name, family, place, point, group, trials, layers)


def _checked_name(name: Any, place: Place) -> str:
    fits = isinstance(name, str) and name.strip() and len(name) <= MAX_NAME_LENGTH
    if not fits or not name.isprintable():
        problem = f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {quoted(name)}"
        raise ConfigError(problem, place)
    return str(name)
