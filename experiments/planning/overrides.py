"""Changes to a study that leave its file alone: `--set`, `--trials`, `--seed`."""

from collections.abc import Mapping
from typing import Any

from evoplay.assignments import spelled_keys
from evoplay.errors import ConfigError, quoted, unknown_name
from evoplay.settings import spelled_as_key
from experiments.planning.study import Study

_CHANGE_NO_TRIAL = ("title", "question", "trials", "baseline", "group_by", "measure", "report")


def apply_overrides(
    values: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The study with its own keys changed, and the other overrides, which go to every setup."""
    study, for_all = spelled_keys(values, ()), {}
    for path, value in overrides.items():
        head, _, rest = path.partition(".")
        key = spelled_as_key(head)
        if key not in Study.model_fields:
            for_all[path] = value
        elif not rest:
            study[key] = value
        elif key == "measure" and isinstance(study.get(key), str):
            study[key] = _with({"column": study[key]}, rest, value)
        elif key == "setups":
            study[key] = _with_setup_changed(_table(study, key), rest, value)
        else:
            study[key] = _with(_table(study, key), rest, value)
    return study, spelled_keys(for_all, ("--set",))


def changes_trials(key: str) -> bool:
    return spelled_as_key(key.partition(".")[0]) not in _CHANGE_NO_TRIAL


def _with_setup_changed(setups: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    names = [name for name in setups if path.startswith(f"{name}.")]
    if not names:
        if isinstance(value, Mapping):
            return {**setups, path: value}
        problem = unknown_name("setup", path.partition(".")[0], setups)
        raise ConfigError(f"{problem} (to add one, write setups.NAME={{KEY=VALUE}})", ("--set",))
    name = max(names, key=len)
    return {**setups, name: _with(_table(setups, name), path[len(name) + 1 :], value)}


def _with(table: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    key = spelled_as_key(path)
    changed = {spelled_as_key(each): old for each, old in table.items()}
    if key.startswith("grid."):
        return changed | {"grid": _with(_table(changed, "grid"), key[len("grid.") :], value)}
    return changed | {key: value}


def _table(outer: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = outer.get(key, {})
    if not isinstance(table, Mapping):
        raise ConfigError(f"is {quoted(table)}, which has no keys to set", (key,))
    return table
