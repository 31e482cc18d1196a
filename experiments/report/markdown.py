"""Blocks as Markdown, in which a user's text stays text."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from experiments.report.blocks import (
    Block,
    Bullets,
    Chart,
    Code,
    Folded,
    Numbering,
    Table,
    Terms,
    Text,
    cell_text,
)

_SPECIAL = re.compile(r"[\\`*<|$~]|&(?=#?\w+;)|(?<=\])[(\[:]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: object) -> str:
    line = _SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))
    return re.sub(r"^(\d+(?=[.)]( |$)))?(?=[#>]|--|[-+.)]( |$))", r"\g<0>\\", line)


def table(frame: pd.DataFrame, marked: Iterable[tuple[int, int]] = ()) -> str:
    rows = [[escape(cell_text(cell)) for cell in row] for row in frame.itertuples(index=False)]
    for row, column in marked:
        rows[row][column] = f"**{rows[row][column]}**" if rows[row][column] else ""
    lines = [[escape(name) for name in frame.columns], ["---"] * frame.shape[1], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def caption(block: Table, numbers: Numbering) -> str:
    return f"Table {numbers.tables[block.name]}: {escape(block.caption)}"


def paragraphs(items: Iterable[Block], numbers: Numbering) -> Iterator[str]:
    """`Html`, `Links` and `Data` blocks are left out."""
    for block in items:
        match block:
            case Text():
                yield escape(block.text)
            case Bullets():
                yield "\n".join(f"- {escape(item)}" for item in block.items)
            case Terms():
                yield from (f"**{escape(k)}:** {escape(v)}" for k, v in block.meanings.items())
            case Code():
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
                yield f"{fence}\n{block.text}\n{fence}"
            case Chart():
                name = f"Figure {numbers.figures[block.name]}"
                yield f"![{name}](figures/{block.name}.png)\n\n{name}: {escape(block.caption)}"
            case Table():
                yield from (caption(block, numbers), table(block.frame, block.marked))
            case Folded():
                yield f"**{escape(block.summary)}**"
                yield from paragraphs(block.blocks, numbers)
