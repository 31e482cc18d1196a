"""Where trees play their training games. A fitness measure asks it for the games that it needs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from evoplay.errors import EvoplayError
from evoplay.seeding import GlobalRandom, derive_seed, draw_seed
from evoplay.settings import Probability, Settings
from othello_gp.engine.games import USUAL_START, Squad, Ties
from othello_gp.evolution.fitness.fixtures import Colors, Fixtures, Indices, draw_fixtures
from othello_gp.evolution.fitness.games import Games, Pool
from othello_gp.evolution.fitness.leads import NOT_PLAYED
from othello_gp.evolution.fitness.openings import Openings
from othello_gp.evolution.fitness.opponents import Archive, Opponent, Opponents
from othello_gp.evolution.fitness.referee import KnownGames, Referee, Results, players_of
from othello_gp.evolution.fitness.teacher import Teacher
from othello_gp.evolution.forest import Forest, keys_of, objects
from othello_gp.evolution.individual import Individual
from othello_gp.players import Player, Randomised, TreePlayer
from othello_gp.players.searching import SearchPlayer
from othello_gp.players.teaching import Moves, Positions, sample_games, taught_positions
from othello_gp.trees.language import Language

MAX_GAMES = 1_000_000
MAX_GAMES_AT_ONCE = 10_000_000
MAX_POSITIONS, MAX_CASES = 1_000_000, 100_000_000
POSITIONS_A_GAME = 60
"""Choosing a move in so many positions counts as one game."""
_DRAWN_FROM_A_GAME, _MOVES_A_POSITION = 10, 8
GameCount = Annotated[int, Field(ge=1, le=MAX_GAMES)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class GameRules(Settings):
    """The settings that shape the training games."""

    opponent: Opponents = Field(default="random", validate_default=True)
    """Whom the trees train against: one opponent, or a list for a mixture.

    An opponent is a built-in player, a player file, an expression such as "- black white", your own
    function, or trees of the run itself, such as "population". In a mixture, every tree meets each
    member equally often. An expression that was written for White needs `color = "white"` in its
    table.
    """
    games: GameCount = 5
    """Games for each tree in each generation.

    The games of all the trees that are evaluated at once may number up to 10,000,000.
    """
    color: Annotated[Colors, AnyCase] = "black"
    """The colour that the trees play. With "both", they are written for Black and alternate."""
    openings: Openings | None = None
    """A file or a list of openings, from which the training games start.

    Each batch of games draws some, the same for every tree. `color` becomes "both", and each
    opening is played with both colours.
    """
    epsilon: Probability = 0.0
    """The chance of a random move, for both sides: 0.1 if nothing else in training is random.

    Without random moves, a tree would meet a deterministic opponent in one game only, and learn it
    by heart. So the default stays 0 only with `openings`, random `ties`, or an opponent that moves
    at random, is drawn from several trees, or declares `varies`. `epsilon = 0` gives the repeated
    game of the Columbia reports. The league protocol has 0.1.
    """
    ties: Annotated[Ties, AnyCase] = "first"
    """Which of equally good moves is played: the "first" in move order, or a "random" one."""
    common_games: bool = False
    """All the trees that are evaluated together meet the same rivals and random numbers.

    That includes the random numbers of a Python opponent. Lexicase turns it on, and it is the
    default under a fitness that declares `relative`.
    """
    teacher: Teacher | None = None
    """Whose choices the fitness `imitation` and the tuning `terms` learn to match.

    If you name a teacher and no fitness, the fitness is `imitation`. A teacher values each move of
    a position:

    - A player that scores moves, such as "master", by its score. This is squashed to between 0 and
      1, so that a decided game counts for little.
    - Any other player by its choice: every other move costs 0.1.
    - A file of games, or a list from `read_games`, by the move that was played, in the same way.
    - Trees of the run, as in `{ name = "previous-best", depth = 3 }`, by their search.

    Args:
        name: The player, as for `opponent`, but without random moves.
        depth: The plies that it searches: 1 by default. "master@3" is short for a depth of 3.
        endgame: With this many empty squares or fewer, a move that is not perfect costs 0.1.
        file: A file of games, in place of a player.
    """
    positions: Annotated[int, Field(ge=1, le=MAX_POSITIONS)] = 500
    """How many new positions the `teacher` values in each generation.

    A file's positions come from its games. Otherwise they come from games between the last champion
    and the `opponent`, with 10% random moves. Positions times trees may be up to 100,000,000.

    In `game_budget`, 60 positions of one tree count as one game. So do 60 of the teacher's, times 8
    for each further ply of its search. Finding ten positions also costs one game.
    """
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """Threads for the games. They change no result."""


class Conditions(NamedTuple):
    """How the arena plays at present. Culling, racing, tuning and objectives change that."""

    games: int
    opponents: Opponents
    common: bool
    apart: bool = False
    """Each tree's games are drawn as if it played alone."""
    row: int = 0
    rows: int = 1
    """A batch of this many trees is played one tree at a time, and this is the turn of `row`."""
    seeds: Iterator[int] | None = None
    """Those of that batch."""
    result: dict[bytes, tuple[float, ...]] | None = None
    """The fitness of that row's tree, by its key, if the batch had to be played together first."""


