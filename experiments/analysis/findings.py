"""What a run shows, in plain sentences that claim no more than its tests do."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from experiments.analysis.best_settings import FEWEST_CELLS, settings_findings
from experiments.analysis.checks import incomplete
from experiments.analysis.difference import TEST_NAMES, p_clause
from experiments.analysis.estimates import ALPHA
from experiments.analysis.general import general_findings, general_ranks
from experiments.analysis.looks import SHAPE
from experiments.analysis.methods import methods_of
from experiments.analysis.power import least_trials
from experiments.analysis.ranks import compare_methods, groups_are_the_sample, ranks, ranks_text
from experiments.analysis.tables import (
    EQUIVALENT,
    MISSING,
    NO_DIFFERENCE,
    NOT_FINITE,
    TOO_FEW,
    compare,
    estimate_in,
    summary,
)
from experiments.results import Measure
from experiments.store.run import Run
from experiments.wording import counted, listed, named, number

BRACKETS = "Brackets hold 95% intervals."

_MOST_SENTENCES = 12
_MOST_METHODS = 12
_MOST_TRIALS_TO_SUGGEST = 1_000
_NO_TRIALS = "no trials"
_WHY_NO_VERDICT = {
    NOT_FINITE: "Infinite values prevent a comparison of the means of {} and {}.",
    MISSING: (
        "There is no verdict between {} and {}: some trials have no result, and the rest show no "
        "difference that would hold however those had ended. Make every trial give a result, even "
        "a bad one."
    ),
    _NO_TRIALS: "No finished trials allow a comparison of {} with {}.",
}


def findings(run: Run) -> list[str]:
    sentences = list(incomplete(run))
    if not len(run.finished):
        return sentences
    sentences += _over_groups(run) if groups_are_the_sample(run) else _within_groups(run)
    sentences += settings_findings(run)
    sentences += _without_success(run)
    sentences += filter(None, dict.fromkeys(s.scoring.note for s in run.setups.values()))
    return sentences


def _over_groups(run: Run) -> Iterator[str]:
    table = ranks(run)
    mean_ranks = dict(zip(table["method"], table["mean_rank"], strict=True))
    order = listed(
        (f"“{name}” ({rank:.2f})" for name, rank in mean_ranks.items()), most=_MOST_METHODS
    )
    measures = dict.fromkeys(measure_text(setup.headline) for setup in run.setups.values())
    yield f"In each group, the methods are ranked by {listed(measures, 'or')}."
    yield f"Their mean ranks, best first: {order}."
    yield ranks_text(table)
    if len(table) == 2:
        yield _two_methods(compare_methods(run).iloc[0])
    elif table["friedman_p"].iloc[0] <= ALPHA:
        best, methods = table["method"].iloc[0], methods_of(list(run.setups.values()))
        yield _standing(f"The first, “{best}”,", best, table)
        baselines = {methods[s.baseline] for s in run.setups.values() if s.baseline}
        if len(baselines) == 1 and (baseline := baselines.pop()) != best and baseline in mean_ranks:
            yield _standing(f"The baseline “{baseline}”", baseline, table)
    yield from general_ranks(run)
    for method, description in run.report_options.get("methods", {}).items():
        yield f"“{method}”: {description}"


def measure_text(measure: Measure) -> str:
    return f"mean {measure.label} ({measure.better} is better)"


def _standing(subject: str, method: str, table: pd.DataFrame) -> str:
    """Where a method stands among the others, by Nemenyi's test."""
    mean_ranks = table.set_index("method")["mean_rank"]
    leads = mean_ranks.drop(method) - mean_ranks[method]
    clear = leads.abs() >= table["critical_difference"].iloc[0]
    parts = [
        ("ranks significantly better than", clear & (leads > 0), "and"),
        ("ranks significantly worse than", clear & (leads < 0), "and"),
        ("cannot be told apart from", ~clear, "or"),
    ]
    clauses = [
        f"{text} {named(leads.index[which], word, _MOST_METHODS)}"
        for text, which, word in parts
        if which.any()
    ]
    return f"{subject} {'. It '.join(clauses)}."


def _two_methods(row: Any) -> str:
    found = f"“{row['method']}” {row['verdict']}" if row["p"] <= ALPHA else NO_DIFFERENCE
    if row["verdict"] == MISSING:
        found += " that holds with the missing results counted against it"
    return (
        f"“{row['method']}” beats “{row['other']}” in {counted(row['wins'], 'group')}, ties in "
        f"{row['ties']:,} and loses in {row['losses']:,}. Wilcoxon's signed-rank test, which also "
        f"weighs the sizes of the differences, finds {found} ({p_clause(row['p'])})."
    )


