"""Other people's players: the Othello League's `.player` networks, and 8×8 tables of weights."""

import csv
import math
import re

import numpy as np

from evoplay.errors import EvoplayError, quoted
from othello_gp.engine.networks import MAX_SQUARES
from othello_gp.engine.program import Floats
from othello_gp.networks.network import MAX_LOOKUPS, Network, Shape
from othello_gp.rules.squares import READING_ORDER, index_of

MAX_LEAGUE_BYTES = 128_000_000
MAX_CSV_BYTES = 100_000

_SQUARES = [index_of(name) for name in READING_ORDER]
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_BRACES_AND_MINUS = str.maketrans("{}−", "  -")
_SEPARATORS = ";\t|, "
_PLACES = {str(place) for place in range(65)}
_LIKE_A_NETWORK = re.compile(r"\s*+[1-9]\d*+\s++(?:1[0-2]|[1-9])\s++[1-9]\d*+\s++\d++\s")
_LIKE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_league_player(text: str) -> Network:
    """A network, or the 64 weights of the squares."""
    try:
        return read_league_network(text)
    except EvoplayError as error:
        if len(text) > MAX_CSV_BYTES or len(_NUMBER.findall(text)) != len(_SQUARES):
            raise
        plain = text.translate(_BRACES_AND_MINUS)
        if _LIKE_A_NETWORK.match(plain):
            advice = "if its 64 numbers are the squares' weights, end its name in .csv"
            raise EvoplayError(f"{error}; {advice}") from None
    return read_square_weights(plain)


def read_league_network(text: str) -> Network:
    """The count of tuples; then for each its length, its count of images, those, and its table."""
    numbers, images, tables = _Numbers(text), [], []
    count = numbers.whole("the count of tuples", 1, MAX_LOOKUPS)
    for number in range(1, count + 1):
        length = numbers.whole(f"the length of tuple {number}", 1, MAX_SQUARES)
        copies = numbers.whole(f"the count of images of tuple {number}", 1, MAX_LOOKUPS)
        images.append(tuple(numbers.image(number, length) for _ in range(copies)))
        tables.append(numbers.weights(number, 3**length))
        if sum(map(len, images)) > MAX_LOOKUPS:
            raise EvoplayError(f"it has too many images: the limit is {MAX_LOOKUPS:,}")
    numbers.check_end(count)
    return Network(tuple(images), np.concatenate(tables)[None]).rounded()


class _Numbers:
    """A file's words, taken from the front."""

    def __init__(self, text: str) -> None:
        self._text = text.translate(_BRACES_AND_MINUS)
        self._at = 0

    def whole(self, what: str, least: int, most: int) -> int:
        start, [word] = self._at, self._take(1, what)
        value = _number(word)
        if not (least <= value <= most and value.is_integer()):
            raise self._wrong(start, word, f"{what} must be from {least} to {most:,}")
        return int(value)

    def image(self, number: int, length: int) -> Shape:
        what = f"a square of tuple {number}"
        return tuple(_SQUARES[self.whole(what, 0, 63)] for _ in range(length))

    def weights(self, number: int, count: int) -> Floats:
        start, words = self._at, self._take(count, f"the {count:,} weights of tuple {number}")
        try:
            values = np.array(words, np.float64)
        except ValueError:
            values = np.array([_number(word) for word in words])
        if not (finite := np.isfinite(values)).all():
            problem = f"a weight of tuple {number} must be a number such as -1.5"
            raise self._wrong(start, words[finite.argmin()], problem)
        return values

    def check_end(self, count: int) -> None:
        if rest := self._text[self._at :].split(maxsplit=1):
            raise self._wrong(self._at, rest[0], f"it must end after its {count:,} tuples")

    def _take(self, count: int, what: str) -> list[str]:
        # Not split all at once: a file of the wrong kind is refused at its first word.
        found = re.compile(rf"(?:\s*+\S++){{{count}}}+").match(self._text, self._at)
        if not found:
            raise EvoplayError(f"it is cut short, at {what}" if self._at else "it is empty")
        self._at = found.end()
        return found[0].split()

    def _wrong(self, start: int, word: str, problem: str) -> EvoplayError:
        line = self._text.count("\n", 0, self._text.find(word, start)) + 1
        return EvoplayError(f"{problem}, but line {line:,} has {quoted(word)}")


def _number(word: str) -> float:
    """NaN for anything else."""
    return float(word) if len(word) < 400 and _NUMBER.fullmatch(word) else math.nan


Row = tuple[int, list[str]]
"""A line's number, and its cells."""


