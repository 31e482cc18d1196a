"""Sees to it that no game is played twice, in one batch or in a whole run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import Outcomes, Starts, Strategy, Ties, play_games
from othello_gp.evolution.fitness.fixtures import Indices
from othello_gp.evolution.fitness.leads import black_leads
from othello_gp.players import Player

Results = NDArray[np.int64]
"""A row for each game: Black's discs, White's, the moves played, and perhaps Black's leads."""
Pairing = tuple[Player | bytes, Player | bytes, int]
"""Black, White and the opening."""

_MOST_REMEMBERED = 100_000


class TreeSeat(Player):
    """A tree of the run as a player. It is made for one batch, and remembered by its key."""

    _name = "a tree"

    def __init__(self, key: bytes, strategy: Strategy) -> None:
        self.key, self.strategy = key, strategy


class Round(NamedTuple):
    """Some games, of which those in `seats` and `seeds` have yet to be played."""

    seats: NDArray[np.int64]
    """Black, White and the opening of each."""
    seeds: NDArray[np.uint64]
    results: Results
    """Of the distinct games. -1 where they are not known."""
    which: Indices
    """The distinct game that each game is."""
    is_certain: NDArray[np.bool_]
    certain: list[Pairing]


class Referee:
    """With `phases`, the results include the leads after each of so many."""

    def __init__(self, ties: Ties, starts: Starts, phases: int = 0) -> None:
        self.ties, self.starts, self.phases = ties, starts, phases
        self._remembered: dict[Pairing, Sequence[int]] = {}
        self._unknown = [-1] * (4 + phases if phases else 3)

    def are_steady(self, players: Iterable[Player]) -> bool:
        """Whether any two of them play one game, whatever the seed."""
        return self.ties == "first" and all(each.deterministic for each in players)

    def open_round(
        self,
        own: list[Player],
        rivals: list[Player],
        seats: NDArray[np.int64],
        seeds: NDArray[np.uint64],
    ) -> Round:
        players = own + rivals
        is_certain: NDArray[np.bool_] = np.zeros(len(seeds), np.bool_)
        if any(self.are_steady([each]) for each in rivals):
            steady = np.array([each.deterministic for each in players])
            is_certain = steady[seats[0]] & steady[seats[1]]
            seeds = np.where(is_certain, np.uint64(0), seeds)
        pairings = (seats[0] * len(players) + seats[1]) * len(self.starts.rows) + seats[2]
        firsts, which = _distinct_games(pairings, seeds)
        seats, seeds, is_certain = seats[:, firsts], seeds[firsts], is_certain[firsts]
        results, certain = np.full((len(firsts), len(self._unknown)), -1), list[Pairing]()
        if is_certain.any():
            names = [each.key if isinstance(each, TreeSeat) else each for each in players]
            certain = [
                (names[b], names[w], start) for b, w, start in seats[:, is_certain].T.tolist()
            ]
            results[is_certain] = [self._remembered.get(each, self._unknown) for each in certain]
            seats, seeds = seats[:, results[:, 0] < 0], seeds[results[:, 0] < 0]
        return Round(seats, seeds, results, which, is_certain, certain)

    def close_round(self, games: Round, played: Outcomes) -> Results:
        """The results of all its games, given how those ended that had to be played."""
        results = results_of(played)
        if self.phases:
            leads = black_leads(played, self.starts.rows[games.seats[2]], self.phases)
            results = np.hstack([results, leads])
        if not games.certain:
            return results.take(games.which, axis=0)
        games.results[games.results[:, 0] < 0] = results
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        if len(games.certain) <= _MOST_REMEMBERED:
            certain = games.results[games.is_certain].tolist()
            self._remembered.update(zip(games.certain, certain, strict=True))
        return games.results.take(games.which, axis=0)


def results_of(played: Outcomes) -> Results:
    return np.column_stack([played.black_discs, played.white_discs, played.moves])


def engine_for(rivals: Sequence[Player], *, common: bool) -> Callable[..., Outcomes]:
    return (
        _play_each_seeded if common and any(each.strategy.choose for each in rivals) else play_games
    )


def _play_each_seeded(
    players: Sequence[Player],
    *arrays: NDArray[np.integer],
    start_of: NDArray[np.int64],
    **options: Any,
) -> Outcomes:
    """`play_games`, for players that draw from the global generators: a game's seed fixes those."""
    options["record"] = True  # Else only the games of Python players would have a log to join.
    games = [play_games(players, [], [], [], start_of=[], **options)]
    for black, white, seed, start in zip(
        *(each.tolist() for each in (*arrays, start_of)), strict=True
    ):
        with GlobalRandom(seed).in_force():
            games.append(
                play_games([players[black], players[white]], 0, 1, seed, start_of=start, **options)
            )
    fields = ("black_discs", "white_discs", "moves", "log")
    return replace(
        games[0], **{key: np.concatenate([getattr(each, key) for each in games]) for key in fields}
    )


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
