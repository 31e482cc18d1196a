"""The champion's table of first and second guesses. `python -m mastermind openings` writes it."""

import functools
import json
from importlib import resources
from typing import Any

from mastermind.history import History
from mastermind.rules import Answer, Code, Rules, as_code, spelled

FORMAT = 1


def size_key(rules: Rules) -> str:
    return f"{rules.pegs}x{rules.colors}" + ("" if rules.repeats else "-once")


def answer_key(answer: Answer) -> str:
    return f"{answer.exact},{answer.misplaced}"


@functools.cache
def shipped_table() -> dict[str, Any]:
    text = resources.files(__package__).joinpath("openings.json").read_text(encoding="utf-8")
    sizes: dict[str, Any] = json.loads(text)["sizes"]
    return sizes


def opening_for(history: History) -> Code | None:
    """The table's guess, if the game is still in the table."""
    entry = shipped_table().get(size_key(history.rules))
    if entry is None or len(history) > 1:
        return None
    if not history:
        return as_code(entry["first"])
    guess, answer = history.turns[0]
    second = entry["second"].get(answer_key(answer))
    return as_code(second) if second and spelled(guess) == entry["first"] else None
