"""Finding the way in a tree, which is a list of nodes in prefix order."""

from collections.abc import Sequence

from othello_gp.trees.nodes import Node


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
