"""What the richer languages can see on a board. Each takes one position, or a vector of them."""

import numpy as np

from evoplay.jit import lean_inlined
from evoplay.simd import Lanes, as_bits, as_float, mask_bits
from othello_gp.rules.bitboard import INNER_COLUMNS, NONE, NOT_COLUMN_A, NOT_COLUMN_H

_ALL = ~NONE
_TWO_TO_52 = 2.0**52
_TOP_AND_BOTTOM = np.uint64(0xFF000000000000FF)
_RIM = _TOP_AND_BOTTOM | ~INNER_COLUMNS


@lean_inlined
def as_number(small: Lanes) -> Lanes:
    """An integer below 2**52 as a float. AVX2 has no instruction for this."""
    return as_float(small | as_bits(_TWO_TO_52)) - _TWO_TO_52


@lean_inlined
def neighbours(squares: Lanes) -> Lanes:
    """The squares that touch any of these, diagonally too."""
    beside = (squares << 1) & NOT_COLUMN_H | (squares >> 1) & NOT_COLUMN_A
    row = squares | beside
    return beside | row << 8 | row >> 8


@lean_inlined
def stable(black: Lanes, white: Lanes) -> Lanes:
    """Discs that can never be flipped, by the usual test, which misses a few.

    Along each of its four lines, such a disc is at the line's end, or next to a stable disc of its
    own colour, or the line is full.
    """
    empty = ~(black | white)
    safe = (
        ~_lines_through(empty, 1, NOT_COLUMN_H, NOT_COLUMN_A) | ~INNER_COLUMNS,
        ~_lines_through(empty, 7, NOT_COLUMN_A, NOT_COLUMN_H) | _RIM,
        ~_lines_through(empty, 8, _ALL, _ALL) | _TOP_AND_BOTTOM,
        ~_lines_through(empty, 9, NOT_COLUMN_H, NOT_COLUMN_A) | _RIM,
    )
    return _grow_stable(black, safe) | _grow_stable(white, safe)


@lean_inlined
def _grow_stable(discs: Lanes, safe: tuple[Lanes, Lanes, Lanes, Lanes]) -> Lanes:
    known = discs & NONE
    while True:
        # A shift that wraps lands on the rim, which is safe along that line anyway.
        grown = discs & (safe[0] | known << 1 | known >> 1) & (safe[1] | known << 7 | known >> 7)
        grown &= (safe[2] | known << 8 | known >> 8) & (safe[3] | known << 9 | known >> 9)
        if not mask_bits(grown != known):
            return known
        known = grown


@lean_inlined
def _lines_through(squares: Lanes, step: int, up_to: Lanes, down_to: Lanes) -> Lanes:
    """Spread squares along one direction. The masks are where a step may land without wrapping."""
    for doubling in range(3):
        reach = step << doubling
        squares |= up_to & (squares << reach) | down_to & (squares >> reach)
        up_to, down_to = up_to & (up_to << reach), down_to & (down_to >> reach)
    return squares
