"""A tree: DEAP's list of nodes in prefix order, and finding the way in one."""

from collections.abc import Sequence

from deap import gp

from othello_gp.notebook import draw
from othello_gp.trees.nodes import Node

MAX_NODES = 5000
MAX_DEPTH = 200
"""A lone terminal has depth 1."""


class Tree(gp.PrimitiveTree):  # type: ignore[misc]
    """DEAP's `PrimitiveTree`, which prints in prefix notation and draws itself in a notebook.

    Args:
        content: Its nodes, in prefix order. `Language.parse` makes a tree from text.
    """

    def __str__(self) -> str:
        """Prefix notation, without brackets."""
        return " ".join([node.label for node in self])

    def key(self) -> bytes:
        """Its packed nodes, which are equal for equal trees."""
        return b"".join([node.packed for node in self])

    def _repr_svg_(self) -> str:
        return draw("tree_svg", self)


def span_of(nodes: Sequence[Node], start: int) -> slice:
    """Where the subtree at `start` lies."""
    end, open_places = start, 1
    while open_places:
        open_places += nodes[end].arity - 1
        end += 1
    return slice(start, end)


def arguments_of(nodes: Sequence[Node], at: int) -> list[slice]:
    """Where each argument of the node at `at` lies."""
    spans, start = [], at + 1
    for _ in range(nodes[at].arity):
        spans.append(span := span_of(nodes, start))
        start = span.stop
    return spans


def depths_of(nodes: Sequence[Node]) -> list[int]:
    """The depth of each node, counting the root as 1."""
    depths, pending = [], [1]
    for node in nodes:
        depths.append(depth := pending.pop())
        if arity := node.arity:
            pending += (depth + 1,) * arity
    return depths
