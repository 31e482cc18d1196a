from .drawing import board_svg, game_html, infix, tree_svg
from .errors import EngineError, ExpressionError, IllegalMoveError, NotationError, PlayerFileError
from .evolution.individual import Individual
from .evolution.records import Generation
from .evolution.registries import (
    BREEDINGS,
    CROSSOVERS,
    EVALUATIONS,
    FITNESSES,
    MUTATIONS,
    OPPONENTS,
    PENALTIES,
    REPAIRS,
    SELECTIONS,
    TUNINGS,
)
from .evolution.toolbox import make_toolbox
from .evolution.winner import choose_winner
from .export.exporting import export_tree, simplify
from .formats.files import read_games, write_games
from .gtp.controller import GtpPlayer
from .networks.learning import LEARNINGS
from .networks.network import Network
from .players import PLAYERS, Player, TreePlayer, VotingPlayer, load_player, save_player
from .players.matches import MatchResult, match, play_game
from .players.network_player import NetworkPlayer
from .players.panel import general_score
from .players.positions import score_positions
from .players.searching import SearchPlayer
from .players.tournaments import TournamentResult, tournament
from .rules.board import Board, Game
from .rules.perft import perft
from .rules.squares import squares
from .search.endgame import solve_endgame
from .shape_evolution.toolbox import make_shape_toolbox
from .stepper import Evolution, evolve
from .trees.language import Language
from .trees.languages import FUNCTIONS, TERMINALS, make_language
from .trees.tree import Tree

__all__ = [
    "BREEDINGS",
    "CROSSOVERS",
    "EVALUATIONS",
    "FITNESSES",
    "FUNCTIONS",
    "LEARNINGS",
    "MUTATIONS",
    "OPPONENTS",
    "PENALTIES",
    "PLAYERS",
    "REPAIRS",
    "SELECTIONS",
    "TERMINALS",
    "TUNINGS",
    "Board",
    "EngineError",
    "Evolution",
    "ExpressionError",
    "Game",
    "Generation",
    "GtpPlayer",
    "IllegalMoveError",
    "Individual",
    "Language",
    "MatchResult",
    "Network",
    "NetworkPlayer",
    "NotationError",
    "Player",
    "PlayerFileError",
    "SearchPlayer",
    "TournamentResult",
    "Tree",
    "TreePlayer",
    "VotingPlayer",
    "board_svg",
    "choose_winner",
    "evolve",
    "export_tree",
    "game_html",
    "general_score",
    "infix",
    "load_player",
    "make_language",
    "make_shape_toolbox",
    "make_toolbox",
    "match",
    "perft",
    "play_game",
    "read_games",
    "save_player",
    "score_positions",
    "simplify",
    "solve_endgame",
    "squares",
    "tournament",
    "tree_svg",
    "write_games",
]
