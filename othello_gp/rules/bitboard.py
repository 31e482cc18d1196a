"""The rules on bitboards, without branches. Each takes one position, or a vector of them."""

from typing import TypeAlias

import numpy as np

from evoplay.jit import lean_inlined
from evoplay.simd import Lanes, nth_bit, reversed_bytes, signed, trailing_zeros

NONE, ONE = np.uint64(0), np.uint64(1)
NOT_COLUMN_A = np.uint64(0x7F7F7F7F7F7F7F7F)
NOT_COLUMN_H = np.uint64(0xFEFEFEFEFEFEFEFE)
INNER_COLUMNS = NOT_COLUMN_A & NOT_COLUMN_H

# Rays of seven steps from bit 0, to be shifted to a square.
_RAY_7 = np.uint64(0x0002040810204080)
_RAY_8 = np.uint64(0x0101010101010100)
_RAY_9 = np.uint64(0x8040201008040200)

Runs: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
"""For each direction, the opposing discs that have one of ours behind them, and so would flip.

They are the costly part of the rules, and the same for all the moves of a position. First come the
steps of 1, 7, 8 and 9 bits up. Then 1 down; then the other steps down, on a board that is turned
over so that they too are 7, 8 and 9 up.
"""


@lean_inlined
def moves_and_runs(own: Lanes, opponent: Lanes) -> tuple[Lanes, Runs]:
    # A run that crosses columns cannot include the rim, so no shift wraps round a row.
    inner = opponent & INNER_COLUMNS
    # `signed` hides the literals, for each of which numba would compile `_runs_from` again.
    below_1, _ = _runs_from(own, inner, signed(1))
    above_1 = inner & ~(inner + (own << 1 & inner))  # A carry clears each run that starts at ours.
    below_7, above_7 = _runs_from(own, inner, signed(7))
    below_8, above_8 = _runs_from(own, opponent, signed(8))
    below_9, above_9 = _runs_from(own, inner, signed(9))
    ends = below_1 >> 1 | below_7 >> 7 | below_8 >> 8 | below_9 >> 9
    ends |= above_1 << 1 | above_7 << 7 | above_8 << 8 | above_9 << 9
    turned = reversed_bytes(above_9), reversed_bytes(above_8), reversed_bytes(above_7)
    runs = below_1, below_7, below_8, below_9, above_1, turned[0], turned[1], turned[2]
    return ends & ~(own | opponent), runs


@lean_inlined
def _runs_from(own: Lanes, opponent: Lanes, step: int) -> tuple[Lanes, Lanes]:
    """The runs of opposing discs that start next to one of ours: on its low side, and its high."""
    below, above = opponent & own >> step, opponent & own << step
    below |= opponent & below >> step
    above |= opponent & above << step
    pairs = opponent & opponent >> step
    for _ in range(2):
        below |= pairs & below >> 2 * step
        above |= pairs << step & above << 2 * step
    return below, above


@lean_inlined
def flips_from_runs(runs: Runs, square: Lanes) -> Lanes:
    """The discs that a move on the square with this index turns over."""
    move = ONE << square
    in_row = runs[0] & ~(runs[0] + move + move) | _run_below(runs[4], move)
    turned = _flips_up(runs[5], runs[6], runs[7], square ^ np.uint64(56))
    return in_row | _flips_up(runs[1], runs[2], runs[3], square) | reversed_bytes(turned)


@lean_inlined
def _flips_up(run_7: Lanes, run_8: Lanes, run_9: Lanes, square: Lanes) -> Lanes:
    diagonals = _run_along(run_7, _RAY_7 << square) | _run_along(run_9, _RAY_9 << square)
    return diagonals | _run_along(run_8, _RAY_8 << square)


@lean_inlined
def _run_along(run: Lanes, ray: Lanes) -> Lanes:
    """The ray up to its first square outside the run. One that would wrap stops at the rim."""
    return ((ray & ~run) - ONE) & ray & run


@lean_inlined
def _run_below(run: Lanes, move: Lanes) -> Lanes:
    lower = move - ONE
    stops = lower & ~run
    for spread in (1, 2, 4):  # Every row ends in a stop, so this fills all below the nearest.
        stops |= stops >> spread
    return lower & ~stops


# For callers that keep no runs. Once inlined, LLVM computes those of a position only once.


@lean_inlined
def legal_moves(own: Lanes, opponent: Lanes) -> Lanes:
    return moves_and_runs(own, opponent)[0]


@lean_inlined
def flips(own: Lanes, opponent: Lanes, square: Lanes) -> Lanes:
    return flips_from_runs(moves_and_runs(own, opponent)[1], square)


@lean_inlined
def after_move(own: Lanes, opponent: Lanes, square: Lanes) -> tuple[Lanes, Lanes]:
    """The mover's discs and the opponent's, once the move is made."""
    flipped = flips(own, opponent, square)
    return own | flipped | ONE << square, opponent ^ flipped


@lean_inlined
def nth_square(squares: np.uint64, skipped: np.uint64) -> np.uint64:
    """The index of the square that comes after `skipped` others; 0 if there is none."""
    return np.uint64(trailing_zeros(nth_bit(squares, skipped)) & np.uint64(63))
