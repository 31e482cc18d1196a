"""A history as a table, from a spreadsheet or a forum, whose heading names the columns."""

import csv
import itertools
import re
from typing import NamedTuple

from mastermind.answers import COUNTS_AT_END, plain
from mastermind.rules import Feedback

ARROW = re.compile(r"-+ ?>|=+>|[→⟶⇒]")
_DELIMITERS = ",;\t| "
_GUESS_COLUMN = r"guess$|code$|attempt$"
_ANSWER_COLUMNS = [
    (r"exact|black|bull|reds?$", r"misplaced|white|cow"),
    (r"a$", r"b$"),
    (r"b$", r"[wc]$"),
    (r"(?:answer|feedback|result|response|key)",),
]
_EXACT_COLUMN = (r"exact|black|bull|correct",)


class Line(NamedTuple):
    number: int
    text: str


def table_rows(heading: str, rows: list[Line], feedback: Feedback) -> list[Line] | None:
    """If the line names a spreadsheet's columns, in any order: its rows, as ordinary lines."""
    if COUNTS_AT_END.search(plain(heading)):  # `Guess 1: 0123 2 black 0 white` is a turn.
        return None
    for delimiter in _DELIMITERS:
        names = [plain(name).strip("*") for name in _cells(heading, delimiter)]
        # Words such as `Guess and answer` are a title, and the turns below it are not in columns.
        if (places := _columns(names, feedback)) and (delimiter != " " or len(places) == 3):
            table = ([*_cells(row.text, delimiter), *[""] * len(names)] for row in rows)
            picked = ([cells[place].strip("*` ") for place in places] for cells in table)
            return [
                Line(row.number, f"{guess} --> {','.join(map(_as_count, answer))}")
                for row, (guess, *answer) in zip(rows, picked, strict=True)
            ]
    return None


def rows_under_comment(comment: str, rows: list[Line], feedback: Feedback) -> list[Line] | None:
    """A comment heads a table only if it has a name for each cell of every row."""
    for heading, delimiter in itertools.product([comment, comment.lstrip("# ")], _DELIMITERS):
        texts = itertools.chain([heading], (row.text for row in rows))
        widths = (len(_cells(text.rstrip("\r |"), delimiter)) for text in texts)
        if (width := next(widths)) > 1 and all(each == width for each in widths):
            is_table = not any(ARROW.search(row.text) for row in rows)
            return table_rows(heading, rows, feedback) if is_table else None
    return None


def _as_count(cell: str) -> str:
    """A spreadsheet may write 2 as 2.00E+00."""
    return f"{float(cell):g}" if re.fullmatch(r"[0-9](\.[0-9]+)?[eE]\+?0[01]?", cell) else cell


def _columns(names: list[str], feedback: Feedback) -> list[int] | None:
    """Where the guess stands, and then the answer or its two numbers."""

    def find(pattern: str) -> int | None:
        return max((i for i, name in enumerate(names) if re.match(pattern, name)), default=None)

    guess = find(_GUESS_COLUMN)
    for patterns in _ANSWER_COLUMNS + [_EXACT_COLUMN] * (feedback == "exact"):
        places = [place for place in map(find, patterns) if place is not None]
        if len(places) == len(patterns) and guess is not None:
            return [guess, *places]
        if places == [2, 1] and len(names) == 3:  # Read in the usual order, it would be swapped.
            return [0, *places]
    return None


def _cells(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))
