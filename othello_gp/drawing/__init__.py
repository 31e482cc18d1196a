"""Pictures of boards, games and trees. Nothing here needs an outside program or a network."""

from othello_gp.drawing.board import board_svg, board_text, game_html
from othello_gp.drawing.tree_svg import tree_svg
from othello_gp.drawing.tree_text import infix, tree_text

__all__ = ["board_svg", "board_text", "game_html", "infix", "tree_svg", "tree_text"]
