"""Files of games: one game laid out in any way, or many with a line each."""

import re

from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.rules.board import Board

MAX_BYTES = 32_000_000

_SQUARE = re.compile("[a-h][1-8]", re.IGNORECASE)
_REMARK = re.compile(r'#.*|^[ \t]*\[\w+ ".*"\]', re.MULTILINE)  # A comment, or a tag as in PGN.
_RESULT = re.compile(r"""[\s,;]["(]?[-+]?\d\d?( ?[-–:,;\t] ?\d\d?)?[")]?$""")


def read_game(text: str, number: int = 1) -> Board:
    """If the first line with moves is a whole game, so is each other one. Games count from 1."""
    text = _REMARK.sub("", text)
    games = [(n, line) for n, line in enumerate(text.split("\n"), 1) if _SQUARE.search(line)]
    if not games or not _whole_game(games[0][1]):
        games = [(0, text)]
    if not 1 <= number <= len(games):
        held = "only one game" if len(games) == 1 else f"games 1 to {len(games):,}"
        raise NotationError(f"there is no game {number}: this holds {held}")
    line, moves = games[number - 1]
    try:
        board = _whole_game(moves) or Board.from_transcript(moves)
    except (NotationError, IllegalMoveError) as error:
        raise type(error)(f"line {line}: {error}" if line else str(error)) from None
    if not board.moves:
        raise NotationError("there are no moves to read")
    return board


def _whole_game(text: str) -> Board | None:
    """A result such as 33-31 may follow it. After an unfinished game, that could be half a move."""
    try:
        board = Board.from_transcript(_RESULT.sub("", text.rstrip(" \t\n,;")))
    except (NotationError, IllegalMoveError):
        return None
    return None if board.to_move else board
