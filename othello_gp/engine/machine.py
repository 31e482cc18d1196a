"""The interpreter as Python sees it: its code, its memory, and its way back to users' functions."""

from collections.abc import Sequence

import numpy as np

from evoplay.jit import lean
from evoplay.simd import LANES, aligned
from othello_gp.engine.assembler import assemble
from othello_gp.engine.interpreter import evaluate_all
from othello_gp.engine.program import (
    ARITY,
    END,
    FIRST,
    HIGHEST_OP,
    OP,
    OPERAND,
    WIDTH,
    Floats,
    Ints,
    Op,
    Program,
    Words,
)
from othello_gp.engine.user_primitives import UserPrimitives
from othello_gp.errors import ExpressionError
from othello_gp.rules.bitboard import after_move
from othello_gp.rules.board import Board, sides
from othello_gp.rules.squares import index_of

_OPERAND_A_STEP = 28  # A network's lookup adds 112 to its operand, and counts as four steps.


class Machine:
    """Holds the arguments of `interpreter.evaluate`. Call `check` after each kernel."""

    def __init__(self, programs: Sequence[Program], trees: Sequence[bytes] = ()) -> None:
        """The packed `trees` take the place of those of the first programs."""
        packed = [*trees, *(program.packed for program in programs[len(trees) :])]
        self.code, self._height = assemble(packed, [each.written_for_white for each in programs])
        self.rows = self.new_rows()
        self.highest_op = int(self.code.programs[:, HIGHEST_OP].max(initial=0))
        self._users = self._link(programs) if self.highest_op >= Op.PYTHON else None
        self.python = self._users.address if self._users else 0
        self.needs_one_thread = bool(self._users and self._users.need_one_thread)

    def new_rows(self) -> Words:
        """Memory for another thread."""
        return aligned((self._height, WIDTH), np.uint64)

    def check(self) -> None:
        """Raise what a user's function raised."""
        if self._users:
            self._users.check()

    def most_steps(self) -> Ints:
        """For each program, about how many instructions one evaluation may run."""
        first, end = self.code.programs[:, FIRST], self.code.programs[:, END]
        steps: Ints = end - first
        if self.highest_op >= Op.NETWORK:
            ops, operands = self.code.instructions[:, OP], self.code.instructions[:, OPERAND]
            calls, networks = (np.flatnonzero(ops == op.value) for op in (Op.CALL, Op.NETWORK))
            caller, player = (end.searchsorted(each, side="right") for each in (calls, networks))
            np.add.at(steps, caller, first[caller] - operands[calls])
            np.add.at(steps, player, operands[networks] // _OPERAND_A_STEP)
        return steps

    def score(self, own: Words, opponent: Words) -> Floats:
        """Each program's value of each position. `own` are the discs of the side that has moved."""
        programs, count = len(self.code.programs), len(own)
        discs = np.zeros((2, count + LANES), np.uint64)
        discs[0, :count], discs[1, :count] = own, opponent
        # A row's last vector spills into the next row, which is written later.
        scores = np.empty(programs * count + LANES)[:-LANES].reshape(programs, count)
        evaluate_all(self.code, discs[0], discs[1], scores, self.rows, self.python)
        self.check()
        return scores

    def _link(self, programs: Sequence[Program]) -> UserPrimitives | None:
        """Replace the key in each call of a user's primitive by the address of its record."""
        instructions = self.code.instructions
        ops = instructions[:, OP]
        if not len(steps := np.flatnonzero((ops == Op.PYTHON.value) | (ops == Op.PURE.value))):
            return None
        # Two languages may each have a primitive of one name, and so of one key.
        tables = {id(program.functions): program.functions for program in programs}
        table_of = np.array([id(program.functions) for program in programs])
        table_of = table_of[self.code.programs[:, END].searchsorted(steps, side="right")]
        users, keys, linked = UserPrimitives(), instructions[steps, OPERAND], 0
        for table, parts in tables.items():
            for key, part in parts.items():
                if len(calls := steps[(table_of == table) & (keys == key)]):
                    arity = int(instructions[calls[0], ARITY])
                    instructions[calls, OPERAND] = users.add(part, arity)
                    linked += len(calls)
        if linked < len(steps):
            raise ExpressionError("a tree uses a Python primitive that its language does not have")
        return users


def score_moves(program: Program, board: Board) -> dict[str, float]:
    """The program's value of the position after each legal move, in move order."""
    machine, moves = Machine([program.for_color(board.to_move)]), board.legal_moves()
    after = np.zeros((3, len(moves)), np.uint64)
    after[2] = [index_of(move) for move in moves]
    _make_moves(*sides(board), after)
    return dict(zip(moves, machine.score(after[0], after[1])[0].tolist(), strict=True))


@lean
def _make_moves(own: np.uint64, opponent: np.uint64, after: Words) -> None:
    for move in range(after.shape[1]):
        after[0, move], after[1, move] = after_move(own, opponent, after[2, move])
