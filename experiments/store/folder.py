"""Opening a run folder for a study: lock it, and check which stored trials the study can keep."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import filelock

from evoplay.errors import EvoplayError
from experiments.store.checkpoints import is_no_shorter, lineage_of
from experiments.store.kept_study import KEPT_FILE
from experiments.store.manifest import (
    MANIFEST_FILE,
    Manifest,
    Setup,
    read_manifest,
)
from experiments.store.plain import digest, without_paths
from experiments.store.shards import Shard, shares
from experiments.store.trial_files import TRIALS_FOLDER, TrialFiles
from experiments.store.versioned import DamagedFileError
from experiments.wording import listed

_WRITTEN_BY_A_RUN = (TRIALS_FOLDER, KEPT_FILE, "report.html", "figures", "tables")
_RERUN = "--rerun (in Python, rerun=True)"
_EXTENDED = "Extending the trials of {}."
_LEFT_OUT = "No longer in the study, and left out of its tables: {}."
_REMEMBERED_OPTIONS = ("author", "id")


@dataclass
class FolderContents:
    """What a folder already holds of a study, or of one shard of it."""

    share: Mapping[str, range]
    """For each setup, the numbers of the trials that are asked for."""
    done: dict[str, set[int]] = field(default_factory=dict)
    """Those of them that need not run."""
    damaged: list[Path] = field(default_factory=list)
    failed: int = 0

    @property
    def wanted(self) -> int:
        return sum(map(len, self.share.values()))

    @property
    def finished(self) -> int:
        return sum(map(len, self.done.values()))

    def lacks(self, setup: str, number: int) -> bool:
        return number in self.share[setup] and number not in self.done[setup]


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock when its process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(folder / ".lock").acquire(blocking=False))
        except filelock.Timeout:
            raise EvoplayError(
                f"another process is running a study in {folder}; wait for it, or choose another "
                "folder. If there is none, delete the file .lock there"
            ) from None
        except (OSError, NotImplementedError):
            pass  # NFS may have no locks. Each file is written whole, so only time can be wasted.
        yield


@contextlib.contextmanager
def storing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EvoplayError(
            f"cannot store a trial in {folder}: {error.strerror}. The finished trials are kept, "
            "and the same command carries on"
        ) from None


@dataclass(frozen=True)
class ResumeRules:
    """How a setup may differ from its stored trials, and still use them."""

    given: set[str]
    """The keys and options that the study sets. The others have their defaults."""
    length_keys: tuple[str, ...]
    why_not_extendable: str
    root: Path
    """The folder from which its paths are named."""

    @property
    def free_length_keys(self) -> tuple[str, ...]:
        """The length keys that a later run may raise."""
        return () if self.why_not_extendable else self.length_keys


@dataclass(frozen=True)
class Resumption:
    """Which of a folder's stored trials a study keeps, extends or runs again."""

    manifest: Manifest
    """The study's manifest, with the places of the stored trials that it keeps."""
    earlier: Manifest | None = None
    notices: Sequence[str] = ()
    extended: Mapping[str, Setup] = field(default_factory=dict)
    """The shorter setups whose trials go on."""
    same_versions: Collection[str] = ()
    """The setups whose trials were made or replayed by this very evoplay, Python and libraries."""


def check_folder(
    folder: Path, new: Manifest, rules: Mapping[str, ResumeRules], *, rerun: bool
) -> Resumption:
    """Refuse a folder whose results the study would displace."""
    if not rerun or folder.is_file():
        refuse_other_files(folder, f"Choose another folder, or write there anyway with {_RERUN}")
    if not (folder / MANIFEST_FILE).exists():
        return Resumption(new)
    try:
        old = read_manifest(folder)
    except DamagedFileError:
        if rerun:
            return Resumption(new)
        raise
    remembered = {
        key: old.report_options[key]
        for key in _REMEMBERED_OPTIONS
        if new.report_options.get(key) == "" and key in old.report_options
    }
    new = new.model_copy(update={"report_options": new.report_options | remembered})
    return _check_changes(folder, old, new, rules, rerun=rerun)


