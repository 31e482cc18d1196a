"""Remembers the games that leave nothing to chance, so that none is played twice."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import Outcomes, Strategy, Ties, play_games
from othello_gp.evolution.fitness.fixtures import Indices
from othello_gp.players import Player

Results = NDArray[np.int64]
"""A row for each game: Black's discs, White's discs, and the moves played."""

Pairing = tuple[Player | bytes, Player | bytes]

_MOST_REMEMBERED = 100_000
_UNKNOWN = (-1, -1, -1)


class TreeSeat(Player):
    """A tree of the run as a player. It is made for one batch, and remembered by its key."""

    _name = "a tree"

    def __init__(self, key: bytes, strategy: Strategy) -> None:
        self.key, self.strategy = key, strategy


class Round(NamedTuple):
    """Some games, of which those in `seats` and `seeds` have yet to be played."""

    seats: NDArray[np.int64]
    seeds: NDArray[np.uint64]
    results: Results
    """Of the distinct games."""
    which: Indices
    """The distinct game that each game is."""
    is_certain: NDArray[np.bool_]
    certain_pairs: list[Pairing]


class Referee:
    def __init__(self, ties: Ties) -> None:
        self._ties = ties
        self._remembered: dict[Pairing, Sequence[int]] = {}

    def are_steady(self, players: Iterable[Player]) -> bool:
        """Whether any two of them play one game, whatever the seed."""
        return self._ties == "first" and all(each.deterministic for each in players)

    def open_round(
        self,
        players: Sequence[Player],
        first_rival: int,
        seats: NDArray[np.int64],
        seeds: NDArray[np.uint64],
    ) -> Round:
        """`seats` has the numbers of Black and of White for each game."""
        is_certain: NDArray[np.bool_] = np.zeros(len(seeds), np.bool_)
        if self._ties == "first" and any(each.deterministic for each in players[first_rival:]):
            is_certain = np.logical_and(*np.array([each.deterministic for each in players])[seats])
            seeds = np.where(is_certain, np.uint64(0), seeds)
        firsts, which = _distinct_games(seats[0] * len(players) + seats[1], seeds)
        seats, seeds, is_certain = seats[:, firsts], seeds[firsts], is_certain[firsts]
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        names = (
            [each.key if isinstance(each, TreeSeat) else each for each in players]
            if is_certain.any()
            else []
        )
        pairs = [(names[one], names[other]) for one, other in seats[:, is_certain].T.tolist()]
        results = np.full((len(firsts), len(_UNKNOWN)), -1)
        if pairs:
            results[is_certain] = [self._remembered.get(pair, _UNKNOWN) for pair in pairs]
            seats, seeds = seats[:, results[:, 0] < 0], seeds[results[:, 0] < 0]
        return Round(seats, seeds, results, which, is_certain, pairs)

    def close_round(self, games: Round, played: Results) -> Results:
        """The results of all its games, given those that had to be played."""
        if not games.certain_pairs:
            return played.take(games.which, axis=0)
        games.results[games.results[:, 0] < 0] = played
        certain = games.results[games.is_certain].tolist()
        self._remembered.update(zip(games.certain_pairs, certain, strict=True))
        return games.results.take(games.which, axis=0)


def results_of(played: Outcomes) -> Results:
    return np.column_stack([played.black_discs, played.white_discs, played.moves])


def play_each_seeded(players: Sequence[Player], games: Round, ties: Ties) -> Results:
    """For players that draw from the global generators: each game's seed fixes those too."""
    results = []
    for (black, white), seed in zip(games.seats.T.tolist(), games.seeds.tolist(), strict=True):
        with GlobalRandom(seed).in_force():
            played = play_games([players[black], players[white]], 0, 1, seed, ties=ties)
        results.append(results_of(played))
    return np.concatenate(results or [games.results[:0]])


def _distinct_games(
    pairings: NDArray[np.int64], seeds: NDArray[np.uint64]
) -> tuple[Indices, Indices]:
    """Where each distinct game first stands, in the order of pairings, and which each game is.

    A pairing's seeds are all 0 if it leaves nothing to chance.
    """
    drawn = np.sort(seeds[seeds != 0])
    # Ordering by seed too is several times slower, and only common games need it.
    are_common = (drawn[1:] == drawn[:-1]).any()
    order = np.lexsort((seeds, pairings)) if are_common else np.argsort(pairings, kind="stable")
    pairings, seeds = pairings[order], seeds[order]
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = (pairings[1:] != pairings[:-1]) | (seeds[1:] != seeds[:-1])
    which = np.empty_like(order)
    which[order] = np.cumsum(is_first) - 1
    return order[is_first], which
