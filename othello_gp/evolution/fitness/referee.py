"""Plays a schedule in one compiled batch, and never plays the same game twice."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from othello_gp.engine.games import Ties, play_games
from othello_gp.evolution.fitness.schedule import distinct_games
from othello_gp.players import Player

Results = NDArray[np.int64]
"""A row for each game: Black's discs, White's discs, and the moves played."""

_MOST_REMEMBERED = 100_000


class Referee:
    def __init__(self, ties: Ties, threads: int) -> None:
        self._ties, self._threads = ties, threads
        self._remembered: dict[tuple[Player, Player], Sequence[int]] = {}

    def results(
        self,
        players: Sequence[Player],
        black: NDArray[np.int64],
        white: NDArray[np.int64],
        seeds: NDArray[np.uint64],
    ) -> Results:
        steady = np.array([self._ties == "first" and each.deterministic for each in players])
        certain = steady[black] & steady[white]
        # Two deterministic players play one game whatever the seed.
        seeds = np.where(certain, np.uint64(0), seeds)
        firsts, which = distinct_games(black * len(players) + white, seeds)
        black, white, seeds, certain = black[firsts], white[firsts], seeds[firsts], certain[firsts]
        if not certain.any():
            return self._play(players, black, white, seeds).take(which, axis=0)

        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        pairs = [
            (players[one], players[other])
            for one, other in zip(black[certain].tolist(), white[certain].tolist(), strict=True)
        ]
        results = np.full((len(firsts), 3), -1)
        if pairs:
            results[certain] = [self._remembered.get(pair, (-1, -1, -1)) for pair in pairs]
        if (new := results[:, 0] < 0).any():
            results[new] = self._play(players, black[new], white[new], seeds[new])
        self._remembered.update(zip(pairs, results[certain].tolist(), strict=True))
        return results[which]

    def _play(
        self, players: Sequence[Player], black: ArrayLike, white: ArrayLike, seeds: ArrayLike
    ) -> Results:
        played = play_games(players, black, white, seeds, ties=self._ties, threads=self._threads)
        return np.column_stack([played.black_discs, played.white_discs, played.moves])
