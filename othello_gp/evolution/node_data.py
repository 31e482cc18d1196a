"""Data that a method keeps on the nodes of a tree, and that moves with them.

Clones share their node objects, so the data is kept beside the tree, by position.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from othello_gp.trees.nodes import Node

Values = tuple[Any, ...]
"""One for each node. None where a node has none yet."""


@dataclass(frozen=True)
class NodeData:
    """A method has a subclass of its own, which it declares as its trait `node_data`."""

    nodes: Sequence[Node] = ()
    """Those that the values belong to, which shows when another operator has changed the tree."""
    values: Values = ()

    def after_evaluation(self, tree: Sequence[Node], cost: float) -> Self:
        """The data once its tree has been evaluated in a generation."""
        return self

    def values_for(self, tree: Sequence[Node]) -> Values:
        """A value for each node that the tree has now."""
        known, nodes, values = list(self.nodes), list(tree), self.values
        if known == nodes:
            return values
        head = _common_start(known, nodes)
        tail = _common_start(known[head:][::-1], nodes[head:][::-1])
        before, now = slice(head, len(known) - tail), nodes[head : len(nodes) - tail]
        return values[:head] + _moved(known[before], values[before], now) + values[before.stop :]


def blank(nodes: Sequence[Node]) -> Values:
    return (None,) * len(nodes)


def _common_start(one: Sequence[Node], other: Sequence[Node]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((i for i, (a, b) in pairs if a is not b and a != b), min(len(one), len(other)))


def _moved(before: list[Node], values: Values, now: list[Node]) -> Values:
    """A subtree that was only moved up or down keeps its values."""
    if (start := _find(now, before)) is not None:
        return values[start : start + len(now)]
    if (start := _find(before, now)) is not None:
        return blank(now[:start]) + values + blank(now[start + len(before) :])
    return blank(now)


def _find(part: list[Node], whole: list[Node]) -> int | None:
    starts = range(len(whole) - len(part) + 1)
    return next((start for start in starts if whole[start : start + len(part)] == part), None)
