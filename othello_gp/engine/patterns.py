"""Pattern lookups, for a vector of positions at a time, with a byte for each.

The boards are first transposed: one vector for each square, whose bytes say what stands there
(0 nothing, 1 black, 2 white). Byte j of lane l belongs to position LANES * j + l. A pattern's
index is then a few vector additions, and its weights come from byte shuffles.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import lean, lean_inlined
from evoplay.simd import (
    EACH_BYTE,
    LANES,
    Lanes,
    as_bits,
    as_float,
    load,
    look_up_bytes,
    signed,
    store,
)
from othello_gp.engine.program import BLACK_ROW, DIGIT_ROWS, WHITE_ROW, Words
from othello_gp.rules.bitboard import NONE

UNIT = 32
"""A pattern's value is the sum of its weights over this."""

_GROUP = 8 * LANES
_BIAS = 128  # Weights are stored unsigned.
_EVEN_BYTES = np.uint64(0x00FF00FF00FF00FF)
_LAST_BIT_IS_A_UNIT = 2.0**52 / UNIT  # The last bit of this float is worth 1 / UNIT.

# A table: the counts of squares, images and 16-weight parts; each image's squares; the weights.
_SQUARES_AT, _WEIGHTS_AT = 8, 40


def pack_table(images: tuple[tuple[int, ...], ...], weights: Sequence[int]) -> bytes:
    """For up to 8 images of up to 4 squares. The first square is the index's highest digit."""
    return (
        _header(images) + bytes([weight + _BIAS for weight in weights]) + bytes(-len(weights) % 16)
    )


@functools.lru_cache(maxsize=4096)
def _header(images: tuple[tuple[int, ...], ...]) -> bytes:
    size = len(images[0])
    counts = bytes([size, len(images), -(-(3**size) // 16)]).ljust(_SQUARES_AT, b"\0")
    return (counts + b"".join(map(bytes, images))).ljust(_WEIGHTS_AT, b"\0")


@lean
def write_digits(rows: Words, count: int) -> None:
    """Each group of positions gets 64 vectors, one after another from `DIGIT_ROWS`."""
    digits = rows[DIGIT_ROWS]
    for start in range(0, count, _GROUP):
        for row in range(8):
            black = _board_row(rows[BLACK_ROW], start, row)
            white = _board_row(rows[WHITE_ROW], start, row)
            for column in range(8):
                digit = black >> column & EACH_BYTE | (white >> column & EACH_BYTE) << 1
                store(digits, 8 * start + LANES * (8 * row + column), digit)


@lean_inlined
def _board_row(discs: Words, start: int, row: int) -> Lanes:
    gathered = load(discs, start) & NONE
    for j in range(8):
        gathered |= (load(discs, start + LANES * j) >> 8 * row & np.uint64(0xFF)) << 8 * j
    return gathered


@lean
def look_up(table: NDArray[np.uint8], out: Words, rows: Words, addend: int, count: int) -> None:
    """The pattern's values, plus the row `addend` unless that is 0."""
    # With the size known, LLVM unrolls the inner loops. Pairs and triples are the usual sizes.
    if table[0] == 2:
        _look_up(table, 2, 1, out, rows, addend, count)
    elif table[0] == 3:
        _look_up(table, 3, 2, out, rows, addend, count)
    else:
        _look_up(table, signed(table[0]), signed(table[2]), out, rows, addend, count)


@lean_inlined
def _look_up(
    table: NDArray[np.uint8],
    size: int,
    parts: int,
    out: Words,
    rows: Words,
    addend: int,
    count: int,
) -> None:
    images, digits, added = signed(table[1]), rows[DIGIT_ROWS], rows[addend]
    zero = _LAST_BIT_IS_A_UNIT + images * _BIAS / UNIT
    for start in range(0, count, _GROUP):
        even = odd = nothing = load(digits, 0) & NONE  # Sums of 16 bits, so that none overflows.
        for image in range(images):
            index = weight = nothing
            for place in range(size):
                square = table[np.uint64(_SQUARES_AT + size * image + place)]
                index = index + index + index + load(digits, 8 * start + LANES * square)
            for part in range(parts):
                # The top bit gets set in every index that belongs to another part.
                within = (index ^ EACH_BYTE * np.uint64(16 * part)) + EACH_BYTE * np.uint64(0x70)
                weight |= look_up_bytes(table, _WEIGHTS_AT + 16 * part, within)
            even += weight & _EVEN_BYTES
            odd += weight >> 8 & _EVEN_BYTES
        for j in range(8):
            total = (odd if j % 2 else even) >> 16 * (j // 2) & np.uint64(0xFFFF)
            value, at = as_float(total | as_bits(_LAST_BIT_IS_A_UNIT)) - zero, start + LANES * j
            store(out, at, value + as_float(load(added, at)) if addend else value)
