"""How a batch of games ended, and costs that are sums over those games."""

from collections.abc import Callable, Sequence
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

    def costs(self, cost: Callable[["Games"], ArrayLike]) -> "GameCosts":
        return GameCosts(np.asarray(cost(Games(self.distinct)), np.float64), self.columns)

    def _expanded(self, table: NDArray[Any]) -> NDArray[Any]:
        return table if self.columns is None else table[:, self.columns]


@dataclass(frozen=True)
class GameCosts:
    """A cost for each tree and game. A game that is repeated takes no more room."""

    distinct: Cases
    columns: Indices | None = None

    @property
    def cases(self) -> Cases:
        return self.distinct if self.columns is None else self.distinct[:, self.columns]

    @property
    def totals(self) -> Costs:
        table = self.distinct
        if self.columns is not None:
            table = table * np.bincount(self.columns, minlength=table.shape[1])
        return np.asarray(table.sum(axis=1))


def totals(form: Any, trees: Sequence[Any], arena: Any, **options: Any) -> Any:
    """For a fitness whose array form gives `GameCosts`: their sums. It sets each tree's `cases`."""
    costs = form(trees, arena, **options)
    for tree, cases in zip(trees, costs.cases, strict=True):
        tree.cases = cases
    return costs.totals
