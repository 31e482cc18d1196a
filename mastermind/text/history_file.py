"""History files: a guess and its answer on each line, as in `045894 --> <+0,-2>`."""

import re
from typing import NamedTuple

from evoplay.errors import EvoplayError, quoted
from mastermind.rules import AnswerError, Code, Rules, Turn
from mastermind.text.notation import ANSWER_AT_END, Alphabet, parse_answer, plain

MAX_BYTES = 1_000_000
_LONGEST_LINE = 400

_ARROW = re.compile(r"-+ ?>|=+>|[→⟶⇒]")
_NUMBERING = re.compile(r"^(?:(?:guess|move|turn) ?[0-9]+ ?[.):]|[0-9]{1,3}[.)] |[-*•] )")
_SWAPPED_HEADING = re.compile(r"(misplaced|white|cow).*(exact|black|bull)")


class Line(NamedTuple):
    number: int
    text: str


def split_turn(text: str) -> tuple[str, str] | None:
    """A line's guess and its answer, still as text, or None if it holds no such pair."""
    text = _NUMBERING.sub("", plain(text))
    if len(text) > _LONGEST_LINE:
        raise EvoplayError(f"a line has at most {_LONGEST_LINE} characters")
    if arrow := _ARROW.search(text):
        return text[: arrow.start()], text[arrow.end() :]
    answer = ANSWER_AT_END.search(text)
    guess = text[: answer.start()].strip(" \t,;:=|<([\"'") if answer else ""
    return (guess, answer[0]) if answer and guess else None


def turn_lines(text: str) -> tuple[list[Line], list[Line]]:
    """The lines above the first turn, such as a title, and the others. `#` starts a comment."""
    numbered = enumerate(text.split("\n"), 1)
    lines = [Line(number, line.partition("#")[0].strip()) for number, line in numbered]
    lines = [line for line in lines if any(each.isalnum() for each in line.text)]
    for place, line in enumerate(lines):
        if len(line.text) > _LONGEST_LINE or split_turn(line.text) or "<" in line.text:
            return lines[:place], lines[place:]
        if _SWAPPED_HEADING.search(line.text.lower()) and len(line.text.split()) < 8:
            raise AnswerError(f"line {line.number}: put the exact pegs before the misplaced ones")
    if lines:  # Not even one turn: it is some other kind of file.
        return [], lines
    return [], []


def parse_guess(line: Line, alphabet: Alphabet) -> Code:
    """A line's guess, before the size of the game is known."""
    try:
        return alphabet.parse(_both_parts(line.text)[0])
    except EvoplayError as error:
        raise type(error)(f"line {line.number}: {error}") from None


def parse_turn(text: str, rules: Rules, alphabet: Alphabet) -> Turn:
    guess, answer = _both_parts(text)
    code = alphabet.parse_for(rules, guess.strip(), any_repeats=True)
    return Turn(code, rules.check_answer(parse_answer(answer.strip())))


def parse_turns(lines: list[Line], rules: Rules, alphabet: Alphabet) -> list[Turn]:
    turns: list[Turn] = []
    for line in lines:
        try:
            if turns and turns[-1].answer.exact == rules.pegs:
                raise AnswerError("the game was already won on the line before")
            turns.append(parse_turn(line.text, rules, alphabet))
        except EvoplayError as error:
            raise type(error)(f"line {line.number}: {error}") from None
    return turns


def _both_parts(text: str) -> tuple[str, str]:
    if parts := split_turn(text):
        return parts
    raise AnswerError(f"{quoted(text)} is not a guess and its answer, as in `0123 --> <+1,-2>`")
