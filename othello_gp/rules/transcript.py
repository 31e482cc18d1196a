"""Reads a game's moves as people write them."""

import re
import unicodedata

from evoplay.errors import quoted
from othello_gp.errors import NotationError
from othello_gp.rules.positions import FEN, MAX_CHARACTERS, ONE_LINE

PASS = "pass"
SQUARE = re.compile("[a-h][1-8]", re.IGNORECASE)

_BETWEEN_MOVES = r"""(?:
      [\s,;.:)+\-–"'\ufeff\u200b](?<!-(?=-))  # not the first half of --
    | \d{1,2}(?=[.):]|\s*+(?:[a-h][1-8]|pa))  # a move number
    | \#[^\n]*+
)*+"""
_MOVE = re.compile(
    rf"""{_BETWEEN_MOVES}(?:
        ([a-h][1-8])(?!\d(?!\d?[.):]|\d?\s*+[a-h][1-8]))  # not the a1 of a10
      | (pass|pa(?![1-8])|ps|--|@@+)
      | (.+|$)  # what cannot be read, or the end
    )""",
    re.VERBOSE | re.DOTALL,
)
_SCORED_MOVES = re.compile(r"[\s;]*+(?:%|(?:[a-h][1-8]|p[as]|pass)\s*+:\s*+[-+]?\d)", re.IGNORECASE)


def split_start(transcript: str) -> tuple[str, str]:
    """The position that a transcript begins with, if it has one, and its moves.

    After a position, scored moves such as `G8:+18` are an OBF line's choices, and were not played.
    """
    if not isinstance(transcript, str):
        raise NotationError(f'a transcript is text such as "f5d6c3", not {quoted(transcript)}')
    if not (position := ONE_LINE.match(transcript) or FEN.match(transcript)):
        return "", transcript
    rest = transcript[position.end() :]
    return position[0], "" if _SCORED_MOVES.match(rest) else rest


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
