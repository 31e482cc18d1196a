"""A run's statistics as tables: each setup by itself, and setups against each other."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

import pandas as pd

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.budgets import check_number, label_at, values_at
from experiments.analysis.difference import (
    TEST_NAMES,
    Difference,
    Test,
    difference,
    holm,
    holm_levels,
    p_equivalent,
)
from experiments.analysis.estimates import (
    ALPHA,
    Estimate,
    format_for,
    mean_interval,
    median_interval,
    rate_interval,
)
from experiments.analysis.looks import Look
from experiments.analysis.methods import groups_of, methods_of
from experiments.analysis.power import are_paired, trials_needed
from experiments.analysis.samples import (
    Better,
    are_alike,
    at_the_start,
    by_setup,
    measure_of,
    measures_for,
    numbers,
)
from experiments.store.manifest import Setup
from experiments.store.run import Run

NO_DIFFERENCE = "no detectable difference"
TOO_FEW = "too few trials"
EQUIVALENT = "equivalent"
DISAGREE = "ranks and means disagree"
NOT_FINITE = "infinite values"
MISSING = "missing results"
NO_TRIALS = "nothing to compare"
TESTED = ("better", "worse", EQUIVALENT, NO_DIFFERENCE)
"""The verdicts of a comparison that could be made."""

Pairs = Literal["baseline", "all"]

_COMPARISON_COLUMNS = [
    *("setup", "baseline", "group", "measure", "better", "paired", "trials"),
    *("difference", "difference_low", "difference_high"),
    *("superiority", "superiority_low", "superiority_high", "p", "p_holm", "verdict"),
    *("test", "trials_needed", "missing"),
]


def summary(run: Run, column: str | None = None, budget: float | None = None) -> pd.DataFrame:
    values, trials = values_at(run, column, budget), by_setup(run, run.finished)
    starts, stored = at_the_start(run, trials, column), run.trials["setup"].value_counts()
    rows = []
    for name, setup in run.setups.items():
        own, scoring, measure = trials[name], setup.scoring, measure_of(setup, column)
        bounds = (measure.least, measure.most) if measure else (None, None)
        is_started = budget is None and name in starts and starts[name][0] == measure
        risk = Look(run.looks, setup.trials).level(ALPHA)
        start = mean_interval(starts[name][1], risk) if is_started else Estimate()
        successes = numbers(own, scoring.success)
        rows.append(
            {"setup": name, "group": setup.group, "measure": label_at(run, setup, column, budget)}
            | {"trials": len(own) if budget is None else values[name].count()}
            | {"failed": int(stored.get(name, 0)) - len(own)}
            | mean_interval(values[name], risk).within(*bounds).columns("mean")
            | median_interval(values[name], risk).columns("median")
            | {"successes": successes.sum() if scoring.success else math.nan}
            | rate_interval(successes.sum(), len(successes), risk).columns("success_rate")
            | {"cost": numbers(own, scoring.cost).mean(), "cost_unit": scoring.cost}
            | {"trial_seconds": numbers(own, "trial_seconds").mean()}
            | start.within(*bounds).columns("start")
        )
    return pd.DataFrame(rows)


class _Tested(NamedTuple):
    setup: Setup
    baseline: Setup
    label: str
    better: Better
    paired: bool
    found: Difference
    p_equivalent: float
    look: Look


def compare(
    run: Run,
    column: str | None = None,
    better: Better | None = None,
    *,
    pairs: Pairs = "baseline",
    baseline: str | Sequence[str] | None = None,
    test: Test = "mean",
    margin: float | None = None,
    budget: float | None = None,
) -> pd.DataFrame:
    """Holm's correction covers all the rows, so the whole table has one 5% risk."""
    _check_choices(pairs, baseline, test, margin)
    values, measures = values_at(run, column, budget), measures_for(run, column, better)
    if (
        margin is None
        and test != "rank"
        and all(column in (None, s.headline.column) for s in run.setups.values())
    ):
        margin = run.margin
    tested = []
    for setup, other in _pairs(run, pairs, baseline):
        measure, others = measures.get(setup.name), measures.get(other.name)
        if not (measure and others and are_alike(measure, others)):
            continue
        ours, theirs = values[setup.name], values[other.name]
        if paired := are_paired(setup, other):
            ours, theirs = ours.align(theirs, join="inner")
        look = Look(run.looks, min(setup.trials, other.trials))
        if run.looks:  # The baseline may have gone on for another comparison.
            ours, theirs = (each[each.index < look.trials] for each in (ours, theirs))
        found = difference(ours, theirs, paired=paired, test=test, look=look)
        if found.count or column is None:
            label = measure.label if budget is None else label_at(run, setup, column, budget)
            bounds = measure.least, measure.most
            p = (
                p_equivalent(ours, theirs, margin, paired=paired, bounds=bounds, look=look)
                if margin
                else 1.0
            )
            tested.append(_Tested(setup, other, label, measure.better, paired, found, p, look))
    raw = [each.found.p for each in tested]
    rows = [
        _row(*each, test, len(tested))
        for each in zip(tested, holm(raw), holm_levels(raw), strict=True)
    ]
    table = pd.DataFrame(rows, columns=_COMPARISON_COLUMNS)
    return table if margin is None else _with_equivalence(table, tested, margin)


