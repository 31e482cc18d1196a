"""Reads positions and moves as people write them.

A position is one line, a FEN or a diagram. A transcript is moves, perhaps after a position.
"""

import re
import unicodedata
from typing import NamedTuple

from evoplay.errors import quoted
from othello_gp.errors import NotationError
from othello_gp.rules.squares import READING_ORDER, Color, squares

MAX_CHARACTERS = 100_000

_OWNERS: dict[str, Color | None] = {
    **dict.fromkeys(["black", *"xb*●⚫"], "black"),
    **dict.fromkeys(["white", *"ow0○⚪"], "white"),
    **dict.fromkeys("-._·–", None),
}
MARK = "[-xb*●⚫ow0○⚪._·–]"
SIDE = "black|white|[xb*●⚫ow○⚪]"
_DISC = rf"(?<![a-z\d])({SIDE})"
_BITS = [squares(name) for name in READING_ORDER]

ONE_LINE = re.compile(rf"\s*+(?:{MARK} *+){{64}}\s*+({SIDE})(?![a-z\d])", re.IGNORECASE)
"""64 squares and the side to move, as a line of an OBF file begins."""

FEN = re.compile(r"\s*+((?:[pP1-8]{1,8}/){7}[pP1-8]{1,8})\s++([bwBW])\b(?: - -(?: \d+ \d+)?)?")
_ROW = re.compile(
    rf"""[ \t]*+(?P<number>[1-8])?[ \t|:\[,;]*+
    (?P<marks>(?:{MARK}[ \t|\[\],;]*+){{7}}{MARK})
    (?![ \t|,;]*+{MARK}(?![ac-np-vyz]|:|'s|[ ]to[ ]))  # No ninth square, but words.
    (?P<rest>.*)""",
    re.VERBOSE,
)
_TURN = re.compile(
    rf"""{_DISC}\)?(?:[ ]to[ ](?:move|play)|['’]s[ ](?:turn|move))
    | (?:turn|to[ ](?:move|play)|next)[ ]?[:=][ ]*+{_DISC}(?![a-z])
    | ^[ \t]*+{_DISC}[ \t;]*+$""",  # noqa: RUF001
    re.VERBOSE | re.MULTILINE,
)


class Position(NamedTuple):
    black: int
    white: int
    turn: Color
    """Whose turn it is, even if that side must pass."""


def read_position(text: str) -> Position:
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise NotationError(f"a position is text of at most {MAX_CHARACTERS:,} characters")
    text = text.replace("\ufeff", "").replace("\xa0", " ")
    if fen := FEN.match(text):
        return _from_fen(fen[1], fen[2])
    text = text.lower()
    line = re.sub("black|white", lambda word: word[0][0], text.partition(";")[0])
    marks = "".join(line.split())
    unknown = [mark for mark in marks if mark not in _OWNERS]
    if len(marks) == 65 and not unknown and (turn := _OWNERS[marks[-1]]):
        return Position(*_discs(marks), turn)
    if rows := diagram_rows(text):
        return _from_diagram(rows, text)
    if unknown:
        raise NotationError(f"a position is made of X, O and -, not {quoted(unknown[0])}")
    raise NotationError(
        f"a position is 64 squares, then X or O for the side to move; "
        f"this has {len(marks)} marks and ends in {marks[-1:]!r}"
    )


def turn_by_count(black: int, white: int) -> Color:
    """Whose turn it is in a game from the usual start in which nobody has passed."""
    return "white" if (black | white).bit_count() % 2 else "black"


def stated_turns(text: str) -> set[Color]:
    """The sides that lower-case text gives the move to: "o to move", or a line with only "o"."""
    return {side for found in _TURN.findall(text) if (side := _OWNERS["".join(found)])}


def diagram_rows(text: str) -> list[re.Match[str]]:
    """If some rows have their numbers, lines without one are a frame."""
    rows = [row for line in text.lower().splitlines() if (row := _ROW.match(line))]
    return [row for row in rows if row["number"]] or rows


