"""One trial, wherever it runs."""

import os
import random
import signal
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from typing import Any

import evoplay
from evoplay.errors import EvoplayError
from evoplay.seeding import GlobalRandom
from experiments.own_code.packing import PackedSettings
from experiments.problem import Problem, Trial, TrialResult
from experiments.store.trial_files import encode

_LONGEST_ERROR = 2_000

# Trials seed the process's global generators, so a worker with several threads takes turns.
_ONE_AT_A_TIME = threading.RLock()

_warm: set[str] = set()  # The fingerprints of the setups that this process has warmed up.


@dataclass(frozen=True)
class Outcome:
    setup: str
    number: int
    encoded: bytes
    failed: bool


@dataclass(frozen=True)
class Task:
    problem: Problem[Any]
    settings: PackedSettings
    setup: str
    fingerprint: str
    evoplay: str
    trial: Trial

    def failure(self, error: str, trace: str = "", seconds: float = 0.0) -> Outcome:
        result = TrialResult({}, details={"traceback": _encodable(trace)})
        error = _encodable(error[:_LONGEST_ERROR])
        encoded = encode(self.fingerprint, self.trial.number, result, seconds, error)
        return Outcome(self.setup, self.trial.number, encoded, failed=True)


def run_task(task: Task) -> Outcome:
    if task.evoplay != evoplay.__version__:
        raise EvoplayError(
            f"a worker has evoplay {evoplay.__version__}, and this machine has {task.evoplay}; "
            "install the same version everywhere"
        )
    _keep_dask_off_the_global_generator()
    with _ONE_AT_A_TIME:
        warm_up_once(task.problem, task.settings, task.fingerprint)
        start = time.perf_counter()
        try:
            with task.settings.opened() as settings, GlobalRandom(task.trial.seed).in_force():
                start = time.perf_counter()
                result = task.problem.run_trial(settings, task.trial)
            seconds = time.perf_counter() - start
            encoded = encode(task.fingerprint, task.trial.number, result, seconds)
        except (Exception, SystemExit) as error:  # One trial's error must not stop the others.
            _pass_on_ctrl_c(error)
            return task.failure(describe(error), _trace(error), time.perf_counter() - start)
    return Outcome(task.setup, task.trial.number, encoded, failed=False)


def warm_up(problem: Problem[Any], settings: PackedSettings) -> None:
    with settings.opened() as opened, GlobalRandom(0).in_force():
        problem.warm_up(opened)


def warm_up_once(problem: Problem[Any], settings: PackedSettings, fingerprint: str) -> None:
    """Loading compiled code takes a second, which must not count as the first trial's cost."""
    if fingerprint not in _warm:
        _warm.add(fingerprint)
        try:
            warm_up(problem, settings)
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
