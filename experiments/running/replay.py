"""Checks that stored trials are what the study would give now, and that they are independent.

Two checks find a stale setup. The cheap one compares hashes of the user's code and of the files
that the trials read. The replay runs a stored trial again, and so finds any cause that affects it.
"""

import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from experiments.own_code.survey import root_causes
from experiments.planning.measures import check_headline
from experiments.planning.plan import StudyPlan
from experiments.running.session import Session
from experiments.store.folder import (
    FolderContents,
    Resumption,
    check_folder,
    check_still_ours,
    without_stale,
)
from experiments.store.manifest import Manifest, Setup, read_manifest, write_manifest
from experiments.store.shards import Shard, shares
from experiments.store.trial_files import StoredTrial, TrialFiles
from experiments.wording import counted, listed

_UNSEEDED = (
    "A trial of {} does not follow its seed: run again, it gave another result. The trials are "
    "still a fair sample, but nobody can repeat them. Give the trial's seed to any generator "
    "that you make, and to any process that you start."
)

COPIES = (
    "the trials of {!r} are copies of one run, so none is kept: your function gives its generator "
    "a fixed seed, as in random.seed(64). Delete that line, or use the `seed` that your function "
    "is given. If the line only makes fixed data, make that outside the function"
)

Origin = Mapping[str, Any]

_SECONDS_FOR_MORE_REPLAYS = 2.0
_UNKNOWN = "the version of evoplay or Python, and its trials do not follow their seeds"


@dataclass
class SetupCheck:
    """What a setup's stored trials say, and what the checks find."""

    setup: Setup
    first: StoredTrial
    origins: list[Origin]
    is_shorter: bool = False
    """The study now extends these trials, so only their generations can be compared."""
    is_hashed: bool = False
    """Whether every trial has hashes of its code that this Python can compare."""
    edits: list[str] = field(default_factory=list)
    cause: str = ""
    """Why it is stale, if it is."""
    unrepeatable: set[str] = field(default_factory=set)
    """The columns, variables and files that differ from one run of a trial to the next."""

    @classmethod
    def of(cls, folder: Path, setup: Setup, *, is_shorter: bool = False) -> "SetupCheck | None":
        trials = TrialFiles(folder, setup).successes()
        if (first := next(trials, None)) is None:
            return None
        origins = {
            repr(each.origin | {"draws": 0}): each.origin
            for each in itertools.chain([first], trials)
        }
        return cls(
            setup, first, [*origins.values()], is_shorter, unrepeatable={*setup.unrepeatable}
        )

    @property
    def follows_its_seed(self) -> bool:
        return self.setup.headline.column not in self.unrepeatable

    def differences(self, replay: StoredTrial) -> set[str]:
        return differing_columns(self.first, replay, prefix=self.is_shorter) - self.unrepeatable


def check_stored(
    plan: StudyPlan,
    folder: Path,
    session: Session,
    shard: Shard | None,
    *,
    rerun: bool,
    replay: bool = True,
) -> Resumption:
    """Before a study runs: which stored trials still hold."""
    resumption = check_folder(folder, plan.manifest, plan.resume_rules, rerun=rerun)
    checks: dict[str, SetupCheck] = {}
    for setup in resumption.manifest.setups:
        if (
            plan.packages[setup.name].needs_clean_process
            or setup.name not in resumption.same_versions
        ):
            shorter = resumption.extended.get(setup.name)
            check = SetupCheck.of(folder, setup) or (
                shorter and SetupCheck.of(folder, shorter, is_shorter=True)
            )
            checks |= {setup.name: check} if check else {}
    _look_for_edits(checks, session)
    if replay:
        due = _due_for_a_replay(checks, resumption, folder, shard)
        _replay_stored(due, session)
        own = {name: check for name, check in due.items() if check.setup.own_code}
        _replay_unhashed(own, session, folder)
    resumption = _apply(resumption, checks, folder, rerun=rerun)
    for setup in resumption.manifest.setups if plan.names_measure else ():
        if trial := next(TrialFiles(folder, setup).successes(), None):
            check_headline(setup, trial)
    return resumption


def _due_for_a_replay(
    checks: Mapping[str, SetupCheck], resumption: Resumption, folder: Path, shard: Shard | None
) -> dict[str, SetupCheck]:
    """A shard that only starts later than its fellows does not repeat their trials."""
    share = shares(resumption.manifest.setups, shard)
    return {
        name: check
        for name, check in checks.items()
        if name not in resumption.same_versions
        or check.is_shorter
        or any(each in share[name] for each in TrialFiles(folder, check.setup).numbers())
    }


