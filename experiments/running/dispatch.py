"""Handing trials to joblib, and carrying on when a worker dies."""

import contextlib
import ctypes
import gc
import itertools
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from evoplay.cli import notify
from experiments.running.isolation import DEATHS_BEFORE_GIVING_UP, DIED, run_task
from experiments.running.worker import Outcome, Task
from experiments.store.checkpoints import CheckpointFile

# joblib dispatches however slowly results are stored. Rounds limit what waits in memory.
_ROUND_PER_WORKER = 250
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


@dataclass(frozen=True)
class Workers:
    count: int
    deaths: tuple[type[BaseException], ...]
    """How the backend says that a worker died."""
    checkpoint_for: Callable[[CheckpointFile], CheckpointFile] = lambda file: file
    """A checkpoint file, in a form that these workers can read and write."""


@contextlib.contextmanager
def local_workers(jobs: int) -> Iterator[Workers]:
    """With one job, this process is the worker."""
    with joblib.parallel_config(
        "loky", n_jobs=jobs, initializer=_start_worker, initargs=(os.getpid(),)
    ):
        if jobs > 1:
            with _ctrl_c_ignored():  # Workers inherit that, so one that is still starting is quiet.
                started = joblib.Parallel(return_as="generator")([joblib.delayed(int)()])
            with contextlib.suppress(TerminatedWorkerError):
                list(started)
        yield Workers(jobs, (TerminatedWorkerError,))


def _start_worker(driver: int) -> None:
    """A local worker leaves Ctrl-C to the driver, and ends when the driver is killed."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # Each full one visits all of numba's objects.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Windows keeps the id of a dead parent.
        threading.Thread(target=_end_with, args=(driver,), daemon=True).start()


def _end_with(driver: int) -> None:
    while os.getppid() == driver:
        time.sleep(0.5)
    os._exit(1)


@contextlib.contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, usual)
        if sys.platform == "win32":  # There a child inherits only the console's own setting.
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
            restore.callback(ctypes.windll.kernel32.SetConsoleCtrlHandler, None, False)
        yield


def run_tasks(tasks: Iterable[Task], workers: Workers, store: Callable[[Outcome], None]) -> None:
    """Give `store` one outcome for each task, as they finish."""
    remaining = iter(tasks)
    while waiting := list(itertools.islice(remaining, _ROUND_PER_WORKER * workers.count)):
        while waiting:
            suspects, waiting = _run_until_a_death(waiting, workers, store)
            if suspects:
                notify("A worker died. Its trials will run again.")
            for task in suspects:
                _run_alone(task, workers, store)


def _run_alone(task: Task, workers: Workers, store: Callable[[Outcome], None]) -> None:
    """A trial that kills its worker when it runs alone is recorded as failed."""
    for _ in range(DEATHS_BEFORE_GIVING_UP):
        if _run_until_a_death([task], workers, store) == ([], []):
            return
    task.forget_progress()
    store(task.failure(DIED))


def _run_until_a_death(
    tasks: list[Task], workers: Workers, store: Callable[[Outcome], None]
) -> tuple[list[Task], list[Task]]:
    """Returns the unfinished tasks: the oldest, one of which may be the cause, and the others."""
    unfinished = {(task.setup, task.trial.number): task for task in tasks}
    parallel = joblib.Parallel(return_as="generator_unordered")
    with warnings.catch_warnings(), contextlib.suppress(*workers.deaths):
        warnings.filterwarnings("ignore", r"\d+ tasks ")  # joblib's count of what Ctrl-C dropped
        with contextlib.closing(parallel(map(joblib.delayed(run_task), tasks))) as outcomes:
            for outcome in outcomes:
                unfinished.pop((outcome.setup, outcome.number)).forget_progress()
                store(outcome)
    left = list(unfinished.values())
    return left[: workers.count], left[workers.count :]
