"""Methods ranked over a study's groups, as in Demšar (2006): Friedman's and Nemenyi's tests."""

from __future__ import annotations

import itertools
import math

import numpy as np
import pandas as pd
from scipy import stats

from evoplay.errors import EvoplayError
from experiments.analysis.budgets import values_at
from experiments.analysis.difference import difference, holm, p_clause
from experiments.analysis.estimates import ALPHA
from experiments.analysis.methods import methods_of
from experiments.analysis.power import least_trials
from experiments.analysis.samples import Better, measures_for
from experiments.analysis.tables import MISSING, NO_DIFFERENCE
from experiments.analysis.ties import with_exact_ties
from experiments.store.run import Run
from experiments.wording import named

_MANY_GROUPS = 10  # From here on, nobody reads about each group.
_FEW_GROUPS = 5
FEWEST_GROUPS_RANKED = 3


def ranks(
    run: Run, column: str | None = None, better: Better | None = None, budget: float | None = None
) -> pd.DataFrame:
    losses, incomplete = _losses(run, column, better, budget)
    complete = _complete(losses)
    left_out = losses.columns.difference(complete.columns)
    return rank_table(complete).assign(left_out=named(left_out), ranked_last=named(incomplete))


def can_rank(run: Run, column: str | None = None) -> bool:
    losses, _ = _losses(run, column, None, None)
    return min(losses.dropna(axis="columns").shape) >= 2


def has_many_groups(run: Run) -> bool:
    """Whether there are more groups than a reader can follow, or than a setup has trials."""
    setups = run.setups.values()
    groups = len({setup.group for setup in setups if setup.baseline})
    trials = max(setup.trials for setup in setups)
    enough = FEWEST_GROUPS_RANKED if trials == 1 else min(max(trials, _FEW_GROUPS), _MANY_GROUPS)
    return groups >= enough


def groups_are_the_sample(run: Run) -> bool:
    """Whether the findings are about ranks over the groups, and not about trials within each."""
    return not run.looks and has_many_groups(run) and can_rank(run)


def compare_methods(
    run: Run, column: str | None = None, better: Better | None = None, budget: float | None = None
) -> pd.DataFrame:
    """Unlike in Nemenyi's test, no pair's p depends on how the other methods did."""
    losses = _complete(_losses(run, column, better, budget)[0])
    ranked, rows = group_ranks(losses), []
    known = losses.replace(math.inf, math.nan)  # A missing result counts against any verdict.
    for method, other in itertools.combinations(ranked.mean().sort_values(kind="stable").index, 2):
        found = difference(known[other], known[method], paired=True, test="rank")
        lead = ranked[other] - ranked[method]
        counts = {"wins": (lead > 0).sum(), "ties": (lead == 0).sum(), "losses": (lead < 0).sum()}
        verdict = "better" if found.direction > 0 else "worse"
        unclear = MISSING if found.missing else NO_DIFFERENCE
        rows.append(({"method": method, "other": other, **counts, "p": found.p}, verdict, unclear))
    adjusted = holm([row["p"] for row, *_ in rows])
    return pd.DataFrame(
        row | {"p_holm": p, "verdict": verdict if p <= ALPHA else unclear}
        for (row, verdict, unclear), p in zip(rows, adjusted, strict=True)
    )


def group_ranks(losses: pd.DataFrame) -> pd.DataFrame:
    """Each method's rank in each row. Ties share the mean of their ranks."""
    tied = np.apply_along_axis(with_exact_ties, 1, losses.to_numpy(float))
    return pd.DataFrame(tied, losses.index, losses.columns).rank(axis="columns")


