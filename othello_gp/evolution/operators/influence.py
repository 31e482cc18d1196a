"""How much a subtree sways the choice of a move, measured on a fixed sample of positions.

Only the differences between one position's moves matter to a one-ply player. So a term such as
`phase` has no influence, however large it is, and two terms with proportional effects are one.
"""

import functools
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Floats, Ints, Words
from othello_gp.players.matches import play_game
from othello_gp.rules.board import Board
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node

_GAMES = 48
_EVERY = 3  # Odd, so that both colours are to move in turn.
_NOISE = 1e-9
_TOLERANCE = 0.05


@functools.cache
def _sample() -> tuple[Words, Ints]:
    """The mover's and the other side's discs after each legal move, and each position's moves."""
    discs, counts = [], []
    for seed in range(_GAMES):
        moves = play_game("swh", "swh", seed, epsilon=0.25).board.moves
        for board in list(accumulate(moves, Board.play, initial=Board()))[
            seed % _EVERY : -1 : _EVERY
        ]:
            side = 1 if board.to_move == "black" else -1
            after = [board.play(move) for move in board.legal_moves()]
            discs += [(each.black, each.white)[::side] for each in after]
            counts.append(len(after))
    return np.array(discs, np.uint64).T.copy(), np.array(counts)


def effects(nodes: Sequence[Node], language: Language) -> Floats:
    """For each move of the sample, its value less the mean value of its position's moves."""
    (discs, counts), machine = _sample(), Machine([language.program(nodes)])
    values = machine.score(discs[0], discs[1])[0]
    values[~(np.abs(values) < 1e100)] = 0  # NaN, too.
    means = np.add.reduceat(values, np.cumsum(counts) - counts) / counts
    deviations: Floats = values - np.repeat(means, counts)
    deviations[np.abs(deviations) < _NOISE * np.abs(values)] = 0
    return deviations


def size_of(effect: Floats) -> float:
    return float(np.sqrt(np.mean(effect * effect)))


def influence(nodes: Sequence[Node], language: Language) -> float:
    """By how much the value typically differs between the moves of one position."""
    return size_of(effects(nodes, language))


def is_multiple(effect: Floats, other: Floats) -> bool:
    """Whether some factor turns the other effect into this one, or nearly."""
    if not (square := float(np.mean(other * other))):
        return False
    ratio = float(np.mean(effect * other)) / square
    return size_of(effect - ratio * other) <= _TOLERANCE * size_of(effect)
