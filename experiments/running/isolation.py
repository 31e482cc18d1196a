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
from experiments.own_code.built_in import code_digest
from experiments.own_code.package import Imported
from experiments.running.worker import Observer, Outcome, Task, run_trial, warm_up

DEATHS_BEFORE_GIVING_UP = 2
DIED = "its worker process died each time: a crash, or too little memory"

_MOST_HOSTS = 12
_ENDED_BY_CTRL_C = (-signal.SIGINT, 0xC000013A)  # The second is Windows'.
# Ctrl-C ends a host without a word. It finds evoplay where this process does.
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
    if task.surroundings is None:
        return run_here(task)
    for attempt in range(DEATHS_BEFORE_GIVING_UP):
        if attempt:
            notify("A worker died. Its trials will run again.")
        if outcome := _host_for(task).run(task):
            break
    outcome = outcome or task.failure(DIED)
    unsent = task.checkpoint_store.withdraw() if task.checkpoint_store else b""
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
    return run_trial(task, task.package.unpack(Imported()).value, Observer())


def warm_up_here(task: Task) -> None:
    if task.fingerprint not in _warm:
        _warm.add(task.fingerprint)
        warm_up(task.problem, task.package.unpack(Imported()).value[0])


@dataclasses.dataclass
class RelayedCheckpoint:
    """A host's checkpoints go through its worker, which knows the way to the driver."""

    stored: bytes
    connection: Any = None

    def read(self) -> bytes:
        return self.stored

    def write(self, encoded: bytes) -> None:
        self.connection.send(encoded)

    def withdraw(self) -> bytes:
        return b""


class _Host:
    """The worker's end of it."""

    def __init__(self, task: Task) -> None:
        assert task.surroundings
        given, key = task.surroundings.environment, secrets.token_hex()
        environment = _USUAL_ENVIRONMENT | dict(os.environ if given is None else given)
        environment |= {"PYTHONHASHSEED": "0", "EVOPLAY_HOST_KEY": key}
        with Listener(authkey=key.encode()) as listener:
            command = [sys.executable, "-c", _START, listener.address, *import_path()]
            self._process = subprocess.Popen(command, env=environment)
            threading.Thread(target=self._knock, args=(listener.address, key), daemon=True).start()
            self._connection: Connection[Any, Any] = listener.accept()

    def _knock(self, address: Any, key: str) -> None:
        """Or `accept` would wait for ever for a process that has died."""
        self._process.wait()
        with contextlib.suppress(OSError, EOFError):
            Client(address, authkey=key.encode()).close()

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def run(self, task: Task) -> Outcome | None:
        """None if the trial's process died."""
        store = task.checkpoint_store
        relayed = store and RelayedCheckpoint(store.read())
        try:
            self._connection.send(dataclasses.replace(task, checkpoint_store=relayed))
            while isinstance(message := self._connection.recv(), bytes):
                with contextlib.suppress(OSError):  # The driver will tell of a full disk.
                    assert store
                    store.write(message)
        except (OSError, EOFError):
            self.close()
            if self._process.returncode in _ENDED_BY_CTRL_C:
                raise KeyboardInterrupt from None
            return None
        except BaseException:
            self.close()
            raise
        answer, goes_on = message
        if not goes_on:
            self.close()
        if isinstance(answer, EvoplayError):
            raise EvoplayError(f"setup {task.setup!r}: {answer}")
        outcome: Outcome | None = answer
        return outcome

    def close(self) -> None:
        """It ends when it sees that, and ends its trial."""
        self._connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()


def _host_for(task: Task) -> _Host:
    """Setups that need other files get another host, so two files never share a name's meaning."""
    assert task.surroundings
    hosts: dict[Any, _Host] = vars(_of_this_thread).setdefault("hosts", {})
    key = task.surroundings.session, task.package.is_foreign, task.package.files.modules
    host = hosts.pop(key, None)
    for old in [each for each in hosts if each[0] != key[0]] + list(hosts)[_MOST_HOSTS - 1 :]:
        if old in hosts:
            hosts.pop(old).close()
    hosts[key] = host if host and host.is_alive else _Host(task)
    return hosts[key]


def close_hosts() -> None:
    """This thread's. Those of other workers end by themselves when they have been idle."""
    for host in vars(_of_this_thread).pop("hosts", {}).values():
        host.close()


def import_path() -> list[str]:
    """This process's, for one that works in another folder."""
    return [os.path.abspath(each) for each in sys.path]  # noqa: PTH100 (links stay links)
