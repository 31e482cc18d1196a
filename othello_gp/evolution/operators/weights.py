"""A tree's evolvable constants and pattern weights, as one vector."""

import numpy as np
from numpy.typing import NDArray

from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.influence import effects, size_of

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
