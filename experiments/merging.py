"""Joining run folders into one. It only reads and copies, so none of their code runs."""

import dataclasses
import itertools
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from evoplay.files import user_path
from experiments.own_code.survey import root_causes
from experiments.planning.joining import conflict, joined
from experiments.running.replay import (
    COPIES,
    are_copies,
    describe_edits,
    differing_columns,
    edits_between,
    is_same_python,
)
from experiments.store.folder import locked, refuse_other_files
from experiments.store.kept_study import Kept, KeptPart, read_kept, write_kept
from experiments.store.manifest import MANIFEST_FILE, Manifest, Setup, read_manifest, write_manifest
from experiments.store.report_files import remove_report
from experiments.store.trial_files import CHECKPOINTS_FOLDER, StoredTrial, TrialFiles
from experiments.wording import listed

if TYPE_CHECKING:
    from experiments.store.run import Run


@dataclass(frozen=True)
class _Source:
    """One folder's trials of one setup."""

    folder: Path
    setup: Setup
    versions: Mapping[str, str]
    """For trials of release 0.1.0, whose files hold none."""

    def read(self, number: int) -> StoredTrial | None:
        return TrialFiles(self.folder, self.setup).read(number)


def merge_runs(
    folders: Iterable[str | os.PathLike[str]], out: str | os.PathLike[str], *, report: bool = True
) -> "Run":
    """Join shards, further trials, or different setups of one problem into one run folder.

    The tables are those of a single run of all the trials. The folders are never changed.

    The result is a study too. A trial that several folders have counts once, and a success replaces
    a failure. A group's baseline is the first setup that others were already compared with.

    Args:
        folders: Run folders with the same seed. The first gives the title and the measure.
        out: A new folder, or the result of an earlier merge, which then gets what is new.
        report: Whether to write the report.

    Returns:
        The results, with their statistics.

    Raises:
        EvoplayError: Two folders disagree about a setup or a trial. Nothing is written then.
    """
    from experiments.store.run import load_run

    target = user_path(out)
    manifests = _manifests(folders, target)
    manifest = joined({str(folder): each for folder, each in manifests.items()})
    chosen = {each.name: _chosen_trials(each, manifests, manifest) for each in manifest.setups}
    _check_one_version(manifests)
    kept = _kept_studies(manifests)
    with locked(target):
        remove_report(target)
        write_manifest(target, manifest)
        write_kept(target, kept)
        for setup in manifest.setups:
            _copy(setup, chosen[setup.name], target)
        run = load_run(target)
        if report:
            from experiments.report.build import write_report  # Plotting is slow to import.

            write_report(run)
    return run


def _manifests(folders: Iterable[str | os.PathLike[str]], target: Path) -> dict[Path, Manifest]:
    """Those of the folders, and last that of an earlier merge in the target."""
    paths = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    if not paths:
        raise EvoplayError("name the run folders to merge")
    manifests = {folder: read_manifest(folder) for folder in map(user_path, paths)}
    for folder in manifests:
        if target.resolve().is_relative_to(folder.resolve()):
            raise EvoplayError(
                f"the result cannot go into {folder}, which is one of those to merge"
            )
    refuse_other_files(target, "Choose another folder")
    if (target / MANIFEST_FILE).exists():
        names = {setup.name for each in manifests.values() for setup in each.setups}
        manifests[target] = read_manifest(target)
        if not names.issuperset(each.name for each in manifests[target].setups):
            raise EvoplayError(f"{target} holds another study; choose another folder")
    return manifests


def _chosen_trials(
    setup: Setup, manifests: Mapping[Path, Manifest], merged: Manifest
) -> dict[int, _Source]:
    """For each of the setup's trials, where to take it from. A success replaces a failure."""
    chosen: dict[int, _Source] = {}
    failed: dict[int, _Source] = {}
    samples: dict[str, tuple[_Source, StoredTrial]] = {}  # A trial for each kind of origin so far.
    for source in _sources(setup.name, manifests):
        own, agrees = dict[str, tuple[_Source, StoredTrial]](), False
        for trial in _readable(source):
            if trial.failed:
                failed.setdefault(trial.number, source)
                continue
            if (earlier := chosen.setdefault(trial.number, source)) is not source:
                agrees |= _check_same_result(earlier, source, trial, setup)
            own.setdefault(
                repr([source.setup.evoplay, trial.origin | {"draws": 0}]), (source, trial)
            )
        for one, other in itertools.product(samples.values(), own.values()):
            if difference := _difference(*one, *other, agrees=agrees):
                problem = f"their trials of {setup.name!r} differ in {difference}"
                raise conflict(str(one[0].folder), str(source.folder), problem)
        samples = own | samples
    first_two = [chosen[number].read(number) for number in sorted(chosen)[:2]]
    if are_copies(filter(None, first_two), setup, merged.seed_of):
        raise EvoplayError(COPIES.format(setup.name))
    return failed | chosen


def _sources(name: str, manifests: Mapping[Path, Manifest]) -> Iterator[_Source]:
    for folder, manifest in manifests.items():
        for setup in (each for each in manifest.setups if each.name == name):
            versions = setup.first_versions or manifest.versions | {"evoplay": setup.evoplay}
            yield _Source(folder, setup, versions)


def _readable(source: _Source) -> Iterator[StoredTrial]:
    files = TrialFiles(source.folder, source.setup)
    for number in files.numbers():
        if trial := files.read(number):
            yield trial
        else:
            notify(f"Damaged, and left out: {files.path(number)}")


