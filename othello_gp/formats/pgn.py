"""PGN: tags such as `[Black "name"]`, then numbered moves, and perhaps a result."""

import re
from collections.abc import Iterator
from functools import partial

from evoplay.errors import quoted
from othello_gp.errors import NotationError
from othello_gp.formats.entries import (
    Entry,
    LineCounter,
    Tags,
    fewest_discs_win,
    other_size,
    position_tags,
    tagged_game,
    tags_to_write,
    take_start,
    too_long,
    turns,
)
from othello_gp.rules.board import START, Board, Game, after_moves
from othello_gp.rules.notation import MAX_CHARACTERS, PASS, SQUARE, read_moves

LOOKS_LIKE = re.compile(r'^[ \t]*+\[[ \t]*+\w++[ \t]++["“\']', re.MULTILINE)

_TAG = re.compile(
    r"""\{[^{}]*+\} | ;[^\n]*+ | \#[^\n]*+  # Comments, which may look like anything.
    | \[[ \t]*+(?P<name>\w++)[ \t]++
      (?: "(?P<quoted>(?:[^"\\\n]++|\\.|"(?![ \t]*+\]))*+)"? | (?P<bare>[^\[\]\n]*+)(?=\]) )
      [ \t]*+(?P<closed>\])?""",
    re.VERBOSE,
)
_ANNOTATION = re.compile(r"\{[^{}]*+\}|[;#][^\n]*+|\n%[^\n]*+|\$\d++|[!?]++")
_RESULT = re.compile(r"(?<!\S)(\d\d? ?[-–:] ?\d\d?(?![.\w])|1/2[-–]1/2|½[-–]½|\*)")
_NEXT_GAME = re.compile(r"\n[ \t]*+\n(?=[ \t]*+1\.[ \t]*+[a-hA-H][1-8])")
_SIZE = re.compile(r"(?<!\d)\d\d? ?[x×] ?\d\d?")
_ANTI = re.compile(r"\banti(?:\b|oth|rev)|mis[eè]re", re.IGNORECASE)
_ESCAPED = re.compile(r'\\(["\\])')


def entries(text: str) -> Iterator[Entry]:
    """A game ends at its result, or where tags follow its moves."""
    lines, start, end = LineCounter(text), 0, 0
    tags: list[re.Match[str]] = []
    stray = ""  # What stands among the tags is read with the moves, so that it is not lost.
    for tag in _TAG.finditer(text):
        if not tag["name"]:
            continue
        between = text[end : tag.start()]
        if not tags or _is_play(between) or _begins_again(tags, tag["name"], between):
            yield from _games(lines.at(start), tags, stray + between)
            start, tags, stray = tag.start(), [], ""
        elif not between.isspace():
            stray += between
        tags.append(tag)
        end = tag.end()
        if end - start > MAX_CHARACTERS:
            yield too_long(lines.at(start))
            start, tags, stray = end, [], ""
    yield from _games(lines.at(start), tags, stray + text[end:])


def _begins_again(tags: list[re.Match[str]], name: str, between: str) -> bool:
    """After a game with no moves. Some programs write a tag twice in one game."""
    if between.count("\n") > 1:
        return any(tag["name"] == name for tag in tags)
    return name == tags[0]["name"] != tags[-1]["name"]


def _is_play(text: str) -> bool:
    if len(text) < 2:
        return text == "*"
    text = _ANNOTATION.sub(" ", text[:MAX_CHARACTERS])
    return bool(SQUARE.search(text) or _RESULT.search(text))


def _games(line: int, tags: list[re.Match[str]], text: str) -> Iterator[Entry]:
    """The game that has the tags, and any that follow it without tags of their own."""
    if tags and len(text) > MAX_CHARACTERS and text[MAX_CHARACTERS:].strip():
        yield too_long(line)
        return
    for moves, result in _moves_and_results(_ANNOTATION.sub(" ", text)):
        if tags or SQUARE.search(moves) or "[" in moves:  # Not a title, or a last remark.
            yield Entry(line, partial(_read, tags, moves, result))
        tags = []


