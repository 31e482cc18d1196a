"""One game, with its moves."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import game_seeds, play_games
from othello_gp.notebook import draw
from othello_gp.players.loading import as_player
from othello_gp.players.player import Randomised
from othello_gp.rules.board import Board


@dataclass(frozen=True)
class Game:
    """A finished game, and the names of its players."""

    board: Board
    black: str
    white: str

    @property
    def transcript(self) -> str:
        return self.board.transcript

    @property
    def discs(self) -> tuple[int, int]:
        """Black's and White's."""
        return self.board.discs

    def _repr_html_(self) -> str:
        return draw("game_html", self)


class Record(NamedTuple):
    """A game as it is written down, which takes far less time to make than a `Game`."""

    transcript: str
    black: str
    white: str
    discs: tuple[int, int]

    def replayed(self) -> Game:
        return Game(Board.from_transcript(self.transcript), self.black, self.white)


def play_game(black: Any, white: Any, seed: int = 0, *, epsilon: float = 0.0) -> Game:
    """One game, with ties by move order. A player may also be given as `load_player` takes it."""
    players = [Randomised(as_player(player), epsilon) for player in (black, white)]
    with GlobalRandom(seed).in_force():
        outcome = play_games(players, 0, 1, game_seeds(seed, 1), record=True)
    return Game(
        Board.from_transcript("".join(outcome.squares(0))), *(each.name for each in players)
    )
