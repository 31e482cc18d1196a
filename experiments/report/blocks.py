"""What a report is made of. Every string is plain text, and is escaped, except in `Html`."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from experiments.analysis.estimates import Estimate, in_one_format
from experiments.wording import as_label, number


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    meanings: Mapping[str, str]


@dataclass(frozen=True)
class Links:
    """Text, followed by links to files of the run folder."""

    text: str
    paths: Sequence[str]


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
    svg: str = ""
    """The same picture, which the page then shows at its own size."""
    beside: str = ""
    """Markup, as in `Html`, that the page shows next to it."""


@dataclass(frozen=True)
class Table:
    """A numbered table, also saved as `tables/NAME.csv`, `.md` and `.tex`, without its index."""

    name: str
    caption: str
    frame: pd.DataFrame
    data: pd.DataFrame | None = None
    """For the CSV file, where `frame` holds formatted text: the same figures as numbers."""
    marked: Collection[tuple[int, int]] = ()
    """The row and column of each cell that is to stand out."""


@dataclass(frozen=True)
class Data:
    """Text, followed by a link to `tables/NAME.csv`: numbers that are too many to show."""

    text: str
    name: str
    frame: pd.DataFrame


@dataclass(frozen=True)
class Html:
    """Markup for the page alone, with any style and script inline. Its maker escapes it."""

    markup: str


@dataclass(frozen=True)
class Folded:
    """Blocks that the page shows when the reader opens them."""

    summary: str
    blocks: Sequence["Block"]


Block = Text | Bullets | Terms | Links | Code | Chart | Table | Data | Html | Folded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    leading: bool = False
    """Whether a problem's section comes before the statistics."""
    warnings: Sequence[str] = ()
    """Sentences for the top of the report."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """Meanings, each to be given where the report first uses its term."""


@dataclass(frozen=True)
class ExtraFile:
    """A file in the run folder. Build `path` from `setup.slug`, never from a setup's name."""

    path: str
    content: str
    editable: bool = False
    """A Markdown file that ends with the user's own discussion, which each new report keeps."""


class Numbering(NamedTuple):
    """The numbers of the figures and tables, by name. They are the same in HTML and Markdown."""

    figures: dict[str, int]
    tables: dict[str, int]


def table_of_estimates(
    name: str, caption: str, setups: Sequence[str], columns: Mapping[str, Sequence[Estimate]]
) -> Table:
    """A row for each setup. `columns` go by their names in the CSV file, which has the bounds."""
    texts = {as_label(column): in_one_format(each) for column, each in columns.items()}
    numbers = [pd.DataFrame([e.columns(column) for e in each]) for column, each in columns.items()]
    data = pd.concat([pd.DataFrame({"setup": setups}), *numbers], axis="columns")
    return Table(name, caption, pd.DataFrame({"Setup": setups, **texts}), data)


def all_blocks(parts: Iterable[Section | Block]) -> Iterator[Block]:
    for part in parts:
        yield from all_blocks(part.blocks) if isinstance(part, Section | Folded) else [part]


def numbering_of(sections: Iterable[Section]) -> Numbering:
    numbers = Numbering({}, {})
    for block in all_blocks(sections):
        if isinstance(block, Chart | Table):
            own = numbers.figures if isinstance(block, Chart) else numbers.tables
            own[block.name] = len(own) + 1
    return numbers


def with_minus(text: str) -> str:
    """Replace each hyphen that means minus by a minus sign."""
    return re.sub(r"(?:(?<![\w-])|(?<=\de))-(?=\.?\d)", "−", text)


def cell_text(cell: Any) -> str:
    """A table's cell as a reader sees it."""
    if cell is None or cell is pd.NA:
        return "–"
    return number(cell) if isinstance(cell, float) else str(cell)


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """For each column, whether it holds numbers, and so aligns to the right."""
    figures = re.compile(r"([-+−–<>±%\d.,/\[\]() ]|of|to|inf|(?<=\d)e)*")
    return [all(figures.fullmatch(cell_text(cell)) for cell in cells) for _, cells in frame.items()]
