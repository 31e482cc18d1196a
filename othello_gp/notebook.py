"""The one way up to `drawing`, for things that draw themselves in a notebook.

Drawing sits above what it draws. The import contract in pyproject.toml allows this import alone.
"""

from typing import Literal


def draw(function: Literal["board_svg", "tree_svg", "game_html"], subject: object) -> str:
    """What that function of `othello_gp.drawing` makes of the subject."""
    from othello_gp import drawing

    picture: str = getattr(drawing, function)(subject)
    return picture
