"""What a forked trial imported or compiled, its host does too, so that later trials need not."""

import contextlib
import gc
import importlib
import pickle
import sys
from typing import Any, NamedTuple

from evoplay.plugins import is_users_module
from experiments.own_code.observing import modules_since
from experiments.own_code.survey import fingerprint


class Lesson(NamedTuple):
    libraries: list[str]
    signatures: list[tuple[int, str, bytes]]
    """For a compiled function's place in the host's list: its fingerprint, and its signatures."""


class CompiledCode:
    def __init__(self) -> None:
        self._functions: list[Any] = []
        self._counts: list[int] = []

    def look_round(self) -> None:
        """Find the `numba.njit` functions that were made since the last call."""
        if numba := sys.modules.get("numba"):
            kind = numba.core.dispatcher.Dispatcher
            self._functions += [each for each in gc.get_objects() if issubclass(type(each), kind)]
        self._counts = [len(each.overloads) for each in self._functions]
        gc.freeze()  # A collection in a fork would copy all the memory that it looks at.

    def lesson(self, modules_before: int) -> Lesson:
        """In the fork, after its trial."""
        new = modules_since(modules_before)
        signatures = []
        for place, (function, count) in enumerate(zip(self._functions, self._counts, strict=True)):
            if len(function.overloads) > count:
                with contextlib.suppress(Exception):
                    packed = pickle.dumps(function.signatures)
                    signatures.append((place, fingerprint(function), packed))
        return Lesson([name for name in new if not is_users_module(name)], signatures)

    def learn(self, lesson: Lesson) -> None:
        """It runs none of the user's code. Whatever fails here only costs later trials time."""
        for name in lesson.libraries:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        for place, hashed, signatures in lesson.signatures:
            # Compiling freezes the global variables, so the trial must not have changed them.
            if fingerprint(function := self._functions[place]) == hashed:
                with contextlib.suppress(Exception):
                    for signature in pickle.loads(signatures):
                        function.compile(signature)
        if any(lesson):
            self.look_round()
