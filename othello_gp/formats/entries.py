"""What the formats share: a game that is found but not yet read, and how it becomes a `Game`."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, NoReturn

from evoplay.errors import EvoplayError
from othello_gp.errors import NotationError
from othello_gp.rules.board import UNKNOWN, Board, Game, trail
from othello_gp.rules.notation import MAX_CHARACTERS, PASS
from othello_gp.rules.squares import COLORS, Color, other

Tags = dict[str, str]

_STANDARD_NAMES = {
    name.lower(): name for name in ("Event", "Site", "Date", "Round", "Black", "White", "Result")
}
_START_NAME = re.compile(
    r"(?:start(?:ing)?|init(?:ial)?|set.?up)?[ _-]?(?:fen|pos|position|board)?", re.IGNORECASE
)
_LIKE_A_POSITION = re.compile(r"[-xo*.]{8}|/\w+/\w+/", re.IGNORECASE)  # "start" can also be a date.


class Entry(NamedTuple):
    """One game of a file. Only `read` raises its errors, so they do not stop the other games."""

    line: int
    """Where it begins, from 1. A binary file has 0."""
    read: Callable[[], Game]


def broken(line: int, problem: str) -> Entry:
    def refuse() -> NoReturn:
        raise NotationError(problem)

    return Entry(line, refuse)


def too_long(line: int) -> Entry:
    return broken(line, f"it is longer than the limit of {MAX_CHARACTERS:,} characters a game")


def other_size(size: str) -> NotationError:
    return NotationError(f"its board has the size {size[:20]}, and evoplay plays only 8×8")


def fewest_discs_win() -> NotationError:
    return NotationError("it is anti-Othello, the variant in which the fewest discs win")


def is_ruler(line: str) -> bool:
    """A line that only parts others, as under a table's headings."""
    return not line.strip("-=+|:,; \t") and "---" in line.replace("=", "-")


def tagged_game(board: Board, tags: Tags) -> Game:
    # Names and values recur in game after game, so one copy of each is kept.
    tags = {
        sys.intern(_STANDARD_NAMES.get(name.lower(), name)): sys.intern(value)
        for name, value in tags.items()
    }
    return Game(board, tags.get("Black") or UNKNOWN, tags.get("White") or UNKNOWN, tags)


def position_tags(tags: Tags) -> list[str]:
    """The names of those that may give a set-up start, such as `start_fen` or `Position`."""
    return [
        name
        for name, value in tags.items()
        if name and _START_NAME.fullmatch(name) and _LIKE_A_POSITION.search(value)
    ]


def take_start(tags: Tags, from_usual_start: Callable[[], Board]) -> Board | None:
    """Remove and return the start that a tag gives. A tag of the final position is left."""
    for name in position_tags(tags):
        if not _shows_end(tags[name], from_usual_start):
            return Board.from_text(tags.pop(name))
    return None


def _shows_end(position: str, from_usual_start: Callable[[], Board]) -> bool:
    for text in (position, f"{position} X"):  # After the last move, nobody is to move.
        with suppress(EvoplayError):
            shown, end = Board.from_text(text), from_usual_start()
            return bool(end.moves) and (shown.black, shown.white) == (end.black, end.white)
    return False


def tags_to_write(game: Game) -> Tags:
    """Its tags, with the players' names and a result whether it had them or not."""
    tags = {str(name): str(value) for name, value in game.tags.items()}
    for tag, name in (("Black", game.black), ("White", game.white)):
        if (tags.get(tag) or UNKNOWN) != (name or UNKNOWN) or tag not in tags:
            tags[tag] = name or UNKNOWN
    if "Result" not in tags:
        tags["Result"] = "*" if game.board.to_move else official_score(game.board)
    return tags


def official_score(board: Board) -> str:
    """As in "22-42". The winner gets the empty squares."""
    black, white = board.discs
    points = {"black": 64 - white, "white": black, None: 32}[board.winner]
    return f"{points}-{64 - points}"


def movers(board: Board) -> list[Color]:
    """Who made each of the board's moves."""
    return [COLORS[turn] for turn in trail(board.start, board.moves)[:-1, 2].tolist()]


def turns(board: Board) -> Iterator[tuple[Color, str]]:
    """Each move and who made it, with the passes spelled out."""
    last = None
    for color, move in zip(movers(board), board.moves, strict=True):
        if color == last:
            yield other(color), PASS
        yield (last := color), move


class LineCounter:
    """The line numbers of places in a text, asked for from the first to the last."""

    def __init__(self, text: str) -> None:
        self._text, self._place, self._line = text, 0, 1

    def at(self, place: int) -> int:
        self._line += self._text.count("\n", self._place, place)
        self._place = place
        return self._line
