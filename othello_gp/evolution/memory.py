"""Picky crossover's memory: the range of fitness that each node has known.

Clones share their node objects, so the memory is kept beside the tree, by position. Each entry
names its node, which shows when a foreign operator has changed the tree and left the memory behind.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from othello_gp.trees.nodes import Node


class Recollection(NamedTuple):
    """The best and the worst fitness of the trees that one node has been in."""

    node: Node
    best: float = math.inf
    worst: float = -math.inf


Memory = tuple[Recollection, ...]


def blank(nodes: Sequence[Node]) -> Memory:
    return tuple(map(Recollection, nodes))


def aligned(memory: Memory, tree: Sequence[Node]) -> Memory:
    """One entry for each node that the tree has now. Nodes that are new remember nothing."""
    known, nodes = [each.node for each in memory], list(tree)
    if known == nodes:
        return memory
    head = _common_start(known, nodes)
    tail = _common_start(known[head:][::-1], nodes[head:][::-1])
    before, now = memory[head : len(memory) - tail], nodes[head : len(nodes) - tail]
    return memory[:head] + _changed_part(before, now) + memory[len(memory) - tail :]


def _common_start(one: Sequence[Node], other: Sequence[Node]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _changed_part(before: Memory, now: list[Node]) -> Memory:
    """A subtree that was only moved up or down keeps its memory."""
    known = [each.node for each in before]
    if (start := _find(now, known)) is not None:
        return before[start : start + len(now)]
    if (start := _find(known, now)) is not None:
        return blank(now[:start]) + before + blank(now[start + len(known) :])
    return blank(now)


def _find(part: list[Node], whole: list[Node]) -> int | None:
    starts = range(len(whole) - len(part) + 1)
    return next((start for start in starts if whole[start : start + len(part)] == part), None)


def widened(memory: Memory, cost: float) -> Memory:
    """The report's AdjustNodeFitness, for every node."""
    return tuple(
        [
            each
            if each.best <= cost <= each.worst
            else Recollection(each.node, min(each.best, cost), max(each.worst, cost))
            for each in memory
        ]
    )
