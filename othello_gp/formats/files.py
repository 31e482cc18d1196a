"""Reads and writes files of games, in whichever format they have, and reads openings."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from evoplay.errors import EvoplayError, quoted
from evoplay.files import read_bytes, read_text, user_path, write_atomically
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.formats import counting, ggf, lists, pgn, tables, wthor
from othello_gp.formats.entries import Entry
from othello_gp.rules.board import Board, Game

MAX_BYTES = 256_000_000
MAX_GAMES = 2_000_000
MAX_BROKEN = 10_000
"""A file that begins with so many broken games is taken to be no file of games."""

WRITERS = {".pgn": pgn.write, ".ggf": ggf.write, ".txt": lists.write}

_NO_GAMES = "there are no moves to read: no line or column has a transcript such as f5d6c3"

FileName = str | os.PathLike[str]
Skipped = Callable[[str], object]


def read_games(path: FileName, *, skipped: Skipped | None = None) -> list[Game]:
    """Read a PGN, WTHOR, GGF, SGF or CSV file, a list of transcripts, or positions.

    Every move is checked. An unfinished game is a game, and a position is one without moves.

    Comments on moves, variations, evaluations and times are dropped. The formats are read so:

    - PGN: a `FEN` tag sets the start, and so does a position in a tag such as `Position` or
      `Setup`.
    - WTHOR: names come from `WTHOR.JOU` and `.TRN`, or `WTH.JOU` and `.TRN`, in the same folder.
      The tags `BlackNumber`, `WhiteNumber` and `EventNumber` are always there.
    - GGF: `BO` sets the start. `PB`, `PW`, `PC`, `DT`, `RB` and `RW` become the tags `Black`,
      `White`, `Site`, `Date`, `BlackRating` and `WhiteRating`. Other tags keep their names, and
      `RE` also gives a `Result`.
    - SGF: the main line of each `GM[2]` game, with tags as in GGF. `AB`, `AW` and `PL` set the
      start. If they leave the centre empty, it has the usual four discs. A square is `f5`, or `fe`
      as in Go, and the last move may be `resign`.
    - CSV: commas, semicolons, tabs or bars separate the cells. The column of transcripts is found
      by its content, and the others become tags. A column such as `start`, `fen` or `initial_board`
      sets the start, unless it shows where the moves lead. Without a header, the name must end in
      .csv or .tsv.
    - Lists: a transcript or a position on each line, or in each paragraph. Lines that join up to
      one legal game are that game. Other words become the tag `Comment` or `Result`. After a
      position, a square beside a score or after an arrow is not played. A file holds one diagram.

    A game may have 100,000 characters. A file is refused if 10,000 broken games come before the
    first good one.

    Args:
        path: The file, of at most 256 MB and 2 million games. A WTHOR file's name ends in .wtb;
            the other formats are known by what the file holds.
        skipped: Is given a sentence that names each game that is left out, because it is broken,
            anti-Othello or not on an 8×8 board, and the cause. By default each is a warning.

    Returns:
        The games, in the file's order.

    Raises:
        EvoplayError: The file cannot be read, is too large, or has no game that can be read.

    Example:
        >>> write_games([play_game("swh", "greedy")], "games.pgn")
        >>> [game.black for game in read_games("games.pgn")]
        ['swh']
    """
    problems: list[str] = []
    games = [game for _, game in numbered_games(path, skipped or problems.append)]
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return games


def numbered_games(path: FileName, skipped: Skipped) -> Iterator[tuple[int, Game]]:
    """Each game that can be read, with its number among the file's. There is at least one."""
    unreported: list[EvoplayError] = []  # Held back until one game has been read.
    begun = False
    for number, entry in enumerate(entries_of(path), 1):
        game = None
        try:
            game, begun = read_entry(path, number, entry), True
        except (NotationError, IllegalMoveError) as error:
            unreported.append(type(error)(str(error)))
        if begun:
            for problem in unreported:
                skipped(f"Skipped {problem}")
            unreported.clear()
        if game:
            yield number, game
        if len(unreported) == MAX_BROKEN:
            break
    if len(unreported) > 1:
        raise type(unreported[0])(
            f"{unreported[0]}; nor can the {len(unreported) - 1:,} after it be read"
        )
    if not begun:
        raise unreported[0] if unreported else NotationError(f"{path}: {_NO_GAMES}")