def rank_table(losses: pd.DataFrame) -> pd.DataFrame:
    """From a row for each group and a column for each method, in which lower is better."""
    ranked = group_ranks(losses)
    test = _sign_test if len(losses.columns) == 2 else _friedman_and_nemenyi
    statistic, p, critical_difference = test(ranked.to_numpy())
    table = ranked.mean().sort_values(kind="stable").rename_axis("method")
    return table.reset_index(name="mean_rank").assign(
        groups=len(losses),
        friedman_statistic=statistic,
        friedman_p=p,
        critical_difference=critical_difference,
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
    test = "The sign test" if len(table) == 2 else "Friedman's test"
    text = f"{test} over {row['groups']:,} groups gives {p_clause(row['friedman_p'])}"
    apart = f"{row['critical_difference']:.2f} or more apart"
    if row["friedman_p"] > ALPHA:
        text += ", so the ranks do not tell the methods apart."
    elif len(table) == 2:
        text += ", so the two methods differ."
    elif cliques(table) == [list(table["method"])]:
        text += (
            ", so the methods are not all alike. Nemenyi's test cannot say which differ, since no "
            f"two mean ranks are {apart}."
        )
    else:
        text += f". By Nemenyi's test, methods differ if their mean ranks are {apart}."
    if row["groups"] < _FEW_GROUPS:
        text += " With so few groups, its p is rough and it can detect little."
    if row.get("ranked_last"):
        text += f" Ranked last because some trials have no result: {row['ranked_last']}."
    if row.get("left_out"):
        text += f" Left out, since some group has no result for them: {row['left_out']}."
    return text


def _losses(
    run: Run, column: str | None, better: Better | None, budget: float | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table for `rank_table`, and the setups that it puts last for their missing results."""
    values, measures = values_at(run, column, budget), measures_for(run, column, better)
    methods, finished = methods_of(list(run.setups.values())), set(run.finished["setup"])
    groups, incomplete = dict[str, dict[str, float]](), []
    for name, measure in measures.items():
        own, setup = values[name].to_numpy(), run.setups[name]
        missing = np.isnan(own)
        is_expected = budget is None and measure.column == setup.headline.column
        if not len(own) or (missing.all() and name in finished and not is_expected):
            continue  # It has no trial yet, or no such column.
        with np.errstate(invalid="ignore"):
            loss = own.mean() if measure.better == "lower" else -own.mean()
        if missing.any():  # The mean of the others would reward failing on bad runs.
            loss = math.inf
            incomplete.append(name)
        groups.setdefault(setup.group, {})[methods[name]] = loss
    table = pd.DataFrame(list(groups.values()), list(groups))
    return table[table.count(axis="columns") > 1].dropna(axis="columns", how="all"), incomplete


def _complete(losses: pd.DataFrame) -> pd.DataFrame:
    """The methods that every group has."""
    complete = losses.dropna(axis="columns")
    if len(complete) < 2:
        raise EvoplayError(
            "ranks need results in at least two groups; split the setups by `group` or `group_by`"
        )
    if len(complete.columns) < 2:
        raise EvoplayError(
            "ranks need at least two methods with results in every group; the groups have "
            + named(losses.columns)
        )
    return complete


def _friedman_and_nemenyi(ranked: np.ndarray) -> tuple[float, float, float]:
    """The statistic, its p, and the critical difference."""
    groups, methods = ranked.shape
    statistic, p = stats.friedmanchisquare(*ranked.T) if np.ptp(ranked) else (0, 1)
    q = float(stats.studentized_range.ppf(1 - ALPHA, methods, np.inf)) / math.sqrt(2)
    return float(statistic), float(p), q * math.sqrt(methods * (methods + 1) / (6 * groups))


def _sign_test(ranked: np.ndarray) -> tuple[float, float, float]:
    """The same for two methods, whose mean ranks are (wins - losses) / groups apart."""
    wins, losses = (int(np.sum(ranked[:, 0] == rank)) for rank in (1, 2))
    untied = wins + losses
    p_by_losses = np.minimum(1, 2 * stats.binom.cdf(np.arange(untied + 1), untied, 0.5))
    most_losses = int(np.sum(p_by_losses <= ALPHA)) - 1
    lead = untied - 2 * most_losses if most_losses >= 0 else least_trials(1, paired=True)
    statistic = (wins - losses) ** 2 / max(untied, 1)
    # Subtracting half a win keeps rounding from hiding a lead that is just large enough.
    return statistic, float(p_by_losses[min(wins, losses)]), (lead - 0.5) / len(ranked)
