"""A run's statistics and settings as tables for people, on the page and in the terminal."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from experiments.analysis.difference import p_text
from experiments.analysis.estimates import Estimate, formatted_numbers, in_one_format
from experiments.analysis.tables import estimate_in
from experiments.problem import find_problem
from experiments.report.blocks import Table
from experiments.store.manifest import setting_marks
from experiments.store.plain import label
from experiments.store.run import Run
from experiments.wording import as_label

NOT_USED = "–"


def summary_tables(run: Run, summary: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """A readable table and its numbers for each measure, since measures are not ranked together."""
    return [(_summary(run, rows), rows) for _, rows in summary.groupby("measure", sort=False)]


def verdict_table(table: pd.DataFrame, *, with_mean_intervals: bool = True) -> pd.DataFrame:
    """From `verdicts`."""
    rows = []
    for row in table.to_dict("records"):
        mean = estimate_in(row, "mean") if with_mean_intervals else Estimate(row["mean"])
        gap = estimate_in(row, "difference").text(row["difference_form"])
        figures = mean.text(row["mean_form"]), gap * pd.notna(row["baseline"])
        rows.append((row["setup"], row["verdict"], *figures, f"{row['trials']:,}"))
    return pd.DataFrame(rows, columns=["Setup", "Verdict", "Mean", "Difference", "Trials"])


def comparison_table(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Setup": list(table["setup"]),
        "Verdict": list(table["verdict"]),
        "Baseline": list(table["baseline"]),
        "Mean difference": in_one_format(_estimates(table, "difference")),
        "Chance of doing better": [each.as_percent() for each in _estimates(table, "superiority")],
        "p": list(map(p_text, table["p"])),
        "Adjusted p": list(map(p_text, table["p_holm"])),
        "Trials": formatted_numbers(table["trials"]),
    }
    if "equivalent" in table:
        columns["Adjusted p of equivalence"] = list(map(p_text, table["p_equivalent_holm"]))
    if np.isfinite(needed := table["trials_needed"].astype(float)).any():
        columns["Trials needed"] = formatted_numbers(needed.where(np.isfinite(needed)))
    if not table["paired"].all():
        columns["Test"] = ["paired" if each else "unpaired" for each in table["paired"]]
    return pd.DataFrame(columns)


def ranks_frame(table: pd.DataFrame) -> pd.DataFrame:
    ranks = [f"{each:.2f}" for each in table["mean_rank"]]
    return pd.DataFrame({"Method": list(table["method"]), "Mean rank": ranks})


def _estimates(table: pd.DataFrame, name: str) -> list[Estimate]:
    return [estimate_in(row, name) for _, row in table.iterrows()]


def _summary(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    # The measure's columns share one format, since the reader compares them.
    names = {"mean": f"Mean {table['measure'].iloc[0]}", "median": "Median"}
    if table["start"].notna().any():
        # Curves show each generation's fittest, which is not the one that validation chooses.
        setup = run.setups[table["setup"].iloc[0]]
        is_chosen = any(each.start for each in setup.scoring.measures)
        names["start"] = "Generation 0 winner" if is_chosen else "Generation 0"
    texts = iter(in_one_format([each for name in names for each in _estimates(table, name)]))
    frame = pd.DataFrame(
        {"Setup": list(table["setup"]), "Trials": formatted_numbers(table["trials"])}
    )
    if table["failed"].any():
        frame["Failed"] = formatted_numbers(table["failed"])
    for heading in names.values():
        frame[heading] = [next(texts) for _ in range(len(table))]
    if success := run.setups[table["setup"].iloc[0]].scoring.success:
        frame[as_label(success)] = [each.as_percent() for each in _estimates(table, "success_rate")]
    if table["cost"].notna().any():
        frame[as_label(table["cost_unit"].iloc[0])] = formatted_numbers(table["cost"])
    if table["trial_seconds"].notna().any():
        frame["Seconds"] = formatted_numbers(table["trial_seconds"])
    return frame


def settings_shown(run: Run) -> pd.DataFrame:
    """As text, by setup. It is what was in force, which is not always what was stored."""
    setups, problem = list(run.setups.values()), find_problem(run.game)
    settings = pd.DataFrame([{k: label(v) for k, v in each.settings.items()} for each in setups])
    for key in settings.columns:
        settings[key] = settings[key].fillna(NOT_USED) + setting_marks(setups, key)
    finished = run.finished
    for row, setup in enumerate(setups):
        trials = finished[finished["setup"] == setup.name]
        for key, value in problem.settings_in_force(setup, trials).items():
            if key in setup.settings:
                settings.loc[row, key] = NOT_USED if value is None else label(value)
    return settings.set_axis(list(run.setups))


def settings_tables(run: Run) -> Iterator[Table]:
    settings = settings_shown(run).reset_index(drop=True)
    differ, dash = settings.nunique() > 1, " A dash marks one that is not used."
    if differ.any():
        varied = settings.loc[:, differ]
        varied.insert(0, "Setup", list(run.setups))
        yield Table("settings-varied", f"The settings in which setups differ.{dash}", varied)
    if not differ.all():
        shared = settings.iloc[0][~differ].rename_axis("Setting").reset_index(name="Value")
        yield Table("settings-shared", f"The settings that all setups share.{dash}", shared)
