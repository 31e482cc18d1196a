"""Taking a folder for a study: one process at a time, and never over other results."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from evoplay.errors import EvoplayError
from experiments.store.manifest import MANIFEST_FILE, DamagedManifestError, Manifest, read_manifest
from experiments.store.trial_files import TRIALS_FOLDER, TrialFiles

_WRITTEN_BY_A_RUN = (TRIALS_FOLDER, "report.html", "figures", "tables")
_RERUN = "--rerun (in Python, rerun=True)"


@dataclass
class FolderContents:
    """What a folder already holds of a study."""

    done: dict[str, bytearray] = field(default_factory=dict)
    """For each setup, a 1 for each trial that need not run."""
    damaged: list[Path] = field(default_factory=list)
    failed: int = 0

    @property
    def finished(self) -> int:
        return sum(flags.count(1) for flags in self.done.values())


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock when its process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise EvoplayError(
            f"another process is running a study in {folder}; wait for it, or choose another folder"
        ) from None
    try:
        yield
    finally:
        lock.release()


def check_folder(folder: Path, new: Manifest, *, rerun: bool) -> list[str]:
    """Refuse a folder whose results the study would displace. Returns notices for the user."""
    if folder.exists() and not folder.is_dir():
        raise EvoplayError(f"{folder} is a file; a run needs a folder")
    if not (folder / MANIFEST_FILE).exists():
        taken = [name for name in _WRITTEN_BY_A_RUN if (folder / name).exists()]
        if taken and not rerun:
            raise EvoplayError(
                f"{folder} holds {taken[0]} but no {MANIFEST_FILE}. Choose another folder, or "
                f"write there anyway with {_RERUN}"
            )
        return []
    try:
        old = read_manifest(folder)
    except DamagedManifestError:
        if rerun:
            return []
        raise
    return _check_changes(folder, old, new, rerun=rerun)


def read_contents(folder: Path, manifest: Manifest) -> FolderContents:
    contents = FolderContents()
    for setup in manifest.setups:
        files = TrialFiles(folder, setup)
        done = contents.done[setup.name] = bytearray(setup.trials)
        for number in files.numbers():
            trial = files.read(number)
            if trial is None:
                contents.damaged.append(files.path(number))
            elif trial.failed:
                contents.failed += 1
            else:
                done[number] = 1
    return contents


def some_of(things: Sequence[object], most: int = 5) -> str:
    more = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(map(str, things[:most])) + more


def _check_changes(folder: Path, old: Manifest, new: Manifest, *, rerun: bool) -> list[str]:
    stored = {setup.name: setup for setup in old.setups if TrialFiles(folder, setup).numbers()}
    kept = [setup for setup in new.setups if setup.name in stored]
    if stored and not rerun and (old.game != new.game or not kept):
        raise EvoplayError(
            f"{folder} holds another study, {old.title!r}. Choose another folder, or replace it "
            f"with {_RERUN}"
        )
    changes = defaultdict(list)
    for setup in kept:
        if changed := setup.changes_since(stored.pop(setup.name)):
            changes["; ".join(changed)].append(repr(setup.name))
    told = [f"{some_of(names)} (changed: {what})" for what, names in changes.items()]
    if told and not rerun:
        raise EvoplayError(
            f"{folder} holds results of an earlier version of {some_of(told, 3)}. Choose another "
            f"folder, or run what changed again with {_RERUN}"
        )
    notices = [f"Running again: {some_of(told, 3)}."] if told else []
    if stored:
        names = some_of([repr(name) for name in stored])
        notices.append(f"No longer in the study, and left out of its tables: {names}.")
    return notices