def check_new(
    plan: StudyPlan,
    folder: Path,
    before: FolderContents,
    resumption: Resumption,
    session: Session,
    resumed: set[str],
) -> Manifest:
    """After a study has run: whether the user's new setups follow their seeds."""
    new = [
        each
        for place, each in enumerate(plan.manifest.setups)
        if plan.packages[each.name].needs_clean_process
        and not before.done[each.name]
        and place % each.trials in before.share[each.name]  # One shard checks each, in turns.
    ]
    found = {each.name: SetupCheck.of(folder, each) for each in new}
    checks = {
        name: check for name, check in found.items() if check and name not in resumption.extended
    }
    # If the hosts had other values than this process, each import may give new ones.
    has_same_values = all(
        each.get("code") == plan.packages[name].hashes
        for name, check in checks.items()
        for each in check.origins
    )
    _look_for_edits(checks, session, new_hosts=not has_same_values)
    # A trial that went on from a checkpoint may differ because that was stale.
    _replay_stored({name: checks[name] for name in checks if name in resumed}, session)
    _replay_new({name: checks[name] for name in checks if name not in resumed}, session)
    manifest = check_still_ours(folder, plan.manifest)
    checked = _apply(Resumption(manifest), checks, folder, rerun=False)
    if checked.manifest != manifest:
        write_manifest(folder, checked.manifest)
    for setup in checked.manifest.setups:
        refuse_copies(folder, setup, plan.manifest.seed_of)
    for notice in checked.notices:
        notify(notice)
    return checked.manifest


def compare_with_original(plan: StudyPlan, folder: Path) -> None:
    """After a run folder has been repeated in another: say whether that gave the same trials."""
    if plan.original is None or plan.original.resolve() == folder.resolve():
        return
    originals = {each.name: each for each in read_manifest(plan.original).setups}
    differences = []
    for setup in plan.manifest.setups:
        if (original := originals.get(setup.name)) and not setup.changes_since(original):
            old = TrialFiles(plan.original, original)
            pairs = (
                (old.read(each.number), each) for each in TrialFiles(folder, setup).successes()
            )
            noise = {*original.unrepeatable} - {original.headline.column}
            differences += [
                differing_columns(one, other) - noise
                for one, other in pairs
                if one and not one.failed
            ]
    shared = f"{counted(len(differences), 'trial')} that {plan.original} also holds"
    if columns := sorted(set[str]().union(*differences)):
        count = sum(map(bool, differences))
        notify(f"Warning: of the {shared}, {count:,} gave another {listed(columns, most=4)} here.")
    elif differences:
        notify(f"The {shared} gave the same results here.")


def _apply(
    resumption: Resumption, checks: Mapping[str, SetupCheck], folder: Path, *, rerun: bool
) -> Resumption:
    causes = {name: check.cause for name, check in checks.items() if check.cause}
    unseeded = [
        repr(name)
        for name, check in checks.items()
        if not (check.cause or check.follows_its_seed)
        and check.setup.headline.column not in check.setup.unrepeatable
    ]
    setups = [
        each.model_copy(update={"unrepeatable": sorted(checks[each.name].unrepeatable)})
        if each.name in checks
        else each
        for each in resumption.manifest.setups
    ]
    manifest = resumption.manifest.model_copy(update={"setups": setups})
    notices = [*resumption.notices, *([_UNSEEDED.format(listed(unseeded))] if unseeded else [])]
    resumption = dataclasses.replace(resumption, manifest=manifest, notices=notices)
    return without_stale(resumption, causes, folder, rerun=rerun)


def _look_for_edits(
    checks: Mapping[str, SetupCheck], session: Session, *, new_hosts: bool = False
) -> None:
    """The cheap check."""
    files = {
        name: {"files": sorted({key for each in check.origins for key in each.get("files", ())})}
        for name, check in checks.items()
        if any("code" in each for each in check.origins)
    }
    for name, now in session.probe("inspect", files, new_hosts=new_hosts).items():
        check = checks[name]
        edits = (key for each in check.origins for key in edits_between(each, now.origin))
        check.edits = [each for each in dict.fromkeys(edits) if each not in check.unrepeatable]
        check.cause = describe_edits(check.edits, files[name]["files"])
        check.is_hashed = all(is_same_python(each, now.origin) for each in check.origins)


def _replay_stored(checks: Mapping[str, SetupCheck], session: Session) -> None:
    """If a replay differs, a second replay shows whether the result is stale or just random."""
    wanted = {
        name: check for name, check in checks.items() if check.follows_its_seed and not check.cause
    }
    replays = session.probe("trial", _first_trials(wanted))
    differing = {
        name: checks[name] for name, each in replays.items() if checks[name].differences(each)
    }
    for name, second in session.probe("trial", _first_trials(differing), new_hosts=True).items():
        check, replay = checks[name], replays[name]
        if replay.failed or second.failed:
            check.cause = f"trial {replay.number} now fails with {replay.error or second.error}"
            continue
        check.unrepeatable |= differing_columns(replay, second)
        if check.follows_its_seed and (columns := check.differences(replay)):
            check.cause = _describe_replay(check, replay, columns)


def _replay_unhashed(checks: Mapping[str, SetupCheck], session: Session, folder: Path) -> None:
    """Without hashes only a replay can show an edit, so replay more trials for a short time."""
    checks = {name: check for name, check in checks.items() if not (check.is_hashed or check.cause)}
    end = time.monotonic() + _SECONDS_FOR_MORE_REPLAYS
    for name, check in checks.items():
        for trial in itertools.islice(TrialFiles(folder, check.setup).successes(), 1, None):
            if check.cause or time.monotonic() + trial.seconds > end:
                break
            check.first = trial
            _replay_stored({name: check}, session)
        if not (check.cause or check.follows_its_seed):
            check.cause = _UNKNOWN


