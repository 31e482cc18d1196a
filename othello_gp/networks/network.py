"""An n-tuple network: its shapes, which are lists of squares such as `a1b1c1`, and its tables."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from evoplay.errors import EvoplayError, checked_whole, quoted
from othello_gp.engine.networks import (
    DISC_COUNT_PAIRS,
    DISC_COUNTS,
    MAX_SQUARES,
    Indexes,
    Layout,
    Weights,
)
from othello_gp.rules.squares import NAMES, index_of, readings

Shape = tuple[int, ...]
"""Squares, by their index in a bitboard."""


def read_shape(text: str) -> Shape:
    letters = "".join(text.split()).lower() if isinstance(text, str) else ""
    if not re.fullmatch(f"([a-h][1-8]){{1,{MAX_SQUARES}}}", letters):
        raise EvoplayError(f"a shape is 1 to {MAX_SQUARES} squares, as a1b1c1, not {quoted(text)}")
    return tuple(index_of(letters[at : at + 2]) for at in range(0, len(letters), 2))


def shape_text(shape: Shape) -> str:
    return "".join(NAMES[square] for square in shape)


def placements(shape: Shape) -> tuple[Shape, ...]:
    """One reading for each set of squares that the shape can cover."""
    found: dict[frozenset[int], Shape] = {}
    for reading in readings(shape):
        found.setdefault(frozenset(reading), reading)
    return tuple(found.values())


White = Literal["exchange", "negate"]
"""How a network that was made for Black plays White."""

MAX_WEIGHTS = 50_000_000
MAX_LOOKUPS = 10_000
MOVES = 60

_EXACT_SUM = 2.0**50  # Whole numbers below this add up without rounding, in any order.


@dataclass(frozen=True, eq=False)
class Network:
    """An n-tuple network: a table of weights for each shape and each phase of the game.

    A position's value, for the side that has just moved, is the sum over all images of the weight
    for what stands on the image's squares. Begin with `Network.blank`.

    A shape is a list of n squares, and its table has 3ⁿ weights. Its images are its copies on the
    turned and mirrored board, and they all read that table. A network reads only the discs, and
    counts no moves.

    Attributes:
        images: For each table, the lists of squares that read it.
        weights: A row for each phase, with the tables end to end. Phases share the moves equally.
        unit: The sum that makes a value of 1.
        counts_discs: Whether each row ends with a table for the two sides' numbers of discs. No
            shape can see that a side is about to lose its last ones.
    """

    images: tuple[tuple[Shape, ...], ...]
    weights: Weights
    unit: float = 1.0
    counts_discs: bool = False

    def __post_init__(self) -> None:
        size = checked_size(self.images, len(self.weights), self.counts_discs)
        if self.weights.shape[1:] != (size,):
            raise EvoplayError(f"these shapes need {size:,} weights in each phase")

    @classmethod
    def blank(cls, shapes: Iterable[str], phases: int = 1, *, counts_discs: bool = True) -> Self:
        """A network that has learned nothing, and reads each shape in all its symmetric images.

        Args:
            shapes: Each of up to 12 squares, such as `"a1b1c1"`.
            phases: How many sets of tables, from 1 to 60.
            counts_discs: Whether it has a table for the numbers of discs too.

        Returns:
            The network, with every weight 0.

        Example:
            >>> Network.blank(["a1b1c1d1", "a1b2c3"], phases=2).tables()[0].shape
            (2, 81)
        """
        texts = shapes.split() if isinstance(shapes, str) else shapes
        images = tuple(placements(read_shape(text)) for text in texts)
        size = checked_size(images, phases, counts_discs)
        return cls(images, np.zeros((phases, size), np.float32), counts_discs=counts_discs)

    @property
    def shapes(self) -> list[str]:
        """Each table's first image."""
        return [shape_text(images[0]) for images in self.images]

    def tables(self) -> list[Weights]:
        """For each shape, a view of its weights by phase and index. That of the counts is last."""
        ends = table_starts(self.images)[1:]
        return np.split(self.weights, ends if self.counts_discs else ends[:-1], axis=1)

    def is_antisymmetric(self) -> bool:
        """Whether exchanging the colours negates each table, so both ways to play White agree."""
        # Exchanging the colours turns each digit d of an index into 2 - d, which reverses a table.
        return not self.counts_discs and all(
            np.array_equal(table, -table[:, ::-1]) for table in self.tables()
        )

    def layout(self) -> Layout:
        """Where the kernels find its weights."""
        phases, size = self.weights.shape
        phase = np.clip((np.arange(65) - 5) * phases // MOVES, 0, phases - 1)
        images = (*self.images, ((DISC_COUNTS,),)) if self.counts_discs else self.images
        return Layout(lookups_of(images), (phase * size).astype(np.uint32))

    def in_phases(self, phases: int) -> Self:
        """Split or join its phases.

        Args:
            phases: From 1 to 60.

        Returns:
            A network in which each phase has the tables that were in force at its middle.
        """
        checked_size(self.images, phases, self.counts_discs)
        middles = (2 * np.arange(phases) + 1) * len(self.weights) // (2 * phases)
        return replace(self, weights=self.weights[middles])

    def rounded(self, unit: float | None = None) -> Self:
        """With whole weights, so that equal sums tie exactly and every machine plays the same.

        Args:
            unit: The parts of 1 to round to. By default about 15 decimal digits are kept.

        Returns:
            The rounded network.
        """
        largest = max(float(self.weights.max()), -float(self.weights.min())) / self.unit
        if not math.isfinite(largest):
            raise EvoplayError("a network's weights must be finite")
        if unit is None:
            room = (
                _EXACT_SUM / (sum(map(len, self.images)) + self.counts_discs) / max(largest, 1e-280)
            )
            unit = 10.0 ** math.floor(math.log10(room))
        small = largest * unit < 2**15 - 1
        factor = (np.float32 if small else np.float64)(unit / self.unit)
        whole = np.rint(self.weights * factor).astype(np.int16 if small else np.int64)
        return replace(self, weights=whole, unit=unit)


def table_starts(images: Sequence[Sequence[Shape]]) -> list[int]:
    """Within a phase. The last entry is the end of the last table."""
    return [0, *itertools.accumulate(3 ** len(each[0]) for each in images)]


def lookups_of(images: Sequence[Sequence[Shape]], starts: Sequence[int] = ()) -> Indexes:
    """`Layout.lookups`. `starts` is needed only if some table has no images."""
    rows = [
        (start, len(image), *image, *[0] * (MAX_SQUARES - len(image)))
        for each, start in zip(images, starts or table_starts(images), strict=False)
        for image in each
    ]
    return np.array(rows, np.uint32).ravel()


def checked_size(images: Sequence[Sequence[Shape]], phases: int, counts_discs: bool) -> int:
    """The weights in one phase. The kernels check no bounds, so all that they rely on is here."""
    checked_whole("a network's phases", phases, 1, MOVES)
    checked_whole("a network's images", sum(map(len, images)), 1, MAX_LOOKUPS)
    for each in images:
        if len(lengths := set(map(len, each))) != 1:
            raise EvoplayError("a table needs one image or more, all of the same length")
        checked_whole("a shape's length", lengths.pop(), 1, MAX_SQUARES)
        for square in set(itertools.chain(*each)):
            checked_whole("a square", square, 0, 63)
    size = table_starts(images)[-1] + DISC_COUNT_PAIRS * counts_discs
    checked_whole("a network's weights", phases * size, 1, MAX_WEIGHTS)
    return size
