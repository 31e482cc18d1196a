"""Workers on a Dask cluster, through joblib's backend. They share no files with the driver."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import logging
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import distributed
import joblib
from joblib._dask import DaskDistributedBackend

from evoplay.cli import notify
from evoplay.errors import EvoplayError, quoted
from experiments.running.dispatch import Workers
from experiments.store.checkpoints import CheckpointFile

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_FETCHES = 3
_LOST = (concurrent.futures.CancelledError, distributed.comm.core.CommClosedError)
_CUT_SHORT = (*_LOST, asyncio.CancelledError)
_DASKS_LOGS = ("tornado.application", "distributed.client", "distributed.utils")


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def __init__(self, client: Any) -> None:
        super().__init__(client=client)
        self._waiting: set[concurrent.futures.Future[Any]] = set()

    def fail_once_closed(self) -> None:
        """A result that was on its way when the scheduler went neither arrives nor fails."""
        while self.client.status != "closed":
            time.sleep(0.2)
        for future in self._waiting.copy():
            with contextlib.suppress(concurrent.futures.InvalidStateError):
                future.set_exception(concurrent.futures.CancelledError())

    def effective_n_jobs(self, n_jobs: int) -> int:
        """With one worker, joblib would run the trials here instead."""
        return max(2, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        """joblib would wait for ever for a task that Dask gives up, or cannot take."""

        def pass_on_error(done: concurrent.futures.Future[Any]) -> None:
            self._waiting.discard(done)
            if error := done.exception():
                callback(error)

        if self.client.status != "running":
            raise concurrent.futures.CancelledError
        future = super().submit(func, callback)
        self._waiting.add(future)
        future.add_done_callback(pass_on_error)
        return future


_written: dict[tuple[str, str], bytes] = {}
"""On a worker: the latest checkpoint of each trial that it runs, until the driver fetches it."""


@dataclass(frozen=True)
class _RemoteCheckpoint(CheckpointFile):
    """On a worker, which cannot reach the driver's files."""

    run: str
    stored: bytes

    def read(self) -> bytes:
        return self.stored

    def write(self, encoded: bytes) -> None:
        _written[self.run, self.path.as_posix()] = encoded

    def take_unsent(self) -> bytes:
        return _written.pop((self.run, self.path.as_posix()), b"")


def _take_written(run: str) -> dict[str, bytes]:
    return {key: _written.pop((run, key), b"") for each, key in list(_written) if each == run}


class _Relay:
    """A checkpoint goes out with its task, and the driver fetches newer ones from the workers.

    The scheduler would keep them for ever if they went through it.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._run = client, uuid.uuid4().hex
        self._files = weakref.WeakValueDictionary[str, CheckpointFile]()  # While a task holds it.
        threading.Thread(target=self._fetch_until_closed, daemon=True).start()

    def for_worker(self, file: CheckpointFile) -> CheckpointFile:
        remote = _RemoteCheckpoint(file.path, file.owner, file.length, self._run, file.read())
        self._files[file.path.as_posix()] = remote
        return remote

    def _fetch_until_closed(self) -> None:
        while self._client.status != "closed":
            time.sleep(_SECONDS_BETWEEN_FETCHES)
            # Storing a trial will tell of a lost scheduler or a full disk.
            with contextlib.suppress(Exception, asyncio.CancelledError):
                taken = self._client.run(_take_written, self._run, on_error="ignore")
                for key, encoded in itertools.chain(*map(dict.items, taken.values())):
                    if encoded and (file := self._files.get(key)):
                        CheckpointFile.write(file, encoded)  # To the driver's disk.


@contextlib.contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    with _without_tracebacks_of_a_loss(), _connect(address) as client:
        try:
            if not client.nthreads():
                notify(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1)
            _check_installed(client)
            threads = sum(client.nthreads().values())
            backend = _Backend(client)
            threading.Thread(target=backend.fail_once_closed, daemon=True).start()
            with joblib.parallel_config(backend, n_jobs=-1):
                yield Workers(threads, (distributed.KilledWorker,), _Relay(client).for_worker)
        except _LOST:
            raise EvoplayError(
                f"lost the scheduler at {address}. The finished trials are stored, and the same "
                "command carries on"
            ) from None


@contextlib.contextmanager
def _without_tracebacks_of_a_loss() -> Iterator[None]:
    """Dask's event loop logs one for each call that a lost scheduler cuts short."""

    def is_other_error(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], _CUT_SHORT))

    with contextlib.ExitStack() as restore:
        for log in map(logging.getLogger, _DASKS_LOGS):
            log.addFilter(is_other_error)
            restore.callback(log.removeFilter, is_other_error)
        yield


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise EvoplayError(f"cannot reach a Dask scheduler at {quoted(address)}: {error}") from None


def _check_installed(client: Any) -> None:
    def lacks_evoplay() -> bool:  # Defined here, so that it is sent whole.
        import importlib.util

        return importlib.util.find_spec("evoplay") is None

    lacking = [worker for worker, lacks in client.run(lacks_evoplay).items() if lacks]
    lacking += ["the scheduler"] if client.run_on_scheduler(lacks_evoplay) else []
    if lacking:
        raise EvoplayError(f"evoplay is not installed on {', '.join(lacking)}")
