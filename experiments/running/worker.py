"""One trial, wherever it runs."""

import contextlib
import dataclasses
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from evoplay.errors import EvoplayError
from evoplay.seeding import GlobalRandom
from experiments.own_code.built_in import code_version
from experiments.own_code.fingerprint import fingerprint
from experiments.own_code.packing import PackedSettings
from experiments.problem import Checkpoint, Problem, Trial
from experiments.results import TrialResult
from experiments.store.checkpoints import CheckpointFile
from experiments.store.trial_files import encode

SECONDS_BETWEEN_CHECKPOINTS = 15.0

_LONGEST_ERROR = 2_000

# Trials seed the process's global generators, so a worker with several threads takes turns.
_ONE_AT_A_TIME = threading.RLock()

_warm: set[str] = set()  # The fingerprints of the setups that this process has warmed up.


class CheckpointStore(Protocol):
    """A worker's way to its trial's checkpoint: the file itself, or the driver that holds it."""

    def read(self) -> bytes: ...
    def write(self, encoded: bytes) -> None: ...


@dataclass(frozen=True)
class Outcome:
    setup: str
    number: int
    encoded: bytes
    failed: bool
    checkpoint: bytes = b""


@dataclass(frozen=True)
class Task:
    problem: Problem[Any]
    settings: PackedSettings
    setup: str
    fingerprint: str
    evoplay: str
    trial: Trial
    checkpoint_file: CheckpointFile
    checkpoint_store: CheckpointStore
    has_own_code: bool

    def failure(self, error: str, trace: str = "", seconds: float = 0.0) -> Outcome:
        result = TrialResult({}, details={"traceback": _encodable(trace)})
        error = _encodable(error[:_LONGEST_ERROR])
        encoded = encode(self.fingerprint, self.trial.number, result, seconds, error)
        return Outcome(self.setup, self.trial.number, encoded, failed=True)


def run_task(task: Task) -> Outcome:
    if task.evoplay != (here := code_version(task.problem.sources)):
        raise EvoplayError(
            f"a worker has evoplay {here}, and this process has {task.evoplay}; install the same "
            "version everywhere or, if you have edited evoplay, start Python again"
        )
    _keep_dask_off_the_global_generator()
    with _ONE_AT_A_TIME:
        warm_up_once(task.problem, task.settings, task.fingerprint)
        start = time.perf_counter()
        try:
            return _run(task)
        except (Exception, SystemExit) as error:  # One trial's error must not stop the others.
            _pass_on_ctrl_c(error)
            return task.failure(describe(error), _trace(error), time.perf_counter() - start)


def _run(task: Task) -> Outcome:
    with task.settings.opened() as (settings, metrics), GlobalRandom(task.trial.seed).in_force():
        checkpoint = _TimedCheckpoint(task, (settings, metrics))
        trial = dataclasses.replace(task.trial, metrics=metrics, checkpoint=checkpoint)
        result = task.problem.run_trial(settings, trial)
        encoded = encode(task.fingerprint, trial.number, result, checkpoint.seconds)
        return Outcome(task.setup, trial.number, encoded, False, checkpoint.encoded(result.state))


class _TimedCheckpoint(Checkpoint):
    def __init__(self, task: Task, code: Any) -> None:
        self._task, self._code = task, code
        self._code_at_start = self._code_now()
        self.saved, earlier_seconds = task.checkpoint_file.decode(task.checkpoint_store.read())
        self._last = time.perf_counter()
        self._start = self._last - earlier_seconds

    @property
    def seconds(self) -> float:
        """The trial's, with those before it was stopped."""
        return time.perf_counter() - self._start

    def offer(self, state: Callable[[], bytes]) -> None:
        if time.perf_counter() - self._last >= SECONDS_BETWEEN_CHECKPOINTS:
            if encoded := self.encoded(state()):
                with contextlib.suppress(OSError):  # The driver will tell of a full disk.
                    self._task.checkpoint_store.write(encoded)
            self._last = time.perf_counter()

    def encoded(self, state: bytes) -> bytes:
        """Nothing if the user's code keeps a state of its own, which would be lost on the way."""
        if not state or self._code_now() != self._code_at_start:
            return b""
        return self._task.checkpoint_file.encode(state, self.seconds)

    def _code_now(self) -> str:
        return fingerprint(self._code) if self._task.has_own_code else ""


def try_out(problem: Problem[Any], packed: PackedSettings) -> TrialResult | None:
    with packed.opened() as (settings, metrics), GlobalRandom(0).in_force():
        return problem.try_out(settings, metrics)


def warm_up_once(problem: Problem[Any], packed: PackedSettings, setup: str) -> None:
    """Loading compiled code takes a second, which must not count as the first trial's cost."""
    if setup not in _warm:
        _warm.add(setup)
        try:
            with packed.opened() as (settings, _), GlobalRandom(0).in_force():
                problem.warm_up(settings)
        except (Exception, SystemExit) as error:  # The trials will raise it too, and record it.
            _pass_on_ctrl_c(error)


def _pass_on_ctrl_c(error: BaseException) -> None:
    """Compiled code wraps it in a SystemError."""
    if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
        raise KeyboardInterrupt from None


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def start_worker(driver: int) -> None:
    """A local worker leaves Ctrl-C to the driver, and ends when the driver is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Windows keeps the id of a dead parent.
        threading.Thread(target=_end_with, args=(driver,), daemon=True).start()


def _keep_dask_off_the_global_generator() -> None:
    """Dask draws from it in another thread, at each heartbeat, which would change a trial."""
    for name in ("dask.sizeof", "distributed.comm.core", "distributed.utils_comm"):
        if getattr(sys.modules.get(name), "random", None) is random:
            vars(sys.modules[name])["random"] = random.Random()


def _end_with(driver: int) -> None:
    while os.getppid() == driver:
        time.sleep(0.5)
    os._exit(1)


def _trace(error: BaseException) -> str:
    """The innermost calls. Files go by their own names, since a report may be published."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    for frame in frames:
        _ = frame.line  # Read it while the path is whole.
        frame.filename = frame.filename.replace("\\", "/").rpartition("/")[2]
    return "".join(traceback.format_list(frames)) + describe(error)[:_LONGEST_ERROR]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
