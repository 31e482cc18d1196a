"""N-tuple networks: the sum of one weight for each of many short lists of squares.

What stands on a list's squares is a number in base 3, which picks the weight from a table. The
first square is the highest digit: 0 for the opponent's disc, 1 for none, 2 for the mover's own.
Each phase of the game has its own tables. Players and the learner both use these kernels.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from evoplay.jit import lean, lean_inlined
from evoplay.simd import LANES, Lanes, Vector, bit_count, intrinsic, load, loader, signed, store
from othello_gp.engine.program import (
    BLACK_ROW,
    DIGIT_ROWS,
    FREE_ROWS,
    WHITE_ROW,
    Floats,
    Op,
    Words,
    pack,
)

Indexes = NDArray[np.uint32]
Weights = NDArray[Any]

MAX_SQUARES = 12

# The columns of `Layout.lookups`: where its table starts within a phase, and its squares.
TABLE, LENGTH, SQUARES, COLUMNS = 0, 1, 2, 2 + MAX_SQUARES

DISC_COUNTS, DISC_COUNT_PAIRS = 64, 65 * 65
"""A square past the board, whose digit is the mover's discs times 65 plus the opponent's."""

BLOCK = 32
"""Positions whose indexes are worked out together."""

_CACHED_WEIGHTS = 1_000_000  # More do not fit in the processor's cache, and are prefetched.
_AT_ONCE = 56  # Lookups summed together. Another number would round learned sums differently.
_IN_16_BITS = 10  # The index of up to this many squares fits in 16 bits.
# The scratch memory: a block of 16-bit digits for each square, the start of each position's phase,
# and the indexes.
_DIGITS = BLOCK // 2
_PHASES, _INDEXES = 65 * _DIGITS, 65 * _DIGITS + BLOCK
SCRATCH = _INDEXES + _AT_ONCE * BLOCK

# A node's table, in bytes: the unit, a phase for 0 to 64 discs, the lookups, then the weights.
_PHASES_AT, _LOOKUPS_AT = 8, 8 + 4 * 66

_load_block, _load_digits = loader(BLOCK), loader(_DIGITS)


class Layout(NamedTuple):
    """Where a position's weights are, in the one array that holds them all."""

    lookups: Indexes
    """`COLUMNS` numbers for each image of each shape, end to end."""
    phase_starts: Indexes
    """By the number of discs on the board."""


def pack_network(layout: Layout, weights: Weights, unit: float) -> bytes:
    """A whole program, whose value is the sum of some int16 or int64 weights over `unit`."""
    phase_starts = layout.phase_starts.tobytes().ljust(_LOOKUPS_AT - _PHASES_AT, b"\0")
    header = np.float64(unit).tobytes() + phase_starts + layout.lookups.tobytes()
    operand = len(header) << 1 | (weights.dtype == np.int16)
    return pack(Op.NETWORK, 0, operand, b"".join([header, np.ascontiguousarray(weights).data]))


@lean
def look_up(table: NDArray[np.uint8], operand: int, out: Words, rows: Words, count: int) -> None:
    """The interpreter's step for a node from `pack_network`."""
    header, weights = table[: operand >> 1], table[operand >> 1 :]
    lookups, phase_starts = header[_LOOKUPS_AT:], header[_PHASES_AT:_LOOKUPS_AT]
    layout = Layout(lookups.view(np.uint32), phase_starts.view(np.uint32))
    scratch = rows[DIGIT_ROWS:FREE_ROWS].reshape(-1).view(np.uint32)
    own, opponent, sums = rows[BLACK_ROW], rows[WHITE_ROW], out.view(np.float64)[:count]
    if operand & 1:
        add_up(layout, weights.view(np.int16), own, opponent, sums, scratch)
    else:
        add_up(layout, weights.view(np.int64), own, opponent, sums, scratch)
    unit = header.view(np.float64)[0]
    for i in range(0, count, LANES):
        store(sums, i, load(sums, i) / unit)


