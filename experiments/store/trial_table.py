"""The table `run.trials`: a row for each stored trial."""

from pathlib import Path

import numpy as np
import pandas as pd

from experiments.store.manifest import Manifest
from experiments.store.trial_files import TrialFiles


def read_trials(folder: Path, manifest: Manifest) -> tuple[pd.DataFrame, list[Path]]:
    """The table, and the trial files that could not be read."""
    heads, names, damaged = [], [], []
    for setup in manifest.setups:
        files = TrialFiles(folder, setup)
        for number in files.numbers():
            if trial := files.read(number):
                heads.append(trial.head)
                names.append(setup.name)
            else:
                damaged.append(files.path(number))
    frame = pd.DataFrame([head["row"] for head in heads], index=pd.RangeIndex(len(heads)))
    all_names = pd.CategoricalDtype([setup.name for setup in manifest.setups])
    frame.insert(0, "setup", pd.Series(names, dtype=all_names))
    frame.insert(1, "trial", np.array([head["trial"] for head in heads], dtype=np.int64))
    frame["error"] = pd.Series([head["error"] for head in heads], dtype="string")
    frame["trial_seconds"] = np.array([head["seconds"] for head in heads], dtype=float)
    return frame, damaged
