"""One game, and a match of many games with the colours in turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from evoplay.errors import EvoplayError, checked_whole
from evoplay.intervals import wilson_interval
from evoplay.seeding import GlobalRandom, derive_seed
from othello_gp.engine.games import USUAL_START, Starts, Ties, game_seeds, play_games
from othello_gp.engine.program import Ints, Words
from othello_gp.errors import EngineError
from othello_gp.formats.files import Openings, Skipped, read_openings
from othello_gp.players.loading import as_player
from othello_gp.players.player import Player, Randomised
from othello_gp.rules.board import START, Game, after_moves
from othello_gp.rules.squares import NAMES


def play_game(black: Any, white: Any, seed: int = 0, *, epsilon: float = 0.0) -> Game:
    """Play one game from the usual start. A tie goes to the first move in move order.

    Args:
        black: A `Player`, or anything that `load_player` takes.
        white: The other player.
        seed: Decides whatever is left to chance.
        epsilon: The chance that a move, by either side, is made at random.

    Returns:
        The finished game.

    Example:
        >>> play_game("swh", "greedy").transcript[:2]
        'd3'
    """
    players = [Randomised(as_player(player), epsilon) for player in (black, white)]
    with GlobalRandom(seed).in_force():
        outcome = play_games(players, 0, 1, game_seeds(seed, 1), record=True)
    return Game(after_moves(START, outcome.squares(0)), players[0].name, players[1].name)


MAX_GAMES = 10_000_000

_DEFAULT_GAMES = 1000
# Games are played in batches, and Ctrl-C loses the current one. Many voters make a batch slow.
_LARGEST_BATCH, _SMALLEST_BATCH = 2**15, 32


@dataclass(frozen=True)
class MatchResult:
    """A match as its first player sees it.

    Attributes:
        wins: The games that it won.
        draws: The games that were drawn.
        losses: The games that it lost.
        discs: Its own and its opponent's at the end, on average.
        repeated: Nothing was left to chance, so the same games were played again.
    """

    wins: int
    draws: int
    losses: int
    discs: tuple[float, float]
    repeated: bool

    @property
    def games(self) -> int:
        """How many were played."""
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points, with 1 for a win and a half for a draw."""
        return (self.wins + self.draws / 2) / self.games

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval for the score, a little wide if there are draws.

        None if the games were `repeated`, since copies of a game add no evidence.
        """
        return None if self.repeated else wilson_interval(self.wins + self.draws / 2, self.games)


def match(
    a: Any,
    b: Any,
    games: int | None = None,
    epsilon: float = 0.1,
    ties: Ties = "random",
    seed: int = 0,
    *,
    opening_moves: int = 0,
    openings: Openings | None = None,
) -> MatchResult:
    """Score one player against another, with the colours in turn.

    The defaults are the protocol of the Othello Position Evaluation Function League.

    Each game has its own random stream, so neither threads nor the processor change a result. The
    interval takes the games as independent, so it is wide where `openings` decide them. An opening
    uses up the `opening_moves`, and `epsilon` still applies. An outside engine cannot start from a
    set-up position.

    Args:
        a: A `Player`, or anything that `load_player` takes. It has Black in the first game.
        b: Its opponent.
        games: The games of a match, up to 10 million. By default 1,000, or two for each opening.
        epsilon: The chance that a move, by either side, is made at random.
        ties: Among equally good moves, "random" or the "first" in move order.
        seed: The same seed gives the same games.
        opening_moves: How many of each side's first moves are random, counted from move 1.
        openings: A file that `read_games` reads, or a list of games, boards or transcripts. Each
            distinct position is played twice in a row, with the colours exchanged. Fewer `games`
            take a sample of them, and more go through them again.

    Returns:
        The result as `a` sees it.

    Raises:
        EngineError: An outside engine broke the match. The error has the finished games.

    Example:
        >>> match("swh", "random", openings=["f5d6", "f5f6", "f5f4"]).games
        6
    """
    contest = Match(a, b, make_terms(games, epsilon, ties, seed, opening_moves, openings))
    play_out(contest)
    return contest.result()


class Contest(Protocol):
    """A match or a tournament under way. Whatever stops it, the games finished so far are kept."""

    @property
    def players(self) -> Sequence[Player]: ...

    @property
    def finished(self) -> int: ...

    def play(self, progress: Callable[[int], object] = ...) -> None: ...

    def result(self) -> object: ...

    def games(self) -> Iterator[Game]: ...


def play_out(contest: Contest) -> None:
    """If an outside engine breaks the contest, its error carries the finished games."""
    try:
        contest.play()
    except EngineError as error:
        error.result = contest.result() if contest.finished else None
        error.games = list(contest.games())
        raise


@dataclass(frozen=True)
class Terms:
    """The terms of a match: see `match`."""

    games: int
    epsilon: float
    ties: Ties
    seed: int
    opening_moves: int
    starts: Starts = USUAL_START
    """Each is played twice in a row, and after the last comes the first again."""

    def __post_init__(self) -> None:
        checked_whole("the games of a match", self.games, 1, MAX_GAMES)


def make_terms(
    games: int | None,
    epsilon: float,
    ties: Ties,
    seed: int,
    opening_moves: int,
    openings: Openings | None,
    skipped: Skipped | None = None,
) -> Terms:
    """Reads the openings, and takes a sample of them if the games are too few for all."""
    if openings is None:
        return Terms(_DEFAULT_GAMES if games is None else games, epsilon, ties, seed, opening_moves)
    boards = read_openings(openings, skipped)
    terms = Terms(2 * len(boards) if games is None else games, epsilon, ties, seed, opening_moves)
    if terms.games % 2:
        raise EvoplayError("each opening is played with both colours, so games must be even")
    order = np.random.default_rng(derive_seed(seed, "openings")).permutation(len(boards))
    chosen = np.sort(order[: terms.games // 2])
    return replace(terms, starts=Starts.of([boards[each] for each in chosen]))


class Match:
    """The `Contest` of two players."""

    def __init__(self, a: Any, b: Any, terms: Terms, *, record: bool = False) -> None:
        self.players = [
            Randomised(as_player(player), terms.epsilon, terms.opening_moves) for player in (a, b)
        ]
        self.terms, self.finished = terms, 0
        # A player that chooses in Python is slow and may fail, so each game is kept at once.
        slow = any(player.strategy.choose for player in self.players)
        voters = max(len(player.strategy.programs) for player in self.players)
        self._batch = 1 if slow else max(_LARGEST_BATCH // max(voters, 1), _SMALLEST_BATCH)
        self._discs = np.zeros((2, terms.games), np.int8)
        self._record = record or slow
        self._logs: dict[int, bytes] = {}

    def play(self, progress: Callable[[int], object] = lambda games: None) -> None:
        """`progress` is told how many more games are finished."""
        seeds = game_seeds(self.terms.seed, self.terms.games)
        # Only Python code draws from the global generators.
        strategies = [player.strategy for player in self.players]
        calls_python = any(s.choose or any(p.functions for p in s.programs) for s in strategies)
        with GlobalRandom(self.terms.seed).in_force() if calls_python else nullcontext():
            for start in range(0, len(seeds), self._batch):
                end = min(start + self._batch, len(seeds))
                # A player's games with one colour are quicker side by side.
                games = np.concatenate([np.arange(start, end, 2), np.arange(start + 1, end, 2)])
                self._play(games, seeds[games])
                self.finished = end
                progress(end - start)

    def _play(self, games: Ints, seeds: Words) -> None:
        black, starts = games % 2, self.terms.starts
        played = play_games(
            self.players,
            black,
            1 - black,
            seeds,
            ties=self.terms.ties,
            record=self._record,
            starts=starts,
            start_of=games // 2 % len(starts.rows),
        )
        self._discs[black, games] = played.black_discs
        self._discs[1 - black, games] = played.white_discs
        for n, game in enumerate(games.tolist() if self._record else ()):
            self._logs[game] = played.log[n, : played.moves[n]].tobytes()

    def result(self) -> MatchResult:
        """The result of the finished games, of which there must be at least one."""
        own, theirs = discs = self._discs[:, : self.finished]
        strategies = [player.strategy for player in self.players]
        by_chance = any(each.epsilon or each.opening_moves for each in strategies)
        # Random ties may or may not vary the games, so look at whether the results repeat.
        period = 2 * len(self.terms.starts.rows)
        again = bool((discs[:, period:] == discs[:, :-period]).all())
        repeated = again and not by_chance and (period == 2 or self.finished > period)
        counts = (int(np.sum(each)) for each in (own > theirs, own == theirs, own < theirs))
        wins, draws, losses = counts
        return MatchResult(wins, draws, losses, (float(own.mean()), float(theirs.mean())), repeated)

    def games(self) -> Iterator[Game]:
        """The finished games, if they were recorded."""
        openings, names = self.terms.starts.boards, [player.name for player in self.players]
        for game in range(self.finished if self._record else 0):
            moves = [NAMES[square] for square in self._logs[game]]
            board = after_moves(openings[game // 2 % len(openings)], moves)
            yield Game(board, names[game % 2], names[1 - game % 2])
