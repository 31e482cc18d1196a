"""What a report is made of. Every string is plain text, and is escaped, except in `Html`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.estimates import number


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    """Text in a fixed-width font, with its line breaks."""

    text: str


@dataclass(frozen=True)
class Chart:
    """A numbered figure, also saved as `figures/NAME.png` and `.pdf`. No user chooses `name`."""

    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Table:
    """A numbered table, also saved as `tables/NAME.csv`, `.md` and `.tex`, without its index."""

    name: str
    caption: str
    frame: pd.DataFrame
    data: pd.DataFrame | None = None
    """For the CSV file, where `frame` holds formatted text: the same figures as numbers."""


@dataclass(frozen=True)
class Html:
    """Markup for the page alone, with any style and script inline. Its maker escapes it."""

    markup: str


@dataclass(frozen=True)
class Folded:
    """Blocks that the page shows when the reader opens them."""

    summary: str
    blocks: Sequence["Block"]


Block = Text | Bullets | Code | Chart | Table | Html | Folded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class ExtraFile:
    """A file in the run folder. Build `path` from `setup.slug`, never from a setup's name."""

    path: str
    content: str
    editable: bool = False
    """Once the user has changed it, it stays, and the new text goes to `STEM.new.SUFFIX`."""


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else [block]


def cell_text(cell: Any) -> str:
    """A table's cell as a reader sees it."""
    if cell is None or cell is pd.NA:
        return "–"
    return number(cell) if isinstance(cell, float) else str(cell)
