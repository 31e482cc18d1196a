"""Where trees play their training games. A fitness measure asks it for the games that it needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from evoplay.errors import EvoplayError
from evoplay.settings import Probability, Settings
from othello_gp.engine.games import Strategy, Ties, play_games
from othello_gp.engine.program import Program
from othello_gp.evolution.fitness.opponents import History, Opponent, Opponents
from othello_gp.evolution.fitness.referee import Referee
from othello_gp.evolution.fitness.schedule import Colors, Schedule, draw_schedule
from othello_gp.evolution.individual import Individual
from othello_gp.players import Player, Randomised, VotingPlayer
from othello_gp.trees.language import Language

MAX_GAMES = 1_000_000
MAX_GAMES_AT_ONCE = 10_000_000
GameCount = Annotated[int, Field(ge=1, le=MAX_GAMES)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)

_MOST_PLAYERS_KEPT = 20_000


class GameRules(Settings):
    """The settings that shape the training games."""

    opponent: Opponents = Field(default="random", validate_default=True)
    """Whom the trees train against: one opponent, or a list for a mixture."""
    games: GameCount = 5
    """Games for each tree in each generation."""
    color: Annotated[Colors, AnyCase] = "black"
    """The colour that the trees play. With "both", they are written for Black and alternate."""
    epsilon: Probability = 0.0
    """The chance of a random move, for both sides. The league protocol has 0.1."""
    ties: Annotated[Ties, AnyCase] = "first"
    """Among equally good moves: the first in move order, or a random one."""
    common_games: bool = False
    """All the trees that are judged together meet the same rivals and random numbers."""
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """Threads for the games. They change no result."""


@dataclass(frozen=True)
class Games:
    """How games ended for the trees: a row for each tree, and a column for each of its games."""

    own_discs: NDArray[np.int64]
    opponent_discs: NDArray[np.int64]
    moves: NDArray[np.int64]

    @property
    def won(self) -> NDArray[np.bool_]:
        return self.own_discs > self.opponent_discs

    @property
    def points(self) -> NDArray[np.float64]:
        """1 for a win and a half for a draw."""
        return np.where(self.own_discs == self.opponent_discs, 0.5, self.won)


class Arena:
    """One run's games. Their seeds come from the global generator."""

    def __init__(self, rules: GameRules, language: Language) -> None:
        self.rules, self.language = rules, language
        self.games = rules.games
        """How many games a tree plays at present. Culling, racing and tuning change it."""
        self.games_played = 0
        """Counts a repeated game each time, and a voting population's game once for each voter."""
        self.history = History()
        self.passed: list[Individual] = []
        """The trees that have passed a gauntlet since the last record."""
        self._common = rules.common_games
        self._program = language.program(())
        self._referee = Referee(rules.ties, rules.threads)
        self._players: dict[bytes, Player] = {}
        self._rivals: dict[tuple[Player, float, int], Player] = {}

    @contextmanager
    def playing(self, games: int, *, common: bool = False) -> Iterator[None]:
        """For a while, judge by another number of games, and perhaps by common ones."""
        usual = self.games, self._common
        self.games, self._common = games, common or self._common
        try:
            yield
        finally:
            self.games, self._common = usual

    def play(self, trees: Sequence[Individual], opponents: Opponents | None = None) -> Games:
        """Each tree plays `self.games` games, by default against the setup's opponents."""
        rivals, schedule = self._schedule(len(trees), opponents or self.rules.opponent)
        # Equal trees are one player, so their games run side by side.
        numbers: dict[Player, int] = {}
        own = [numbers.setdefault(self._player(tree), len(numbers)) for tree in trees]
        black, white = _seated(np.array(own, np.int64), len(numbers), schedule)
        results = self._referee.results([*numbers, *rivals], black, white, schedule.seeds.ravel())
        return _seen_by_trees(results, schedule)

    def vote(self, trees: Sequence[Individual]) -> tuple[Games, NDArray[np.int64]]:
        """The trees play as one, by majority. Also gives each tree's vote credits in each game."""
        if len(trees) < 2:
            raise EvoplayError("voting judges a whole population at once, not a tree on its own")
        rules = self.rules
        rivals, schedule = self._schedule(1, rules.opponent)
        # Every voter weighs every move, which is the work of a game of its own.
        self.games_played += (len(trees) - 1) * self.games
        players = [Randomised(VotingPlayer(trees, self.language), rules.epsilon), *rivals]
        black, white = _seated(np.zeros(1, np.int64), 1, schedule)
        played = play_games(players, black, white, schedule.seeds.ravel(), ties=rules.ties)
        results = np.column_stack([played.black_discs, played.white_discs, played.moves])
        return _seen_by_trees(results.astype(np.int64), schedule), played.credits.T.astype(np.int64)

    def _schedule(self, count: int, opponents: Opponents) -> tuple[list[Player], Schedule]:
        if count * self.games > MAX_GAMES_AT_ONCE:
            raise EvoplayError(
                f"{count:,} trees with {self.games:,} games each are too many to judge at once: "
                f"the limit is {MAX_GAMES_AT_ONCE:,} games"
            )
        if len(self._players) > _MOST_PLAYERS_KEPT:
            self._players.clear()
            self._rivals.clear()
        pools = [self._pool(opponent) for opponent in opponents]
        schedule = draw_schedule(
            (count, self.games),
            [len(pool) for pool in pools],
            [opponent.weight for opponent in opponents],
            self.rules.color,
            common=self._common,
        )
        self.games_played += count * self.games
        return [rival for pool in pools for rival in pool], schedule

    def _pool(self, opponent: Opponent) -> list[Player]:
        if opponent.is_fixed:
            players = [self._randomised(opponent.player, self.rules.epsilon, 0)]
        else:
            players = [self._player(tree) for tree in opponent.trees(self.history)]
        return [
            self._randomised(each, opponent.epsilon, opponent.opening_moves) for each in players
        ]

    def _randomised(self, player: Player, epsilon: float, opening_moves: int) -> Player:
        if not epsilon and not opening_moves:
            return player
        # The referee knows a player by its identity, so each is made once.
        if (key := (player, epsilon, opening_moves)) not in self._rivals:
            self._rivals[key] = Randomised(*key)
        return self._rivals[key]

    def _player(self, tree: Individual) -> Player:
        if (player := self._players.get(key := tree.key())) is None:
            strategy = Strategy([Program(key, *self._program[1:])], epsilon=self.rules.epsilon)
            player = self._players[key] = Player("a tree", strategy)
        return player


def _seated(
    own: NDArray[np.int64], first_rival: int, schedule: Schedule
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The numbers of the black and the white player of each game."""
    trees, rivals = own[:, np.newaxis], first_rival + schedule.rivals
    return (
        np.where(schedule.as_white, rivals, trees).ravel(),
        np.where(schedule.as_white, trees, rivals).ravel(),
    )


def _seen_by_trees(results: NDArray[np.int64], schedule: Schedule) -> Games:
    black, white, moves = results.T.reshape(3, *schedule.as_white.shape)
    return Games(
        np.where(schedule.as_white, white, black), np.where(schedule.as_white, black, white), moves
    )
