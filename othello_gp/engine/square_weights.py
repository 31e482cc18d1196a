"""Weighted squares, as `swh` and Edgar use them: a weight for each class of square and move."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoplay.jit import lean, lean_inlined
from evoplay.simd import (
    LANES,
    Lanes,
    bit_count,
    count_within,
    load,
    mask_bits,
    signed,
    store,
    trailing_zeros,
    where,
)
from othello_gp.engine.features import as_number, lead
from othello_gp.engine.program import Floats, Op, Program, Words, pack
from othello_gp.rules.squares import CLASSES, symmetric

MASKS = np.array([symmetric(square) for square in CLASSES], np.uint64)


def weights_program(weights: ArrayLike) -> Program:
    """A row of weights for each move, in the order of `CLASSES`. Later moves use the last row."""
    table = np.array(weights, np.float64).reshape(-1, len(CLASSES))
    return Program(pack(Op.WEIGHTS, 0, len(table), table.tobytes()), False, {})


@lean
def weigh(table: NDArray[np.uint8], moves: int, own: Words, opponent: Words, out: Floats) -> None:
    """The weights under the mover's discs, less those under the opponent's."""
    weights = table[: 8 * len(MASKS) * moves].view(np.float64)
    for i in range(0, len(out), LANES):
        mine, theirs = load(own, i), load(opponent, i)
        if moves == 1:
            store(out, i, _weighted_sum(mine, theirs, weights))
            continue
        discs, total, waiting = bit_count(mine | theirs), as_number(mine & 0), (1 << LANES) - 1
        while waiting:  # Once, unless a pass has left a game of this vector a move behind.
            lane = i + trailing_zeros(waiting)
            lane_discs = bit_count(own[lane] | opponent[lane])
            move = min(max(signed(lane_discs) - 5, 0), moves - 1)
            value = _weighted_sum(mine, theirs, weights[len(MASKS) * move :])
            total = where(discs == lane_discs, value, total)
            waiting &= ~signed(mask_bits(discs == lane_discs))
        store(out, i, total)


@lean_inlined
def _weighted_sum(mine: Lanes, theirs: Lanes, weights: Floats) -> Lanes:
    total = as_number(mine & 0)
    for n in range(len(MASKS)):
        total += lead(count_within(mine, MASKS[n]), count_within(theirs, MASKS[n])) * weights[n]
    return total
