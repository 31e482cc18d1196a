"""Turns packed trees into instructions, sharing repeated terminals and merging common pairs."""

from collections.abc import Sequence

import numpy as np

from evoplay.jit import lean, lean_inlined
from evoplay.simd import not_negative, signed
from othello_gp.engine.interpreter import link
from othello_gp.engine.program import (
    ADDEND,
    ARGUMENT_ROWS,
    ARITY,
    COLUMNS,
    END,
    FIRST,
    FOR_WHITE,
    FREE_ROWS,
    HAS_PATTERNS,
    HIGHEST_OP,
    OP,
    OPERAND,
    OUT,
    PHASES_ROW,
    A,
    B,
    C,
    Code,
    Ints,
    Op,
)
from othello_gp.errors import ExpressionError

# A tree's rows: its expression terminals, up to this many other repeated values, then a stack.
_SHARED_ROWS = 20
_ONE = np.uint64(1)
_BROKEN = _IN_AN_ADF = -1

Work = tuple[Ints, Ints, Ints]
"""The packed words, the instructions, and scratch space."""
_NODES, _INNER_NODES, _STACK, _SHARED, _ADF_STARTS = range(5)  # The rows of that space.

_HUGE_PAGES_FROM = 2**22  # Bytes. NumPy asks for them, which speeds up lookups in large tables.


def assemble(packed: list[bytes], for_white: Sequence[bool]) -> tuple[Code, int]:
    """The code, and how many rows it needs. A program's last instruction gives its value."""
    words = _joined(packed)
    table = np.empty((len(packed), 5), np.int64)
    table[:, END] = np.fromiter(map(len, packed), np.int64, len(packed)) // 8
    table[:, FOR_WHITE] = for_white
    room = _most_instructions(words)
    instructions = np.empty((room, COLUMNS), np.int64)
    rows = _assemble((words, instructions, np.empty((5, room + _SHARED_ROWS), np.int64)), table)
    if rows == _BROKEN:
        raise ExpressionError(
            "a tree has too few or too many arguments for its functions, or is a part of a larger "
            "one and cannot run alone"
        )
    used = table[:, END].max(initial=0)
    return link(table, instructions[:used], words.view(np.uint8)), rows


def _joined(packed: list[bytes]) -> Ints:
    if len(packed) < 2 or sum(map(len, packed)) < _HUGE_PAGES_FROM:
        return np.frombuffer(b"".join(packed), np.int64)
    words = np.concatenate([np.frombuffer(each, np.int64) for each in packed])
    words.flags.writeable = False  # As the others are, or the kernels would compile twice.
    return words


@lean
def _most_instructions(words: Ints) -> int:
    word = count = 0
    while word < len(words):
        op, size = words[word] & 0xFF, words[word] >> 16
        count += 2 * _arity(words[word]) if op == Op.PARTS else 1
        word += 2 if op == Op.EXPRESSION else 2 + size  # An expression's table holds nodes.
    return count


@lean
def _assemble(work: Work, programs: Ints) -> int:
    """Replace each program's size in words by its range of instructions. Return the rows needed."""
    words, instructions, scratch = work
    word = written = no_adfs = signed(0)  # With a literal, callees would compile twice.
    rows = base = signed(FREE_ROWS)
    for program in programs:
        count = _list_nodes(words, word, word + program[END], scratch[_NODES])
        nodes = scratch[_NODES, :count]
        word, start = word + program[END], written
        if count and words[nodes[0]] & 0xFF == Op.PARTS:
            program[FIRST], written, top = _translate_parts(work, nodes, written)
        else:
            program[FIRST] = written
            written, top = _translate_tree(work, nodes, written, base, no_adfs)
        if top == _BROKEN:
            return _BROKEN
        program[END], rows = written, max(rows, top)
        has_patterns, highest = False, 0
        for op in instructions[start:written, OP]:
            has_patterns, highest = has_patterns | (op == Op.PATTERN), max(highest, op)
        program[HAS_PATTERNS], program[HIGHEST_OP] = has_patterns, highest
    return rows


