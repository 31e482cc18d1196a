"""Finds the position or the moves in a line, whatever label or numbers stand round them.

A position is 64 squares and the side to move. The moves are the longest run of squares. The rest
is a label. If it may be more squares or moves, the line is refused, and the doubt is named.
"""

import re
import unicodedata

from evoplay.errors import quoted
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.formats.entries import tagged_game
from othello_gp.rules.board import START, Board, Game, after_moves
from othello_gp.rules.notation import (
    BETWEEN_MOVES,
    FEN,
    MARK,
    ONE_LINE,
    SCORED_MOVES,
    SIDE,
    SQUARE,
    read_moves,
    stated_turns,
)

_FLAGS = re.IGNORECASE | re.VERBOSE
COMMENT = re.compile(r"#(?!\d)")  # "Game #3" is a label.
_RESULT = re.compile(r"\d\d? ?[-–:] ?\d\d?|1/2-1/2|\*")

# 64 squares in one word, in eight rows, or one by one. Then the side, or at least no more squares.
_POSITION = re.compile(
    rf"""(?:(?:BO)?\[8[ ]++)?(?<!{MARK})  # GGF's brackets may be there.
    (?P<squares>{MARK}{{64}} | (?:{MARK}{{8}}[ /]++){{7}}{MARK}{{8}}
        | (?<!{MARK}[ ])(?:{MARK}[ ]){{63}}{MARK})
    (?:[\s,;:|"']*+(?P<side>{SIDE})(?![a-z\d]) | (?![ ]?{MARK}(?![a-z\d])|{MARK}))\]?""",
    _FLAGS,
)
_FEN = re.compile(rf"(?<![\s/]){FEN.pattern}")
_EIGHT_SQUARES = re.compile(rf"{MARK}(?: *+{MARK}){{7}}")
# Signs of a position with too few or too many squares.
_MANY_SQUARES = re.compile(rf"(?<!{MARK})(?=[-._·–]*+[xbow*●⚫○⚪]){MARK}{{16}}", re.IGNORECASE)
_SIDE_LIKE_A_SQUARE = re.compile(rf"(?:{MARK}{{2}}|(?: {MARK}){{2}})$", re.IGNORECASE)
_MORE_SQUARES = re.compile(rf"{MARK}{{2}}|{MARK}?\s*+(?:{SIDE})(?![a-z\d]| to )", re.IGNORECASE)
_ANOTHER_ROW = re.compile(rf"{MARK}{{8}}[ /]", re.IGNORECASE)
_NO_POSITION = "its set-up start is not 64 squares and the side to move"
# After a colour, these show that it may be the winner: "White wins", or a second colour's cell.
WINS = re.compile(r" *+(?:has )?(?:wins?|won|loses|lost)\b", re.IGNORECASE)
_COLOUR_CELL = re.compile(rf"""(?:^|[,;|\t])[ "']*+(?!\*)(?:{SIDE})[ "']*+(?:[,;|\t]|$)""", _FLAGS)

# What may stand after a position, beside its best moves: "+38 a2", "38, a2", "a2 +38", "a2=38".
_SCORE = re.compile(r"[-+]\d|\d[,;|\t]")
_UNSIGNED_SCORE = re.compile(r"\d\s++$|\(\d++\)")
_ARROW = re.compile("[>→]")
_SCORE_AFTER = re.compile(r"[\s(]++[-+]\d|\s*+=")
# Not a result, and not the next move's number.
_NUMBER_AFTER = re.compile(r"""[\s=(,;|"]++[-+]?\d++(?! ?[-–:] ?\d|/2|\.\s)""")
# One semicolon makes no cell: our own transcripts have it.
_SQUARE_IN_A_CELL = re.compile(rf'(?:[,|\t]|;[ "]*+(?:{SIDE})[ "]*+;)[ "]*+([a-h][1-8])', _FLAGS)
_MISTYPED_FIRST_MOVE = re.compile(r"\s*+;\s*+[a-z]\d\d?(?![\w.:])", re.IGNORECASE)

_PASSES = re.compile("pass|pa|ps|--|@@++", re.IGNORECASE)
# Joined squares are tried first, for speed.
_RUN = re.compile(
    rf"""(?<![a-z])[a-h][1-8]
    (?:[a-h][1-8] | {BETWEEN_MOVES}(?:(?:{_PASSES.pattern}){BETWEEN_MOVES})*+[a-h][1-8])*+""",
    _FLAGS,
)
_JOINED = re.compile(r"(?:[-+]?[a-h][1-8]){2,}+", re.IGNORECASE)
# A name may end or begin with a square, as in "Side e3: f5f4e3" and "f5f4e3 e3 line".
_JOINED_AMONG_SQUARES = re.compile(
    r"(?:[a-h][1-8]\W++)*?(?P<moves>(?:[a-h][1-8]){2,}+)(?:\W++(?P<next>[a-h][1-8]))?",
    re.IGNORECASE,
)
# What follows moves and may be one: the "x" of "f5d6x", or " z9", or " c" at the end.
_MISTYPED = re.compile(r"[a-z\d]|[\s,!?]*+(?:[a-z]\d|[a-h]\W*+$)", re.IGNORECASE)
_MISTYPED_WHEN_SPACED = re.compile(r"[ ,]++(?:\d[a-z]|[a-h][a-z])\s*+$", re.IGNORECASE)
LONE_SQUARE = re.compile(r"(?<![a-z])[a-h][1-8](?!\d)", re.IGNORECASE)
_SCORED_CELL = re.compile(r"[|\t] *+[a-h][1-8] *+[|\t] *+[-+]?\d", re.IGNORECASE)  # A best move.
_WIDE_SQUARE = re.compile("[\uff41-\uff48][\uff11-\uff18]", re.IGNORECASE)  # Japanese.
_WORD = re.compile(r"[^\W\d]")
_CELL_END = re.compile(r'[|\t;:="]')


