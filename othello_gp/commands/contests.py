"""`match` and `tournament`. Whatever stops one, its finished games are reported and saved."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from evoplay.progress import Progress
from othello_gp.commands.output import print_edgar_note, print_table, score, short
from othello_gp.engine.games import USUAL_START
from othello_gp.formats import lists
from othello_gp.formats.files import WRITERS, write_with
from othello_gp.players import Player
from othello_gp.players.matches import Contest, Match, MatchResult, Terms, make_terms
from othello_gp.players.tournaments import MAX_ROUND_ROBIN, Tournament, TournamentResult
from othello_gp.rules.board import Game

MAX_SAVED_GAMES = 100_000

_REPEATED = "Two players that leave nothing to chance repeat their games, so there is no interval."


def read_terms(
    games: int | None, epsilon: float, ties: Any, seed: int, opening_moves: int, file: Path | None
) -> Terms:
    return make_terms(games, epsilon, ties.strip().lower(), seed, opening_moves, file, notify)


def run_match(players: Sequence[Player], terms: Terms, out: Path | None) -> None:
    contest = Match(players[0], players[1], terms, record=bool(out))
    try:
        _play(contest, terms.games, out)
    finally:
        if contest.finished:
            _print_match(contest.result(), *(short(player.name) for player in players))
            _print_terms(contest, terms, out)


def run_tournament(players: Sequence[Player], terms: Terms, out: Path | None) -> None:
    contest = Tournament(players, terms, record=bool(out))
    try:
        _play(contest, contest.planned, out)
    finally:
        if contest.finished:
            with Progress("Rating the players"):
                result = contest.result()
                ratings = result.ratings, result.rating_intervals
            if len(players) <= MAX_ROUND_ROBIN:
                _print_scores(result)
            _print_ratings(result, *ratings)
            _print_terms(contest, terms, out)


def _play(contest: Contest, planned: int, out: Path | None) -> None:
    if out and planned > MAX_SAVED_GAMES:
        raise EvoplayError(f"--out saves at most {MAX_SAVED_GAMES:,} games, not {planned:,}")
    try:
        with Progress("Games") as progress:
            contest.play(progress.begin("Games", planned).advance)
    finally:
        if out and contest.finished:  # Before any printing, which fails in a closed terminal.
            write_with(
                WRITERS.get(out.suffix.lower(), lists.write), _shortened(contest.games()), out
            )
        if 0 < contest.finished < planned:
            notify(f"Stopped after {contest.finished:,} of {planned:,} games, which are kept.")


def _shortened(games: Iterable[Game]) -> Iterator[Game]:
    return (Game(game.board, short(game.black), short(game.white)) for game in games)


def _print_terms(contest: Contest, terms: Terms, out: Path | None) -> None:
    opening = f"each side's first {terms.opening_moves} and " if terms.opening_moves else ""
    print(
        f"Colours alternate. Random moves: {opening}{terms.epsilon * 100:g}% of all. "
        f"Ties: {terms.ties}. Seed {terms.seed}."
    )
    if terms.starts is not USUAL_START:
        print(f"Openings: {len(terms.starts.rows):,}, each played with both colours.")
    print_edgar_note(*(player.name for player in contest.players))
    if out:
        print(f"Games: {out}")


def _print_match(result: MatchResult, name: str, opponent: str) -> None:
    print(f"{name} scores {score(result)} against {opponent}")
    print(
        f"Games {result.games:,}: won {result.wins:,}, drawn {result.draws:,}, "
        f"lost {result.losses:,}. Mean discs {result.discs[0]:.1f} to {result.discs[1]:.1f}."
    )
    print(_REPEATED if result.repeated else "The brackets hold the score's 95% interval.")


def _print_scores(result: TournamentResult) -> None:
    standings = result.standings
    places = {name: str(place) for place, name in enumerate(standings, 1)}
    rows = [["", "player", "score [95% interval]", "won", "drawn", "lost", "discs"]]
    for name, total in standings.items():
        counts = (f"{count:,}" for count in (total.wins, total.draws, total.losses))
        rows.append([places[name], short(name), score(total), *counts, f"{total.discs[0]:.1f}"])
    print_table(rows, text_columns=(1, 2))
    print()
    rows = [["player", "opponent", "score [95% interval]", "games"]]
    for a, b in combinations(standings, 2):
        if pair := result.matches.get((a, b)):
            rows.append([short(a), short(b), score(pair), f"{pair.games:,}"])
    print_table(rows, text_columns=(0, 1, 2))
    print()
    if any(total.repeated for total in standings.values()):
        print(_REPEATED, end="\n\n")


def _print_ratings(
    result: TournamentResult,
    ratings: Mapping[str, float],
    intervals: Mapping[str, tuple[float, float]],
) -> None:
    rows = [["", "player", "Elo", "95% interval"]]
    for place, (name, rating) in enumerate(ratings.items(), 1):
        interval = "[{:z.0f}, {:z.0f}]".format(*intervals[name])
        rows.append([str(place), short(name), f"{rating:z.0f}", interval])
    print_table(rows, text_columns=(1, 3))
    print("\nA lead of 400 Elo means odds of 10 to 1. The average player has 0.")
    if any(math.isinf(end) for interval in intervals.values() for end in interval):
        print("inf: no limit is known, as for a player that met too few opponents, or one")
        print("that won or lost every game. The average may leave such a player out.")
    played, pairs = len(result.matches) // 2, math.comb(len(ratings), 2)
    if played < pairs:
        print(f"{played:,} of the {pairs:,} pairs played. The intervals allow for that.")
    if any(each.repeated for each in result.matches.values()):
        print("For the ratings, a game that was repeated counts once.")