def read_square_weights(text: str) -> Network:
    """Eight rows of eight weights, a1 first. A title and the board's coordinates may be there."""
    separator = _separator(text)
    rows, heading = _in_eights(_rows(text, separator)), []
    while rows and (_numbers_in(rows[:1]) < 4 or _is_numbered_heading(rows)):
        heading = [cell.lower() for cell in rows.pop(0)[1][-8:]]
    while rows and not _numbers_in(rows[-1:]):
        rows.pop()
    rows = _without_labels(rows)
    weights = np.array([_weights(row) for row in rows])
    if len(weights) != 8:
        raise EvoplayError(f"it must have 8 rows of 8 weights, and has {len(weights)} rows")
    _check_thousands(rows, separator)
    if sorted(heading) == list("abcdefgh"):
        weights = weights[:, np.argsort(heading)]
    images = tuple(((square,),) for square in _SQUARES)
    return Network(images, np.outer(weights, [-1, 0, 1]).reshape(1, -1)).rounded()


def _separator(text: str) -> str:
    """The one that gives the most numbers. But in a column of 64, a comma is a decimal comma."""
    column = [row[0] for _, row in _rows(text, ";") if len(row) == 1 and _NUMBER.match(row[0])]
    is_numbered = len({cell.partition(",")[0] for cell in column} & _PLACES) == 64  # As in "0,100".
    if len(column) == 64 and not is_numbered and not any(map(math.isnan, map(_weight, column))):
        return ";"
    return max(_SEPARATORS, key=lambda each: _numbers_in(_rows(text, each)))


def _rows(text: str, separator: str) -> list[Row]:
    """Without comments, empty rows and empty margins."""
    rows = []
    for number, line in enumerate(text.replace("−", "-").split("\n"), 1):
        [cells] = csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)
        cells = [cell.strip() for cell in cells]
        filled = [place for place, cell in enumerate(cells) if cell]
        if filled and not cells[filled[0]].startswith("#"):
            rows.append((number, cells[filled[0] : filled[-1] + 1]))
    return rows


def _in_eights(rows: list[Row]) -> list[Row]:
    """The 64 weights may also be one row, or one column under any title."""
    if not _numbers_in(rows[:-64]):
        rows = rows[-64:]
    cells = [cell for _, row in rows for cell in row]
    if len(cells) != 64 or len(rows) not in (1, 64):
        return rows
    return [(rows[at % len(rows)][0], cells[at : at + 8]) for at in range(0, 64, 8)]


def _weight(cell: str) -> float:
    return _number(cell.replace(",", "."))


def _numbers_in(rows: list[Row]) -> int:
    return sum(not math.isnan(_weight(cell)) for _, cells in rows for cell in cells)


def _is_numbered_heading(rows: list[Row]) -> bool:
    return len(rows) > 8 and "".join(rows[0][1]) in ("01234567", "12345678")


def _without_labels(rows: list[Row]) -> list[Row]:
    """If the rows begin with their numbers, they are put in that order."""
    labels = "".join(sorted(cells[0] for _, cells in rows if len(cells) == 9))
    if len(rows) != 8 or labels not in ("01234567", "12345678"):
        return rows
    return [(line, cells[1:]) for line, cells in sorted(rows, key=lambda row: row[1][0])]


def _weights(row: Row) -> list[float]:
    line, cells = row
    if len(cells) != 8:
        raise EvoplayError(f"it must have 8 rows of 8 weights, and line {line} has {len(cells)}")
    for cell in cells:
        if not math.isfinite(_weight(cell)):
            raise EvoplayError(f"line {line} has {quoted(cell)} where a weight should be")
    return [_weight(cell) for cell in cells]


def _check_thousands(rows: list[Row], separator: str) -> None:
    """Refuse a table in which 1,792 may be either a whole number or a fraction."""
    cells = [(line, cell) for line, row in rows for cell in row]
    marked = [(line, cell) for line, cell in cells if "," in cell]
    if not marked or not all(_LIKE_THOUSANDS.fullmatch(cell) for _, cell in marked):
        return
    # Decimal commas are usual between semicolons, unless other cells look unlike them.
    if separator != ";" or any(re.search(r"\.|^[-+]?\d{3}$", cell) for _, cell in cells):
        line, cell = marked[0]
        whole, fraction = cell.replace(",", ""), cell.replace(",", ".")
        raise EvoplayError(
            f"line {line} has {quoted(cell)}, which may be {whole} or {fraction}; write the "
            "weights without thousands separators, or with four decimals"
        )
