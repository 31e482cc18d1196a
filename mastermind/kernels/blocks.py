"""Scoring 64 codes at once, one in each byte of a vector.

A block holds its codes by column: a vector for the colour at each peg, then a vector for the
number of pegs of each colour. Answering one more code then takes two comparisons a peg.
Where answers give only the exact pegs, `colors` is 0, and a block has no vectors for them.
"""

import numpy as np

from evoplay.jit import inlined, kernel, lean_inlined
from evoplay.simd import Lanes, loader, store, where
from mastermind.kernels.codes import Codes

BLOCK = 64


load_row = loader(BLOCK)
"""A row of a block as one vector. The index counts through a contiguous uint8 array."""


@lean_inlined
def tally(count: Lanes, mask: Lanes) -> Lanes:
    """The count, raised by one in the lanes of the mask."""
    return count + where(mask, np.uint8(1), np.uint8(0))


@lean_inlined
def gap(one: Lanes, other: Lanes) -> Lanes:
    return where(one > other, one - other, other - one)


@inlined
def new_block(pegs: int, colors: int) -> Codes:
    return np.zeros((pegs + colors, BLOCK), np.uint8)


@lean_inlined
def lay_out(block: Codes, codes: Codes, start: int) -> int:
    """Fill the block with the codes from `start` on, and return how many lanes they take."""
    lanes, pegs = min(BLOCK, len(codes) - start), codes.shape[1]
    for peg in range(np.uint64(pegs)):  # Unsigned indices need no test for being negative.
        for lane in range(np.uint64(lanes)):
            block[peg, lane] = codes[np.uint64(start) + lane, peg]
    for color in range(len(block) - pegs):
        count = load_row(block, 0) & 0
        for peg in range(pegs):
            count = tally(count, load_row(block, peg * BLOCK) == color)
        store(block, (pegs + color) * BLOCK, count)
    return lanes


@kernel
def earlier_copies(codes: Codes) -> Codes:
    """For each peg, how many pegs before it have its colour."""
    copies, seen = np.empty_like(codes), np.zeros(256, np.uint8)
    for row in range(len(codes)):
        for peg in range(codes.shape[1]):
            copies[row, peg] = seen[codes[row, peg]]
            seen[codes[row, peg]] += 1
        for peg in range(codes.shape[1]):
            seen[codes[row, peg]] = 0
    return copies


@lean_inlined
def matches(block: Codes, codes: Codes, copies: Codes, row: int) -> tuple[Lanes, Lanes]:
    """Between one code and each of the block: the exact pegs, and the exact or misplaced ones."""
    pegs = codes.shape[1]
    exact = common = load_row(block, 0) & 0
    if len(block) == pegs:
        for peg in range(np.uint64(pegs)):
            color = codes[np.uint64(row), peg]
            exact = tally(exact, load_row(block, np.int64(peg) * BLOCK) == color)
        return exact, exact
    for peg in range(np.uint64(pegs)):
        color, before = codes[np.uint64(row), peg], copies[np.uint64(row), peg]
        exact = tally(exact, load_row(block, np.int64(peg) * BLOCK) == color)
        common = tally(common, load_row(block, (pegs + color) * BLOCK) > before)
    return exact, common
