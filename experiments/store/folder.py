"""Taking a folder for a study: one process at a time, and never over other results."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock

from evoplay.errors import EvoplayError
from experiments.store.checkpoints import is_no_shorter
from experiments.store.manifest import (
    MANIFEST_FILE,
    DamagedManifestError,
    Manifest,
    Setup,
    read_manifest,
)
from experiments.store.trial_files import TRIALS_FOLDER, TrialFiles

_WRITTEN_BY_A_RUN = (TRIALS_FOLDER, "report.html", "figures", "tables")
_RERUN = "--rerun (in Python, rerun=True)"
_EXTENDED = "Extending the trials of {}."
_LEFT_OUT = "No longer in the study, and left out of its tables: {}."
_RELEASED = (
    "The stored trials of {} are from a release that did not record its code. They are kept; to "
    f"run them all with this one, use {_RERUN}."
)
_REMEMBERED_OPTIONS = ("author", "id")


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


@dataclass(frozen=True)
class Leeway:
    """How a setup may differ from its stored trials, and still build on them."""

    given: set[str]
    """The keys and options that the study sets. The others have their defaults."""
    length_keys: tuple[str, ...]
    why_not_extendable: str


@dataclass(frozen=True)
class Takeover:
    """What running a study in a folder would mean."""

    manifest: Manifest
    """The study's, with what it carries on from the folder's."""
    earlier: Manifest | None = None
    notices: Sequence[str] = ()


def check_folder(
    folder: Path, new: Manifest, leeway: Mapping[str, Leeway], *, rerun: bool
) -> Takeover:
    """Refuse a folder whose results the study would displace."""
    if folder.exists() and not folder.is_dir():
        raise EvoplayError(f"{folder} is a file; a run needs a folder")
    if not (folder / MANIFEST_FILE).exists():
        taken = [name for name in _WRITTEN_BY_A_RUN if (folder / name).exists()]
        if taken and not rerun:
            raise EvoplayError(
                f"{folder} holds {taken[0]} but no {MANIFEST_FILE}. Choose another folder, or "
                f"write there anyway with {_RERUN}"
            )
        return Takeover(new)
    try:
        old = read_manifest(folder)
    except DamagedManifestError:
        if rerun:
            return Takeover(new)
        raise
    remembered = {
        key: old.report_options[key]
        for key in _REMEMBERED_OPTIONS
        if new.report_options.get(key) == "" and key in old.report_options
    }
    new = new.model_copy(update={"report_options": new.report_options | remembered})
    return _check_changes(folder, old, new, leeway, rerun=rerun)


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


def _check_changes(
    folder: Path, old: Manifest, new: Manifest, leeway: Mapping[str, Leeway], *, rerun: bool
) -> Takeover:
    stored = {setup.name: setup for setup in old.setups if TrialFiles(folder, setup).numbers()}
    kept = [setup for setup in new.setups if setup.name in stored]
    if stored and not rerun and (old.game != new.game or not kept):
        raise EvoplayError(
            f"{folder} holds another study, {old.title!r}. Choose another folder, or replace it "
            f"with {_RERUN}"
        )
    changes, extended, released = defaultdict(list), [], []
    setups = {setup.name: setup for setup in new.setups}
    for setup in kept:
        earlier, own, name = stored.pop(setup.name), leeway[setup.name], repr(setup.name)
        if is_released := "+" not in earlier.evoplay and not rerun:
            earlier = _brought_up_to_date(earlier, setup, own.given)
        changed = "; ".join(setup.changes_since(earlier))
        if not changed and earlier.stored_as and not rerun:
            setups[setup.name] = setup.model_copy(update={"stored_as": earlier.stored_as})
            released += [name] if is_released else []
        elif changed and not _is_only_longer(setup, earlier, own.length_keys):
            changes[changed].append(name)
        elif changed and own.why_not_extendable:
            changes[f"{changed}; it cannot be extended, as {own.why_not_extendable}"].append(name)
        elif changed:
            extended.append(name)
    notices = [
        *_run_again(folder, changes, rerun=rerun),
        *(
            text.format(some_of(names))
            for text, names in [
                (_EXTENDED, extended),
                (_LEFT_OUT, list(map(repr, stored))),
                (_RELEASED, released),
            ]
            if names
        ),
    ]
    return Takeover(new.model_copy(update={"setups": list(setups.values())}), old, notices)


def _run_again(folder: Path, changes: Mapping[str, list[str]], *, rerun: bool) -> list[str]:
    told = [f"{some_of(names)} (changed: {what})" for what, names in changes.items()]
    if told and not rerun:
        raise EvoplayError(
            f"{folder} holds results of an earlier version of {some_of(told, 3)}. Choose another "
            f"folder, or run what changed again with {_RERUN}"
        )
    return [f"Running again: {some_of(told, 3)}."] if told else []


def _is_only_longer(new: Setup, old: Setup, length_keys: Sequence[str]) -> bool:
    length = {key: new.settings[key] for key in length_keys if key in new.settings}
    lengthened = old.model_copy(update={"settings": old.settings | length})
    are_limits = all(
        isinstance(each.settings.get(key), int | float | None)
        for key in length
        for each in (old, new)
    )
    return are_limits and not new.changes_since(lengthened) and is_no_shorter(length, old.settings)


def _brought_up_to_date(released: Setup, new: Setup, given: set[str]) -> Setup:
    """A setup of the first release, as this code would describe the same trials."""
    settings = _with_later_defaults(released.settings, new.settings, given | {"metrics"})
    update = {"settings": settings, "evoplay": new.evoplay, "stored_as": released.fingerprint}
    return released.model_copy(update=update)


def _with_later_defaults(old: Any, new: Any, given: set[str]) -> Any:
    """A setting or an option that came later changes nothing, unless the study sets it."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [_with_later_defaults(*pair, given) for pair in zip(old, new, strict=True)]
    if not isinstance(old, dict) or not isinstance(new, dict):
        return old
    later = {key: value for key, value in new.items() if key not in given}
    return later | {key: _with_later_defaults(old[key], new.get(key), given) for key in old}
