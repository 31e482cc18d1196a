"""A wrong setting, told at the place where the user wrote it."""

from collections.abc import Mapping
from typing import Any

from evoplay.errors import ConfigError, Place, quoted, unknown_name
from experiments.planning.drafts import Draft
from experiments.planning.study import Study

_RUNNERS_KEYS = ("grid", "group", "metrics", "trials")


def in_setup(error: ConfigError, draft: Draft) -> ConfigError:
    """The error that the draft's merged values gave, traced back to the layer at fault."""
    for layer in reversed(draft.layers):
        for path, value in layer.values.items():
            key = path.partition(".")[0]
            if not error.place and error.problem.startswith(f"unknown setting {quoted(key)}"):
                return _unknown(error, layer.place, key, value)
            if error.place[:1] == (key,):
                return _wrong(error.inside(*layer.place), draft, value)
    return _wrong(error.inside(*draft.place), draft, None)


def _unknown(error: ConfigError, place: Place, key: str, value: Any) -> ConfigError:
    if key in Study.model_fields and place != ("--set",):
        return ConfigError("belongs at the top of the file, before any [table]", (*place, key))
    if "did you mean" not in error.problem and len(place) == 2:
        if "did you mean" in (runners := str(unknown_name("setting", key, _RUNNERS_KEYS))):
            return ConfigError(runners, place)
        if isinstance(value, Mapping):
            advice = f'put a name with a dot in quotes, as in [setups."{place[1]}.{key}"]'
            return ConfigError(f"unknown setting {quoted(key)}; {advice}", place)
    return error.inside(*place)


def _wrong(error: ConfigError, draft: Draft, value: Any) -> ConfigError:
    problem = error.problem
    if isinstance(value, list) and quoted(value) in problem:
        problem += "; to try each of several values, put it under `grid`"
    elsewhere = draft.grid or error.place[:2] != draft.place
    if elsewhere and not problem.startswith("unknown") and draft.name != "default":
        problem += f" (in the setup {quoted(draft.name)})"
    return ConfigError(problem, error.place)