def read_line(text: str) -> Game:
    """The game in a line, or in a paragraph. Its label becomes the tag `Comment` or `Result`."""
    board, label = _obf_line(text) or _any_line(text)
    label = " ".join(label.split()).strip(' ,;:"')
    tags = {"Result": label} if _RESULT.fullmatch(label) else {"Comment": label}
    return tagged_game(board, tags if label else {})


def without_comment(line: str) -> str:
    return COMMENT.split(line, maxsplit=1)[0]


def has_position(line: str) -> bool:
    """Even a damaged one."""
    if "/" not in line and not _EIGHT_SQUARES.search(line.lower()):  # Quick, for lines of moves.
        return False
    found = _POSITION.search(line)
    if found and found["squares"].strip("-._·– /"):  # Not a line of dashes under a title.
        return True
    return bool(_MANY_SQUARES.search(line) or _FEN.search(line) or ONE_LINE.match(line))


def longest_run(line: str) -> re.Match[str] | None:
    """Squares that have only passes, move numbers and punctuation between them."""
    runs = list(_RUN.finditer(line))
    if len(runs) == 1:
        return runs[0]
    return max(runs, key=lambda run: len(SQUARE.findall(run[0])), default=None)


def _obf_line(text: str) -> tuple[Board, str] | None:
    """The usual line of a long list of positions, which needs no search."""
    found = _POSITION.match(text)
    if found and found["side"] and SCORED_MOVES.match(text, found.end()):
        return _position(found["squares"], found["side"]), text[found.end() :]
    return None


def _any_line(text: str) -> tuple[Board, str]:
    try:
        board = after_moves(START, read_moves(text))
    except (NotationError, IllegalMoveError) as error:
        return _labelled(text, error)
    if not board.moves:  # To `read_moves`, a line that begins with "#41" is all comment.
        return _labelled(text, NotationError("there are no moves to read"))
    return board, text.partition("#")[2]


def _labelled(text: str, error: Exception) -> tuple[Board, str]:
    """`error` says why the text is not only moves."""
    line = without_comment(text)
    comment = text[len(line) + 1 :]
    if not has_position(line):
        before, board, after = _moves_in(line, START, error)
        return board, _label(before, after, comment)
    before, start, after = _position_in(line)
    if SCORED_MOVES.match(after):
        return start, f"{_label(before)} {after}{text[len(line) :]}"
    board, after = _after_position(start, after)
    if len(board.moves) == 1 and (cell := _SQUARE_IN_A_CELL.search(line, len(before))):
        raise _doubt(cell[1], "may be the best move or a move that was played")
    return board, _label(before, after, comment)


def _label(*parts: str) -> str:
    return " ".join(part.strip(' \t\n,;:"()|') for part in parts)


def _position_in(line: str) -> tuple[str, Board, str]:
    """What stands before it, the position, and what stands after it."""
    found = _POSITION.search(line) or _FEN.search(line) or ONE_LINE.match(line)
    if not found:
        raise NotationError(_NO_POSITION)
    before, after = line[: found.start()], line[found.end() :]
    goes_on = _SIDE_LIKE_A_SQUARE.search(found[0][-4:]) and _MORE_SQUARES.match(after)
    if goes_on or _ANOTHER_ROW.fullmatch(before[-9:]):
        raise NotationError(_NO_POSITION)
    if has_position(before) or has_position(after):
        raise NotationError("it has two positions; give each its own line")
    if moves := _JOINED.search(before):
        raise NotationError(f"it has the moves {quoted(moves[0])} before a position; keep only one")
    if found.re is not _FEN and (WINS.match(after) or _has_second_colour(found, after)):
        raise NotationError("its colour may be the winner; give only the side to move")
    if found.re is not _POSITION:
        return before, Board.from_text(found[0]), after
    return before, _position(found["squares"], _side(found["side"], before, after)), after


def _has_second_colour(position: re.Match[str], after: str) -> bool:
    has_side = position.re is ONE_LINE or position["side"]
    return bool(has_side and _COLOUR_CELL.search(after.partition("%")[0]))


def _position(squares: str, side: str) -> Board:
    return Board.from_text(f"{squares.replace('/', '')} {side}")


