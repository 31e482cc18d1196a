"""WTHOR, the binary files of the Fédération Française d'Othello."""

import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from othello_gp.errors import NotationError
from othello_gp.formats.entries import Entry, broken, other_size, tagged_game
from othello_gp.rules.board import START, Game, after_moves
from othello_gp.rules.squares import NAMES

_HEADER = struct.Struct("<4xI2xHB3x")  # The number of games, their year, the board's size.
_GAME = struct.Struct("<3H2B60s")
_SQUARES = {10 * int(name[1]) + "abcdefgh".index(name[0]) + 1: name for name in NAMES}
_MOST_NAMES = 2**16
_LIST_NAMES = ("wthor", "WTHOR", "Wthor", "WThor", "wth", "WTH", "Wth")


def entries(data: bytes, folder: Path) -> Iterator[Entry]:
    """The names of players and tournaments come from the base's own lists, if `folder` has them."""
    if len(data) < _HEADER.size or b"\0" not in data[: _HEADER.size]:
        raise NotationError("it does not begin with a WTHOR header")
    promised, year, size = _HEADER.unpack_from(data)
    if size not in (0, 8):
        raise other_size(str(size))
    players, events = _names(folder, "jou", 20), _names(folder, "trn", 26)
    held, left_over = divmod(len(data) - _HEADER.size, _GAME.size)
    for place in range(_HEADER.size, len(data) - left_over, _GAME.size):
        record = data[place : place + _GAME.size]
        if any(record) or place < _HEADER.size + promised * _GAME.size:  # Else it is padding.
            yield Entry(0, partial(_read, record, year, players, events))
    if held < promised:
        yield broken(0, f"the file is cut short: it has {held:,} of its {promised:,} games")


def games_in(size: int) -> int:
    """How many a file of so many bytes holds."""
    return (size - _HEADER.size) // _GAME.size


def _read(record: bytes, year: int, players: list[str], events: list[str]) -> Game:
    event, black, white, score, best_score, codes = _GAME.unpack(record)
    moves = [_SQUARES.get(code, "") for code in codes.rstrip(b"\0")]
    if "" in moves:
        at = moves.index("")
        raise NotationError(f"move {at + 1} has the code {codes[at]}, which is no square")
    tags = {"Date": str(year), "Result": f"{score}-{64 - score}" if score <= 64 else "*"}
    named = (("Event", events, event), ("Black", players, black), ("White", players, white))
    for tag, names, number in named:
        tags[f"{tag}Number"] = str(number)
        if number < len(names):
            tags[tag] = names[number]
    tags["TheoreticalScore"] = str(best_score)
    return tagged_game(after_moves(START, moves), tags)


def _names(folder: Path, suffix: str, width: int) -> list[str]:
    spellings = (f"{stem}.{each}" for stem in _LIST_NAMES for each in (suffix, suffix.upper()))
    path = next((folder / each for each in spellings if (folder / each).is_file()), None)
    if path is None:
        return []
    with path.open("rb") as file:
        data = file.read(_HEADER.size + _MOST_NAMES * width)
    fields = (data[at : at + width] for at in range(_HEADER.size, len(data), width))
    return [field.partition(b"\0")[0].decode("latin-1").strip() for field in fields]
