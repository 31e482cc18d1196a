"""The numbers that an analysis is about: one for each finished trial of each setup."""

from __future__ import annotations

import dataclasses
from typing import Literal

import numpy as np
import pandas as pd

from evoplay.errors import EvoplayError, unknown_name
from experiments.results import Measure
from experiments.store.manifest import Setup
from experiments.store.run import Run

Better = Literal["lower", "higher"]


def measure_of(setup: Setup, column: str | None) -> Measure | None:
    """The setup's measure that this column holds or follows. Without a column, its headline."""
    measures = setup.scoring.measures
    return next((each for each in measures if column in (None, each.column, each.progress)), None)


def measures_for(run: Run, column: str | None, better: Better | None) -> dict[str, Measure]:
    """For each setup that has it, the column as a measure, which knows what is better."""
    if better not in (None, "lower", "higher"):
        raise unknown_name("value of `better`", better, ["lower", "higher"])
    known = {name: found for name, s in run.setups.items() if (found := measure_of(s, column))}
    if column is not None and better is not None:
        plain = Measure(column, column.replace("_", " "), better, progress=column)
        return {
            name: dataclasses.replace(known.get(name, plain), better=better) for name in run.setups
        }
    if not known:
        raise EvoplayError(f'to compare {column!r}, pass better="lower" or better="higher"')
    return known


def are_alike(first: Measure, second: Measure) -> bool:
    return (first.label, first.identity) == (second.label, second.identity)


def check_column(run: Run, column: str | None, table: pd.DataFrame) -> None:
    measured = {each.column for setup in run.setups.values() for each in setup.scoring.measures}
    if column is None or column in measured:
        return
    if column not in table:
        raise unknown_name("column", column, map(str, table.columns))
    if as_numbers(table[column]).isna().all():
        raise EvoplayError(f"the column {column!r} holds no numbers")


def by_setup(run: Run, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each setup's rows of `run.finished` or `run.generations`, indexed by trial."""
    table = table.set_index("trial")
    found = {str(name): rows for name, rows in table.groupby("setup", observed=True)}
    return {name: found.get(name, table.iloc[:0]) for name in run.setups}


def final_values(run: Run, column: str | None) -> dict[str, pd.Series[float]]:
    """Each setup's values by trial, with NaN for each stored trial that has none."""
    check_column(run, column, finished := run.finished)
    wanted = {name: column or setup.headline.column for name, setup in run.setups.items()}
    # Whole columns are converted, since a run may have thousands of setups.
    stored = pd.MultiIndex.from_frame(run.trials[["setup", "trial"]])
    rows = finished.set_index(["setup", "trial"], drop=False)
    columns = {
        each: numbers(rows, each).reindex(stored).droplevel("setup")
        for each in set(wanted.values())
    }
    places = run.trials.groupby("setup", observed=True).indices
    return {
        name: columns[each].iloc[np.asarray(places.get(name, ()), int)]
        for name, each in wanted.items()
    }


def with_missing(run: Run, values: dict[str, pd.Series[float]]) -> dict[str, pd.Series[float]]:
    """Each setup's values by trial, with NaN for each stored trial that has none."""
    stored = by_setup(run, run.trials[["setup", "trial"]])
    return {name: own.reindex(stored[name].index) for name, own in values.items()}


def numbers(rows: pd.DataFrame, column: str | None) -> pd.Series[float]:
    return as_numbers(rows[column]).dropna() if column in rows else pd.Series(dtype=float)


def as_numbers(values: pd.Series) -> pd.Series[float]:
    """NaN for whatever is no number."""
    if not pd.api.types.is_numeric_dtype(values):
        values = pd.to_numeric(values.astype(object), errors="coerce")
    return values.astype(float)


def at_the_start(
    run: Run, trials: dict[str, pd.DataFrame], column: str | None = None
) -> dict[str, tuple[Measure, pd.Series[float]]]:
    """For each setup that recorded it: a measure, and each trial's value in generation 0.

    It is the column's measure if that was tested then.
    """
    found, generations = {}, None
    for name, setup in run.setups.items():
        measures = (measure_of(setup, column), *setup.scoring.measures)
        tested = next((each for each in measures if each and each.start), None)
        if tested:
            found[name] = tested, numbers(trials[name], tested.start)
        elif _can_improve(followed := setup.headline, setup) and len(run.generations):
            generations = generations or by_setup(run, run.generations)
            rows = generations[name]
            firsts = ~rows.index.duplicated() & rows.index.duplicated(keep="last")
            found[name] = followed, numbers(rows[firsts], followed.progress)
    return found


def _can_improve(measure: Measure, setup: Setup) -> bool:
    """False for a measure of work or time, which is always lowest in generation 0."""
    is_work = measure.column in ("generation", setup.scoring.cost)
    return bool(measure.progress) and not is_work and not measure.column.endswith("_seconds")
