"""What a run shows, in plain sentences that claim no more than its tests do."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from experiments.analysis.difference import least_p
from experiments.analysis.estimates import ALPHA, number
from experiments.analysis.tables import NO_DIFFERENCE, TOO_FEW, estimate_in
from experiments.store.folder import some_of

if TYPE_CHECKING:
    from experiments.store.run import Run

BRACKETS = "Brackets hold 95% intervals."

_MOST_SENTENCES = 12


def findings(run: Run) -> list[str]:
    summary, comparisons = run.summary(), run.compare()
    sentences = list(_gaps(run))
    if len(run.finished):
        sentences += _too_few(comparisons)
        by_name = summary.set_index("setup", drop=False)
        baselines = [name for name, setup in run.setups.items() if setup.baseline is None]
        for name in baselines[:_MOST_SENTENCES]:
            most = max(3, _MOST_SENTENCES // len(baselines))
            sentences += _group(by_name.loc[name], comparisons[comparisons.baseline == name], most)
        if len(baselines) > _MOST_SENTENCES:
            sentences.append(f"The tables cover {len(baselines) - _MOST_SENTENCES} more groups.")
        sentences += _without_success(run, summary)
        sentences += filter(None, dict.fromkeys(s.scoring.note for s in run.setups.values()))
    return sentences


def p_text(p: float) -> str:
    """Never rounded across the level of significance."""
    return "< 0.001" if p < 0.001 else f"{p:.4f}" if abs(p - ALPHA) < 0.001 else f"{p:.3f}"


def _gaps(run: Run) -> Iterator[str]:
    if run.missing:
        planned = len(run.trials) + run.missing
        yield (
            f"This run is unfinished: {len(run.trials):,} of {planned:,} trials are stored, so "
            "every figure may still change."
        )
    if run.damaged:
        yield f"Damaged trial files are left out: {len(run.damaged):,}. Run the study again."
    failed = run.trials[run.trials["error"].notna()]["setup"].value_counts(sort=False)
    if failed.any():
        counts = some_of([f"{count:,} in “{name}”" for name, count in failed.items() if count])
        yield (
            f"{failed.sum():,} of {len(run.trials):,} trials failed with an error ({counts}). They "
            "are left out of the statistics, which may be biased by that."
        )


def _too_few(comparisons: pd.DataFrame) -> Iterator[str]:
    few = comparisons[(comparisons.verdict == TOO_FEW) & (comparisons.trials > 0)]
    if few.empty:
        return
    tests, paired = len(comparisons), bool(few.paired.any())
    needed = next(n for n in itertools.count(1) if least_p(n, n, paired=paired) * tests <= ALPHA)
    which = "any result" if len(few) == tests else f"the result of {_names(few)}"
    yield (
        f"There are too few trials for {which} to be significant, however large the difference: "
        f"{_count(tests, 'comparison')} {'needs' if tests == 1 else 'need'} at least {needed} "
        "trials a setup."
    )


def _group(baseline: Any, comparisons: pd.DataFrame, most: int) -> Iterator[str]:
    name = f"“{baseline['setup']}”"
    if baseline["trials"]:
        subject = name if comparisons.empty else f"The baseline {name}"
        mean = estimate_in(baseline, "mean")
        trials = _count(baseline["trials"], "trial")
        yield f"{subject}: mean {baseline['measure']} {mean} in {trials}."
    clear = comparisons[comparisons.verdict.isin(["better", "worse"])]
    clear = clear.sort_values(["verdict", "superiority"], ascending=[True, False], kind="stable")
    for _, row in clear.head(most).iterrows():
        yield _difference(row)
    for verdict, rest in clear.iloc[most:].groupby("verdict"):
        yield f"Also {verdict} than {name}: {_names(rest, 'and')}."
    unclear = comparisons[comparisons.verdict == NO_DIFFERENCE]
    if len(unclear):
        yield f"There is {NO_DIFFERENCE} between {name} and {_names(unclear)}.{_bound(unclear)}"
    if len(untested := comparisons[comparisons.trials == 0]):
        yield f"No finished trials allow a comparison of {name} with {_names(untested)}."


def _difference(row: Any) -> str:
    gap = estimate_in(row, "difference")
    p = p_text(row["p_holm"])
    p = f"adjusted p {p}" if p.startswith("<") else f"adjusted p = {p}"
    side = "higher" if gap.value > 0 else "lower"
    size = f"mean {row['measure']} {side} by {gap if gap.value > 0 else -gap}"
    verdict = f"“{row['setup']}” is {row['verdict']} than “{row['baseline']}”"
    if (side == row["better"]) != (row["verdict"] == "better"):
        return f"{verdict} in a typical trial ({p}), but not on average: {size}."
    return f"{verdict}: {size} ({p})."


def _bound(unclear: pd.DataFrame) -> str:
    """No detectable difference is not equality: say how much could be hiding."""
    largest = unclear[["difference_low", "difference_high"]].abs().to_numpy(float).max()
    if not largest > 0:
        return ""
    measure = unclear["measure"].iloc[0]
    return f" The trials leave room for a difference of up to {number(largest)} in mean {measure}."


def _without_success(run: Run, summary: pd.DataFrame) -> Iterator[str]:
    short = summary[summary.successes < summary.trials]
    words = short["setup"].map(lambda name: run.setups[name].scoring.success)
    for word, rows in short.groupby(words, sort=False):
        counts = [
            f"{row['trials'] - row['successes']:,.0f} of {row['trials']:,} in “{row['setup']}”"
            for _, row in rows.iterrows()
        ]
        yield (
            f"Trials that were not {str(word).replace('_', ' ')}: {some_of(counts)}. They stay in "
            "every figure."
        )


def _names(rows: pd.DataFrame, word: str = "or") -> str:
    names = [f"“{name}”" for name in rows["setup"]]
    if 1 < len(names) <= 6:
        return f"{', '.join(names[:-1])} {word} {names[-1]}"
    return some_of(names)


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
