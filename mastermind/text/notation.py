"""Codes and answers as people type them. Which alphabet applies is always chosen, never guessed."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass

from evoplay.errors import EvoplayError, quoted
from mastermind.answers import plain
from mastermind.rules import (
    MAX_PEGS,
    SYMBOLS,
    Answer,
    Code,
    CodeError,
    Feedback,
    Rules,
    Turn,
    false_turns,
)

# The demonstration's eight, in its order, and eight more.
COLOR_NAMES = (
    *("white", "black", "green", "blue", "yellow", "red", "orange", "brown"),
    *("purple", "pink", "cyan", "grey", "lime", "navy", "teal", "olive"),
)

_SEPARATORS = re.compile(r"[\s,;|/()\[\]\"'“”‘’-]+")  # noqa: RUF001


@dataclass(frozen=True)
class Alphabet:
    """The names of a game's colours, in order."""

    names: tuple[str, ...]
    option: str = "--alphabet"
    """What chooses another alphabet, for messages. Empty where nothing does."""

    @classmethod
    def of(cls, rules: Rules, choice: str = "digits") -> Alphabet:
        """`choice` is as for `named`, and must have a name for each colour of the rules."""
        names = cls.named(choice).names
        if len(names) < rules.colors:
            raise EvoplayError(
                f"the alphabet {quoted(choice)} has {len(names)} names, "
                f"too few for {rules.colors} colours"
            )
        return cls(names[: rules.colors])

    @classmethod
    def named(cls, choice: str) -> Alphabet:
        """digits, letters, colors, a range such as 1-6 or A-F, or a list such as R,G,B."""
        names = _KNOWN.get(plain(choice)) or _range(choice.strip()) or _listed(choice)
        if len(names) < 2 or len({name.lower() for name in names}) < len(names):
            raise EvoplayError(
                f"{quoted(choice)} is not an alphabet: give digits, letters, colors, a range "
                f"such as 1-6 or A-F, or different names with commas, such as R,G,B,Y"
            )
        return cls(names[: len(SYMBOLS)])

    @staticmethod
    def is_open_ended(choice: str) -> bool:
        """Whether the alphabet serves any number of colours, unlike a range or a list."""
        return plain(choice) in _KNOWN

    def format(self, code: Code) -> str:
        joint = "" if all(len(name) == 1 for name in self.names) else " "
        return joint.join(self.names[color] for color in code)

    def parse(self, text: str) -> Code:
        """Read symbols run together, or names and numbers with anything usual between them."""
        colors = {plain(name): color for color, name in enumerate(self.names)}
        if self.names[0] == "0":
            colors |= {str(color): color for color in range(len(self.names))}
        words = words_in(plain(text).removesuffix(".0"))
        if len(words) == 1 and words[0] not in (plain(name) for name in self.names):
            words = words if words[0].isalpha() and len(self.names[0]) > 1 else list(words[0])
        if not 1 <= len(words) <= MAX_PEGS:
            raise CodeError(f"{quoted(text)} is not a code of 1 to {MAX_PEGS} pegs")
        for word in words:
            if word not in colors:
                raise CodeError(f"{quoted(word)} in {quoted(text)} is not {self._hint(word)}")
        return tuple(colors[word] for word in words)

    def parse_for(self, rules: Rules, text: str, *, any_repeats: bool = False) -> Code:
        code = self.parse(text)
        if len(code) != rules.pegs:
            raise CodeError(f"{quoted(text)} has {len(code)} pegs, not {rules.pegs}")
        if not (rules.repeats or any_repeats) and len(set(code)) < len(code):
            raise CodeError(f"{quoted(text)} repeats a colour, in a game without repeats")
        return code

    def _hint(self, word: str) -> str:
        count = len(self.names)
        known = f"one of the {count} colours: {' '.join(self.names)}"
        if not self.option:
            return known
        if word in COLOR_NAMES and self.names[0] != COLOR_NAMES[0]:
            return f"in this alphabet; for colour names pass {self.option} colors"
        if word == str(count) and self.names[0] == "0":
            return f"{known}; for colours numbered from 1 pass {self.option} 1-{count}"
        if word.isalpha() != self.names[0].isalpha() or len(word) < len(self.names[0]):
            return f"{known}; {self.option} chooses other names, such as R,G,B,Y"
        return known


_KNOWN = {
    "digits": tuple(SYMBOLS),
    "letters": tuple(string.ascii_uppercase),
    "colors": COLOR_NAMES,
    "colours": COLOR_NAMES,
}


def _range(choice: str) -> tuple[str, ...]:
    if numbers := re.fullmatch(r"([0-9]{1,2})-([0-9]{1,2})", choice):
        return tuple(map(str, range(int(numbers[1]), int(numbers[2]) + 1)))
    if re.fullmatch(r"[a-z]-[a-z]|[A-Z]-[A-Z]", choice):
        return tuple(map(chr, range(ord(choice[0]), ord(choice[2]) + 1)))
    return ()


def _listed(choice: str) -> tuple[str, ...]:
    names = tuple(choice if re.fullmatch("[A-Z]+", choice) else words_in(choice))
    return names if all(name.isalnum() for name in names) else ()


def words_in(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(text) if word]


def format_answer(answer: Answer, feedback: Feedback = "full") -> str:
    return f"<+{answer.exact},-{answer.misplaced}>" if feedback == "full" else str(answer.exact)


def answer_in_words(answer: Answer, feedback: Feedback) -> str:
    return f"{answer.exact} exact" + f", {answer.misplaced} misplaced" * (feedback == "full")


def format_turn(turn: Turn, alphabet: Alphabet, feedback: Feedback = "full") -> str:
    """A line of a history file, in the coursework's notation."""
    return f"{alphabet.format(turn.guess)} --> {format_answer(turn.answer, feedback)}"


def lies_told(rules: Rules, secret: Code | None, turns: Iterable[Turn]) -> str:
    if not (rules.lies and secret):
        return ""
    lies = ", ".join(map(str, false_turns(rules, secret, turns)))
    return f"False answers: to guess {lies}." if lies else "No answer was false."