def verdicts(run: Run) -> pd.DataFrame:
    """Each setup's row of `summary`, joined to its row of `compare` if it has one."""
    means, compared = summary(run), compare(run).rename(columns={"trials": "compared_trials"})
    table = means.merge(compared.drop(columns=["group", "measure"]), on="setup", how="left")
    others = (
        table["setup"].isin(compared["baseline"]).map({True: "baseline", False: "not compared"})
    )
    table["verdict"] = (
        table["verdict"].fillna(others).mask(table["compared_trials"] == 0, NO_TRIALS)
    )
    groups = pd.factorize(table["group"])[0]
    return _with_formats(table.iloc[groups.argsort(kind="stable")])


def _with_formats(table: pd.DataFrame) -> pd.DataFrame:
    """Adds `mean_form` and `difference_form`, so that one measure has one format."""
    table = table.copy()
    for _, rows in table.groupby("measure"):
        found = {
            name: [estimate_in(row, name) for row in rows.to_dict("records")]
            for name in ("mean", "difference")
        }
        shared = format_for([*found["mean"], *found["difference"]])
        for name, estimates in found.items():
            form = format_for(estimates) if shared.endswith("e") else shared
            table.loc[rows.index, f"{name}_form"] = form
    return table


def gains(table: pd.DataFrame) -> pd.Series[float]:
    """Each row's difference from its baseline, signed so that more is better."""
    difference = table["difference"].astype(float)
    return difference.where(table["better"] == "higher", -difference)


def most_telling(table: pd.DataFrame, most: int) -> list[int]:
    """Some of the rows of `verdicts`, in their order: the largest gains, and their baselines."""
    order = table.assign(is_better=table["verdict"] == "better", gain=gains(table))
    order = order.sort_values(["is_better", "gain"], ascending=False)
    chosen: set[str] = set()
    for setup, baseline in zip(
        order["setup"], order["baseline"].fillna(order["setup"]), strict=True
    ):
        if len(chosen | {setup, baseline}) <= most:
            chosen |= {setup, baseline}
    return list(table.index[table["setup"].isin(chosen)])


def is_open(row: Any) -> bool:
    """Whether more trials could still give this row of `compare` a verdict."""
    is_settled = row["verdict"] in ("better", "worse", NOT_FINITE) or row.get("equivalent")
    return bool(row["trials"] and not is_settled)


def estimate_in(row: Any, name: str) -> Estimate:
    """From a row of either table, the estimate with this name."""
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


def _check_choices(pairs: Pairs, baseline: object, test: Test, margin: float | None) -> None:
    for what, choice, kind in (("value of `pairs`", pairs, Pairs), ("test", test, Test)):
        if choice not in get_args(kind):
            raise unknown_name(what, choice, get_args(kind))
    if pairs == "all" and baseline is not None:
        raise EvoplayError('pairs="all" has no baseline; give one or the other')
    if margin is not None:
        check_number("margin", margin)
        if margin <= 0:
            raise EvoplayError(f"the margin should be above 0, not {margin}")
        if test == "rank":
            raise EvoplayError('a margin is about means, so it cannot go with test="rank"')


