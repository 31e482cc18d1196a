"""A run's statistics as tables: each setup by itself, and each against its baseline."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.difference import Difference, difference, holm
from experiments.analysis.estimates import (
    ALPHA,
    Estimate,
    aligned,
    mean_interval,
    median_interval,
    rate_interval,
)
from experiments.problem import Measure
from experiments.store.manifest import Setup

if TYPE_CHECKING:
    from experiments.store.run import Run

NO_DIFFERENCE = "no detectable difference"
TOO_FEW = "too few trials"

_COMPARISON_COLUMNS = [
    *("setup", "baseline", "group", "measure", "better", "paired", "trials"),
    *("difference", "difference_low", "difference_high"),
    *("superiority", "superiority_low", "superiority_high", "p", "p_holm", "verdict"),
]


def summary(run: Run, column: str | None = None) -> pd.DataFrame:
    _check_column(run, column)
    trials = _by_setup(run)
    stored = run.trials["setup"].value_counts()
    rows = []
    for name, setup in run.setups.items():
        own, scoring = trials[name], setup.scoring
        measure = measure_of(setup, column)
        values = _numbers(own, measure.column if measure else column)
        mean = mean_interval(values)
        successes = _numbers(own, scoring.success)
        rows.append(
            {"setup": name, "group": setup.group, "measure": measure.label if measure else column}
            | {"trials": len(own), "failed": int(stored[name]) - len(own)}
            | _spread("mean", mean.within(measure.least, measure.most) if measure else mean)
            | _spread("median", median_interval(values))
            | {"successes": successes.sum() if scoring.success else math.nan}
            | _spread("success_rate", rate_interval(successes.sum(), len(successes)))
            | {"cost": _numbers(own, scoring.cost).mean(), "cost_unit": scoring.cost}
            | {"trial_seconds": own["trial_seconds"].mean()}
        )
    return pd.DataFrame(rows)


def compare(
    run: Run, column: str | None = None, better: Literal["lower", "higher"] | None = None
) -> pd.DataFrame:
    """Holm's correction covers all the rows, so the whole table has one 5% risk."""
    _check_column(run, column)
    trials = _by_setup(run)
    tested = []
    for setup in run.setups.values():
        if setup.baseline is None or not (measure := _to_compare(run, setup, column, better)):
            continue
        ours, theirs = (_numbers(trials[n], measure.column) for n in (setup.name, setup.baseline))
        if paired := _share_cases(setup, run.setups[setup.baseline]):
            ours, theirs = ours.align(theirs, join="inner")
        found = difference(ours, theirs, paired=paired)
        if found.count or column is None:
            tested.append((setup, measure, paired, found))
    adjusted = holm([found.p for *_, found in tested])
    rows = [_row(*each, p, len(tested)) for each, p in zip(tested, adjusted, strict=True)]
    return pd.DataFrame(rows, columns=_COMPARISON_COLUMNS)


def estimate_in(row: Any, name: str) -> Estimate:
    """From a row of either table, the estimate with this name."""
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


def texts_of(table: pd.DataFrame, name: str) -> list[str]:
    """The same estimate of every row, ready to print."""
    return aligned([estimate_in(row, name) for _, row in table.iterrows()])


def measure_of(setup: Setup, column: str | None) -> Measure | None:
    return next((each for each in setup.scoring.measures if column in (None, each.column)), None)


def _to_compare(
    run: Run, setup: Setup, column: str | None, better: Literal["lower", "higher"] | None
) -> Measure | None:
    if better not in (None, "lower", "higher"):
        raise unknown_name("value of `better`", better, ["lower", "higher"])
    measure = measure_of(setup, column)
    if better and column:
        return Measure(column, measure.label if measure else column.replace("_", " "), better)
    if not any(measure_of(each, column) for each in run.setups.values()):
        raise EvoplayError(f'to compare {column!r}, pass better="lower" or better="higher"')
    return measure


def _share_cases(first: Setup, second: Setup) -> bool:
    return (first.scoring.cases, first.exhaustive) == (second.scoring.cases, second.exhaustive)


def _row(
    setup: Setup, measure: Measure, paired: bool, found: Difference, p_holm: float, tests: int
) -> dict[str, Any]:
    chance, direction = found.superiority, found.direction
    if measure.better == "lower":
        chance, direction = Estimate(1 - chance.value, 1 - chance.high, 1 - chance.low), -direction
    if p_holm <= ALPHA:
        verdict = "better" if direction > 0 else "worse"
    else:
        verdict = TOO_FEW if found.least_p * tests > ALPHA else NO_DIFFERENCE
    return (
        {"setup": setup.name, "baseline": setup.baseline, "group": setup.group}
        | {"measure": measure.label, "better": measure.better}
        | {"paired": paired, "trials": found.count}
        | _spread("difference", found.mean)
        | _spread("superiority", chance)
        | {"p": found.p, "p_holm": p_holm, "verdict": verdict}
    )


def _check_column(run: Run, column: str | None) -> None:
    if column is None or any(measure_of(setup, column) for setup in run.setups.values()):
        return
    if column not in run.finished:
        raise unknown_name("column", column, run.finished.columns)
    if pd.to_numeric(run.finished[column].astype(object), errors="coerce").isna().all():
        raise EvoplayError(f"the column {column!r} holds no numbers")


def _by_setup(run: Run) -> dict[str, pd.DataFrame]:
    finished = run.finished.set_index("trial")
    found = {str(name): rows for name, rows in finished.groupby("setup", observed=True)}
    return {name: found.get(name, finished.iloc[:0]) for name in run.setups}


def _numbers(rows: pd.DataFrame, column: str | None) -> pd.Series[float]:
    return rows[column].dropna().astype(float) if column in rows else pd.Series(dtype=float)


def _spread(name: str, estimate: Estimate) -> dict[str, Any]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
