"""The statistics as tables for people: the page and the terminal show the same ones."""

import pandas as pd

from experiments.analysis.estimates import number
from experiments.analysis.findings import p_text
from experiments.analysis.tables import estimate_in, texts_of
from experiments.store.run import Run


def summaries(run: Run, summary: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """A readable table and its numbers for each measure, since measures are not ranked together."""
    return [(_summary(run, rows), rows) for _, rows in summary.groupby("measure", sort=False)]


def comparisons(table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "Setup": row["setup"],
            "Baseline": row["baseline"],
            "Verdict": row["verdict"],
            "Mean difference": gap,
            "Chance of doing better": estimate_in(row, "superiority").as_percent(),
            "p": p_text(row["p"]),
            "Adjusted p": p_text(row["p_holm"]),
            "Trials": f"{row['trials']:,}",
            "Test": "paired" if row["paired"] else "unpaired",
        }
        for (_, row), gap in zip(table.iterrows(), texts_of(table, "difference"), strict=True)
    ]
    frame = pd.DataFrame(rows)
    return frame.drop(columns="Test") if table["paired"].all() else frame


def _summary(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    rows, means, medians = [], texts_of(table, "mean"), texts_of(table, "median")
    for (_, row), mean, median in zip(table.iterrows(), means, medians, strict=True):
        cells = {"Setup": row["setup"], "Trials": f"{row['trials']:,}"}
        if table["failed"].any():
            cells["Failed"] = f"{row['failed']:,}"
        cells[f"Mean {row['measure']}"] = mean
        cells["Median"] = median
        if success := run.setups[row["setup"]].scoring.success:
            cells[_heading(success)] = estimate_in(row, "success_rate").as_percent()
        cells[_heading(row["cost_unit"])] = number(row["cost"])
        rows.append(cells | {"Seconds": number(row["trial_seconds"])})
    return pd.DataFrame(rows).fillna("–")


def _heading(column: str) -> str:
    return column.replace("_", " ").capitalize()
