"""The tables `run.trials` and `run.generations`. Their columns hold each value exactly."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.store.manifest import Manifest, Setup, setting_marks
from experiments.store.plain import digest, label
from experiments.store.trial_files import StoredTrial, TrialFiles, as_columns, keys_in

_EXACT_IN_A_FLOAT = 2**53

_TRIALS_A_CHUNK = 256
_TUNING_COLUMNS = (
    "setup",
    "trial",
    "round",
    "configuration",
    "seed",
    "random",
    "chosen",
    "trial_seconds",
)


def read_trials(folder: Path, manifest: Manifest) -> tuple[pd.DataFrame, pd.DataFrame, list[Path]]:
    """The table, the versions that made each trial, and the trial files that could not be read."""
    names, numbers, rows, errors, seconds, versions, damaged = [], [], [], [], [], [], []
    for setup in manifest.setups:
        files = TrialFiles(folder, setup)
        for number in files.numbers():
            if not (trial := files.read(number)):
                damaged.append(files.path(number))
                continue
            names.append(setup.name)
            numbers.append(number)
            rows.append(_row(trial, setup))
            errors.append(trial.error)
            seconds.append(trial.seconds)
            if not trial.failed:
                made_by = trial.origin.get("versions") or setup.first_versions or manifest.versions
                versions.append({"setup": setup.name, "trial": number} | made_by)
    columns = {key: exact_column(values) for key, values in as_columns(rows).items()}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))
    all_names = pd.CategoricalDtype([setup.name for setup in manifest.setups])
    frame.insert(0, "setup", pd.Series(names, dtype=all_names))
    frame.insert(1, "trial", np.array(numbers, dtype=np.int64))
    measured = {each.column for setup in manifest.setups for each in setup.scoring.measures}
    failures = "trial_error" if "error" in {*frame, *measured} else "error"
    frame[failures] = pd.Series(errors, dtype="string")
    frame["trial_seconds"] = np.array(seconds, dtype=float)
    frame["seed"] = np.array(list(map(manifest.seed_of, numbers)), dtype=np.int64)
    places = frame["setup"].cat.codes.to_numpy()
    settings = {
        f"{key}_setting" if key in frame else key: _setting_column(values).array[places]
        for key, values in _varying_settings(manifest.setups).items()
    }
    frame = pd.concat([frame, pd.DataFrame(settings, index=frame.index)], axis=1)
    return frame, pd.DataFrame(versions), damaged


def read_generations(keys: pd.DataFrame, read: Callable[[str, int], StoredTrial]) -> pd.DataFrame:
    """`keys` has the columns `setup` and `trial`."""
    chunks, lengths = [], []
    for start in range(0, len(keys), _TRIALS_A_CHUNK):  # Python's lists of all would be too large.
        wanted = keys.iloc[start : start + _TRIALS_A_CHUNK].itertuples(index=False)
        parts = [read(name, number).generations() for name, number in wanted]
        counts = [len(next(iter(part.values()), ())) for part in parts]
        chunks.append({name: _gathered(name, parts, counts) for name in keys_in(parts)})
        lengths.append(counts)
    columns = {}
    for name in keys_in(chunks):
        pieces = zip(chunks, map(sum, lengths), strict=True)
        columns[name] = _joined(
            [c.pop(name) if name in c else exact_column([None] * n) for c, n in pieces]
        )
    repeats = list(itertools.chain(*lengths))
    frame = pd.DataFrame(columns, index=pd.RangeIndex(sum(repeats)), copy=False)
    frame.insert(0, "trial", np.repeat(keys["trial"].to_numpy(), repeats))
    frame.insert(0, "setup", keys["setup"].array.repeat(repeats))
    return frame


def read_tuning(folder: Path, manifest: Manifest, searches: Mapping[str, Setup]) -> pd.DataFrame:
    """`folder` holds the searches."""
    rows, errors = [], []
    for name, search in searches.items():
        files, numbers = TrialFiles(folder, search), dict[str, int]()
        for trial in filter(None, map(files.read, files.numbers())):
            details, cost = trial.details(), search.scoring.cost
            values = {key: details["values"].get(key) for key in search.settings["ranges"]}
            rows.append(
                {
                    "setup": name,
                    "trial": trial.number,
                    "round": details["round"],
                    "random": details["is_random"],
                }
                | {
                    "configuration": numbers.setdefault(
                        digest(details["configuration"]), len(numbers)
                    )
                }
                | {"seed": manifest.seed_of(details["case"], "tuning")}
                | {tuning_column(key, searches): each for key, each in values.items()}
                | ({cost: trial.row[cost]} if cost in trial.row else {})
                | {
                    "chosen": details["configuration"] == search.chosen,
                    "trial_seconds": trial.seconds,
                }
                | {tuning_measure(search): details["measure"]}
            )
            errors.append(trial.error)
    columns = as_columns(rows) or {key: [] for key in _TUNING_COLUMNS}
    frame = pd.DataFrame({key: exact_column(values) for key, values in columns.items()})
    frame["trial_error" if "error" in frame else "error"] = pd.Series(errors, dtype="string")
    return frame


def tuning_measure(search: Setup) -> str:
    """The measure's name in `run.tuning`."""
    column = search.headline.column
    return f"{column}_result" if column in _TUNING_COLUMNS and column != "trial_seconds" else column


