"""An evaluator that looks ahead."""

from collections import defaultdict
from typing import Any

import numpy as np

from evoplay.errors import EvoplayError, checked_whole
from othello_gp.engine.games import Strategy
from othello_gp.engine.machine import Machine
from othello_gp.players.loading import as_player
from othello_gp.players.player import Evaluator, Player
from othello_gp.rules.board import Board
from othello_gp.rules.squares import other
from othello_gp.search.alphabeta import move_values
from othello_gp.search.endgame import MAX_EMPTIES, exact_leads
from othello_gp.search.workspace import Monitor

MAX_DEPTH = 14


class SearchPlayer(Player):
    """Looks ahead by alpha-beta, and plays the end of the game perfectly.

    All leaves are scored for the side that has the last ply, just after its move, and with the tree
    of their own phase. Only the order of the scores matters. A voting population cannot search.

    - A pass uses a ply. If it would be the last ply, the line is two plies longer.
    - A won game ranks above any score and a lost one below, by their margins. A draw ranks above a
      loss, and below any open game. Depth 1 does not see that a move ends the game.
    - Every move of the best value is found, and the match's `ties` chooses among them.
    - In the endgame it maximises the final lead, with the empty squares going to the winner.

    Near the limits, a move can take many minutes. Ctrl-C stops it.

    Args:
        player: One that scores positions, or anything that `load_player` makes such a player of.
            At depth 1 and before the endgame, the search plays exactly as it does.
        depth: The plies to look ahead, from 1 to 14. An odd number suits an evolved tree.
        endgame: From how many empty squares to play perfectly, up to 24.

    Example:
        >>> SearchPlayer("swh", depth=3, endgame=8).name
        'swh@3+8'
    """

    def __init__(self, player: Any, depth: int, endgame: int = 0) -> None:
        player = as_player(player)
        if not isinstance(player, Evaluator):
            raise EvoplayError(
                f"{player.name} cannot search: only a player that scores positions can, "
                "such as a tree, swh or edgar"
            )
        self.player = player
        self.depth = checked_whole("a search's depth", depth, 1, MAX_DEPTH)
        self.endgame = checked_whole("the exact endgame's empty squares", endgame, 0, MAX_EMPTIES)
        self._idle: dict[str | None, list[tuple[Machine, Monitor]]] = defaultdict(list)
        name = f"{player.name}@{depth}" + (f"+{endgame}" if endgame else "")
        one_ply = depth == 1 and not endgame
        super().__init__(name, player.strategy if one_ply else Strategy(choose=self.best_moves))

    @property
    def deterministic(self) -> bool:
        """Whether its evaluator is. The search itself leaves nothing to chance."""
        return self.player.deterministic

    def best_moves(self, board: Board) -> tuple[str, ...]:
        """Search a position.

        Args:
            board: A position that is not the end of a game.

        Returns:
            All the moves that share the best value, in move order.
        """
        if len(legal := board.legal_moves()) < 2:
            return tuple(legal)
        exact = 64 - sum(board.discs) <= self.endgame
        if self.depth == 1 and not exact:
            scores = self.player.scores(board)
            highest = np.fmax.reduce(list(scores.values()))
            return tuple([move for move in legal if scores[move] == highest] or legal)
        # All leaves are scored for the side that has the last ply.
        color = other(board.to_move or "black") if self.depth % 2 == 0 else board.to_move
        machine, monitor = self._memory(color)
        if exact:
            found = exact_leads(board, monitor, margin=1)
        else:
            found = move_values(board, self.depth, machine, monitor)
        values = found[: len(legal)].tolist()
        self._idle[color].append((machine, monitor))
        best = max(values)
        return tuple([move for move, value in zip(legal, values, strict=True) if value == best])

    def _memory(self, color: str | None) -> tuple[Machine, Monitor]:
        """An idle pair, or a new one. Threads share none, and a search that fails returns none."""
        try:
            return self._idle[color].pop()
        except IndexError:
            machine = Machine([self.player.program.for_color(color)])
            return machine, Monitor(machine.check)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.player, self.depth, self.endgame)
