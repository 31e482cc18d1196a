"""A tree's evolvable constants and pattern weights, as one vector."""

import numpy as np
from numpy.typing import NDArray

from othello_gp.evolution.individual import Individual

Weights = NDArray[np.float64]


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
