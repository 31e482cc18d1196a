"""A tournament: who plays whom, and the standings and ratings that come of it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, pairwise
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

import numpy as np

from evoplay.errors import EvoplayError
from evoplay.seeding import derive_seed
from othello_gp.engine.games import Ties
from othello_gp.formats.files import Openings
from othello_gp.players.loading import as_player
from othello_gp.players.matches import Match, MatchResult, Terms, make_terms, play_out
from othello_gp.players.player import Player
from othello_gp.rules.board import Game

if TYPE_CHECKING:
    from othello_gp.players.ratings import Rating

MAX_PLAYERS = 5000
MAX_ROUND_ROBIN = 100
OPPONENTS = 20
"""The most that a player meets, in a field too large for a round robin."""
MAX_TOURNAMENT_GAMES = 100_000_000


@dataclass(frozen=True)
class TournamentResult:
    """The matches of a tournament.

    Attributes:
        matches: By a player's name and its opponent's, both ways round. Equal names are numbered.
    """

    matches: Mapping[tuple[str, str], MatchResult]
    _distinct_games: int = field(default=2, repr=False, compare=False)  # Of a repeated match.

    @property
    def ratings(self) -> dict[str, float]:
        """Each player's Elo rating, from the highest down, by a Bradley-Terry fit.

        A lead of 400 means odds of 10 to 1. The mean is 0, not counting any players that won,
        or lost, every game against the rest.
        """
        return {name: rating.elo for name, rating in self._fit.items()}

    @property
    def rating_intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval for the rating that each player would get in an endless round robin.

        An end is infinite if the games set no limit there, as for a player that won them all.

        They allow for the chance in the games and, if not all pairs played, for the choice of
        opponents. More games do not reduce that second part. They are not corrected for their
        number.
        """
        return {name: (rating.low, rating.high) for name, rating in self._fit.items()}

    @property
    def standings(self) -> dict[str, MatchResult]:
        """Each player's games taken together, from the highest score down.

        If not all pairs played, a score depends on the opponents met. The order is then that of
        the `ratings`, and a score's interval is for the score against the whole field.
        """
        results: dict[str, list[MatchResult]] = {}
        for (name, _), result in self.matches.items():
            results.setdefault(name, []).append(result)
        others = len(results) - 1
        totals = {name: _together(each, others) for name, each in results.items()}
        if len(self.matches) < len(results) * others:
            return {name: totals[name] for name in self.ratings}
        return dict(sorted(totals.items(), key=lambda entry: -entry[1].score))

    @cached_property
    def _fit(self) -> "dict[str, Rating]":
        from threadpoolctl import threadpool_limits

        from othello_gp.players.ratings import fit_ratings  # SciPy is slow to import.

        counts = {}
        for (a, b), each in self.matches.items():
            if (b, a) not in counts:
                # Copies of a game add no evidence.
                share = min(self._distinct_games / each.games, 1) if each.repeated else 1
                counts[a, b] = share * each.wins, share * each.draws, share * each.losses
        with threadpool_limits(1):  # On busy cores, BLAS's threads make it many times slower.
            return fit_ratings(counts)


def tournament(
    players: Iterable[Any],
    games: int | None = None,
    epsilon: float = 0.1,
    ties: Ties = "random",
    seed: int = 0,
    *,
    opening_moves: int = 0,
    openings: Openings | None = None,
) -> TournamentResult:
    """Play matches between the players, and rate them.

    Up to 100 players play a round robin. Each match has its own seed, so adding a player at the
    end changes none of the others. In a larger field, each player meets up to 20 opponents, drawn
    by the seed. All the matches have the same openings.

    A tournament may have 100 million games. In the ratings, a draw is half a win, and each distinct
    game of a `repeated` match counts once.

    Args:
        players: From 2 to 5,000 of them: each a `Player`, or anything that `load_player` takes.
        games: The games of a match, up to 10 million. By default 1,000, or two for each opening.
        epsilon: The chance that a move, by either side, is made at random.
        ties: Among equally good moves, "random" or the "first" in move order.
        seed: The same seed gives the same games.
        opening_moves: How many of each side's first moves are random, counted from move 1.
        openings: A file that `read_games` reads, or a list of games, boards or transcripts. Each
            distinct position is played twice in a row, with the colours exchanged. Fewer `games`
            take a sample of them, and more go through them again.

    Returns:
        Each match's result, the standings and the ratings.

    Example:
        >>> list(tournament(["random", "swh"], games=100).ratings)
        ['swh', 'random']
    """
    if isinstance(players, str):
        raise EvoplayError("a tournament takes a list of players, not one text")
    terms = make_terms(games, epsilon, ties, seed, opening_moves, openings)
    contest = Tournament(list(players), terms)
    play_out(contest)
    return contest.result()


