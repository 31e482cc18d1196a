"""Lets boards, games and trees draw themselves in a notebook.

`drawing` imports them, so they cannot import it. The import contract allows this one exception.
"""

from typing import Literal


def draw(function: Literal["board_svg", "tree_svg", "game_html"], subject: object) -> str:
    """What that function of `othello_gp.drawing` makes of the subject."""
    from othello_gp import drawing

    picture: str = getattr(drawing, function)(subject)
    return picture
