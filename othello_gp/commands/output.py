"""How results look in the terminal. Nothing here reads markup in a player's name."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console

from othello_gp.drawing import board_text
from othello_gp.drawing.board import status
from othello_gp.drawing.words import edgar_note
from othello_gp.players.matches import MatchResult
from othello_gp.players.saving import one_line
from othello_gp.rules.board import Board

_LONGEST_NAME = 48


def short(name: str) -> str:
    """A name on one line. An unnamed tree's name is its whole expression."""
    name = one_line(name)
    return name if len(name) <= _LONGEST_NAME else f"{name[:27]}...{name[-18:]}"


def score(result: MatchResult) -> str:
    """The share of the points, with its 95% interval if it has one."""
    return with_interval(result.score, result.interval)


def with_interval(share: float, interval: tuple[float, float] | None) -> str:
    return f"{share:.3f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")


def print_table(rows: Iterable[Sequence[str]], text_columns: Sequence[int] = (0,)) -> None:
    """Numbers are set to the right. No cell is cut, however narrow the terminal."""
    rows = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            set_cell_size(cell, width) if n in text_columns else cell.rjust(width)
            for n, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def print_board(board: Board) -> None:
    Console().print(board_text(board), soft_wrap=True)
    print(status(board))


def print_edgar_note(*names: str) -> None:
    if note := edgar_note(*names):
        print(note)
