"""The parts of a report about settings: what the tuning chose, and which settings matter."""

from collections.abc import Iterator

import pandas as pd

from experiments import plots
from experiments.analysis.best_settings import choices, confirmed
from experiments.analysis.difference import p_text
from experiments.analysis.estimates import Estimate, formatted_numbers, in_one_format
from experiments.analysis.tables import estimate_in
from experiments.report.blocks import Block, Chart, Folded, Table, Text
from experiments.report.tables import NOT_USED
from experiments.store.plain import label
from experiments.store.run import Run
from experiments.wording import counted


def tuning(run: Run) -> Iterator[Block]:
    if run.tuning.empty:
        return
    budget = next(iter(run.searches.values())).trials
    yield Text(
        f"Each setup with ranges got {counted(budget, 'tuning trial')}, on seeds of their own. "
        "Optuna proposed the configurations, and the better ones got more trials. The chosen "
        "settings then ran on fresh seeds, and only those trials are in the other sections."
    )
    if len(chosen := choices(run)):
        yield _values(run, chosen)
        yield _scores(run, chosen)
    caption = (
        "The tuning trials in their order. The line is the mean of each round, and the coloured "
        "dots are the trials of the chosen configuration."
    )
    yield Chart("tuning", caption, plots.tuning(run))


def importance(run: Run) -> Iterator[Block]:
    table = run.importance()
    if table.empty or table.groupby(["source", "setup"]).size().max() < 2:
        return
    caption = (
        "Each setting's share of the variance that the settings cause one by one, over the values "
        "that they could take. A filled bar is significant. Interactions are left out."
    )
    yield Chart("importance", caption, plots.importance(run))
    frame = pd.DataFrame(
        {
            "Setup": [each or "the grid" for each in table["setup"]],
            "Setting": list(table["setting"]),
            "Importance": [f"{each:.0%}" for each in table["importance"]],
            "Adjusted p": list(map(p_text, table["p_holm"])),
        }
    )
    caption = "The main effects, with F tests that are adjusted within each setup."
    yield Folded("The numbers", [Table("importance", caption, frame, table)])


def _values(run: Run, chosen: pd.DataFrame) -> Table:
    rows = [
        {"Setup": name, "Setting": key, "Range": _range(each), "Chosen": values.get(key, NOT_USED)}
        for name, values in zip(chosen["setup"], chosen["values"], strict=True)
        for key, each in run.searches[name].settings["ranges"].items()
    ]
    caption = "The chosen values, rounded. run.json has them in full."
    return Table("tuned-settings", caption, pd.DataFrame(rows))


def _range(stored: dict[str, float] | list[object]) -> str:
    if isinstance(stored, list):
        return ", ".join(map(label, stored))
    step = f", in steps of {label(stored['step'])}" if "step" in stored else ""
    scale = ", on a log scale" if stored.get("log") else step
    return f"{label(stored['low'])} to {label(stored['high'])}{scale}"


def _scores(run: Run, chosen: pd.DataFrame) -> Table:
    fresh = confirmed(run).loc[chosen["setup"]]
    means = [estimate_in(row, "mean") for _, row in fresh.iterrows()]
    texts = in_one_format([*map(Estimate, chosen["tuned"]), *means])
    columns = {
        "Setup": list(chosen["setup"]),
        "Configurations": formatted_numbers(chosen["configurations"]),
        **(
            {"Failed or refused": formatted_numbers(chosen["failed"])}
            if chosen["failed"].any()
            else {}
        ),
        "Tuned mean": texts[: len(chosen)],
        "Its trials": formatted_numbers(chosen["tuned_trials"]),
        "Confirmed mean": texts[len(chosen) :],
        "Fresh trials": formatted_numbers(fresh["trials"]),
    }
    caption = (
        "The chosen configuration's mean in the tuning, and on fresh seeds. The first tends to "
        "flatter it, since those trials chose it."
    )
    if any(run.searches[name].headline != run.setups[name].headline for name in fresh.index):
        columns["Measure"] = list(fresh["measure"])
    kept = fresh[["mean", "mean_low", "mean_high"]].assign(
        fresh_trials=fresh["trials"], fresh_measure=fresh["measure"]
    )
    data = chosen.drop(columns="values").join(kept, on="setup")
    return Table("tuned-scores", caption, pd.DataFrame(columns), data)
