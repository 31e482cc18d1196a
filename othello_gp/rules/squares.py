"""Squares and colours.

A set of squares is a 64-bit integer. Bits count up in move order: rows 1 to 8, and within a row
columns h to a. So h1 is bit 0, and the lowest bit of a set of moves is the first of them.
"""

from collections.abc import Sequence
from typing import Literal

from evoplay.errors import quoted, unknown_name
from othello_gp.errors import NotationError

Color = Literal["black", "white"]
COLORS: tuple[Color, Color] = ("black", "white")

NAMES = tuple(column + row for row in "12345678" for column in "hgfedcba")
READING_ORDER = tuple(column + row for row in "12345678" for column in "abcdefgh")
INDEXES = {name: index for index, name in enumerate(NAMES)}


def other(color: Color) -> Color:
    return "white" if color == "black" else "black"


def checked_color(color: object) -> Color:
    for known in COLORS:
        if str(color).strip().lower() == known:
            return known
    raise unknown_name("colour", color, COLORS)


def index_of(name: str) -> int:
    index = INDEXES.get(name.strip().lower()) if isinstance(name, str) else None
    if index is None:
        raise NotationError(f"{quoted(name)} is not a square; squares run from a1 to h8")
    return index


def squares(*names: str) -> int:
    """Make a mask for bitboards, as in your own terminals.

    The square in column c (a = 1) and row r is bit 8r - c, so h1 is bit 0.

    Args:
        *names: Squares such as "a1".

    Returns:
        A 64-bit integer with a bit set for each of them.

    Example:
        >>> (Board().black & squares("d5", "a1")).bit_count()
        1
    """
    return sum({1 << index_of(name) for name in names})


def names_of(bitboard: int) -> list[str]:
    """The squares of a bitboard, in move order."""
    return [name for index, name in enumerate(NAMES) if bitboard >> index & 1]


def images(index: int) -> list[int]:
    """Where each of the board's eight symmetries takes a square."""
    row, column = divmod(index, 8)
    mirrored = [(r, c) for r in (row, 7 - row) for c in (column, 7 - column)]
    return [8 * r + c for r, c in mirrored] + [8 * c + r for r, c in mirrored]


def readings(shape: Sequence[int]) -> list[tuple[int, ...]]:
    """The distinct images of a list of squares, itself first. An edge is read from both ends."""
    return list(dict.fromkeys(zip(*map(images, shape), strict=True)))


def symmetric(*names: str) -> int:
    """The named squares and all their images."""
    return sum({1 << image for name in names for image in images(index_of(name))})


# One square from each of the ten classes of squares that are images of each other.
CLASSES = ("a1", "b1", "c1", "d1", "b2", "c2", "d2", "c3", "d3", "d4")

ALL = 2**64 - 1
CORNERS = symmetric("a1")
EDGES = symmetric("b1", "c1", "d1")
NEAR_CORNERS = symmetric("b1", "b2")
