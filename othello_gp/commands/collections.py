"""`convert` and `agreement`, which work on whole files of games."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evoplay.cli import notify
from evoplay.errors import EvoplayError, checked_whole
from othello_gp.commands.output import print_edgar_note, short, with_interval
from othello_gp.formats.files import WRITERS, numbered_games, write_games
from othello_gp.players import Player
from othello_gp.players.agreement import agreement
from othello_gp.rules.board import Game, after_moves


def convert(files: Sequence[Path], out: Path, moves: int | None) -> None:
    if out.suffix.lower() not in WRITERS:
        raise EvoplayError(f"--out takes a name that ends in .pgn, .ggf or .txt, unlike {out}")
    games = list(_games_of(files))
    if moves is not None:
        games = _openings(games, checked_whole("--moves", moves, 0, 59))
    write_games(games, out)
    print(f"{len(games):,} game{'s' * (len(games) != 1)}: {out}")


def _games_of(files: Sequence[Path]) -> Iterator[Game]:
    return (game for file in files for _, game in numbered_games(file, notify))


def _openings(games: Sequence[Game], moves: int) -> list[Game]:
    """The first game that reaches each position, cut there."""
    firsts = {}
    for game in games:
        board = after_moves(game.board.start, game.board.moves[:moves])
        if board.to_move and board not in firsts:
            tags = {
                name: value for name, value in game.tags.items() if name not in ("Result", "RE")
            }
            firsts[board] = replace(game, board=board, tags=tags)
    if left_out := len(games) - len(firsts):
        notify(f"Left out {left_out:,} that repeat an earlier opening, or are over by then.")
    return list(firsts.values())


def print_agreement(player: Player, files: Sequence[Path], seed: int) -> None:
    result = agreement(player, _games_of(files), seed)
    rate = with_interval(result.rate, result.interval)
    print(f"{short(player.name)} picks the move that was played: {rate}")
    print(
        f"Moves {result.choices.sum():,}, agreed {result.agreed.sum():,}, "
        f"games {len(result.choices):,}. A random player would have {result.by_chance:.3f}."
    )
    print("Forced moves are left out. A tie goes to the first in move order.")
    print(
        "The brackets hold the 95% interval, which allows for moves that share a game."
        if result.interval
        else "One game gives no interval."
    )
    print_edgar_note(player.name)
