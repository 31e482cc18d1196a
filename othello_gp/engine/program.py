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
    """What a node computes. Every value is 64 bits: a float, a set of squares, or a truth mask."""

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


def pack(op: Op, arity: int = 0, operand: int = 0, table: bytes = b"") -> bytes:
    """A node: a word for its op, arity and table size, a word for its operand, then its table."""
    table += bytes(-len(table) % 8)
    return struct.pack("=2Q", op | arity << 8 | len(table) // 8 << 16, operand) + table


class Program(NamedTuple):
    packed: bytes
    written_for_white: bool
    """The mover's discs are shown to it as White's, not Black's."""
    functions: Mapping[int, "Part"]
    """Users' Python primitives, by the operand of their nodes."""
    as_white: "Program | None" = None
    """What runs instead when the mover is White, if that differs."""

    def for_color(self, color: str | None) -> "Program":
        return self.as_white if color == "white" and self.as_white else self


class Code(NamedTuple):
    """Some programs, ready to run. An instruction reads and writes rows of values."""

    programs: Ints
    instructions: Ints
    tables: NDArray[np.uint8]


# The columns of `programs` and of `instructions`. A terminal with a table has its offset in A.
# SCALE and PATTERN add the row ADDEND to their value, unless that is 0.
FIRST, END, FOR_WHITE, HAS_PATTERNS, READS_BOARD_ROWS = range(5)
OP, OUT, A, B, C, OPERAND, ARITY, ADDEND, COLUMNS = range(9)

# The rows: both sides' discs, eight for the board as patterns read it, then the program's own.
BLACK_ROW, WHITE_ROW, DIGIT_ROWS, FREE_ROWS = 0, 1, 2, 10

WIDTH = 256
"""Positions to a row: few enough that a tree's rows stay in the fastest cache."""
