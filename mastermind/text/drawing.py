"""Pegs in colour. Each also carries its name, so nothing depends on telling colours apart."""

import colorsys
from collections.abc import Iterable
from html import escape

from mastermind.rules import Code, Feedback, Turn
from mastermind.text.notation import COLOR_NAMES, Alphabet, answer_in_words

_NAMED_FILLS = (
    *("#ffffff", "#222222", "#1b7f3b", "#2563d9", "#f7d417", "#d22f27", "#f58a1f", "#7a4a21"),
    *("#8338b8", "#f7a1c4", "#4fd8e8", "#a0a0a0", "#b4e646", "#16246b", "#0f7c80", "#77770e"),
)
_CELL = "padding:2px 8px;border:0;white-space:nowrap;vertical-align:middle;text-align:left"
_DISC = (
    "display:inline-block;box-sizing:border-box;border:1px solid #777;vertical-align:middle;"
    "print-color-adjust:exact;-webkit-print-color-adjust:exact"  # Or black keys print white.
)


def paint(color: int, alphabet: Alphabet) -> tuple[str, str]:
    """A peg's fill, and black or white for the text on it. A colour's name decides its fill."""
    name = alphabet.names[color].lower()
    index = COLOR_NAMES.index(name) if name in COLOR_NAMES else color
    if index < len(_NAMED_FILLS):
        red, green, blue = bytes.fromhex(_NAMED_FILLS[index][1:])
    else:
        shade = colorsys.hls_to_rgb(index * 0.382 % 1, (0.35, 0.78)[index % 2], 0.55)
        red, green, blue = (round(255 * share) for share in shade)
    light = 0.299 * red + 0.587 * green + 0.114 * blue > 140
    return f"#{red:02x}{green:02x}{blue:02x}", "#000000" if light else "#ffffff"


def code_html(code: Code, alphabet: Alphabet) -> str:
    wide = "padding:0 6px;min-width:5em" if len(max(alphabet.names, key=len)) > 2 else "width:26px"
    pegs = []
    for color in code:
        fill, ink = paint(color, alphabet)
        style = (
            f"{_DISC};{wide};height:26px;margin:1px;border-radius:13px;text-align:center;"
            f"font:600 13px/24px monospace;background:{fill};color:{ink}"
        )
        pegs.append(f'<span style="{style}">{escape(alphabet.names[color])}</span>')
    return "".join(pegs)


def game_html(
    turns: Iterable[Turn], alphabet: Alphabet, first: int = 1, feedback: Feedback = "full"
) -> str:
    """A table of guesses, each with a black key for an exact peg and a white for a misplaced."""
    rows = []
    for number, (guess, answer) in enumerate(turns, first):
        keys = "".join(
            f'<span style="{_DISC};width:11px;height:11px;margin:1px;border-radius:50%;'
            f'background:{fill}"></span>'
            for fill in ["#222"] * answer.exact + ["#fff"] * answer.misplaced
        )
        cells = (number, code_html(guess, alphabet), keys, answer_in_words(answer, feedback))
        rows.append("".join(f'<td style="{_CELL}">{cell}</td>' for cell in cells))
    body = "".join(f'<tr style="background:none">{row}</tr>' for row in rows)
    return f'<table style="border-collapse:collapse;width:auto">{body}</table>'
