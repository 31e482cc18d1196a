"""How a batch of games ended, against whom, and costs that are sums over those games."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoplay.costs import Cases, Costs
from othello_gp.evolution.fitness.fixtures import Indices
from othello_gp.evolution.individual import Individual
from othello_gp.players import Player


class Pool(NamedTuple):
    """The rivals that one opponent of a mixture stands for."""

    members: Sequence[Individual | Player]
    players: list[Player]
    """The same as they play, with all their random moves."""


@dataclass(frozen=True)
class Games:
    """How games ended for the trees: a row for each tree, and a column for each of its games."""

    distinct: NDArray[np.int64]
    """The trees' discs, their opponents' and the moves, with a column for each distinct game."""
    columns: Indices | None = None
    """The distinct game that each game is, unless they all differ."""
    pools: Sequence[Pool] = ()
    drawn: ArrayLike = 0
    """Each distinct game's rival, numbered through the pools. One row may stand for all."""

    @property
    def against(self) -> NDArray[np.int64]:
        """Whom each game was against, as a place in `rivals`."""
        drawn = np.broadcast_to(self.drawn, self.distinct.shape[1:])
        return self._expanded(self._places[drawn])

    @functools.cached_property
    def rivals(self) -> list[Individual | Player]:
        """All who could be drawn, each once: copies of trees, and fixed players."""
        members = [each for pool in self.pools for each in pool.members]
        firsts = [members[each] for each in np.unique(self._places, return_index=True)[1]]
        return [each.clone() if isinstance(each, Individual) else each for each in firsts]

    @functools.cached_property
    def _places(self) -> NDArray[np.int64]:
        """For each member of the pools. Most runs never ask, and so do not pay for it."""
        places: dict[object, int] = {}
        keys = (_way_of_playing(each) for pool in self.pools for each in pool.players)
        return np.array([places.setdefault(key, len(places)) for key in keys], np.int64)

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


def _way_of_playing(player: Player) -> object:
    """Equal for equal trees that have the same random moves."""
    programs, choose, *random_moves = player.strategy
    trees = [(*each[:2], each.for_color("white").packed) for each in programs]
    # Two languages may each have a primitive of one name.
    primitives = [id(part.function) for each in programs for part in each.functions.values()]
    return *trees, *primitives, id(choose), *random_moves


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
