"""Seeds: deriving independent ones, and giving a run the global generators to itself.

DEAP's signatures pass no generator, so operators draw from `random` and `numpy.random`. A process
has only one of each. So a run puts its own states in force for a step, and threads take turns.
"""

import hashlib
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np

from evoplay.errors import EvoplayError, is_whole, quoted
from evoplay.wrappers import without_partials


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A well-mixed 63-bit seed for one purpose, as in `derive_seed(seed, "trial", 3)`."""
    if not is_whole(seed):
        raise EvoplayError(f"a seed is a whole number, not {quoted(seed)}")
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def draw_seed() -> int:
    """A seed from the global generator, for code behind DEAP's signatures, which pass none."""
    return random.getrandbits(63)


class RandomStates(NamedTuple):
    """What `random.getstate` and `numpy.random.get_state` give."""

    python: Any
    numpy: Any

    @classmethod
    def of_seed(cls, seed: int) -> "RandomStates":
        return cls(
            random.Random(derive_seed(seed, "python")).getstate(),
            np.random.RandomState(derive_seed(seed, "numpy") % 2**32).get_state(),
        )


class GlobalRandom:
    """A run's own states for the global generators.

    Inside `with generators.in_force():` they are the global ones, and the caller's come back
    afterwards. A loop that yields enters once for each step, so its caller may draw in between.
    """

    def __init__(self, seed: int | RandomStates) -> None:
        self.states = seed if isinstance(seed, RandomStates) else RandomStates.of_seed(seed)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        with turn():
            earlier = _exchange(self.states)
            try:
                yield
            finally:
                self.states = _exchange(earlier)


class _Turn:
    """The right to the global generators. Only its holder gives it up."""

    def __init__(self) -> None:
        self._lock, self._holder = threading.RLock(), 0

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._lock.acquire(blocking=False):
            self._wait()
        try:
            self._holder = threading.get_ident()
            yield
        finally:
            self._lock.release()

    def _wait(self) -> None:
        while True:
            busy = time.process_time()
            if self._lock.acquire(timeout=_PATIENCE):
                return
            if time.process_time() - busy < 0.02 * _PATIENCE and _waits_for_a_thread(self._holder):
                raise EvoplayError(_DEADLOCK)


_PATIENCE = 10.0  # Seconds between looks for a deadlock.
_DEADLOCK = (
    "this thread waits for a run that is itself waiting for a thread. Runs share the global random "
    "generators, so they take turns: inside an operator, start further runs in the same thread or "
    "in processes. For a pool of threads, use `toolbox.register('map', pool.map)`"
)
_turns: dict[tuple[int, int], _Turn] = {}
_lender = threading.local()  # In a pool's thread: the thread that it works for.


def turn() -> AbstractContextManager[None]:
    """Wait until no other thread is in a step, and keep the others waiting.

    A forked process has its own turn. So have the threads of a `seeded_map`, whose caller waits.
    """
    return _turns.setdefault((os.getpid(), getattr(_lender, "thread", 0)), _Turn()).taken()


def _waits_for_a_thread(thread: int) -> bool:
    frame, callers = sys._current_frames().get(thread), list[Any]()
    while frame:
        callers.append(frame.f_code)
        frame = frame.f_back
    is_blocked = bool(callers) and callers[0].co_filename == threading.__file__
    return is_blocked and seeded_map.__code__ not in callers


def _exchange(states: RandomStates) -> RandomStates:
    earlier = RandomStates(random.getstate(), np.random.get_state())
    random.setstate(states.python)
    name, keys, *rest = states.numpy
    np.random.set_state((name, keys.tolist(), *rest))  # It reads a list faster than an array.
    return earlier


def seeded_map(
    mapper: Callable[..., Iterable[Any]], function: Callable[[Any], Any], items: Any, call: int
) -> list[Any]:
    """`mapper(function, items)`, where `mapper` may be a pool's `map`.

    A worker's random numbers follow from ours, from its item and from the number of this `call`.
    """
    if without_partials(mapper)[0] is map:
        return list(map(function, items))
    seed = derive_seed(hash(random.getstate()[1]), call)
    return list(mapper(_SeededTask(function, seed, _this_thread()), items))


def _this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


class _SeededTask(NamedTuple):
    function: Callable[[Any], Any]
    seed: int
    home: tuple[int, int]

    def __call__(self, item: Any) -> Any:
        if _this_thread() == self.home:
            return self.function(item)
        _lender.thread = self.home[1]
        try:
            with GlobalRandom(derive_seed(self.seed, str(item))).in_force():
                return self.function(item)
        finally:
            _lender.thread = 0
