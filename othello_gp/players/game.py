"""Plays one game, and keeps its moves."""

from typing import Any

from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import game_seeds, play_games
from othello_gp.players.loading import as_player
from othello_gp.players.player import Randomised
from othello_gp.rules.board import START, after_moves
from othello_gp.rules.game import Game


def play_game(black: Any, white: Any, seed: int = 0, *, epsilon: float = 0.0) -> Game:
    """Play one game from the usual start. A tie goes to the first move in move order.

    Args:
        black: A `Player`, or anything that `load_player` takes.
        white: The other player.
        seed: Decides whatever is left to chance.
        epsilon: The chance that a move, by either side, is made at random.

    Returns:
        The finished game.

    Example:
        >>> play_game("swh", "greedy").transcript[:2]
        'd3'
    """
    players = [Randomised(as_player(player), epsilon) for player in (black, white)]
    with GlobalRandom(seed).in_force():
        outcome = play_games(players, 0, 1, game_seeds(seed, 1), record=True)
    return Game(after_moves(START, outcome.squares(0)), players[0].name, players[1].name)
