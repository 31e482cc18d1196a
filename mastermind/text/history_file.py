"""History files: a guess and its answer on each line, as in `045894 --> <+0,-2>`."""

import contextlib
import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evoplay.errors import EvoplayError, quoted
from mastermind.answers import COUNTS_AT_END, KEYS_AT_END, NUMBERS_AT_END, plain
from mastermind.rules import MAX_TURNS, AnswerError, Code, Rules, Turn, read_answer, score
from mastermind.text.notation import Alphabet, words_in

MAX_BYTES = 1_000_000
_LONGEST_LINE = 400
_MOST_HEADINGS = 100

_ARROW = re.compile(r"-+ ?>|=+>|[→⟶⇒]")
_NUMBERING = re.compile(r"^(?:(?:guess|move|turn) ?[0-9]+ ?[.):]|[0-9]{1,3}[.)] |[-*•] )")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # A spreadsheet's #VALUE! is no comment.
_REMARK = re.compile(r"(?<=[0-9][>)]).*")
_BETWEEN = " \t,;:=|<([\"'"
_GUESS_COLUMN = r"guess$|code$"
_ANSWER_COLUMNS = [
    (r"exact|black|bull", r"misplaced|white|cow"),
    (r"a$", r"b$"),
    (r"b$", r"[wc]$"),
    (r"(?:answer|feedback|result|response|key)",),
]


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
    answer = COUNTS_AT_END.search(text) or KEYS_AT_END.search(text)
    if not answer or not (guess := text[: answer.start()].strip(_BETWEEN)):
        return None
    # In `R G B W` nothing says where the pegs end and the key pegs begin.
    around = text[: answer.start() + 2]
    if answer.re is KEYS_AT_END and re.search(r"(?:^|([ ,;\t]+))\w(?(1)\1| )\w\W?$", around):
        return None
    return guess, answer[0]


def turn_lines(text: str) -> tuple[list[Line], list[Line]]:
    """The lines above the first turn, such as a title, and the others. `#` starts a comment."""
    lines = []
    for number, whole in enumerate(text.split("\n"), 1):
        said = _COMMENT.sub("", whole).strip(" ") if whole else ""
        if not any(map(str.isalnum, said)):
            continue
        if len(said) > _LONGEST_LINE:
            raise EvoplayError(f"line {number}: a line has at most {_LONGEST_LINE} characters")
        lines.append(Line(number, said))
        if len(lines) > MAX_TURNS + _MOST_HEADINGS:
            raise EvoplayError(f"line {number}: a history holds at most {MAX_TURNS:,} turns")
    for place, line in enumerate(lines):
        if (rows := _table_rows(line, lines[place + 1 :])) is not None:
            return lines[:place], rows
        with _naming(line):
            if _is_turn(line.text, lines[-1].text):
                return lines[:place], lines[place:]
    # Without a single turn it is some other kind of file, and reading will say so.
    return [], lines


def _is_turn(text: str, last: str) -> bool:
    if _ARROW.search(text) or "<" in text or NUMBERS_AT_END.search(plain(text)):
        return True
    if not (parts := split_turn(text)):
        return False
    # A title may end like an answer, as `Notes on 1A2B` does.
    model = (split_turn(last[:_LONGEST_LINE]) or parts)[0]
    return any(map(str.isdigit, parts[0])) or _pegs_in(parts[0]) == _pegs_in(model)


def _pegs_in(guess: str) -> int:
    words = words_in(guess)
    return len(words[0]) if len(words) == 1 else len(words)


def _table_rows(heading: Line, rows: list[Line]) -> list[Line] | None:
    """If the line names a spreadsheet's columns, in any order: its rows, as ordinary lines."""
    for delimiter in ",;\t| ":
        names = [plain(name) for name in _cells(heading.text, delimiter)]
        # Words such as `Guess and answer` are a title, and the turns below it are not in columns.
        if (places := _columns(names)) and (delimiter != " " or len(places) == 3):
            table = ([*_cells(row.text, delimiter), *[""] * len(names)] for row in rows)
            picked = ([cells[place] for place in places] for cells in table)
            return [
                Line(row.number, f"{guess} --> {','.join(map(_as_count, answer))}")
                for row, (guess, *answer) in zip(rows, picked, strict=True)
            ]
    return None


