"""A run's warnings: the reasons to distrust its verdicts."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from experiments.analysis.difference import difference
from experiments.analysis.estimates import ALPHA, formatted_numbers
from experiments.analysis.power import too_few_alone, too_few_to_compare
from experiments.analysis.ranks import groups_are_the_sample, has_many_groups
from experiments.analysis.samples import at_the_start, by_setup, numbers
from experiments.analysis.tables import NO_DIFFERENCE, TOO_FEW, compare
from experiments.analysis.ties import subtract
from experiments.store.run import Run
from experiments.store.tables import failures_in
from experiments.wording import listed, named, number

_UNEQUAL_BUDGETS = 1.5  # A ratio.
_FAR_AHEAD = 0.2  # Of a score from 0 to 1.
_MOST_NAMED = 20
_WITHOUT_THEM = (
    "Means and curves describe only the other trials. A verdict is given only if it holds with "
    "these counted against it."
)

Trials = dict[str, pd.DataFrame]


def warnings(run: Run) -> list[str]:
    sentences = list(incomplete(run))
    if len(run.finished):
        trials = by_setup(run, run.finished)
        sentences += _not_numbers(run, trials)
        sentences += _no_learning(run, trials)
        sentences += _overfitted(run, trials)
        sentences += _unequal_budgets(run, trials)
        sentences += _unknown_costs(run, trials)
        sentences += _without_partners(run, trials)
        if not groups_are_the_sample(run):
            sentences += _not_ranked(run)
            sentences += _too_few(trials, compare(run))
    return sentences


def incomplete(run: Run) -> Iterator[str]:
    if run.missing:
        planned = len(run.trials) + run.missing
        yield (
            f"This run is unfinished: {len(run.trials):,} of {planned:,} trials are stored, so "
            "every figure may still change."
        )
    if searches := [each for each in run.searches.values() if each.chosen is None]:
        done = run.tuning["setup"].isin([each.name for each in searches]).sum()
        planned = sum(each.trials for each in searches)
        yield f"The tuning is unfinished: {done:,} of {planned:,} trials are stored."
    if run.damaged:
        yield f"Damaged trial files are left out: {len(run.damaged):,}. Run the study again."
    failed = run.trials["setup"][failures_in(run.trials).index].value_counts(sort=False)
    if failed.any():
        counts = listed([f"{count:,} in “{name}”" for name, count in failed.items() if count])
        yield (
            f"{failed.sum():,} of {len(run.trials):,} trials failed with an error ({counts}). "
            f"{_WITHOUT_THEM}"
        )


def _not_numbers(run: Run, trials: Trials) -> Iterator[str]:
    missing, infinite = [], []
    for name, rows in trials.items():
        values = numbers(rows, run.setups[name].headline.column)
        if count := len(rows) - len(values):
            missing.append(f"{count:,} in “{name}”")
        if count := int(np.isinf(values).sum()):
            infinite.append(f"{count:,} in “{name}”")
    if missing:
        yield f"Some trials have no number for the measure: {listed(missing)}. {_WITHOUT_THEM}"
    if infinite:
        yield (
            f"Some trials' measure is infinite: {listed(infinite)}. Their means cannot be "
            'compared, but their ranks can: `run.compare(test="rank")`.'
        )


def _touched(run: Run, names: Collection[str]) -> str:
    """The conclusions that rest on these setups."""
    compared = [each for each in run.setups.values() if each.baseline]
    touched = [each.name for each in compared if {each.name, each.baseline} & set(names)]
    if not touched:
        return "" if not compared else " No verdict rests on this."
    if len(touched) == len(compared):
        return f" This weakens {'every' if len(touched) > 1 else 'the'} verdict."
    if set(touched) == set(names):
        whose = "their verdicts" if len(touched) > 1 else "its verdict"
    else:
        whose = f"the verdict{'s' * (len(touched) > 1)} on {named(touched, most=_MOST_NAMED)}"
    return f" This weakens {whose}, and no other."


def _no_learning(run: Run, trials: Trials) -> Iterator[str]:
    """We warn unless a one-sided t test shows a gain since generation 0."""
    stuck = {}
    for name, (measure, starts) in at_the_start(run, trials).items():
        ends, starts = numbers(trials[name], measure.column).align(starts, join="inner")
        found = difference(ends, starts, paired=True, test="t")
        gain = found.mean if measure.better == "higher" else -found.mean
        is_stuck = gain.value <= 0 or (gain.standard_error > 0 and gain.p_above(0) > ALPHA)
        if is_stuck and not run.setups[name].is_control:
            first, last = formatted_numbers([starts.mean(), ends.mean()])
            means = f"{first} in generation 0, {last} at the end"
            stuck[name] = f"“{name}” (mean {measure.label} {means})"
    if stuck:
        yield (
            "These setups may have learnt nothing. They end no better than generation 0, or by no "
            f"more than chance explains: {listed(stuck.values(), most=_MOST_NAMED)}."
            f"{_touched(run, stuck)}"
        )


def _overfitted(run: Run, trials: Trials) -> Iterator[str]:
    ahead = {}
    for name, setup in run.setups.items():
        for columns in filter(None, (measure.training for measure in setup.scoring.measures)):
            trained, fresh = (numbers(trials[name], column).mean() for column in columns)
            if trained - fresh > _FAR_AHEAD:
                scores = f"{number(trained)} as in training, {number(fresh)} in varied games"
                ahead[name] = f"“{name}” (a mean score of {scores})"
    if ahead:
        yield (
            "Training fitness is far ahead of what fresh games show, so these setups have probably "
            f"learnt a few games by heart: {listed(ahead.values(), most=_MOST_NAMED)}."
            f"{_touched(run, ahead)} Vary the training games, with `epsilon = 0.1` for example."
        )


def _unequal_budgets(run: Run, trials: Trials) -> Iterator[str]:
    unequal = []
    for name, setup in run.setups.items():
        scoring, measure = setup.scoring, setup.headline
        if not (baseline := setup.baseline) or scoring.cost not in trials[name]:
            continue
        ours, theirs = (numbers(trials[each], scoring.cost) for each in (name, baseline))
        less, more = sorted([ours.mean(), theirs.mean()])
        if not more > _UNEQUAL_BUDGETS * less > 0:
            continue
        # Where trials stop on success, bad luck or bad play costs more too. So we warn only if a
        # setup used significantly more and was not worse.
        if scoring.success:
            extra = difference(ours, theirs, paired=False, test="t").mean
            mean, other = (
                numbers(trials[each], measure.column).mean() for each in (name, baseline)
            )
            lead = float(
                subtract(mean, other) if measure.better == "higher" else subtract(other, mean)
            )
            if extra.p > ALPHA or extra.value * lead < 0:
                continue
        used = f"{number(ours.mean())} {scoring.cost} to the {number(theirs.mean())}"
        unequal.append((more / less, f"“{name}” used {used} of “{baseline}”", name))
    if unequal:
        worst_first = [text for _, text, _ in sorted(unequal, key=lambda each: -each[0])]
        yield (
            f"Compared setups had very different budgets: {listed(worst_first)}. A difference "
            "between them may come from the budget, and not from the method."
            f"{_touched(run, [name for *_, name in unequal])}"
        )


def _unknown_costs(run: Run, trials: Trials) -> Iterator[str]:
    def has(rows: pd.DataFrame, *columns: str) -> bool:
        return bool(rows.filter(columns).notna().any(axis=None))

    logged = (
        name for name, rows in trials.items() if has(rows, "gen") and has(rows, "nevals", "evals")
    )
    if not run.table and (
        unknown := [name for name in logged if not has(trials[name], "evaluations")]
    ):
        yield (
            f"The cost of {named(unknown)} is unknown, so budgets are not checked. A logbook must "
            "have a row for every generation, or `evaluations`, the number since the trial's start."
        )


def _without_partners(run: Run, trials: Trials) -> Iterator[str]:
    """A study's setups may have different numbers of trials, but a table's gaps may be slips."""
    if not (run.table and run.table.paired_by):
        return
    alone = [
        f"{count:,} between “{name}” and “{setup.baseline}”"
        for name, setup in run.setups.items()
        if setup.baseline
        and (count := len(set(trials[name].index) ^ set(trials[setup.baseline].index)))
    ]
    if alone:
        yield (
            f"Some rows have no partner with the same {listed(run.table.paired_by)}: "
            f"{listed(alone)}. Paired tests leave them out, and means keep them. If a row is "
            "absent because its trial failed, add it with an empty cell for the measure."
        )


def _not_ranked(run: Run) -> Iterator[str]:
    if run.table and has_many_groups(run):
        yield (
            "The methods are not ranked, since fewer than two of them are in every group. Leave "
            "out the incomplete groups, or add a row with an empty cell where a method failed."
        )


def _too_few(trials: Trials, comparisons: pd.DataFrame) -> list[str]:
    """Only comparisons without a verdict can have too few trials."""
    if comparisons.empty:
        return too_few_alone(min(filter(None, map(len, trials.values()))))
    is_open = comparisons["verdict"].isin([TOO_FEW, NO_DIFFERENCE]) & (comparisons["trials"] > 0)
    rows = comparisons[is_open]
    found = too_few_to_compare(zip(rows["trials"], rows["paired"], strict=True), len(comparisons))
    touched = f" This may be why there is no verdict on {named(rows['setup'], 'or')}."
    return [each + touched for each in found]
