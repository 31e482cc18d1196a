"""Methods ranked over a study's groups, as in Demšar (2006): Friedman's and Nemenyi's tests."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from scipy import stats

from evoplay.errors import EvoplayError
from experiments.analysis.budgets import values_at
from experiments.analysis.estimates import ALPHA
from experiments.analysis.methods import methods_of
from experiments.analysis.samples import Better, check_column, measures_for
from experiments.analysis.words import named, p_clause
from experiments.store.run import Run


def ranks(
    run: Run, column: str | None = None, better: Better | None = None, budget: float | None = None
) -> pd.DataFrame:
    losses = _losses(run, column, better, budget)
    complete = losses.dropna(axis="columns")
    if len(complete) < 2:
        raise EvoplayError(
            "ranks need results in at least two groups; part the setups with `group` or `group_by`"
        )
    if len(complete.columns) < 2:
        raise EvoplayError(
            "ranks need at least two methods with results in every group; the groups have "
            + named(losses.columns)
        )
    return rank_table(complete).assign(left_out=named(losses.columns.difference(complete.columns)))


def can_rank(run: Run) -> bool:
    return min(_losses(run, None, None, None).dropna(axis="columns").shape) >= 2


def rank_table(losses: pd.DataFrame) -> pd.DataFrame:
    """From a row for each group and a column for each method, in which lower is better."""
    groups, methods = losses.shape
    ranked = losses.rank(axis="columns")
    statistic, p = _friedman(ranked.to_numpy())
    q = float(stats.studentized_range.ppf(1 - ALPHA, methods, np.inf)) / math.sqrt(2)
    table = ranked.mean().sort_values(kind="stable").rename_axis("method")
    return table.reset_index(name="mean_rank").assign(
        groups=groups,
        friedman_statistic=statistic,
        friedman_p=p,
        critical_difference=q * math.sqrt(methods * (methods + 1) / (6 * groups)),
    )


def cliques(table: pd.DataFrame) -> list[list[str]]:
    """The bars of a critical-difference diagram: runs of methods that are not told apart."""
    methods, mean_ranks = list(table["method"]), table["mean_rank"].to_numpy()
    if table["friedman_p"].iloc[0] > ALPHA:
        return [methods]
    ends = np.searchsorted(mean_ranks, mean_ranks + table["critical_difference"].iloc[0])
    return [
        methods[start:end]
        for start, end in enumerate(ends)
        if end - start > 1 and (start == 0 or end > ends[start - 1])
    ]


def ranks_text(table: pd.DataFrame) -> str:
    row = table.iloc[0]
    text = f"Friedman's test over {row['groups']:,} groups gives {p_clause(row['friedman_p'])}"
    if row["friedman_p"] > ALPHA:
        text += ", so the ranks do not tell the methods apart."
    else:
        text += (
            f". By Nemenyi's test, methods differ if their mean ranks are "
            f"{row['critical_difference']:.2f} or more apart."
        )
    if row["groups"] < 5:
        text += " With so few groups, its p is rough and it can detect little."
    if row.get("left_out"):
        text += f" Left out, since some group has no result for them: {row['left_out']}."
    return text


def _losses(
    run: Run, column: str | None, better: Better | None, budget: float | None
) -> pd.DataFrame:
    check_column(run, column, run.finished if budget is None else run.generations)
    measures, values = measures_for(run, column, better), values_at(run, column, budget)
    methods, groups = methods_of(list(run.setups.values())), dict[str, dict[str, float]]()
    for name, measure in measures.items():
        mean = float(f"{values[name].mean():.12g}")  # Rounding errors must not break ties.
        loss = mean if measure.better == "lower" else -mean
        groups.setdefault(run.setups[name].group, {})[methods[name]] = loss
    table = pd.DataFrame(list(groups.values()))
    return table[table.count(axis="columns") > 1].dropna(axis="columns", how="all")


def _friedman(ranked: np.ndarray) -> tuple[float, float]:
    if not np.ptp(ranked):
        return 0.0, 1.0
    if ranked.shape[1] > 2:
        statistic, p = stats.friedmanchisquare(*ranked.T)
        return float(statistic), float(p)
    # For two methods it is the sign test, which SciPy has under another name.
    wins, losses = (int(np.sum(ranked[:, 0] == rank)) for rank in (1, 2))
    p = stats.binomtest(wins, wins + losses).pvalue
    return (wins - losses) ** 2 / (wins + losses), float(p)