def _moves_and_results(text: str) -> Iterator[tuple[str, str]]:
    """Without a result, a game ends where move 1 begins another paragraph."""
    pieces = _RESULT.split(text)
    for moves, result in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        start = 0
        for gap in _NEXT_GAME.finditer(moves):
            if SQUARE.search(moves, start, gap.start()):
                yield moves[start : gap.start()], ""
                start = gap.end()
        yield moves[start:], result


def _read(found: list[re.Match[str]], moves: str, result: str) -> Game:
    tags, start, is_set_up = {}, None, False
    for tag in found:
        if not tag["closed"]:
            raise NotationError(f"the tag {quoted(tag[0])} is not closed")
        name, value = tag["name"], _value(tag)
        if name.lower() == "fen":
            start = Board.from_text(value) if value.strip() else START
        elif name.lower() in ("size", "boardsize") and not re.fullmatch("8([x×]8)?", value):
            raise other_size(value)
        elif name.lower() == "variant" and (size := _other_size_in(value)):
            raise other_size(size)
        elif name.lower() == "variant" and _ANTI.search(value):
            raise fewest_discs_win()
        elif name.lower() == "setup" and len(value) < 2:  # It says only whether there is a FEN.
            is_set_up = value == "1"
        else:
            tags[name] = value
    if result and "result" not in map(str.lower, tags):
        tags["Result"] = result
    played = read_moves(_main_line(moves))
    start = start or take_start(tags, partial(after_moves, START, played))
    if is_set_up and not start:
        raise NotationError("its SetUp tag promises a set-up start, but it has no FEN tag")
    return tagged_game(after_moves(start or START, played), tags)


def _other_size_in(variant: str) -> str:
    size = _SIZE.search(variant)
    return size[0] if size and re.findall(r"\d+", size[0]) != ["8", "8"] else ""


def _value(tag: re.Match[str]) -> str:
    if (value := tag["quoted"]) is None:
        return tag["bare"].strip().strip("“”'")
    return _ESCAPED.sub(r"\1", value) if "\\" in value else value


def _main_line(moves: str) -> str:
    """Without the variations, which stand in round brackets."""
    if "(" not in moves:
        return moves
    kept, depth = [], 0
    for piece in re.split("([()])", moves):
        depth += piece == "("
        kept.append(" " if depth else piece)
        depth -= piece == ")" and depth > 0
    if depth:
        raise NotationError("a variation's round bracket is not closed")
    return "".join(kept)


def write(game: Game) -> str:
    tags, start = tags_to_write(game), game.board.start
    result = tags["Result"] if _RESULT.fullmatch(tags["Result"]) else "*"
    tags = {name: value for name, value in tags.items() if name.lower() not in ("fen", "setup")}
    if start != START or position_tags(tags):
        tags |= {"SetUp": "1", "FEN": _fen(start)}
    words: list[str] = []
    for ply, (color, move) in enumerate(turns(game.board), 2 + (start.to_move == "white")):
        number = f"{ply // 2}. " if color == "black" else "" if words else "1... "
        words.append(number + ("--" if move == PASS else move))  # Edax takes "pass" for a move.
    words.append(result)
    rows = "\n".join(" ".join(words[at : at + 14]) for at in range(0, len(words), 14))
    return f"{_tag_lines(tags)}\n{rows}\n\n"


def _tag_lines(tags: Tags) -> str:
    lines = []
    for name, value in tags.items():
        word = re.sub(r"\W", "_", name) or "_"
        text = re.sub(r"[\0\r\n]", " ", value).replace("\\", "\\\\").replace('"', '\\"')
        lines.append(f'[{word} "{text}"]\n')
    return "".join(lines)


def _fen(board: Board) -> str:
    marks, turn = board.to_text().replace("X", "p").replace("O", "P").split()
    rows = "/".join(marks[at : at + 8] for at in range(56, -1, -8))
    counted = re.sub("-+", lambda run: str(len(run[0])), rows)
    return f"{counted} {'b' if turn == 'p' else 'w'} - - 0 1"
