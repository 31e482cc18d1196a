"""The parts of a report that compare methods over the groups."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments import plots
from experiments.analysis.difference import p_text
from experiments.analysis.estimates import Estimate
from experiments.analysis.findings import measure_text
from experiments.analysis.methods import methods_of
from experiments.analysis.ranks import FEWEST_GROUPS_RANKED, can_rank, group_ranks, ranks_text
from experiments.analysis.samples import final_values, measures_for
from experiments.report.blocks import Block, Chart, Table, Text
from experiments.report.tables import ranks_frame
from experiments.store.plain import slug_of
from experiments.store.run import Run
from experiments.wording import SMALLEST_WITHOUT_EXPONENT, decimals, listed, number

_MOST_METHODS_PAIRED = 20
_MOST_DECIMALS = 8


def ranking(run: Run, column: str | None = None) -> Iterator[Block]:
    if not can_rank(run, column):
        return
    if (table := run.ranks(column))["groups"].iloc[0] < FEWEST_GROUPS_RANKED:
        return
    yield Text(ranks_text(table))
    caption = (
        "The methods' mean ranks over the groups. A thick bar joins methods that are not told "
        "apart, and CD is the critical difference."
    )
    figure = plots.critical_difference(run, column)
    yield Chart(_name("critical-difference", column), caption, figure)
    caption = f"Mean ranks, where 1 is best. {ranks_text(table)}"
    yield Table(_name("ranks", column), caption, ranks_frame(table), table)


def method_pairs(run: Run) -> Iterator[Block]:
    if len(run.ranks()) > _MOST_METHODS_PAIRED:
        yield Text("There are too many pairs to show. In Python, run.compare_methods() has them.")
        return
    table = run.compare_methods()
    caption = (
        "The groups in which a method's mean wins, ties and loses against another's, with "
        "Wilcoxon's signed-rank test over the groups. Unlike the ranks, it weighs the sizes of the "
        "differences, so it suits a measure that has one scale in all groups."
    )
    if len(table) > 1:
        caption += (
            f" Holm's method adjusts for all {len(table):,} pairs. The findings rest on Nemenyi's "
            "test, which can differ from this one."
        )
    frame = table[["method", "verdict", "other", "wins", "ties", "losses"]].rename(
        columns=str.title
    )
    frame["p"], frame["Adjusted p"] = table["p"].map(p_text), table["p_holm"].map(p_text)
    yield Table("pairs", caption, frame, table)


def group_means(run: Run, column: str | None = None) -> Table:
    """The table of a paper: a row for each group, and a column for each method."""
    values, measures = final_values(run, column), measures_for(run, column, None)
    methods = methods_of(list(run.setups.values()))
    rows, signs = dict[str, dict[str, float]](), {}
    for name, measure in measures.items():
        group = run.setups[name].group
        rows.setdefault(group, {})[methods[name]] = values[name].mean(skipna=False)
        signs[group] = 1 if measure.better == "lower" else -1
    means = pd.DataFrame(list(rows.values()), list(rows))
    ranked = group_ranks(means.mul(list(signs.values()), axis="index"))
    best = np.argwhere(ranked.eq(ranked.min(axis="columns"), axis="index"))
    frame = pd.DataFrame(map(_formatted, means.to_numpy()), columns=means.columns)
    data = means.reset_index(drop=True)
    heading, groups = _without_shared_key(list(rows))
    while heading in means:
        heading += " "
    for each in (frame, data):
        each.insert(0, heading, groups)
    caption = (
        f"Each method's {listed(dict.fromkeys(map(measure_text, measures.values())), 'or')} in "
        "each group. The best of a row is marked, whether or not its lead is significant."
    )
    if means.isna().any(axis=None):
        caption += " A dash stands where results are missing."
    marked = {(int(row), int(place) + 1) for row, place in best}
    return Table(_name("means", column), caption, frame, data, marked)


def _formatted(means: np.ndarray) -> list[str]:
    """One group's means to three significant digits, or more where those would all be equal."""
    sizes = np.abs(finite := np.unique(means[np.isfinite(means)]))
    if (finite % 1 == 0).all() or sizes.min() <= max(sizes.max() / 100, SMALLEST_WITHOUT_EXPONENT):
        return list(map(number, means))
    digits = decimals(sizes.min() / 10)
    while len(finite) > 1 and not np.ptp(finite.round(digits)) and digits < _MOST_DECIMALS:
        digits += 1
    return [Estimate(each).text(f",.{digits}f") for each in means]


def _without_shared_key(groups: list[str]) -> tuple[str, list[str]]:
    """`dataset=iris` becomes `iris`, under the heading `dataset`."""
    found = [re.fullmatch(r"([^=]+)=([^=]*)", each) for each in groups]
    keys = {each[1] if each else None for each in found}
    if len(keys) == 1 and (key := keys.pop()):
        return key, [each[2] for each in found if each]
    return "Group", groups


def _name(stem: str, column: str | None) -> str:
    return f"{stem}-{slug_of(column)}" if column else stem
