"""Trials as they stood after a given amount of work, and when they first reached a target."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
import pandas as pd

from evoplay.errors import EvoplayError, quoted
from experiments.analysis.estimates import rate_interval
from experiments.analysis.samples import (
    Better,
    as_numbers,
    by_setup,
    check_column,
    final_values,
    measure_of,
    measures_for,
    numbers,
    with_missing,
)
from experiments.analysis.ties import subtract
from experiments.results import Measure
from experiments.store.manifest import Setup
from experiments.store.run import Run
from experiments.wording import number

_CURVE_COLUMNS = ["setup", "budget", "share", "share_low", "share_high", "trials", "budget_unit"]


def values_at(run: Run, column: str | None, budget: float | None) -> dict[str, pd.Series[float]]:
    """Each setup's value for each trial: at its end, or the last one recorded within `budget`.

    A trial that failed, or has no such value, gets NaN.
    """
    if budget is None:
        return final_values(run, column)
    trials, values = by_setup(run, run.finished), {}
    check_number("budget", budget)
    check_column(run, column, run.generations)
    for name, rows in by_setup(run, run.generations).items():
        values[name] = _last_within(run, name, rows, trials[name], column, budget)
    if not any(map(len, values.values())):
        raise EvoplayError(_why_nothing(run, column, budget))
    return with_missing(run, values)


def _last_within(
    run: Run, name: str, rows: pd.DataFrame, trials: pd.DataFrame, column: str | None, budget: float
) -> pd.Series[float]:
    """Generations that did not record the value are skipped."""
    setup = run.setups[name]
    if not (followed := _followed(setup, column)) or followed not in rows:
        return pd.Series(dtype=float)
    values, within = as_numbers(rows[followed]), (_spent(run, name, rows) <= budget).to_numpy()
    last = values[within].groupby(level=0).last()
    if measure := measure_of(setup, column):
        # A measure that stays NaN to the end has diverged, so its older value is not used.
        ahead = values.groupby(level=0).bfill()[within].groupby(level=0).tail(1)
        ends = numbers(trials, measure.column).reindex(last.index)
        last = last[ahead.reindex(last.index).notna() | ends.notna()]
    return last.dropna()


def label_at(run: Run, setup: Setup, column: str | None, budget: float | None) -> str:
    label = measure.label if (measure := measure_of(setup, column)) else str(column)
    if budget is None:
        return label
    unit = _unit(run, setup)
    when = f"generation {number(budget)}" if unit == "generation" else f"{number(budget)} {unit}"
    return f"{label} at {when}"


def reached(run: Run, target: float, column: str | None, better: Better | None) -> pd.DataFrame:
    """A step curve for each setup, from its least budget to its greatest."""
    check_number("target", target)
    check_column(run, column, run.generations)
    trials, curve = by_setup(run, run.finished), []
    measures = measures_for(run, column, better)
    followed = any(measure.progress for measure in measures.values()) and len(run.generations)
    generations = by_setup(run, run.generations) if followed else {}
    stored = run.trials["setup"].value_counts()  # A trial that failed has reached nothing.
    for name, measure in measures.items():
        setup = run.setups[name]
        if followed and len(numbers(rows := generations[name], measure.progress)):
            values, spent = as_numbers(rows[measure.progress]), _spent(run, name, rows)
            unit, is_estimate = _unit(run, setup), measure.progress != measure.column
        elif {measure.column, unit := setup.scoring.cost} <= set(rows := trials[name]):
            values, spent = as_numbers(rows[measure.column]), as_numbers(rows[unit])
            is_estimate = False
        else:
            continue
        if values.isna().all() or spent.isna().all():
            continue
        leads = _leads(values, measure, target)
        met = leads >= 0
        if is_estimate:
            met = _confirmed(leads, _leads(numbers(trials[name], measure.column), measure, target))
        if (success := setup.scoring.success) in rows:  # A trial that gave up reached nothing.
            met &= as_numbers(rows[success]) > 0
        firsts = np.sort(spent[met.to_numpy()].groupby(level=0).min().dropna().to_numpy())
        count = int(stored[name])
        for budget in np.unique([spent.min(), *firsts, spent.max()]):
            share = rate_interval(int(np.searchsorted(firsts, budget, side="right")), count)
            curve.append((name, budget, share.value, share.low, share.high, count, unit))
    if not curve:
        raise EvoplayError(_why_nothing(run, column, math.inf))
    return pd.DataFrame(curve, columns=_CURVE_COLUMNS)


def _leads(values: pd.Series[float], measure: Measure, target: float) -> pd.Series[float]:
    """By how much each value is better than the target."""
    sign = 1 if measure.better == "higher" else -1
    return pd.Series(sign * subtract(values, target), index=values.index)


def _confirmed(leads: pd.Series[float], final_leads: pd.Series[float]) -> pd.Series[bool]:
    """Which generations meet a target, where each has only a rough score from a few games.

    Among many generations, some meet it by luck. So the trial's final test must meet it too, and
    the mean score from that generation to any later one. The final test counts by itself at the
    last generation.
    """

    def lasts(own: pd.Series[float]) -> np.ndarray:
        sums = np.concatenate([[0], own.fillna(0).cumsum()])
        lowest_later = np.minimum.accumulate(sums[::-1])[::-1][1:]
        return np.asarray(subtract(lowest_later, sums[:-1]) >= 0)

    lasting = leads.groupby(level=0).transform(lasts).astype(bool) & (leads >= 0)
    is_last = ~leads.index.duplicated(keep="last")
    return (lasting | is_last) & leads.index.isin(final_leads.index[final_leads >= 0])


def check_number(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise EvoplayError(f"the {name} should be a number, not {quoted(value)}")


def _followed(setup: Setup, column: str | None) -> str | None:
    measure = measure_of(setup, column)
    return (measure and measure.progress) or column


def _unit(run: Run, setup: Setup) -> str:
    return setup.scoring.cost if setup.scoring.cost in run.generations else "generation"


def _spent(run: Run, name: str, rows: pd.DataFrame) -> pd.Series[float]:
    unit = _unit(run, run.setups[name])
    spent = as_numbers(rows[unit])
    if (spent.groupby(level=0).diff() < 0).any():
        raise EvoplayError(
            f"{unit!r} falls within a trial of {name!r}, so it is no budget: that needs a running "
            "total"
        )
    return spent


def _why_nothing(run: Run, column: str | None, budget: float) -> str:
    followed = {_followed(setup, column) for setup in run.setups.values()}
    if any(each in run.generations for each in followed) and math.isfinite(budget):
        return f"no trial has a generation within a budget of {number(budget)}"
    known = ", ".join(each for each in map(str, run.generations) if each not in ("setup", "trial"))
    problem = "this measure is not recorded for each generation"
    measures = (measure_of(setup, column) for setup in run.setups.values())
    if key := next((each.progress_key for each in measures if each), ""):
        return f"{problem}; run the study with `{key} = 200`, for example"
    return f"{problem}; name one of these columns: {known}" if known else problem
