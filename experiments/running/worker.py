"""One trial, in whichever process runs it."""

import contextlib
import dataclasses
import pickle
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from evoplay.seeding import GlobalRandom
from experiments.own_code.metrics import Metrics
from experiments.own_code.package import Package
from experiments.own_code.paths import without_home
from experiments.problem import Checkpoint, Problem, Trial
from experiments.results import TrialResult
from experiments.running.progress import GenerationWriter
from experiments.running.rebuilding import Recipe
from experiments.store.checkpoints import CheckpointFile
from experiments.store.manifest import library_versions
from experiments.store.trial_files import encode

SECONDS_BETWEEN_CHECKPOINTS = 15.0

_LONGEST_ERROR = 2_000

TaskKind = Literal["trial", "try out", "inspect", "rebuild"]
"""An inspection runs nothing. It only gives the hashes of the code and of the task's `files`.
To rebuild is to follow its `recipe`."""


@dataclass(frozen=True)
class Outcome:
    setup: str
    number: int
    encoded: bytes
    """The content of the trial's file."""
    failed: bool
    checkpoint: bytes = b""
    seconds: float = 0


@dataclass(frozen=True)
class CallerContext:
    """What a clean process takes over from the caller's."""

    session: str
    """Tasks of one session may share a process that has imported the user's files."""
    folder: Path
    path: Sequence[str]
    arguments: Sequence[str]
    environment: Mapping[str, str] | None
    """None on a cluster, whose machines have their own."""


@dataclass(frozen=True)
class Task:
    problem: Problem[Any]
    package: Package
    setup: str
    fingerprint: str
    evoplay: str
    trial: Trial
    caller: CallerContext | None = None
    """None if it may run in the worker's own process."""
    kind: TaskKind = "trial"
    files: Sequence[str] = ()
    recipe: Recipe | None = None
    checkpoint: CheckpointFile | None = None
    checkpoint_seconds: float = field(default_factory=lambda: SECONDS_BETWEEN_CHECKPOINTS)
    progress_file: Path | None = None

    def forget_progress(self) -> None:
        if self.progress_file:
            with contextlib.suppress(OSError):
                self.progress_file.unlink()

    def failure(self, error: str, trace: str = "", seconds: float = 0.0) -> Outcome:
        result = TrialResult({}, details={"traceback": _storable(trace)})
        error = _storable(error[:_LONGEST_ERROR])
        encoded = encode(self.fingerprint, self.trial.number, result, seconds, error)
        return Outcome(self.setup, self.trial.number, encoded, failed=True)


@dataclass
class Observer:
    """Watches a user's code during a trial. This base class watches nothing."""

    known: dict[str, Any] = field(default_factory=dict)

    def has_changed(self) -> bool:
        """Whether the code now has a state that a checkpoint would lose."""
        return False

    def origin(self) -> dict[str, Any]:
        """What to store with the trial, for later checks."""
        return self.known


def run_trial(task: Task, contents: Any, observer: Observer) -> Outcome:
    """`contents` are those of the task's package. One trial's error must not stop the others."""
    settings, metrics = contents
    checkpoint = _TimedCheckpoint(task, observer)
    try:
        with GlobalRandom(task.trial.seed).in_force():
            result = metrics.checked(_result(task, settings, metrics, checkpoint))
            seconds, versions = checkpoint.seconds, library_versions() | {"evoplay": task.evoplay}
            origin = {"versions": versions} | observer.origin()
        encoded = encode(task.fingerprint, task.trial.number, result, seconds, origin=origin)
    except (Exception, SystemExit) as error:
        _pass_on_ctrl_c(error)
        return task.failure(describe(error), _trace(error), checkpoint.seconds)
    state = checkpoint.encoded(result.state)
    return Outcome(task.setup, task.trial.number, encoded, False, state, checkpoint.seconds)


def _result(task: Task, settings: Any, metrics: Metrics, checkpoint: Checkpoint) -> TrialResult:
    if task.kind == "trial":
        writer = GenerationWriter(task.progress_file)
        trial = dataclasses.replace(
            task.trial, metrics=metrics, checkpoint=checkpoint, on_generation=writer
        )
        return task.problem.run_trial(settings, trial)
    tiny = task.problem.try_out(settings, metrics) if task.kind == "try out" else None
    return tiny or TrialResult({})


class _TimedCheckpoint(Checkpoint):
    def __init__(self, task: Task, observer: Observer) -> None:
        self._file, self._interval = task.checkpoint, task.checkpoint_seconds
        self._observer = observer
        self.saved, earlier_seconds = self._file.load() if self._file else (b"", 0.0)
        self._last = time.perf_counter()
        self._start = self._last - earlier_seconds

    @property
    def seconds(self) -> float:
        """The trial's, with those before it was stopped."""
        return time.perf_counter() - self._start

    def offer(self, state: Callable[[], bytes]) -> None:
        if self._file and time.perf_counter() - self._last >= self._interval:
            if encoded := self.encoded(state()):
                with contextlib.suppress(OSError):  # The driver will tell of a full disk.
                    self._file.write(encoded)
            self._last = time.perf_counter()

    def encoded(self, state: bytes) -> bytes:
        if not (state and self._file) or self._observer.has_changed():
            return b""
        return self._file.encode(state, self.seconds)


def warm_up(problem: Problem[Any], settings: Any) -> None:
    """Load the compiled code, so that this does not count in the first trial's time."""
    try:
        with GlobalRandom(0).in_force():
            problem.warm_up(settings)
    except (Exception, SystemExit) as error:  # The trials will raise it too, and record it.
        _pass_on_ctrl_c(error)


def _pass_on_ctrl_c(error: BaseException) -> None:
    """Compiled code wraps a KeyboardInterrupt in a SystemError."""
    if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
        raise KeyboardInterrupt from None


def describe(error: BaseException) -> str:
    is_pools = isinstance(error, pickle.PicklingError) and "__main__" in str(error)
    advice = ". To give a function to a pool, move it to a file of its own" if is_pools else ""
    return f"{type(error).__name__}: {error}{advice}"


def _trace(error: BaseException) -> str:
    """The innermost calls. Files go by their own names, since a report may be published."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    for frame in frames:
        _ = frame.line  # Read it while the path is whole.
        frame.filename = frame.filename.replace("\\", "/").rpartition("/")[2]
    return "".join(traceback.format_list(frames)) + describe(error)[:_LONGEST_ERROR]


def _storable(text: str) -> str:
    return without_home(text).encode(errors="replace").decode()
