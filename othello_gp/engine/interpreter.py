"""Runs a program over many positions: each instruction once, over a whole row of them.

`evaluate` itself runs classic trees and weighted squares, which play most games. All other programs
need the full interpreter. That takes long to compile, so kernels do not contain it: they call it by
its address, and it is compiled only once, when a program first needs it.
"""

import functools
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from evoplay.jit import address_of, addressable, lean, lean_inlined
from evoplay.simd import (
    LANES,
    Lanes,
    as_float,
    bit_count,
    count_within,
    load,
    mask_bits,
    not_negative,
    signed,
    store,
    where,
)
from othello_gp.engine import (
    features,
    named_functions,
    networks,
    patterns,
    square_weights,
    user_calls,
)
from othello_gp.engine.callback import pointer_caller
from othello_gp.engine.features import as_number
from othello_gp.engine.program import (
    ADDEND,
    ARGUMENT_ROWS,
    BLACK_ROW,
    END,
    FIRST,
    FOR_WHITE,
    HAS_PATTERNS,
    HIGHEST_OP,
    OP,
    OPERAND,
    OUT,
    WHITE_ROW,
    WIDTH,
    A,
    B,
    C,
    Code,
    Floats,
    Ints,
    Op,
    Words,
)
from othello_gp.rules.bitboard import NONE, ONE

_TRUE = ~NONE

_WORDS = types.uint64[::1]
_TABLES = types.Array(types.uint8, 1, "C", readonly=True)
_FULL_ARGUMENTS = types.Tuple(
    [
        types.int64[::1],
        types.int64[:, ::1],
        _TABLES,
        _WORDS,
        _WORDS,
        types.float64[::1],
        types.uint64[:, ::1],
        types.int64,
    ]
)
_call_full_interpreter = pointer_caller(_FULL_ARGUMENTS)


@functools.cache
def _address_of_full_interpreter() -> int:
    return address_of(_full_interpreter, types.void(types.CPointer(_FULL_ARGUMENTS)))


def link(programs: Ints, instructions: Ints, tables: NDArray[np.uint8]) -> Code:
    """Assembled programs as `Code`. This compiles the full interpreter if a program needs it."""
    is_needed = programs[:, HIGHEST_OP].max(initial=0) > Op.WEIGHTS.value
    return Code(programs, instructions, tables, _address_of_full_interpreter() if is_needed else 0)


# Enough for the moves of a tree's few games. Running this constant count lets the loops unroll.
_SHORT_ROW = 8 * LANES


@lean_inlined
def evaluate(
    code: Code, number: int, own: Words, opponent: Words, scores: Floats, rows: Words, python: int
) -> None:
    """Score `len(scores)` positions for the side that has just moved, by the program `number`.

    The arrays need room for a whole last vector. `python` is `Machine.python`.
    """
    program = code.programs[not_negative(number)]
    if program[HIGHEST_OP] < Op.WEIGHTS:
        first, end = program[FIRST], program[END]
        black, white = (opponent, own) if program[FOR_WHITE] else (own, opponent)
        for start in range(0, len(scores), WIDTH):
            count = min(WIDTH, len(scores) - start)
            discs = black[start:], white[start:]
            if 2 * LANES < count <= _SHORT_ROW and len(discs[0]) >= _SHORT_ROW:
                _run_classic(code.instructions, first, end, discs[0], discs[1], rows, _SHORT_ROW)
            else:
                _run_classic(code.instructions, first, end, discs[0], discs[1], rows, count)
            _copy(scores[start:], rows[np.uint64(code.instructions[end - 1, OUT])], count)
    elif program[HIGHEST_OP] == Op.WEIGHTS:
        instruction = code.instructions[program[FIRST]]
        table = code.tables[instruction[A] :]
        square_weights.weigh(table, instruction[OPERAND], own, opponent, scores)
    else:
        arguments = program, code.instructions, code.tables, own, opponent, scores, rows, python
        _call_full_interpreter(code.full_interpreter, arguments)


@lean
def evaluate_all(
    code: Code, own: Words, opponent: Words, scores: Floats, rows: Words, python: int
) -> None:
    """Fill `scores`, which has a row for each program and a column for each position."""
    user_calls.start_batch(python, own, opponent, scores.shape[1])
    for program in range(len(scores)):
        evaluate(code, program, own, opponent, scores[program], rows, python)