@lean_inlined
def _list_nodes(words: Ints, word: int, end: int, nodes: Ints) -> int:
    """Note where each node starts, and return how many there are."""
    count = 0
    while word < end:
        nodes[count] = word
        count += 1
        word += 2 + (words[word] >> 16)
    return count


@lean_inlined
def _translate_parts(work: Work, nodes: Ints, written: int) -> tuple[int, int, int]:
    """An individual of several trees. Return its first instruction, their end, and its rows' end.

    The ADFs come first, each with rows of its own. Then each phase follows a jump over it.
    """
    words, instructions, scratch = work
    phases = words[nodes[0] + 1]
    adfs, start, base = _arity(words[nodes[0]]) - phases, signed(1), signed(FREE_ROWS)
    for _ in range(phases):
        start = _end_of_subtree(words, nodes, start)
    for adf in range(adfs):
        end = _end_of_subtree(words, nodes, start)
        scratch[_ADF_STARTS, adf] = written
        written, base = _translate_tree(work, nodes[start:end], written, base, signed(_IN_AN_ADF))
        if base == _BROKEN:
            return 0, 0, _BROKEN
        if words[nodes[start]] & 0xFF == Op.ARGUMENT:  # It has no instruction of its own.
            row = ARGUMENT_ROWS + words[nodes[start] + 1]
        else:
            row = instructions[written - 1, OUT]
        _control(instructions[written], Op.RETURN, row)
        written, start = written + 1, end
    if start != len(nodes):
        return 0, 0, _BROKEN
    first, start, rows = written, signed(1), base
    for phase in range(phases):
        end, jump = _end_of_subtree(words, nodes, start), instructions[written]
        written, top = _translate_tree(work, nodes[start:end], written + 1, base, adfs)
        if top == _BROKEN:
            return 0, 0, _BROKEN
        keep = instructions[written]
        _control(jump, Op.ENTER_PHASE, base)
        _control(keep, Op.LEAVE_PHASE, instructions[written - 1, OUT])
        written, start, rows = written + 1, end, max(rows, top)
        jump[OPERAND], keep[OUT] = written, PHASES_ROW
        jump[B] = keep[B] = _least_discs(phase, phases) if phase else 0
        jump[C] = keep[C] = _least_discs(phase + 1, phases)
    return first, written, rows


@lean_inlined
def _least_discs(phase: int, phases: int) -> int:
    """Where a phase begins: the inverse of `trees.parts.phase_of`."""
    return 5 + (60 * phase + phases - 1) // phases


@lean_inlined
def _end_of_subtree(words: Ints, nodes: Ints, place: int) -> int:
    """Or the end of the nodes, if they stop short of that."""
    missing = 1
    while missing and place < len(nodes):
        missing += _arity(words[nodes[place]]) - 1
        place += 1
    return place


@lean
def _translate_tree(work: Work, nodes: Ints, written: int, base: int, adfs: int) -> tuple[int, int]:
    """One tree, on the rows from `base`. Each of its expression terminals runs once, before it.

    `adfs` is how many it may call, or `_IN_AN_ADF`.
    """
    words, instructions, scratch = work
    shared, held, rows = scratch[_SHARED], signed(0), base
    for node in nodes:
        op = words[node] & 0xFF
        if op == Op.EXPRESSION and _find(words, node, shared[:held]) == held:
            shared[held] = node
            held += 1
        elif op >= Op.PARTS and not (
            adfs == _IN_AN_ADF if op == Op.ARGUMENT else op == Op.CALL and words[node + 1] < adfs
        ):
            return 0, _BROKEN
    for n in range(held):
        body = shared[n] + 2
        count = _list_nodes(words, body, body + (words[shared[n]] >> 16), scratch[_INNER_NODES])
        inner = scratch[_INNER_NODES, :count]
        written, top = _translate(work, inner, written, base + held, shared[held:], signed(0))
        instructions[written - 1, OUT], rows = base + n, max(rows, top)
    written, top = _translate(work, nodes, written, base, shared, held)
    return written, _BROKEN if top == _BROKEN else max(rows, top)