def tuning_column(setting: str, searches: Mapping[str, Setup]) -> str:
    """A tuned setting's name in `run.tuning`."""
    results = {
        key for each in searches.values() for key in (each.headline.column, each.scoring.cost)
    }
    return f"{setting}_setting" if setting in {*_TUNING_COLUMNS, *results, "error"} else setting


def failures_in(trials: pd.DataFrame) -> "pd.Series[str]":
    """Each failed trial's message. It is in `error`, unless a user's result has that name."""
    return trials["trial_error" if "trial_error" in trials else "error"].dropna()


def _row(trial: StoredTrial, setup: Setup) -> dict[str, Any]:
    """A metric, or a measure that is a column of the generations, has its last value here."""
    row: dict[str, Any] = trial.row
    measured = [each.column for each in setup.scoring.measures if each.column != "trial_seconds"]
    keys = (*measured, *setup.settings.get("metrics", ()))
    wanted = [key for key in keys if row.get(key) is None]
    last = trial.last_generation() if wanted else {}
    return row | {key: last[key] for key in wanted if key in last}


def _varying_settings(setups: Sequence[Setup]) -> dict[str, list[Any]]:
    """Each setup's value of them, and of the options that a grid varies, as `selection.size`."""
    keys = dict.fromkeys(key for setup in setups for key in (*setup.settings, *setup.grid))
    columns = {key: _marked_values(setups, key) for key in keys}
    return {
        key: values
        for key, values in columns.items()
        if len(set(map(digest, values))) > 1 and key not in ("metrics", "metric_options")
    }


def _marked_values(setups: Sequence[Setup], key: str) -> list[Any]:
    values = [setup.value_at(key) for setup in setups]
    marks = setting_marks(setups, key)
    return [label(each) + mark if mark else each for each, mark in zip(values, marks, strict=True)]


def _setting_column(values: list[Any]) -> "pd.Series[Any]":
    """Numbers stay numbers. Anything else is text, as in the name of a grid's setup."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {int, float} or kinds == {bool}:
        return exact_column(values)
    return pd.Series([None if value is None else label(value) for value in values], dtype="string")


def exact_column(values: Sequence[Any]) -> "pd.Series[Any]":
    try:
        column: pd.Series[Any] = pd.Series(values)
    except OverflowError:  # An integer beside floats, and too large for one.
        return pd.Series(values, dtype=object)
    may_be_rounded = column.dtype.kind == "f" and (column.abs() >= _EXACT_IN_A_FLOAT).any()
    if may_be_rounded and any(type(x) is int and abs(x) > _EXACT_IN_A_FLOAT for x in values):
        return pd.Series(values, dtype=object)
    return column


def _joined(parts: Sequence["pd.Series[Any]"]) -> "pd.Series[Any]":
    """One column from its consecutive parts."""
    if len({part.dtype for part in parts}) > 1:  # pandas would round some, or make True a 1.
        return exact_column([value for part in parts for value in part.tolist()])
    return pd.concat(parts, ignore_index=True)


def as_parquet(table: pd.DataFrame) -> bytes:
    """A column of mixed kinds, or of integers beyond 64 bits, is written as text."""
    import pyarrow as pa

    texts = {}
    for name in table.columns[table.dtypes == "object"]:
        try:
            pa.array(table[name], from_pandas=True)
        except (pa.ArrowException, OverflowError):
            texts[name] = table[name].map(str, na_action="ignore")
    return table.assign(**texts).to_parquet(index=False)


def _gathered(name: str, parts: list[dict[str, list[Any]]], counts: list[int]) -> "pd.Series[Any]":
    pieces = (part.get(name) or [None] * count for part, count in zip(parts, counts, strict=True))
    return exact_column(list(itertools.chain.from_iterable(pieces)))
