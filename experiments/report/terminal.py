"""A run's summary for the terminal."""

import textwrap

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from experiments.analysis.findings import BRACKETS
from experiments.analysis.ranks import groups_are_the_sample
from experiments.report.blocks import numeric_columns
from experiments.report.tables import ranks_frame, summary_tables
from experiments.store.run import Run
from experiments.wording import printable

_MOST_ROWS = 40
_WIDTH_OF_A_PIPE = 200


def print_summary(run: Run) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE
    console.print(_text(run.title, "bold"))
    if groups_are_the_sample(run):
        frames, notes = [ranks_frame(run.ranks())], []
    else:
        tables = summary_tables(run, run.summary()) if len(run.trials) else []
        frames, notes = [frame for frame, _ in tables], [BRACKETS]
    for frame in frames:
        console.print(_table(frame.head(_MOST_ROWS)))
        if len(frame) > _MOST_ROWS:
            console.print(f"The report has {len(frame) - _MOST_ROWS:,} more rows.\n")
    for sentence in [*run.findings(), *notes]:
        width = min(console.width, 100)
        lines = textwrap.wrap(printable(sentence), width - 2, break_on_hyphens=False)
        console.print(Text("- " + "\n  ".join(lines)))


def _table(frame: pd.DataFrame) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name, numeric in zip(frame.columns, numeric_columns(frame), strict=True):
        table.add_column(_text(name), justify="right" if numeric else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*map(_text, row))
    return table


def _text(text: str, style: str = "") -> Text:
    """Neither markup nor control codes."""
    return Text(printable(text), style)
