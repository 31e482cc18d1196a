"""A study's answer, in a sentence or two."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from experiments.analysis.estimates import ALPHA
from experiments.analysis.general import general_comparisons, start_text
from experiments.analysis.methods import methods_of
from experiments.analysis.power import least_trials
from experiments.analysis.ranks import groups_are_the_sample, ranks
from experiments.analysis.tables import EQUIVALENT, TESTED, TOO_FEW, estimate_in, gains, verdicts
from experiments.store.run import Run
from experiments.wording import counted, named, number

_MOST_NAMED = 5
_MOST_ALONE = 3


class Verdicts(NamedTuple):
    """The tables behind an answer. They take all the tests to make, so make them once."""

    table: pd.DataFrame
    """From `verdicts`."""
    compared: pd.DataFrame
    """Its rows that have a baseline."""
    general: pd.DataFrame
    """Their `general_comparisons`."""


def verdicts_of(run: Run) -> Verdicts | None:
    """None if no trial has finished, or the methods are ranked over groups."""
    if not len(run.finished) or groups_are_the_sample(run):
        return None
    table = verdicts(run)
    compared = table[table["baseline"].notna()]
    return Verdicts(table, compared, general_comparisons(run, compared))


def answer(run: Run, found: Verdicts | None) -> str:
    if not len(run.finished):
        return "No trial has finished, so there is no answer."
    if found is None:
        sentences = [_by_ranks(ranks(run))]
    else:
        sentences = list(_by_verdicts(run, found) if len(found.compared) else _alone(found.table))
    return " ".join(sentences + ["The run is unfinished, so this may change."] * bool(run.missing))


def _by_ranks(table: pd.DataFrame) -> str:
    first = table.iloc[0]
    if (tied := table["method"][table["mean_rank"] == first["mean_rank"]]).size > 1:
        return f"Over {first['groups']:,} groups, {named(tied)} share the best mean rank."
    text = f"Over {first['groups']:,} groups, “{first['method']}” has the best mean rank"
    if first["friedman_p"] > ALPHA:
        return f"{text}, but the ranks do not tell the methods apart."
    return f"{text}. {standing('It', first['method'], table)}"


def standing(subject: str, method: str, table: pd.DataFrame) -> str:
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
        f"{text} {named(leads.index[which], word, 12)}"
        for text, which, word in parts
        if which.any()
    ]
    return f"{subject} {'. It '.join(clauses)}."


def _alone(table: pd.DataFrame) -> Iterator[str]:
    rows = table[table["trials"] > 0]
    if len(rows) > _MOST_ALONE:
        yield f"The study measures {len(rows):,} setups, and compares none of them."
    else:
        yield from (mean_text(row) for _, row in rows.iterrows())


def mean_text(row: Any) -> str:
    """A row of `verdicts` by itself."""
    subject = f"{'The baseline ' * (row['verdict'] == 'baseline')}“{row['setup']}”"
    mean, trials = estimate_in(row, "mean").text(row["mean_form"]), counted(row["trials"], "trial")
    return f"{subject}: mean {row['measure']} {mean} in {trials}{start_text(row)}."


def _by_verdicts(run: Run, found: Verdicts) -> Iterator[str]:
    table, compared, general = found
    if (compared["verdict"] == TOO_FEW).all():
        least = least_trials(len(compared), paired=bool(compared["paired"].any()))
        yield (
            "There are too few trials for any result to be significant: with "
            f"{counted(len(compared), 'comparison')}, that takes at least {least} trials a setup."
        )
    else:
        is_tested = compared["verdict"].isin(TESTED)
        if is_tested.any():
            yield _verdicts_text(run, compared[is_tested])
        for verdict, rows in compared[~is_tested].groupby("verdict"):
            yield f"There is no verdict on {named(rows['setup'], 'or', _MOST_NAMED)}: {verdict}."
    if table["group"].nunique() == 1 and compared["verdict"].isin([*TESTED, TOO_FEW]).all():
        yield from _best(table)
    if len(general):
        first, second = (general[each] == "better" for each in ("headline_verdict", "verdict"))
        others = {"not detectably better": first & ~second, "better": second & ~first}
        for text, which in others.items():
            if names := list(general["setup"][which]):
                yield f"By {general['measure'].iloc[0]}, {_are(names, text)}."


def _verdicts_text(run: Run, compared: pd.DataFrame) -> str:
    (baseline, names), verdict = _short_names(run, compared), compared["verdict"]
    better, worse = (list(names[verdict == each].unique()) for each in ("better", "worse"))
    only = f"“{names.iloc[0]}” is" if names.nunique() == 1 else ""
    if (verdict == EQUIVALENT).all():
        margin = number(run.margin or 0)
        return f"{_are(list(names.unique()), EQUIVALENT)} to {baseline}, within {margin}."
    if only and not better:
        return f"{only} {'worse' if worse else 'not detectably better or worse'} than {baseline}."
    if not (better or worse):
        return f"No setup is detectably better or worse than {baseline}."
    first = _are(better, "better") if better else "No setup is detectably better"
    return f"{first} than {baseline}." + (f" {_are(worse, 'worse')}." if worse else "")


def _short_names(run: Run, compared: pd.DataFrame) -> tuple[str, pd.Series]:
    """Of the baselines and the setups. A method with one verdict in every group is named once."""
    baselines, methods = compared["baseline"], methods_of(list(run.setups.values()))
    if baselines.nunique() == 1:
        return f"the baseline “{baselines.iloc[0]}”", compared["setup"]
    first, *others = baselines.map(methods).unique()
    if others or first in run.setups:
        return "the baseline of the same group", compared["setup"]
    own = compared["setup"].map(methods)
    agree = compared["verdict"].groupby(own).transform("nunique") == 1
    return f"the baseline “{first}”", own.where(agree, compared["setup"])


def _are(names: list[str], text: str) -> str:
    return f"{named(names, most=_MOST_NAMED)} {'is' if len(names) == 1 else 'are'} {text}"


def _best(table: pd.DataFrame) -> Iterator[str]:
    """Of one group. Nothing if two share the best mean, or the paired trials favour another."""
    lower = table["better"].dropna().iloc[0] == "lower"
    ranked = table.sort_values("mean", ascending=lower)
    best, second = ranked.iloc[0], ranked.iloc[1]
    baseline, form = table[table["baseline"].isna()].iloc[0], best["mean_form"]
    leader = table["setup"].iloc[gains(table).fillna(0).argmax()]
    if best["mean"] == second["mean"] or best["setup"] != leader:
        return
    figure = f"has the best mean {best['measure']}: {best['mean']:{form}}"
    if best["setup"] == baseline["setup"]:
        yield f"The baseline {figure}, against {second['mean']:{form}} for “{second['setup']}”."
    else:
        luck = "" if best["verdict"] == "better" else ", a lead that may be chance"
        yield f"“{best['setup']}” {figure}, against the baseline's {baseline['mean']:{form}}{luck}."
