"""`table.json`: results from another tool, which stand in a folder in the place of a study."""

import json
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from evoplay.errors import EvoplayError
from evoplay.files import write_atomically
from experiments.results import Measure, Scoring
from experiments.store.folder import refuse_other_files
from experiments.store.manifest import MANIFEST_FILE, TABLE_FILE, Manifest, Setup
from experiments.store.plain import slug_of
from experiments.store.report_files import remove_report
from experiments.store.tables import exact_column
from experiments.store.versioned import read_versioned

TABLE_FORMAT = 1


class TableSetup(BaseModel):
    """One method in one group."""

    name: str
    method: str
    group: str
    baseline: str | None


class StoredTable(BaseModel):
    """A table as it was read, so that a later reader of CSV cannot change what it means."""

    model_config = ConfigDict(frozen=True)

    format: int = TABLE_FORMAT
    source: str
    """The file's name, without its folder. Empty for a DataFrame."""
    measures: tuple[Measure, ...] = Field(min_length=1)
    paired_by: list[str]
    setups: list[TableSetup] = Field(min_length=1)
    columns: dict[str, list[Any]]
    """Those of `run.trials`."""

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        names = {each.name for each in self.setups}
        baselines = {each.baseline for each in self.setups if each.baseline}
        if len(set(map(len, self.columns.values()))) > 1 or not names >= baselines:
            raise ValueError
        if set(self.columns["setup"]) != names or set(map(type, self.columns["trial"])) != {int}:
            raise ValueError
        return self

    def manifest(self) -> Manifest:
        """As if a study had made the rows. It had no seed, settings or code."""
        counts = pd.Series(self.columns["setup"]).value_counts().to_dict()
        setups = [
            Setup(
                **each.model_dump(),
                slug=slug_of(each.name),
                family=each.name,
                grid={},
                settings={},
                seed=0,
                exhaustive=False,
                own_code="",
                evoplay="",
                trials=counts[each.name],
                # Setups are paired if their `cases` are equal.
                scoring=Scoring(
                    self.measures, "evaluations", cases="" if self.paired_by else each.name
                ),
            )
            for each in self.setups
        ]
        title = self.source or "A table of results"
        return Manifest(
            game="table",
            title=title,
            question="",
            seed=0,
            report_options={},
            versions={},
            setups=setups,
        )

    def trials(self) -> pd.DataFrame:
        frame = pd.DataFrame({name: exact_column(cells) for name, cells in self.columns.items()})
        frame["setup"] = pd.Categorical(frame["setup"], [each.name for each in self.setups])
        # With this column there, one named `error` is never taken for the messages of failures.
        frame["trial_error"] = pd.Series(dtype="string")
        return frame

    def save(self, folder: Path) -> None:
        """It replaces only an earlier reading of a table of the same name."""
        if (folder / MANIFEST_FILE).exists():
            raise EvoplayError(f"{folder} already holds a study; choose another folder")
        if (earlier := read_table(folder)) is None:
            refuse_other_files(folder, "Choose another folder")
        elif earlier.source != self.source:
            held = earlier.source or "a DataFrame"
            raise EvoplayError(f"{folder} holds another table, from {held}; choose another folder")
        text = json.dumps(self.model_dump()) + "\n"
        if earlier and (folder / TABLE_FILE).read_bytes() == text.encode():
            return
        folder.mkdir(parents=True, exist_ok=True)
        if earlier:
            remove_report(folder)
        write_atomically(folder / TABLE_FILE, text)


def read_table(folder: Path) -> StoredTable | None:
    """None unless this is a table's folder. A study's folder may hold any file of its user's."""
    file = folder / TABLE_FILE
    if (folder / MANIFEST_FILE).exists() or not file.exists():
        return None
    way_out = (
        "Or evoplay did not write it. Load the table again, with another folder for its report"
    )
    return read_versioned(file, StoredTable, TABLE_FORMAT, way_out)
