"""Turns packed trees into instructions, sharing repeated terminals and merging common pairs."""

from collections.abc import Sequence

import numpy as np

from evoplay.jit import kernel
from othello_gp.engine.program import (
    ADDEND,
    ARITY,
    COLUMNS,
    END,
    FIRST,
    FOR_WHITE,
    FREE_ROWS,
    HAS_PATTERNS,
    OP,
    OPERAND,
    OUT,
    READS_BOARD_ROWS,
    A,
    B,
    Code,
    Ints,
    Op,
    Program,
)
from othello_gp.errors import ExpressionError

# Values that a tree uses more than once come first, then a stack.
_SHARED_ROWS, _STACK_ROWS = FREE_ROWS, FREE_ROWS + 20


def assemble(programs: Sequence[Program]) -> tuple[Code, int]:
    """The code, and how many rows it needs. A program's last instruction gives its value."""
    words = np.frombuffer(b"".join([program.packed for program in programs]), np.int64)
    table = np.empty((len(programs), 5), np.int64)
    table[:, END] = [len(program.packed) // 8 for program in programs]
    table[:, FOR_WHITE] = [program.written_for_white for program in programs]
    most_nodes = len(words) // 2
    instructions = np.empty((most_nodes, COLUMNS), np.int64)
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
        program[HAS_PATTERNS] = program[READS_BOARD_ROWS] = False
        while word < end:
            program[HAS_PATTERNS] |= words[word] & 0xFF == Op.PATTERN
            program[READS_BOARD_ROWS] |= words[word] & 0xFF > Op.SCALE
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
    words: Ints, nodes: Ints, instructions: Ints, first: int, stack: Ints, shared: Ints
) -> tuple[int, int]:
    """Read one tree from its last node to its root, with a stack of the rows that hold values.

    Return the end of its instructions, and the stack's greatest height: 0 if the tree is broken.
    """
    written, height, highest, free_row = first, 0, 0, _SHARED_ROWS
    for place in range(len(nodes) - 1, -1, -1):
        node = nodes[place]
        arity = words[node] >> 8 & 0xFF
        height -= arity
        if height < 0:
            return written, 0
        row, is_known = _STACK_ROWS + height, False
        if _is_shareable(words, node):
            known = _SHARED_ROWS + _find(words, node, shared[_SHARED_ROWS:free_row])
            if known < free_row:
                row, is_known = known, True
            elif free_row < _STACK_ROWS and _find(words, node, nodes[:place]) < place:
                row, shared[free_row] = free_row, node
                free_row += 1
        if not is_known:
            _write(instructions[written], words, node, stack[height : height + arity], row)
            if written == first or not _merge(instructions[written - 1], instructions[written]):
                written += 1
        stack[height] = row
        height += 1
        highest = max(highest, height)
    return written, highest if height == 1 else 0


@kernel
def _write(instruction: Ints, words: Ints, node: int, arguments: Ints, row: int) -> None:
    """`arguments` has their rows, the last first."""
    for column in range(COLUMNS):
        instruction[column] = 0
    for place in range(len(arguments)):
        instruction[A + place] = arguments[-1 - place]
    if words[node] >> 16:
        instruction[A] = 8 * (node + 2)
    instruction[OP], instruction[OUT] = words[node] & 0xFF, row
    instruction[OPERAND], instruction[ARITY] = words[node + 1], len(arguments)


@kernel
def _merge(last: Ints, new: Ints) -> bool:
    """Let the last instruction do the new one's work too, so that weighted sums take fewer passes.

    The arithmetic is the same, rounding included.
    """
    if new[A] != last[OUT] or last[OUT] < _STACK_ROWS:
        return False
    if new[OP] == Op.MULTIPLY and last[OP] == Op.CONSTANT:
        last[OP], last[A] = Op.SCALE, new[B]
    elif new[OP] == Op.ADD and last[OP] in (Op.SCALE.value, Op.PATTERN.value) and not last[ADDEND]:
        last[ADDEND] = new[B]
    else:
        return False
    last[OUT] = new[OUT]
    return True


@kernel
def _is_shareable(words: Ints, node: int) -> bool:
    """A terminal without a table, or a function of one such. Larger repeats are rare."""
    shape = words[node] >> 8
    return bool(shape == 0 or (shape == 1 and words[node + 2] >> 8 == 0))


@kernel
def _find(words: Ints, node: int, others: Ints) -> int:
    """The place among `others` of a subtree equal to this shareable one; their number if none."""
    for place, other in enumerate(others):
        if words[other] == words[node] and words[other + 1] == words[node + 1]:
            if words[node] >> 8 == 0:
                return place
            if words[other + 2] == words[node + 2] and words[other + 3] == words[node + 3]:
                return place
    return len(others)
