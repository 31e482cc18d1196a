"""A clean process that loads a user's code and never runs a trial of it: each trial is a fork.

So no trial can inherit anything from another, or from the caller. Where a fork is not safe, the
host runs one trial itself and ends, and the worker starts a new one.
"""

import contextlib
import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Client, wait
from typing import Any

from evoplay.errors import EvoplayError
from experiments.own_code.observing import FilesRead, file_hashes, seed_generators, state_hashes
from experiments.own_code.package import IMPORTING, Imported
from experiments.own_code.packing import Packed, Unpacked
from experiments.own_code.survey import GENERATORS, Survey
from experiments.running.compiled import CompiledCode, Lesson
from experiments.running.isolation import RelayedCheckpoint, check_version, run_here
from experiments.running.worker import Observer, Outcome, Task, describe, run_trial, warm_up
from experiments.store.manifest import library_versions

_IDLE_SECONDS = 30


def serve(address: str) -> None:
    with contextlib.ExitStack() as cleanup, contextlib.suppress(EOFError, OSError):
        connection = Client(address, authkey=os.environ.pop("EVOPLAY_HOST_KEY").encode())
        library_versions()  # Slow, and then cached for every fork.
        host, goes_on = _Host(connection, cleanup), True
        answer: Outcome | EvoplayError | None
        while goes_on and connection.poll(_IDLE_SECONDS):
            try:
                answer, goes_on = host.answer(connection.recv())
            except EvoplayError as error:
                answer, goes_on = EvoplayError(str(error)), True
            _flush()
            connection.send((answer, goes_on))
    os._exit(0)  # Without waiting for threads that the user's code has left running.


class _Setup:
    def __init__(self, task: Task, imported: Imported) -> None:
        try:
            self.unpacked: Unpacked = task.package.unpack(imported)
        except EvoplayError:
            raise
        except Exception as error:
            raise EvoplayError(f"a worker cannot load your code: {describe(error)}") from None
        with self.unpacked.in_place() as value:
            self.survey = Survey(value)
            moved = Survey(value, task.run_folder) if self.survey.has_paths else self.survey
        self.is_warm = False
        self.origin: dict[str, Any] = {"code": self.survey.hashes}
        # `Path(__file__).parent` changes when a project is moved, but not the way to it.
        if relative := dict(sorted(moved.hashes.items() - self.survey.hashes.items())):
            self.origin["relative"] = relative