def _as_count(cell: str) -> str:
    """A spreadsheet may write 2 as 2.00E+00."""
    return f"{float(cell):g}" if re.fullmatch(r"[0-9](\.[0-9]+)?[eE]\+?0[01]?", cell) else cell


def _columns(names: list[str]) -> list[int] | None:
    """Where the guess stands, and then the answer or its two numbers."""

    def find(pattern: str) -> int | None:
        return max((i for i, name in enumerate(names) if re.match(pattern, name)), default=None)

    guess = find(_GUESS_COLUMN)
    for patterns in _ANSWER_COLUMNS:
        places = [place for place in map(find, patterns) if place is not None]
        if len(places) == len(patterns) and guess is not None:
            return [guess, *places]
        if places == [2, 1] and len(names) == 3:  # Read in the usual order, it would be swapped.
            return [0, *places]
    return None


def _cells(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))


def check_headings(above: Sequence[Line], first: Line, turns: list[Turn], names: Alphabet) -> None:
    """Refuse a line above the first turn that begins with a guess, since a turn would be lost.

    The coursework writes the secret there.
    """
    pegs = len(turns[0].guess)
    for line in above:
        text = _NUMBERING.sub("", plain(line.text))
        with contextlib.suppress(EvoplayError):
            secret = names.parse(text)
            if "<+" in first.text.replace(" ", "") and len(secret) == pegs:
                continue
            if all(score(secret, guess) == answer for guess, answer in turns):
                continue
        if _begins_with_a_guess(words_in(text), pegs, names):
            raise AnswerError(
                f"line {line.number}: {_no_turn(line.text)}. If it is a heading, put # before it"
            )


def _begins_with_a_guess(words: list[str], pegs: int, alphabet: Alphabet) -> bool:
    """Perhaps after a turn's number, and perhaps with a peg too many or too few."""
    names = set(map(plain, alphabet.names))
    names |= set("0123456789") if "1" in names else set()
    numbered = len(words) > 1 and words[0].isdigit() and len(words[0]) < 3
    for rest in [words, words[1:]] if numbered else [words]:
        if rest and abs(len(rest[0]) - pegs) <= (pegs > 3) and set(rest[0]) <= names:
            return True
        if len(rest) >= pegs and set(rest[:pegs]) <= names:
            return True
    return False


def parse_guess(line: Line, alphabet: Alphabet) -> Code:
    """A line's guess, before the size of the game is known."""
    with _naming(line):
        return alphabet.parse(_both_parts(line.text)[0])


def parse_turn(text: str, rules: Rules, alphabet: Alphabet) -> Turn:
    guess, answer = _both_parts(text)
    code = alphabet.parse_for(rules, guess.strip(), any_repeats=True)
    return Turn(code, rules.check_answer(read_answer(answer.strip())))


def parse_turns(lines: list[Line], rules: Rules, alphabet: Alphabet) -> list[Turn]:
    turns: list[Turn] = []
    for line in lines:
        with _naming(line):
            if turns and turns[-1].answer.exact == rules.pegs:
                raise AnswerError("the game was already won on the line before")
            turns.append(parse_turn(line.text, rules, alphabet))
    return turns


@contextlib.contextmanager
def _naming(line: Line) -> Iterator[None]:
    try:
        yield
    except EvoplayError as error:
        raise type(error)(f"line {line.number}: {error}") from None


def _both_parts(text: str) -> tuple[str, str]:
    if parts := split_turn(text):
        return parts
    raise AnswerError(_no_turn(text))


def _no_turn(text: str) -> str:
    return (
        f"{quoted(text)} is not a guess and its answer, as in `0123 --> 1 2`, `0123 1A2B`, "
        "`0123 --> BWW` or, for no key pegs, `0123 --> -`"
    )
