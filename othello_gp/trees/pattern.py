"""Pattern terminals: n-tuples, as Lucas (2008) brought them to Othello."""

import functools
import random
import re
from collections.abc import Sequence

import numpy as np

from evoplay.errors import quoted
from othello_gp.engine.patterns import UNIT, pack_table
from othello_gp.engine.program import Op
from othello_gp.errors import ExpressionError
from othello_gp.rules.squares import NAMES, index_of, readings
from othello_gp.trees.nodes import Drawn, Node

MAX_SQUARES = 4
MAX_WEIGHT = 127

_WORD = re.compile(r"((?:[a-h][1-8])+)\[(.*)")
_WEIGHTS = re.compile(r"[-+]?\d{1,3}(,[-+]?\d{1,3})*\]", re.ASCII)
_FIRST_SPREAD = 0.1  # A new pattern changes its tree only a little, until it is tuned.


class Pattern(Drawn):
    """A few squares and a weight for each way to fill them, written `a1b1[0,5,-3,...]`.

    The docstring of the language `rich` explains that. `pattern` names the whole family.
    """

    def __init__(self, squares: tuple[int, ...], table: Sequence[int]) -> None:
        self.content = self.squares, self.table = squares, tuple(table)
        self.weights = tuple([weight / UNIT for weight in table])
        names = "".join([NAMES[square] for square in squares])
        label = f"{names}[{','.join(map(str, table))}]" if squares else "pattern"
        meaning = "a table of weights, indexed by a few squares and by their images"
        packed = pack_table(_images(squares), table)
        super().__init__(label, self.kind, Op.PATTERN, meaning, 0, packed)

    @classmethod
    def random_content(cls) -> tuple[tuple[int, ...], list[int]]:
        """Two squares that touch."""
        first = random.randrange(64)
        pair = first, random.choice(_touching((first,)))
        return pair, _table([random.gauss(0, _FIRST_SPREAD) for _ in range(9)])

    def exchanged(self) -> "Pattern":
        """With the weights of own and the opponent's discs exchanged."""
        size = len(self.squares)
        table = np.reshape(self.table, [3] * size)[np.ix_(*[[0, 2, 1]] * size)]
        return type(self)(self.squares, table.ravel().tolist())

    def grown(self) -> "Pattern":
        """With one more square, next to the others, that makes no difference until it is tuned."""
        if not 0 < len(self.squares) < MAX_SQUARES:
            return self
        squares = (*self.squares, random.choice(_touching(self.squares)))
        share = len(_images(self.squares)) / len(_images(squares))  # It may have lost a symmetry.
        table = [round(weight * share) for weight in self.table for _ in range(3)]
        return type(self)(squares, table)

    def with_weights(self, values: Sequence[float]) -> Node:
        return type(self)(self.squares, _table(values))

    def read(self, word: str) -> Node | None:
        if not (parts := _WORD.fullmatch(word)):
            return None
        squares = tuple(map(index_of, re.findall("..", parts[1])))
        if len(set(squares)) != len(squares) or len(squares) > MAX_SQUARES:
            raise ExpressionError(f"{quoted(word)} needs 1 to {MAX_SQUARES} different squares")
        if parts[2] == "]":
            return type(self)(squares, [0] * 3 ** len(squares))
        table = [int(n) for n in parts[2][:-1].split(",")] if _WEIGHTS.fullmatch(parts[2]) else []
        if len(table) != 3 ** len(squares) or max(map(abs, table)) > MAX_WEIGHT:
            raise ExpressionError(
                f"{quoted(word)} needs {3 ** len(squares)} whole numbers from -{MAX_WEIGHT} to "
                f"{MAX_WEIGHT} in its brackets, with commas and no spaces"
            )
        return type(self)(squares, table)


def _table(values: Sequence[float]) -> list[int]:
    table = [round(value * UNIT) for value in values]
    if max(table) > MAX_WEIGHT or min(table) < -MAX_WEIGHT:
        table = [max(-MAX_WEIGHT, min(weight, MAX_WEIGHT)) for weight in table]
    return table


@functools.lru_cache(maxsize=4096)
def _images(squares: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    return tuple(sorted(readings(squares))) or ((),)


def _touching(squares: tuple[int, ...]) -> list[int]:
    return [
        other
        for other in range(64)
        if other not in squares
        and any(abs(other // 8 - s // 8) <= 1 and abs(other % 8 - s % 8) <= 1 for s in squares)
    ]
