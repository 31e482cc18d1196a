"""A game told in words, the same on a page and in a terminal."""

from itertools import accumulate, pairwise

from othello_gp.rules.board import Board
from othello_gp.rules.squares import other


def positions(board: Board) -> list[Board]:
    """The start, and the position after each of the board's moves."""
    return list(accumulate(board.moves, Board.play, initial=board.start))


def captions(boards: list[Board]) -> list[str]:
    """What led to each of a game's `positions`."""
    return ["The start.", *(last_move(*pair) for pair in pairwise(boards))]


def last_move(before: Board, after: Board) -> str:
    mover = before.to_move or "black"
    passes = f" {other(mover).title()} must pass." if after.to_move == mover else ""
    return f"Move {len(after.moves)}: {mover.title()} plays {after.moves[-1]}.{passes}"


def edgar_note(*names: str) -> str:
    """What to add wherever one of these players is shown; empty unless one is Edgar."""
    if any("edgar" in name.lower() for name in names):
        return "Edgar is a reconstruction: the original's weights are not available."
    return ""
