"""A tree: DEAP's list of nodes in prefix order."""

from deap import gp

from othello_gp.notebook import draw

MAX_NODES = 5000
MAX_DEPTH = 200
"""A lone terminal has depth 1."""


class Tree(gp.PrimitiveTree):  # type: ignore[misc]
    """DEAP's `PrimitiveTree`, which prints in prefix notation and draws itself in a notebook.

    Args:
        content: Its nodes, in prefix order. `Language.parse` makes a tree from text.
    """

    def __str__(self) -> str:
        """Prefix notation, without brackets."""
        return " ".join([node.label for node in self])

    def key(self) -> bytes:
        """Its packed nodes, which are equal for equal trees."""
        return b"".join([node.packed for node in self])

    def _repr_svg_(self) -> str:
        return draw("tree_svg", self)