class Arena:
    """The games of one generation. Their seeds come from the global generator.

    With `leads`, each tree that plays is given its `leads`. An opponent may ask for the `toolbox`.
    """

    def __init__(
        self,
        rules: GameRules,
        language: Language,
        known: KnownGames | None = None,
        *,
        common: bool = False,
        leads: bool = False,
        toolbox: Any = None,
    ) -> None:
        self.rules, self.language, self._toolbox = rules, language, toolbox
        self.known = KnownGames() if known is None else known
        self.conditions = Conditions(rules.games, rules.opponent, common)
        self.games_played = 0
        """Counts a repeated game each time."""
        self.archive = Archive()
        self.seed: int | None = None
        """Of the positions. Outside a run, it is drawn when they are first needed."""
        self._positions: dict[int, Positions] = {}
        self.marked: dict[str, list[Individual]] = defaultdict(list)
        """The trees that a fitness measure has singled out, by its own label."""
        self.starts = rules.openings.starts if rules.openings else USUAL_START
        phases = self.language.phases if leads else 0
        self._referee = Referee(self.known, rules.ties, rules.threads, self.starts, phases)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_toolbox": None, "_positions": {}}  # A pool's worker gets no toolbox.

    @property
    def games(self) -> int:
        """How many games a tree plays at present."""
        return self.conditions.games

    @property
    def _position_count(self) -> int:
        """A part that asks for more or fewer games gets positions in proportion."""
        return math.ceil(self.rules.positions * self.games / self.rules.games)

    @property
    def case_counts(self) -> list[int]:
        """The columns that a table of costs may have: games, positions, or both side by side."""
        positions = self._position_count if self.rules.teacher else 0
        return [self.games, self.games + positions, positions or self.games]

    @contextmanager
    def under(self, **changes: Any) -> Iterator[None]:
        """For a while, play under other `Conditions`."""
        usual = self.conditions
        self.conditions = usual._replace(**changes)
        try:
            yield
        finally:
            self.conditions = usual

    def playing(self, games: int, *, common: bool = False) -> AbstractContextManager[None]:
        """For a while, play another number of games, and perhaps common ones."""
        return self.under(games=games, common=common or self.conditions.common)

    def play(self, trees: Sequence[Individual], opponents: Opponents | None = None) -> Games:
        """Each tree plays `self.games` games, by default against the run's opponents."""
        games = self.results(trees, opponents)
        self.games_played += len(trees) * self.games
        return games

    def results(self, trees: Sequence[Individual], opponents: Opponents | None = None) -> Games:
        """`play`, for a fitness that counts the games itself."""
        # Equal trees are one player, so their games run side by side.
        numbers: dict[bytes, int] = {}
        rows = np.array([numbers.setdefault(key, len(numbers)) for key in keys_of(trees)], np.int64)
        squad, opponents = self.squad(list(numbers)), opponents or self.conditions.opponents
        pools, fixtures, columns = self.draw(len(rows), opponents, squad)
        rivals = players_in(pools)
        seats = fixtures.seats(rows, len(numbers))
        seeds = np.broadcast_to(fixtures.seeds, (len(rows), fixtures.seeds.shape[1])).ravel()
        results = self._referee.results(squad, rivals, seats, seeds, self.conditions.common)
        if self._referee.phases:
            _give_leads(trees, results, fixtures)
        return Games(seen_by_trees(results, fixtures), columns, pools, fixtures.rivals)

    def imitate(self, trees: Sequence[Individual]) -> NDArray[np.float64]:
        """By tree and position: the teacher's value of its best move, less that of the tree's."""
        count = self._position_count
        if len(trees) * count > MAX_CASES:
            raise EvoplayError(
                f"{len(trees):,} trees with {count:,} positions each are too many to evaluate at "
                f"once: the limit is {MAX_CASES:,} positions"
            )
        numbers: dict[bytes, int] = {}
        rows = [numbers.setdefault(key, len(numbers)) for key in keys_of(trees)]
        regrets = self.positions(count).regrets(self.squad(list(numbers)).programs())
        self.count_positions(len(trees) * count)
        return regrets[rows]

    def count_positions(self, count: int) -> None:
        self.games_played += math.ceil(count / POSITIONS_A_GAME)

    def positions(self, count: int) -> Positions:
        """The same ones for the whole generation. Drawing and valuing them counts as games."""
        if (teacher := self.rules.teacher) is None:
            raise EvoplayError('positions need a `teacher`, such as teacher = "master"')
        if count not in self._positions:
            self.seed = draw_seed() if self.seed is None else self.seed
            seed, wanted = derive_seed(self.seed, count), math.ceil(count / _DRAWN_FROM_A_GAME)
            rng = np.random.default_rng(seed)
            with GlobalRandom(seed).in_force():  # So that a pool's workers get the same positions.
                games = teacher.recorded(wanted, rng) or self._sample_games(wanted, rng)
                player = teacher.player_in(self.archive, self._toolbox)
                self._positions[count] = taught_positions(games, player, count, rng)
            if player:
                self.games_played += wanted
                depth = player.depth if isinstance(player, SearchPlayer) else 1
                self.count_positions(count * _MOVES_A_POSITION ** (depth - 1))
        return self._positions[count]

    def _sample_games(self, count: int, rng: np.random.Generator) -> list[Moves]:
        """The last champion plays the opponents, so it is taught where its own play leads."""
        pools = [(self._pool(each).players, each.weight) for each in self.rules.opponent]
        rivals = [player for pool, _ in pools for player in pool]
        weights = [weight / len(pool) for pool, weight in pools for _ in pool]
        learner = self._players_of(self.archive.champions[-1:])
        return sample_games(learner, rivals, weights, self.starts, count, rng)

    def squad(self, keys: Sequence[bytes]) -> Squad:
        return Squad(keys, self.language.program(()), self.rules.epsilon)

    def draw(
        self, count: int, opponents: Opponents, squad: Squad
    ) -> tuple[list[Pool], Fixtures, Indices | None]:
        """The rivals and the games for `count` players, whose trees are the squad's.

        Where nothing is left to chance, the fixtures have each game once. The last result then
        says which of them each game is.
        """
        now, rules = self.conditions, self.rules
        if count * now.games > MAX_GAMES_AT_ONCE:
            raise EvoplayError(
                f"{count:,} trees with {now.games:,} games each are too many to evaluate at once: "
                f"the limit is {MAX_GAMES_AT_ONCE:,} games"
            )
        pools = [self._pool(opponent) for opponent in opponents]
        rivals = players_in(pools)
        same_rivals = now.common or (len(rivals) == len(pools) and not now.apart)
        repeats = (
            same_rivals and rules.ties == "first" and all(each.deterministic for each in rivals)
        )
        repeats = repeats and bool(squad.deterministic().all())
        if now.common or now.apart:
            tables, rows, all_rows = 1 if now.common else count, range(1), 1
        else:
            first = now.row * count
            tables, all_rows = 1, now.rows * count
            rows = range(1) if repeats else range(first, first + count)
        seeds = now.seeds or iter(draw_seed, None)
        in_pairs = rules.openings is not None and rules.color == "both"
        fixtures = draw_fixtures(
            [next(seeds) for _ in range(tables)],
            rows,
            all_rows,
            (now.games + 1) // 2 if in_pairs else now.games,
            [len(pool.players) for pool in pools],
            [opponent.weight for opponent in opponents],
            rules.color,
        )
        if rules.openings:
            openings = len(self.starts.rows)
            fixtures = fixtures.from_openings(openings, now.games, next(seeds), in_pairs=in_pairs)
        return (pools, *fixtures.without_repeats()) if repeats else (pools, fixtures, None)

    def _pool(self, opponent: Opponent) -> Pool:
        noise = opponent.epsilon, opponent.opening_moves
        members: Sequence[Individual | Player]
        if opponent.is_fixed:
            members = [_with_noise(opponent.player, *noise)]
            players = [_with_noise(opponent.player, self.rules.epsilon, 0)]
        else:
            members = opponent.trees(self.archive, self._toolbox)
            players = self._players_of(members)
        return Pool(members, [_with_noise(each, *noise) for each in players])

    def _players_of(self, trees: Sequence[Individual]) -> list[Player]:
        """A tree of another run plays in its own language, and as the colour that it evolved."""
        if isinstance(trees, Forest) or all(each.space.language is self.language for each in trees):
            return players_of(self.squad(keys_of(trees)))
        players = (TreePlayer(tree, tree.space.language) for tree in trees)
        return [_with_noise(each, self.rules.epsilon, 0) for each in players]


def players_in(pools: Sequence[Pool]) -> list[Player]:
    return [player for pool in pools for player in pool.players]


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
    leads = np.where(turned, -leads, leads)
    if isinstance(trees, Forest):
        trees.facts.leads[:] = objects(leads)
        return
    for tree, own in zip(trees, leads, strict=True):
        tree.leads = own
