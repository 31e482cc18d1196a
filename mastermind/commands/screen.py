"""Pegs and prompts in a terminal."""

import sys
from collections.abc import Sequence

import typer

from evoplay.cli import notify
from mastermind.rules import Code, Feedback, Turn
from mastermind.text.drawing import paint
from mastermind.text.notation import Alphabet, format_answer

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 20


def pegs(code: Code, alphabet: Alphabet) -> str:
    """Coloured pegs in a terminal. In a pipe or a file, the code as it would be typed."""
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    if not console.color_system or console.no_color or console.legacy_windows:
        return alphabet.format(code)
    width, text = max(map(len, alphabet.names)), Text()
    for color in code:
        fill, ink = paint(color, alphabet)
        text.append(f" {alphabet.names[color]:^{width}} ", style=f"bold {ink} on {fill}")
    with console.capture() as capture:
        console.print(text, end="")
    return capture.get()


def turn_line(number: int, turn: Turn, alphabet: Alphabet, feedback: Feedback) -> str:
    """A numbered line that also reads as one of a history file."""
    keys = ("●" * turn.answer.exact + "○" * turn.answer.misplaced).ljust(len(turn.guess), "·")
    answer = format_answer(turn.answer, feedback)
    return f"{number:>2}. {pegs(turn.guess, alphabet)} --> {answer}  # {keys}"


def sparkline(values: Sequence[float]) -> str:
    shown = min(len(values), _MOST_BARS)
    picked = [values[place * (len(values) - 1) // max(shown - 1, 1)] for place in range(shown)]
    low, span = min(picked), max(picked) - min(picked)
    return "".join(_BARS[round((value - low) / span * 7) if span else 0] for value in picked)


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def refuse(error: Exception, advice: str) -> None:
    notify(f"{str(error)[:1].upper()}{str(error)[1:]}. {advice}")


def ask(prompt: str) -> str | None:
    """What the person types next, or None once they quit or the input ends."""
    while True:
        typer.echo(prompt, nl=False, err=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            typer.echo(err=True)
        typed = line.strip().lstrip("\ufeff")
        if not line or typed.lower() in ("quit", "exit"):
            return None
        if typed:
            return typed