@lean
def _translate(
    work: Work, nodes: Ints, first: int, base: int, shared: Ints, known: int
) -> tuple[int, int]:
    """Read one tree from its last node to its root, with a stack of the rows that hold values.

    Row `base + n` holds the value of the node `shared[n]`, for the first `known` from the start.
    Return the end of the instructions, and that of the rows.
    """
    words, instructions, scratch = work
    stack, bottom = scratch[_STACK], base + known + _SHARED_ROWS
    written, height, highest = first, 0, 0
    for place in range(len(nodes) - 1, -1, -1):
        node: int = not_negative(nodes[place])
        op, arity = words[node] & 0xFF, _arity(words[node])
        height -= arity
        if height < 0:
            return written, _BROKEN
        row, is_known = bottom + height, False
        if op == Op.ARGUMENT:
            row, is_known = ARGUMENT_ROWS + words[node + 1], True
        elif _is_shareable(words, node):
            found = _find(words, node, shared[:known])
            if found < known:
                row, is_known = base + found, True
            elif base + known < bottom and _find(words, node, nodes[:place]) < place:
                row, shared[known] = base + known, node
                known += 1
        if not is_known:
            new = instructions[written]
            _write(new, words, node, stack[height : height + arity], row)
            if op == Op.CALL:
                new[OPERAND] = scratch[_ADF_STARTS, new[OPERAND]]
            if written == first or not _merge(instructions[written - 1], new, bottom):
                written += 1
        stack[height] = row
        height += 1
        highest = max(highest, height)
    return written, bottom + highest if height == 1 else _BROKEN


@lean_inlined
def _write(instruction: Ints, words: Ints, node: int, arguments: Ints, row: int) -> None:
    """`arguments` has their rows, the last first."""
    head, operand, arity = words[node], words[node + 1], len(arguments)
    for place in range(3):
        instruction[A + place] = arguments[arity - 1 - place] if place < arity else 0
    if head >> 16:
        instruction[A] = 8 * (node + 2)
    instruction[OP], instruction[OUT], instruction[ADDEND] = head & 0xFF, row, 0
    instruction[OPERAND], instruction[ARITY] = operand, arity


@lean_inlined
def _control(instruction: Ints, op: Op, row: int) -> None:
    """An instruction that no node stands for."""
    for column in range(COLUMNS):
        instruction[column] = 0
    instruction[OP], instruction[A] = op.value, row


@lean_inlined
def _merge(last: Ints, new: Ints, bottom: int) -> bool:
    """Let the last instruction do the new one's work too, so that weighted sums take fewer passes.

    The arithmetic is the same, rounding included. Rows below `bottom` are read again later.
    """
    if new[A] != last[OUT] or last[OUT] < bottom:
        return False
    if new[OP] == Op.MULTIPLY and last[OP] == Op.CONSTANT:
        last[OP], last[A] = Op.SCALE, new[B]
    elif new[OP] == Op.ADD and last[OP] in (Op.SCALE.value, Op.PATTERN.value) and not last[ADDEND]:
        last[ADDEND] = new[B]
    else:
        return False
    last[OUT] = new[OUT]
    return True


@lean_inlined
def _arity(word: int) -> int:
    return word >> 8 & 0xFF


@lean_inlined
def _is_shareable(words: Ints, node: int) -> bool:
    """An expression, a terminal without a table, or a function of one. Larger repeats are rare.

    A user's primitive that may be random is called wherever it stands.
    """
    op, shape = words[node] & 0xFF, words[node] >> 8
    if op == Op.PYTHON:
        return False
    if shape == 1:
        return bool(words[node + 2] >> 8 == 0 and words[node + 2] != Op.PYTHON)
    return bool(shape == 0 or op == Op.EXPRESSION)


@lean_inlined
def _find(words: Ints, node: int, others: Ints) -> int:
    """The place among `others` of a subtree equal to this shareable one; their number if none."""
    head, operand = words[node], words[node + 1]
    for place in range(len(others)):
        other = np.uint64(others[place])
        if (words[other + _ONE] == operand) & (words[other] == head):
            inner = signed(other) + 2
            if _arity(head) == 0:
                return place
            if words[inner] == words[node + 2] and words[inner + 1] == words[node + 3]:
                return place
    return len(others)
