"""A tree as the interpreter takes it: packed nodes in prefix order, then a list of instructions."""

import struct
from collections.abc import Mapping
from enum import IntEnum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from evoplay.registry import Part

Ints = NDArray[np.int64]
Words = NDArray[np.uint64]
Floats = NDArray[np.float64]


class Op(IntEnum):
    """What a node computes. Every value is 64 bits: a float, a set of squares, or a truth mask.

    Stored studies know a player by a digest of its packed nodes, so keep the nodes' numbers.
    """

    CONSTANT = auto()
    COUNT_BLACK = auto()
    COUNT_WHITE = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    SCALE = auto()
    WEIGHTS = auto()
    PATTERN = auto()
    PYTHON = auto()
    AND = auto()
    OR = auto()
    AND_NOT = auto()
    LESS = auto()
    GREATER = auto()
    EQUAL = auto()
    NOT = auto()
    IF = auto()
    COUNT = auto()
    BALANCE = auto()
    CELL = auto()
    BLACK = auto()
    WHITE = auto()
    EMPTY = auto()
    NEIGHBOURS = auto()
    FRONTIER = auto()
    STABLE = auto()
    MOVES = auto()
    PARITY = auto()
    PHASE = auto()
    NETWORK = auto()
    MAX = auto()
    MIN = auto()
    ABS = auto()
    NEG = auto()
    SQRT = auto()
    LOG = auto()
    EXP = auto()
    SIN = auto()
    COS = auto()
    TANH = auto()
    PURE = auto()  # A user's primitive, as PYTHON is, but known to be deterministic.
    EXPRESSION = auto()  # A terminal whose table holds a packed tree.
    PARTS = auto()  # The root of several trees. Its operand says how many are phases.
    ARGUMENT = auto()
    CALL = auto()
    # No node stands for the rest.
    RETURN = auto()
    ENTER_PHASE = auto()
    LEAVE_PHASE = auto()


def pack(op: Op, arity: int = 0, operand: int = 0, table: bytes = b"") -> bytes:
    """A node: a word for its op, arity and table size, a word for its operand, then its table."""
    table += bytes(-len(table) % 8)
    return struct.pack("=2Q", op | arity << 8 | len(table) // 8 << 16, operand) + table


def op_of(packed: bytes) -> Op:
    """Of the first node."""
    return Op(struct.unpack_from("=Q", packed)[0] & 0xFF)


def operand_of(packed: bytes) -> int:
    return int(struct.unpack_from("=2Q", packed)[1])


class Program(NamedTuple):
    packed: bytes
    written_for_white: bool
    """The mover's discs are shown to it as White's, not Black's."""
    functions: Mapping[int, "Part"]
    """Users' own primitives, by the operand of their nodes."""
    as_white: "Program | None" = None
    """What runs instead when the mover is White, if that differs."""

    def for_color(self, color: str | None) -> "Program":
        return self.as_white if color == "white" and self.as_white else self

    @property
    def deterministic(self) -> bool:
        """False if it holds a user's primitive that may be random."""
        return not any(call in self.packed for call in self.random_calls())

    def random_calls(self) -> list[bytes]:
        """The packed nodes that would call such a primitive."""
        return [pack(Op.PYTHON, arity, key) for key in self.functions for arity in range(4)]


class Code(NamedTuple):
    """Some programs, ready to run. An instruction reads and writes rows of values."""

    programs: Ints
    instructions: Ints
    tables: NDArray[np.uint8]
    full_interpreter: int
    """Its address, or 0 if no program needs it."""


# The columns of `programs` and of `instructions`. A terminal with a table has its offset in A.
# SCALE and PATTERN add the row ADDEND to their value, unless that is 0. A phase has the
# positions with at least B and fewer than C discs. A jump's OPERAND is the step that it goes to.
FIRST, END, FOR_WHITE, HAS_PATTERNS, HIGHEST_OP = range(5)
OP, OUT, A, B, C, OPERAND, ARITY, ADDEND, COLUMNS = range(9)

# The rows: both sides' discs, eight for the board as patterns read it, an ADF's two arguments, the
# phases' joint value, then the program's own.
BLACK_ROW, WHITE_ROW, DIGIT_ROWS, ARGUMENT_ROWS, PHASES_ROW, FREE_ROWS = 0, 1, 2, 10, 12, 13

WIDTH = 256
"""Positions to a row: few enough that a tree's rows stay in the fastest cache."""