def refuse_other_files(folder: Path, way_out: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise EvoplayError(f"{folder} is a file; a run needs a folder")
    # In this order, since another shard may be starting here, and it writes the manifest first.
    taken = [name for name in _WRITTEN_BY_A_RUN if (folder / name).exists()]
    if taken and not (folder / MANIFEST_FILE).exists():
        raise EvoplayError(f"{folder} holds {taken[0]} but no {MANIFEST_FILE}. {way_out}")


def read_contents(folder: Path, manifest: Manifest, shard: Shard | None) -> FolderContents:
    contents = FolderContents(shares(manifest.setups, shard))
    for setup in manifest.setups:
        files = TrialFiles(folder, setup)
        done = contents.done[setup.name] = set()
        for number in filter(contents.share[setup.name].__contains__, files.numbers()):
            trial = files.read(number)
            if trial is None:
                contents.damaged.append(files.path(number))
            elif trial.failed:
                contents.failed += 1
            else:
                done.add(number)
    return contents


def check_still_ours(folder: Path, ours: Manifest) -> Manifest:
    """The folder's manifest as it is now. Without a lock, another study may have replaced ours."""
    now = read_manifest(folder)
    stored = {(each.name, each.fingerprint) for each in now.setups}
    if lost := [repr(s.name) for s in ours.setups if (s.name, s.fingerprint) not in stored]:
        raise EvoplayError(
            f"while this ran, another process started a different study in {folder}, which leaves "
            f"out these trials of {listed(lost)}. Give all shards the same study and options"
        )
    return now


def _check_changes(
    folder: Path, old: Manifest, new: Manifest, rules: Mapping[str, ResumeRules], *, rerun: bool
) -> Resumption:
    stored = {setup.name: setup for setup in old.setups if TrialFiles(folder, setup).numbers()}
    kept = [setup for setup in new.setups if setup.name in stored]
    if stored and not rerun and (old.game != new.game or not kept):
        raise EvoplayError(
            f"{folder} holds another study, {old.title!r}. Choose another folder, or replace it "
            f"with {_RERUN}"
        )
    causes, extended, same = dict[str, str](), {}, set()
    setups = {setup.name: setup for setup in new.setups}
    for earlier in (each for each in old.setups if each.name in setups):
        setup, own = setups[name := earlier.name], rules[earlier.name]
        is_same_code = (earlier.own_code, earlier.evoplay) == (setup.own_code, setup.evoplay)
        if not (is_same_code or next(TrialFiles(folder, earlier).successes(), None)):
            continue  # Without a trial to replay, its checkpoints cannot be trusted.
        earlier = _brought_up_to_date(earlier, old, setup, own)
        if cause := _why_stale(setup, earlier, own):
            causes |= {name: cause} if name in stored else {}
            continue
        carried = {"lineage", "unrepeatable", "chosen"}
        if setup.changes_since(earlier):
            extended[name] = earlier
        else:
            carried |= {"stored_as", "first_versions"}
        setups[name] = setup.model_copy(update=earlier.model_dump(include=carried))
        if (earlier.evoplay, old.versions) == (setup.evoplay, new.versions):
            same.add(name)
    lists = {_EXTENDED: extended.keys() & stored.keys(), _LEFT_OUT: stored.keys() - setups.keys()}
    notices = _refuse_or_rerun(folder, causes, rerun=rerun) + [
        text.format(listed(sorted(map(repr, names)))) for text, names in lists.items() if names
    ]
    manifest = new.model_copy(update={"setups": list(setups.values())})
    return Resumption(manifest, old, notices, extended, same)


def without_stale(
    resumption: Resumption, causes: Mapping[str, str], folder: Path, *, rerun: bool
) -> Resumption:
    """Refuse the stale setups, which are those in `causes`. With `rerun`, give them new folders."""
    notices = [*resumption.notices, *_refuse_or_rerun(folder, causes, rerun=rerun)]
    setups = [
        in_a_new_folder(each, folder) if each.name in causes else each
        for each in resumption.manifest.setups
    ]
    extended = {name: each for name, each in resumption.extended.items() if name not in causes}
    manifest = resumption.manifest.model_copy(update={"setups": setups})
    return replace(resumption, manifest=manifest, notices=notices, extended=extended)


def in_a_new_folder(setup: Setup, folder: Path) -> Setup:
    names = (digest([setup.fingerprint, attempt]) for attempt in itertools.count())
    name = next(each for each in names if not any(folder.glob(f"*/{setup.slug}-{each}")))
    fresh: dict[str, Any] = {"first_versions": {}, "unrepeatable": [], "chosen": None}
    return setup.model_copy(update=fresh | {"stored_as": name, "lineage": name})


def _refuse_or_rerun(folder: Path, causes: Mapping[str, str], *, rerun: bool) -> list[str]:
    """`causes` says what has changed in each stale setup. Returns the notice of a rerun."""
    names = defaultdict(list)
    for name, cause in causes.items():
        names[cause].append(repr(name))
    told = [f"{listed(each)} (changed: {cause})" for cause, each in names.items()]
    setups = listed(told, most=4)
    if told and not rerun:
        raise EvoplayError(
            f"{folder} holds results of an earlier version of {setups}. Choose another "
            f"folder, or run what changed again with {_RERUN}"
        )
    return [f"Running again: {setups}."] if told else []


def _why_stale(new: Setup, old: Setup, rules: ResumeRules) -> str:
    """Empty if the stored trials can be kept or extended."""
    changed = ", ".join(new.changes_since(old))
    if not changed or not _is_only_longer(new, old, rules.length_keys):
        return changed
    why = rules.why_not_extendable
    return f"{changed}; it cannot be extended, as {why}" if why else ""


def _is_only_longer(new: Setup, old: Setup, length_keys: Sequence[str]) -> bool:
    length = {key: new.settings[key] for key in length_keys if key in new.settings}
    lengthened = old.model_copy(update={"settings": old.settings | length})
    are_limits = all(
        isinstance(each.settings.get(key), int | float | None)
        for key in length
        for each in (old, new)
    )
    return are_limits and not new.changes_since(lengthened) and is_no_shorter(length, old.settings)


def _brought_up_to_date(earlier: Setup, old: Manifest, new: Setup, rules: ResumeRules) -> Setup:
    """A stored setup, as this code would describe the same trials."""
    update: dict[str, Any] = {
        "stored_as": earlier.fingerprint,
        "lineage": lineage_of(earlier, rules.free_length_keys),
    }
    if earlier.evoplay != new.evoplay:
        given = rules.given | {"metrics"}
        settings = without_paths(earlier.settings, rules.root)  # Release 0.1.0 stored them whole.
        update["settings"] = _with_later_defaults(settings, new.settings, given)
        update["first_versions"] = earlier.first_versions or old.versions | {
            "evoplay": earlier.evoplay
        }
    return earlier.model_copy(update=update)


def _with_later_defaults(old: Any, new: Any, given: set[str]) -> Any:
    """Add the defaults of settings that are new in this version, unless the study sets them."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [_with_later_defaults(*pair, given) for pair in zip(old, new, strict=True)]
    if not isinstance(old, dict) or not isinstance(new, dict):
        return old
    later = {key: value for key, value in new.items() if key not in given}
    return later | {key: _with_later_defaults(old[key], new.get(key), given) for key in old}
