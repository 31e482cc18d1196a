"""The host: a clean process that loads a user's code, and forks once for each trial.

So no trial can inherit anything from another, or from the caller. Where a fork is not safe, the
host runs one trial itself and ends, and the worker starts a new one.
"""

import contextlib
import gc
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
from dataclasses import replace
from multiprocessing.connection import Client, wait
from pathlib import Path
from typing import Any, NamedTuple

from evoplay.errors import EvoplayError
from evoplay.plugins import is_users_module
from experiments.own_code.observing import (
    FilesRead,
    file_hashes,
    modules_since,
    seed_generators,
    state_hashes,
)
from experiments.own_code.package import IMPORTING, ImportOutcome
from experiments.own_code.packing import Packed, Unpacked
from experiments.own_code.survey import GENERATORS, Survey, fingerprint
from experiments.results import TrialResult
from experiments.running.isolation import RelayedCheckpoint, check_version, run_here
from experiments.running.rebuilding import Recipe
from experiments.running.worker import Observer, Outcome, Task, describe, run_trial, warm_up
from experiments.store.manifest import library_versions
from experiments.store.trial_files import encode

_IDLE_SECONDS = 30


def serve(address: str) -> None:
    with contextlib.ExitStack() as cleanup, contextlib.suppress(EOFError, OSError):
        connection = Client(address, authkey=os.environ.pop("EVOPLAY_HOST_KEY").encode())
        library_versions()  # Slow, and then cached for every fork.
        host, is_reusable = _HostServer(connection, cleanup), True
        answer: Outcome | EvoplayError | None
        while is_reusable and connection.poll(_IDLE_SECONDS):
            try:
                answer, is_reusable = host.answer(connection.recv())
            except EvoplayError as error:
                answer, is_reusable = EvoplayError(str(error)), True
            _flush()
            connection.send((answer, is_reusable))
    os._exit(0)  # Without waiting for threads that the user's code has left running.


class _Preload(NamedTuple):
    libraries: list[str]
    signatures: list[tuple[int, str, bytes]]
    """For a compiled function's place in the host's list: its fingerprint, and its signatures."""


class _Preloader:
    """Repeats in the host what a forked trial imported or compiled, to spare later trials."""

    def __init__(self) -> None:
        self._functions: list[Any] = []
        self._counts: list[int] = []

    def find_functions(self) -> None:
        """Find the `numba.njit` functions that were made since the last call."""
        if numba := sys.modules.get("numba"):
            kind = numba.core.dispatcher.Dispatcher
            self._functions += [each for each in gc.get_objects() if issubclass(type(each), kind)]
        self._counts = [len(each.overloads) for each in self._functions]
        gc.freeze()  # Garbage collection in a fork would copy all the memory that it visits.

    def loaded_since(self, modules_before: int) -> _Preload:
        """In the fork, after its trial."""
        new = modules_since(modules_before)
        signatures = []
        for place, (function, count) in enumerate(zip(self._functions, self._counts, strict=True)):
            if len(function.overloads) > count:
                with contextlib.suppress(Exception):
                    packed = pickle.dumps(function.signatures)
                    signatures.append((place, fingerprint(function), packed))
        return _Preload([name for name in new if not is_users_module(name)], signatures)

    def load(self, loaded: _Preload) -> None:
        """It runs none of the user's code. Whatever fails here only costs later trials time."""
        for name in loaded.libraries:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        for place, hashed, signatures in loaded.signatures:
            # Compiling freezes the global variables, so the trial must not have changed them.
            if fingerprint(function := self._functions[place]) == hashed:
                with contextlib.suppress(Exception):
                    for signature in pickle.loads(signatures):
                        function.compile(signature)
        if any(loaded):
            self.find_functions()


class _LoadedSetup:
    def __init__(self, task: Task, imported: ImportOutcome) -> None:
        try:
            self.unpacked: Unpacked = task.package.unpack(imported)
        except EvoplayError:
            raise
        except Exception as error:
            raise EvoplayError(f"a worker cannot load your code: {describe(error)}") from None
        with self.unpacked.in_place() as value:
            self.survey = Survey(value)
            moved = Survey(value, task.package.root) if self.survey.has_paths else self.survey
        self.is_warm = False
        self.origin: dict[str, Any] = {"code": self.survey.hashes}
        # `Path(__file__).parent` changes when a project is moved, but not the way to it.
        if relative := dict(sorted(moved.hashes.items() - self.survey.hashes.items())):
            self.origin["relative"] = relative


