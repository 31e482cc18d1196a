"""The functions that several languages share."""

from collections.abc import Collection, Sequence

from othello_gp.engine.program import Op
from othello_gp.trees.nodes import Function, Node, Number, Terminal, Truth

_ARITHMETIC = {
    "+": (Op.ADD, "the sum"),
    "-": (Op.SUBTRACT, "the difference"),
    "*": (Op.MULTIPLY, "the product"),
    "/": (Op.DIVIDE, "the quotient; 1 if the divisor is 0"),
}


def arithmetic(labels: str, args: Sequence[type], ret: type) -> list[Node]:
    return [Function(label, args, ret, *_ARITHMETIC[label]) for label in labels]


ARITHMETIC = arithmetic("+-*/", [Number, Number], Number)

CONDITIONS = [
    Function(
        "if", [Truth, Number, Number], Number, Op.IF, "the first number if so, else the other"
    ),
    Function("<", [Number, Number], Truth, Op.LESS, "less than"),
    Function(">", [Number, Number], Truth, Op.GREATER, "greater than"),
    Function("=", [Number, Number], Truth, Op.EQUAL, "equal to"),
    Function("and", [Truth, Truth], Truth, Op.AND, "both"),
    Function("or", [Truth, Truth], Truth, Op.OR, "either"),
    Function("not", [Truth], Truth, Op.NOT, "the opposite"),
]


def truth_terminals(kinds: Collection[type]) -> dict[str, list[Node]]:
    """`true` and `false`, for a language with these types."""
    present = [kind for kind in (Truth, Truth.InAdf) if kind in kinds]
    return {
        label: [Terminal(label, kind, Op.CONSTANT, "a constant", bits) for kind in present]
        for label, bits in (("true", 2**64 - 1), ("false", 0))
    }
