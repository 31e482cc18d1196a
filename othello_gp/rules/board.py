"""`Board`, a position with the moves that led to it, and `Game`, which adds the players' names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import lean
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.notebook import draw
from othello_gp.rules import bitboard
from othello_gp.rules.notation import (
    PASS,
    Position,
    read_moves,
    read_position,
    split_start,
    turn_by_count,
)
from othello_gp.rules.squares import (
    ALL,
    COLORS,
    INDEXES,
    NAMES,
    READING_ORDER,
    Color,
    index_of,
    names_of,
    other,
    squares,
)

MAX_PLIES = 130
"""No game is longer, even if every move is followed by a pass."""

_TURNS = (*COLORS, None)


@dataclass(frozen=True, repr=False)
class Board:
    """An immutable position. `Board()` is the usual start. A forced pass is taken at once.

    Two boards are equal if their discs and the side to move are, however they were reached.

    Attributes:
        black: Black's discs as a bitboard: see `squares`.
        white: White's discs.
        to_move: "black" or "white", or None at the end of the game.
        moves: The moves since `start`, without passes.

    Example:
        >>> Board().play("f5").legal_moves()
        ['f4', 'f6', 'd6']
    """

    black: int = squares("d5", "e4")
    white: int = squares("d4", "e5")
    to_move: Color | None = "black"
    moves: tuple[str, ...] = field(default=(), compare=False)
    _start: "Board | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.black & self.white or not 0 <= self.black | self.white <= ALL:
            raise NotationError("a board needs two sets of squares that do not overlap")

    @classmethod
    def from_transcript(cls, transcript: str) -> "Board":
        """The position after some moves.

        A pass is written as `pass`, `pa`, `ps` or `--`, and `#` begins a comment.

        Args:
            transcript: Moves such as "f5d6c3". Case and spaces do not matter, and move numbers
                and passes are optional. The moves may follow a set-up start, as `to_text` writes
                it, and a semicolon.

        Returns:
            The board, which remembers its `start` and its `moves`.

        Raises:
            NotationError: Some text is not a move.
            IllegalMoveError: A move is against the rules.
        """
        position, moves = split_start(transcript)
        return after_moves(cls.from_text(position) if position else START, read_moves(moves))

    @classmethod
    def from_text(cls, text: str) -> "Board":
        """A set-up position.

        In a line of squares, `*` is black too, and `.` is empty. Scored moves after a `;` are not
        played. A FEN is as Edax writes it, such as `8/8/8/3pP3/3Pp3/8/8/8 b`: row 8 comes first,
        `p` is black and `P` white. A diagram may have coordinates, and words such as `O to move`.
        `str(board)` gives one.

        Args:
            text: 64 squares from a1 to h8 by rows (X black, O white, - empty) and the side to
                move, as in an OBF line; or a FEN; or a diagram of eight rows. If a diagram does
                not say who is to move, Black is when the number of discs is even.

        Returns:
            The board, with no moves.

        Raises:
            NotationError: The text is none of these.
        """
        return set_up(read_position(text))

    def to_text(self) -> str:
        """The position on one line, as `from_text` reads it."""
        marks = "".join(self._mark(name) for name in READING_ORDER)
        return f"{marks} {'O' if self.to_move == 'white' else 'X'}"

    @property
    def start(self) -> "Board":
        """The position before `moves`. It is the usual start, or one that was set up."""
        return self._start or (START if self.moves else self)

    @property
    def transcript(self) -> str:
        """The moves, after any set-up start. `from_transcript` turns them into this board."""
        return ("" if self.start == START else f"{self.start.to_text()};") + "".join(self.moves)

    @property
    def discs(self) -> tuple[int, int]:
        """How many discs Black and White have."""
        return self.black.bit_count(), self.white.bit_count()

    @property
    def winner(self) -> Color | None:
        """The colour with more discs. None for a draw, and while the game goes on."""
        black, white = self.discs
        if self.to_move or black == white:
            return None
        return "black" if black > white else "white"

    def owner(self, square: str) -> Color | None:
        """Whose disc is on a square.

        Args:
            square: Its name, such as "d4".

        Returns:
            "black" or "white", or None if it is empty.
        """
        bit = squares(square)
        return "black" if self.black & bit else "white" if self.white & bit else None

    def legal_moves(self) -> list[str]:
        """The squares that can be played, in move order: rows 1 to 8, each from h to a."""
        return names_of(_legal_moves(*sides(self)))

    def play(self, move: str) -> "Board":
        """Make a move.

        Args:
            move: Its square, such as "f5".

        Returns:
            A new board. If the opponent must pass, the same side is to move again.

        Raises:
            IllegalMoveError: The rules do not allow it here.
        """
        name = NAMES[index_of(move)]
        rows = trail(self, [name]).tolist()
        if len(rows) == 1:
            raise self._illegal(name)
        black, white, turn = rows[1]
        return Board(black, white, _TURNS[turn], (*self.moves, name), self.start)

    def _illegal(self, move: str) -> IllegalMoveError:
        problem = f"{move} is illegal at move {len(self.moves) + 1}"
        if self.to_move is None:
            return IllegalMoveError(f"{problem}: the game is over")
        legal = ", ".join(self.legal_moves())
        return IllegalMoveError(f"{problem}: {self.to_move} can play {legal}")

    def _mark(self, square: str) -> str:
        return {"black": "X", "white": "O", None: "-"}[self.owner(square)]

    def __str__(self) -> str:
        rows = [f"{r} " + " ".join(self._mark(c + r) for c in "abcdefgh") for r in "12345678"]
        if self.to_move and self.to_move != turn_by_count(self.black, self.white):
            rows.append(f"{self.to_move.title()} to move")  # `from_text` would guess wrongly.
        return "\n".join(["  a b c d e f g h", *rows])

    def __repr__(self) -> str:
        return f"Board.from_text({self.to_text()!r})"

    def _repr_svg_(self) -> str:
        return draw("board_svg", self)


START = Board()
_MIRRORED = Board(START.white, START.black)


def set_up(position: Position) -> Board:
    """The board, after any forced pass."""
    black, white, turn = position
    boards = Board(black, white, turn), Board(black, white, other(turn))
    return next((each for each in boards if _legal_moves(*sides(each))), Board(black, white, None))


def after_moves(start: Board, moves: Sequence[str]) -> Board:
    """The board after squares in lower case, and any `PASS`es among them. Quicker than `play`."""
    played = [move for move in moves if move != PASS] if PASS in moves else moves
    rows = trail(start, played)
    made, (black, white, turn) = len(rows) - 1, rows[-1].tolist()
    # The shared names take far less memory than each game's own copies.
    names = [NAMES[INDEXES[move]] for move in played[:made]]
    board = Board(black, white, _TURNS[turn], (*start.moves, *names), start.start)
    if played is not moves:
        _check_passes(start, moves, rows)
    if made < len(played):
        if not board.moves and start == START and len(trail(_MIRRORED, played)) > len(played):
            raise _mirrored(played)
        raise board._illegal(played[made])
    return board


def trail(start: Board, played: Sequence[str]) -> NDArray[np.uint64]:
    """A row for the start and for the position after each move, up to the first illegal one.

    A row has Black's discs, White's, and who is to move: 0 for Black, 1 for White, 2 for nobody.
    """
    rows = np.empty((len(played) + 1, 3), np.uint64)
    rows[0] = start.black, start.white, _TURNS.index(start.to_move)
    indexes = np.frombuffer(bytes(map(INDEXES.__getitem__, played)), np.uint8)
    return rows[: _follow(indexes, rows) + 1]


def move_counts(rows: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """How many legal moves each of a `trail`'s positions has."""
    moves = np.empty(len(rows), np.uint64)
    _find_moves(rows, moves)
    return np.bitwise_count(moves)


