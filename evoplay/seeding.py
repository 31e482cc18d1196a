"""Seeds: deriving independent ones, and lending the global generators to a run."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from evoplay.errors import EvoplayError, is_whole, quoted


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A well-mixed 63-bit seed for one purpose, as in `derive_seed(seed, "trial", 3)`."""
    if not is_whole(seed):
        raise EvoplayError(f"a seed is a whole number, not {quoted(seed)}")
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def draw_seed() -> int:
    """A seed from the global generator, for code behind DEAP's signatures, which pass none."""
    return random.getrandbits(63)


class GlobalRandom:
    """A run's own states for the global generators, which DEAP's and users' operators draw from.

    Inside `with generators.lent():` the run's states are in force, and the caller's come back
    afterwards. A loop that yields enters once for each step, so its caller may draw in between.
    """

    def __init__(self, seed: int) -> None:
        self._python = random.Random(derive_seed(seed, "python")).getstate()
        self._numpy = np.random.RandomState(derive_seed(seed, "numpy") % 2**32).get_state()

    @contextmanager
    def lent(self) -> Iterator[None]:
        self._exchange()
        try:
            yield
        finally:
            self._exchange()

    def _exchange(self) -> None:
        python, numpy = random.getstate(), np.random.get_state()
        random.setstate(self._python)
        np.random.set_state(self._numpy)
        self._python, self._numpy = python, numpy
