"""Counts the move tree, to check the rules against published figures."""

import numpy as np

from evoplay.errors import checked_whole
from evoplay.jit import lean
from evoplay.simd import bit_count, signed, trailing_zeros
from othello_gp.rules.bitboard import ONE, after_move, legal_moves
from othello_gp.rules.board import Board

MAX_DEPTH = (
    13  # About a minute, which cannot be interrupted; each further ply takes ten times more.
)


def perft(depth: int) -> int:
    """The leaves `depth` plies from the start. A pass uses a ply; a finished game is one leaf."""
    depth = checked_whole("perft's depth", depth, 0, MAX_DEPTH)
    start = Board()
    return _leaves(np.uint64(start.black), np.uint64(start.white), depth) if depth else 1


@lean
def _leaves(own: np.uint64, opponent: np.uint64, depth: int) -> int:
    moves = legal_moves(own, opponent)
    if depth == 1:
        return max(signed(bit_count(moves)), 1)
    if not moves:
        return _leaves(opponent, own, depth - 1) if legal_moves(opponent, own) else 1
    total = 0
    while moves:
        mover, waiting = after_move(own, opponent, trailing_zeros(moves))
        total += _leaves(waiting, mover, depth - 1)
        moves &= moves - ONE
    return total
