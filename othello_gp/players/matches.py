"""A match: many games between two players, with colours in turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from evoplay.errors import checked_whole
from evoplay.intervals import wilson_interval
from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import Ties, game_seeds, play_games
from othello_gp.engine.program import Words
from othello_gp.errors import EngineError
from othello_gp.players.game import Record
from othello_gp.players.loading import as_player
from othello_gp.players.player import Randomised
from othello_gp.rules.squares import NAMES

MAX_GAMES = 10_000_000

_GAMES_A_CALL = 2**15  # Bounds the memory that a voting player's credits take.


@dataclass(frozen=True)
class MatchResult:
    """A match as its first player sees it."""

    wins: int
    draws: int
    losses: int
    discs: tuple[float, float]
    """Its own and its opponent's, on average."""
    repeated: bool
    """Nothing was left to chance, so the match is one game with each colour, played again."""

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points: 1 for a win and a half for a draw."""
        return (self.wins + self.draws / 2) / self.games

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval for the score, a little wide if there are draws.

        None for a repeated game, whose copies are no evidence.
        """
        return None if self.repeated else wilson_interval(self.wins + self.draws / 2, self.games)


def match(
    a: Any,
    b: Any,
    games: int = 1000,
    epsilon: float = 0.1,
    ties: Ties = "random",
    seed: int = 0,
    *,
    opening_moves: int = 0,
) -> MatchResult:
    """Play `games` games, with `a` as Black in every other one, beginning with the first.

    Each side's first `opening_moves` are random, as is any other move with chance `epsilon`.
    The defaults are the protocol of the Othello Position Evaluation Function League.
    If an outside engine breaks the match, its `EngineError` carries the finished games.
    """
    contest = Match(a, b, Terms(games, epsilon, ties, seed, opening_moves))
    play_out(contest)
    return contest.result()


class Contest(Protocol):
    """A match or a tournament under way."""

    @property
    def finished(self) -> int: ...

    def play(self) -> None: ...

    def result(self) -> Any: ...

    def records(self) -> Iterator[Record]: ...


def play_out(contest: Contest) -> None:
    """If an outside engine breaks the contest, its error carries the finished games."""
    try:
        contest.play()
    except EngineError as error:
        error.result = contest.result() if contest.finished else None
        error.games = [record.replayed() for record in contest.records()]
        raise


@dataclass(frozen=True)
class Terms:
    """The terms of a match: see `match`."""

    games: int
    epsilon: float
    ties: Ties
    seed: int
    opening_moves: int

    def __post_init__(self) -> None:
        checked_whole("the games of a match", self.games, 1, MAX_GAMES)


class Match:
    """A match under way. Whatever stops it, the games finished so far are kept."""

    def __init__(self, a: Any, b: Any, terms: Terms, *, record: bool = False) -> None:
        self.players = [
            Randomised(as_player(player), terms.epsilon, terms.opening_moves) for player in (a, b)
        ]
        self.terms, self.finished = terms, 0
        # A player that chooses in Python is slow and may fail, so each game is kept at once.
        slow = any(player.strategy.choose for player in self.players)
        self._lot = 1 if slow else _GAMES_A_CALL
        self._discs = np.zeros((2, terms.games), np.int8)
        self._record = record or slow
        self._logs: dict[int, bytes] = {}

    def play(self, progress: Callable[[int], object] = lambda games: None) -> None:
        """`progress` is told how many more games are finished."""
        seeds = game_seeds(self.terms.seed, self.terms.games)
        with GlobalRandom(self.terms.seed).in_force():
            for start in range(0, len(seeds), self._lot):
                end = min(start + self._lot, len(seeds))
                for first in range(start, end)[:2]:
                    self._play_one_colour(slice(first, end, 2), seeds)
                self.finished = end
                progress(end - start)

    def _play_one_colour(self, games: slice, seeds: Words) -> None:
        black, ties = games.start % 2, self.terms.ties
        played = play_games(
            self.players, black, 1 - black, seeds[games], ties=ties, record=self._record
        )
        self._discs[black, games] = played.black_discs
        self._discs[1 - black, games] = played.white_discs
        if self._record:
            for n, game in enumerate(range(len(seeds))[games]):
                self._logs[game] = played.log[n, : played.moves[n]].tobytes()

    def result(self) -> MatchResult:
        """Of the finished games. There must be one."""
        own, theirs = discs = self._discs[:, : self.finished]
        strategies = [player.strategy for player in self.players]
        by_chance = any(each.epsilon or each.opening_moves for each in strategies)
        # Judged by the results, since random ties may or may not vary the games.
        repeated = not by_chance and bool((discs[:, 2:] == discs[:, :-2]).all())
        counts = (int(np.sum(each)) for each in (own > theirs, own == theirs, own < theirs))
        wins, draws, losses = counts
        return MatchResult(wins, draws, losses, (float(own.mean()), float(theirs.mean())), repeated)

    def records(self) -> Iterator[Record]:
        """The finished games, if they were recorded."""
        for game in range(self.finished if self._record else 0):
            black, white = game % 2, 1 - game % 2
            yield Record(
                "".join([NAMES[square] for square in self._logs[game]]),
                self.players[black].name,
                self.players[white].name,
                (int(self._discs[black, game]), int(self._discs[white, game])),
            )
