"""A run's summary for the terminal, on about one screen."""

from pathlib import Path

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evoplay.cli import WIDTH
from experiments.analysis.answer import Verdicts, answer, verdicts_of
from experiments.analysis.findings import cautions
from experiments.analysis.tables import most_telling
from experiments.report.blocks import numeric_columns
from experiments.report.overview import legend, measures_text
from experiments.report.tables import ranks_frame, verdict_table
from experiments.store.run import Run
from experiments.wording import printable

_MOST_ROWS = 16


def print_summary(run: Run, page: Path) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH

    def say(text: str, style: str = "") -> None:
        for line in Text(printable(text)).wrap(console, console.width):
            console.print(Text(line.plain.rstrip(), style))

    say(run.title, "bold")
    console.print()
    found = verdicts_of(run)
    say(answer(run, found))
    if len(run.finished):
        frame, rows, remarks = _frame(run, found)
        console.print()
        for line in console.render_lines(_table(frame, console.width), pad=False):
            console.print("".join(part.text for part in line).rstrip(), markup=False, emoji=False)
        more = [f"The report has all {rows:,} rows."] * (rows > len(frame))
        console.print()
        say(" ".join([measures_text(run), *remarks, *more, *cautions(run)]))
    for sentence in run.warnings():
        console.print()
        say(f"Warning: {sentence}")
    console.print()
    console.print(Text(f"Report: {printable(str(page))}"), soft_wrap=True)


def _frame(run: Run, found: Verdicts | None) -> tuple[pd.DataFrame, int, list[str]]:
    """The rows to show, how many there are in all, and their legend."""
    if found is None:
        frame = ranks_frame(run.ranks())
        return frame.head(_MOST_ROWS), len(frame), []
    table, is_compared = found.table, not found.compared.empty
    shown = table.loc[most_telling(table, _MOST_ROWS)]
    frame = verdict_table(shown, with_mean_intervals=not is_compared)
    columns = ["Setup", "Mean", "Difference", "Verdict"] if is_compared else ["Setup", "Mean"]
    return frame[columns], len(table), list(legend(shown))


def _table(frame: pd.DataFrame, width: int) -> RichTable:
    needed = sum(max(map(cell_len, [str(name), *cells])) + 2 for name, cells in frame.items()) - 2
    table = RichTable(box=None, pad_edge=False, padding=(0, 2 if needed <= width else 1, 0, 0))
    for name, numeric in zip(frame.columns, numeric_columns(frame), strict=True):
        table.add_column(
            name, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold"
        )
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