@lean_inlined
def _run_classic(
    instructions: Ints, step: int, end: int, black: Words, white: Words, rows: Words, count: int
) -> int:
    """Run counts, constants and arithmetic. Return the first other step, or `end`.

    It and its helpers index `rows` as one flat array, in which row n starts at `WIDTH * n`.
    """
    while step < end:
        instruction = instructions[not_negative(step)]
        op, out = instruction[OP], WIDTH * instruction[OUT]
        if op <= Op.COUNT_WHITE:
            discs = black if op == Op.COUNT_BLACK else white
            _run_terminal(op, np.uint64(instruction[OPERAND]), discs, rows, out, count)
        elif op <= Op.DIVIDE:
            _run_arithmetic(op, WIDTH * instruction[A], WIDTH * instruction[B], rows, out, count)
        elif op == Op.SCALE:
            _scale(instruction, rows, out, count)
        else:
            break
        step += 1
    return step


@lean_inlined
def _run_terminal(
    op: int, operand: np.uint64, discs: Words, rows: Words, out: int, count: int
) -> None:
    for i in range(0, count, LANES):
        if op == Op.CONSTANT:
            store(rows, out + i, operand)
        else:
            store(rows, out + i, as_number(count_within(load(discs, i), operand)))


@lean_inlined
def _run_arithmetic(op: int, a: int, b: int, rows: Words, out: int, count: int) -> None:
    for i in range(0, count, LANES):
        x, y = _numbers(rows, a + i), _numbers(rows, b + i)
        if op <= Op.SUBTRACT:
            store(rows, out + i, x + y if op == Op.ADD else x - y)
        elif op == Op.MULTIPLY:
            store(rows, out + i, x * y)
        else:
            store(rows, out + i, where(y == 0.0, 1.0, x / y))


@lean_inlined
def _scale(instruction: Ints, rows: Words, out: int, count: int) -> None:
    factor, a, addend = as_float(instruction[OPERAND]), instruction[A], instruction[ADDEND]
    for i in range(0, count, LANES):
        value = factor * _numbers(rows, WIDTH * a + i)
        store(rows, out + i, value + _numbers(rows, WIDTH * addend + i) if addend else value)


@lean_inlined
def _numbers(rows: Words, place: int) -> Lanes:
    return as_float(load(rows, place))


@addressable
def _full_interpreter(arguments: Any) -> None:
    """`evaluate`, for a program with any instructions."""
    program, instructions, tables, own, opponent, scores, rows, python = arguments[0]
    first, end = program[FIRST], program[END]
    black, white = (opponent, own) if program[FOR_WHITE] else (own, opponent)
    for start in range(0, len(scores), WIDTH):
        count = min(WIDTH, len(scores) - start)
        _copy(rows[BLACK_ROW], black[start:], count)
        _copy(rows[WHITE_ROW], white[start:], count)
        if program[HAS_PATTERNS]:
            patterns.write_digits(rows, count)
        step = caller = first
        while step < end:
            step = _run_classic(instructions, step, end, black[start:], white[start:], rows, count)
            if step == end:
                break
            instruction = instructions[not_negative(step)]
            if instruction[OP] == Op.PYTHON or instruction[OP] == Op.PURE:
                user_calls.run(python, instruction, own[start:], opponent[start:], rows, count)
            elif instruction[OP] >= Op.CALL:
                step, caller = _run_control(instructions, step, caller, rows, count)
                continue
            else:
                _run_other(instruction, tables, rows, count)
            step += 1
        _copy(scores[start:], rows[instructions[end - 1, OUT]], count)


