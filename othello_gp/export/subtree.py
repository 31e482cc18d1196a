"""A tree as nested subtrees, which is easier to rewrite than a list in prefix order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from othello_gp.engine.program import Op
from othello_gp.trees.nodes import Node, Squares


@dataclass(frozen=True, eq=False)
class Subtree:
    node: Node
    arguments: tuple["Subtree", ...] = ()

    @property
    def word(self) -> str:
        """The label of a built-in node. Empty for a user's, which may reuse such a label."""
        return "" if self.node.part else self.node.label

    def walk(self) -> Iterator["Subtree"]:
        """Itself and all below it, in prefix order."""
        pending = [self]
        while pending:
            yield (subtree := pending.pop())
            pending += reversed(subtree.arguments)

    def nodes(self) -> list[Node]:
        return [subtree.node for subtree in self.walk()]


def nested(nodes: Sequence[Node]) -> Subtree:
    stack: list[Subtree] = []
    for node in reversed(nodes):
        stack.append(Subtree(node, tuple([stack.pop() for _ in range(node.arity)])))
    return stack[0]


def op_of(node: Node) -> int:
    return int.from_bytes(node.packed[:8], "little") & 0xFF


def operand_of(node: Node) -> int:
    return int.from_bytes(node.packed[8:16], "little")


def is_number(node: Node) -> bool:
    """Whether it is written as one, as constants and coordinates are."""
    return op_of(node) == Op.CONSTANT and node.ret is not Squares


def digits_of(node: Node) -> str:
    """A number as text. The word `constant`, which names a family, stands for its default."""
    return repr(node.weights[0]).removesuffix(".0") if node.weights else node.label


def is_region(node: Node) -> bool:
    """Whether it is a fixed set of squares, which its operand holds."""
    return op_of(node) == Op.CONSTANT and node.ret is Squares
