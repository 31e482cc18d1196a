"""What the richer languages can see on a board."""

import numpy as np

from evoplay.jit import lean, lean_inlined
from evoplay.simd import LANES, Lanes, as_bits, as_float, bit_count, load, mask_bits, store, where
from othello_gp.engine.program import BLACK_ROW, WHITE_ROW, Op, Words
from othello_gp.rules.bitboard import (
    INNER_COLUMNS,
    NONE,
    NOT_COLUMN_A,
    NOT_COLUMN_H,
    ONE,
    legal_moves,
)

_TWO_TO_52 = 2.0**52
_TOP_AND_BOTTOM = np.uint64(0xFF000000000000FF)
_CORNERS = _TOP_AND_BOTTOM & ~INNER_COLUMNS
_RIM = _TOP_AND_BOTTOM | ~INNER_COLUMNS


@lean_inlined
def as_number(small: Lanes) -> Lanes:
    """An integer below 2**52 as a float. AVX2 has no instruction for this."""
    return as_float(small | as_bits(_TWO_TO_52)) - _TWO_TO_52


@lean_inlined
def lead(count: Lanes, other: Lanes) -> Lanes:
    """One count less another, as a float."""
    return as_float(count - other + as_bits(_TWO_TO_52 + 64)) - (_TWO_TO_52 + 64)


@lean
def run(
    op: int, operand: np.uint64, out: Words, a: Words, b: Words, rows: Words, count: int
) -> None:
    """The interpreter's instructions from `Op.CELL` on."""
    blacks, whites = rows[BLACK_ROW], rows[WHITE_ROW]
    if op == Op.MOVES:
        movers, others = (whites, blacks) if operand else (blacks, whites)
        for i in range(0, count, LANES):
            store(out, i, legal_moves(load(movers, i), load(others, i)))
    elif op == Op.STABLE:
        for i in range(0, count, LANES):
            store(out, i, _stable(load(blacks, i), load(whites, i)))
    elif Op.BLACK <= op <= Op.FRONTIER:
        for i in range(0, count, LANES):
            store(out, i, _squares(op, load(blacks, i), load(whites, i), load(a, i)))
    else:
        for i in range(0, count, LANES):
            store(out, i, _measure(op, load(blacks, i), load(whites, i), load(a, i), load(b, i)))


@lean_inlined
def _squares(op: int, black: Lanes, white: Lanes, argument: Lanes) -> Lanes:
    if op == Op.BLACK:
        return black
    if op == Op.WHITE:
        return white
    if op == Op.EMPTY:
        return ~(black | white)
    if op == Op.NEIGHBOURS:
        return _neighbours(argument)
    return (black | white) & _neighbours(~(black | white))


@lean_inlined
def _measure(op: int, black: Lanes, white: Lanes, x: Lanes, y: Lanes) -> Lanes:
    if op == Op.CELL:
        square = (y << 3) - x  # Column x and row y, both from 1.
        return lead(black >> square & ONE, white >> square & ONE)
    if op == Op.PARITY:
        return where(bit_count(black | white) & ONE == NONE, 1.0, -1.0)
    return (as_number(bit_count(black | white)) - 4.0) / 60.0


@lean_inlined
def _neighbours(squares: Lanes) -> Lanes:
    """The squares that touch any of these, diagonally too."""
    beside = (squares << 1) & NOT_COLUMN_H | (squares >> 1) & NOT_COLUMN_A
    row = squares | beside
    return beside | row << 8 | row >> 8


@lean_inlined
def _stable(black: Lanes, white: Lanes) -> Lanes:
    """Discs that can never be flipped, by the usual test, which misses a few.

    Along each of its four lines, such a disc is at the line's end, or next to a stable disc of its
    own colour, or the line is full.
    """
    empty = ~(black | white)
    # Adding 127 to a row's lower seven bits carries into the eighth if any is set.
    full_rows = ~((empty & NOT_COLUMN_A) + NOT_COLUMN_A | empty | NOT_COLUMN_A)
    if not mask_bits(full_rows | ~empty & _CORNERS != NONE):
        return empty & NONE  # The first stable disc is in a corner or a full row.
    open_columns = empty
    for turn in (8, 16, 32):
        open_columns |= open_columns << turn | open_columns >> 64 - turn
    safe = (
        full_rows - (full_rows >> 7) | ~INNER_COLUMNS,
        ~_lines_through(empty, 7, NOT_COLUMN_A, NOT_COLUMN_H) | _RIM,
        ~open_columns | _TOP_AND_BOTTOM,
        ~_lines_through(empty, 9, NOT_COLUMN_H, NOT_COLUMN_A) | _RIM,
    )
    stable = ~empty & safe[0] & safe[1] & safe[2] & safe[3]
    blacks, whites = stable & black, stable & white
    while True:
        blacks, whites = _leaning(blacks, safe) & black, _leaning(whites, safe) & white
        if not mask_bits(blacks | whites != stable):
            return stable
        stable = blacks | whites


@lean_inlined
def _leaning(stable: Lanes, safe: tuple[Lanes, Lanes, Lanes, Lanes]) -> Lanes:
    """The squares that, along each line, are safe or next to one of these."""
    # A shift that wraps lands on the rim, which is safe along that line anyway.
    squares = (safe[0] | stable << 1 | stable >> 1) & (safe[1] | stable << 7 | stable >> 7)
    return squares & (safe[2] | stable << 8 | stable >> 8) & (safe[3] | stable << 9 | stable >> 9)


@lean_inlined
def _lines_through(squares: Lanes, step: int, up_to: Lanes, down_to: Lanes) -> Lanes:
    """Spread squares along one direction. The masks are where a step may land without wrapping."""
    for doubling in range(3):
        reach = step << doubling
        squares |= up_to & (squares << reach) | down_to & (squares >> reach)
        up_to, down_to = up_to & (up_to << reach), down_to & (down_to >> reach)
    return squares
