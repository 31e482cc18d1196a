"""Seeds: deriving independent ones, and giving a run the global generators to itself.

DEAP's signatures pass no generator, so operators draw from `random` and `numpy.random`. A process
has only one of each. So a run puts its own states in force for a step, and threads take turns.
"""

import hashlib
import os
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoplay.errors import EvoplayError, is_whole, quoted

Thread = tuple[int, int]
"""Its process's id, and its own."""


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
    def in_force(self, ahead_of: Thread | None = None) -> Iterator[None]:
        """`ahead_of` is a thread that waits for this one, and so need not be waited for."""
        with _turns_changed:
            _wait_for_a_turn(ahead_of)
            _turns.append(turn := _Turn(_this_thread(), _exchange(self.states)))
        try:
            yield
        finally:
            with _turns_changed:
                del _turns[place := _turns.index(turn)]
                if place == len(_turns):
                    self.states = _exchange(turn.earlier)
                else:  # A thread that went ahead of us holds our states, and must restore theirs.
                    self.states, _turns[place].earlier = _turns[place].earlier, turn.earlier
                _turns_changed.notify_all()


@dataclass(eq=False)
class _Turn:
    thread: Thread
    earlier: RandomStates
    """What was in force before."""
    is_waiting: bool = False
    """Its thread waits for others, so they may go ahead."""


_turns: list[_Turn] = []  # The last one's states are in force.
_turns_changed = threading.Condition()
_IDLE_SECONDS, _IDLE_SHARE = 1.0, 0.02


def _wait_for_a_turn(ahead_of: Thread | None) -> None:
    while _turns and not (last := _turns[-1]).is_waiting:
        if last.thread in (_this_thread(), ahead_of) or last.thread[0] != os.getpid():  # Forked.
            return
        busy = time.process_time()
        changed = _turns_changed.wait(_IDLE_SECONDS)
        # If nothing computes, that thread must be waiting for this one, as it would for ever.
        if not changed and time.process_time() - busy < _IDLE_SHARE * _IDLE_SECONDS:
            last.is_waiting = True


def _exchange(states: RandomStates) -> RandomStates:
    earlier = RandomStates(random.getstate(), np.random.get_state())
    random.setstate(states.python)
    name, keys, *rest = states.numpy
    np.random.set_state((name, keys.tolist(), *rest))  # It reads an array fifteen times slower.
    return earlier


def seeded_map(
    mapper: Callable[..., Iterable[Any]], function: Callable[[Any], Any], items: Any, call: int
) -> list[Any]:
    """`mapper(function, items)`, where `mapper` may be a pool's `map`.

    A worker's random numbers follow from ours, from its item and from the number of this `call`.
    """
    seed = derive_seed(hash(random.getstate()[1]), call)
    task, turn = _SeededTask(function, seed, _this_thread()), _turns[-1:]
    results = list(mapper(task, items))
    if turn and turn[0].thread == task.home:  # Another run may have gone ahead while we were idle.
        with _turns_changed:
            turn[0].is_waiting = False
            _turns_changed.wait_for(lambda: _turns[-1:] == turn)
    return results


def _this_thread() -> Thread:
    return os.getpid(), threading.get_ident()


class _SeededTask(NamedTuple):
    function: Callable[[Any], Any]
    seed: int
    home: Thread

    def __call__(self, item: Any) -> Any:
        if _this_thread() == self.home:
            return self.function(item)
        with GlobalRandom(derive_seed(self.seed, str(item))).in_force(ahead_of=self.home):
            return self.function(item)
