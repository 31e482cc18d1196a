"""Findings about settings: what a tuning chose, a grid's best cell, and which settings matter."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from experiments.analysis.estimates import ALPHA
from experiments.analysis.importance import grids_of, importance
from experiments.analysis.samples import as_numbers, final_values
from experiments.analysis.tables import estimate_in, summary
from experiments.store.plain import label
from experiments.store.run import Run
from experiments.store.tables import failures_in, tuning_column, tuning_measure
from experiments.wording import counted, listed, named, number

FEWEST_CELLS = 4
"""A smaller grid is read from its comparisons."""

_MOST_SETUPS = 6
_LONGEST_ERROR = 120


def choices(run: Run) -> pd.DataFrame:
    """A row for each setup whose tuning has ended: its `values`, and its mean in the tuning."""
    rows = []
    for name, search in run.searches.items():
        own = run.tuning[run.tuning["setup"] == name]
        if (chosen := own[own["chosen"]]).empty:
            continue
        first = chosen.iloc[0]
        values = {key: first[tuning_column(key, run.searches)] for key in search.settings["ranges"]}
        rows.append(
            {
                "setup": name,
                "values": {key: _text(each) for key, each in values.items() if not pd.isna(each)},
                "tuned": as_numbers(chosen[tuning_measure(search)]).mean(),
                "tuned_trials": len(chosen),
                "configurations": own["configuration"].nunique(),
                "failed": int(own[tuning_measure(search)].isna().sum()),
            }
        )
    return pd.DataFrame(
        rows, columns=["setup", "values", "tuned", "tuned_trials", "configurations", "failed"]
    )


def confirmed(run: Run) -> pd.DataFrame:
    """The tuned setups' rows of a summary, each by the measure that tuned it."""
    columns = {name: search.headline.column for name, search in run.searches.items()}
    tables = {each: summary(run, each).set_index("setup") for each in set(columns.values())}
    return pd.DataFrame([tables[column].loc[name] for name, column in columns.items()])


def settings_findings(run: Run) -> Iterator[str]:
    if not (run.searches or grids_of(run)):
        return
    effects, means = importance(run), summary(run).set_index("setup", drop=False)
    of_ranges, of_grids = (effects[effects["source"] == each] for each in ("ranges", "grid"))
    fresh = confirmed(run)
    for row in choices(run).head(_MOST_SETUPS).to_dict("records"):
        name, budget = row["setup"], run.searches[row["setup"]].trials
        own_effects = of_ranges[of_ranges["setup"] == name]
        values = listed((f"{key} = {each}" for key, each in row["values"].items()), most=12)
        measure = fresh.loc[name, "measure"]
        mean = "mean" if measure == means.loc[name, "measure"] else f"mean {measure}"
        yield (
            f"“{name}” was tuned on {counted(budget, 'trial')}, which chose {values}. Its {mean} "
            f"was {number(row['tuned'])} there, and {estimate_in(fresh.loc[name], 'mean')} on "
            f"fresh seeds.{_failures(run, name, row['failed'])}{_what_matters(own_effects)}"
        )
    if run.searches and (untuned := [name for name in run.setups if name not in run.searches]):
        yield f"Not tuned: {named(untuned)}."
    for family, cells in list(grids_of(run).items())[:_MOST_SETUPS]:
        own = means.loc[[each.name for each in cells]].query("-inf < mean < inf")
        if len(own) >= FEWEST_CELLS and len(rows := of_grids[of_grids["setup"] == family]):
            subject = f"the grid of “{family}”" if family else "the grid"
            best = (
                _best_cell(run, own, cells[0].headline.better)
                if own["group"].nunique() == 1
                else ""
            )
            yield f"In {subject}:{best}{_what_matters(rows)}"


def _failures(run: Run, setup: str, count: int) -> str:
    errors = failures_in(run.tuning[run.tuning["setup"] == setup])
    first = f" (the first: {errors.iloc[0][:_LONGEST_ERROR]})" if len(errors) else ""
    return f" {count:,} of the tuning trials gave no result{first}." if count else ""


def _best_cell(run: Run, cells: pd.DataFrame, better: str) -> str:
    """Cells may have stopped at different looks, so each is set against one with all the seeds."""
    values = final_values(run, None)
    longest = values[str(cells["trials"].idxmax())]
    leads = pd.Series({name: (values[name] - longest).mean() for name in cells.index})
    row = cells.iloc[int(leads.argmin() if better == "lower" else leads.argmax())]
    return (
        f" “{row['setup']}” did best: mean {row['measure']} {estimate_in(row, 'mean')}. "
        f"As the best of {len(cells):,} cells, it may have been lucky."
    )


def _what_matters(effects: pd.DataFrame) -> str:
    clear = effects[effects["p_holm"] <= ALPHA]
    shares = [f"{row['setting']} ({row['importance']:.0%})" for row in clear.to_dict("records")]
    text = f" The main effects come from {listed(shares)}." if shares else ""
    others = effects["setting"].drop(clear.index)
    return text + (f" No effect of {listed(others, 'or')} is detectable." if len(others) else "")


def _text(value: object) -> str:
    return number(value) if isinstance(value, float) else label(value)
