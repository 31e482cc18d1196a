"""A position as SVG or terminal text, and a game as HTML in which the reader steps through it."""

import json
from collections.abc import Mapping
from html import escape

from rich.text import Text

from othello_gp.drawing.svg import label, picture
from othello_gp.drawing.words import captions, edgar_note, positions
from othello_gp.rules.board import UNKNOWN, Board, Game
from othello_gp.rules.squares import READING_ORDER, names_of

_CELL, _MARGIN = 40, 20
_SIDE = 8 * _CELL
_SMALL_CELL = 14

# What a square shows, by its mark: a circle's radius and fill. A capital is the last move.
_CIRCLES = {
    "x": (16, "#111"),
    "o": (16, "#fafafa"),
    "*": (4, "#1b5e3c"),
    "-": (0, "none"),
}
LAST_MOVE_RING = "#f0a202"

_LETTERS = {"x": ("X", "bold #000000"), "o": ("O", "bold #ffffff"), "*": ("*", "#ffff87")}


def marks(board: Board) -> str:
    """From a1 to h8: x for Black, o for White, * for a legal move, in capitals for the last one."""
    shown = dict(zip(READING_ORDER, board.to_text().lower(), strict=False))
    shown |= dict.fromkeys(board.legal_moves(), "*")
    shown |= {square: shown[square].upper() for square in board.moves[-1:]}
    return "".join(shown.values())


def status(board: Board) -> str:
    """The score, and whose turn it is or who has won."""
    score = "Black {}, White {}.".format(*board.discs)
    if board.to_move:
        return f"{score} {board.to_move.title()} to move."
    return f"{score} {board.winner.title()} wins." if board.winner else f"{score} A draw."


