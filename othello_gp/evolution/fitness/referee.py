"""Plays a batch of games, but none twice, and none whose result is known from an earlier batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import Outcomes, Squad, Starts, Strategy, Ties, play_games
from othello_gp.engine.program import Ints, Words
from othello_gp.evolution.fitness.fixtures import Indices
from othello_gp.evolution.fitness.leads import black_leads
from othello_gp.players import Player

Results = NDArray[np.int64]
"""A row for each game: Black's discs, White's, the moves played, and perhaps Black's leads."""

_MOST_KNOWN = 100_000


class KnownGames(dict[tuple[Any, ...], Sequence[int]]):
    """The results of games that leave nothing to chance. It saves time, and changes no result."""

    def __reduce__(self) -> tuple[Any, ...]:
        return KnownGames, ()  # Too large to send to a pool's worker.


class _TreeOfTheRun(Player):
    """It is made for one batch, and known by its packed tree."""


def players_of(squad: Squad) -> list[Player]:
    strategies = [Strategy([program], epsilon=squad.epsilon) for program in squad.programs()]
    return [_TreeOfTheRun("a tree", each) for each in strategies]


@dataclass(frozen=True)
class Referee:
    known: KnownGames
    ties: Ties
    threads: int
    starts: Starts
    phases: int
    """Unless it is 0, the results include the leads after each of so many phases."""

    def results(
        self, squad: Squad, rivals: list[Player], seats: Ints, seeds: Words, common: bool
    ) -> Results:
        """`seats` has Black, White and the opening of each game. The squad's numbers come first."""
        players = len(squad.trees) + len(rivals)
        deterministic = np.zeros(players, np.bool_)
        deterministic[len(squad.trees) :] = [each.deterministic for each in rivals]
        is_certain = np.zeros(len(seeds), np.bool_)
        if self.ties == "first" and deterministic.any():
            deterministic[: len(squad.trees)] = squad.deterministic()
            is_certain = deterministic[seats[0]] & deterministic[seats[1]]
            seeds = np.where(is_certain, np.uint64(0), seeds)
        pairings = (seats[0] * players + seats[1]) * len(self.starts.rows) + seats[2]
        firsts, which = _distinct_games(pairings, seeds, common)
        seats, seeds, is_certain = seats[:, firsts], seeds[firsts], is_certain[firsts]
        if not is_certain.any():
            return self._play(squad, rivals, seats, seeds, common).take(which, axis=0)

        names = [*squad.trees, *map(_name_of, rivals)]
        certain = seats[:, is_certain].T.tolist()
        games = [
            (names[black], names[white], start, self.phases) for black, white, start in certain
        ]
        unknown = [-1] * (4 + self.phases if self.phases else 3)
        results = np.full((len(seeds), len(unknown)), -1)
        results[is_certain] = [self.known.get(each, unknown) for each in games]
        is_new = results[:, 0] < 0
        results[is_new] = self._play(squad, rivals, seats[:, is_new], seeds[is_new], common)
        if len(self.known) > _MOST_KNOWN:
            self.known.clear()
        if len(games) <= _MOST_KNOWN:
            self.known.update(zip(games, results[is_certain].tolist(), strict=True))
        return results.take(which, axis=0)

    def _play(
        self, squad: Squad, rivals: list[Player], seats: Ints, seeds: Words, common: bool
    ) -> Results:
        if not (common and len(seeds) and any(each.strategy.choose for each in rivals)):
            return self._play_together(rivals, seats, seeds, squad=squad)
        # A Python player draws from the global generators, so each common game must seed those.
        players, results = players_of(squad) + rivals, []
        for (black, white, start), seed in zip(seats.T.tolist(), seeds.tolist(), strict=True):
            with GlobalRandom(seed).in_force():
                pair = [players[black], players[white]]
                results.append(self._play_together(pair, np.array([[0], [1], [start]]), seed))
        return np.concatenate(results)

    def _play_together(
        self, players: list[Player], seats: Ints, seeds: Any, **squad: Any
    ) -> Results:
        played = play_games(
            players,
            seats[0],
            seats[1],
            seeds,
            ties=self.ties,
            threads=self.threads,
            record=bool(self.phases),
            starts=self.starts,
            start_of=seats[2],
            **squad,
        )
        if not self.phases:
            return results_of(played)
        leads = black_leads(played, self.starts.rows[seats[2]], self.phases)
        return np.hstack([results_of(played), leads])


def _name_of(player: Player) -> Player | bytes:
    return player.strategy.programs[0].packed if isinstance(player, _TreeOfTheRun) else player


def results_of(played: Outcomes) -> Results:
    return np.column_stack([played.black_discs, played.white_discs, played.moves])


def _distinct_games(
    pairings: NDArray[np.int64], seeds: NDArray[np.uint64], common: bool
) -> tuple[Indices, Indices]:
    """Where each distinct game first stands, in the order of pairings, and which each game is.

    A pairing's seeds are all 0 if it leaves nothing to chance.
    """
    # Ordering by seed too is slower, and only common games need it.
    order = np.lexsort((seeds, pairings)) if common else np.argsort(pairings, kind="stable")
    pairings, seeds = pairings[order], seeds[order]
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = (pairings[1:] != pairings[:-1]) | (seeds[1:] != seeds[:-1])
    which = np.empty_like(order)
    which[order] = np.cumsum(is_first) - 1
    return order[is_first], which
