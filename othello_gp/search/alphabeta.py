"""Alpha-beta over any program. A node's children are scored together, as one vector.

An evaluator has only ever ranked positions just after its own move. Its numbers need not change
sign with the colours, and zero need not mean a level game. So within one search all leaves are
scored for the same side, the one that has the last ply, and just after that side's move: where it
must pass instead, the line goes on until it can move. Only the order of the scores then matters.
"""

import numpy as np

from evoplay.jit import lean, lean_inlined
from evoplay.simd import LANES, as_bits, load, mask_bits, signed
from othello_gp.engine.interpreter import evaluate
from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Code, Floats, Ints, Words
from othello_gp.rules.bitboard import NONE, ONE, legal_moves
from othello_gp.rules.board import Board, sides
from othello_gp.search.workspace import (
    UNBOUNDED,
    Monitor,
    Workspace,
    expand,
    final_lead,
    must_stop,
    take_next_child,
)

# A value is a score's bits as an integer, which keeps their order and leaves room past infinity.
_MAGNITUDE = np.uint64(2**63 - 1)
_INFINITY = 0x7FF0_0000_0000_0000
_NAN, _DRAW, _WIN = -_INFINITY - 1, _INFINITY + 2, _INFINITY + 3

# Internal iterative deepening: far from the leaves, a shallower search orders the moves.
_SHALLOWER_BY = 5


def move_values(board: Board, depth: int, machine: Machine, monitor: Monitor) -> Ints:
    """The `root_values` at a depth of 2 or more. Only the highest are exact."""
    interpreter = machine.code, machine.rows, machine.python
    _search(interpreter, monitor.workspace, 0, depth, *sides(board), -UNBOUNDED, UNBOUNDED)
    machine.check()
    monitor.check()
    return monitor.workspace.root_values


def values_after(own: Words, opponent: Words, depth: int, machine: Machine) -> Floats:
    """The exact value of each move at a depth of 2 or more, from the discs after it.

    It is a score, or infinite if the line ends the game. Here too, a draw is not preferred.
    """
    monitor, values = Monitor(machine.check), np.empty(len(own), np.int64)
    interpreter = machine.code, machine.rows, machine.python
    _search_each(interpreter, monitor.workspace, depth - 1, own, opponent, values)
    machine.check()
    monitor.check()
    return np.sign(values) * np.minimum(np.abs(values), _INFINITY).view(np.float64)


@lean
def _search_each(
    interpreter: tuple[Code, Words, int],
    space: Workspace,
    depth: int,
    own: Words,
    opponent: Words,
    values: Ints,
) -> None:
    ply, unbounded = signed(1), signed(UNBOUNDED)
    for move in range(len(own)):
        sides = opponent[move], own[move]
        values[move] = -_search(interpreter, space, ply, depth, *sides, -unbounded, unbounded)


@lean
def _search(
    interpreter: tuple[Code, Words, int],
    space: Workspace,
    ply: int,
    depth: int,
    own: np.uint64,
    opponent: np.uint64,
    alpha: int,
    beta: int,
) -> int:
    """The value for the side to move: exact between `alpha` and `beta`, else a bound."""
    moves = legal_moves(own, opponent)
    if must_stop(space) or not (moves or legal_moves(opponent, own)):
        return _finished(own, opponent, ply)
    if not moves:
        left = depth - 1 if depth > 1 else 2
        return -_search(interpreter, space, ply + 1, left, opponent, own, -beta, -alpha)
    count, best = expand(space, ply, own, opponent, moves), -UNBOUNDED
    _score_children(interpreter, space, ply, count)
    if depth == 1:
        return _best_leaf(space, ply, count)
    if depth > _SHALLOWER_BY:
        shallow = depth - _SHALLOWER_BY
        for child in range(count):
            mover, waiting = space.mover[ply, child], space.waiting[ply, child]
            space.priority[ply, child] = -_search(
                interpreter, space, ply + 1, shallow, waiting, mover, best, -best
            )
    for tried in range(count):
        child = take_next_child(space.priority[ply], count)
        mover, waiting = space.mover[ply, child], space.waiting[ply, child]
        # After the first move, a null-window search tests whether this one is any better.
        bound = alpha + 1 if tried and depth > 2 else beta
        value = -_search(interpreter, space, ply + 1, depth - 1, waiting, mover, -bound, -alpha)
        if bound <= value < beta:
            value = -_search(
                interpreter, space, ply + 1, depth - 1, waiting, mover, -beta, 1 - value
            )
        best = max(best, value)
        if ply == 0:
            space.root_values[child] = value
        alpha = max(alpha, best if ply else best - 1)  # At the root, a tie must come out exact.
        if alpha >= beta:
            break
    return best


@lean
def _score_children(
    interpreter: tuple[Code, Words, int], space: Workspace, ply: int, count: int
) -> None:
    code, rows, python = interpreter
    values = space.priority[ply]
    scores = values.view(np.float64)[:count]
    evaluate(code, 0, space.mover[ply], space.waiting[ply], scores, rows, python)
    for child in range(count):
        size = signed(as_bits(scores[child]) & _MAGNITUDE)
        values[child] = _NAN if size > _INFINITY else -size if scores[child] < 0 else size


@lean_inlined
def _best_leaf(space: Workspace, ply: int, count: int) -> int:
    best, stuck = -UNBOUNDED, NONE
    for i in range(0, count, LANES):
        replies = legal_moves(load(space.waiting[ply], i), load(space.mover[ply], i))
        stuck |= mask_bits(replies == NONE) << i
    for child in range(count):
        mover, waiting = space.mover[ply, child], space.waiting[ply, child]
        over = stuck >> child & ONE and not legal_moves(mover, waiting)
        best = max(best, _finished(mover, waiting, ply) if over else space.priority[ply, child])
    return best


@lean_inlined
def _finished(own: np.uint64, opponent: np.uint64, ply: int) -> int:
    """A win is above any score and a loss below. The searcher prefers an open game to a draw."""
    lead = final_lead(own, opponent)
    if lead == 0:
        return _DRAW if ply % 2 else -_DRAW
    return lead + (_WIN if lead > 0 else -_WIN)
