"""The general measure's verdicts, beside those of a headline that may flatter a specialist."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from experiments.analysis.estimates import ALPHA
from experiments.analysis.ranks import can_rank, ranks, ranks_text
from experiments.analysis.tables import EQUIVALENT, NO_DIFFERENCE, compare, estimate_in, summary
from experiments.results import Measure
from experiments.store.run import Run
from experiments.wording import listed, named

_MOST_GROUPS = 12
_MOST_NAMED = 12
_CLEAR = ("better", "worse")
_NOT_CLEAR = (NO_DIFFERENCE, EQUIVALENT)


def second_opinion(run: Run) -> Measure | None:
    """The general measure, unless it is every setup's headline."""
    found = (s.scoring.general for s in run.setups.values() if not s.headline.is_general)
    return next((each for each in found if each and each.column in run.finished), None)


def general_comparisons(run: Run, headlines: pd.DataFrame) -> pd.DataFrame:
    """For the rows of `headlines` whose measure is another: the comparison by the general one."""
    if headlines.empty or (measure := second_opinion(run)) is None:
        return headlines.iloc[:0]
    others = headlines[headlines["measure"] != measure.label].set_index("setup")
    table = compare(run, measure.column)
    table = table[table["setup"].isin(others.index)]
    return table.join(others["verdict"].rename("headline_verdict"), on="setup")


def general_findings(run: Run, table: pd.DataFrame) -> Iterator[str]:
    """Each baseline's general score, and where `general_comparisons` disagree with the headline."""
    if (measure := second_opinion(run)) is None:
        return
    means = summary(run, measure.column)
    baselines = [s.name for s in run.setups.values() if not (s.baseline or s.headline.is_general)]
    rows = means[means["setup"].isin(baselines) & means["mean"].notna()]
    for _, row in rows.head(_MOST_GROUPS).iterrows():
        mean = estimate_in(row, "mean")
        yield f"By {measure.label}, “{row['setup']}” has {mean}{start_text(row)}."
    if differing := [row["setup"] for _, row in table.iterrows() if _disagree(row)]:
        yield (
            f"The two measures disagree on {named(differing, most=_MOST_NAMED)}. The "
            f"{measure.label} is the better guide to play against other opponents."
        )


def start_text(row: Any) -> str:
    """The end of a sentence about a row of `summary`."""
    return "" if pd.isna(row["start"]) else f", from {estimate_in(row, 'start')} in generation 0"


def _disagree(row: Any) -> bool:
    verdicts = {row["verdict"], row["headline_verdict"]}
    both_given = verdicts <= {*_CLEAR, *_NOT_CLEAR}
    return both_given and len(verdicts) == 2 and not verdicts.isdisjoint(_CLEAR)


def general_ranks(run: Run) -> Iterator[str]:
    """The same, for findings that rank methods over the groups."""
    if (measure := second_opinion(run)) is None or not can_rank(run, measure.column):
        return
    table = ranks(run, measure.column)
    order = (f"“{row['method']}” ({row['mean_rank']:.2f})" for _, row in table.iterrows())
    yield (
        f"By {measure.label}, the mean ranks are {listed(order, most=_MOST_NAMED)}. "
        f"{ranks_text(table)}"
    )
    headline, general = _clear_leads(ranks(run)), _clear_leads(table)
    sides = {"the headline": headline - general, measure.label: general - headline}
    alone = [
        f"Only by {name} does {listed((f'“{a}” beat “{b}”' for a, b in sorted(pairs)))}."
        for name, pairs in sides.items()
        if pairs
    ]
    if alone:
        yield " ".join(["The two measures disagree.", *alone])


def _clear_leads(table: pd.DataFrame) -> set[tuple[str, str]]:
    if table["friedman_p"].iloc[0] > ALPHA:
        return set()
    rank = dict(zip(table["method"], table["mean_rank"], strict=True))
    gap = table["critical_difference"].iloc[0]
    return {(one, other) for one in rank for other in rank if rank[other] - rank[one] >= gap}
