"""A position, with the moves that led to it."""

import re
from dataclasses import dataclass, field

import numpy as np

from evoplay.errors import quoted
from evoplay.jit import lean
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.notebook import draw
from othello_gp.rules import bitboard
from othello_gp.rules.squares import (
    ALL,
    NAMES,
    READING_ORDER,
    Color,
    index_of,
    names_of,
    other,
    squares,
)
from othello_gp.rules.transcript import PASS, read_moves

_MARKS: dict[str, Color | None] = {
    **dict.fromkeys("xb*", "black"),
    **dict.fromkeys("ow0", "white"),
    **dict.fromkeys("-._", None),
}


@dataclass(frozen=True, repr=False)
class Board:
    """An immutable position. `Board()` is the start. A forced pass is taken at once."""

    black: int = squares("d5", "e4")
    """Black's discs as a bitboard: see `squares`."""
    white: int = squares("d4", "e5")
    to_move: Color | None = "black"
    """None at the end of the game."""
    moves: tuple[str, ...] = field(default=(), compare=False)
    """The moves since the start, or since the position that `from_text` read. No passes."""

    def __post_init__(self) -> None:
        if self.black & self.white or not 0 <= self.black | self.white <= ALL:
            raise NotationError("a board needs two sets of squares that do not overlap")

    @classmethod
    def from_transcript(cls, transcript: str) -> "Board":
        """The position after moves such as "f5d6c3". Case, spaces, numbers and passes are free."""
        board, may_pass = cls(), False
        for move in read_moves(transcript):
            if move != PASS:
                before, board = board, board.play(move)
                may_pass = board.to_move == before.to_move
            elif may_pass or board.to_move is None:
                may_pass = False
            else:
                raise board._illegal("a pass")
        return board

    @classmethod
    def from_text(cls, text: str) -> "Board":
        """64 squares from a1 to h8 by rows (X black, O white, - empty), then the side to move."""
        marks = re.sub(r"\s|\ufeff", "", text.partition(";")[0]).lower()
        if unknown := [mark for mark in marks if mark not in _MARKS]:
            raise NotationError(f"a position is made of X, O and -, not {quoted(unknown[0])}")
        if len(marks) != 65 or (mover := _MARKS[marks[-1]]) is None:
            raise NotationError(
                f"a position is 64 squares, then X or O for the side to move; "
                f"this has {len(marks)} marks and ends in {marks[-1:]!r}"
            )
        owners = {name: _MARKS[mark] for name, mark in zip(READING_ORDER, marks, strict=False)}
        black = squares(*(name for name, owner in owners.items() if owner == "black"))
        white = squares(*(name for name, owner in owners.items() if owner == "white"))
        return cls(black, white, _next_to_move(black, white, mover))

    def to_text(self) -> str:
        """The position as `from_text` reads it."""
        marks = "".join(self._mark(name) for name in READING_ORDER)
        return f"{marks} {'O' if self.to_move == 'white' else 'X'}"

    @property
    def transcript(self) -> str:
        return "".join(self.moves)

    @property
    def discs(self) -> tuple[int, int]:
        """Black's and White's."""
        return self.black.bit_count(), self.white.bit_count()

    @property
    def winner(self) -> Color | None:
        """None for a draw, and while the game goes on."""
        black, white = self.discs
        if self.to_move or black == white:
            return None
        return "black" if black > white else "white"

    def owner(self, square: str) -> Color | None:
        bit = squares(square)
        return "black" if self.black & bit else "white" if self.white & bit else None

    def legal_moves(self) -> list[str]:
        """In move order: rows 1 to 8, and within a row columns h to a."""
        return names_of(_legal_moves(*sides(self)))

    def play(self, move: str) -> "Board":
        """The board after the move."""
        index = index_of(move)
        if self.to_move is None or not _legal_moves(*sides(self)) >> index & 1:
            raise self._illegal(NAMES[index])
        own, opponent = _after_move(*sides(self), np.uint64(index))
        black, white = (own, opponent) if self.to_move == "black" else (opponent, own)
        to_move = _next_to_move(black, white, other(self.to_move))
        return Board(black, white, to_move, (*self.moves, NAMES[index]))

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
        return "\n".join(["  a b c d e f g h", *rows])

    def __repr__(self) -> str:
        return f"Board.from_text({self.to_text()!r})"

    def _repr_svg_(self) -> str:
        return draw("board_svg", self)


def sides(board: Board) -> tuple[np.uint64, np.uint64]:
    """The discs of the side to move and of its opponent, as kernels take them."""
    black, white = np.uint64(board.black), np.uint64(board.white)
    return (white, black) if board.to_move == "white" else (black, white)


def _next_to_move(black: int, white: int, turn: Color) -> Color | None:
    discs = {"black": np.uint64(black), "white": np.uint64(white)}
    able = (
        color for color in (turn, other(turn)) if _legal_moves(discs[color], discs[other(color)])
    )
    return next(able, None)


@lean
def _legal_moves(own: np.uint64, opponent: np.uint64) -> int:
    moves: int = bitboard.legal_moves(own, opponent)
    return moves


@lean
def _after_move(own: np.uint64, opponent: np.uint64, square: np.uint64) -> tuple[int, int]:
    return bitboard.after_move(own, opponent, square)
