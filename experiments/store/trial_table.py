"""The table `run.trials`: a row for each stored trial."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.store.columns import column_of, table_of
from experiments.store.manifest import Manifest, Setup, setting_marks
from experiments.store.plain import digest, label
from experiments.store.trial_files import StoredTrial, TrialFiles


def read_trials(folder: Path, manifest: Manifest) -> tuple[pd.DataFrame, pd.DataFrame, list[Path]]:
    """The table, the versions that made each trial, and the trial files that could not be read."""
    heads: list[dict[str, Any]] = []
    names, versions, damaged = [], [], []
    for setup in manifest.setups:
        files = TrialFiles(folder, setup)
        for number in files.numbers():
            if trial := files.read(number):
                heads.append(trial.head | {"row": _row(trial, setup), "origin": None})
                made_by = trial.origin.get("versions") or setup.first_versions or manifest.versions
                versions += (
                    [] if trial.failed else [{"setup": setup.name, "trial": number} | made_by]
                )
                names.append(setup.name)
            else:
                damaged.append(files.path(number))
    frame = table_of([head["row"] for head in heads])
    all_names = pd.CategoricalDtype([setup.name for setup in manifest.setups])
    frame.insert(0, "setup", pd.Series(names, dtype=all_names))
    frame.insert(1, "trial", np.array([head["trial"] for head in heads], dtype=np.int64))
    measured = {each.column for setup in manifest.setups for each in setup.scoring.measures}
    failures = "trial_error" if "error" in {*frame, *measured} else "error"
    frame[failures] = pd.Series([head["error"] for head in heads], dtype="string")
    frame["trial_seconds"] = np.array([head["seconds"] for head in heads], dtype=float)
    frame["seed"] = np.array([manifest.seed_of(head["trial"]) for head in heads], dtype=np.int64)
    places = frame["setup"].cat.codes.to_numpy()
    settings = {
        f"{key}_setting" if key in frame else key: _column(values).array[places]
        for key, values in _varying_settings(manifest.setups).items()
    }
    frame = pd.concat([frame, pd.DataFrame(settings, index=frame.index)], axis=1)
    return frame, pd.DataFrame(versions), damaged


def failures_in(trials: pd.DataFrame) -> "pd.Series[str]":
    """Each failed trial's message. It is in `error`, unless a user's result has that name."""
    return trials["trial_error" if "trial_error" in trials else "error"].dropna()


def _row(trial: StoredTrial, setup: Setup) -> dict[str, Any]:
    """A metric, or a measure that is a column of the generations, has its last value here."""
    row: dict[str, Any] = trial.head["row"]
    measured = [each.column for each in setup.scoring.measures if each.column != "trial_seconds"]
    keys = (*measured, *setup.settings.get("metrics", ()))
    wanted = [key for key in keys if row.get(key) is None]
    last = trial.last_generation() if wanted else {}
    return row | {key: last[key] for key in wanted if key in last}


def _varying_settings(setups: Sequence[Setup]) -> dict[str, list[Any]]:
    """Each setup's value of them, and of the options that a grid varies, as `selection.size`."""
    keys = dict.fromkeys(key for setup in setups for key in (*setup.settings, *setup.grid))
    columns = {key: _told_apart(setups, key) for key in keys}
    return {
        key: values
        for key, values in columns.items()
        if len(set(map(digest, values))) > 1 and key not in ("metrics", "metric_options")
    }


def _told_apart(setups: Sequence[Setup], key: str) -> list[Any]:
    values = [_value_at(setup.settings, key) for setup in setups]
    marks = setting_marks(setups, key)
    return [label(each) + mark if mark else each for each, mark in zip(values, marks, strict=True)]


def _value_at(settings: Any, path: str) -> Any:
    for key in path.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _column(values: list[Any]) -> "pd.Series[Any]":
    """Numbers stay numbers. Anything else is text, as in the name of a grid's setup."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds == {bool}:
        return column_of(values)
    return pd.Series([None if value is None else label(value) for value in values], dtype="string")
