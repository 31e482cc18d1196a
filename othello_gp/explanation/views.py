"""An explanation as text for a terminal, and as HTML for a page or a report."""

import re
import textwrap
from collections.abc import Iterator
from html import escape

from othello_gp.drawing.board import board_svg, squares_svg, squares_text
from othello_gp.drawing.words import edgar_note
from othello_gp.explanation.explaining import Explanation, Row
from othello_gp.players.saving import one_line
from othello_gp.rules.squares import ALL

_WIDTH = 80
_BOARDS_A_LINE, _BOARD_WIDTH = 4, 21
_MOST_BOARDS = 4  # Of one term.
_BREAK = re.compile(r"(?<=[(,])(?! )")  # Where a formula without spaces may go on in a new line.
_HEADINGS = ("", "loss", "±", "early", "late")
_CELL = "padding:6px 8px;vertical-align:top;border-top:1px solid #ddd;"
_FIGURE = _CELL + "text-align:right;white-space:nowrap"


def as_text(explanation: Explanation) -> str:
    """The table, what its words mean, and then the boards, in 80 columns."""
    glossary = (f"{word}: {meaning}" for word, meaning in explanation.meanings.items())
    paragraphs = [
        "\n".join(line for each in _introduction(explanation) for line in _wrapped(each)),
        "\n".join(_table(explanation.rows)),
        "\n".join(line for each in glossary for line in _wrapped(each, indent="  ")),
        *_text_boards(explanation),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _wrapped(text: str, width: int = _WIDTH, indent: str = "") -> list[str]:
    return textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False)


def _wrapped_formula(formula: str, width: int) -> list[str]:
    """A tab stands for a break that leaves no space."""
    text = "= " + _BREAK.sub("\t", formula)
    keep_tabs = textwrap.TextWrapper(width, "", "  ", expand_tabs=False, replace_whitespace=False)
    return [line.replace("\t", "") for line in keep_tabs.wrap(text)]


def _introduction(explanation: Explanation) -> list[str]:
    names = [one_line(name) for name in explanation.opponents]
    against = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    moves = "moves {} and {}".format(*explanation.moves) if explanation.moves else "two moves"
    return [
        "The player adds up weight × term for the position after each of its moves, and takes the "
        f"highest sum. Early and late are the weights at {moves}.",
        f"It scores {explanation.score:.3f} in {explanation.games:,} league games against "
        f"{against}. Loss is how much less it scores without the term, with nothing tuned again, "
        f"and ± is the 95% margin of that. {edgar_note(*names)}".strip(),
    ]


def _figures(place: int, row: Row) -> tuple[str, ...]:
    weights = (_weight(each) for each in (row.early, row.late))
    return str(place), f"{row.loss:z.3f}", f"{row.margin:.3f}", *weights


def _weight(value: float) -> str:
    return f"{value:z.0f}" if 100 <= abs(value) < 1e6 else f"{value:z.3g}"


def _table(rows: list[Row]) -> Iterator[str]:
    figures = [_HEADINGS, *(_figures(*each) for each in enumerate(rows, 1))]
    widths = [max(map(len, column)) for column in zip(*figures, strict=True)]
    heading, *starts = ("  ".join(map(str.rjust, each, widths)) + "  " for each in figures)
    room = _WIDTH - len(heading)
    yield f"{heading}term"
    for start, row in zip(starts, rows, strict=True):
        first, *rest = _wrapped(row.words, room) + _wrapped_formula(row.formula, room)
        yield start + first
        yield from (" " * len(start) + line for line in rest)


def _boards(row: Row) -> Iterator[tuple[str, int]]:
    """Each set, with a caption if the term has several."""
    for number, squares in enumerate(row.sets[:_MOST_BOARDS], 1):
        yield (f"set {number} of {len(row.sets)}" if row.sets[1:] else ""), squares


def _position(explanation: Explanation) -> str:
    move = len(explanation.board.moves)
    return f"Each term's squares are shown on this position, after move {move}."


def _text_boards(explanation: Explanation) -> Iterator[str]:
    board = explanation.board
    boards = [
        [f"{place}: {caption}" if caption else f"term {place}", *squares_text(board, squares)]
        for place, row in enumerate(explanation.rows, 1)
        for caption, squares in _boards(row)
    ]
    if not boards:
        return
    key = "X is an own disc, O the opponent's, + an empty square, and a dot is not in the set."
    yield "\n".join(_wrapped(f"{_position(explanation)} {key}"))
    boards.insert(0, ["the position", *squares_text(board, ALL)])
    for start in range(0, len(boards), _BOARDS_A_LINE):
        lines = zip(*boards[start : start + _BOARDS_A_LINE], strict=True)
        yield "\n".join("".join(s.ljust(_BOARD_WIDTH) for s in line).rstrip() for line in lines)


def as_html(explanation: Explanation) -> str:
    """A fragment with its own style. A page can hold any number."""
    headings = "".join(f'<th style="{_FIGURE}">{each}</th>' for each in _HEADINGS)
    headings += "".join(f'<th style="{_CELL}">{each}</th>' for each in ("term", "squares"))
    rows = (_html_row(explanation, *each) for each in enumerate(explanation.rows, 1))
    glossary = "".join(
        f"<div><b>{escape(word)}:</b> {escape(meaning)}</div>"
        for word, meaning in explanation.meanings.items()
    )
    position = f"<p>{_position(explanation)} Own discs are black.</p>{board_svg(explanation.board)}"
    return (
        '<div class="othello-terms" style="max-width:62rem;font:14px/1.4 system-ui,sans-serif;'
        'overflow-wrap:anywhere">'
        + "".join(f"<p>{escape(each)}</p>" for each in _introduction(explanation))
        + '<table style="border-collapse:collapse;font:inherit;text-align:left">'
        f"<thead><tr>{headings}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
        f'<div style="margin-top:1em">{glossary}</div>'
        f"{position if any(row.sets for row in explanation.rows) else ''}</div>"
    )


def _html_row(explanation: Explanation, place: int, row: Row) -> str:
    figures = "".join(
        f'<td style="{_FIGURE}">{each.replace("-", "−")}</td>' for each in _figures(place, row)
    )
    boards = "".join(
        f"<div>{squares_svg(explanation.board, squares)}<div>{caption}</div></div>"
        for caption, squares in _boards(row)
    )
    formula = _BREAK.sub("<wbr>", escape(row.formula))
    return (
        f'<tr>{figures}<td style="{_CELL}min-width:14em">{escape(row.words)}'
        f'<code style="display:block;margin-top:4px;color:#595959">{formula}</code></td>'
        f'<td style="{_CELL}"><div style="display:flex;gap:6px">{boards}</div></td></tr>'
    )
