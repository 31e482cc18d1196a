"""Plain text: a game on each line, or in each paragraph, or one game laid out in any way."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from evoplay.errors import EvoplayError
from othello_gp.errors import NotationError
from othello_gp.formats.entries import Entry, LineCounter, tagged_game, too_long
from othello_gp.rules.board import Board, Game
from othello_gp.rules.notation import MAX_CHARACTERS, ONE_LINE, SQUARE, diagram_rows, split_start

_LINE = re.compile(r"[^\s,;\"][^\n]*+")  # Not a blank one, or a spreadsheet's empty row.
_GAP = re.compile(r"\n[ \t]*+\n\s*+")
_COMMENT = re.compile(r"(?:#|```)[^\n]*+")
_LIKE_MOVES = re.compile(
    r"(?<![a-z])[a-h][1-8](?!\d\d)|^\W*+[a-z]\d\d?\W*+(?:[a-z]\d|$)", re.IGNORECASE
)
_LIKE_A_MOVE = re.compile(r"(?<![a-z])[a-z]\d|^\s*+[a-h]\W*+$|^[a-z\d]", re.IGNORECASE)
_FIRST_MOVE = re.compile(r"(?<![a-z])[a-h][1-8]", re.IGNORECASE)
_UP_TO_LAST_MOVE = re.compile(r".*(?<![a-z])[a-h][1-8]", re.IGNORECASE | re.DOTALL)
_JOINED_MOVES = re.compile(r"(?:[-+]?[a-h][1-8]){2,}+", re.IGNORECASE)
_RESULT = re.compile(r"\d\d? ?[-–:] ?\d\d?|1/2-1/2|\*")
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
            elif line[0].startswith(("#", "%", "```")):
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


def _has_play(line: str) -> bool:
    line = line.partition("#")[0]
    return bool(_LIKE_MOVES.search(line) or split_start(line)[0])


def _is_remark(text: str) -> bool:
    return not (ONE_LINE.search(text) or any(map(_has_play, text.splitlines())))


def _one_game(text: str, start: int, end: int, lines: LineCounter) -> Entry | None:
    """The game that runs over several lines from `start` to `end`, if that is what they hold."""
    if end - start > MAX_CHARACTERS or text.find("\n", start, end) < 0:
        return None
    found = [line for line in _LINE.finditer(text, start, end) if _has_play(line[0])]
    if not 2 <= len(found) <= _MOST_MOVES or any(split_start(each[0])[0] for each in found[1:]):
        return None
    moves = _COMMENT.sub("", text[found[0].start() : end])
    if split_start(moves)[0] and not split_start(moves)[1]:  # An OBF line, which ends a game.
        return None
    if any(islice(SQUARE.finditer(moves), _MOST_MOVES, None)):
        return None
    # Lines that do not join up are one broken game only if they do not look like games themselves.
    beginnings = sum(_begins_a_game(line[0], found[0][0]) for line in found[1:])
    if not _board(moves) and (2 * beginnings >= len(found) - 1 or _is_finished(found[0][0])):
        return None
    return Entry(lines.at(found[0].start()), partial(read_line, moves))


def _begins_a_game(line: str, first_line: str) -> bool:
    """Whether it begins with two legal moves, or with an opening move that `first_line` has."""
    first = _FIRST_MOVE.findall(line.lower())[:2]
    if not first or first[0] not in _FIRST_SQUARES:
        return False
    return first[0] in first_line.lower() or bool(_board("".join(first)))


def _is_finished(line: str) -> bool:
    return (board := _board(line)) is not None and not board.to_move


def _board(text: str) -> Board | None:
    try:
        return read_line(text).board
    except EvoplayError:
        return None


def read_line(text: str) -> Game:
    """A transcript. A number or a name may stand before it, and a result or a name after it."""
    position, moves = split_start(text)
    try:
        board = Board.from_transcript(text)
        remark = text[len(position) :] if position and not moves else text.partition("#")[2]
    except NotationError as error:
        board, remark = _among_remarks(position, moves, error)
    if not (position or board.moves):
        raise NotationError("there are no moves to read")
    remark = " ".join(remark.split()).strip(' ,;:"')
    tags = {"Result": remark} if _RESULT.fullmatch(remark) else {"Comment": remark}
    return tagged_game(board, tags if remark else {})


def _among_remarks(position: str, text: str, error: NotationError) -> tuple[Board, str]:
    """The moves and the remarks around them. If a remark may be a mistyped move, raise `error`."""
    text, _, comment = text.partition("#")
    first, last = _FIRST_MOVE.search(text), _UP_TO_LAST_MOVE.match(text)
    if not (first and last):
        raise error
    before, moves, after = text[: first.start()], last[0][first.start() :], text[last.end() :]
    if _LIKE_A_MOVE.search(after) or _LIKE_A_MOVE.search(f" {before}"):
        raise error
    if not position and re.search(r"[-xo*.]{16}", before, re.IGNORECASE):
        raise NotationError("its set-up start is not 64 squares and the side to move")
    board = Board.from_transcript(f"{position};{moves}")
    remark = " ".join(each.strip(' \t\n,;:"()') for each in (before, after, comment))
    if board.to_move and not (_JOINED_MOVES.fullmatch(moves) or _RESULT.fullmatch(remark.strip())):
        raise error
    return board, remark


def write(game: Game) -> str:
    names = " v ".join(" ".join(name.split()) for name in (game.black, game.white))
    return "{} # {}: {}-{}\n".format(game.transcript, names, *game.discs)
