"""A tree as nested subtrees, which is easier to rewrite than a list in prefix order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from othello_gp.engine.program import Op, op_of
from othello_gp.trees.added import Expression
from othello_gp.trees.nodes import Node, Squares, Truth, in_adf
from othello_gp.trees.parts import Root, adfs_called, counts_in, phase_of


@dataclass(frozen=True, eq=False)
class Subtree:
    node: Node
    arguments: tuple["Subtree", ...] = ()

    @property
    def word(self) -> str:
        return word_of(self.node)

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


def word_of(node: Node) -> str:
    """The label of a built-in node. Empty for a user's, which may reuse such a label."""
    return "" if node.part or isinstance(node, Expression) else node.label


def gives(node: Node, kind: type) -> bool:
    return node.ret in (kind, in_adf(kind))


def is_number(node: Node) -> bool:
    """Whether it is written as one, as constants and coordinates are."""
    return op_of(node.packed) == Op.CONSTANT and not gives(node, Squares) and not gives(node, Truth)


def digits_of(node: Node) -> str:
    """A number as text. The word `constant`, which names a family, stands for its default."""
    return repr(node.weights[0]).removesuffix(".0") if node.weights else node.label


def is_region(node: Node) -> bool:
    """Whether it is a fixed set of squares, which its operand holds."""
    return op_of(node.packed) == Op.CONSTANT and gives(node, Squares)


def parts_of(tree: Subtree) -> tuple[Sequence[Subtree], dict[str, Subtree]]:
    """The tree of each phase, and by name the body of each ADF that they call."""
    if not isinstance(tree.node, Root):
        return [tree], {}
    phases, _ = counts_in(tree.node.label)
    called = sorted(adfs_called(tree.nodes()))
    return tree.arguments[:phases], {f"adf{n}": tree.arguments[phases + n] for n in called}


def last_discs(phase: int, phases: int) -> int:
    """The most discs that the board has in a phase."""
    return max(discs for discs in range(65) if phase_of(discs, phases) == phase)
