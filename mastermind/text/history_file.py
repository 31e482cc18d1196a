"""History files: a guess and its answer on each line, as in `045894 --> <+0,-2>`."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from evoplay.errors import EvoplayError, quoted
from mastermind.answers import COUNTS_AT_END, EXACT_AT_END, KEYS_AT_END, NUMBERS_AT_END, plain
from mastermind.rules import MAX_TURNS, ONE_NUMBER, AnswerError, Code, Feedback, Rules, Turn
from mastermind.text.history_tables import ARROW, COLUMN_NAME, Line, rows_under_comment, table_rows
from mastermind.text.notation import Alphabet, words_in

MAX_BYTES = 1_000_000
_LONGEST_LINE = 400
_MOST_HEADINGS = 100

_NUMBERING = re.compile(r"^(?:(?:guess|move|turn) ?[0-9]+ ?[.):]|[0-9]{1,3}[.)] |[-*•] )")
_LEADING_NUMBER = re.compile(
    r"[|\s]*(?P<label>[a-z]{3,}\.? ?)?[(\[]?(?P<number>0|[1-9][0-9]{0,2})"
    r"(?P<gap>[\s.):\],;|=-]+)(?P<rest>[^>].*)"
)
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # A spreadsheet's #VALUE! is no comment.
_LABELS_HASH = re.compile(r"^([A-Za-z]{3,10}) ?#(?=[0-9]{1,3}\b)", re.M)  # As in `Round #2`.
_NUMBERS_HASH = re.compile(r"^#(?=[0-9]{1,3}\b)", re.M)
_REMARK = re.compile(r"(?<=[0-9][>)]).*")
_BETWEEN = " \t,;:=|<([\"'"


def split_turn(text: str, feedback: Feedback) -> tuple[str, str] | None:
    """A line's guess and its answer, still as text, or None if it holds no such pair."""
    text = _NUMBERING.sub("", plain(text))
    if len(text) > _LONGEST_LINE:
        raise EvoplayError(f"a line has at most {_LONGEST_LINE} characters")
    if arrow := ARROW.search(text):
        return text[: arrow.start()], _REMARK.sub("", text[arrow.end() :])
    answer = EXACT_AT_END.search(text) if feedback == "exact" and ",-" not in text else None
    answer = answer or COUNTS_AT_END.search(text) or KEYS_AT_END.search(text)
    if not answer or not (guess := text[: answer.start()].strip(_BETWEEN)):
        return None
    # In `R G B W` nothing says where the pegs end and the key pegs begin.
    around = text[: answer.start() + 2]
    if answer.re is KEYS_AT_END and re.search(r"(?:^|([ ,;\t]+))\w(?(1)\1| )\w\W?$", around):
        return None
    return guess, answer[0]


def turn_lines(text: str, feedback: Feedback, pegs: int | None) -> tuple[list[Line], list[Line]]:
    """The lines above the first turn, such as a title, and the others. `#` starts a comment."""
    lines, comments = _lines_and_comments(_LABELS_HASH.sub(r"\1 ", text))
    for place, line in enumerate(lines):
        # A forum's table may head its column of numbers with `#`.
        for heading in [each for each in comments if each.number < line.number][-1:]:
            if rows := rows_under_comment(heading.text, lines[place:], feedback):
                return lines[:place], rows
        if (rows := table_rows(line.text, lines[place + 1 :], feedback)) is not None:
            return lines[:place], rows
        with _naming(line):
            is_turn = _is_turn(line.text, lines[-1].text, feedback)
        if is_turn:
            return lines[:place], _unnumbered(lines[place:], feedback, pegs)
    if re.search(r"^#1\b", text, re.M):  # With no other turns, `#1` numbers the first.
        return turn_lines(_NUMBERS_HASH.sub("", text), feedback, pegs)
    # Without a single turn it is some other kind of file, and reading will say so.
    return [], lines


def _lines_and_comments(text: str) -> tuple[list[Line], list[Line]]:
    lines, comments = list[Line](), list[Line]()
    for number, whole in enumerate(text.split("\n"), 1):
        said = _COMMENT.sub("", whole).strip(" ") if whole else ""
        if not any(map(str.isalnum, said)):
            if (
                len(lines) < _MOST_HEADINGS
                and len(whole) <= _LONGEST_LINE
                and COLUMN_NAME.search(whole)
            ):
                comments.append(Line(number, whole.strip(" ")))
            continue
        if len(said) > _LONGEST_LINE:
            raise EvoplayError(f"line {number}: a line has at most {_LONGEST_LINE} characters")
        lines.append(Line(number, said))
        if len(lines) > MAX_TURNS + _MOST_HEADINGS:
            raise EvoplayError(f"line {number}: a history holds at most {MAX_TURNS:,} turns")
    return lines, comments[-_MOST_HEADINGS:]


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
    found = [each for line in lines if (each := _LEADING_NUMBER.match(plain(line.text)))]
    if len(found) < len(lines) or len({int(m["number"]) - i for i, m in enumerate(found)}) > 1:
        return lines
    first, turn = found[0], split_turn(found[0]["rest"], feedback)
    if not (turn and words_in(guess := turn[0].strip(_BETWEEN))):
        return lines
    length, several = _pegs_in(guess), len(lines) > 1
    stands_apart = length > 2 and (first["gap"].strip(" ") or " ") not in guess
    looks_like_no_peg = stands_apart or (several and not _has_digits(guess))
    if first["label"] or (length == pegs if pegs else looks_like_no_peg):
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
