"""How often a player picks the move that was played in other people's games."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np
from numpy.typing import NDArray
from scipy import special

from evoplay.errors import EvoplayError
from evoplay.intervals import wilson_interval
from evoplay.seeding import GlobalRandom, derive_seed
from othello_gp.engine.games import Starts, game_seeds, play_games
from othello_gp.players.player import Player
from othello_gp.rules.board import Board, Game, move_counts, trail
from othello_gp.rules.squares import INDEXES, index_of

_BATCH = 64  # Games at a time, which limits the memory that a voting player needs.


@dataclass(frozen=True)
class Agreement:
    """Forced moves are left out, since every player agrees with them."""

    agreed: NDArray[np.int64]
    """By game: how often the player picked the move that was played."""
    choices: NDArray[np.int64]
    """By game: the positions with two legal moves or more. Never 0."""
    by_chance: float
    """The rate that a random player would have."""

    @property
    def rate(self) -> float:
        return float(self.agreed.sum() / self.choices.sum())

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, at the effective sample size.

        The moves of one game are correlated, so their number is divided by Kish's design effect,
        with Korn and Graubard's correction for few games. One game gives no interval.
        """
        games, moves, rate = len(self.choices), int(self.choices.sum()), self.rate
        if games < 2:
            return None
        spread = np.sum((self.agreed - rate * self.choices) ** 2) * games / (games - 1)
        if_independent = moves * rate * (1 - rate)
        effect = spread / if_independent if spread > if_independent else 1.0
        effect *= (special.stdtrit(games - 1, 0.975) / special.ndtri(0.975)) ** 2
        effective = max(round(moves / effect), 1)
        return wilson_interval(rate * effective, effective)


def agreement(player: Player, games: Iterable[Game], seed: int = 0) -> Agreement:
    """The player chooses as in `Player.choose`: a tie goes to the first in move order."""
    boards = (game.board for game in games if game.board.moves)
    batches: list[NDArray[np.float64]] = []
    with GlobalRandom(seed).in_force():
        while batch := list(islice(boards, _BATCH)):
            batches.append(_by_game(player, batch, derive_seed(seed, len(batches))))
    agreed, choices, lucky = np.hstack([np.zeros((3, 0)), *batches])
    if not (some := choices > 0).any():
        raise EvoplayError("these games have no move at which there was a choice")
    by_chance = float(lucky.sum() / choices.sum())
    return Agreement(agreed[some].astype(np.int64), choices[some].astype(np.int64), by_chance)


def _by_game(player: Player, boards: Sequence[Board], seed: int) -> NDArray[np.float64]:
    """Three rows: the moves agreed with, the choices, and a random player's expected agreements."""
    rows = np.vstack([trail(board.start, board.moves)[:-1] for board in boards])
    played = np.array([INDEXES[move] for board in boards for move in board.moves])
    game_of = np.repeat(range(len(boards)), [len(board.moves) for board in boards])
    legal = move_counts(rows)
    chosen = _asked(player, boards) if player.strategy.choose else _computed(player, rows, seed)
    terms = chosen == played, 1, 1 / legal
    return np.array([np.bincount(game_of, (legal > 1) * each) for each in terms])


def _asked(player: Player, boards: Sequence[Board]) -> NDArray[np.uint8]:
    games = (accumulate(board.moves[:-1], Board.play, initial=board.start) for board in boards)
    return np.array([index_of(player.choose(each)) for game in games for each in game], np.uint8)


def _computed(player: Player, rows: NDArray[np.uint64], seed: int) -> NDArray[np.uint8]:
    chosen, seeds = np.zeros(len(rows), np.uint8), game_seeds(seed, len(rows))
    for color in (0, 1):
        at = np.flatnonzero(rows[:, 2] == color)
        chosen[at] = play_games(
            [player], 0, 0, seeds[at], record=True, starts=Starts(rows), start_of=at, plies=1
        ).log[:, 0]
    return chosen
