"""What a run shows, in plain sentences that claim no more than its tests do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from experiments.analysis.answer import Verdicts, answer, mean_text, standing, verdicts_of
from experiments.analysis.best_settings import FEWEST_CELLS, settings_findings
from experiments.analysis.checks import incomplete
from experiments.analysis.difference import TEST_NAMES, p_clause
from experiments.analysis.estimates import ALPHA
from experiments.analysis.general import general_findings, general_ranks
from experiments.analysis.looks import SHAPE
from experiments.analysis.methods import methods_of
from experiments.analysis.ranks import compare_methods, ranks, ranks_text
from experiments.analysis.tables import (
    EQUIVALENT,
    MISSING,
    NO_DIFFERENCE,
    NO_TRIALS,
    NOT_FINITE,
    TOO_FEW,
    estimate_in,
    most_telling,
    summary,
)
from experiments.results import Measure
from experiments.store.run import Run
from experiments.wording import counted, listed, number, span

_MOST_SENTENCES = 16
_MOST_METHODS = 12
_MOST_TRIALS_TO_SUGGEST = 1_000
_WHY_NO_VERDICT = {
    NOT_FINITE: "Infinite values prevent a comparison of the means of {} and {}.",
    MISSING: (
        "There is no verdict between {} and {}: some trials have no result, and the rest show no "
        "difference that would hold however those had ended. Make every trial give a result, even "
        "a bad one."
    ),
    NO_TRIALS: "No results allow a comparison of {} with {}.",
}
_VERBS = {
    "better": "is better than",
    "worse": "is worse than",
    EQUIVALENT: "is equivalent to",
    NO_DIFFERENCE: f"shows {NO_DIFFERENCE} from",
    TOO_FEW: f"has {TOO_FEW} for a verdict against",
}


def findings(run: Run) -> list[str]:
    found = verdicts_of(run)
    sentences = [answer(run, found), *incomplete(run)]
    if not len(run.finished):
        return sentences
    if found:
        sentences += [each for each in verdict_sentences(run, found) if each not in sentences[0]]
    return sentences + notes(run, found)


def notes(run: Run, found: Verdicts | None) -> list[str]:
    """What the verdicts do not say. Without them, the methods are ranked over groups."""
    if found is None:
        sentences = list(_over_groups(run))
    else:
        sentences = [*_stopped(run, found.compared), *general_findings(run, found.general)]
    return [*sentences, *settings_findings(run), *cautions(run)]


def cautions(run: Run) -> list[str]:
    """The sentences that must stand beside the figures."""
    fixed = dict.fromkeys(setup.scoring.note for setup in run.setups.values())
    return [*_without_success(run), *filter(None, fixed)]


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
        baselines = {methods[s.baseline] for s in run.setups.values() if s.baseline}
        if len(baselines) == 1 and (baseline := baselines.pop()) != best and baseline in mean_ranks:
            yield standing(f"The baseline “{baseline}”", baseline, table)
    yield from general_ranks(run)


def measure_text(measure: Measure) -> str:
    return f"mean {measure.label} ({measure.better} is better)"


def _two_methods(row: Any) -> str:
    found = f"“{row['method']}” {row['verdict']}" if row["p"] <= ALPHA else NO_DIFFERENCE
    if row["verdict"] == MISSING:
        found += " that holds with the missing results counted against it"
    return (
        f"“{row['method']}” beats “{row['other']}” in {counted(row['wins'], 'group')}, ties in "
        f"{row['ties']:,} and loses in {row['losses']:,}. Wilcoxon's signed-rank test, which also "
        f"weighs the sizes of the differences, finds {found} ({p_clause(row['p'])})."
    )


def _stopped(run: Run, compared: pd.DataFrame) -> Iterator[str]:
    if run.looks and len(compared) and not run.missing:
        settled = compared["verdict"].isin(["better", "worse", EQUIVALENT]).sum()
        yield (
            f"Settled: {settled} of {counted(len(compared), 'comparison')}, with "
            f"{span(compared['compared_trials'])} trials each, of at most {run.looks[-1]:,}."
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
    sentences.append(
        "A verdict needs an adjusted p of at most 0.05, and each interval is widened to match."
    )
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
            "Hall's correction for skewness."
        )
    return " ".join(sentences)


def verdict_sentences(run: Run, found: Verdicts) -> list[str]:
    """One for each row of `verdicts`, or for the most telling of many."""
    table, general = found.table, found.general.set_index("setup")
    # A large grid's cells say little one by one. `settings_findings` speaks of the whole grid.
    is_grid = sum(bool(setup.grid) for setup in run.setups.values()) > 2 * FEWEST_CELLS
    shown = table.loc[most_telling(table, FEWEST_CELLS if is_grid else _MOST_SENTENCES)]
    sentences = []
    for _, row in shown.iterrows():
        if pd.notna(row["baseline"]):
            second = (
                _second_verdict(general.loc[row["setup"]]) if row["setup"] in general.index else ""
            )
            sentences.append(_verdict_text(row, run.margin or math.nan) + second)
        elif row["trials"]:
            sentences.append(mean_text(row))
    if len(table) > len(shown):
        sentences.append(f"The tables have {counted(len(table) - len(shown), 'more setup')}.")
    return sentences


def _verdict_text(row: Any, margin: float) -> str:
    setup, baseline, verdict = f"“{row['setup']}”", f"“{row['baseline']}”", row["verdict"]
    if sentence := _WHY_NO_VERDICT.get(verdict):
        return sentence.format(baseline, setup)
    gap, p = estimate_in(row, "difference"), f"adjusted {p_clause(row['p_holm'])}"
    form = row["difference_form"]
    size, after = f"a difference of {gap.text(form)}", ""
    if verdict in ("better", "worse"):
        size = f"higher by {gap.text(form)}" if gap.value > 0 else f"lower by {(-gap).text(form)}"
        if missing := int(row["missing"]):
            p += f", with {counted(missing, 'missing result')} counted against this verdict"
        if row.get("equivalent"):
            after = f" That is within the margin of {number(margin)}."
    elif verdict == EQUIVALENT:
        baseline += f", within {number(margin)}"
        p = f"adjusted {p_clause(row['p_equivalent_holm'])}"
    elif verdict == NO_DIFFERENCE and row["trials_needed"] <= _MOST_TRIALS_TO_SUGGEST:
        after = f" A difference of that size needs about {row['trials_needed']:,.0f} trials."
    figure = f"mean {row['measure']} {row['mean']:{row['mean_form']}}"
    return f"{setup} {_VERBS[verdict]} {baseline}: {figure}, {size} ({p}).{after}"


def _second_verdict(row: Any) -> str:
    return f" By {row['measure']}: {row['verdict']}, {estimate_in(row, 'difference')}."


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