class _HostServer:
    """Answers the tasks that a worker's `_HostClient` sends."""

    def __init__(self, connection: Any, cleanup: contextlib.ExitStack) -> None:
        self._connection, self._cleanup = connection, cleanup
        self._imported: ImportOutcome | None = None
        self._generators: list[Any] = []
        self._setups: dict[tuple[str, str], _LoadedSetup] = {}
        self._preloader = _Preloader()
        self._last_child = 0
        self._read_at_import, self._modules_before = FilesRead(), len(sys.modules)

    def answer(self, task: Task) -> tuple[Outcome | None, bool]:
        """The outcome, unless the trial died, and whether this host can take another task."""
        check_version(task)
        task = _writing_to(self._connection, task)
        if not (task.package.needs_clean_process or task.recipe):
            return run_here(task), True
        setup = self._loaded(task)
        if task.kind == "inspect":
            files = file_hashes(task.files, task.package.root)
            observer = Observer(setup.origin | {"files": files})
            return run_trial(task, setup.unpacked.value, observer), True
        if _can_fork() and not task.recipe:
            self._warm_up(task, setup)
        if _can_fork():  # The warm-up may have started a thread.
            return self._run_in_a_fork(task, setup), True
        threading.Thread(target=self._end_with_the_worker, daemon=True).start()
        multiprocessing.set_start_method("spawn", force=True)
        # A spawned pool lacks a script's functions. Hiding their names turns a hang into an error.
        definitions = setup.unpacked.definitions
        definitions[:] = [each for each in definitions if each.__module__ != "__main__"]
        return self._run(task, setup), False

    def _loaded(self, task: Task) -> _LoadedSetup:
        if self._imported is None:
            self._imported = self._import(task)
        if (key := (task.setup, task.fingerprint)) not in self._setups:
            self._setups[key] = setup = _LoadedSetup(task, self._imported)
            if "numba" in {each.partition(".")[0] for each in setup.survey.imports}:
                importlib.import_module("numba")  # So that its generators get their seed.
            seed_generators([], 0)  # Loads the kernel that seeds them.
            self._preloader.find_functions()
        return self._setups[key]

    def _import(self, task: Task) -> ImportOutcome:
        assert task.caller
        with contextlib.suppress(OSError):  # A cluster's machine need not have it.
            os.chdir(task.caller.folder)
        if task.caller.environment is not None:
            sys.path[:] = task.caller.path
        sys.argv[:] = task.caller.arguments
        gc.collect()
        gc.disable()  # The youngest objects then stay in the order in which they were made.
        sys.dont_write_bytecode = True  # Python would miss a quick edit of the same length.
        os.environ[IMPORTING] = "1"
        with self._read_at_import:
            imported = task.package.files.import_all(self._cleanup)
        del os.environ[IMPORTING]
        self._generators = [
            each for each in gc.get_objects(0) if issubclass(type(each), GENERATORS)
        ]
        gc.enable()
        return imported

    def _warm_up(self, task: Task, setup: _LoadedSetup) -> None:
        """Warm up on a copy of the user's code, so that the original keeps its clean state."""
        if setup.is_warm:
            return
        setup.is_warm = True
        with contextlib.suppress(Exception):  # What cannot be copied is warmed by its first trial.
            with setup.unpacked.in_place() as value:
                copy = Packed(value, setup.survey, copying=True).unpack()
            with copy.in_place() as (settings, _):
                warm_up(task.problem, settings)
        self._preloader.find_functions()

    def _run(self, task: Task, setup: _LoadedSetup) -> Outcome:
        if task.recipe:
            return self._rebuild(task, task.recipe)
        task.package.apply_callers_settings()
        generators = [*self._generators, *setup.unpacked.generators]
        seed_generators(generators, task.trial.seed)
        with setup.unpacked.in_place() as value, FilesRead() as files:
            return run_trial(task, value, _UserCodeObserver(task, setup, generators, files))

    def _rebuild(self, task: Task, recipe: Recipe) -> Outcome:
        """Without the caller's copies in place, which would hide what the recipe lacks."""
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                found = recipe.rebuilt(task.problem, self._modules_before, Path(scratch))
        except (Exception, SystemExit) as error:
            return task.failure(describe(error))
        found["data"] |= self._read_at_import.data(task.package.root)
        number = task.trial.number
        return Outcome(task.setup, number, encode("", number, TrialResult(found), 0), False)

    def _run_in_a_fork(self, task: Task, setup: _LoadedSetup) -> Outcome | None:
        reader, writer = multiprocessing.Pipe(duplex=False)
        _flush()
        if not (child := os.fork()):
            self._run_as_child(task, setup, writer)
        writer.close()
        try:
            message = self._result_of(child, reader)
        finally:
            reader.close()
            os.kill(child, signal.SIGKILL)
            if self._last_child:  # Waiting for this child would take as long as the fork did.
                os.waitpid(self._last_child, 0)
            self._last_child = child
        if message is None:
            return None
        self._preloader.load(message[1])
        return message[0]

    def _run_as_child(self, task: Task, setup: _LoadedSetup, writer: Any) -> None:
        try:
            self._connection.close()
            # Another method would start a new Python, which lacks a notebook's functions.
            multiprocessing.set_start_method("fork", force=True)
            modules = len(sys.modules)
            outcome = self._run(_writing_to(writer, task), setup)
            _flush()
            for process in multiprocessing.active_children():
                process.kill()
            writer.send((outcome, self._preloader.loaded_since(modules)))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    def _result_of(self, child: int, reader: Any) -> tuple[Outcome, _Preload] | None:
        """Wait for the child, and pass on its checkpoints. None if it died."""
        while True:
            ready = wait([reader, self._connection], timeout=0.5)
            if self._connection in ready:  # The worker sends nothing now, so it has hung up.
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


class _UserCodeObserver(Observer):
    def __init__(
        self, task: Task, setup: _LoadedSetup, generators: list[Any], files: FilesRead
    ) -> None:
        self._task, self._setup, self._generators = task, setup, generators
        self._states, self._files = state_hashes(generators), files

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
        files = self._files.data(task.package.root) | self._files.late_modules(task.package.root)
        return setup.origin | {"files": files, "draws": draws}

    def _used_generators(self) -> list[str]:
        now = state_hashes(self._generators)
        return [end for start, end in zip(self._states, now, strict=True) if end != start]


def _writing_to(connection: Any, task: Task) -> Task:
    if not isinstance(task.checkpoint, RelayedCheckpoint):
        return task
    return replace(task, checkpoint=replace(task.checkpoint, connection=connection))


def _can_fork() -> bool:
    """A fork breaks macOS's system libraries, and loses every other thread."""
    is_safe = sys.platform == "linux" and hasattr(os, "fork") and threading.active_count() == 1
    return is_safe and not os.environ.get("EVOPLAY_NO_FORK")


def _flush() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