@intrinsic
def _prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start fetching an element from memory. Unlike a load, this holds up nothing after it."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        address = builder.gep(
            context.make_array(array)(context, builder, values[0]).data, values[1:]
        )
        flags = [ir.IntType(32)(each) for each in (0, 2, 1)]  # To read, into the L2 cache, as data.
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(each.type for each in flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return types.void(array, types.intp), emit


@lean
def add_up(
    layout: Layout, weights: Weights, own: Words, opponent: Words, sums: Floats, scratch: Indexes
) -> None:
    """The values of `len(sums)` positions. The arrays need room for a whole last block."""
    lookups, indexes = len(layout.lookups) // COLUMNS, scratch[_INDEXES:]
    is_large = len(weights) > _CACHED_WEIGHTS
    for start in range(0, len(sums), BLOCK):
        count = min(BLOCK, len(sums) - start)
        read_boards(layout, own[start:], opponent[start:], scratch)
        sums[start : start + count] = 0.0
        for first in range(0, lookups, _AT_ONCE):
            some = min(_AT_ONCE, lookups - first)
            for number in range(some):
                row = layout.lookups[np.uint64(COLUMNS * (first + number)) :]
                find_indexes(row, 1, scratch, indexes[np.uint64(BLOCK * number) :])
                if is_large and number and count == BLOCK:
                    # For the previous lookup: reading what was only just stored would stall.
                    for i in range(BLOCK):
                        _prefetch(weights, indexes[np.uint64(BLOCK * (number - 1) + i)])
            for i in range(0, count, 4):
                _add_four(weights, indexes[i:], some, sums[start + i :])


def _conversion(element: Any, instruction: str) -> Any:
    """Makes a function that turns a vector into a block of `element`."""

    def define(_typing: Any, value: Any) -> Any:
        block = Vector(element, BLOCK)

        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], context.get_value_type(block))

        return block(value), emit

    return intrinsic(define)


_narrowed, _widened = _conversion(types.uint16, "trunc"), _conversion(types.uint32, "zext")
_as_digits = _conversion(types.uint16, "bitcast")


@lean_inlined
def read_boards(layout: Layout, own: Words, opponent: Words, scratch: Indexes) -> None:
    """Transpose a block of positions into a vector for each square, for `find_indexes`."""
    mine, theirs = _load_block(own, 0), _load_block(opponent, 0)
    counts = _narrowed(bit_count(mine)) * 65 + _narrowed(bit_count(theirs))
    store(scratch, _DIGITS * DISC_COUNTS, counts)
    for i in range(BLOCK):
        scratch[_PHASES + i] = layout.phase_starts[bit_count(own[i] | opponent[i])]
    for first in range(0, 64, 16):
        ours, not_theirs = _narrowed(mine >> first), ~_narrowed(theirs >> first)
        for bit in range(16):
            store(scratch, _DIGITS * (first + bit), (ours >> bit & 1) + (not_theirs >> bit & 1))


@lean_inlined
def find_indexes(lookups: Indexes, count: int, scratch: Indexes, indexes: Indexes) -> None:
    """For each of `count` lookups, a block of places among the weights."""
    phase_starts = _load_block(scratch, _PHASES)
    for number in range(count):
        at = np.uint64(COLUMNS * number)
        end = SQUARES + signed(lookups[at + np.uint64(LENGTH)])
        short = _digits(scratch, lookups[at + np.uint64(SQUARES)])
        for place in range(SQUARES + 1, min(end, SQUARES + _IN_16_BITS)):
            short = (short << 1) + (short + _digits(scratch, lookups[at + np.uint64(place)]))
        index = _widened(short)
        for place in range(SQUARES + _IN_16_BITS, end):
            index = index * 3 + _widened(_digits(scratch, lookups[at + np.uint64(place)]))
        store(indexes, BLOCK * number, index + phase_starts + lookups[at + np.uint64(TABLE)])


@lean_inlined
def _digits(scratch: Indexes, square: int) -> Lanes:
    return _as_digits(_load_digits(scratch, _DIGITS * signed(square)))


@lean_inlined
def _add_four(weights: Weights, indexes: Indexes, lookups: int, sums: Floats) -> None:
    """Four positions at a time, so that no addition waits for the last."""
    a = b = c = d = weights[0] - weights[0]  # Zero, in the weights' own kind of number.
    for number in range(lookups):
        at = np.uint64(BLOCK * number)
        a += weights[indexes[at]]
        b += weights[indexes[at + np.uint64(1)]]
        c += weights[indexes[at + np.uint64(2)]]
        d += weights[indexes[at + np.uint64(3)]]
    sums[0] += a
    sums[1] += b
    sums[2] += c
    sums[3] += d
