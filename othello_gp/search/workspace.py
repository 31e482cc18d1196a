"""What both searches work in: a row of children for each ply, and a way to be interrupted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evoplay.jit import lean_inlined
from evoplay.simd import LANES, aligned, bit_count, load, signed, store, trailing_zeros
from othello_gp.engine.callback import Callback, call_python
from othello_gp.engine.program import Ints, Words
from othello_gp.rules.bitboard import ONE, after_move
from othello_gp.rules.board import MAX_PLIES

UNBOUNDED = 2**63 - 1
"""Above every value."""

_MOST_MOVES = 64
_NODES_A_POLL = 4096
_NODES, _STOPPED, _POLL = range(3)


class Workspace(NamedTuple):
    """The first four are by ply and child."""

    square: Words
    mover: Words
    """The discs of the side that made the move, as `waiting` has the other side's."""
    waiting: Words
    priority: Ints
    """Children are tried from the highest priority down."""
    root_values: Ints
    """The root's legal moves have the first entries, in move order."""
    monitor: Ints


class Monitor:
    """Lets Ctrl-C, or an error that `check` raises, stop a search that runs in `workspace`."""

    def __init__(self, check: Callable[[], None] = lambda: None) -> None:
        rows = aligned((4, MAX_PLIES, _MOST_MOVES), np.uint64)
        monitor = np.zeros(3, np.int64)

        def poll(_: int) -> None:
            check()
            monitor[_STOPPED] = False

        self._callback = Callback(poll)
        monitor[_POLL] = self._callback.address
        priority, values = rows[3].view(np.int64), np.zeros(_MOST_MOVES, np.int64)
        self.workspace = Workspace(rows[0], rows[1], rows[2], priority, values, monitor)

    def check(self) -> None:
        """Raise what stopped the search. The workspace is of no use after that."""
        self._callback.check()


@lean_inlined
def must_stop(space: Workspace) -> bool:
    """Count a node. Now and then call Python, which sees Ctrl-C only while it runs."""
    monitor = space.monitor
    monitor[_NODES] += 1
    if monitor[_NODES] % _NODES_A_POLL == 0:
        monitor[_STOPPED] = True  # `poll` resets this, unless it raises.
        call_python(monitor[_POLL], 0)
    return bool(monitor[_STOPPED])


@lean_inlined
def expand(
    space: Workspace, ply: int, own: np.uint64, opponent: np.uint64, moves: np.uint64
) -> int:
    """Lay out the position after each move, and return how many there are."""
    count = signed(bit_count(moves))
    for child in range(count):
        space.square[ply, child] = trailing_zeros(moves)
        moves &= moves - ONE
    for i in range(0, count, LANES):
        store(space.mover[ply], i, own)
        store(space.waiting[ply], i, opponent)
        mover, waiting = after_move(
            load(space.mover[ply], i), load(space.waiting[ply], i), load(space.square[ply], i)
        )
        store(space.mover[ply], i, mover)
        store(space.waiting[ply], i, waiting)
    return count


@lean_inlined
def take_next_child(priority: Ints, count: int) -> int:
    """The best child that has not been taken yet."""
    best = 0
    for child in range(1, count):
        best = child if priority[child] > priority[best] else best
    priority[best] = -UNBOUNDED
    return best


@lean_inlined
def final_lead(own: np.uint64, opponent: np.uint64) -> int:
    """The official score of a finished game: the winner gets the empty squares."""
    mine, theirs = signed(bit_count(own)), signed(bit_count(opponent))
    if mine == theirs:
        return 0
    return 64 - 2 * theirs if mine > theirs else 2 * mine - 64
