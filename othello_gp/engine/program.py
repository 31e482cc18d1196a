"""A tree as the interpreter takes it: packed nodes in prefix order, then a list of instructions."""

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import kernel
from othello_gp.errors import ExpressionError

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
    WEIGHTS = auto()
    PATTERN = auto()
    PYTHON = auto()
    LESS = auto()
    GREATER = auto()
    EQUAL = auto()
    AND = auto()
    OR = auto()
    AND_NOT = auto()
    NOT = auto()
    IF = auto()
    CELL = auto()
    BLACK = auto()
    WHITE = auto()
    EMPTY = auto()
    NEIGHBOURS = auto()
    FRONTIER = auto()
    STABLE = auto()
    MOVES = auto()
    MOBILITY = auto()
    COUNT = auto()
    BALANCE = auto()
    PARITY = auto()
    PHASE = auto()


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


class Code(NamedTuple):
    """Some programs, ready to run. An instruction reads and writes rows of values."""

    programs: Ints
    instructions: Ints
    tables: NDArray[np.uint8]


# The columns of `programs` and of `instructions`. A terminal with a table has its offset in A.
FIRST, END, FOR_WHITE, HAS_PATTERNS = range(4)
OP, OUT, A, B, C, OPERAND, ARITY = range(7)

# The rows: both sides' discs, the board as patterns read it, terminals that are computed once and
# shared, then a stack.
BLACK_ROW, WHITE_ROW, DIGIT_ROWS, _SHARED_ROWS, _STACK_ROWS = 0, 1, 2, 10, 30
_CONSTANT_ROWS_END = 19  # A tree's many constants must leave rows for its costly terminals.

WIDTH = 192
"""Positions to a row: few enough that a tree's rows stay in the fastest cache."""


def assemble(programs: Sequence[Program]) -> tuple[Code, int]:
    """The code, and how many rows it needs. A program's last instruction gives its value."""
    words = np.frombuffer(b"".join([program.packed for program in programs]), np.int64)
    table = np.empty((len(programs), 4), np.int64)
    table[:, END] = [len(program.packed) // 8 for program in programs]
    table[:, FOR_WHITE] = [program.written_for_white for program in programs]
    most_nodes = len(words) // 2
    instructions = np.empty((most_nodes, 7), np.int64)
    rows = _assemble(words, table, instructions, np.empty((3, most_nodes + _STACK_ROWS), np.int64))
    if rows < 0:
        raise ExpressionError("a tree has too few or too many arguments for its functions")
    used = table[:, END].max(initial=0)
    return Code(table, instructions[:used], words.view(np.uint8)), rows


@kernel
def _assemble(words: Ints, programs: Ints, instructions: Ints, scratch: Ints) -> int:
    """Replace each program's size in words by its range of instructions. -1 for a broken tree."""
    nodes, stack, shared = scratch[0], scratch[1], scratch[2]
    word = written = rows = 0
    for program in programs:
        end, count = word + program[END], 0
        program[HAS_PATTERNS] = False
        while word < end:
            program[HAS_PATTERNS] |= words[word] & 0xFF == Op.PATTERN
            nodes[count] = word
            count += 1
            word += 2 + (words[word] >> 16)
        program[FIRST] = written
        written, height = _translate(words, nodes[:count], instructions, written, stack, shared)
        if not height:
            return -1
        program[END] = written
        rows = max(rows, height)
    return _STACK_ROWS + rows


@kernel
def _translate(
    words: Ints, nodes: Ints, instructions: Ints, written: int, stack: Ints, shared: Ints
) -> tuple[int, int]:
    """Read one tree from its last node to its root, with a stack of the rows that hold values.

    Return the end of its instructions, and the stack's greatest height: 0 if the tree is broken.
    """
    height = highest = 0
    free_row = _SHARED_ROWS
    for node in nodes[::-1]:
        arity, has_table = words[node] >> 8 & 0xFF, words[node] >> 16 > 0
        height -= arity
        if height < 0:
            return written, 0
        row = _STACK_ROWS + height
        if arity == 0 and not has_table:
            known = _row_holding(words, node, shared, free_row)
            if known < free_row:
                stack[height] = known
                height += 1
                continue
            is_constant = words[node] & 0xFF == Op.CONSTANT
            if free_row < (_CONSTANT_ROWS_END if is_constant else _STACK_ROWS):
                row, shared[free_row] = free_row, node
                free_row += 1
        instruction = instructions[written]
        for argument in range(3):
            place = height + arity - 1 - argument
            instruction[A + argument] = stack[place] if argument < arity else 0
        if has_table:
            instruction[A] = 8 * (node + 2)
        instruction[OP], instruction[OUT] = words[node] & 0xFF, row
        instruction[OPERAND], instruction[ARITY] = words[node + 1], arity
        written += 1
        stack[height] = row
        height += 1
        highest = max(highest, height)
    return written, highest if height == 1 else 0


@kernel
def _row_holding(words: Ints, node: int, shared: Ints, free_row: int) -> int:
    """The shared row of an equal terminal; `free_row` if there is none."""
    for row in range(_SHARED_ROWS, free_row):
        if words[shared[row]] == words[node] and words[shared[row] + 1] == words[node + 1]:
            return row
    return free_row
