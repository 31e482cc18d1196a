"""`simplify` and `export_tree`."""

from typing import Any, Literal, get_args

from evoplay.errors import EvoplayError, quoted, unknown_name
from othello_gp.drawing.tree_text import short_label
from othello_gp.export.formulas import as_latex, as_sympy
from othello_gp.export.python import as_python
from othello_gp.export.simplifying import simplified
from othello_gp.export.subtree import Subtree, nested
from othello_gp.players import TreePlayer, VotingPlayer
from othello_gp.players.loading import as_player
from othello_gp.players.searching import SearchPlayer
from othello_gp.trees.parts import spans_of, titles_of
from othello_gp.trees.tree import Tree

Format = Literal["python", "latex", "sympy", "dot"]


def simplify(player: Any) -> TreePlayer:
    """Fold a tree's constants and remove its dead branches, without changing any score.

    It also drops operations that change nothing, and cancels terms in sums. An ADF that nothing
    calls shrinks to `arg0`. A rule is used only where the values that a subtree can take prove it
    safe. So `- + black white white` becomes `black`, but `- + phase 3 3` stays, since that sum
    rounds. Only the sign of a zero may change. It does not find every smaller tree.

    `classic` has no constant but 10, so there 1 is written `/ 10 10`. A function of your own is
    dropped only if it is declared `deterministic`.

    Args:
        player: A `TreePlayer`, or anything for which `load_player` gives one. Of a searching
            player, the tree is taken.

    Returns:
        A player in the same language whose tree is no larger and no deeper, and which plays the
        same move in every position.

    Example:
        >>> from othello_gp import simplify
        >>> print(simplify("+ * black / white white - white_edges white_edges").tree)
        black
    """
    player = tree_player(player)
    smaller = simplified(nested(player.tree), player.language)
    name = None if player.name == str(player.tree) else player.name
    return TreePlayer(Tree(smaller.nodes()), player.language, name)


def export_tree(player: Any, format: Format = "python", *, simplify: bool = False) -> str:
    """Write a tree for another program.

    - Python: `own` is the bitboard of the side that has just moved, with bits as in `squares`. To
      play as evoplay does, score the position after each legal move, and take the highest. NaN
      ranks lowest, and a tie goes to the lowest bit. A tree with a function of your own is refused;
      the other formats show its name.
    - LaTeX: it is for display math, with `amsmath`. A fraction over zero is 1. Phases are cases,
      and the ADFs follow them. A pattern is `w` with its squares as the subscript, and without its
      weights.
    - SymPy: what is measured on the board is one symbol, such as `count_intersection_own_stable` or
      `pattern_a1b1`. A division is a `Piecewise` that is 1 where the divisor is 0. Phases are a
      `Piecewise` on the symbol `discs`, and an ADF is written out at each call. The limit is a
      million characters.

    Both kinds of formula show an expression terminal by its name, and leave out the limits that
    `exp`, `log`, `sin` and `cos` put on their arguments. They do not round as the tree does, so
    only the Python module is sure to break ties alike. Export a voting population's trees one at a
    time.

    Args:
        player: A `TreePlayer`, or anything for which `load_player` gives one. Of a searching
            player, the tree is taken.
        format: "python" for a module whose `evaluate(own, opponent)` gives exactly the tree's
            scores; "latex" for a formula; "sympy" for text that `sympy.sympify` reads; "dot" for
            a Graphviz drawing.
        simplify: Whether to simplify the tree first, and write each constant as one number.

    Returns:
        The text, without a final newline.

    Example:
        >>> from othello_gp import export_tree
        >>> print(export_tree("* + 10 10 - black white", "sympy", simplify=True))
        20 * (black - white)
    """
    if format not in get_args(Format):
        raise unknown_name("format", format, get_args(Format))
    player = tree_player(player)
    tree = nested(player.tree)
    if simplify:
        tree = simplified(tree, player.language, any_number=True)
    if format == "python":
        return as_python(tree, player.language)
    return {"latex": as_latex, "sympy": as_sympy, "dot": _as_dot}[format](tree)


def tree_player(choice: Any) -> TreePlayer:
    player = as_player(choice)
    if isinstance(player, SearchPlayer):
        player = player.player
    if isinstance(player, VotingPlayer):
        raise EvoplayError(
            f"{quoted(player.name)} is a vote among trees, and has no score of its own; "
            "give one of its trees"
        )
    if not isinstance(player, TreePlayer):
        raise EvoplayError(f"{quoted(player.name)} is not a tree, so it has no formula")
    return player


def _as_dot(tree: Subtree) -> str:
    """No label has a quote or a backslash: it is a sign, a number, a pattern or an identifier."""
    lines, parents, nodes = [], [-1], tree.nodes()
    titles = {
        span.start: title for span, title in zip(spans_of(nodes), titles_of(nodes), strict=True)
    }
    for number, node in enumerate(nodes):
        shape = "ellipse" if node.arity else "box"
        lines.append(f'  n{number} [label="{short_label(node)}", shape={shape}];')
        if (parent := parents.pop()) >= 0:
            title = f' [label="{titles[number]}"]' if number in titles else ""
            lines.append(f"  n{parent} -> n{number}{title};")
        parents += [number] * node.arity
    return "\n".join(["digraph tree {", "  ordering=out;", *lines, "}"])
