"""The instructions that leave the straight path: phases, ADFs and users' primitives."""

import numpy as np

from evoplay.jit import lean, lean_inlined
from evoplay.simd import LANES, Lanes, bit_count, load, mask_bits, store, where
from othello_gp.engine import user_calls
from othello_gp.engine.program import ARGUMENT_ROWS, OP, OPERAND, OUT, A, B, C, Ints, Op, Words
from othello_gp.rules.bitboard import ONE


@lean
def run(
    instructions: Ints,
    step: int,
    caller: int,
    discs: tuple[Words, Words],
    rows: Words,
    count: int,
    python: int,
) -> tuple[int, int]:
    """Return the next step, and the CALL to come back to. ADFs call none, so one is enough."""
    instruction = instructions[step]
    op, (own, opponent) = instruction[OP], discs
    if op <= Op.PURE:
        user_calls.run(python, instruction, own, opponent, rows, count)
        return step + 1, caller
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
            if mask_bits(_in_phase(instruction, own, opponent, i)) & wanted:
                return step + 1, caller
        return instruction[OPERAND], caller
    # A row's positions can lie in two phases, since a pass leaves a game a move behind.
    out, values = rows[instruction[OUT]], rows[instruction[A]]
    for i in range(0, count, LANES):
        inside = _in_phase(instruction, own, opponent, i)
        store(out, i, where(inside, load(values, i), load(out, i)))
    return step + 1, caller


@lean_inlined
def _in_phase(instruction: Ints, own: Words, opponent: Words, i: int) -> Lanes:
    least, width = np.uint64(instruction[B]), np.uint64(instruction[C] - instruction[B])
    return bit_count(load(own, i) | load(opponent, i)) - least < width  # Unsigned, so both ends.


@lean_inlined
def _copy(out: Words, values: Words, count: int) -> None:
    for i in range(0, count, LANES):
        store(out, i, load(values, i))
