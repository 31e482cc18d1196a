"""A game as a piece of HTML in which the reader steps through the moves."""

import json
from html import escape

from othello_gp.drawing.board import CIRCLES, LAST_MOVE_RING, board_svg, marks, status
from othello_gp.drawing.words import captions, edgar_note, positions
from othello_gp.rules.game import UNKNOWN, Game

# Handlers in attributes need no ids and no globals, so they work in a notebook as in a page, and
# for any number of games. Where scripts are off, the final position stays in view.
_SHOW = f"""
const [marks, caption] = JSON.parse(this.dataset.steps)[this.querySelector('input').value];
this.querySelector('output').textContent = caption;
this.querySelector('svg').setAttribute('aria-label', caption);
this.querySelectorAll('circle').forEach((circle, square) => {{
  const mark = marks[square], [radius, fill] = {json.dumps(CIRCLES)}[mark.toLowerCase()];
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
