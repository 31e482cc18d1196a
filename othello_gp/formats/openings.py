"""Openings: the positions that a match or a training run starts its games from."""

import os
from collections.abc import Iterable

from evoplay.errors import EvoplayError, quoted
from othello_gp.formats.files import FileName, Skipped, read_games
from othello_gp.rules.board import Board
from othello_gp.rules.game import Game

Openings = FileName | Iterable[Game | Board | str]


def read_openings(openings: Openings, skipped: Skipped | None = None) -> list[Board]:
    """The distinct positions that a file's games, or some games, boards or transcripts, end in."""
    source = ""
    if isinstance(openings, str | os.PathLike):
        source, openings = f"{openings}: ", read_games(openings, skipped=skipped)
    if not isinstance(openings, Iterable):
        raise EvoplayError(f"openings are a file's path or a list, not {quoted(openings)}")
    boards = [_board(each) for each in openings]
    if not boards:
        raise EvoplayError("there are no openings to start from")
    for number, board in enumerate(boards, 1):
        if not board.to_move:
            raise EvoplayError(
                f"{source}opening {number} is a finished game, which leaves nothing to play; "
                "`python -m othello_gp convert --moves N` cuts games down to their openings"
            )
    return list(dict.fromkeys(boards))


def _board(opening: Game | Board | str) -> Board:
    if isinstance(opening, Game):
        return opening.board
    return opening if isinstance(opening, Board) else Board.from_transcript(opening)
