"""A quick look at a file before it is read: its format, and whether it has too many games.

Reading millions of games takes minutes and gigabytes. So they are first counted, block by block, by
something that a game has only once. An odd layout makes the count too low, which costs only time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Literal

from othello_gp.formats import ggf, pgn, wthor

_SAMPLE_CHARACTERS = 100_000
_BLOCK_BYTES = 2**20
# What is counted is ASCII. Without these bytes, it is the same in every encoding, even UTF-16.
_NOT_ASCII = bytes([0, *range(128, 256)])
_LOWER_CASE = bytes(range(256)).lower().replace(b"\r", b"\n")

_ONCE_IN_PGN = ("[event ", "[black ", "[result ", "\n1.")
# Gives a line's first square, or the first squares of its position. A blank line gives "".
_PLAY = re.compile(r"\n(?:[ \t]*+(?=\n)|[^\n#%]*?([a-h][1-8]|[-.xo*bw]{8}|/[p1-8]++/))")


def tagged_format(text: str, suffix: str) -> Literal["ggf", "pgn"] | None:
    """None for a list or a table. SGF counts as GGF."""
    sample = text.lstrip()[:_SAMPLE_CHARACTERS]
    tag, node = pgn.LOOKS_LIKE.search(sample), ggf.LOOKS_LIKE.search(sample)
    if node and not (tag and tag.start() < node.start()):
        return "ggf"
    return "pgn" if tag or (suffix == ".pgn" and "1." in sample) else None


def has_more_than(games: int, path: Path, max_bytes: int) -> bool:
    """False also for a pipe, and for a file that is missing or too large: its reader says so."""
    with suppress(OSError):
        size, suffix = path.stat().st_size, path.suffix.lower()
        if not (path.is_file() and 2 * games < size <= max_bytes):
            return False
        if suffix == ".wtb":
            return wthor.games_in(size) > games
        blocks = _blocks(path)
        first = next(blocks, "")
        count = _COUNTERS[tagged_format(first, suffix)]
        return any(total > games for total in accumulate(map(count, chain([first], blocks))))
    return False


def _blocks(path: Path) -> Iterator[str]:
    """The text in lower case, cut between paragraphs, or else between lines."""
    rest = ""
    with path.open("rb") as file:
        while data := file.read(_BLOCK_BYTES):
            dropped = _NOT_ASCII + (b"\r" if b"\n" in data else b"")
            text = rest + data.translate(_LOWER_CASE, dropped).decode()
            cuts = (text.rfind(gap, len(text) // 2) for gap in ("\n\n", "\n", "("))
            cut = next((at for at in cuts if at > 0 and file.peek(1)), len(text))
            yield text[:cut]
            rest = text[cut:]


def _count_ggf(text: str) -> int:
    return len(ggf.ROOT.findall(text))


def _count_pgn(text: str) -> int:
    return next(filter(None, map(text.count, _ONCE_IN_PGN)), 0)


def _count_lines(text: str) -> int:
    """A game plays no square twice. So where two lines begin alike, each line is a game."""
    paragraphs = (
        list(lines) for filled, lines in groupby(_PLAY.findall("\n" + text), bool) if filled
    )
    return sum(len(lines) if len(set(lines)) < len(lines) else 1 for lines in paragraphs)


_COUNTERS = {"ggf": _count_ggf, "pgn": _count_pgn, None: _count_lines}
