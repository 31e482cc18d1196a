"""A study with `trials = { least, most }`: after each look, which setups need more trials."""

from pathlib import Path

from experiments.store.folder import read_contents
from experiments.store.manifest import Manifest


def next_look(manifest: Manifest, folder: Path) -> Manifest | None:
    """The manifest with the next look's trials, or None if the study has ended.

    All the trials of this look must be stored. A settled comparison keeps its trials, and a
    baseline goes on as long as any of its comparisons.
    """
    now = max(each.trials for each in manifest.setups)
    if not (larger := [size for size in manifest.looks if size > now]):
        return None
    from experiments.analysis.tables import is_open  # Not before: pandas would delay the trials.
    from experiments.store.run import Run

    table = Run(folder, manifest).compare()
    trials = {each.name: each.trials for each in manifest.setups}
    rows = [row for row in table.to_dict("records") if trials[row["setup"]] == now and is_open(row)]
    going_on = {row[key] for row in rows for key in ("setup", "baseline")}
    setups = [
        each.model_copy(update={"trials": larger[0]}) if each.name in going_on else each
        for each in manifest.setups
    ]
    return manifest.model_copy(update={"setups": setups}) if going_on else None


def most_trials(manifest: Manifest) -> int:
    """The study's trials, if every setup that has come to this look goes on to the last."""
    now = max(each.trials for each in manifest.setups)
    last = max([now, *manifest.looks])
    return sum(last if each.trials == now else each.trials for each in manifest.setups)


def latest_look(manifest: Manifest, folder: Path) -> Manifest:
    """From the first look to the first that still lacks a trial, or else the last."""
    while manifest.looks and read_contents(folder, manifest, None).finished == manifest.trials:
        if not (longer := next_look(manifest, folder)):
            break
        manifest = longer
    return manifest
