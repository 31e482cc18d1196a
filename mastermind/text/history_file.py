"""History files: a guess and its answer on each line, as in `045894 --> <+0,-2>`."""

import contextlib
import re
from collections import deque
from collections.abc import Iterator, Sequence

from evoplay.errors import EvoplayError, quoted
from mastermind.answers import (
    COUNTS_AT_END,
    EXACT_AT_END,
    KEYS_AT_END,
    NUMBERS_AT_END,
    counts_in,
    exact_in,
    plain,
)
from mastermind.rules import MAX_TURNS, ONE_NUMBER, AnswerError, Code, Feedback, Rules, Turn
from mastermind.text.history_tables import ARROW, Line, rows_under_comment, table_rows
from mastermind.text.notation import Alphabet, words_in

MAX_BYTES = 1_000_000
_LONGEST_LINE = 400
_MOST_HEADINGS = 100

# What can only be a turn's number, as in `Guess 3:`, `(3)` and `3.`, or a bullet.
_NUMBERING = re.compile(
    r"^[|\s]*(?:[a-z]{3,}\.? ?[0-9]{1,3}[\s.):|-]+(?=\S)|\(?[0-9]{1,3}[.)] |[-*•] )"
)
_BARE_NUMBER = re.compile(
    r'[|\s"]*(?P<number>0|[1-9][0-9]{0,2})"?(?P<gap>[\s:,;|=-]+)(?P<rest>[^>].*)'
)
_HASH_NUMBER = re.compile(r"^(\w*) ?#(?=[0-9]{1,3}\b)")
_SWAPPED = re.compile(r"(?:cows?|whites?|misplaced)\W+(?:bulls?|blacks?|reds?|exact)\b(?!.*green)")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # A spreadsheet's #VALUE! is no comment.
_REMARK = re.compile(r"(?<=[0-9][>)]).*")
_BETWEEN = " \t,;:=|<([\"'"


def split_turn(text: str, feedback: Feedback) -> tuple[str, str] | None:
    """A line's guess and its answer, still as text, or None if it holds no such pair."""
    text = plain(text)
    if len(text) > _LONGEST_LINE:
        raise EvoplayError(f"a line has at most {_LONGEST_LINE} characters")
    if arrow := ARROW.search(text):
        return _NUMBERING.sub("", text[: arrow.start()]), _REMARK.sub("", text[arrow.end() :])
    one = _one_number(text) if feedback == "exact" else None
    if not (answer := one or COUNTS_AT_END.search(text) or KEYS_AT_END.search(text)):
        return None
    if not (guess := _NUMBERING.sub("", text[: answer.start()]).strip(_BETWEEN)):
        return None
    # In `R G B W` nothing says where the pegs end and the key pegs begin.
    around = text[: answer.start() + 2]
    if answer.re is KEYS_AT_END and re.search(r"(?:^|([ ,;\t]+))\w(?(1)\1| )\w\W?$", around):
        return None
    return guess, answer[0]


def _one_number(text: str) -> re.Match[str] | None:
    """Unless it is the second of two, as in `0123 1 2`."""
    if ",-" in text or not (answer := EXACT_AT_END.search(text)):
        return None
    words = words_in(_NUMBERING.sub("", text[: answer.start()]))
    return None if len(words) > 1 and len(words[0]) > 2 and words[-1][0].isdigit() else answer


def turn_lines(text: str, feedback: Feedback, pegs: int | None) -> tuple[list[Line], list[Line]]:
    """The lines above the first turn, such as a title, and the others. `#` starts a comment."""
    lines, comments = _lines_and_comments(text, feedback)
    for place, line in enumerate(lines):
        # A forum's table may head its column of numbers with `#`.
        above = [each for each in comments if each.number < line.number][-1:]
        if above and (rows := rows_under_comment(above[0].text, lines[place:], feedback)):
            return lines[:place], rows
        if (rows := table_rows(line.text, lines[place + 1 :], feedback)) is not None:
            return lines[:place], rows
        with _naming(line):
            is_turn = _is_turn(line.text, lines[-1].text, feedback)
        if is_turn:
            _check_order(max([*above, *lines[:place]], default=line), line)
            return lines[:place], _unnumbered(lines[place:], feedback, pegs)
    if turns := [turn for each in comments if (turn := _after_hash(each, feedback))]:
        return lines, _unnumbered(turns, feedback, pegs)  # Where there are no others, as `#1 ...`.
    # Without a single turn it is some other kind of file, and reading will say so.
    return [], lines


def _lines_and_comments(text: str, feedback: Feedback) -> tuple[list[Line], list[Line]]:
    """A comment is given whole. Only the last ones are kept."""
    lines, comments = list[Line](), deque[Line](maxlen=MAX_TURNS)
    for number, whole in enumerate(text.split("\n"), 1):
        said = _COMMENT.sub("", whole).strip(" ") if whole else ""
        if said != whole.strip(" ") and len(whole) <= _LONGEST_LINE and not ARROW.search(said):
            comment = Line(number, whole.strip(" "))
            if said.isalpha() and (turn := _after_hash(comment, feedback)):  # As in `Round #2`.
                said = turn.text
            elif not (said and split_turn(said, feedback)):
                comments.append(comment)
        if not any(map(str.isalnum, said)):
            continue
        if len(said) > _LONGEST_LINE:
            raise EvoplayError(f"line {number}: a line has at most {_LONGEST_LINE} characters")
        lines.append(Line(number, said))
        if len(lines) > MAX_TURNS + _MOST_HEADINGS:
            raise EvoplayError(f"line {number}: a history holds at most {MAX_TURNS:,} turns")
    return lines, list(comments)


