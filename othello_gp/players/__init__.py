"""Players: the kinds, the named ones, their files, and matches between them."""

from othello_gp.players import builtin  # noqa: F401 (it fills the registry)
from othello_gp.players.loading import PLAYERS, as_player, load_player
from othello_gp.players.player import (
    Evaluator,
    FunctionPlayer,
    Player,
    Randomised,
    TreePlayer,
    VotingPlayer,
)
from othello_gp.players.saving import save_player

__all__ = [
    "PLAYERS",
    "Evaluator",
    "FunctionPlayer",
    "Player",
    "Randomised",
    "TreePlayer",
    "VotingPlayer",
    "as_player",
    "load_player",
    "save_player",
]