class Tournament:
    """The `Contest` of many players."""

    def __init__(self, players: Sequence[Any], terms: Terms, *, record: bool = False) -> None:
        check_field_size(len(players))
        pairs = pairings(len(players), terms.seed)
        self.planned = len(pairs) * terms.games
        if self.planned > MAX_TOURNAMENT_GAMES:
            raise EvoplayError(f"a tournament has at most {MAX_TOURNAMENT_GAMES:,} games in all")
        self.players = _with_distinct_names(map(as_player, players))
        self._distinct_games = 2 * len(terms.starts.rows)
        self._matches = [
            Match(
                self.players[a],
                self.players[b],
                replace(terms, seed=derive_seed(terms.seed, "match", a, b)),
                record=record,
            )
            for a, b in pairs
        ]

    @property
    def finished(self) -> int:
        return sum(each.finished for each in self._matches)

    def play(self, progress: Callable[[int], object] = lambda games: None) -> None:
        for each in self._matches:
            each.play(progress)

    def result(self) -> TournamentResult:
        matches = {}
        for each in self._matches:
            if each.finished:
                (a, b), result = (player.name for player in each.players), each.result()
                matches[a, b], matches[b, a] = result, _other_side(result)
        return TournamentResult(matches, self._distinct_games)

    def games(self) -> Iterator[Game]:
        for each in self._matches:
            yield from each.games()


def check_field_size(players: int) -> None:
    if not 2 <= players <= MAX_PLAYERS:
        raise EvoplayError(f"a tournament has 2 to {MAX_PLAYERS:,} players, not {players:,}")


def pairings(players: int, seed: int) -> list[tuple[int, int]]:
    """Who plays whom, in the order of play."""
    if players <= MAX_ROUND_ROBIN:
        return list(combinations(range(players), 2))
    # Each round seats all in a random ring, and neighbours play. So whenever the tournament is
    # stopped, games link all who have played.
    rng = np.random.default_rng(derive_seed(seed, "pairings"))
    rings = (rng.permutation(players).tolist() for _ in range(OPPONENTS // 2))
    pairs = (pair for ring in rings for pair in pairwise([*ring, ring[0]]))
    return list(dict.fromkeys((min(pair), max(pair)) for pair in pairs))


def _with_distinct_names(players: Iterable[Player]) -> list[Player]:
    named: dict[str, Player] = {}
    repeats: Counter[str] = Counter()
    for player in players:
        name = given = player.name
        while name in named:
            repeats[given] += 1
            name = f"{given} ({repeats[given] + 1})"
        named[name] = Player(name, player.strategy)
    return list(named.values())


def _other_side(result: MatchResult) -> MatchResult:
    return replace(result, wins=result.losses, losses=result.wins, discs=result.discs[::-1])


@dataclass(frozen=True)
class _SampledTotal(MatchResult):
    """A player's games against only some of the field."""

    scores: Sequence[float] = field(repr=False)
    share_met: float = field(repr=False)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's interval, widened to the t interval over the opponents."""
        from scipy.special import stdtrit

        met, wilson = len(self.scores), super().interval
        if wilson is None or met == 1:
            return None
        error = stdev(self.scores) * math.sqrt((1 - self.share_met) / met)
        from_games = (wilson[1] - wilson[0]) / 2 * math.sqrt(self.share_met)
        margin = math.hypot(stdtrit(met - 1, 0.975) * error, from_games)
        low, high = max(self.score - margin, 0.0), min(self.score + margin, 1.0)
        return min(low, wilson[0]), max(high, wilson[1])


def _together(results: Sequence[MatchResult], others: int) -> MatchResult:
    weights = [each.games for each in results]
    own, theirs = (fmean([each.discs[side] for each in results], weights) for side in (0, 1))
    total = (
        sum(each.wins for each in results),
        sum(each.draws for each in results),
        sum(each.losses for each in results),
        (own, theirs),
        # Copies of one game would make the interval of the whole too narrow.
        any(each.repeated for each in results),
    )
    if len(results) == others:
        return MatchResult(*total)
    return _SampledTotal(*total, tuple(each.score for each in results), len(results) / others)
