"""The tables of settings. They show what was in force, which is not always what was stored."""

from collections.abc import Iterator

import pandas as pd

from experiments.problem import find_problem
from experiments.report.blocks import Table
from experiments.store.manifest import setting_marks
from experiments.store.plain import label
from experiments.store.run import Run

NOT_USED = "–"


def settings_tables(run: Run) -> Iterator[Table]:
    setups, problem = list(run.setups.values()), find_problem(run.game)
    settings = pd.DataFrame([{k: label(v) for k, v in each.settings.items()} for each in setups])
    for key in settings.columns:
        settings[key] = settings[key].fillna(NOT_USED) + setting_marks(setups, key)
    for row, setup in enumerate(setups):
        trials = run.finished[run.finished["setup"] == setup.name]
        for key, value in problem.settings_in_force(setup, trials).items():
            if key in setup.settings:
                settings.loc[row, key] = NOT_USED if value is None else label(value)
    differ, dash = settings.nunique() > 1, " A dash marks one that is not used."
    if differ.any():
        varied = settings.loc[:, differ]
        varied.insert(0, "Setup", list(run.setups))
        yield Table("settings-varied", f"The settings in which setups differ.{dash}", varied)
    if not differ.all():
        shared = settings.iloc[0][~differ].rename_axis("Setting").reset_index(name="Value")
        yield Table("settings-shared", f"The settings that all setups share.{dash}", shared)
