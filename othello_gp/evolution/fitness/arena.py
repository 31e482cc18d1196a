"""Where trees play their training games. A fitness measure asks it for the games that it needs."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from evoplay.errors import EvoplayError
from evoplay.settings import Probability, Settings
from othello_gp.engine.games import USUAL_START, Strategy, Ties
from othello_gp.engine.program import Program
from othello_gp.evolution.fitness.fixtures import Colors, Fixtures, Indices, draw_fixtures
from othello_gp.evolution.fitness.games import Games
from othello_gp.evolution.fitness.leads import NOT_PLAYED
from othello_gp.evolution.fitness.openings import Openings
from othello_gp.evolution.fitness.opponents import Archive, Opponent, Opponents
from othello_gp.evolution.fitness.referee import (
    Referee,
    Results,
    TreeSeat,
    engine_for,
)
from othello_gp.evolution.individual import Individual
from othello_gp.players import Player, Randomised
from othello_gp.trees.language import Language

MAX_GAMES = 1_000_000
MAX_GAMES_AT_ONCE = 10_000_000
GameCount = Annotated[int, Field(ge=1, le=MAX_GAMES)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class GameRules(Settings):
    """The settings that shape the training games."""

    opponent: Opponents = Field(default="random", validate_default=True)
    """Whom the trees train against: one opponent, or a list for a mixture."""
    games: GameCount = 5
    """Games for each tree in each generation."""
    color: Annotated[Colors, AnyCase] = "black"
    """The colour that the trees play. With "both", they are written for Black and alternate."""
    openings: Openings | None = None
    """A file of games, or a list. Each game starts where one ends; `color` is then "both"."""
    epsilon: Probability = 0.0
    """The chance of a random move, for both sides: 0.1 if nothing else in training is random."""
    ties: Annotated[Ties, AnyCase] = "first"
    """Among equally good moves: the first in move order, or a random one."""
    common_games: bool = False
    """All the trees that are evaluated together meet the same rivals and random numbers."""
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """Threads for the games. They change no result."""


class Played(NamedTuple):
    """One call of `Arena.play`."""

    keys: list[bytes]
    opponents: Opponents
    games: Games


@dataclass(frozen=True)
class Conditions:
    """How the arena plays at present. Culling, racing, tuning and objectives change that."""

    games: int
    opponents: Opponents
    common: bool
    apart: bool = False
    """Each tree's games are drawn as if it played alone."""
    leads: bool = False
    """Each tree is given its `leads`."""
    record: list[Played] | None = None
    """Takes down what is played."""
    replay: deque[Played] | None = None
    """Is given out again, in place of new games."""


