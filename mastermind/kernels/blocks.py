"""Scoring 64 codes at once, one in each byte of a vector.

A block holds its codes by column: a vector for the colour at each peg, then a vector for the
number of pegs of each colour. Answering one more code then takes two comparisons a peg.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from evoplay.jit import inlined, kernel, lean_inlined
from evoplay.simd import Lanes, Vector, store, where
from mastermind.kernels.codes import Codes

BLOCK = 64


@intrinsic  # type: ignore[untyped-decorator]
def load_bytes(_typing: Any, array: Any, _index: Any) -> Any:
    """`array[index : index + BLOCK]` as a vector, counting through a contiguous uint8 array."""
    vector = Vector(types.uint8, BLOCK)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = context.get_value_type(vector).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [values[1]]), pointer), align=1)

    return vector(array, types.intp), emit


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
        count = load_bytes(block, 0) & 0
        for peg in range(pegs):
            count = tally(count, load_bytes(block, peg * BLOCK) == color)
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
    exact = common = load_bytes(block, 0) & 0
    for peg in range(np.uint64(pegs)):
        color, before = codes[np.uint64(row), peg], copies[np.uint64(row), peg]
        exact = tally(exact, load_bytes(block, np.int64(peg) * BLOCK) == color)
        common = tally(common, load_bytes(block, (pegs + color) * BLOCK) > before)
    return exact, common
