"""The exact endgame: principal variation search, with moves that leave few replies first."""

import numpy as np

from evoplay.errors import EvoplayError
from evoplay.jit import lean, lean_inlined
from evoplay.simd import LANES, bit_count, load, signed, store, trailing_zeros
from othello_gp.engine.program import Ints
from othello_gp.rules.bitboard import ONE, flips, legal_moves
from othello_gp.rules.board import Board, sides
from othello_gp.rules.squares import CORNERS
from othello_gp.search.workspace import (
    Monitor,
    Workspace,
    expand,
    final_lead,
    must_stop,
    take_next_child,
)

MAX_EMPTIES = 24

_PAST_ANY_LEAD = 65
_CORNERS = np.uint64(CORNERS)


def solve_endgame(board: Board) -> dict[str, int]:
    """For each legal move, the mover's final lead in discs if both sides play perfectly.

    Args:
        board: A position with at most 24 empty squares.

    Returns:
        The leads by move, in move order. As in tournaments, the winner gets the empty squares.
    """
    if board.to_move and (empties := 64 - sum(board.discs)) > MAX_EMPTIES:
        raise EvoplayError(
            f"the exact endgame takes at most {MAX_EMPTIES} empty squares, and this has {empties}"
        )
    leads = exact_leads(board, Monitor(), margin=2 * _PAST_ANY_LEAD)
    return dict(zip(board.legal_moves(), leads.tolist(), strict=False))


def exact_leads(board: Board, monitor: Monitor, margin: int) -> Ints:
    """The `root_values`. A lead that is `margin` or more below the best is only an upper bound."""
    _solve(monitor.workspace, 0, *sides(board), -_PAST_ANY_LEAD, _PAST_ANY_LEAD, margin)
    monitor.check()
    return monitor.workspace.root_values


@lean
def _solve(
    space: Workspace,
    ply: int,
    own: np.uint64,
    opponent: np.uint64,
    alpha: int,
    beta: int,
    margin: int,
) -> int:
    """The final lead of the side to move: exact between `alpha` and `beta`, else a bound."""
    if ply and bit_count(own | opponent) == 63:
        return _last_square(own, opponent)
    moves, no_margin = legal_moves(own, opponent), signed(0)
    if must_stop(space) or not (moves or legal_moves(opponent, own)):
        return final_lead(own, opponent)
    if not moves:
        return -_solve(space, ply + 1, opponent, own, -beta, -alpha, no_margin)
    count, best = expand(space, ply, own, opponent, moves), -_PAST_ANY_LEAD
    _favour_few_replies(space, ply, count)
    for tried in range(count):
        child = take_next_child(space.priority[ply], count)
        mover, waiting = space.mover[ply, child], space.waiting[ply, child]
        # After the first move, a null-window search tests whether this one is any better.
        bound = alpha + 1 if tried and margin <= 1 else beta
        lead = -_solve(space, ply + 1, waiting, mover, -bound, -alpha, no_margin)
        if bound <= lead < beta:
            lead = -_solve(space, ply + 1, waiting, mover, -beta, 1 - lead, no_margin)
        if ply == 0:
            space.root_values[child] = lead
        best = max(best, lead)
        alpha = max(alpha, best - margin)
        if alpha >= beta:
            break
    return best


@lean_inlined
def _favour_few_replies(space: Workspace, ply: int, count: int) -> None:
    for i in range(0, count, LANES):
        replies = legal_moves(load(space.waiting[ply], i), load(space.mover[ply], i))
        store(space.priority[ply], i, ~(bit_count(replies) + bit_count(replies & _CORNERS)))


@lean_inlined
def _last_square(own: np.uint64, opponent: np.uint64) -> int:
    square = trailing_zeros(~(own | opponent))
    flipped = flips(own, opponent, square)
    if flipped:
        return final_lead(own | flipped | ONE << square, opponent ^ flipped)
    flipped = flips(opponent, own, square)
    if flipped:
        return final_lead(own ^ flipped, opponent | flipped | ONE << square)
    return final_lead(own, opponent)
