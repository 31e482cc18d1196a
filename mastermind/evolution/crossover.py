"""Crossovers. Each changes two codes in place, and returns them.

A kernel mates each of `rows` with the row after it. Without repeats, the children of the normal
crossovers are then repaired; the order-preserving ones (order, partially matched, cycle) never
need it, even with fewer pegs than colours.
"""

from collections.abc import Callable

import numpy as np

from evoplay.adapter import with_array_form
from evoplay.jit import kernel, lean, lean_inlined
from evoplay.registry import Registry
from evoplay.rng import State, below, two_below, uniform
from evoplay.settings import Probability
from mastermind.evolution.population import Individual
from mastermind.evolution.variation import vary
from mastermind.kernels.codes import Codes, Rows, repair
from mastermind.rules import Rules

CROSSOVERS = Registry("crossover")

Pair = tuple[Individual, Individual]


@lean_inlined
def _exchange(codes: Codes, row: int, places: int) -> None:
    """Exchange the pegs at a set of places. Without a branch, which would be mispredicted."""
    for peg in range(np.uint64(codes.shape[1])):
        one, other = np.uint64(row), np.uint64(row + 1)
        change = (codes[one, peg] ^ codes[other, peg]) * (places >> np.int64(peg) & 1)
        codes[one, peg] ^= change
        codes[other, peg] ^= change


@lean_inlined
def _tail(pegs: int, state: State) -> int:
    return -2 << below(state, pegs - 1)


@lean_inlined
def _cuts(pegs: int, state: State) -> tuple[int, int]:
    """The start and end of a random segment, which is never empty."""
    return two_below(state, pegs + 1)


@lean_inlined
def _segment(pegs: int, state: State) -> int:
    start, end = _cuts(pegs - 1, state)  # Never the first peg, as in DEAP.
    return (2 << end) - (2 << start)


@lean
def _one_point(codes: Codes, rows: Rows, state: State) -> None:
    for row in rows:
        _exchange(codes, row, _tail(codes.shape[1], state))


@CROSSOVERS.register("one-point")
@with_array_form(_one_point)
def one_point(first: Individual, second: Individual) -> Pair:
    """Exchange the pegs after a random cut."""
    return _mate(_one_point, first, second)


@lean
def _two_point(codes: Codes, rows: Rows, state: State) -> None:
    for row in rows:
        _exchange(codes, row, _segment(codes.shape[1], state))


@CROSSOVERS.register("two-point")
@with_array_form(_two_point)
def two_point(first: Individual, second: Individual) -> Pair:
    """Exchange the pegs between two random cuts."""
    return _mate(_two_point, first, second)


@lean
def _one_or_two_point(codes: Codes, rows: Rows, state: State) -> None:
    pegs = codes.shape[1]
    for row in rows:
        _exchange(codes, row, _tail(pegs, state) if below(state, 2) else _segment(pegs, state))


@CROSSOVERS.register("one-or-two-point")
@with_array_form(_one_or_two_point)
def one_or_two_point(first: Individual, second: Individual) -> Pair:
    """Either of the two, with equal chances (Berghman, Goossens and Leus)."""
    return _mate(_one_or_two_point, first, second)


@lean
def _uniform(codes: Codes, rows: Rows, state: State, rate: float) -> None:
    for row in rows:
        places = 0
        for peg in range(codes.shape[1]):
            places |= (uniform(state) < rate) << peg
        _exchange(codes, row, places)


@CROSSOVERS.register("uniform")
@with_array_form(_uniform)
def uniform_crossover(first: Individual, second: Individual, *, rate: Probability = 0.5) -> Pair:
    """Exchange each peg with probability `rate`."""
    return _mate(_uniform, first, second, rate)


@lean_inlined
def _copy_parents(codes: Codes, row: int, parents: Codes) -> None:
    for peg in range(codes.shape[1]):
        parents[0, peg], parents[1, peg] = codes[row, peg], codes[row + 1, peg]


@kernel
def _order(codes: Codes, rows: Rows, state: State) -> None:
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


@CROSSOVERS.register("order")
@with_array_form(_order)
def order(first: Individual, second: Individual) -> Pair:
    """OX: keep a segment, and fill the rest with the other's colours in their order."""
    return _mate(_order, first, second)


@kernel
def _partially_matched(codes: Codes, rows: Rows, state: State) -> None:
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


@CROSSOVERS.register("partially-matched")
@with_array_form(_partially_matched)
def partially_matched(first: Individual, second: Individual) -> Pair:
    """PMX: exchange a segment; a colour that is then doubled becomes the one it displaced."""
    return _mate(_partially_matched, first, second)


@lean
def _cycle(codes: Codes, rows: Rows, state: State) -> None:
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


@CROSSOVERS.register("cycle")
@with_array_form(_cycle)
def cycle(first: Individual, second: Individual) -> Pair:
    """CX: exchange every second cycle, or open chain, of places that share colours."""
    return _mate(_cycle, first, second)


def _mate(
    form: Callable[..., None], first: Individual, second: Individual, *options: float
) -> Pair:
    vary((first, second), _mate_rows, form, *options)
    return first, second


def _mate_rows(
    codes: Codes, rows: Rows, rules: Rules, state: State, form: Callable[..., None], *options: float
) -> None:
    form(codes, rows, state, *options)
    if not rules.repeats:
        repair(codes, rules.colors, state)
