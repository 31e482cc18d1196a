"""A game of Othello between a person and a player, with its past positions."""

from typing import Any

from othello_gp import Board, Player, load_player
from othello_gp.drawing.words import positions
from othello_gp.players import Randomised

BOTH = "both"
LEVELS = {"beginner": 0.95, "easy": 0.6, "medium": 0.3, "full": 0.0}
"""The share of the opponent's moves that are random."""


class Table:
    def __init__(
        self, opponent: Player, color: str, transcript: str = "", level: str = "full"
    ) -> None:
        """`color` is the person's, or `BOTH`."""
        self.opponent, self.color, self.level = opponent, color, level
        self.boards = positions(Board.from_transcript(transcript))

    def is_persons_turn(self, board: Board) -> bool:
        return board.to_move is not None and self.color in (BOTH, board.to_move)

    def play(self, move: str, after: int) -> None:
        """Play in the position after so many moves. Any later ones are dropped."""
        self.boards[after + 1 :] = [self.boards[after].play(move)]
        self.reply()

    def reply(self) -> None:
        """The opponent moves, more than once if the person must pass."""
        chance = LEVELS[self.level]
        opponent = Randomised(self.opponent, chance) if chance else self.opponent
        while (board := self.boards[-1]).to_move and not self.is_persons_turn(board):
            self.boards.append(board.play(opponent.choose(board)))

    def last_choice(self) -> int | None:
        """How many moves came before the person's last one."""
        earlier = reversed(range(len(self.boards) - 1))
        return next((at for at in earlier if self.is_persons_turn(self.boards[at])), None)

    def undo(self) -> None:
        if (at := self.last_choice()) is not None:
            del self.boards[at + 1 :]

    def evaluator(self) -> Any:
        """The opponent, or the player inside it, if that scores moves. Otherwise `swh`."""
        player: Any = self.opponent
        while player is not None and not hasattr(player, "scores"):
            player = getattr(player, "player", None)
        return player or load_player("swh")
