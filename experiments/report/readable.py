"""The statistics as tables for people: the page and the terminal show the same ones."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from experiments.analysis.estimates import Estimate, decimals
from experiments.analysis.findings import p_text
from experiments.analysis.tables import estimate_in
from experiments.store.run import Run

_PLAIN = (1e-4, 1e9)  # A column whose largest number lies outside these is given with exponents.


def summaries(run: Run, summary: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """A readable table and its numbers for each measure, since measures are not ranked together."""
    return [(_summary(run, rows), rows) for _, rows in summary.groupby("measure", sort=False)]


def comparisons(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Setup": list(table["setup"]),
        "Verdict": list(table["verdict"]),
        "Baseline": list(table["baseline"]),
        "Mean difference": in_one_format(_estimates(table, "difference")),
        "Chance of doing better": [each.as_percent() for each in _estimates(table, "superiority")],
        "p": list(map(p_text, table["p"])),
        "Adjusted p": list(map(p_text, table["p_holm"])),
        "Trials": numbers(table["trials"]),
    }
    if np.isfinite(needed := table["trials_needed"].astype(float)).any():
        columns["Trials needed"] = numbers(needed.where(np.isfinite(needed)))
    if not table["paired"].all():
        columns["Test"] = ["paired" if each else "unpaired" for each in table["paired"]]
    return pd.DataFrame(columns)


def in_one_format(estimates: Sequence[Estimate]) -> list[str]:
    """For a column: all with the decimals that the narrowest interval deserves."""
    values = [each.value for each in estimates if math.isfinite(each.value)]
    bounded = [each for each in estimates if each.low < each.high]
    largest = max(map(abs, [*values, *(each.high - each.low for each in bounded)]), default=0)
    digits = max((each.digits for each in bounded), default=0)
    if not digits and not all(float(value).is_integer() for value in values):
        smallest = min(abs(value) for value in values if value)
        plain = max(decimals(largest / 10), min(decimals(smallest), decimals(largest) + 2))
        digits = int(largest < 100) if bounded else plain
    form = f"z,.{digits}f" if not largest or _PLAIN[0] <= largest < _PLAIN[1] else "z.2e"
    return [_text(each, form) for each in estimates]


def numbers(values: Iterable[float]) -> list[str]:
    return in_one_format([Estimate(float(each)) for each in values])


def _text(estimate: Estimate, form: str) -> str:
    if math.isnan(estimate.value):
        return "–"
    bounds = f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return f"{estimate.value:{form}}{bounds if estimate.low < estimate.high else ''}"


def _estimates(table: pd.DataFrame, name: str) -> list[Estimate]:
    return [estimate_in(row, name) for _, row in table.iterrows()]


def _summary(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    # The measure's columns share one format, since the reader compares them.
    names = {"mean": f"Mean {table['measure'].iloc[0]}", "median": "Median"}
    if table["start"].notna().any():
        names["start"] = "Generation 0"
    texts = iter(in_one_format([each for name in names for each in _estimates(table, name)]))
    frame = pd.DataFrame({"Setup": list(table["setup"]), "Trials": numbers(table["trials"])})
    if table["failed"].any():
        frame["Failed"] = numbers(table["failed"])
    for heading in names.values():
        frame[heading] = [next(texts) for _ in range(len(table))]
    if success := run.setups[table["setup"].iloc[0]].scoring.success:
        frame[_heading(success)] = [each.as_percent() for each in _estimates(table, "success_rate")]
    if table["cost"].notna().any():
        frame[_heading(table["cost_unit"].iloc[0])] = numbers(table["cost"])
    return frame.assign(Seconds=numbers(table["trial_seconds"]))


def _heading(column: str) -> str:
    return column.replace("_", " ").capitalize()
