"""Crossovers, written as array forms: each mates each of `rows` with the row after it, in place.

In a game without repeats, the children are repaired afterwards. Those of order, partially matched
and cycle crossover never need that, even with fewer pegs than colours.
"""

import numpy as np

from evoplay.jit import kernel, lean, lean_inlined
from evoplay.registry import Registry
from evoplay.rng import State, below, two_below, uniform
from evoplay.settings import Probability
from mastermind.evolution.variation import crossover
from mastermind.kernels.codes import Codes, Rows

CROSSOVERS = Registry("crossover")
"""A crossover takes two individuals and returns two.

With `repeats = false`, a colour that a child repeats is replaced by a random unused one. `order`,
`partially-matched` and `cycle` are made for that game, and need no such repair.
"""


@lean_inlined
def _exchange(codes: Codes, row: int, places: int) -> None:
    """Exchange the pegs whose bits are set in `places`. Arithmetic is faster here than an `if`."""
    for peg in range(np.uint64(codes.shape[1])):
        one, other = np.uint64(row), np.uint64(row + 1)
        change = (codes[one, peg] ^ codes[other, peg]) * (places >> np.int64(peg) & 1)
        codes[one, peg] ^= change
        codes[other, peg] ^= change


@lean_inlined
def _tail(pegs: int, state: State) -> int:
    """The places after a random cut, as bits."""
    return -2 << below(state, pegs - 1)


@lean_inlined
def _cuts(pegs: int, state: State) -> tuple[int, int]:
    """The start and end of a random segment, which is never empty."""
    return two_below(state, pegs + 1)


@lean_inlined
def _segment(pegs: int, state: State) -> int:
    start, end = _cuts(pegs - 1, state)  # Never the first peg, as in DEAP.
    return (2 << end) - (2 << start)


@CROSSOVERS.register("one-point")
@crossover
@lean
def one_point(codes: Codes, rows: Rows, state: State) -> None:
    """Exchange the pegs after a random cut."""
    for row in rows:
        _exchange(codes, row, _tail(codes.shape[1], state))


@CROSSOVERS.register("two-point")
@crossover
@lean
def two_point(codes: Codes, rows: Rows, state: State) -> None:
    """Exchange the pegs between two random cuts."""
    for row in rows:
        _exchange(codes, row, _segment(codes.shape[1], state))


@CROSSOVERS.register("one-or-two-point")
@crossover
@lean
def one_or_two_point(codes: Codes, rows: Rows, state: State) -> None:
    """One-point or two-point crossover, with equal chances (Berghman, Goossens and Leus)."""
    pegs = codes.shape[1]
    for row in rows:
        _exchange(codes, row, _tail(pegs, state) if below(state, 2) else _segment(pegs, state))


@CROSSOVERS.register("uniform")
@crossover
@lean
def uniform_crossover(codes: Codes, rows: Rows, state: State, *, rate: Probability = 0.5) -> None:
    """Exchange each peg with probability `rate`."""
    for row in rows:
        places = 0
        for peg in range(codes.shape[1]):
            places |= (uniform(state) < rate) << peg
        _exchange(codes, row, places)


@lean_inlined
def _copy_parents(codes: Codes, row: int, parents: Codes) -> None:
    for peg in range(codes.shape[1]):
        parents[0, peg], parents[1, peg] = codes[row, peg], codes[row + 1, peg]


@CROSSOVERS.register("order")
@crossover
@kernel
def order(codes: Codes, rows: Rows, state: State) -> None:
    """OX: keep a segment, and fill the rest with the other's colours in their order."""
    pegs = codes.shape[1]
    parents = np.empty((2, pegs), np.uint8)
    for row in rows:
        _copy_parents(codes, row, parents)
        start, end = _cuts(pegs, state)
        for child in range(2):
            kept, place = 0, end
            for peg in range(start, end):
                kept |= 1 << parents[child, peg]
            for peg in range(end, end + pegs):
                color = parents[1 - child, peg % pegs]
                if place < start + pegs and not kept >> color & 1:
                    codes[row + child, place % pegs] = color
                    place += 1


@CROSSOVERS.register("partially-matched")
@crossover
@kernel
def partially_matched(codes: Codes, rows: Rows, state: State) -> None:
    """PMX: exchange a segment; a colour that is then doubled becomes the one it displaced."""
    pegs = codes.shape[1]
    parents = np.empty((2, pegs), np.uint8)
    for row in rows:
        _copy_parents(codes, row, parents)
        start, end = _cuts(pegs, state)
        for child in range(2):
            for peg in range(start, end):
                wanted = parents[1 - child, peg]
                for other in range(pegs):
                    if codes[row + child, other] == wanted and not start <= other <= peg:
                        codes[row + child, other] = codes[row + child, peg]
                        break
                codes[row + child, peg] = wanted


@CROSSOVERS.register("cycle")
@crossover
@lean
def cycle(codes: Codes, rows: Rows, state: State) -> None:
    """CX: exchange every second cycle, or open chain, of places that share colours."""
    pegs = codes.shape[1]
    for row in rows:
        done = exchanged = cycles = 0
        for first in range(pegs):
            if done >> first & 1:
                continue
            places, before, colors = 1 << first, 0, 1 << codes[row, first]
            while colors != before:
                before = colors
                for peg in range(pegs):
                    here = 1 << codes[row, peg] | 1 << codes[row + 1, peg]
                    if here & colors:
                        places, colors = places | 1 << peg, colors | here
            done, exchanged, cycles = done | places, exchanged | places * (cycles % 2), cycles + 1
        _exchange(codes, row, exchanged)