def read_entry(path: FileName, number: int, entry: Entry) -> Game:
    try:
        return entry.read()
    except (NotationError, IllegalMoveError) as error:
        line = f", line {entry.line}" if entry.line else ""
        raise type(error)(f"{path}, game {number}{line}: {error}") from None


def entries_of(path: FileName) -> Iterator[Entry]:
    if not isinstance(path, str | os.PathLike):
        raise EvoplayError(f"a file of games is given by its path, not by {quoted(path)}")
    try:
        too_many = NotationError(f"a file holds at most {MAX_GAMES:,} games; split it")
        if counting.has_more_than(MAX_GAMES, user_path(path), MAX_BYTES):
            raise too_many
        for number, entry in enumerate(_entries(user_path(path))):
            if number == MAX_GAMES:  # The quick count can be too low.
                raise too_many
            yield entry
    except NotationError as error:
        raise NotationError(f"{path}: {error}") from None


def _entries(path: Path) -> Iterator[Entry]:
    if path.suffix.lower() == ".wtb":
        return wthor.entries(read_bytes(path, "game file", MAX_BYTES), path.parent)
    return text_entries(read_text(path, "game file", MAX_BYTES), path.suffix.lower())


def text_entries(text: str, suffix: str = "") -> Iterator[Entry]:
    """The format is known by the text. The file's `suffix` only decides unclear cases."""
    text = text.rstrip().removesuffix("\x1a").rstrip()  # DOS ends a file with Ctrl-Z.
    if tagged := counting.tagged_format(text, suffix):
        return ggf.entries(text) if tagged == "ggf" else pgn.entries(text)
    layout = tables.layout_of(text, named_csv=suffix in (".csv", ".tsv"))
    return tables.entries(text, layout) if layout else lists.entries(text)


def write_games(games: Iterable[Game], path: FileName) -> None:
    """Write games so that `read_games` gives them back, with their starts, names and tags.

    A game without a `Result` gets its official score, or `*`. GGF has few tags, so if one would be
    lost, a `CO` comment holds them all as JSON. A PGN tag has one line, and a name of letters,
    digits and `_`. A pass in PGN is `--`, which Edax reads. A list keeps the names only as a
    comment.

    Args:
        games: Games from `play_game` or `read_games`.
        path: A name that ends in .pgn or .ggf, or in .txt for a plain list of transcripts, which
            keeps no tags. A file of that name is replaced.

    Raises:
        EvoplayError: The name has another ending, or the file cannot be written.
    """
    file = user_path(path)
    if not (write := WRITERS.get(file.suffix.lower())):
        raise EvoplayError(f"games are written as .pgn, .ggf or .txt, unlike {path}")
    write_with(write, [games] if isinstance(games, Game) else games, file)


def write_with(write: Callable[[Game], str], games: Iterable[Game], path: Path) -> None:
    texts = []
    for game in games:
        if not isinstance(game, Game):
            raise EvoplayError(f"only a Game can be written, and {quoted(game)} is none")
        texts.append(write(game))
    try:
        write_atomically(path, "".join(texts).encode(errors="replace"))
    except OSError as error:
        raise EvoplayError(f"cannot write {path}: {error.strerror}") from None


Openings = FileName | Iterable[Game | Board | str]


def read_openings(openings: Openings, skipped: Skipped | None = None) -> list[Board]:
    """The distinct positions that a file's games, or some games, boards or transcripts, end in."""
    source = ""
    if isinstance(openings, str | os.PathLike):
        source, openings = f"{openings}: ", read_games(openings, skipped=skipped)
    if not isinstance(openings, Iterable):
        raise EvoplayError(f"openings are a file's path or a list, not {quoted(openings)}")
    boards = [_board(each) for each in openings]
    if not boards:
        raise EvoplayError("there are no openings to start from")
    for number, board in enumerate(boards, 1):
        if not board.to_move:
            raise EvoplayError(
                f"{source}opening {number} is a finished game, which leaves nothing to play; "
                "`python -m othello_gp convert --moves N` cuts games down to their openings"
            )
    return list(dict.fromkeys(boards))


def _board(opening: Game | Board | str) -> Board:
    if isinstance(opening, Game):
        return opening.board
    return opening if isinstance(opening, Board) else Board.from_transcript(opening)
