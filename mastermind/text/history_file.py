"""History files: a guess and its answer on each line, as in `045894 --> <+0,-2>`."""

import csv
import re
from typing import NamedTuple

from evoplay.errors import EvoplayError, quoted
from mastermind.rules import AnswerError, Code, Rules, Turn
from mastermind.text.notation import ANSWER_AT_END, Alphabet, parse_answer, plain

MAX_BYTES = 1_000_000
_LONGEST_LINE = 400

_ARROW = re.compile(r"-+ ?>|=+>|[→⟶⇒]")
_NUMBERING = re.compile(r"^(?:(?:guess|move|turn) ?[0-9]+ ?[.):]|[0-9]{1,3}[.)] |[-*•] )")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # A spreadsheet's #VALUE! is no comment.
_REMARK = re.compile(r"(?<=[0-9][>)]).*")
_COLUMNS = r"guess$|code$", r"exact|black|bull", r"misplaced|white|cow"


class Line(NamedTuple):
    number: int
    text: str


def split_turn(text: str) -> tuple[str, str] | None:
    """A line's guess and its answer, still as text, or None if it holds no such pair."""
    text = _NUMBERING.sub("", plain(text))
    if len(text) > _LONGEST_LINE:
        raise EvoplayError(f"a line has at most {_LONGEST_LINE} characters")
    if arrow := _ARROW.search(text):
        return text[: arrow.start()], _REMARK.sub("", text[arrow.end() :])
    answer = ANSWER_AT_END.search(text)
    guess = text[: answer.start()].strip(" \t,;:=|<([\"'") if answer else ""
    return (guess, answer[0]) if answer and guess else None


def turn_lines(text: str) -> tuple[list[Line], list[Line]]:
    """The lines above the first turn, such as a title, and the others. `#` starts a comment."""
    numbered = enumerate(text.split("\n"), 1)
    lines = [Line(number, _COMMENT.sub("", line).strip(" ")) for number, line in numbered]
    lines = [line for line in lines if any(each.isalnum() for each in line.text)]
    for line in lines:
        if len(line.text) > _LONGEST_LINE:
            raise EvoplayError(f"line {line.number}: a line has at most {_LONGEST_LINE} characters")
    for place, line in enumerate(lines):
        if (rows := _table_rows(line, lines[place + 1 :])) is not None:
            return lines[:place], rows
        if _ARROW.search(line.text) or "<" in line.text or ANSWER_AT_END.search(plain(line.text)):
            return lines[:place], lines[place:]
    # Without a single turn it is some other kind of file, and reading will say so.
    return [], lines


def _table_rows(heading: Line, rows: list[Line]) -> list[Line] | None:
    """If the line names a spreadsheet's columns, in any order: its rows, as ordinary lines."""
    for delimiter in ",;\t| ":
        names = [plain(name) for name in _cells(heading.text, delimiter)]
        found = [[i for i, name in enumerate(names) if re.match(each, name)] for each in _COLUMNS]
        if all(found):
            table = ([*_cells(row.text, delimiter), *[""] * len(names)] for row in rows)
            picked = ([cells[places[-1]] for places in found] for cells in table)
            return [
                Line(row.number, f"{guess} --> {exact},{misplaced}")
                for row, (guess, exact, misplaced) in zip(rows, picked, strict=True)
            ]
    return None


def _cells(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))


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
