"""Counts the move tree, to check the rules against published figures."""

import numpy as np

from evoplay.errors import checked_whole
from evoplay.jit import lean
from evoplay.simd import bit_count, signed, trailing_zeros
from othello_gp.rules.bitboard import ONE, after_move, legal_moves
from othello_gp.rules.board import Board, sides
from othello_gp.rules.squares import Color, other

MAX_DEPTH = 13  # Each ply takes about ten times as long as the one before.

_DEPTH_A_CALL = 8  # Python sees Ctrl-C only between calls of a kernel.


def perft(depth: int) -> int:
    """Count the move tree, to check the rules against published figures.

    Args:
        depth: The plies from the start, up to 13. A pass uses a ply.

    Returns:
        The number of leaves. A finished game is one leaf.

    Example:
        >>> perft(3)
        56
    """
    return _count(Board(), "black", checked_whole("perft's depth", depth, 0, MAX_DEPTH))


def _count(board: Board, turn: Color, depth: int) -> int:
    if not (depth and board.to_move):
        return 1
    if board.to_move != turn:
        return _count(board, other(turn), depth - 1)
    if depth <= _DEPTH_A_CALL:
        return _leaves(*sides(board), depth)
    return sum(_count(board.play(move), other(turn), depth - 1) for move in board.legal_moves())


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
