"""The cells of a CSV file or a DataFrame, and the names and numbers that they hold.

Nothing is guessed. The header is the line that has the columns asked for, and a cell that could
mean two things is refused.
"""

import csv
import io
import itertools
import math
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from evoplay.errors import EvoplayError, quoted, unknown_name
from evoplay.files import read_text
from experiments.store.plain import plain
from experiments.wording import counted

MAX_BYTES = 50_000_000
MAX_CELLS = 5_000_000

_DELIMITERS = ",;\t| "
_LAST_HEADER_LINE = 100
_MISSING = {"", "-", "--", "–", "\N{EM DASH}", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_WORDS = {"true": True, "false": False, "inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?")
_WHOLE = re.compile(r"[-+]?[0-9]{1,20}")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SPREAD = re.compile(r"±|\+/?-")
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|\*\*|</?b>|\.$")
_RULE = re.compile(r"[-:=]{3,}|```\w*|")  # A line that is blank, or only part of Markdown.
_OWN_READING = "or read the file with pandas.read_csv, and give load_table the DataFrame"
_NO_TRIAL = (
    "sums up several trials, which a test needs one by one; give a row for each. To rank such "
    "means over data sets, name the data sets' column in `group_by`"
)


@dataclass(frozen=True)
class Cells:
    columns: dict[str, list[Any]]
    places: Sequence[str]
    """Of each row, for messages, such as "line 3"."""
    delimiter: str = ""

    def find(self, wanted: str) -> str:
        """The column's name as the table spells it."""
        return _find(wanted, list(self.columns))

    def error(self, row: int, column: str, problem: str) -> EvoplayError:
        cell = quoted(self.columns[column][row])
        return EvoplayError(f"{self.places[row]}, column {quoted(column)}: {cell} {problem}")

    def names(self, column: str) -> list[str]:
        """Each cell as the name of a method, group or pair. "NA" and "01" are names too."""
        names = list(map(_name, self.columns[column]))
        spellings: dict[str, str] = {}
        for row, name in enumerate(names):
            if not name:
                hint = "" if self.delimiter else ". pandas.read_csv reads NA and None as missing"
                raise self.error(row, column, f"is no name, and each row needs one here{hint}")
            if (first := spellings.setdefault(_folded(name), name)) != name:
                problem = f"may be another spelling of {quoted(first)}"
                raise self.error(row, column, f"{problem}; spell them alike, or rename one")
        return names

    def numbers(self, column: str, *, means: bool = False) -> list[Any]:
        """None for a missing one. With `means`, "0.91 ± 0.02" stands for 0.91."""
        values, texts = list(self.columns[column]), {}
        for row, cell in enumerate(values):
            if isinstance(cell, str):
                text = cell.strip().lower().replace("−", "-")
                if spread := _SPREAD.search(text):
                    if not means:
                        raise self.error(row, column, _NO_TRIAL)
                    text = text[: spread.start()].strip()
                values[row] = _WORDS.get(text)
                if text not in _MISSING and text not in _WORDS:
                    texts[row] = text
            elif not isinstance(cell, Real | None):
                raise self.error(row, column, "is no number")
        for row, text in self._checked(column, texts).items():
            values[row] = int(text) if _WHOLE.fullmatch(text) else float(text.replace(",", "."))
        return values

    def values(self, column: str) -> list[Any]:
        """For any other column: numbers if it clearly holds them, or else its cells."""
        try:
            return self.numbers(column)
        except EvoplayError:
            return [None if cell == "" else cell for cell in self.columns[column]]

    def _checked(self, column: str, texts: dict[int, str]) -> dict[int, str]:
        """The texts, by row, once it is clear that all are numbers in one notation."""
        percent = [row for row, text in texts.items() if text.endswith("%")]
        texts = {row: text.removesuffix("%").rstrip() for row, text in texts.items()}
        for row, text in texts.items():
            if not _NUMBER.fullmatch(text):
                advice = "write it as 1234.5, or leave the cell empty if there is no result"
                raise self.error(row, column, f"is no number; {advice}")
        if 0 < len(percent) < len(texts):
            raise self.error(percent[0], column, "is in percent, but other cells are not")
        commas, points = ([row for row in texts if mark in texts[row]] for mark in ",.")
        if commas and points:
            problem = f"has a comma, but {self.places[points[0]]} has a point"
            raise self.error(commas[0], column, f"{problem}; write all numbers as 1234.5")
        # Where commas do not separate the cells, points may separate thousands.
        odd_points = self.delimiter == ";" or (self.delimiter == "\t" and len(points) < len(texts))
        doubtful = commas or (points if odd_points else [])
        if doubtful and all(_MAYBE_THOUSANDS.fullmatch(texts[row]) for row in doubtful):
            advice = f"write it as 1234.5 with commas between the cells, {_OWN_READING}"
            raise self.error(doubtful[0], column, f"may have decimals or thousands; {advice}")
        return texts


def frame_cells(frame: pd.DataFrame, wanted: Sequence[str]) -> Cells:
    """A named index counts as a column."""
    _check_size(frame.size)
    frame = frame.reset_index([n for n in frame.index.names if n is not None and n not in frame])
    header = [_name(each) for each in frame.columns]
    _check_header(header, wanted)
    columns = [
        [
            None if missing else plain(cell)
            for cell, missing in zip(own.tolist(), own.isna(), strict=True)
        ]
        for _, own in frame.items()
    ]
    return Cells(_by_name(header, columns), [f"row {row}" for row in range(len(frame))])


def file_cells(path: str | os.PathLike[str], wanted: Sequence[str]) -> Cells:
    """`wanted` are the columns by which the header is known. Lines above it are left out."""
    text = read_text(path, "table", MAX_BYTES)
    delimiter, header_line, header = _find_header(text, wanted)
    width = max(place for place, name in enumerate(header, 1) if name)
    rows, places = [], []
    for line, row in _rows(text, delimiter, header_line):
        if row == header:  # As where files were joined.
            continue
        if len(row) < width or any(row[len(header) :]):
            raise EvoplayError(
                f"line {line} has {counted(len(row), 'cell')}, but the header has {len(header)}: "
                f"{quoted(delimiter.join(row))}. Put quotes round a cell that holds {delimiter!r}, "
                "and remove any line that is no result"
            )
        rows.append(row[:width])
        places.append(f"line {line}")
        _check_size(len(rows) * width)
    columns = [[row[place] for row in rows] for place in range(width)]
    return Cells(_by_name(header, columns), places, delimiter)


def _rows(text: str, delimiter: str, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of its line."""
    lines = itertools.islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    last = skipped
    try:
        for row in reader:
            line, last = last + 1, skipped + reader.line_num
            if not _RULE.fullmatch("".join(cells := [cell.strip() for cell in row])):
                yield line, cells
    except csv.Error as error:
        raise EvoplayError(
            f"line {last + 1} is not valid CSV ({error}); check its quotes"
        ) from None


def _find_header(text: str, wanted: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, the line and the cells of the first line that has the most wanted columns."""
    lines = itertools.islice(io.StringIO(text), _LAST_HEADER_LINE)
    longest = csv.field_size_limit()
    readings = [
        (delimiter, number, [cell.strip() for cell in row])
        for number, line in enumerate(lines, 1)
        for delimiter in _DELIMITERS
        for row in csv.reader([line[:longest]], delimiter=delimiter, skipinitialspace=True)
        if line.strip()
    ]
    if not readings:
        raise EvoplayError("the table is empty")
    keys = set(map(_key, wanted))

    def fit(reading: tuple[str, int, list[str]]) -> tuple[bool, int, bool]:
        delimiter, _, row = reading
        found = len(keys & set(map(_key, row)))
        # A title may mention the columns too, but then spaces separate its words.
        return len(row) > 1 and (delimiter != " " or found == len(keys)), found, delimiter != " "

    best = max(readings, key=fit)
    _check_header(best[2], wanted)
    return best


def _check_header(header: list[str], wanted: Sequence[str]) -> None:
    for name in wanted:
        if header.count(found := _find(name, header)) > 1:
            raise EvoplayError(f"the table has several columns named {quoted(found)}; rename one")


def _find(wanted: str, header: list[str]) -> str:
    if wanted in header:
        return wanted
    alike = list(dict.fromkeys(name for name in header if _key(name) == _key(wanted)))
    if len(alike) > 1:
        raise EvoplayError(f"the column {quoted(wanted)} may be {alike[0]!r} or {alike[1]!r}")
    if not alike:
        raise unknown_name("column", wanted, filter(None, header))
    return alike[0]


def _key(name: str) -> str:
    """Equal for spellings of one column."""
    return re.sub(r"[\s_-]+", "", _folded(name))


def _folded(name: str) -> str:
    """Without letter case, a full stop, or the marks that make text bold or coloured."""
    return _DECORATION.sub("", unicodedata.normalize("NFKC", name)).casefold()


def _by_name(header: list[str], columns: list[list[Any]]) -> dict[str, list[Any]]:
    """Without the columns that have no name, or repeat one."""
    named: dict[str, list[Any]] = {}
    for name, cells in zip(header, columns, strict=False):
        if name:
            named.setdefault(name, cells)
    return named


def _name(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else unicodedata.normalize("NFC", " ".join(str(cell).split()))
    # Our own CSV files put a ' before text that a spreadsheet would run.
    return re.sub(r"^'(?=[-+=@])", "", text)


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise EvoplayError(f"the table is too large: the limit is {MAX_CELLS:,} cells")