def _replay_new(checks: Mapping[str, SetupCheck], session: Session) -> None:
    """These trials have just run, so a column that differs in the replay is unrepeatable."""
    for name, replay in session.probe("trial", _first_trials(checks)).items():
        check = checks[name]
        check.unrepeatable |= set() if replay.failed else check.differences(replay)
        is_code = any(each.endswith("()") for each in check.edits)
        if is_code or (check.edits and not check.follows_its_seed):
            raise EvoplayError(
                f"the trials of {name!r} cannot be trusted: {check.cause} changed while they ran, "
                "or is different at each import. Give it a fixed value or seed, or set it inside "
                "your function, and run them again with --rerun (in Python, rerun=True)"
            )
        check.unrepeatable, check.cause = check.unrepeatable | set(check.edits), ""


def refuse_copies(folder: Path, setup: Setup, seed_of: Callable[[int], int]) -> None:
    files = TrialFiles(folder, setup)
    if are_copies(files.successes(), setup, seed_of):
        files.remove()
        raise EvoplayError(COPIES.format(setup.name))


def are_copies(trials: Iterable[StoredTrial], setup: Setup, seed_of: Callable[[int], int]) -> bool:
    """Whether the first two drew the same numbers and gave the same result."""
    observed = (each for each in trials if each.origin)
    first, second = next(observed, None), next(observed, None)
    if not (first and second and (draws := first.origin.get("draws"))):
        return False
    noise = {*setup.unrepeatable}  # Such as a clock's column.
    seed, values = seed_of(first.number), first.last_generation() | first.row
    noise |= {
        key for key, each in values.items() if str(seed) in str(each)
    }  # It only logs the seed.
    noise -= {setup.headline.column}
    others = second.origin.get("draws", [])
    # If only one generator is fixed, equal results may be chance. Equal generations cannot be.
    has_generations = any(len(each) > 1 for each in first.generations().values())
    is_fixed = draws == others or (has_generations and set(draws) & set(others))
    return bool(is_fixed) and differing_columns(first, second) <= noise


def differing_columns(old: StoredTrial, new: StoredTrial, *, prefix: bool = False) -> set[str]:
    """Only the old trial's columns count, since a later release may add some. Timings do not."""
    before, now = old.generations(), new.generations()
    if prefix:
        tables = [(before, {key: each[: len(before.get(key, ()))] for key, each in now.items()})]
    else:
        tables = [(before, now), (old.row, new.row)]
    return {
        key
        for one, other in tables
        for key, value in one.items()
        if not key.endswith("_seconds") and (key not in other or not _same(value, other[key]))
    }


def _same(one: Any, other: Any) -> bool:
    """Apart from rounding, which may differ with the processor or a library."""
    if one == other:
        return True
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if {type(one), type(other)} in ({float}, {float, int}):
        return math.isclose(one, other, rel_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return False


def _first_trials(checks: Mapping[str, SetupCheck]) -> dict[str, dict[str, Any]]:
    return {name: {"number": check.first.number} for name, check in checks.items()}


def is_same_python(*origins: Origin) -> bool:
    pythons = (each.get("versions", {}).get("python", "") for each in origins)
    return len({each.rpartition(".")[0] for each in pythons}) == 1


def edits_between(old: Origin, now: Origin) -> Iterable[str]:
    """A hash of code depends on Python's version, and a hash of an object on all the versions."""
    was, current = old.get("versions", {}), now.get("versions", {})
    for key, hashed in old.get("code", {}).items():
        is_comparable = is_same_python(old, now) if key.endswith("()") else was == current
        has_only_moved = (key, old.get("relative", {}).get(key)) in now.get("relative", {}).items()
        if is_comparable and now.get("code", {}).get(key) != hashed and not has_only_moved:
            yield key
    for path, hashed in old.get("files", {}).items():
        if now.get("files", {}).get(path, hashed) != hashed:  # If it has moved, the replay decides.
            yield path


def describe_edits(edits: list[str], paths: list[str]) -> str:
    files = [f"the file {Path(each).name}" for each in edits if each in paths]
    code = root_causes([each for each in edits if each not in paths])
    return ", ".join(files + [f"your own code or its values: {listed(code)}"] * bool(code))


def _describe_replay(check: SetupCheck, replay: StoredTrial, columns: set[str]) -> str:
    was, now = (
        check.first.origin.get("versions") or check.setup.first_versions,
        replay.origin["versions"],
    )
    changes = [
        f"{key} {now[key]} for {was[key]}" for key in now if was.get(key, now[key]) != now[key]
    ]
    guess = "perhaps by a library, an environment variable or a file"
    why = f"with {', '.join(changes)}" if changes else guess
    return (
        f"a replay of trial {replay.number} gives another {listed(sorted(columns), most=4)}, {why}"
    )