def board_svg(board: Board, scores: Mapping[str, float] | None = None) -> str:
    """Draw a board, with its legal moves and its last move.

    Args:
        board: The position.
        scores: Numbers to write on squares, such as a player's `scores(board)`.

    Returns:
        The text of an SVG picture.
    """
    scores = scores or {}
    shapes = _empty_board()
    for index, (square, mark) in enumerate(zip(READING_ORDER, marks(board), strict=True)):
        x, y = _centre(index % 8), _centre(index // 8)
        radius, fill = _CIRCLES["-" if square in scores else mark.lower()]
        ring = f' stroke="{LAST_MOVE_RING}"' if mark.isupper() else ""
        shapes.append(f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}"{ring}/>')
        if square in scores:
            shapes.append(label(x, y, short_score(scores[square]), "#fff"))
    size = _MARGIN + _SIDE + 2
    return picture(size, size, status(board), ['<g stroke-width="3">', *shapes, "</g>"])


def board_text(board: Board) -> Text:
    """The board for a terminal. Its letters tell the sides apart where there is no colour."""
    text, shown = Text("   " + "  ".join("abcdefgh")), marks(board)
    for row in range(8):
        text.append(f"\n{row + 1} ")
        for mark in shown[8 * row : 8 * row + 8]:
            letter, style = _LETTERS.get(mark.lower(), (".", "#005f00"))
            text.append(f"[{letter}]" if mark.isupper() else f" {letter} ", f"{style} on #00875f")
    return text


def squares_text(board: Board, squares: int) -> list[str]:
    """Eight lines that show only these squares: X, O, or + if empty. The others are dots."""
    chosen, discs = names_of(squares), board.to_text().replace("-", "+")
    shown = [disc if at in chosen else "." for at, disc in zip(READING_ORDER, discs, strict=False)]
    return [" ".join(shown[start : start + 8]) for start in range(0, 64, 8)]


def squares_svg(board: Board, squares: int) -> str:
    """A small board on which these squares are green, with their discs. The others are blank."""
    size, shapes = _SMALL_CELL, []
    for row, line in enumerate(squares_text(board, squares)):
        for column, mark in enumerate(line.lower().split()):
            x, y = column * size + 1, row * size + 1
            if mark != ".":
                shapes.append(f'<path d="M{x} {y}h{size}v{size}h-{size}z" fill="#2e8b57"/>')
            if mark in "xo":
                centre = f'cx="{x + size // 2}" cy="{y + size // 2}"'
                shapes.append(f'<circle {centre} r="5" fill="{_CIRCLES[mark][1]}"/>')
    grid = "".join(f"M{at} 1v{8 * size}M1 {at}h{8 * size}" for at in range(1, 9 * size, size))
    shapes.append(f'<path d="{grid}" stroke="#bbb" stroke-width="1"/>')
    description = " ".join(sorted(names_of(squares))) or "No squares"
    return picture(8 * size + 2, 8 * size + 2, description, shapes, shrinks=False)


def _empty_board() -> list[str]:
    edges = range(_MARGIN, _MARGIN + _SIDE + 1, _CELL)
    grid = "".join(f"M{at} {_MARGIN}v{_SIDE}M{_MARGIN} {at}h{_SIDE}" for at in edges)
    return [
        f'<rect x="{_MARGIN}" y="{_MARGIN}" width="{_SIDE}" height="{_SIDE}" fill="#2e8b57"/>',
        f'<path d="{grid}" stroke="#17492f" stroke-width="1"/>',
        *(label(_centre(n), _MARGIN / 2, column) for n, column in enumerate("abcdefgh")),
        *(label(_MARGIN / 2, _centre(n), row) for n, row in enumerate("12345678")),
    ]


def _centre(line: int) -> int:
    return _MARGIN + line * _CELL + _CELL // 2


def short_score(score: float) -> str:
    """As many digits as fit on a square."""
    forms = [f"{score:.{digits}g}".replace("e+0", "e").replace("e-0", "e-") for digits in (4, 3, 2)]
    return next((form for form in forms if len(form) <= 5), f"{score:.0e}".replace("e+", "e"))


# Handlers in attributes need no ids and no globals, so they work in a notebook as in a page, and
# for any number of games. Where scripts are off, the final position stays in view.
_SHOW = f"""
const [marks, caption] = JSON.parse(this.dataset.steps)[this.querySelector('input').value];
this.querySelector('output').textContent = caption;
this.querySelector('svg').setAttribute('aria-label', caption);
this.querySelectorAll('circle').forEach((circle, square) => {{
  const mark = marks[square], [radius, fill] = {json.dumps(_CIRCLES)}[mark.toLowerCase()];
  circle.setAttribute('r', radius);
  circle.setAttribute('fill', fill);
  circle.setAttribute('stroke', mark === mark.toLowerCase() ? 'none' : '{LAST_MOVE_RING}');
}});"""
_STEP = """
const slider = this.querySelector('input');
slider.value = Number(slider.value) + Number(event.target.dataset.step || 0);
this.oninput();"""
_BUTTONS = [("Start", -64), ("Back", -1), ("Next", 1), ("End", 64)]


def game_html(game: Game) -> str:
    """Draw a game, with a slider and buttons that step through its moves.

    Args:
        game: One from `play_game` or `read_games`. Its players' names stay plain text.

    Returns:
        A fragment of HTML with its own style and script. It works offline, and a page can hold
        any number.
    """
    boards = positions(game.board)
    steps = [
        (marks(board), f"{caption}\n{status(board)}")
        for board, caption in zip(boards, captions(boards), strict=True)
    ]
    buttons = "".join(
        f'<button type="button" style="flex:1" data-step="{step}">{name}</button>'
        for name, step in _BUTTONS
    )
    names = {"Black": game.black, "White": game.white}
    lines = [
        *(f"{side}: {name}" for side, name in names.items() if name not in ("", UNKNOWN)),
        edgar_note(*names.values()),
    ]
    players = "".join(f"<div>{escape(line)}</div>" for line in lines if line)
    last = len(steps) - 1
    return (
        '<div class="othello-game tex2jax_ignore mathjax_ignore" style="display:inline-block;'
        "vertical-align:top;width:342px;max-width:100%;margin:0 16px 16px 0;"
        'font:14px/1.4 system-ui,sans-serif;overflow-wrap:anywhere" '
        f'data-steps="{escape(json.dumps(steps))}" '
        f'oninput="{escape(_SHOW)}" onclick="{escape(_STEP)}">'
        f"{players}{board_svg(game.board)}"
        f'<input type="range" min="0" max="{last}" value="{last}" aria-label="Move" '
        'autocomplete="off" style="display:block;width:100%;margin:4px 0">'
        f'<div style="display:flex;gap:4px">{buttons}</div>'
        f'<output style="display:block;white-space:pre-line">{steps[-1][1]}</output>'
        f'<code style="font-size:11px">{game.transcript}</code></div>'
    )
