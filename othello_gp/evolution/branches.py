"""Subtrees, with what breeding must know about them worked out once and then spliced along."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from othello_gp.trees.nodes import Node

# For `bytes.translate`: the table at index n adds n to every depth. Negative indices subtract.
_SHIFTS = [bytes(range(n, 256)) + bytes(range(n)) for n in range(256)]


class Branch(NamedTuple):
    """A whole tree or subtree. Its lists are shared, and never changed."""

    nodes: list[Node]
    packed: list[bytes]
    depths: bytes
    """Of each node in the tree that the branch is in, or was cut from."""

    @classmethod
    def of(cls, nodes: Iterable[Node]) -> "Branch":
        nodes = list(nodes)
        depths = [min(depth, 255) for depth in depths_of(nodes)]
        return cls(nodes, [node.packed for node in nodes], bytes(depths))

    def cut(self, span: slice) -> "Branch":
        return Branch(self.nodes[span], self.packed[span], self.depths[span])

    def spliced(self, span: slice, branch: "Branch") -> "Branch":
        nodes, packed, depths = self.nodes.copy(), self.packed.copy(), self.depths
        nodes[span], packed[span] = branch.nodes, branch.packed
        moved = branch.depths.translate(_SHIFTS[depths[span.start] - branch.depths[0]])
        return Branch(nodes, packed, depths[: span.start] + moved + depths[span.stop :])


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
        if node.arity:
            pending += [depth + 1] * node.arity
    return depths
