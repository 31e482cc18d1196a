"""A round robin: a match between each two players."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Any

from evoplay.errors import EvoplayError
from evoplay.seeding import derive_seed
from othello_gp.engine.games import Ties
from othello_gp.formats.openings import Openings
from othello_gp.players.loading import as_player
from othello_gp.players.matches import Match, MatchResult, Terms, agree_terms, play_out
from othello_gp.players.player import Player
from othello_gp.rules.game import Game

MAX_PLAYERS = 100
MAX_TOURNAMENT_GAMES = 100_000_000


@dataclass(frozen=True)
class TournamentResult:
    """The matches of a tournament.

    Attributes:
        matches: By a player's name and its opponent's, both ways round. Equal names are numbered.
    """

    matches: Mapping[tuple[str, str], MatchResult]

    @property
    def standings(self) -> dict[str, MatchResult]:
        """Each player's games taken together, from the highest score down."""
        results: dict[str, list[MatchResult]] = {}
        for (name, _), result in self.matches.items():
            results.setdefault(name, []).append(result)
        totals = {name: _together(each) for name, each in results.items()}
        return dict(sorted(totals.items(), key=lambda entry: -entry[1].score))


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
    """Play a `match` between each two players.

    Each match has its own seed, so adding a player at the end changes none of the others. All the
    matches have the same openings.

    Args:
        players: From 2 to 100 of them: each a `Player`, or anything that `load_player` takes.
        games: The games of a match, up to 10 million. By default 1,000, or two for each opening.
        epsilon: The chance that a move, by either side, is made at random.
        ties: Among equally good moves, "random" or the "first" in move order.
        seed: The same seed gives the same games.
        opening_moves: How many of each side's first moves are random, counted from move 1.
        openings: A file that `read_games` reads, or a list of games, boards or transcripts. Each
            distinct position is played twice in a row, with the colours exchanged. Fewer `games`
            take a sample of them, and more go through them again.

    Returns:
        Each match's result, and the standings.

    Example:
        >>> list(tournament(["random", "swh"], games=100).standings)
        ['swh', 'random']
    """
    if isinstance(players, str):
        raise EvoplayError("a tournament takes a list of players, not one text")
    terms = agree_terms(games, epsilon, ties, seed, opening_moves, openings)
    contest = Tournament(list(players), terms)
    play_out(contest)
    return contest.result()


class Tournament:
    """A tournament under way. Whatever stops it, the games finished so far are kept."""

    def __init__(self, players: Sequence[Any], terms: Terms, *, record: bool = False) -> None:
        if not 2 <= len(players) <= MAX_PLAYERS:
            raise EvoplayError(f"a tournament has 2 to {MAX_PLAYERS} players, not {len(players)}")
        self.players = _with_distinct_names(map(as_player, players))
        pairs = list(combinations(range(len(players)), 2))
        self.planned = len(pairs) * terms.games
        if self.planned > MAX_TOURNAMENT_GAMES:
            raise EvoplayError(f"a tournament has at most {MAX_TOURNAMENT_GAMES:,} games in all")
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
        return TournamentResult(matches)

    def games(self) -> Iterator[Game]:
        for each in self._matches:
            yield from each.games()


def _with_distinct_names(players: Iterable[Player]) -> list[Player]:
    named: dict[str, Player] = {}
    for player in players:
        name, number = player.name, 1
        while name in named:
            number += 1
            name = f"{player.name} ({number})"
        named[name] = Player(name, player.strategy)
    return list(named.values())


def _other_side(result: MatchResult) -> MatchResult:
    return replace(result, wins=result.losses, losses=result.wins, discs=result.discs[::-1])


def _together(results: Sequence[MatchResult]) -> MatchResult:
    weights = [each.games for each in results]
    own, theirs = (fmean([each.discs[side] for each in results], weights) for side in (0, 1))
    return MatchResult(
        sum(each.wins for each in results),
        sum(each.draws for each in results),
        sum(each.losses for each in results),
        (own, theirs),
        # Copies of one game would make the interval of the whole too narrow.
        repeated=any(each.repeated for each in results),
    )
