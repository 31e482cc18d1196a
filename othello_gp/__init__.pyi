from .drawing import board_svg, game_html, infix, tree_svg
from .errors import ExpressionError, IllegalMoveError, NotationError, PlayerFileError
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
    "game_html",
    "infix",
    "load_player",
    "make_language",
    "match",
    "perft",
    "play_game",
    "save_player",
    "squares",
    "tree_svg",
]