@lean_inlined
def _run_other(instruction: Ints, tables: NDArray[np.uint8], rows: Words, count: int) -> None:
    op, operand = instruction[OP], np.uint64(instruction[OPERAND])
    out = rows[np.uint64(instruction[OUT])]
    a, b = rows[np.uint64(instruction[A])], rows[np.uint64(instruction[B])]
    if op == Op.PATTERN:
        patterns.look_up(tables[instruction[A] :], out, rows, instruction[ADDEND], count)
    elif op == Op.NETWORK:
        networks.look_up(tables[instruction[A] :], signed(operand), out, rows, count)
    elif op >= Op.MAX:
        named_functions.run(op, out, a, b, count)
    elif op <= Op.AND_NOT:
        _run_sets(op, out, a, b, count)
    elif op <= Op.IF:
        _run_logic(op, out, a, b, rows[instruction[C]], count)
    elif op <= Op.BALANCE:
        _run_count(op, out, a, rows, count)
    else:
        features.run(op, operand, out, a, b, rows, count)


@lean_inlined
def _run_sets(op: int, out: Words, a: Words, b: Words, count: int) -> None:
    """`and` and `or` of conditions run here too, since true is all ones and false is 0."""
    if op == Op.AND:
        for i in range(0, count, LANES):
            store(out, i, load(a, i) & load(b, i))
    elif op == Op.OR:
        for i in range(0, count, LANES):
            store(out, i, load(a, i) | load(b, i))
    else:
        for i in range(0, count, LANES):
            store(out, i, load(a, i) & ~load(b, i))


@lean
def _run_logic(op: int, out: Words, a: Words, b: Words, c: Words, count: int) -> None:
    for i in range(0, count, LANES):
        x, y = load(a, i), load(b, i)
        if op == Op.NOT:
            value = ~x
        elif op == Op.IF:
            value = x & y | ~x & load(c, i)
        elif op == Op.LESS:
            value = where(as_float(x) < as_float(y), _TRUE, NONE)
        elif op == Op.GREATER:
            value = where(as_float(x) > as_float(y), _TRUE, NONE)
        else:
            value = where(as_float(x) == as_float(y), _TRUE, NONE)
        store(out, i, value)


@lean_inlined
def _run_count(op: int, out: Words, a: Words, rows: Words, count: int) -> None:
    if op == Op.COUNT:
        for i in range(0, count, LANES):
            store(out, i, as_number(count_within(load(a, i), _TRUE)))
    else:
        blacks, whites = rows[BLACK_ROW], rows[WHITE_ROW]
        for i in range(0, count, LANES):
            black = count_within(load(blacks, i), load(a, i))
            white = count_within(load(whites, i), load(a, i))
            store(out, i, features.lead(black, white))


@lean
def _run_control(
    instructions: Ints, step: int, caller: int, rows: Words, count: int
) -> tuple[int, int]:
    """An instruction of phases or ADFs. Return the next step, and the CALL to come back to.

    An ADF calls no other, so there is no stack of calls.
    """
    instruction = instructions[step]
    op = instruction[OP]
    if op == Op.CALL:
        _copy(rows[ARGUMENT_ROWS], rows[instruction[A]], count)
        _copy(rows[ARGUMENT_ROWS + 1], rows[instruction[B]], count)
        return instruction[OPERAND], step
    if op == Op.RETURN:
        _copy(rows[instructions[caller, OUT]], rows[instruction[A]], count)
        return caller + 1, caller
    if op == Op.ENTER_PHASE:
        for i in range(0, count, LANES):
            wanted = (ONE << min(count - i, LANES)) - ONE  # The last vector has spare lanes.
            if mask_bits(_in_phase(instruction, rows, i)) & wanted:
                return step + 1, caller
        return instruction[OPERAND], caller
    # A row's positions can lie in two phases, since a pass leaves a game a move behind.
    out, values = rows[instruction[OUT]], rows[instruction[A]]
    for i in range(0, count, LANES):
        inside = _in_phase(instruction, rows, i)
        store(out, i, where(inside, load(values, i), load(out, i)))
    return step + 1, caller


@lean_inlined
def _in_phase(instruction: Ints, rows: Words, i: int) -> Lanes:
    least, width = np.uint64(instruction[B]), np.uint64(instruction[C] - instruction[B])
    discs = bit_count(load(rows[BLACK_ROW], i) | load(rows[WHITE_ROW], i))
    return discs - least < width  # Too few discs wrap round to a large number.


@lean_inlined
def _copy(out: Words | Floats, values: Words, count: int) -> None:
    for i in range(0, count, LANES):
        store(out, i, load(values, i))
