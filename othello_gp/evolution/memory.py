"""Picky crossover's memory: for each node, the best and the worst fitness of its trees so far.

Trees share their node objects, so the memory is kept beside a tree, by position.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from othello_gp.engine.program import Floats
from othello_gp.trees.nodes import Node

BEST, WORST = 0, 1
"""The columns of an array of ranges, which has a row for each node."""


def blank(count: int) -> Floats:
    """The ranges of nodes that have no past."""
    ranges = np.empty((count, 2))
    ranges[:] = np.inf, -np.inf
    return ranges


def widened(ranges: Floats, costs: Floats | float) -> Floats:
    """The report's AdjustNodeFitness."""
    best, worst = np.minimum(ranges[:, BEST], costs), np.maximum(ranges[:, WORST], costs)
    return np.column_stack([best, worst])


class Memory(NamedTuple):
    nodes: list[Node]
    """Those that the ranges belong to. A user's operator may have changed the tree since."""
    ranges: Floats

    def ranges_for(self, tree: list[Node]) -> Floats:
        """A range for each node that the tree has now."""
        known, ranges = self
        if known == tree:
            return ranges
        head = _common_start(known, tree)
        tail = _common_start(known[head:][::-1], tree[head:][::-1])
        before, now = slice(head, len(known) - tail), tree[head : len(tree) - tail]
        middle = _moved(known[before], ranges[before], now)
        return np.concatenate([ranges[:head], middle, ranges[before.stop :]])


def _common_start(one: Sequence[Node], other: Sequence[Node]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((i for i, (a, b) in pairs if a is not b and a != b), min(len(one), len(other)))


def _moved(before: list[Node], ranges: Floats, now: list[Node]) -> Floats:
    """A subtree that was only moved up or down keeps its ranges."""
    if (start := _find(now, before)) is not None:
        return ranges[start : start + len(now)]
    moved = blank(len(now))
    if (start := _find(before, now)) is not None:
        moved[start : start + len(before)] = ranges
    return moved


def _find(part: list[Node], whole: list[Node]) -> int | None:
    starts = range(len(whole) - len(part) + 1)
    return next((start for start in starts if whole[start : start + len(part)] == part), None)