def _within_groups(run: Run) -> list[str]:
    means = summary(run).set_index("setup", drop=False)
    comparisons = compare(run).assign(margin=run.margin)
    sentences = list(_too_few(comparisons))
    described = _described(run)
    rest = comparisons[~comparisons["setup"].isin(described)]
    baselines = [name for name, setup in run.setups.items() if setup.baseline is None]
    for name in baselines[:_MOST_SENTENCES]:
        if name not in described:
            sentences += _baseline(means.loc[name], comparisons)
        most = max(3, _MOST_SENTENCES // len(baselines))
        own = rest[rest["baseline"] == name]
        # A grid's cells say little one by one. `settings_findings` speaks of the whole grid.
        is_grid = sum(bool(run.setups[each].grid) for each in own["setup"]) > 2 * FEWEST_CELLS
        sentences += _group(f"“{name}”", own, 3 if is_grid else most)
    if len(baselines) > _MOST_SENTENCES:
        sentences.append(f"The tables cover {len(baselines) - _MOST_SENTENCES} more groups.")
    return [
        *sentences,
        *_by_method(run, described, means, comparisons),
        *_stopped(run, comparisons),
        *general_findings(run, comparisons),
    ]


def _stopped(run: Run, comparisons: pd.DataFrame) -> Iterator[str]:
    if run.looks and len(comparisons) and not run.missing:
        settled = comparisons["verdict"].isin(["better", "worse", EQUIVALENT]).sum()
        fewest, most = comparisons["trials"].min(), comparisons["trials"].max()
        span = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        yield (
            f"Settled: {settled} of {counted(len(comparisons), 'comparison')}, with {span} trials "
            f"each, of at most {run.looks[-1]:,}."
        )


def method_text(run: Run, table: pd.DataFrame) -> str:
    """Names the tests and the correction behind a table of comparisons."""
    sentences = []
    key = listed(run.table.paired_by) if run.table else "seed"
    unpaired = "The table's rows" if run.table else "Setups that met different cases"
    for paired, test in table[["paired", "test"]].drop_duplicates().itertuples(index=False):
        if paired:
            sentences.append(f"Trials are paired by their {key}, and compared by the {test}.")
        else:
            sentences.append(f"{unpaired} are compared unpaired: {test}.")
    if table["test"].isin([TEST_NAMES["mean", True], TEST_NAMES["mean", False]]).any():
        sentences.append(
            "It is a two-sided test of means: p is the t test's, or the exact permutation test's "
            "if that can be counted and is larger."
        )
    if table["missing"].any():
        sentences.append(
            "Each trial without a result counts against the setup that looks better: as the most "
            "extreme result seen, and in a rank test that must agree, as beyond them all."
        )
    if len(table) > 1:
        sentences.append(
            f"The p-values are adjusted by Holm's method for all {len(table):,} comparisons, "
            "which holds the risk of even one false claim to 5%."
        )
    else:
        sentences.append("With one comparison, Holm's correction changes nothing.")
    sentences.append("A verdict needs an adjusted p of at most 0.05.")
    if "equivalent" in table:
        sentences.append(
            f"Equivalent means less than {number(run.margin or math.nan)} apart, by two one-sided "
            "tests, which are adjusted among themselves."
        )
    if run.looks:
        sentences.append(
            f"The study could look at its results after {listed(run.looks, most=30)} trials, and "
            "stopped each comparison at its first verdict. The p-values and intervals allow for "
            f"these looks, by Wang and Tsiatis's group sequential boundaries (Δ = {SHAPE}) and "
            "Hall's correction for skewness. The intervals hold for all the comparisons at once."
        )
    return " ".join(sentences)


def _described(run: Run) -> dict[str, str]:
    """The setups whose method the study describes, with that method."""
    descriptions: Mapping[str, str] = run.report_options.get("methods", {})
    methods = methods_of(list(run.setups.values())) if descriptions else {}
    meant = {name: name if name in descriptions else method for name, method in methods.items()}
    return {name: method for name, method in meant.items() if method in descriptions}


def _by_method(
    run: Run, described: Mapping[str, str], means: pd.DataFrame, comparisons: pd.DataFrame
) -> list[str]:
    """For each method: what it is, and how it did in each group."""
    answers: dict[str, list[str]] = {}
    compared = comparisons.set_index("setup", drop=False)
    for name, method in described.items():
        own = answers.setdefault(method, [f"“{method}”: {run.report_options['methods'][method]}"])
        if name in compared.index:
            own.append(_answer(compared.loc[name]))
        else:
            own += _baseline(means.loc[name], comparisons)
    return [" ".join(own) for own in answers.values()]


def _too_few(comparisons: pd.DataFrame) -> Iterator[str]:
    few = comparisons[(comparisons.verdict == TOO_FEW) & (comparisons.trials > 0)]
    if few.empty:
        return
    tests = len(comparisons)
    which = "any result" if len(few) == tests else f"the result of {named(few['setup'], 'or')}"
    yield (
        f"There are too few trials for {which} to be significant, however large the difference: "
        f"with {counted(tests, 'comparison')}, that takes at least "
        f"{least_trials(tests, paired=bool(few.paired.any()))} trials a setup, and a modest "
        "difference takes many more."
    )


def _baseline(row: Any, comparisons: pd.DataFrame) -> Iterator[str]:
    if not row["trials"]:
        return
    is_compared = (comparisons["baseline"] == row["setup"]).any()
    subject = f"The baseline “{row['setup']}”" if is_compared else f"“{row['setup']}”"
    start = (
        "" if math.isnan(row["start"]) else f", from {estimate_in(row, 'start')} in generation 0"
    )
    trials = counted(row["trials"], "trial")
    yield f"{subject}: mean {row['measure']} {estimate_in(row, 'mean')} in {trials}{start}."


def _group(baseline: str, comparisons: pd.DataFrame, most: int) -> Iterator[str]:
    clear = comparisons[comparisons.verdict.isin(["better", "worse"])]
    clear = clear.sort_values(["verdict", "superiority"], ascending=[True, False], kind="stable")
    for _, row in clear.head(most).iterrows():
        yield _answer(row)
    for verdict, rest in clear.iloc[most:].groupby("verdict"):
        yield f"Also {verdict} than {baseline}: {named(rest['setup'])}."
    alike = comparisons[comparisons.verdict == EQUIVALENT]
    yield from (_answer(row) for _, row in alike.head(most).iterrows())
    if len(alike) > most:
        yield f"Also equivalent to {baseline}: {named(alike['setup'].iloc[most:])}."
    unclear = comparisons[comparisons.verdict == NO_DIFFERENCE]
    if len(unclear) == 1:
        yield _answer(unclear.iloc[0])
    elif len(unclear):
        others = named(unclear["setup"], "or")
        yield f"There is {NO_DIFFERENCE} between {baseline} and {others}.{_bound(unclear)}"
    verdicts = comparisons.verdict.where(comparisons.trials > 0, _NO_TRIALS)
    for verdict, sentence in _WHY_NO_VERDICT.items():
        if len(names := comparisons["setup"][verdicts == verdict]):
            yield sentence.format(baseline, named(names, "or"))


def _answer(row: Any) -> str:
    """One comparison in a sentence."""
    setup, baseline = f"“{row['setup']}”", f"“{row['baseline']}”"
    if sentence := _WHY_NO_VERDICT.get(row["verdict"] if row["trials"] else _NO_TRIALS):
        return sentence.format(baseline, setup)
    gap, p = estimate_in(row, "difference"), f"adjusted {p_clause(row['p_holm'])}"
    mean = f"mean {row['measure']}"
    size = f"higher by {gap}" if gap.value > 0 else f"lower by {-gap}" if gap.value else "the same"
    if row["verdict"] in ("better", "worse"):
        if row["missing"]:
            p += f", with {counted(row['missing'], 'missing result')} counted against this verdict"
        small = (
            f" That is within the margin of {number(row['margin'])}."
            if row.get("equivalent")
            else ""
        )
        return f"{setup} is {row['verdict']} than {baseline}: {mean} {size} ({p}).{small}"
    if row["verdict"] == EQUIVALENT:
        return (
            f"{setup} is equivalent to {baseline}, within {number(row['margin'])}: {mean} {size} "
            f"(adjusted {p_clause(row['p_equivalent_holm'])})."
        )
    if row["verdict"] == TOO_FEW:
        return f"There are too few trials to tell {baseline} from {setup}, whose {mean} is {size}."
    text = f"There is {NO_DIFFERENCE} between {baseline} and {setup}, whose {mean} is {size} ({p})."
    if row["trials_needed"] <= _MOST_TRIALS_TO_SUGGEST:
        text += f" A difference of that size needs about {row['trials_needed']:,.0f} trials."
    return text


def _bound(unclear: pd.DataFrame) -> str:
    """No detectable difference is not equality, so say how large a difference is possible."""
    largest = unclear[["difference_low", "difference_high"]].abs().to_numpy(float).max()
    if not largest > 0:
        return ""
    measure = unclear["measure"].iloc[0]
    return f" The trials leave room for a difference of up to {number(largest)} in mean {measure}."


def _without_success(run: Run) -> Iterator[str]:
    if not any(setup.scoring.success for setup in run.setups.values()):
        return
    means = summary(run)
    short = means[means.successes < means.trials]
    words = short["setup"].map(lambda name: run.setups[name].scoring.success)
    for word, rows in short.groupby(words, sort=False):
        counts = [
            f"{row['trials'] - row['successes']:,.0f} of {row['trials']:,} in “{row['setup']}”"
            for _, row in rows.iterrows()
        ]
        yield (
            f"Trials that were not {str(word).replace('_', ' ')}: {listed(counts)}. They stay in "
            "every figure."
        )