class Arena:
    """One run's games. Their seeds come from the global generator."""

    def __init__(self, rules: GameRules, language: Language) -> None:
        self.rules, self.language = rules, language
        self.conditions = Conditions(rules.games, rules.opponent, rules.common_games)
        self.games_played = 0
        """Counts a repeated game each time."""
        self.archive = Archive()
        self.marked: dict[str, list[Individual]] = defaultdict(list)
        """The trees that a fitness measure has singled out in this generation, by its own label."""
        self._program = language.program(())
        self.starts = rules.openings.starts if rules.openings else USUAL_START
        self._referees = [Referee(rules.ties, self.starts, each) for each in (0, language.phases)]

    @property
    def games(self) -> int:
        """How many games a tree plays at present."""
        return self.conditions.games

    @contextmanager
    def under(self, **changes: Any) -> Iterator[None]:
        """For a while, play under other `Conditions`."""
        usual = self.conditions
        self.conditions = replace(usual, **changes)
        try:
            yield
        finally:
            self.conditions = usual

    def playing(self, games: int, *, common: bool = False) -> AbstractContextManager[None]:
        """For a while, play another number of games, and perhaps common ones."""
        common = common or self.conditions.common
        return self.under(games=games, common=common, record=None, replay=None)

    def play(self, trees: Sequence[Individual], opponents: Opponents | None = None) -> Games:
        """Each tree plays `self.games` games, by default against the run's opponents."""
        now, rules = self.conditions, self.rules
        referee = self._referees[now.leads]
        keys, opponents = [tree.key() for tree in trees], opponents or now.opponents
        if now.replay and now.replay[0][:2] == (keys, opponents):
            return now.replay.popleft().games
        # Equal trees are one player, so their games run side by side.
        numbers: dict[bytes, int] = {}
        rows = np.array([numbers.setdefault(each, len(numbers)) for each in keys], np.int64)
        own = self._players_of(numbers)
        rivals, fixtures, columns = self.draw(own, len(trees), opponents)
        seeds = np.broadcast_to(fixtures.seeds, (len(rows), fixtures.seeds.shape[1])).ravel()
        new = referee.open_round(own, rivals, fixtures.seats(rows, len(own)), seeds)
        played = engine_for(rivals, common=now.common)(
            own + rivals,
            *new.seats[:2],
            new.seeds,
            ties=rules.ties,
            threads=rules.threads,
            record=now.leads,
            starts=self.starts,
            start_of=new.seats[2],
        )
        results = referee.close_round(new, played)
        games = Games(seen_by_trees(results, fixtures), columns)
        if now.leads:
            _give_leads(trees, results, fixtures)
        if now.record is not None:
            now.record.append(Played(keys, opponents, games))
        return games

    def draw(
        self, players: Sequence[Player], count: int, opponents: Opponents
    ) -> tuple[list[Player], Fixtures, Indices | None]:
        """The rivals and the games for `count` rows of these players, which count as played.

        Where nothing is left to chance, the fixtures have each game once. The last result then
        says which of them each game is.
        """
        now = self.conditions
        if count * now.games > MAX_GAMES_AT_ONCE:
            raise EvoplayError(
                f"{count:,} trees with {now.games:,} games each are too many to evaluate at once: "
                f"the limit is {MAX_GAMES_AT_ONCE:,} games"
            )
        self.games_played += count * now.games
        pools = [self._pool(opponent) for opponent in opponents]
        rivals = [rival for pool in pools for rival in pool]
        same_rivals = now.common or (len(rivals) == len(pools) and not now.apart)
        repeats = same_rivals and self._referees[0].are_steady(chain(rivals, players))
        in_pairs = self.rules.openings is not None and self.rules.color == "both"
        fixtures = draw_fixtures(
            1 if now.common else count,
            (now.games + 1) // 2 if in_pairs else now.games,
            [len(pool) for pool in pools],
            [opponent.weight for opponent in opponents],
            self.rules.color,
            apart=now.apart,
            first_only=repeats,
        )
        if self.rules.openings:
            fixtures = fixtures.from_openings(len(self.starts.rows), now.games, in_pairs=in_pairs)
        return (rivals, *fixtures.without_repeats()) if repeats else (rivals, fixtures, None)

    def _pool(self, opponent: Opponent) -> list[Player]:
        if opponent.is_fixed:
            players = [_with_noise(opponent.player, self.rules.epsilon, 0)]
        else:
            players = self._players_of([tree.key() for tree in opponent.trees(self.archive)])
        return [_with_noise(each, opponent.epsilon, opponent.opening_moves) for each in players]

    def _players_of(self, keys: Iterable[bytes]) -> list[Player]:
        # A named tuple's own constructor is Python, and would be a twentieth of a run.
        make, rest = tuple.__new__, self._program[1:]
        others = Strategy(epsilon=self.rules.epsilon)[1:]
        return [
            TreeSeat(key, make(Strategy, ((make(Program, (key, *rest)),), *others))) for key in keys
        ]


def _with_noise(player: Player, epsilon: float, opening_moves: int) -> Player:
    return Randomised(player, epsilon, opening_moves) if epsilon or opening_moves else player


def seen_by_trees(results: Results, fixtures: Fixtures) -> NDArray[np.int64]:
    """By tree and game: its own discs, its opponent's, and the moves."""
    black, white, moves = results.T[:3].reshape(3, -1, fixtures.as_white.shape[1])
    as_white = fixtures.as_white
    return np.array([np.where(as_white, white, black), np.where(as_white, black, white), moves])


def _give_leads(trees: Sequence[Individual], results: Results, fixtures: Fixtures) -> None:
    leads = results[:, 3:].reshape(len(trees), fixtures.as_white.shape[1], -1)
    turned = fixtures.as_white[..., np.newaxis] & (leads != NOT_PLAYED)
    for tree, own in zip(trees, np.where(turned, -leads, leads), strict=True):
        tree.leads = own
