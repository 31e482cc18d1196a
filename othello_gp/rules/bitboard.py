"""The rules on bitboards, without branches. Each takes one position, or a vector of them."""

import numpy as np

from evoplay.jit import lean_inlined
from evoplay.simd import Lanes, mask_bits, reversed_bytes, trailing_zeros, where

NONE, ONE = np.uint64(0), np.uint64(1)
NOT_COLUMN_A = np.uint64(0x7F7F7F7F7F7F7F7F)
NOT_COLUMN_H = np.uint64(0xFEFEFEFEFEFEFEFE)
INNER_COLUMNS = NOT_COLUMN_A & NOT_COLUMN_H

# Rays of seven steps from bit 0, to be shifted to a square.
_RAY_1 = np.uint64(0x00000000000000FE)
_RAY_7 = np.uint64(0x0002040810204080)
_RAY_8 = np.uint64(0x0101010101010100)
_RAY_9 = np.uint64(0x8040201008040200)


@lean_inlined
def legal_moves(own: Lanes, opponent: Lanes) -> Lanes:
    # A run of discs that crosses columns cannot include the rim, so no shift wraps round a row.
    inner = opponent & INNER_COLUMNS
    ends = _run_ends(own, inner, 1) | _run_ends(own, opponent, 8)
    ends |= _run_ends(own, inner, 7) | _run_ends(own, inner, 9)
    return ends & ~(own | opponent)


@lean_inlined
def _run_ends(own: Lanes, opponent: Lanes, step: int) -> Lanes:
    """The squares just past each run of opposing discs that starts at one of ours, both ways."""
    up = opponent & (own << step)
    up |= opponent & (up << step)
    pairs = opponent & (opponent << step)
    up |= pairs & (up << 2 * step)
    up |= pairs & (up << 2 * step)
    return (up << step) | (_run_down(own, opponent, step) >> step)


@lean_inlined
def _run_down(start: Lanes, opponent: Lanes, step: int) -> Lanes:
    run = opponent & (start >> step)
    run |= opponent & (run >> step)
    pairs = opponent & (opponent >> step)
    run |= pairs & (run >> 2 * step)
    return run | pairs & (run >> 2 * step)


@lean_inlined
def flips(own: Lanes, opponent: Lanes, square: Lanes) -> Lanes:
    """The discs that a move on the square with this index turns over."""
    inner = opponent & INNER_COLUMNS
    flipped = _flips_up(own, inner, _RAY_1 << square) | _flips_below(own, opponent, square)
    # A carry only travels towards the high bits, so turn the board over for the rows above.
    turned = _flips_below(reversed_bytes(own), reversed_bytes(opponent), square ^ np.uint64(56))
    run = _run_down(ONE << square, inner, 1)
    return flipped | reversed_bytes(turned) | where((run >> 1) & own == NONE, NONE, run)


@lean_inlined
def _flips_below(own: Lanes, opponent: Lanes, square: Lanes) -> Lanes:
    inner = opponent & INNER_COLUMNS
    left = _flips_up(own, inner, _RAY_9 << square)
    right = _flips_up(own, inner, _RAY_7 << square)
    return left | right | _flips_up(own, opponent, _RAY_8 << square)


@lean_inlined
def _flips_up(own: Lanes, opponent: Lanes, ray: Lanes) -> Lanes:
    """The ray up to its first square that is not the opponent's, if that square is ours.

    A ray that wraps round the board meets the rim before and after the wrap, and stops there.
    """
    stops = ray & ~opponent
    before = stops - ONE  # Differs from `stops` only up to its lowest bit.
    return where(stops & own & ~before == NONE, NONE, before & ray & opponent)


@lean_inlined
def after_move(own: Lanes, opponent: Lanes, square: Lanes) -> tuple[Lanes, Lanes]:
    """The mover's discs and the opponent's, once the move is made."""
    flipped = flips(own, opponent, square)
    return own | flipped | (ONE << square), opponent ^ flipped


@lean_inlined
def nth_square(squares: Lanes, skipped: Lanes) -> Lanes:
    """The index of the square that comes after `skipped` others; 0 if there is none."""
    while mask_bits(skipped > NONE):
        step = where(skipped == NONE, NONE, ONE)
        squares &= squares - step
        skipped -= step
    return trailing_zeros(squares) & np.uint64(63)