def _check_same_result(earlier: _Source, source: _Source, trial: StoredTrial, setup: Setup) -> bool:
    """Both have this trial. Returns whether that shows them to be the same."""
    other = earlier.read(trial.number)
    assert other
    # A later release may have added columns.
    columns = min(differing_columns(other, trial), differing_columns(trial, other), key=len)
    if setup.headline.column in setup.unrepeatable:
        return False
    if columns := columns - set(setup.unrepeatable):
        names = listed(sorted(columns), most=4)
        problem = f"trial {trial.number} of {setup.name!r} has another {names} in each"
        raise conflict(str(earlier.folder), str(source.folder), problem)
    return True


def _difference(
    first: _Source, one: StoredTrial, second: _Source, other: StoredTrial, *, agrees: bool
) -> str:
    """In what made two trials of one setup. `agrees`: a trial that both folders have is equal."""
    ignored = {*first.setup.unrepeatable, *second.setup.unrepeatable}
    edits = {*edits_between(one.origin, other.origin), *edits_between(other.origin, one.origin)}
    if edits := edits - ignored:
        return describe_edits(sorted(edits), list(one.origin.get("files", ())))
    way_out = "Run both with one version, which checks their stored trials, and merge them then"
    is_hashed = "code" in one.origin and "code" in other.origin
    if first.setup.evoplay != second.setup.evoplay and not agrees:
        return f"evoplay's version, {first.setup.evoplay} and {second.setup.evoplay}. {way_out}"
    is_comparable = is_hashed and is_same_python(one.origin, other.origin)
    if first.setup.own_code != second.setup.own_code and not (is_comparable or agrees):
        return f"your own code, or in Python's version. {way_out}"
    return ""


def _check_one_version(manifests: Mapping[Path, Manifest]) -> None:
    """An edit between two folders must not pass for an effect of their different settings."""
    earlier: dict[str, tuple[Path, list[StoredTrial]]] = {}
    for folder, manifest in manifests.items():
        samples = defaultdict[str, list[StoredTrial]](list)
        for setup in (each for each in manifest.setups if each.own_code):
            subject = setup.settings["trial"] if manifest.game == "own" else setup.family
            samples[subject] += itertools.islice(TrialFiles(folder, setup).successes(), 1)
        for subject, trials in samples.items():
            other, known = earlier.setdefault(subject, (folder, trials))
            # A folder may itself hold two functions of one name, so any match will do.
            edits = (_shared_edits(*pair) for pair in itertools.product(known, trials))
            if other != folder and (least := min(edits, key=len, default=[])):
                problem = f"they ran different versions of {listed(root_causes(least), most=4)}"
                raise conflict(str(other), str(folder), problem)


def _shared_edits(one: StoredTrial, other: StoredTrial) -> list[str]:
    """Of the functions and variables that both use."""
    shared = other.origin.get("code", {}).keys() - {"a setting", "<lambda>()"}
    return [each for each in edits_between(one.origin, other.origin) if each in shared]


def _kept_studies(manifests: Mapping[Path, Manifest]) -> list[Kept]:
    """The studies of the folders, without those that another one holds in full."""
    kept: list[Kept] = []
    data: dict[str, tuple[str, Path]] = {}
    for folder, manifest in manifests.items():
        trials = {each.name: each.trials for each in manifest.setups}
        why = "one of the merged folders did not keep its own"
        lacking = KeptPart(trials=trials, why_not_kept=why), dict[str, bytes]()
        for part, code in read_kept(folder, manifest) or [lacking]:
            for name, hashed in part.data.items():
                if (known := data.setdefault(name, (hashed, folder)))[0] != hashed:
                    raise conflict(
                        str(known[1]), str(folder), f"they read different files {Path(name).name}"
                    )
            kept = _with_part(kept, (part, code))
    return kept


def _with_part(kept: Sequence[Kept], new: Kept) -> list[Kept]:
    for place, old in enumerate(kept):
        for larger, smaller in (old, new), (new, old):
            if _holds(larger[0], smaller[0]):
                # Another shard's trials may have read other files.
                part = larger[0].model_copy(update={"data": smaller[0].data | larger[0].data})
                return [*kept[:place], (part, larger[1]), *kept[place + 1 :]]
    return [*kept, new]


def _holds(larger: KeptPart, smaller: KeptPart) -> bool:
    has_all = all(larger.trials.get(name, 0) >= each for name, each in smaller.trials.items())
    return has_all and bool(smaller.why_not_kept or not larger.why_not_kept)


def _copy(setup: Setup, chosen: Mapping[int, _Source], target: Path) -> None:
    files = TrialFiles(target, setup)
    for number, source in chosen.items():
        if trial := source.read(number):
            origin = {"versions": dict(source.versions)} | trial.origin
            moved = dataclasses.replace(trial, fingerprint=setup.fingerprint, origin=origin)
            files.write(number, moved.encoded())
    for source in {each.folder: each for each in chosen.values()}.values():
        if source.folder != target and source.setup.fingerprint == setup.fingerprint:
            _copy_checkpoints(source, target)


def _copy_checkpoints(source: _Source, target: Path) -> None:
    """So that a longer run goes on from where each trial ended."""
    lineage = source.setup.lineage or "?" * 12
    for each in source.folder.glob(f"{CHECKPOINTS_FOLDER}/{source.setup.slug}-{lineage}"):
        copy = target / each.relative_to(source.folder)
        copy.mkdir(parents=True, exist_ok=True)
        for file in each.glob("*.gz"):
            shutil.copyfile(file, copy / file.name)
