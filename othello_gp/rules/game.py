"""A game that was played, by us or by others."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from othello_gp.notebook import draw
from othello_gp.rules.board import Board

UNKNOWN = "?"
"""The name of a player whom a file does not name."""


@dataclass(frozen=True)
class Game:
    """A game, finished or not, as `play_game` and `read_games` give it.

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
