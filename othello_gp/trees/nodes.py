"""The nodes of a tree, and the functions that several languages share.

Nodes are DEAP's, with a packed form for the interpreter. They never change, so trees share them.
"""

import copy
import functools
import struct
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Self

from deap import gp

from evoplay.registry import Part
from othello_gp.engine.program import Op, pack


class Kind:
    """The type of a node's value. No type derives from another, since DEAP matches by subclass."""

    InAdf: ClassVar[type]
    """The same type inside an ADF, so that no operator moves a subtree into one or out of one."""

    def __init_subclass__(cls) -> None:
        names = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.InAdf"}
        cls.InAdf = type(f"{cls.__name__} in an ADF", (), names)


class Number(Kind):
    """The type of a score."""


class Truth(Kind):
    """The type of a condition."""


class Coordinate(Kind):
    """The type of a column or a row, from 1 to 8."""


class Squares(Kind):
    """The type of a set of squares."""


class Node:
    """`label` is how a node is written. With its types, it tells the node from all others."""

    arity = 0
    args: Sequence[type] = ()
    weights: Sequence[float] = ()
    """What an evolution strategy may tune, on a scale where 1 is a large step."""
    part: Part | None = None
    """A user's Python function."""

    def __init__(self, label: str, ret: type, packed: bytes, meaning: str) -> None:
        self.name = self.label = label
        self.ret, self.packed, self.meaning = ret, packed, meaning

    def draw(self) -> "Node":
        """The node to put in a new tree: itself, unless it takes random values."""
        return self

    def with_weights(self, values: Sequence[float]) -> "Node":
        return self

    def read(self, word: str) -> "Node | None":
        """The node of this family that a word other than the label stands for."""
        return None

    def in_adf(self) -> "Node":
        """Its twin for the body of an ADF."""
        twin = copy.copy(self)
        twin.ret, twin.args = in_adf(self.ret), [in_adf(kind) for kind in self.args]
        return twin

    def format(self, *arguments: str) -> str:
        """How DEAP prints a plain `PrimitiveTree`."""
        return " ".join([self.label, *arguments])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Node)
            and (self.label, self.ret) == (other.label, other.ret)
            and (not self.arity or self.args == other.args)
        )

    def __hash__(self) -> int:
        return hash(self.label)

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return self.label


class Function(Node, gp.Primitive):  # type: ignore[misc]
    def __init__(
        self, label: str, args: Sequence[type], ret: type, op: Op, meaning: str, operand: int = 0
    ) -> None:
        super().__init__(label, ret, pack(op, len(args), operand), meaning)
        self.args, self.arity = list(args), len(args)


class Terminal(Node, gp.Terminal):  # type: ignore[misc]
    def __init__(
        self, label: str, ret: type, op: Op, meaning: str, operand: int = 0, table: bytes = b""
    ) -> None:
        super().__init__(label, ret, pack(op, 0, operand, table), meaning)
        self.value = label


class Drawn(Terminal):
    """One of a family of terminals that take random values: DEAP's ephemeral constants.

    `Family.of_type(kind)` is the class of a language's members. Called with nothing, it draws one.
    """

    family: ClassVar[type["Drawn"]]
    kind: ClassVar[type] = Number
    content: tuple[Any, ...]
    """The arguments that make it."""

    def __init_subclass__(cls) -> None:
        if Drawn in cls.__bases__:
            cls.family = cls

    @classmethod
    def of_type(cls, kind: type) -> type[Self]:
        return _ephemeral_class(cls.family, kind)  # type: ignore[no-any-return, arg-type]

    @classmethod
    def random_content(cls) -> tuple[Any, ...]:
        raise NotImplementedError

    def draw(self) -> Node:
        return type(self)(*self.random_content())

    def in_adf(self) -> Node:
        return self.of_type(in_adf(self.ret))(*self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        return _member, (self.family, self.ret, self.content)


@functools.cache
def _ephemeral_class(family: Any, kind: type) -> Any:
    def construct(self: Drawn, *content: Any) -> None:
        family.__init__(self, *(content or family.random_content()))

    # DEAP tests for exactly this metaclass, whose own constructor would make a bare gp.Terminal.
    attributes = {"__init__": construct, "__module__": family.__module__, "kind": kind, "ret": kind}
    return type.__new__(gp.MetaEphemeral, family.__name__, (family,), attributes)


def _member(family: type[Drawn], kind: type, content: tuple[Any, ...]) -> Drawn:
    return family.of_type(kind)(*content)


def in_adf(kind: type) -> type:
    return kind.InAdf if issubclass(kind, Kind) else kind


def float_bits(value: float) -> int:
    bits: int = struct.unpack("=Q", struct.pack("=d", value))[0]
    return bits


def constant(value: int, ret: type = Number) -> Terminal:
    return Terminal(str(value), ret, Op.CONSTANT, "a constant", float_bits(value))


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
