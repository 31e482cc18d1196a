"""How a batch of games ended, and costs that are sums over those games."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoplay.costs import Cases, Costs
from othello_gp.evolution.fitness.fixtures import Indices


@dataclass(frozen=True)
class Games:
    """How games ended for the trees: a row for each tree, and a column for each of its games."""

    distinct: NDArray[np.int64]
    """The trees' discs, their opponents' and the moves, with a column for each distinct game."""
    columns: Indices | None = None
    """The distinct game that each game is, unless they all differ."""

    @property
    def own_discs(self) -> NDArray[np.int64]:
        return self._expanded(self.distinct[0])

    @property
    def opponent_discs(self) -> NDArray[np.int64]:
        return self._expanded(self.distinct[1])

    @property
    def moves(self) -> NDArray[np.int64]:
        return self._expanded(self.distinct[2])

    @property
    def won(self) -> NDArray[np.bool_]:
        return self._expanded(self.distinct[0] > self.distinct[1])

    @property
    def points(self) -> NDArray[np.float64]:
        """1 for a win and a half for a draw."""
        return self._expanded((1 + np.sign(self.distinct[0] - self.distinct[1])) / 2)

    def only(self, games: Indices) -> "Games":
        return Games(self.distinct, games if self.columns is None else self.columns[games])

    def summed(self, cost: Callable[["Games"], ArrayLike]) -> "Sums":
        """Each tree's total of a cost for each game. A repeated game takes no room."""
        return Sums.of(np.asarray(cost(Games(self.distinct)), np.float64), self.columns)

    def _expanded(self, table: NDArray[Any]) -> NDArray[Any]:
        return table if self.columns is None else table[:, self.columns]


class Sums(np.ndarray):
    """A cost for each tree, which knows the costs of the games that it is the sum of.

    It is an array, so that a user's fitness can go on from ours. What it makes is a plain total.
    """

    _table: Cases | None = None
    _columns: Indices | None = None

    @classmethod
    def of(cls, table: Cases, columns: Indices | None = None) -> "Sums":
        sums = _totals(table, columns).view(cls)
        sums._table, sums._columns = table, columns
        return sums

    def is_intact(self) -> bool:
        """False for a copy, a result of arithmetic, or an array that was changed in place."""
        return self._table is not None and np.array_equal(self, _totals(self._table, self._columns))

    def cases(self) -> Cases:
        assert self._table is not None
        return self._table if self._columns is None else self._table[:, self._columns]


def _totals(table: Cases, columns: Indices | None) -> Costs:
    if columns is not None:
        table = table * np.bincount(columns, minlength=table.shape[1])
    return np.asarray(table.sum(axis=1))