def _side(written: str | None, before: str, after: str) -> str:
    """The side to move follows the squares, or the label has words such as "White to move"."""
    after = after.partition("%")[0]
    # Beside a written side, a lone mark in the label is only a bullet or a result.
    label = f"{written}\n({before} | {after})" if written else f"{before}\n{after}"
    turns = stated_turns(label.lower())
    if len(turns) > 1:
        raise NotationError("it gives the move to both Black and White")
    if not turns:
        raise NotationError("its 64 squares need the side to move after them: X or O")
    return turns.pop()


def _after_position(start: Board, text: str) -> tuple[Board, str]:
    """The board after any moves that follow the position at once, and the label that is left."""
    run = longest_run(text)
    if not run and not _MISTYPED_FIRST_MOVE.match(text):
        return start, text
    if run and _is_advice(run):
        return start, text
    try:
        return after_moves(start, read_moves(text)), ""
    except NotationError as error:
        before, board, after = _moves_in(text, start, error)
        return board, _label(before, after)


def _is_advice(run: re.Match[str]) -> bool:
    """Whether squares after a position are its best moves. Scores or words stand beside those."""
    before, after = run.string[: run.start()], run.string[run.start() + 2 :]
    has_words = bool(_WORD.search(_PASSES.sub("", before)) or _ARROW.search(before))
    is_single = len(run[0]) == 2
    if before[-1:].isalnum():  # The end of a word, which may be mistyped moves.
        return False
    if not (has_words or _SCORE.search(before)):
        if (_NUMBER_AFTER if is_single else _SCORE_AFTER).match(after):
            return True
        has_score = bool(_UNSIGNED_SCORE.search(before))
        if has_score and not is_single and re.findall(r"\d+", before) != ["1"]:  # Not "1 e3 2 f4".
            raise _doubt(run[0], "may be the best moves or moves that were played")
        return has_score and is_single
    if not is_single and (has_words or _JOINED.fullmatch(run[0])):
        raise _doubt(run[0], "may be moves that were played")
    return True


def _moves_in(line: str, start: Board, error: Exception) -> tuple[str, Board, str]:
    """What stands before the moves, the board after them, and what stands after them."""
    line = unicodedata.normalize("NFKC", line) if _WIDE_SQUARE.search(line) else line
    if not (run := longest_run(line)):
        raise error
    first, last = _span_of_moves(run, start)
    before, moves, after = line[:first], line[first:last], line[last:]
    is_joined = bool(_JOINED.fullmatch(moves))
    board = after_moves(start, read_moves(moves))
    if last == run.end() and _may_be_mistyped(after, spaced=bool(board.to_move) and not is_joined):
        raise _doubt(after, "may be a mistyped move") if _WORD.search(before) else error
    if len(moves) == 2 and _WORD.search(_CELL_END.split(before)[-1] + _CELL_END.split(after)[0]):
        raise error  # A sentence that names a square.
    _check_label(before, board, after, is_joined=is_joined)
    return before, board, after


def _span_of_moves(run: re.Match[str], start: Board) -> tuple[int, int]:
    """The run, less a square at either end that belongs to a name."""
    found = _JOINED_AMONG_SQUARES.fullmatch(run.string, *run.span())
    if not found or found.span("moves") == run.span():
        return run.span()
    first, last = found.span("moves")
    if first > run.start() and found["moves"][:2].lower() not in start.legal_moves():
        first = run.start()
    if not (found["next"] and _WORD.search(run.string, run.end())):
        return first, run.end()
    if found["next"].lower() not in found["moves"].lower():
        raise _doubt(found["next"], "may be a move or a part of the name")
    return first, last


def _may_be_mistyped(after: str, *, spaced: bool) -> bool:
    return bool(_MISTYPED.match(after) or (spaced and _MISTYPED_WHEN_SPACED.match(after)))


def _check_label(before: str, board: Board, after: str, *, is_joined: bool) -> None:
    """A label may name squares that were played, but no further move and no other game."""
    if "\n" in before + after and (other := LONE_SQUARE.search(f"{before} {after}")):
        raise _doubt(other[0], "may be a move")
    runs = [run for run in _RUN.findall(f"{before}|{after}") if len(run) > 2]
    if not is_joined:
        runs += LONE_SQUARE.findall(f"{_CELL_END.split(before)[-1]} {after}")
    elif lone := LONE_SQUARE.findall(_SCORED_CELL.sub("|", after)):
        runs += [square for square in lone if square.lower() in board.legal_moves()]
    for run in runs:
        if not set(SQUARE.findall(run.lower())) <= set(board.moves):
            raise _doubt(run, "may be more moves")
        if len(run) > 2 and _is_another_game(run, board):
            raise NotationError(
                f"it has two games, {quoted(run[:20])} and a longer one; put # before a remark"
            )


def _is_another_game(run: str, board: Board) -> bool:
    try:
        return after_moves(board.start, read_moves(run)).moves != board.moves
    except (NotationError, IllegalMoveError):
        return False


def _doubt(text: str, doubt: str) -> NotationError:
    return NotationError(f"{quoted(text.strip()[:20])} {doubt}; if it is a remark, put # before it")
