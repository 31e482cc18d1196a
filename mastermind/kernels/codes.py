"""Making codes: random ones, all of them, and valid ones out of those that repeat a colour."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import kernel, lean, lean_inlined
from evoplay.rng import GAMMA, State, below, mix, uniform

Codes = NDArray[np.uint8]
Rows = NDArray[np.int64]


@lean_inlined
def colors_in(codes: Codes, row: int) -> int:
    """The colours of a code, as the bits of a set."""
    used = 0
    for peg in range(codes.shape[1]):
        used |= 1 << codes[row, peg]
    return used


@lean_inlined
def unused_color(used: int, colors: int, state: State) -> int:
    """A random colour outside the set, which must not hold them all."""
    color = below(state, colors)
    while used >> color & 1:
        color = below(state, colors)
    return color


@lean_inlined
def _draw_code(codes: Codes, row: int, colors: int, repeats: bool, state: State) -> None:
    used = 0
    for peg in range(codes.shape[1]):
        codes[row, peg] = color = unused_color(used, colors, state)
        used |= 0 if repeats else 1 << color


@kernel
def random_codes(count: int, pegs: int, colors: int, repeats: bool, state: State) -> Codes:
    codes = np.empty((count, pegs), np.uint8)
    for row in range(count):
        _draw_code(codes, row, colors, repeats, state)
    return codes


@kernel
def draw_uniform(count: int, state: State) -> NDArray[np.float64]:
    draws = np.empty(count)
    for row in range(count):
        draws[row] = uniform(state)
    return draws


@lean
def repair(codes: Codes, colors: int, state: State) -> None:
    """Give each peg that repeats an earlier one a random unused colour, in place."""
    for row in range(len(codes)):
        used, seen = colors_in(codes, row), 0
        for peg in range(codes.shape[1]):
            if seen >> codes[row, peg] & 1:
                codes[row, peg] = color = unused_color(used, colors, state)
                used |= 1 << color
            seen |= 1 << codes[row, peg]


@kernel
def is_first_copy(codes: Codes) -> NDArray[np.bool_]:
    """For each code, whether no earlier one has the same 64-bit hash."""
    slots = 4
    while slots < 3 * len(codes):
        slots *= 2
    table, first = np.zeros(slots, np.uint64), np.empty(len(codes), np.bool_)
    for row in range(len(codes)):
        key: Any = np.uint64(1)
        for peg in range(codes.shape[1]):
            key = key * GAMMA + np.uint64(codes[row, peg])
        key = mix(key)
        slot = np.int64(key) & (slots - 1)
        while table[slot] != 0 and table[slot] != key:
            slot = (slot + 1) & (slots - 1)
        first[row] = table[slot] == 0
        table[slot] = key
    return first


@kernel
def redraw_copies(codes: Codes, colors: int, repeats: bool, state: State) -> None:
    """Replace each code that repeats an earlier one by a random code, in place."""
    for _ in range(8):  # A tiny game has too few codes to make them all differ.
        first, settled = is_first_copy(codes), True
        for row in range(len(codes)):
            if not first[row]:
                _draw_code(codes, row, colors, repeats, state)
                settled = False
        if settled:
            return


@kernel
def shuffled(codes: Codes, state: State) -> Codes:
    result = np.empty_like(codes)
    for row in range(len(codes)):
        place = below(state, row + 1)
        for peg in range(codes.shape[1]):
            result[row, peg] = result[place, peg]
            result[place, peg] = codes[row, peg]
    return result


def distinct(codes: Codes) -> Codes:
    return codes.compress(is_first_copy(codes), axis=0)


def all_codes(pegs: int, colors: int, repeats: bool) -> Codes:
    """Every code, in lexicographic order."""
    codes = np.empty((1, 0), np.uint8)
    for _ in range(pegs):
        last = np.tile(np.arange(colors, dtype=np.uint8), len(codes))[:, np.newaxis]
        start = codes.repeat(colors, axis=0)
        codes = np.hstack([start, last])
        if not repeats:
            codes = codes[(start != last).all(axis=1)]
    return codes
