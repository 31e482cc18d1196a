"""Blocks as Markdown, in which a user's text stays text."""

import itertools
import re
from collections.abc import Iterable, Iterator

import pandas as pd

from experiments.report.blocks import Block, Bullets, Chart, Code, Folded, Table, Text, cell_text

_SPECIAL = re.compile(r"[\\`*<|$~]|&(?=#?\w+;)|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: object) -> str:
    line = _SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))
    return re.sub(r"^(\d+(?=[.)]( |$)))?(?=[#>]|--|[-+.)]( |$))", r"\g<0>\\", line)


def table(frame: pd.DataFrame) -> str:
    rows = [[escape(cell_text(cell)) for cell in row] for row in frame.itertuples(index=False)]
    lines = [[escape(name) for name in frame.columns], ["---"] * frame.shape[1], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def blocks(items: Iterable[Block]) -> str:
    """Figures and tables are numbered from 1. `Html` blocks are left out."""
    return "\n\n".join(_paragraphs(items, itertools.count(1), itertools.count(1)))


def _paragraphs(
    items: Iterable[Block], figures: Iterator[int], tables: Iterator[int]
) -> Iterator[str]:
    for block in items:
        match block:
            case Text():
                yield escape(block.text)
            case Bullets():
                yield "\n".join(f"- {escape(item)}" for item in block.items)
            case Code():
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
                yield f"{fence}\n{block.text}\n{fence}"
            case Chart():
                name = f"Figure {next(figures)}"
                yield f"![{name}](figures/{block.name}.png)\n\n{name}: {escape(block.caption)}"
            case Table():
                yield f"Table {next(tables)}: {escape(block.caption)}\n\n{table(block.frame)}"
            case Folded():
                yield f"**{escape(block.summary)}**"
                yield from _paragraphs(block.blocks, figures, tables)
