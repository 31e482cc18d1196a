"""Runs a program over many positions: each instruction once, over a whole row of them."""

import numpy as np

from evoplay.jit import lean, lean_inlined
from evoplay.simd import (
    LANES,
    Lanes,
    as_float,
    count_within,
    load,
    not_negative,
    signed,
    store,
    where,
)
from othello_gp.engine import (
    control,
    features,
    named_functions,
    networks,
    patterns,
    square_weights,
    user_calls,
)
from othello_gp.engine.features import as_number
from othello_gp.engine.program import (
    ADDEND,
    BLACK_ROW,
    END,
    FIRST,
    FOR_WHITE,
    HAS_PATTERNS,
    OP,
    OPERAND,
    OUT,
    READS_BOARD_ROWS,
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
from othello_gp.rules.bitboard import NONE

_TRUE = ~NONE


@lean_inlined
def evaluate(
    code: Code, program: int, own: Words, opponent: Words, scores: Floats, rows: Words, python: int
) -> None:
    """Score `len(scores)` positions for the side that has just moved.

    The arrays need room for a whole last vector. `python` is `Machine.python`.
    """
    first, end = code.programs[program, FIRST], code.programs[program, END]
    black, white = (opponent, own) if code.programs[program, FOR_WHITE] else (own, opponent)
    for start in range(0, len(scores), WIDTH):
        count = min(WIDTH, len(scores) - start)
        if code.programs[program, READS_BOARD_ROWS]:  # Classic trees count where the discs lie.
            for i in range(0, count, LANES):
                store(rows[BLACK_ROW], i, load(black, start + i))
                store(rows[WHITE_ROW], i, load(white, start + i))
        if code.programs[program, HAS_PATTERNS]:
            patterns.write_digits(rows, count)
        step = caller = first
        while step < end:
            step = _run_classic(
                code.instructions, step, end, black[start:], white[start:], rows, count
            )
            if step < end and _run(code, step, rows, count):
                step += 1
            elif step < end:
                discs = own[start:], opponent[start:]
                step, caller = control.run(
                    code.instructions, step, caller, discs, rows, count, python
                )
        result = rows[code.instructions[end - 1, OUT]]
        for i in range(0, count, LANES):
            store(scores, start + i, load(result, i))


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
    """Run counts, constants and arithmetic, up to the first other instruction, and return that.

    A loop of their own keeps all that they need in registers.
    """
    while step < end:
        instruction = instructions[not_negative(step)]
        op, out = instruction[OP], rows[np.uint64(instruction[OUT])]
        if op <= Op.COUNT_WHITE:
            discs = black if op == Op.COUNT_BLACK else white
            _run_terminal(op, np.uint64(instruction[OPERAND]), out, discs, count)
        elif op <= Op.DIVIDE:
            a, b = rows[np.uint64(instruction[A])], rows[np.uint64(instruction[B])]
            _run_arithmetic(op, out, a, b, count)
        else:
            break
        step += 1
    return step


@lean_inlined
def _run(code: Code, step: int, rows: Words, count: int) -> bool:
    """False for an instruction that is left to `control`."""
    instruction = code.instructions[not_negative(step)]
    op, operand, out = (
        instruction[OP],
        np.uint64(instruction[OPERAND]),
        rows[np.uint64(instruction[OUT])],
    )
    a, b = rows[np.uint64(instruction[A])], rows[np.uint64(instruction[B])]
    if op == Op.SCALE:
        _scale(out, a, as_float(operand), rows, instruction[ADDEND], count)
    elif op == Op.WEIGHTS:
        square_weights.weigh(code.tables[instruction[A] :], signed(operand), out, rows, count)
    elif op == Op.PATTERN:
        patterns.look_up(code.tables[instruction[A] :], out, rows, instruction[ADDEND], count)
    elif op == Op.NETWORK:
        networks.look_up(code.tables[instruction[A] :], signed(operand), out, rows, count)
    elif op == Op.PYTHON or op >= Op.PURE:
        return False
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
    return True


@lean_inlined
def _run_terminal(op: int, operand: np.uint64, out: Words, discs: Words, count: int) -> None:
    if op == Op.CONSTANT:
        for i in range(0, count, LANES):
            store(out, i, operand)
    else:
        for i in range(0, count, LANES):
            store(out, i, as_number(count_within(load(discs, i), operand)))


@lean_inlined
def _run_arithmetic(op: int, out: Words, a: Words, b: Words, count: int) -> None:
    if op == Op.ADD:
        for i in range(0, count, LANES):
            store(out, i, _numbers(a, i) + _numbers(b, i))
    elif op == Op.SUBTRACT:
        for i in range(0, count, LANES):
            store(out, i, _numbers(a, i) - _numbers(b, i))
    elif op == Op.MULTIPLY:
        for i in range(0, count, LANES):
            store(out, i, _numbers(a, i) * _numbers(b, i))
    else:
        for i in range(0, count, LANES):
            divisor = _numbers(b, i)
            store(out, i, where(divisor == 0.0, 1.0, _numbers(a, i) / divisor))


@lean_inlined
def _scale(out: Words, a: Words, factor: float, rows: Words, addend: int, count: int) -> None:
    if addend:
        for i in range(0, count, LANES):
            store(out, i, factor * _numbers(a, i) + _numbers(rows[addend], i))
    else:
        for i in range(0, count, LANES):
            store(out, i, factor * _numbers(a, i))


@lean_inlined
def _run_sets(op: int, out: Words, a: Words, b: Words, count: int) -> None:
    """Truth is all ones, so these serve for it too."""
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


@lean_inlined
def _numbers(row: Words, index: int) -> Lanes:
    return as_float(load(row, index))
