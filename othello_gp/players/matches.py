"""One game with its moves, and a match of many."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from evoplay.errors import EvoplayError, quoted
from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import Ties, game_seeds, play_games
from othello_gp.engine.program import Ints
from othello_gp.players.loading import as_player
from othello_gp.players.player import Player, Randomised
from othello_gp.rules.board import Board

MAX_GAMES = 10_000_000

_GAMES_A_CALL = 2**15  # Bounds the memory that a voting player's credits take.


@dataclass(frozen=True)
class Game:
    """A finished game, and the names of its players."""

    board: Board
    black: str
    white: str

    @property
    def transcript(self) -> str:
        return self.board.transcript

    @property
    def discs(self) -> tuple[int, int]:
        """Black's and White's."""
        return self.board.discs

    def _repr_html_(self) -> str:
        from othello_gp.drawing import game_html

        return game_html(self)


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
        if self.repeated:
            return None
        # Written out, since importing scipy.stats would take longer than most matches.
        pull = NormalDist().inv_cdf(0.975) ** 2 / self.games
        half = math.sqrt(pull * self.score * (1 - self.score) + pull**2 / 4)
        low, high = ((self.score + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
        return max(low, 0.0), min(high, 1.0)


def play_game(black: Any, white: Any, seed: int = 0, *, epsilon: float = 0.0) -> Game:
    """One game, with ties by move order. A player may also be given as `load_player` takes it."""
    players = [Randomised(as_player(player), epsilon) for player in (black, white)]
    with GlobalRandom(seed).lent():
        outcome = play_games(players, 0, 1, game_seeds(seed, 1), record=True)
    return Game(
        Board.from_transcript("".join(outcome.squares(0))), *(each.name for each in players)
    )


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
    """
    if not isinstance(games, numbers.Integral) or not 1 <= games <= MAX_GAMES:
        raise EvoplayError(f"a match has from 1 to {MAX_GAMES:,} games, not {quoted(games)}")
    players = [Randomised(as_player(player), epsilon, opening_moves) for player in (a, b)]
    with GlobalRandom(seed).lent():
        discs = _play(players, games, ties, seed)
    return _result(players, discs)


def _play(players: list[Randomised], games: int, ties: Ties, seed: int) -> Ints:
    """Each player's final discs, by game."""
    seeds, discs = game_seeds(seed, games), np.zeros((2, games), np.int64)
    for start in range(0, games, _GAMES_A_CALL):
        for black in (0, 1):
            chosen = slice(start + black, start + _GAMES_A_CALL, 2)
            played = play_games(players, black, 1 - black, seeds[chosen], ties=ties)
            discs[black, chosen], discs[1 - black, chosen] = played.black_discs, played.white_discs
    return discs


def _result(players: Sequence[Player], discs: Ints) -> MatchResult:
    own, theirs = discs
    by_chance = any(each.strategy.epsilon or each.strategy.opening_moves for each in players)
    # Judged by the results, since random ties may or may not vary the games.
    repeated = not by_chance and bool((discs[:, 2:] == discs[:, :-2]).all())
    counts = (int(np.sum(each)) for each in (own > theirs, own == theirs, own < theirs))
    wins, draws, losses = counts
    return MatchResult(wins, draws, losses, (float(own.mean()), float(theirs.mean())), repeated)