def _from_diagram(rows: list[re.Match[str]], text: str) -> Position:
    if len(rows) != 8:
        raise NotationError(f"a diagram has 8 rows of 8 squares, and this has {len(rows)} such")
    if rows[0]["number"]:
        rows = sorted(rows, key=lambda row: row["number"])
        if "".join(row["number"] for row in rows) != "12345678":
            raise NotationError("a diagram's rows are numbered 1 to 8, each number once")
    step = -1 if re.search(r"h\W*+g\W*+f\W*+e\W*+d\W*+c", text) else 1
    marks = "".join("".join(re.findall(MARK, row["marks"])[::step]) for row in rows)
    # Where Black is X, a star is a legal move, as in our own terminal.
    black, white = _discs(marks.replace("*", "-") if "x" in marks else marks)
    turns = stated_turns(text)
    if len(turns) > 1:
        raise NotationError("this diagram gives the move to both Black and White")
    turn = turns.pop() if turns else None
    return Position(black, white, turn or turn_by_count(black, white))


def _from_fen(rows: str, turn: str) -> Position:
    """Row 8 comes first. `p` is black, `P` white, and a digit so many empty squares."""
    spelled = [re.sub(r"\d", lambda run: "-" * int(run[0]), row) for row in rows.split("/")]
    if any(len(row) != 8 for row in spelled):
        raise NotationError(f"each row of a FEN has 8 squares, unlike {quoted(rows)}")
    marks = "".join(reversed(spelled)).replace("p", "x").replace("P", "o")
    return Position(*_discs(marks), "black" if turn in "bB" else "white")


def _discs(marks: str) -> tuple[int, int]:
    owners = list(zip(_BITS, map(_OWNERS.get, marks), strict=False))
    return (
        sum([bit for bit, owner in owners if owner == "black"]),
        sum([bit for bit, owner in owners if owner == "white"]),
    )


PASS = "pass"
SQUARE = re.compile("[a-h][1-8]", re.IGNORECASE)

BETWEEN_MOVES = r"""(?:
      [\s,;.:)+\-–"'\ufeff\u200b](?<!-(?=-))  # not the first half of --
    | \d{1,2}(?=[.):]|\s*+(?:[a-h][1-8]|pa))  # a move number
    | \#[^\n]*+
)*+"""
_MOVE = re.compile(
    rf"""{BETWEEN_MOVES}(?:
        ([a-h][1-8])(?!\d(?!\d?[.):]|\d?\s*+[a-h][1-8]))  # not the a1 of a10
      | (pass|pa(?![1-8])|ps|--|@@+)
      | (.+|$)  # what cannot be read, or the end
    )""",
    re.VERBOSE | re.DOTALL,
)
SCORED_MOVES = re.compile(r"[\s;]*+(?:%|(?:[a-h][1-8]|p[as]|pass)\s*+:\s*+[-+]?\d)", re.IGNORECASE)


def split_start(transcript: str) -> tuple[str, str]:
    """The position that a transcript begins with, if it has one, and its moves.

    After a position, scored moves such as `G8:+18` are an OBF line's choices, and were not played.
    """
    if not isinstance(transcript, str):
        raise NotationError(f'a transcript is text such as "f5d6c3", not {quoted(transcript)}')
    if not (position := ONE_LINE.match(transcript) or FEN.match(transcript)):
        return "", transcript
    rest = transcript[position.end() :]
    return position[0], "" if SCORED_MOVES.match(rest) else rest


def read_moves(text: str) -> list[str]:
    """Each square in lower case, or `PASS`."""
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"a game's moves take at most {MAX_CHARACTERS:,} characters")
    found = _MOVE.findall(unicodedata.normalize("NFKC", text).lower())
    moves = [square or PASS for square, passed, _ in found if square or passed]
    for *_, unread in found[-2:]:
        if unread:
            number, word = len(moves) - moves.count(PASS) + 1, quoted(unread[:12].split()[0])
            raise NotationError(f"cannot read move {number} at {word}: squares are a1 to h8")
    return moves
