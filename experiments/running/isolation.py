"""Where a task runs: ours in the worker itself, and a user's in a clean process, its `host`."""

import contextlib
import dataclasses
import os
import secrets
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from experiments.own_code.package import ImportOutcome
from experiments.running.worker import Observer, Outcome, Task, run_trial, warm_up
from experiments.store.checkpoints import CheckpointFile
from experiments.store.manifest import code_digest

DEATHS_BEFORE_GIVING_UP = 2
DIED = "its worker process died each time: a crash, or too little memory"

_MOST_HOSTS = 12
_ENDED_BY_CTRL_C = (-signal.SIGINT, 0xC000013A)  # The second is Windows'.
# A host ends silently on Ctrl-C, and has this process's import path.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); sys.path[:] = sys.argv[2:]; "
    "from experiments.running.host import serve; serve(sys.argv[1])"
)
# The order of a set of strings, and a sum's rounding, must not depend on the number of jobs.
_USUAL_ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    "NUMBA_THREADING_LAYER": "forksafe",
}

_warm: set[str] = set()  # The fingerprints of the setups that this process has warmed up.
_of_this_thread = threading.local()


def run_task(task: Task) -> Outcome:
    check_version(task)
    if task.caller is None:
        return run_here(task)
    for attempt in range(1 if task.recipe else DEATHS_BEFORE_GIVING_UP):
        if attempt:
            notify("A worker died. Its trials will run again.")
        if outcome := _host_for(task).run(task):
            break
    outcome = outcome or task.failure(DIED)
    unsent = task.checkpoint.take_unsent() if task.checkpoint else b""
    return dataclasses.replace(outcome, checkpoint=unsent) if outcome.failed else outcome


def check_version(task: Task) -> None:
    if (here := code_digest(task.problem.sources)) != task.evoplay.partition("+")[2]:
        raise EvoplayError(
            f"a worker has evoplay's code {here}, and this process has {task.evoplay}; install the "
            "same version everywhere or, if you have edited evoplay, start Python again"
        )


def run_here(task: Task) -> Outcome:
    """Only for our own code, which leaves nothing behind that could change another trial."""
    warm_up_here(task)
    return run_trial(task, task.package.unpack(ImportOutcome()).value, Observer())


def warm_up_here(task: Task) -> None:
    if task.fingerprint not in _warm:
        _warm.add(task.fingerprint)
        warm_up(task.problem, task.package.unpack(ImportOutcome()).value[0])


@dataclasses.dataclass(frozen=True)
class RelayedCheckpoint(CheckpointFile):
    """In a host. It writes through the worker, which can reach the driver."""

    stored: bytes
    connection: Any = None

    def read(self) -> bytes:
        return self.stored

    def write(self, encoded: bytes) -> None:
        self.connection.send(encoded)


class _HostClient:
    """Starts a host process, and sends it tasks."""

    def __init__(self, task: Task) -> None:
        assert task.caller
        given, key = task.caller.environment, secrets.token_hex()
        environment = _USUAL_ENVIRONMENT | dict(os.environ if given is None else given)
        environment |= {"PYTHONHASHSEED": "0", "EVOPLAY_HOST_KEY": key}
        with Listener(authkey=key.encode()) as listener:
            command = [sys.executable, "-c", _START, listener.address, *import_path()]
            self._process = subprocess.Popen(command, env=environment)
            threading.Thread(
                target=self._unblock_accept, args=(listener.address, key), daemon=True
            ).start()
            self._connection: Connection[Any, Any] = listener.accept()

    def _unblock_accept(self, address: Any, key: str) -> None:
        """If the host dies before it connects, `accept` would wait for ever."""
        self._process.wait()
        with contextlib.suppress(OSError, EOFError):
            Client(address, authkey=key.encode()).close()

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def run(self, task: Task) -> Outcome | None:
        """None if the trial's process died."""
        file = task.checkpoint
        relayed = file and RelayedCheckpoint(file.path, file.owner, file.length, file.read())
        try:
            self._connection.send(dataclasses.replace(task, checkpoint=relayed))
            while isinstance(message := self._connection.recv(), bytes):
                with contextlib.suppress(OSError):  # The driver will tell of a full disk.
                    assert file
                    file.write(message)
        except (OSError, EOFError):
            self.close()
            if self._process.returncode in _ENDED_BY_CTRL_C:
                raise KeyboardInterrupt from None
            return None
        except BaseException:
            self.close()
            raise
        answer, is_reusable = message
        if not is_reusable:
            self.close()
        if isinstance(answer, EvoplayError):
            raise EvoplayError(f"setup {task.setup!r}: {answer}")
        outcome: Outcome | None = answer
        return outcome

    def close(self) -> None:
        """The host ends itself and its trial when the connection closes."""
        self._connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()


def _host_for(task: Task) -> _HostClient:
    """Setups with different files get different hosts, since two files may use one name."""
    assert task.caller
    hosts: dict[Any, _HostClient] = vars(_of_this_thread).setdefault("hosts", {})
    files = task.package.files
    key = task.caller.session, task.package.needs_clean_process, files.modules, files.roots
    host = hosts.pop(key, None)
    for old in [each for each in hosts if each[0] != key[0]] + list(hosts)[_MOST_HOSTS - 1 :]:
        if old in hosts:
            hosts.pop(old).close()
    hosts[key] = host if host and host.is_alive else _HostClient(task)
    return hosts[key]


def close_hosts() -> None:
    """Close this thread's hosts. Those of other workers end when they have been idle."""
    for host in vars(_of_this_thread).pop("hosts", {}).values():
        host.close()


def import_path() -> list[str]:
    """`sys.path` as absolute paths, for a process that works in another folder."""
    return [os.path.abspath(each) for each in sys.path]  # noqa: PTH100 (links stay links)
