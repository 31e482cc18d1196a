from .drawing import board_svg, game_html, infix, tree_svg
from .errors import ExpressionError, IllegalMoveError, NotationError, PlayerFileError
from .evolution.loop import Generation, evolve
from .evolution.toolbox import make_toolbox
from .evolution.winner import choose_winner
from .players import PLAYERS, Player, TreePlayer, VotingPlayer, load_player, save_player
from .players.matches import Game, MatchResult, match, play_game
from .rules.board import Board
from .rules.perft import perft
from .rules.squares import squares
from .trees.language import Language
from .trees.languages import FUNCTIONS, LANGUAGES, TERMINALS, make_language
from .trees.tree import Tree

__all__ = [
    "FUNCTIONS",
    "LANGUAGES",
    "PLAYERS",
    "TERMINALS",
    "Board",
    "ExpressionError",
    "Game",
    "Generation",
    "IllegalMoveError",
    "Language",
    "MatchResult",
    "NotationError",
    "Player",
    "PlayerFileError",
    "Tree",
    "TreePlayer",
    "VotingPlayer",
    "board_svg",
    "choose_winner",
    "evolve",
    "game_html",
    "infix",
    "load_player",
    "make_language",
    "make_toolbox",
    "match",
    "perft",
    "play_game",
    "save_player",
    "squares",
    "tree_svg",
]
