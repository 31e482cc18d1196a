"""Reads a game's moves as people write them."""

import re
import unicodedata
from collections.abc import Iterator

from evoplay.errors import quoted
from othello_gp.errors import NotationError

PASS = "pass"

_TOKEN = re.compile(
    r"""(?P<square>[a-h][1-8](?!\d(?!\d?[.):]|\d?\s*[a-h][1-8])))  # not the a1 of a10
      | (?P<passed>pass|pa(?![1-8])|ps|--)
      | \d{1,2}(?=[.):]|\s*(?:[a-h][1-8]|pa))  # a move number
      | [\s,;.:)\-–"'\ufeff\u200b]
      | \#[^\n]*
    """,
    re.VERBOSE,
)


def read_moves(transcript: str) -> Iterator[str]:
    """Each square in lower case, or `PASS`."""
    if not isinstance(transcript, str):
        raise NotationError(f'a transcript is text such as "f5d6c3", not {quoted(transcript)}')
    text = unicodedata.normalize("NFKC", transcript).lower()
    position = moves = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            rest = quoted(text[position : position + 12].split()[0])
            raise NotationError(f"cannot read move {moves + 1} at {rest}: squares are a1 to h8")
        position = token.end()
        if token["square"]:
            moves += 1
            yield token["square"]
        elif token["passed"]:
            yield PASS
