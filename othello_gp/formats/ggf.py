"""GGF and SGF, which share their syntax: `(;GM[Othello]PB[name]...B[f5]W[d6];)`.

SGF libraries fit badly. They merge the moves of a GGF game, which all stand in one node, and stop
at a collection's first broken game.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain

from evoplay.errors import quoted
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.formats.entries import (
    Entry,
    LineCounter,
    Tags,
    broken,
    fewest_discs_win,
    movers,
    official_score,
    other_size,
    tagged_game,
    tags_to_write,
    too_long,
    turns,
)
from othello_gp.rules.board import START, Board, Game, after_moves, set_up
from othello_gp.rules.notation import MAX_CHARACTERS, PASS, Position
from othello_gp.rules.squares import NAMES, Color, squares

LOOKS_LIKE = re.compile(r"\(\s*+;[\s;]*+[A-Za-z]++\s*+\[")

# These come only at a game's beginning, so they also end an earlier game that was cut short.
ROOT = re.compile(r"\(\s*+;\s*+(?:GM|FF|CA|AP|SZ|ST)\s*+\[", re.IGNORECASE)
_VALUE = r"[^\\\]]*+(?:\\.[^\\\]]*+)*+"
_UP_TO_BRACKET = re.compile(rf"[^()\[]*+(?:\[{_VALUE}\][^()\[]*+)*+([()])", re.DOTALL)
_PROPERTY = re.compile(
    rf"""[\s;()]*+(?:
        ((?:[BWbw]\s*+\[{_VALUE}\][\s;(]*+)++)  # Moves are taken many at a time, for speed.
      | ([A-Za-z]*+)\s*+\[({_VALUE})\]
      | (.*+)  # What cannot be read, or the end.
    )""",
    re.DOTALL | re.VERBOSE,
)
_MOVE = re.compile(r"([bw])\s*+\[\s*+([^/\]\s]*+)[^\]]*+\]")
_REMAINS = re.compile(r"\(;|;\)|[BW]\[[a-h][1-8]", re.IGNORECASE)

_TAG_NAMES = {
    "PB": "Black",
    "PW": "White",
    "PC": "Site",
    "DT": "Date",
    "EV": "Event",
    "RO": "Round",
    "RB": "BlackRating",
    "RW": "WhiteRating",
    "BR": "BlackRating",
    "WR": "WhiteRating",
}
_NUMBER = r"[-+]?[0-9]++(?:\.[0-9]++)?"
# What is written, and in which forms. NBoard refuses a whole game for one value in another form.
_WRITTEN = {
    **dict.fromkeys(("PC", "DT", "PB", "PW"), "(?s).*"),
    **dict.fromkeys(("RB", "RW"), _NUMBER),
    **dict.fromkeys(("TI", "TB", "TW"), "[0-9][0-9:/.,N]*"),
    "TY": "[sbwk]?8k?(?:r[0-9]+k?)?",
    **dict.fromkeys(("KB", "KW"), "[a-hA-H][1-8][-+0-9/.:]*"),
    "KM": _NUMBER,
}
_ANTI = re.compile(r"[\dsbwkr]*+a[\dsbwkr]*+|.*anti.*", re.IGNORECASE)  # As in TY[8a].
_UNFINISHED = -127  # Edax's result for a game that is not over.
_SET_UP = ("BO", "AB", "AW", "AE", "PL")
_NOT_TAGS = (*_SET_UP, "GM", "FF", "CA", "SZ")
_MOVERS: dict[str, Color] = {"b": "black", "w": "white"}
_AS_IN_GO = {name[0] + "abcdefgh"[int(name[1]) - 1]: name for name in NAMES}  # f5 is "fe".
_SQUARES = {name: name for name in NAMES} | _AS_IN_GO
_MOVES = _SQUARES | dict.fromkeys(("pass", "pa", "ps", "--", "@@@@", "tt", ""), PASS)
_RESIGNS = ("resign", "resigns", "resigned")
_CENTRE = START.black | START.white

Properties = dict[str, list[str]]


def entries(text: str) -> Iterator[Entry]:
    lines, place = LineCounter(text), 0
    for end in chain((root.start() for root in ROOT.finditer(text)), [len(text)]):
        while place < end:
            opening = LOOKS_LIKE.search(text, place, end)
            start = opening.start() if opening else end
            if stray := _REMAINS.search(text, place, start):
                yield broken(lines.at(stray.start()), "its beginning, `(;GM[`, is damaged")
            place = end
            if opening:
                entry, place = _entry(text, start, end, lines.at(start))
                yield entry


def _entry(text: str, start: int, end: int, line: int) -> tuple[Entry, int]:
    """The game that opens at `start`, and where it ends. Its main line ends at the first `)`."""
    place, depth, main_line = start, 0, ""
    while bracket := _UP_TO_BRACKET.match(text, place, min(end, start + 10 * MAX_CHARACTERS)):
        place, depth = bracket.end(), depth + (1 if bracket[1] == "(" else -1)
        if bracket[1] == ")" and not main_line:
            main_line = text[start:place]
        if not depth:
            too_much = len(main_line) > MAX_CHARACTERS
            return too_long(line) if too_much else Entry(line, partial(_read, main_line)), place
    if end - start > MAX_CHARACTERS:
        return too_long(line), end
    return broken(line, "it is cut short, or one of its brackets is not closed"), end


def _read(text: str) -> Game:
    header, written = _properties(text)
    kind = header.get("GM", ["2"])[0].strip().lower()
    if kind not in ("2", "othello", "reversi"):
        raise NotationError(f"it is not Othello, but GM[{kind[:20]}]")
    if _ANTI.fullmatch(header.get("TY", [""])[0].strip()):
        raise fewest_discs_win()
    if written and written[-1][1] in _RESIGNS:
        loser, _ = written.pop()
        header.setdefault("RE", ["W+R" if loser == "b" else "B+R"])
    start = _start(header, _MOVERS[written[0][0]] if written else "black")
    moves = [_MOVES.get(value, "") for _, value in written]
    if "" in moves:
        at = moves.index("")
        number = at + 1 - moves[:at].count(PASS)
        raise NotationError(f"cannot read move {number} at {quoted(written[at][1])}")
    board = after_moves(start, moves)
    stated = [_MOVERS[letter] for letter, value in written if value in _SQUARES]
    if stated != (actual := movers(board)):
        at = next(at for at, color in enumerate(stated) if color != actual[at])
        raise IllegalMoveError(f"move {at + 1} is given to {stated[at]}, but is {actual[at]}'s")
    return tagged_game(board, _tags(header, escaped=kind == "2"))


def _properties(text: str) -> tuple[Properties, list[tuple[str, str]]]:
    """Those that describe the game, and the moves. What is said about single moves is dropped."""
    header: Properties = {}
    moves: list[tuple[str, str]] = []
    name = ""
    for run, word, value, unread in _PROPERTY.findall(text):
        name = _short_name(word) if word else name
        if unread:
            raise NotationError(f"cannot read {quoted(unread[:20])}")
        if run or (word and name in ("B", "W")):
            moves += _MOVE.findall((run or f"{name}[{value}]").lower())
            name = ""
        elif value and not name:
            raise NotationError(f"{quoted(value)} after move {len(moves)} belongs to no property")
        elif value and moves and name in _SET_UP and name != "PL":
            raise NotationError(f"{name} changes the position after move {len(moves)}")
        elif (word or value) and (not moves or name in _TAG_NAMES or name == "RE"):
            header.setdefault(name, []).append(value)
    return header, moves


def _short_name(word: str) -> str:
    """Old files spell out AB as AddBlack."""
    return word if word.isupper() else re.sub("[a-z]", "", word) or word.upper()


def _start(header: Properties, first_mover: Color) -> Board:
    size, board = re.findall(r"\s*+(\d*+)(.*)", header.get("BO", [""])[0], re.DOTALL)[0]
    kind = re.findall(r"\D*+(\d*+)", header.get("TY", [""])[0])[0]
    for stated in (size, header.get("SZ", [""])[0].strip(), "" if size else kind):
        if stated not in ("", "8", "8:8"):
            raise other_size(stated)
    if "BO" in header:
        return _board(board.strip())
    black, white, empty = (_set_of(header.get(name, [])) for name in ("AB", "AW", "AE"))
    if not (black | white | empty) & _CENTRE:  # Only a handicap is given, or nothing.
        black, white = black | START.black, white | START.white
    turn = _MOVERS.get(header.get("PL", [""])[0].strip().lower()[:1], first_mover)
    return set_up(Position(black & ~empty, white & ~empty, turn))


_board = lru_cache(16)(Board.from_text)  # Most games have the same.


def _set_of(values: list[str]) -> int:
    """Squares, or rectangles given by two corners."""
    found = 0
    for value in filter(str.strip, values):
        corners = [_SQUARES.get(each.strip().lower(), each) for each in value.split(":")]
        found |= squares(*corners)
        if len(corners) == 2:
            (left, right), (top, bottom) = (sorted(each) for each in zip(*corners, strict=False))
            inside = (each for each in NAMES if left <= each[0] <= right)
            found |= squares(*(each for each in inside if top <= each[1] <= bottom))
    return found


def _tags(header: Properties, *, escaped: bool) -> Tags:
    if exact := _our_own_tags(header.get("CO", [""])[0]):
        return exact
    tags = {
        _TAG_NAMES.get(name, name): " ".join(values)
        for name, values in header.items()
        if name not in _NOT_TAGS
    }
    if escaped:
        tags = {name: re.sub(r"\\\n|\\(.)", r"\1", value) for name, value in tags.items()}
    if "RE" in tags:
        tags["Result"] = _result(tags["RE"], komi=bool(tags.get("KM", "").strip("+-0. ")))
    return tags


def _our_own_tags(comment: str) -> Tags:
    """See `write`."""
    try:
        tags = json.loads(comment) if comment.startswith('{"') else {}
    except (ValueError, RecursionError):
        return {}
    return tags if all(isinstance(value, str) for value in tags.values()) else {}


def _result(text: str, *, komi: bool) -> str:
    """As PGN has it, from GGF's `-20.000` or SGF's `W+20`: a score if that is known."""
    text = text.strip().upper().replace("B+", "+").replace("W+", "-").replace("DRAW", "0")
    number = re.match(r"[-+]?\d{1,3}(\.\d{0,9})?", text)
    lead = float(number[0]) if number else {"+": 1, "-": -1}.get(text[:1])
    if lead is None or lead == _UNFINISHED:
        return "*"
    if number and number[0] == text and not komi and lead % 2 == 0 and abs(lead) <= 64:
        return f"{32 + lead / 2:.0f}-{32 - lead / 2:.0f}"
    return "1-0" if lead > 0 else "0-1" if lead < 0 else "1/2-1/2"


def write(game: Game) -> str:
    """One line. GGF has few tags and no escapes, so a comment has them all if any would be lost."""
    tags, board = tags_to_write(game), game.board
    values = _values_to_write(tags) | {"RE": _lead(tags, board)}
    header = {name: [re.sub(r"[][\\();\0\r\n]", " ", value)] for name, value in values.items()}
    if not tags.items() <= _tags(header, escaped=False).items():
        text = json.dumps(tags)
        header["CO"] = [re.sub(r"[][()]", lambda mark: f"\\u{ord(mark[0]):04x}", text)]
    described = "".join(f"{name}[{value}]" for name, (value,) in header.items())
    moves = "".join([f"{'B' if color == 'black' else 'W'}[{move}]" for color, move in turns(board)])
    return f"(;GM[Othello]{described}BO[8 {_rows(board.start)}]{moves};)\n"


def _values_to_write(tags: Tags) -> Tags:
    values = {}
    for name, form in _WRITTEN.items():
        value = tags.get(_TAG_NAMES.get(name, name))
        if value is not None and re.fullmatch(form, value):
            values[name] = value
        elif name == "TY":
            values[name] = "8"
    if not values.keys() >= {"KB", "KW"}:  # NBoard checks the komi against both players' bids.
        return {name: value for name, value in values.items() if name not in ("KB", "KW", "KM")}
    return values


def _lead(tags: Tags, board: Board) -> str:
    """Black's, as `RE` has it. GGF scores a resignation as the loss of every disc."""
    if given := re.fullmatch(rf"({_NUMBER}(?::[rt])?|\?)(?::\w)?", tags.get("RE", "")):
        return "?" if _result(given[1], komi=False) == "*" else given[1]
    result = tags["Result"]
    if result not in ("1-0", "0-1") and (score := re.fullmatch(r"(\d\d?)-(\d\d?)", result)):
        return f"{int(score[1]) - int(score[2]):+.3f}"
    if not board.to_move:
        black, white = map(int, official_score(board).split("-"))
        return f"{black - white:+.3f}"
    return {"1-0": "+64.000:r", "0-1": "-64.000:r", "1/2-1/2": "+0.000"}.get(result, "?")


@lru_cache(16)
def _rows(board: Board) -> str:
    marks, turn = board.to_text().replace("X", "*").split()
    return " ".join([*(marks[at : at + 8] for at in range(0, 64, 8)), turn])