def _after_hash(comment: Line, feedback: Feedback) -> Line | None:
    """The turn, if the line's first `#` is only part of its number."""
    if not _HASH_NUMBER.match(comment.text):
        return None
    text = _COMMENT.sub("", _HASH_NUMBER.sub(r"\1 ", comment.text))
    guess, answer = split_turn(text, feedback) or ("", "")
    counts = counts_in(answer) or [exact_in(answer) or 0]
    words = words_in(guess)
    is_possible = bool(words) and max(len(words), len(words[-1])) >= max(sum(counts), 3)
    return Line(comment.number, text.strip()) if is_possible else None


def _check_order(heading: Line, first: Line) -> None:
    """Two bare numbers are exact and then misplaced, unless a table's heading is understood."""
    is_bare = "<" not in first.text and NUMBERS_AT_END.search(plain(first.text))
    if heading != first and is_bare and _SWAPPED.search(plain(heading.text)):
        raise AnswerError(
            f"line {heading.number}: this heading puts the misplaced pegs before the exact ones. "
            "Name the columns `guess`, `misplaced` and `exact`, and give every column a name"
        )


def _is_turn(text: str, last: str, feedback: Feedback) -> bool:
    if ARROW.search(text) or "<" in text or NUMBERS_AT_END.search(plain(text)):
        return True
    if not (parts := split_turn(text, feedback)):
        return False
    # A title may end like an answer, as `Notes on 1A2B` does.
    model = (split_turn(last[:_LONGEST_LINE], feedback) or parts)[0]
    if _has_digits(parts[0]):
        return True
    is_like_game_2 = feedback == "exact" and _has_digits(model)
    return _pegs_in(parts[0]) == _pegs_in(model) and not is_like_game_2


def _has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _unnumbered(lines: list[Line], feedback: Feedback, pegs: int | None) -> list[Line]:
    """Without the numbers of the turns, if each line begins with the next."""
    found = [each for line in lines if (each := _BARE_NUMBER.match(plain(line.text)))]
    if len(found) < len(lines) or len({int(m["number"]) - i for i, m in enumerate(found)}) > 1:
        return lines
    first, turn = found[0], split_turn(found[0]["rest"], feedback)
    if not (turn and words_in(guess := turn[0].strip(_BETWEEN))):
        return lines
    length, several = _pegs_in(guess), len(lines) > 1
    stands_apart = length > 2 and (first["gap"].strip(" ") or " ") not in guess
    looks_like_no_peg = stands_apart or (several and not _has_digits(guess))
    if length == pegs if pegs else looks_like_no_peg:
        return [Line(line.number, each["rest"]) for line, each in zip(lines, found, strict=True)]
    # Two guesses of the usual four pegs begin with 1 and 2 often enough.
    if not pegs and first["number"] == "1" and len(lines) >= (2 if length > 3 else 3):
        raise EvoplayError(
            f"line {lines[0].number}: the lines begin with 1, 2 and so on, which may number the "
            "turns or be their first pegs. Give the length of a code with --pegs"
        )
    return lines


def _pegs_in(guess: str) -> int:
    words = words_in(guess)
    return len(words[0]) if len(words) == 1 else len(words)


def check_headings(
    above: Sequence[Line], first: Line, turns: list[Turn], rules: Rules, names: Alphabet
) -> None:
    """Refuse a line above the first turn that begins with a guess, since a turn would be lost.

    The coursework writes the secret there.
    """
    pegs = rules.pegs
    for line in above:
        text = _NUMBERING.sub("", plain(line.text))
        with contextlib.suppress(EvoplayError):
            secret = names.parse(text)
            if "<+" in first.text.replace(" ", "") and len(secret) == pegs:
                continue
            if all(rules.score(secret, guess) == answer for guess, answer in turns):
                continue
        if _begins_with_a_guess(words_in(text), pegs, names):
            raise AnswerError(
                f"line {line.number}: {_no_turn(line.text, rules.feedback)}. "
                "If it is a heading, put # before it"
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


def parse_guess(line: Line, alphabet: Alphabet, feedback: Feedback) -> Code:
    """A line's guess, before the size of the game is known."""
    with _naming(line):
        return alphabet.parse(_both_parts(line.text, feedback)[0])


def parse_turn(text: str, rules: Rules, alphabet: Alphabet) -> Turn:
    guess, answer = _both_parts(text, rules.feedback)
    code = alphabet.parse_for(rules, guess.strip(), any_repeats=True)
    return Turn(code, rules.check_answer(answer.strip()))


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


def _both_parts(text: str, feedback: Feedback) -> tuple[str, str]:
    if parts := split_turn(text, feedback):
        return parts
    raise AnswerError(_no_turn(text, feedback) + ONE_NUMBER * bool(split_turn(text, "exact")))


def _no_turn(text: str, feedback: Feedback) -> str:
    full = "`0123 --> 1 2`, `0123 1A2B`, `0123 --> BWW` or, for no key pegs, `0123 --> -`"
    examples = full if feedback == "full" else "`0123 --> 1` or `0123 1`"
    return f"{quoted(text)} is not a guess and its answer, as in {examples}"