def _pairs(
    run: Run, pairs: Pairs, baseline: str | Sequence[str] | None
) -> list[tuple[Setup, Setup]]:
    """Each setup with its baseline, which is always in the same group."""
    setups = list(run.setups.values())
    if pairs == "all":
        groups = groups_of(setups).values()
        return [(b, a) for members in groups for a, b in itertools.combinations(members, 2)]
    if baseline is None:
        return [(setup, run.setups[setup.baseline]) for setup in setups if setup.baseline]
    chosen = _baselines(run, [baseline] if isinstance(baseline, str) else baseline)
    return [(s, chosen[s.group]) for s in setups if chosen.get(s.group, s) is not s]


def _baselines(run: Run, names: Sequence[str]) -> dict[str, Setup]:
    """By group. A method's name stands for its setup in every group."""
    methods, chosen = methods_of(list(run.setups.values())), dict[str, Setup]()
    for name in names:
        meant = [name] if name in run.setups else [s for s in methods if methods[s] == name]
        if not meant:
            raise unknown_name("setup", name, {*run.setups, *methods.values()})
        for setup in (run.setups[each] for each in meant):
            if (other := chosen.setdefault(setup.group, setup)) is not setup:
                problem = f"{other.name!r} and {setup.name!r} are in one group"
                raise EvoplayError(f"{problem}, which has one baseline")
    return chosen


def _row(tested: _Tested, p_holm: float, level: float, test: Test, tests: int) -> dict[str, Any]:
    setup, baseline, label, better, paired, found, _, look = tested
    risk = look.level(level)  # The test's own, so that the interval agrees with the verdict.
    gap = found.interval(risk)
    chance = rate_interval(found.superiority.value * found.count, found.count, risk)
    if better == "lower":
        chance = Estimate(1 - chance.value, 1 - chance.high, 1 - chance.low)
    verdict = _verdict(found, better, p_holm, test, tests)
    if p_holm > ALPHA and test != "rank" and gap.low <= gap.high:
        # The exact test, or missing results, may leave 0 possible where the t test does not.
        gap = Estimate(gap.value, min(gap.low, 0), max(gap.high, 0))
    needs_more = verdict in (NO_DIFFERENCE, TOO_FEW) and test != "rank"
    return (
        {"setup": setup.name, "baseline": baseline.name, "group": setup.group}
        | {"measure": label, "better": better, "paired": paired, "trials": found.count}
        | gap.columns("difference")
        | chance.columns("superiority")
        | {"p": found.p, "p_holm": p_holm, "verdict": verdict, "test": TEST_NAMES[test, paired]}
        | {"trials_needed": _needed(tested, found.mean.value, tests) if needs_more else math.nan}
        | {"missing": found.missing}
    )


def _verdict(found: Difference, better: Better, p_holm: float, test: Test, tests: int) -> str:
    if test != "rank" and found.count and math.isnan(found.mean.value):
        return NOT_FINITE
    if p_holm > ALPHA and found.missing:
        return MISSING
    if p_holm > ALPHA:
        is_hopeless = found.count < 2 or found.smallest_p * tests > ALPHA
        return TOO_FEW if is_hopeless else NO_DIFFERENCE
    if found.direction * found.mean.value <= 0:
        return DISAGREE
    return "better" if (found.direction > 0) == (better == "higher") else "worse"


def _needed(tested: _Tested, size: float, tests: int) -> float:
    """The trials needed to detect a difference of this size, at the same standard deviation."""
    found = tested.found
    if math.isnan(found.standard_deviation):
        return math.nan
    if not size:
        return math.inf
    effect = min(abs(size) / found.standard_deviation, 100) if found.standard_deviation else 100
    return max(trials_needed(effect, tests, paired=tested.paired), found.count + 1)


def _with_equivalence(table: pd.DataFrame, tested: list[_Tested], margin: float) -> pd.DataFrame:
    raw = [each.p_equivalent for each in tested]
    adjusted = holm(raw)
    table = table.assign(p_equivalent=raw, p_equivalent_holm=adjusted, equivalent=adjusted <= ALPHA)
    settled = table["equivalent"] & table["verdict"].isin([NO_DIFFERENCE, TOO_FEW])
    table.loc[settled, "verdict"] = EQUIVALENT
    table.loc[settled, "trials_needed"] = math.nan
    bounds = table["equivalent"], ["difference_low", "difference_high"]
    table.loc[bounds] = table.loc[bounds].clip(-margin, margin)
    return table
