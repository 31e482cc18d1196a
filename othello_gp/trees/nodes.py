"""The nodes of a tree. They are DEAP's, immutable and shared, and carry their packed form."""

import hashlib
import struct
from collections.abc import Sequence
from typing import Self

from deap import gp

from evoplay.errors import EvoplayError
from evoplay.registry import Part, purpose_of
from othello_gp.engine.program import Op, pack


class Number:
    """The type of a score. Types are unrelated classes, since DEAP matches them by subclass."""


class Truth:
    """The type of a condition."""


class Coordinate:
    """The type of a column or a row, from 1 to 8."""


class Squares:
    """The type of a set of squares."""


class Node:
    """`label` is how a node is written. `name` is unique, even among overloads of one label."""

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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and (self.name, self.ret) == (other.name, other.ret)

    def __hash__(self) -> int:
        return hash(self.name)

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
        self.name = f"{label}({', '.join(kind.__name__ for kind in args)})"


class Terminal(Node, gp.Terminal):  # type: ignore[misc]
    def __init__(
        self, label: str, ret: type, op: Op, meaning: str, operand: int = 0, table: bytes = b""
    ) -> None:
        super().__init__(label, ret, pack(op, 0, operand, table), meaning)
        self.value = label


def float_bits(value: float) -> int:
    bits: int = struct.unpack("=Q", struct.pack("=d", value))[0]
    return bits


def constant(value: int, ret: type = Number) -> Terminal:
    return Terminal(str(value), ret, Op.CONSTANT, "a constant", float_bits(value))


def python_terminal(part: Part, ret: type) -> Node:
    """A user's `function(own, opponent)` of two bitboards."""
    if part.arity != 2:
        raise EvoplayError(f"the terminal {part.name} must take two bitboards: (own, opponent)")
    node = Terminal(_label(part), ret, Op.PYTHON, purpose_of(part.function), python_key(part))
    node.part = part
    return node


def python_function(part: Part, ret: type) -> Node:
    """A user's function of numbers."""
    if not 1 <= (arity := part.arity) <= 3:
        raise EvoplayError(f"the function {part.name} must take one, two or three numbers")
    meaning = purpose_of(part.function)
    node = Function(_label(part), [ret] * arity, ret, Op.PYTHON, meaning, python_key(part))
    node.part = part
    return node


def python_key(part: Part) -> int:
    """The operand by which the interpreter asks for a user's function."""
    return int.from_bytes(hashlib.blake2b(_label(part).encode(), digest_size=7).digest())


def _label(part: Part) -> str:
    label = part.name.rpartition(":")[2].replace("-", "_").lower()
    if not label.isidentifier():
        raise EvoplayError(f"{part.name} cannot be written in a tree; give the function a name")
    return label
