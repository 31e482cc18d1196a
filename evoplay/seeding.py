"""Seeds: deriving independent ones, and giving a run the global generators to itself.

DEAP's signatures pass no generator, so operators draw from `random` and `numpy.random`. A process
has only one of each. So a run puts its own states in force for a step, and threads take turns.
"""

import hashlib
import itertools
import os
import random
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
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


@dataclass
class _Turn:
    """The right to the global generators."""

    lock: Any = field(default_factory=threading.RLock)
    holder: int = 0


# By process, and by the waiting thread that others work for. That is 0 for threads on their own.
_turns: dict[tuple[int, int], _Turn] = {}
_here = threading.local()
_WARN_AFTER = 600  # Polls of a tenth of a second.


@contextmanager
def turn() -> Iterator[None]:
    """Wait until no other thread is in a step, or until that thread is waiting for this one."""
    shared = _turns.setdefault((os.getpid(), getattr(_here, "works_for", 0)), _Turn())
    for polls in itertools.count():
        if shared.lock.acquire(timeout=0.1):
            break
        if _waits_for_this_thread(holder := shared.holder):
            with _working_for(holder), turn():
                yield
            return
        if polls == _WARN_AFTER:
            warnings.warn(_STILL_WAITING, stacklevel=1)
    earlier, shared.holder = shared.holder, threading.get_ident()
    try:
        yield
    finally:
        shared.holder = earlier
        shared.lock.release()


_STILL_WAITING = (
    "runs in threads take turns, and this one has waited a minute. If the other run waits for it "
    "through a queue or an event, neither will end: use Thread.join, Future.result or processes"
)


@contextmanager
def _working_for(thread: int) -> Iterator[None]:
    earlier, _here.works_for = getattr(_here, "works_for", 0), thread
    try:
        yield
    finally:
        _here.works_for = earlier


def _waits_for_this_thread(other: int) -> bool:
    """Whether it is inside `join` of this thread, or `result` of a task that this thread runs."""
    tasks = [getattr(each, "future", None) for each in _selves(threading.get_ident(), "run")]
    own = {id(each) for each in (threading.current_thread(), *tasks) if each is not None}
    return any(id(each) in own for each in _selves(other, "join", "result"))


def _selves(thread: int, *methods: str) -> list[Any]:
    """The objects of the calls to these methods that a thread is in."""
    top = sys._current_frames().get(thread)
    frames = [frame for frame, _ in traceback.walk_stack(top)] if top else []
    return [each.f_locals.get("self") for each in frames if each.f_code.co_name in methods]


def _exchange(states: RandomStates) -> RandomStates:
    earlier = RandomStates(random.getstate(), np.random.get_state())
    random.setstate(states.python)
    name, keys, *rest = states.numpy
    np.random.set_state((name, keys.tolist(), *rest))  # It reads a list faster than an array.
    return earlier


def seeded_map(
    mapper: Callable[..., Iterable[Any]], function: Callable[[Any], Any], items: Any, call: int = 0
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
        generators = GlobalRandom(derive_seed(self.seed, str(item)))
        with _working_for(self.home[1]), generators.in_force():
            return self.function(item)
