"""A run folder, read as tables."""

import functools
import html
import os
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from evoplay.cli import notify
from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis import findings, tables
from experiments.store.folder import some_of
from experiments.store.manifest import Setup, read_manifest
from experiments.store.trial_files import StoredTrial, TrialFiles
from experiments.store.trial_table import read_trials

_TRIALS_A_CHUNK = 256


class Run:
    """The results that a run folder held when it was loaded."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        manifest = read_manifest(Path(folder))
        self.folder = Path(folder).resolve()
        self.game = manifest.game
        self.title = manifest.title
        self.question = manifest.question
        self.seed = manifest.seed
        self.versions = manifest.versions
        self.report_options = manifest.report_options
        self.setups: dict[str, Setup] = {setup.name: setup for setup in manifest.setups}
        trials, damaged = read_trials(self.folder, manifest)
        self.damaged: list[Path] = damaged
        """Trial files that could not be read. The same command runs them again."""
        self._files = {name: TrialFiles(self.folder, each) for name, each in self.setups.items()}
        self.trials = trials
        """A row for each stored trial. `error` is missing unless the trial raised one."""

    @functools.cached_property
    def finished(self) -> pd.DataFrame:
        """The rows of `trials` without an error."""
        rows = self.trials[self.trials["error"].isna()]
        return rows.infer_objects().reset_index(drop=True)

    @property
    def missing(self) -> int:
        """How many of the study's trials have no result yet."""
        return sum(setup.trials for setup in self.setups.values()) - len(self.trials)

    @functools.cached_property
    def generations(self) -> pd.DataFrame:
        """A row for each recorded generation of each finished trial."""
        keys = self.finished[["setup", "trial"]]
        chunks: list[pa.Table] = []
        lengths: list[int] = []
        for start in range(0, len(keys), _TRIALS_A_CHUNK):
            wanted = keys.iloc[start : start + _TRIALS_A_CHUNK].itertuples(index=False)
            parts = [pa.table(self._stored(name, number).generations()) for name, number in wanted]
            lengths += map(len, parts)
            chunks.append(_joined(parts).combine_chunks())
        table = _joined(chunks)
        del chunks
        frame: pd.DataFrame = table.to_pandas(self_destruct=True, split_blocks=True)
        frame.insert(0, "trial", np.repeat(keys["trial"].to_numpy(), lengths))
        frame.insert(0, "setup", keys["setup"].array.repeat(lengths))
        return frame

    def details(self, setup: str, trial: int) -> dict[str, Any]:
        """What the trial stored beside its rows, such as a sample game, or a traceback."""
        if setup not in self.setups:
            raise unknown_name("setup", setup, self.setups)
        return self._stored(setup, int(trial)).details()

    def summary(self, column: str | None = None) -> pd.DataFrame:
        """For each setup: the mean and median of its headline, or of `column`, success and cost."""
        return tables.summary(self, column)

    def compare(
        self, column: str | None = None, better: Literal["lower", "higher"] | None = None
    ) -> pd.DataFrame:
        """Each setup against its baseline. A column that is no measure needs `better`."""
        return tables.compare(self, column, better)

    def findings(self) -> list[str]:
        """The sentences that open the report."""
        return findings.findings(self)

    def __repr__(self) -> str:
        return f"<Run {self.title!r}: {len(self.setups)} setups, {len(self.trials):,} trials>"

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in self.findings())
        return f"<strong>{html.escape(self.title)}</strong><ul>{items}</ul>"

    def _stored(self, setup: str, number: int) -> StoredTrial:
        if trial := self._files[setup].read(number):
            return trial
        raise EvoplayError(f"{self._files[setup].path(number)} is missing or damaged")


def load_run(folder: str | os.PathLike[str]) -> Run:
    """The results in a run folder, whether its study has finished or not. No code in it runs."""
    run = Run(folder)
    if run.damaged:
        notify(f"Damaged, and left out until the study runs again: {some_of(run.damaged)}")
    return run


def _joined(parts: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(parts, promote_options="permissive") if parts else pa.table({})