class _Host:
    def __init__(self, connection: Any, cleanup: contextlib.ExitStack) -> None:
        self._connection, self._cleanup = connection, cleanup
        self._imported: Imported | None = None
        self._generators: list[Any] = []
        self._setups: dict[tuple[str, str], _Setup] = {}
        self._compiled = CompiledCode()
        self._last_child = 0

    def answer(self, task: Task) -> tuple[Outcome | None, bool]:
        """The outcome, unless the trial died, and whether this host can take another task."""
        check_version(task)
        if isinstance(task.checkpoint_store, RelayedCheckpoint):
            task.checkpoint_store.connection = self._connection
        if not task.package.is_foreign:
            return run_here(task), True
        setup = self._loaded(task)
        if task.kind == "inspect":
            return run_trial(task, setup.unpacked.value, _Inspector(task, setup)), True
        if _can_fork():
            self._warm_up(task, setup)
        if _can_fork():  # The warm-up may have started a thread.
            return self._run_in_a_fork(task, setup), True
        threading.Thread(target=self._end_with_the_worker, daemon=True).start()
        multiprocessing.set_start_method("spawn", force=True)
        # A pool's new Pythons lack a script's functions. Unnamed, they give an error, and no hang.
        definitions = setup.unpacked.definitions
        definitions[:] = [each for each in definitions if each.__module__ != "__main__"]
        return self._run(task, setup), False

    def _loaded(self, task: Task) -> _Setup:
        if self._imported is None:
            self._imported = self._import(task)
        if (key := (task.setup, task.fingerprint)) not in self._setups:
            self._setups[key] = setup = _Setup(task, self._imported)
            if "numba" in {each.partition(".")[0] for each in setup.survey.imports}:
                importlib.import_module("numba")  # So that its generators get their seed.
            seed_generators([], 0)  # Loads the kernel that seeds them.
            self._compiled.look_round()
        return self._setups[key]

    def _import(self, task: Task) -> Imported:
        assert task.surroundings
        with contextlib.suppress(OSError):  # A cluster's machine need not have it.
            os.chdir(task.surroundings.folder)
        if task.surroundings.environment is not None:
            sys.path[:] = task.surroundings.path
        sys.argv[:] = task.surroundings.arguments
        gc.collect()
        gc.disable()  # The youngest objects then stay in the order in which they were made.
        sys.dont_write_bytecode = True  # Python would miss a quick edit of the same length.
        os.environ[IMPORTING] = "1"
        imported = task.package.files.import_all(self._cleanup)
        del os.environ[IMPORTING]
        self._generators = [
            each for each in gc.get_objects(0) if issubclass(type(each), GENERATORS)
        ]
        gc.enable()
        return imported

    def _warm_up(self, task: Task, setup: _Setup) -> None:
        """On a copy of the user's code, which shares only its stateless compiled functions."""
        if setup.is_warm:
            return
        setup.is_warm = True
        with contextlib.suppress(Exception):  # What cannot be copied is warmed by its first trial.
            with setup.unpacked.in_place() as value:
                copy = Packed(value, setup.survey, copying=True).unpack()
            with copy.in_place() as (settings, _):
                warm_up(task.problem, settings)
        self._compiled.look_round()

    def _run(self, task: Task, setup: _Setup) -> Outcome:
        task.package.apply_callers_settings()
        generators = [*self._generators, *setup.unpacked.generators]
        seed_generators(generators, task.trial.seed)
        with setup.unpacked.in_place() as value:
            return run_trial(task, value, _Watcher(task, setup, generators))

    def _run_in_a_fork(self, task: Task, setup: _Setup) -> Outcome | None:
        reader, writer = multiprocessing.Pipe(duplex=False)
        _flush()
        if not (child := os.fork()):
            self._be_the_trial(task, setup, writer)
        writer.close()
        try:
            message = self._result_of(child, reader)
        finally:
            reader.close()
            os.kill(child, signal.SIGKILL)
            if self._last_child:  # Not this one: giving its memory back takes as long as the fork.
                os.waitpid(self._last_child, 0)
            self._last_child = child
        if message is None:
            return None
        self._compiled.learn(message[1])
        return message[0]

    def _be_the_trial(self, task: Task, setup: _Setup, writer: Any) -> None:
        try:
            self._connection.close()
            if isinstance(task.checkpoint_store, RelayedCheckpoint):
                task.checkpoint_store.connection = writer
            # Another method would start a new Python, which lacks a notebook's functions.
            multiprocessing.set_start_method("fork", force=True)
            modules = len(sys.modules)
            outcome = self._run(task, setup)
            _flush()
            for process in multiprocessing.active_children():
                process.kill()
            writer.send((outcome, self._compiled.lesson(modules)))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    def _result_of(self, child: int, reader: Any) -> tuple[Outcome, Lesson] | None:
        """Passes on its checkpoints meanwhile. A worker that speaks now has closed the line."""
        while True:
            ready = wait([reader, self._connection], timeout=0.5)
            if self._connection in ready:
                raise EOFError
            if not ready:  # The trial's own children may hold the pipe open after its death.
                if os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    return reader.recv() if reader.poll() else None
                continue
            try:
                message = reader.recv()
            except (EOFError, OSError):
                return None
            if not isinstance(message, bytes):
                return message  # type: ignore[no-any-return]
            self._connection.send(message)

    def _end_with_the_worker(self) -> None:
        with contextlib.suppress(OSError, EOFError):
            self._connection.poll(None)
        os._exit(1)


class _Inspector(Observer):
    def __init__(self, task: Task, setup: _Setup) -> None:
        self._task, self._setup = task, setup

    def origin(self) -> dict[str, Any]:
        folder = self._task.run_folder
        paths = [folder / name for name in self._task.files]
        return self._setup.origin | {"files": file_hashes(paths, folder)}


class _Watcher(Observer):
    def __init__(self, task: Task, setup: _Setup, generators: list[Any]) -> None:
        self._task, self._setup, self._generators = task, setup, generators
        self._states, self._files = state_hashes(generators), FilesRead()

    def has_changed(self) -> bool:
        if self._used_generators():
            return True
        return Survey(self._setup.unpacked.value).hashes != self._setup.survey.hashes

    def origin(self) -> dict[str, Any]:
        task, setup = self._task, self._setup
        settings, _ = setup.unpacked.value
        draws = task.problem.final_random_states(
            settings, task.trial.seed, self._used_generators(), setup.survey.names
        )
        files = file_hashes(self._files.paths(), task.run_folder)
        return setup.origin | {"files": files, "draws": draws}

    def _used_generators(self) -> list[str]:
        now = state_hashes(self._generators)
        return [end for start, end in zip(self._states, now, strict=True) if end != start]


def _can_fork() -> bool:
    """macOS has a fork, but its system libraries break in one. No thread lives on in a fork."""
    is_safe = sys.platform == "linux" and hasattr(os, "fork") and threading.active_count() == 1
    return is_safe and not os.environ.get("EVOPLAY_NO_FORK")


def _flush() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
