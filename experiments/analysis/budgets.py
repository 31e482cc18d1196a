"""Trials as they stood after a given amount of work, and when they first reached a target."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
import pandas as pd

from evoplay.errors import EvoplayError, quoted
from experiments.analysis.estimates import number, rate_interval
from experiments.analysis.samples import (
    Better,
    as_numbers,
    by_setup,
    check_column,
    measure_of,
    measures_for,
    numbers,
)
from experiments.store.manifest import Setup
from experiments.store.run import Run

_CURVE_COLUMNS = ["setup", "budget", "share", "share_low", "share_high", "trials", "budget_unit"]


def values_at(run: Run, column: str | None, budget: float | None) -> dict[str, pd.Series[float]]:
    """Each setup's value for each trial: at its end, or in its last generation within `budget`."""
    if budget is None:
        check_column(run, column, run.finished)
        trials = by_setup(run, run.finished)
        return {n: numbers(trials[n], column or s.headline.column) for n, s in run.setups.items()}
    check_number("budget", budget)
    check_column(run, column, run.generations)
    values = {}
    for name, rows in by_setup(run, run.generations).items():
        if not (followed := _followed(run.setups[name], column)) or followed not in rows:
            values[name] = pd.Series(dtype=float)
            continue
        within = rows[(_spent(run, name, rows) <= budget).to_numpy()]
        values[name] = numbers(within[~within.index.duplicated(keep="last")], followed)
    if not any(map(len, values.values())):
        raise EvoplayError(_why_nothing(run, column, budget))
    return values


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
    for name, measure in measures.items():
        setup = run.setups[name]
        if followed and measure.progress in (rows := generations[name]):
            values, spent = as_numbers(rows[measure.progress]), _spent(run, name, rows)
            unit = _unit(run, setup)
        elif {measure.column, unit := setup.scoring.cost} <= set(rows := trials[name]):
            values, spent = as_numbers(rows[measure.column]), as_numbers(rows[unit])
        else:
            continue
        if values.isna().all() or spent.isna().all():
            continue
        met = values >= target if measure.better == "higher" else values <= target
        if (success := setup.scoring.success) in rows:  # A trial that gave up reached nothing.
            met &= as_numbers(rows[success]) > 0
        firsts = np.sort(spent[met.to_numpy()].groupby(level=0).min().to_numpy())
        count = len(trials[name])
        for budget in np.unique([spent.min(), *firsts, spent.max()]):
            share = rate_interval(int(np.searchsorted(firsts, budget, side="right")), count)
            curve.append((name, budget, share.value, share.low, share.high, count, unit))
    if not curve:
        raise EvoplayError(_why_nothing(run, column, math.inf))
    return pd.DataFrame(curve, columns=_CURVE_COLUMNS)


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
    return f"{problem}; name one of these columns: {known}" if known else problem
