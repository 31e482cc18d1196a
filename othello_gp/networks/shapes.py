"""Shapes: lists of squares, written as `a1b1c1`, and their images on the turned board."""

import re

from evoplay.errors import EvoplayError, quoted
from othello_gp.engine.networks import MAX_SQUARES
from othello_gp.rules.squares import NAMES, images, index_of

Shape = tuple[int, ...]
"""Squares, by their index in a bitboard."""


def read_shape(text: str) -> Shape:
    letters = "".join(text.split()).lower() if isinstance(text, str) else ""
    if not re.fullmatch(f"([a-h][1-8]){{1,{MAX_SQUARES}}}", letters):
        raise EvoplayError(f"a shape is 1 to {MAX_SQUARES} squares, as a1b1c1, not {quoted(text)}")
    return tuple(index_of(letters[at : at + 2]) for at in range(0, len(letters), 2))


def shape_text(shape: Shape) -> str:
    return "".join(NAMES[square] for square in shape)


def readings(shape: Shape) -> list[Shape]:
    """The shape under each symmetry, itself first. An edge is read from both of its ends."""
    return list(dict.fromkeys(zip(*map(images, shape), strict=True)))


def placements(shape: Shape) -> tuple[Shape, ...]:
    """One reading for each set of squares that the shape can cover."""
    found: dict[frozenset[int], Shape] = {}
    for reading in readings(shape):
        found.setdefault(frozenset(reading), reading)
    return tuple(found.values())
