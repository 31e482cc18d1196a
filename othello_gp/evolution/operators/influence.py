"""How much a subtree sways the choice of a move, measured on a fixed sample of positions.

Only the differences between one position's moves matter to a one-ply player. So a term such as
`phase` has no influence, however large it is, and two terms with proportional effects are one.
"""

import functools
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Floats, Ints, Words
from othello_gp.evolution.individual import Individual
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


Weights = NDArray[np.float64]

_NUDGE = 0.25
_NEGLIGIBLE = 1e-6
_RIDGE = 0.05  # Keeps the steps finite where two features have the same effect.


def weights_of(tree: Individual) -> Weights:
    return np.array([value for node in tree for value in node.weights], np.float64)


def with_weights(tree: Individual, weights: Weights) -> Individual:
    """A new tree of the same shape."""
    nodes, values, start = list(tree), weights.tolist(), 0
    for at, node in enumerate(nodes):
        if count := len(node.weights):
            nodes[at] = node.with_weights(values[start : start + count])
            start += count
    return tree.with_nodes(nodes)


def even_steps(tree: Individual) -> Weights:
    """A matrix that turns standard normal numbers into changes of the weights.

    The changes sway moves about equally in every direction, whatever the features' scales and
    overlaps, and together about as much as the tree itself does. A weight without effect stays.
    """
    language, weights = tree.space.language, weights_of(tree)
    effect, nudges = effects(tree, language), _NUDGE * (1 + np.abs(weights))
    nudged = (effects(with_weights(tree, weights + each), language) for each in np.diag(nudges))
    slopes = np.array([each - effect for each in nudged]) / nudges[:, np.newaxis]
    sizes = np.sqrt(np.mean(slopes**2, axis=1))
    scales = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > _NEGLIGIBLE * sizes.max())
    overlaps = np.outer(scales, scales) * (slopes @ slopes.T) / len(effect)
    apart = np.linalg.inv(np.linalg.cholesky(overlaps + _RIDGE * np.eye(len(weights))))
    return np.asarray(apart * scales * size_of(effect) / np.sqrt(len(weights)))
