"""Tables and figures as LaTeX floats that fit a paper. A user's text in them stays text."""

import dataclasses
import functools
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pylatexenc.latexencode import unicode_to_latex

from experiments.plots.lettering import MissingFontWarning, code_point
from experiments.plots.theme import WIDTHS
from experiments.report.blocks import Chart, Table, cell_text, numeric_columns, with_minus

# In points. The first two are the narrowest that LaTeX's own classes give.
_COLUMN, _PAGE = 229, 345
_GAP = 7
_NARROWEST_TEXT, _WIDEST_COLUMN = 56, 120
_BOLD = 1.17  # How much wider it is.

_MOST_LINES = 48  # In one float, which must fit a page.
_MOST_ROWS, _LONGEST_CELL = 200, 400

_WIDEST_PIECE = 54  # Points.

# pylatexenc knows more characters, but their commands need packages that a paper may not load.
_IN_PLAIN_LATEX = re.compile(
    "(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų])[ -~¡-žΑ-ώϑϕϵ–—‘’“”…€⁰-⁹₀-₉←-↔−∂∇∈∏∑√∞≈≠≤≥]"  # noqa: RUF001
)
# pylatexenc leaves the first two as they are. For the rest it takes a font that may be a bitmap.
_SYMBOLS = {
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "×": r"$\times$",
    "÷": r"$\div$",
    "·": r"$\cdot$",
    "→": r"$\to$",
    "←": r"$\gets$",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0306\u030c\u0323", "`'^~uvd", strict=True))


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: list[str]
    bold: set[int]
    numeric: bool
    natural: float
    """The width at which no cell wraps. The heading may."""
    width: float


Band = list[_Column]
"""Columns that stand side by side."""


def figure_float(chart: Chart, inches: float) -> str:
    kind = "figure" if inches < WIDTHS["page"] / 1.5 else "figure*"
    size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
    picture = rf"\includegraphics[{size}]{{figures/{chart.name}.pdf}}"
    caption = rf"\caption{{{escape(chart.caption)}}}\label{{fig:{chart.name}}}"
    lines = [rf"\begin{{{kind}}}[tp]", r"\centering", picture, caption, rf"\end{{{kind}}}"]
    return "\n".join(["% Needs the graphicx package.", *lines, ""])


def table_floats(table: Table, inches: float) -> str:
    """Text wraps, columns that still do not fit go below, and a long table is continued."""
    room = {WIDTHS["column"]: _COLUMN, WIDTHS["page"]: _PAGE}.get(inches, 72 * inches)
    caption = escape(table.caption)
    if len(table.frame) > _MOST_ROWS:
        caption += f" The first {_MOST_ROWS} of {len(table.frame):,} rows."
    bands = _bands(list(_columns(table)), room)
    kind = "table*" if max(map(_width_of, bands)) > _COLUMN else "table"
    lines = ["% Needs the booktabs package. Inside a float of your own, this is the table alone."]
    for place, tabulars in enumerate(_pages(bands)):
        label = rf"\caption{{{caption}}}\label{{tab:{table.name}}}"
        heading = r"\tablename~\thetable, continued.\par" if place else label
        lines += [
            rf"\par\ifinner\begingroup\let\endresults\endgroup\else\begin{{{kind}}}[tp]",
            rf"\def\endresults{{\end{{{kind}}}}}\centering",
            rf"{heading}\smallskip\fi",
            rf"\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{_GAP / 2}pt}}%",
            r"\begin{tabular}{@{}l@{}}",
            "\\\\ \\addlinespace\n".join(tabulars),
            r"\end{tabular}\par\endresults",
        ]
    return "\n".join([*lines, ""])


def _columns(table: Table) -> Iterator[_Column]:
    """Each as narrow as it can be: text wraps, and an interval stands below its value."""
    frame = table.frame.head(_MOST_ROWS)
    for place, figures in enumerate(numeric_columns(frame)):
        name = str(frame.columns[place])
        cells = [with_minus(" ".join(cell_text(each).split())) for each in frame.iloc[:, place]]
        cells = [c if len(c) <= _LONGEST_CELL else c[:_LONGEST_CELL] + "…" for c in cells]
        bold = {row for row, column in table.marked if column == place}
        scale = _BOLD if bold else 1
        words = [points(piece) for word in name.split() for piece in pieces(word)]
        heading = max([*words, min(points(name) / 2.5, _NARROWEST_TEXT)])
        natural = max([heading, *(scale * points(each) for each in cells)])
        stacked = max([heading, *(scale * points(line) for c in cells for line in _stacked(c))])
        numeric = figures and stacked <= _WIDEST_COLUMN
        wrapped = min(natural, scale * _NARROWEST_TEXT + natural / 30, _WIDEST_COLUMN)
        yield _Column(name, cells, bold, numeric, natural, stacked if numeric else wrapped)


def _stacked(cell: str) -> list[str]:
    return cell.replace(" [", "\n[").split("\n")


def _bands(columns: Sequence[_Column], room: float) -> list[Band]:
    """As few as fit, about equally wide. Each starts with the first column."""
    first, *others = columns
    first = dataclasses.replace(first, width=min(first.width, max(0.3 * room, _NARROWEST_TEXT)))

    def packed(limit: float) -> list[Band]:
        bands = [[first]]
        for column in others:
            if len(bands[-1]) > 1 and _width_of([*bands[-1], column]) > limit:
                bands.append([first])
            bands[-1].append(column)
        return bands

    choices = (packed(room * tenths / 10) for tenths in range(5, 11))
    return [_widened(band, room) for band in min(choices, key=len)]


def _widened(band: Band, room: float) -> Band:
    """Use spare room first to put intervals beside their values, and then to widen the text."""
    beside = [dataclasses.replace(c, width=c.natural) if c.numeric else c for c in band]
    band = beside if _width_of(beside) <= room else band
    wanted = [0 if each.numeric else each.natural - each.width for each in band]
    share = min(1, max(0, room - _width_of(band)) / sum(wanted)) if any(wanted) else 0
    pairs = zip(band, wanted, strict=True)
    return [dataclasses.replace(each, width=each.width + share * more) for each, more in pairs]


def _width_of(band: Band) -> float:
    return sum(each.width for each in band) + _GAP * (len(band) - 1)


def _pages(bands: Sequence[Band]) -> Iterator[list[str]]:
    """The tabulars of each float."""
    page: list[str] = []
    used = 0
    for band in bands:
        head = 2 + max(_lines(each, each.heading) for each in band)
        heights = [max(_lines(c, c.cells[row]) for c in band) for row in range(len(band[0].cells))]
        if page and used + head + sum(heights) > _MOST_LINES:
            yield page
            page, used = [], 0
        start, used = 0, used + head
        for row, height in enumerate(heights):
            if used + height > _MOST_LINES and row > start:
                yield [_tabular(band, range(start, row))]
                start, used = row, head
            used += height
        page.append(_tabular(band, range(start, len(heights))))
    yield page


def _lines(column: _Column, text: str) -> int:
    if points(text) <= column.width + 0.01:
        return 1 + (column.numeric and column.width < column.natural)
    return math.ceil(1.15 * points(text) / column.width)


def _tabular(band: Band, rows: range) -> str:
    sides = "".join("r" if each.numeric else "l" for each in band)
    head = _row([_boxed(each, each.heading, "b") for each in band])
    body = [_row([_cell(each, row) for each in band]) for row in rows]
    opening = [rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}"])


def _cell(column: _Column, row: int) -> str:
    text, bold = column.cells[row], row in column.bold
    if column.numeric and column.width < column.natural and " [" in text:
        lines = r"\\{}".join(map(escape, _stacked(text)))
        cell = rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"
    else:
        cell = _boxed(column, text, "t", _BOLD if bold else 1)
    return rf"\textbf{{{cell}}}" if bold else cell


def _boxed(column: _Column, text: str, anchor: str, scale: float = 1) -> str:
    if scale * points(text) <= column.width + 0.01:
        return escape(text)
    side = "raggedleft" if column.numeric else "raggedright"
    return rf"\parbox[{anchor}]{{{column.width:.1f}pt}}{{\{side}\strut {escape(text)}\strut}}"


def _row(cells: Sequence[str]) -> str:
    line = " & ".join(cells)
    # After a line's end, LaTeX would take [ or * for an argument of it.
    return f"{'{}' if line.startswith(('[', '*')) else ''}{line} \\\\"


def escape(text: str) -> str:
    """Text for pdflatex, with places where a long word may break."""
    words = unicodedata.normalize("NFC", with_minus(text)).split()
    missing = dict.fromkeys(each for word in words for each in word if not _symbol(each))
    if missing:
        warnings.warn(
            f"LaTeX's own fonts lack {''.join(missing)!r}, so pdflatex prints code points. "
            "XeLaTeX and LuaLaTeX print the text, given a font that has it (Noto Sans CJK for "
            "Chinese, Japanese and Korean).",
            MissingFontWarning,
            stacklevel=1,
        )
    return " ".join(r"\allowbreak{}".join(map(_escaped, pieces(word))) for word in words)


def _escaped(piece: str) -> str:
    symbols = (
        _symbol(each) or rf"\ifdefined\Umathcode {each}\else{{{code_point(each)}}}\fi{{}}"
        if each.isprintable()
        else f"{{{code_point(each)}}}"
        for each in piece
    )
    # Two hyphens that were typed are no dash.
    return "".join(symbols) if "--" not in piece else "{}".join(symbols)


@functools.cache
def _symbol(character: str) -> str | None:
    """None if pdflatex cannot print it."""
    if not _IN_PLAIN_LATEX.match(character):
        *letter, mark = list(unicodedata.normalize("NFD", character))  # ệ is ẹ with a circumflex.
        inner = letter and _symbol(unicodedata.normalize("NFC", "".join(letter)))
        return rf"\{_ACCENTS[mark]}{{{inner}}}" if inner and mark in _ACCENTS else None
    text = unicode_to_latex(character, unknown_char_policy="ignore", unknown_char_warning=False)
    return _SYMBOLS.get(character) or text or None


def pieces(word: str) -> Iterator[str]:
    """The parts of a word between which a line may end. Each fits the narrowest column."""
    if points(word) <= _WIDEST_PIECE:
        yield word
        return
    for part in re.findall(r"[^-_=/(]*[-_=/(]+|.+", word):
        piece = ""
        for character in part:
            if points(piece + character) > _WIDEST_PIECE:
                yield piece
                piece = ""
            piece += character
        yield piece


def points(text: str) -> float:
    """No less than the width in Computer Modern at 8 pt, which is wider than most fonts."""
    return 8 * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character.isascii() and character.isprintable():
        widths = {".,:;[]il!'|": 0.3, " -fj": 0.36, "()trs": 0.42, "MW": 1.1, 'mw%&#+=<>@"': 0.9}
        other = 0.84 if character.isupper() else 0.54 if character.isdigit() else 0.6
        return next((ems for group, ems in widths.items() if character in group), other)
    if character.isprintable() and _symbol(character):
        return 1.3 if character == "…" else 1.1 * len(unicodedata.normalize("NFKC", character))
    return 5.6  # A code point.
