"""Checks that stored trials are what the study would give now, and that they are independent.

Two checks see a stale setup. The cheap one compares hashes of the user's code and of the files that
the trials read. The replay runs a stored trial again, and so sees any cause that the trial meets.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from evoplay.errors import EvoplayError
from experiments.own_code.survey import plainest
from experiments.store.manifest import Setup
from experiments.store.trial_files import StoredTrial, TrialFiles
from experiments.wording import listed

Origin = Mapping[str, Any]

_SECONDS_FOR_MORE_REPLAYS = 2.0
_UNKNOWN = "the version of evoplay or Python, and its trials do not follow their seeds"


class Ask(Protocol):
    """Runs a task for each named setup, in new processes if `afresh`, and stores nothing."""

    def __call__(
        self, kind: Any, options: Mapping[str, Mapping[str, Any]], *, afresh: bool = False
    ) -> dict[str, StoredTrial]: ...


@dataclass
class Evidence:
    """What a setup's stored trials say, and what the checks find."""

    setup: Setup
    first: StoredTrial
    origins: list[Origin]
    is_shorter: bool = False
    """The study now extends these trials, so only their generations can be compared."""
    is_hashed: bool = False
    """The hashes would show an edit of the code that made any of these trials."""
    edits: list[str] = field(default_factory=list)
    cause: str = ""
    """Why it is stale, if it is."""
    unrepeatable: set[str] = field(default_factory=set)
    """The columns, variables and files that differ from one run of a trial to the next."""

    @classmethod
    def of(cls, folder: Path, setup: Setup, *, is_shorter: bool = False) -> "Evidence | None":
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


def look_for_edits(cases: Mapping[str, Evidence], ask: Ask, *, afresh: bool = False) -> None:
    """The cheap check."""
    files = {
        name: {"files": sorted({key for each in case.origins for key in each.get("files", ())})}
        for name, case in cases.items()
        if any("code" in each for each in case.origins)
    }
    for name, now in ask("inspect", files, afresh=afresh).items():
        case = cases[name]
        edits = (key for each in case.origins for key in _edits(each, now.origin))
        case.edits = [each for each in dict.fromkeys(edits) if each not in case.unrepeatable]
        case.cause = _told(case.edits, files[name]["files"])
        case.is_hashed = all(_is_same_python(each, now.origin) for each in case.origins)


def replay_stored(cases: Mapping[str, Evidence], ask: Ask) -> None:
    """If a replay differs, a second one tells a stale result from one that never repeats."""
    wanted = {
        name: case for name, case in cases.items() if case.follows_its_seed and not case.cause
    }
    replays = ask("trial", _first_trials(wanted))
    doubtful = {
        name: cases[name] for name, each in replays.items() if cases[name].differences(each)
    }
    for name, second in ask("trial", _first_trials(doubtful), afresh=True).items():
        case, replay = cases[name], replays[name]
        if replay.failed or second.failed:
            case.cause = f"trial {replay.number} now fails with {replay.error or second.error}"
            continue
        case.unrepeatable |= differing_columns(replay, second)
        if case.follows_its_seed and (columns := case.differences(replay)):
            case.cause = _told_replay(case, replay, columns)


def replay_unhashed(cases: Mapping[str, Evidence], ask: Ask, folder: Path) -> None:
    """Only replays can show an edit of these setups' code, so they get more while time allows."""
    cases = {name: case for name, case in cases.items() if not (case.is_hashed or case.cause)}
    end = time.monotonic() + _SECONDS_FOR_MORE_REPLAYS
    for name, case in cases.items():
        for trial in itertools.islice(TrialFiles(folder, case.setup).successes(), 1, None):
            if case.cause or time.monotonic() + trial.head["seconds"] > end:
                break
            case.first = trial
            replay_stored({name: case}, ask)
        if not (case.cause or case.follows_its_seed):
            case.cause = _UNKNOWN


