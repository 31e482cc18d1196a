"""Random numbers inside kernels: SplitMix64 (Steele, Lea and Flood, 2014).

A generator is an array of one uint64, which costs far less to pass than a numpy `Generator`.
"""

import random

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import inlined, kernel

State = NDArray[np.uint64]

GAMMA = np.uint64(0x9E3779B97F4A7C15)


def new_state(seed: int) -> State:
    """A generator for a seed that is already well mixed: see `evoplay.seeding`."""
    return np.array([seed], dtype=np.uint64)


@inlined
def mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits. `mix(seed + n * GAMMA)` is the nth draw of the stream `seed`."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def next_bits(state: State) -> np.uint64:
    state[0] += GAMMA
    return mix(state[0])


@inlined
def scale_below(bits: np.uint64, bound: int) -> int:
    """The top 32 bits as an integer in range(bound). The bias is at most bound / 2**32."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def below(state: State, bound: int) -> int:
    """A uniform integer in range(bound)."""
    return scale_below(next_bits(state), bound)


@inlined
def two_below(state: State, bound: int) -> tuple[int, int]:
    """Two different integers in range(bound), the smaller first."""
    one = below(state, bound)
    other = below(state, bound - 1)
    other += other >= one
    return min(one, other), max(one, other)


@inlined
def uniform(state: State) -> float:
    """A uniform number in [0, 1)."""
    return np.int64(next_bits(state) >> np.uint64(11)) * 2.0**-53


@kernel
def seed_numba(seed: int) -> None:
    """Users' compiled code draws from generators of numba's own, one pair for each thread."""
    random.seed(seed & 0xFFFFFFFF)
    np.random.seed(seed >> 32)
