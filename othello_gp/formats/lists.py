"""Plain text: a game on each line, or in each paragraph, or one game laid out in any way."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import islice

from evoplay.errors import EvoplayError
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.formats.entries import Entry, LineCounter, is_ruler, tagged_game, too_long
from othello_gp.formats.lines import (
    COMMENT,
    WINS,
    has_position,
    longest_run,
    read_line,
    without_comment,
)
from othello_gp.rules.board import Board, Game
from othello_gp.rules.notation import MAX_CHARACTERS, ONE_LINE, SQUARE, diagram_rows, split_start

_LINE = re.compile(r"[^\s,;|\"][^\n]*+")  # Not a blank one, or a spreadsheet's empty row.
_GAP = re.compile(r"\n[ \t]*+\n\s*+")
_COMMENT_OR_FENCE = re.compile(rf"(?:{COMMENT.pattern}|```)[^\n]*+")
_LIKE_MOVES = re.compile(
    r"(?<![a-z])[a-h][1-8](?!\d\d)|^\W*+[a-z]\d\d?\W*+(?:[a-z]\d|$)", re.IGNORECASE
)
# One or two moves, which may be mistyped, as in "2. c3 d9". Not joined ones: those are openings.
_LIKE_A_PAIR = re.compile(r"[\W\d]*+\w{1,4}(?<!\d\w\d)(?:\W++\w{1,4})?\W*+")
_MOVE_ONE = re.compile(r"1[.)]\s*+(?:d3|c4|f5|e6)", re.IGNORECASE)
_FIRST_SQUARES = ("d3", "c4", "f5", "e6")
_MOST_MOVES = 64
_LONGEST_TITLE = 20_000  # In characters, with any comments.


def entries(text: str) -> Iterator[Entry]:
    if len(text) <= MAX_CHARACTERS and len(diagram_rows(text)) > 3:
        yield Entry(1, lambda: tagged_game(Board.from_text(text), {}))
        return
    position = ONE_LINE.match(text) if len(text) <= MAX_CHARACTERS else None
    if position and "\n" in position[0].strip() and _is_remark(text[position.end() :]):
        # The side to move has a line of its own, and a title may follow.
        yield Entry(1, lambda: tagged_game(Board.from_text(position[0]), {}))
        return
    lines, begun = LineCounter(text), False
    if whole := _one_game(text, 0, len(text), lines):
        yield whole
        return
    for start, end in _paragraphs(text):
        if paragraph := _one_game(text, start, end, lines):
            begun = True
            yield paragraph
            continue
        for line in _LINE.finditer(text, start, end):
            if len(line[0].rstrip()) > MAX_CHARACTERS:
                yield too_long(lines.at(line.start()))
            elif _is_comment(line[0]) or is_ruler(line[0]):
                continue
            elif begun or line.start() > _LONGEST_TITLE or _has_play(line[0]):
                begun = True  # Only before the first game can words be a title.
                yield Entry(lines.at(line.start()), partial(read_line, line[0]))


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in _GAP.finditer(text):
        yield start, gap.start()
        start = gap.end()
    yield start, len(text)


def _is_comment(line: str) -> bool:
    """A number such as #41 is a label only if a position or moves follow."""
    return line.startswith(("%", "```")) or (line.startswith("#") and not _has_play(line))


def _has_play(line: str) -> bool:
    line = without_comment(line)
    return bool(_LIKE_MOVES.search(unicodedata.normalize("NFKC", line))) or has_position(line)


def _is_remark(text: str) -> bool:
    return not WINS.match(text) and not any(map(_has_play, text.splitlines()))


def _one_game(text: str, start: int, end: int, lines: LineCounter) -> Entry | None:
    """The game that runs over several lines from `start` to `end`, if that is what they hold."""
    if end - start > MAX_CHARACTERS or text.find("\n", start, end) < 0:
        return None
    found = [line for line in _LINE.finditer(text, start, end) if _has_play(line[0])]
    if not 2 <= len(found) <= _MOST_MOVES or any(has_position(each[0]) for each in found[1:]):
        return None
    if any(each[0].startswith("#") for each in found):  # A numbered list.
        return None
    moves = _COMMENT_OR_FENCE.sub("", text[found[0].start() : end])
    if has_position(found[0][0]) and not split_start(moves)[1]:  # An OBF line, which ends a game.
        return None
    if any(islice(SQUARE.finditer(moves), _MOST_MOVES, None)):
        return None
    if not _belong_together([without_comment(line[0]) for line in found], moves):
        return None
    first, last = lines.at(found[0].start()), lines.at(found[-1].start())
    return Entry(first, partial(_read_lines, moves, first, last))


def _read_lines(text: str, first: int, last: int) -> Game:
    try:
        return read_line(text)
    except (NotationError, IllegalMoveError) as error:
        raise type(error)(f"{error} (lines {first} to {last} are taken as one game)") from None


def _belong_together(lines: list[str], moves: str) -> bool:
    """Whether lines are one game, legal or not. `moves` is all of them, with what is between."""
    if any(map(_MOVE_ONE.match, lines[1:])):
        return False
    has_gap = bool(_GAP.search(moves))
    if not (game := _game(moves)):
        return not has_gap and _is_broken_game(lines)
    # Openings can join up by chance, and a value after each can look like a move's number.
    stand_apart = has_gap and not all(map(_LIKE_A_PAIR.fullmatch, lines))
    return not ((stand_apart or "Comment" in game.tags) and all(map(_game, lines)))


def _is_broken_game(lines: list[str]) -> bool:
    """Whether lines that do not join up were meant to. If not, each is read or skipped alone."""
    first, *rest = lines
    if 2 * sum(_begins_a_game(line, first) for line in rest) >= len(rest):
        return False
    if all(map(_LIKE_A_PAIR.fullmatch, lines)):
        return True
    square = SQUARE.search(rest[0])
    return bool(square and _game(f"{first}\n{rest[0][: square.end()]}"))


def _begins_a_game(line: str, first_line: str) -> bool:
    """Whether it begins with two legal moves, or with an opening move that `first_line` has."""
    run = longest_run(line.lower())
    first = SQUARE.findall(run[0])[:2] if run else []
    if not first or first[0] not in _FIRST_SQUARES:
        return False
    return first[0] in first_line.lower() or bool(_game("".join(first)))


def _game(text: str) -> Game | None:
    try:
        return read_line(text)
    except EvoplayError:
        return None


def write(game: Game) -> str:
    names = " v ".join(" ".join(name.split()) for name in (game.black, game.white))
    return "{} # {}: {}-{}\n".format(game.transcript, names, *game.discs)
