"""CSV: a column of transcripts, and other columns that become tags."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from evoplay.errors import quoted
from othello_gp.errors import NotationError
from othello_gp.formats.entries import Entry, broken, is_ruler, tagged_game, take_start
from othello_gp.formats.lines import LONE_SQUARE, has_position, read_line
from othello_gp.rules.board import Game
from othello_gp.rules.notation import SCORED_MOVES

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 50, 100_000
_LINE = re.compile(r"[^\n]*+\n?")
# Two squares or more, with nothing between them but passes, move numbers and marks.
_TRANSCRIPT = re.compile(
    r"(?:[-xo*]{64} [xo*];)?(?:[\W\d]*+(?:[a-h][1-8]|pass|pa|ps)){2,}+[\W\d]*+", re.IGNORECASE
)
_MOVES_HEADING = re.compile("move|transcript|kifu|record|sequence", re.IGNORECASE)
_PLAYER_HEADING = re.compile(r"(?:player.?)?(black|white)(?:.?player)?(?:.?name)?", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    headings: list[str]
    column: int
    first_line: int


def layout_of(text: str, *, named_csv: bool) -> Layout | None:
    """None if the text is no table. Without a header, only a file's name can say that it is one."""
    sample = text[:_SAMPLE_CHARACTERS]
    found = [layout for each in _SEPARATORS if (layout := _layout(sample, each, named_csv))]
    return max(found, key=lambda layout: len(layout.headings), default=None)


def _layout(sample: str, separator: str, named_csv: bool) -> Layout | None:
    rows = [(line, row) for line, row in islice(_rows(sample, separator), _SAMPLE_ROWS) if row]
    games = [(line, row) for line, row in rows if any(map(_is_transcript, row))]
    if not games or (width := len(games[0][1])) < 2:
        return None
    first_line, games = games[0][0], [(line, row) for line, row in games if len(row) > 1]
    above = [
        (line, row) for line, row in rows if line < first_line and _is_header(row, games[0][1])
    ]
    # A row of numbers and names whose game is broken may stand between the header and the first.
    named = [each for each in above if any(map(_MOVES_HEADING.search, each[1]))]
    if not (above or named_csv):
        return None
    headings = [""] * width
    if above:
        header_line, headings = (named or above)[-1]
        first_line = header_line + 1
    lengths = Counter[int]()
    for _, row in games:
        lengths.update({n: len(cell) for n, cell in enumerate(row) if _is_transcript(cell)})
    if len(lengths) > 1 and not above:
        return None  # The separators stand between the moves.
    headings = [each.strip() or f"column {n}" for n, each in enumerate(headings, 1)]
    return Layout(separator, headings, _column(lengths, headings), first_line)


def _is_transcript(cell: str) -> bool:
    return bool(_TRANSCRIPT.fullmatch(cell)) and not SCORED_MOVES.match(cell)


def _is_header(row: list[str], game: list[str]) -> bool:
    """A row with a position, or with a square above the moves of `game`, is a game too."""
    if any(map(has_position, row)):
        return False
    pairs = zip(row, game, strict=False)
    if any(LONE_SQUARE.search(cell) and _is_transcript(below) for cell, below in pairs):
        return False
    return sum(bool(cell.strip()) for cell in row) >= 2 and len(row) >= len(game) - 1


def _column(lengths: Counter[int], headings: list[str]) -> int:
    """The longest transcripts are the games, where another column has only their openings."""
    (column, longest), *others = lengths.most_common()
    for rival, length in others:
        if 2 * length > longest and max(column, rival) < len(headings):
            pair = (column, rival)
            named = [each for each in pair if _MOVES_HEADING.search(headings[each])]
            if len(named) != 1:
                both = " and ".join(quoted(headings[each]) for each in sorted(pair))
                raise NotationError(f"the columns {both} both hold games; keep only one")
            column = named[0]
    return column


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row that is not empty, with its line. One with a stray quotation mark is None."""
    place, number = 0, 1
    while place < len(text):
        ends: list[int] = []
        reader = csv.reader(
            _lines(text, place, ends), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            for row in reader:
                content = "".join(row).strip()
                if content and not (row[0].startswith(("# ", "```")) or is_ruler(content)):
                    yield number, row
                place, number = ends[-1], number + len(ends)
                ends.clear()
            return
        except csv.Error:  # Go on at the next line, so that a stray mark spoils only this row.
            yield number, None
            place, number = ends[0], number + 1


def _lines(text: str, start: int, ends: list[int]) -> Iterator[str]:
    for line in _LINE.finditer(text, start):
        ends.append(line.end())
        yield line[0].rstrip(" \n") + "\n"


def entries(text: str, layout: Layout) -> Iterator[Entry]:
    for line, row in _rows(text, layout.separator):
        if line < layout.first_line:
            continue
        if row is None:
            yield broken(line, "a quotation mark is misplaced, or a cell is too long")
        elif [cell.strip() for cell in row] != layout.headings:
            yield Entry(line, partial(_read, row, layout))


def _read(row: list[str], layout: Layout) -> Game:
    moves = row[layout.column].strip() if layout.column < len(row) else ""
    if any(map(str.strip, row[max(len(layout.headings), layout.column + 1) :])):
        raise NotationError(
            f"it has {len(row)} cells, and the table {len(layout.headings)} columns"
        )
    tags = {}
    for column, (heading, cell) in enumerate(zip(layout.headings, row, strict=False)):
        if column == layout.column or not (cell := cell.strip()):
            continue
        player = _PLAYER_HEADING.fullmatch(heading)
        tags[player[1] if player else heading] = cell
    start = take_start(tags, lambda: read_line(moves).board)
    game = read_line(f"{start.to_text()};{moves}" if start else moves)
    return tagged_game(game.board, {**game.tags, **tags})
