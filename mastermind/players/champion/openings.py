"""The champion's table of first and second guesses. `python -m mastermind openings` writes it."""

import functools
import json
import re
from importlib import resources
from typing import Any

from evoplay.errors import EvoplayError, quoted
from mastermind.history import History
from mastermind.rules import Answer, Code, Rules, as_code, spelled

FORMAT = 1


def size_key(rules: Rules) -> str:
    return f"{rules.pegs}x{rules.colors}" + ("" if rules.repeats else "-once")


def rules_of_key(key: str) -> Rules:
    if not (size := re.fullmatch(r"([0-9]{1,3})[x×]([0-9]{1,3})(-once)?", key.strip().lower())):
        raise EvoplayError(f"a size is written as 5x8 or 4x10-once, not {quoted(key)}")
    return Rules(int(size[1]), int(size[2]), repeats=not size[3])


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