def _check_passes(start: Board, moves: Sequence[str], rows: NDArray[np.uint64]) -> None:
    turns = rows[:, 2].tolist()
    places = [place for place, move in enumerate(moves) if move == PASS]
    for earlier, place in enumerate(places):
        made = place - earlier
        if made >= len(turns) or _TURNS[turns[made]] is None:
            return
        forced = turns[made] == turns[made - 1] if made else not _legal_moves(*sides(start)[::-1])
        if not forced or (place and moves[place - 1] == PASS):
            played = [move for move in moves[:place] if move != PASS]
            raise after_moves(start, played)._illegal("a pass")


def _mirrored(played: Sequence[str]) -> IllegalMoveError:
    turned = "".join(NAMES[INDEXES[move] ^ 7] for move in played)
    return IllegalMoveError(
        f"{played[0]} is illegal at move 1: the game began from the mirrored start, with Black on "
        f"d4 and e5. From the usual start, with columns a to h reversed, it is {turned}"
    )


def sides(board: Board) -> tuple[np.uint64, np.uint64]:
    """The discs of the side to move and of its opponent, as kernels take them."""
    black, white = np.uint64(board.black), np.uint64(board.white)
    return (white, black) if board.to_move == "white" else (black, white)


@lean
def _legal_moves(own: np.uint64, opponent: np.uint64) -> int:
    moves: int = bitboard.legal_moves(own, opponent)
    return moves


@lean
def _follow(indexes: NDArray[np.uint8], rows: NDArray[np.uint64]) -> int:
    """Fill the rows of a `trail` after the first, and return how many moves were legal."""
    for made in range(len(indexes)):
        turn, square = np.int64(rows[made, 2]), np.uint64(indexes[made])
        if turn == 2:
            return made
        own, opponent = rows[made, turn], rows[made, 1 - turn]
        if not bitboard.legal_moves(own, opponent) >> square & bitboard.ONE:
            return made
        own, opponent = bitboard.after_move(own, opponent, square)
        rows[made + 1, turn], rows[made + 1, 1 - turn] = own, opponent
        if bitboard.legal_moves(opponent, own):
            rows[made + 1, 2] = 1 - turn
        else:
            rows[made + 1, 2] = turn if bitboard.legal_moves(own, opponent) else 2
    return len(indexes)


@lean
def _find_moves(rows: NDArray[np.uint64], moves: NDArray[np.uint64]) -> None:
    for row in range(len(rows)):
        turn = np.int64(rows[row, 2]) % 2
        moves[row] = bitboard.legal_moves(rows[row, turn], rows[row, 1 - turn])


UNKNOWN = "?"
"""The name of a player whom a file does not name."""


@dataclass(frozen=True)
class Game:
    """A game, finished or not, as `play_game` and `read_games` give it.

    In an unfinished or resigned game, `board.to_move` is a colour. An official score, such as
    `tags["Result"]`, gives the empty squares to the winner, so it may differ from `discs`.

    Attributes:
        board: The last position, which also has the `start` and the `moves`.
        black: Black's name, or "?" if the file has none.
        white: White's name.
        tags: What else the file says, under PGN's names: "Result", "Date", "Event" and so on.
    """

    board: Board
    black: str
    white: str
    tags: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def transcript(self) -> str:
        """The moves as `Board.from_transcript` reads them, after any set-up start."""
        return self.board.transcript

    @property
    def discs(self) -> tuple[int, int]:
        """Black's and White's discs at the end. Empty squares go to nobody."""
        return self.board.discs

    def _repr_html_(self) -> str:
        return draw("game_html", self)