def replay_new(cases: Mapping[str, Evidence], ask: Ask) -> None:
    """For setups whose first trials have just run: what differs now never repeats."""
    for name, replay in ask("trial", _first_trials(cases)).items():
        case = cases[name]
        case.unrepeatable |= set() if replay.failed else case.differences(replay)
        is_code = any(each.endswith("()") for each in case.edits)
        if is_code or (case.edits and not case.follows_its_seed):
            raise EvoplayError(
                f"the trials of {name!r} cannot be trusted: {case.cause} changed while they ran, "
                "or is different at each import. Give it a fixed value or seed, or set it inside "
                "your function, and run them again with --rerun (in Python, rerun=True)"
            )
        case.unrepeatable, case.cause = case.unrepeatable | set(case.edits), ""


def refuse_copies(folder: Path, setup: Setup, seed_of: Callable[[int], int]) -> None:
    """Two trials that drew the same random numbers and gave the same result are one trial."""
    files = TrialFiles(folder, setup)
    observed = (each for each in files.successes() if each.origin)
    first, second = next(observed, None), next(observed, None)
    if not (first and second and (draws := first.origin.get("draws"))):
        return
    noise = {*setup.unrepeatable}  # Such as a clock's column.
    seed, values = seed_of(first.number), first.last_generation() | first.head["row"]
    noise |= {key for key, each in values.items() if str(seed) in str(each)}  # It is only noted.
    noise -= {setup.headline.column}
    others = second.origin.get("draws", [])
    # If only one of its generators is fixed, equal endings may be two successes. Equal routes not.
    has_route = any(len(each) > 1 for each in first.generations().values())
    is_fixed = draws == others or (has_route and set(draws) & set(others))
    if is_fixed and differing_columns(first, second) <= noise:
        files.remove()
        raise EvoplayError(
            f"the trials of {setup.name!r} are copies of one run, so none is kept: your function "
            "gives its generator a fixed seed, as in random.seed(64). Delete that line, or use the "
            "`seed` that your function is given. If the line only makes fixed data, make that "
            "outside the function"
        )


def differing_columns(old: StoredTrial, new: StoredTrial, *, prefix: bool = False) -> set[str]:
    """Of the old trial's, since a later release may add some. Timings do not count."""
    before, now = old.generations(), new.generations()
    if prefix:
        tables = [(before, {key: each[: len(before.get(key, ()))] for key, each in now.items()})]
    else:
        tables = [(before, now), (old.head["row"], new.head["row"])]
    return {
        key
        for one, other in tables
        for key, value in one.items()
        if not key.endswith("_seconds") and (key not in other or not _same(value, other[key]))
    }


def _same(one: Any, other: Any) -> bool:
    """But for rounding, which another processor or library may do in another order."""
    if one == other:
        return True
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if {type(one), type(other)} in ({float}, {float, int}):
        return math.isclose(one, other, rel_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return False


def _first_trials(cases: Mapping[str, Evidence]) -> dict[str, dict[str, Any]]:
    return {name: {"number": case.first.number} for name, case in cases.items()}


def _is_same_python(*origins: Origin) -> bool:
    pythons = (each.get("versions", {}).get("python", "") for each in origins)
    return len({each.rpartition(".")[0] for each in pythons}) == 1


def _edits(old: Origin, now: Origin) -> Iterable[str]:
    """Hashes of code hold only for one version of Python, and those of objects for one of all."""
    was, current = old.get("versions", {}), now.get("versions", {})
    for key, hashed in old.get("code", {}).items():
        is_comparable = _is_same_python(old, now) if key.endswith("()") else was == current
        has_only_moved = (key, old.get("relative", {}).get(key)) in now.get("relative", {}).items()
        if is_comparable and now.get("code", {}).get(key) != hashed and not has_only_moved:
            yield key
    for path, hashed in old.get("files", {}).items():
        if now.get("files", {}).get(path, hashed) != hashed:  # If it has moved, the replay decides.
            yield path


def _told(edits: list[str], paths: list[str]) -> str:
    files = [f"the file {Path(each).name}" for each in edits if each in paths]
    code = plainest([each for each in edits if each not in paths])
    return ", ".join(files + [f"your own code or its values: {listed(code)}"] * bool(code))


def _told_replay(case: Evidence, replay: StoredTrial, columns: set[str]) -> str:
    was, now = (
        case.first.origin.get("versions") or case.setup.first_versions,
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
