"""The interpreter as Python sees it: its code, its memory, and its way back to users' functions."""

import numbers
from collections.abc import Sequence

import numpy as np

from evoplay.errors import OperatorError, quoted
from evoplay.jit import lean
from evoplay.simd import LANES, aligned
from othello_gp.engine.assembler import assemble
from othello_gp.engine.callback import Callback
from othello_gp.engine.interpreter import evaluate
from othello_gp.engine.program import (
    ARITY,
    BLACK_ROW,
    END,
    OP,
    OPERAND,
    OUT,
    WHITE_ROW,
    WIDTH,
    A,
    Code,
    Floats,
    Op,
    Program,
    Words,
)
from othello_gp.errors import ExpressionError
from othello_gp.rules.bitboard import after_move
from othello_gp.rules.board import Board, sides
from othello_gp.rules.squares import index_of


class Machine:
    """Holds the arguments of `interpreter.evaluate`. Call `check` after each kernel."""

    def __init__(self, programs: Sequence[Program]) -> None:
        self._programs = programs
        self.code, self._height = assemble(programs)
        self.rows = self.new_rows()
        self.calls_python = any(program.functions for program in programs)
        if not self.calls_python and (self.code.instructions[:, OP] == Op.PYTHON).any():
            raise ExpressionError("a tree uses a Python primitive that its language does not have")
        self._callback = Callback(self._run_python) if self.calls_python else None
        self.python = self._callback.address if self._callback else 0

    def new_rows(self) -> Words:
        """Memory for another thread. Users' functions see only `self.rows`."""
        return aligned((self._height, WIDTH), np.uint64)

    def check(self) -> None:
        """Raise what a user's function raised."""
        if self._callback:
            self._callback.check()

    def _run_python(self, request: int) -> None:
        step, count = divmod(request, WIDTH + 1)
        program = self._programs[int(self.code.programs[:, END].searchsorted(step, side="right"))]
        instruction = self.code.instructions[step]
        function = program.functions[instruction[OPERAND]]
        floats = self.rows.view(np.float64)
        if arity := instruction[ARITY]:
            arguments = floats[instruction[A : A + arity], :count].tolist()
        elif program.written_for_white:
            arguments = self.rows[[WHITE_ROW, BLACK_ROW], :count].tolist()
        else:
            arguments = self.rows[[BLACK_ROW, WHITE_ROW], :count].tolist()
        values = list(map(function, *arguments))
        for kind in set(map(type, values)):
            if not issubclass(kind, numbers.Real | np.bool_):
                wrong = next(value for value in values if type(value) is kind)
                raise OperatorError(f"{function.name} returned {quoted(wrong)}, not a number")
        floats[instruction[OUT], :count] = values


def score_moves(program: Program, board: Board) -> dict[str, float]:
    """The program's value of the position after each legal move, in move order."""
    machine, moves = Machine([program.for_color(board.to_move)]), board.legal_moves()
    after = np.zeros((3, len(moves) + LANES), np.uint64)
    after[2, : len(moves)] = [index_of(move) for move in moves]
    scores = np.zeros(len(moves) + LANES)[: len(moves)]
    _score_moves(machine.code, *sides(board), after, scores, machine.rows, machine.python)
    machine.check()
    return dict(zip(moves, scores.tolist(), strict=True))


@lean
def _score_moves(
    code: Code,
    own: np.uint64,
    opponent: np.uint64,
    after: Words,
    scores: Floats,
    rows: Words,
    python: int,
) -> None:
    for move in range(len(scores)):
        after[0, move], after[1, move] = after_move(own, opponent, after[2, move])
    evaluate(code, 0, after[0], after[1], scores, rows, python)
