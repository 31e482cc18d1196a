"""A subtree in words. Each node has a wording, with a gap for each of its arguments."""

from collections.abc import Iterable

from othello_gp.export.subtree import Subtree, digits_of, gives, is_number, word_of
from othello_gp.players.saving import one_line
from othello_gp.rules.squares import NAMES, Color, other
from othello_gp.trees.added import NamedFunction
from othello_gp.trees.nodes import Node, Squares
from othello_gp.trees.pattern import Pattern

_REGIONS = {
    "": "",
    "_edges": " on the edges",
    "_corners": " on the corners",
    "_near_corners": " next to the corners",
}
# {black} and {white} become "own" and "opponent's", by the side that the tree was written for.
_WORDINGS = {
    "+": "{} plus {}",
    "-": "{} minus {}",
    "*": "{} times {}",
    "/": "{} divided by {}",
    "if": "if {} then {} else {}",
    "<": "{} is less than {}",
    ">": "{} is greater than {}",
    "=": "{} equals {}",
    "and": "{} and {}",
    "or": "{} or {}",
    "not": "it is false that {}",
    "max": "the larger of {} and {}",
    "min": "the smaller of {} and {}",
    "abs": "the absolute value of {}",
    "neg": "the negative of {}",
    "sqrt": "the square root of {}",
    "log": "the log of {}",
    "exp": "e to the power of {}",
    "sin": "the sine of {}",
    "cos": "the cosine of {}",
    "tanh": "the tanh of {}",
    "cell": "{black} lead in discs on column {}, row {}",
    **{
        color + suffix: f"the number of {{{color}}} discs{place}"
        for color in ("black", "white")
        for suffix, place in _REGIONS.items()
    },
    "own": "own discs",
    "opponent": "opponent's discs",
    "empty": "empty squares",
    "frontier": "frontier discs",
    "stable": "stable discs",
    "own_moves": "own moves",
    "opponent_moves": "opponent's moves",
    "edges": "edge squares",
    "corners": "corners",
    "centre": "centre squares",
    **{f"{kind}_squares": f"{kind.upper()} squares" for kind in "abcx"},
    **{f"{square}_squares": f"{square} squares" for square in ("c2", "d2", "c3", "d3")},
    "neighbours": "squares next to {}",
    "union": "{} together with {}",
    "intersection": "{} that are also {}",
    "difference": "{} that are not {}",
    "count": "the number of {}",
    "balance": "own lead in discs on {}",
    "own_mobility": "the number of own moves",
    "opponent_mobility": "the number of opponent's moves",
    "parity": "the parity",
    "phase": "the phase",
}
_PLAIN = {"own", "opponent", "empty", "corners", "max", "min", "abs", "neg"}
_NEED_A_MEANING = {"", "/", "balance", "parity", "phase"}  # The empty word is a user's.


def in_words(tree: Subtree, color: Color) -> str:
    """`color` is the side that the tree was written for."""
    arguments = [
        f"({in_words(each, color)})" if _needs_brackets(tree, each) else in_words(each, color)
        for each in tree.arguments
    ]
    return _wording(tree.node).format(*arguments, **{color: "own", other(color): "opponent's"})


def _needs_brackets(tree: Subtree, argument: Subtree) -> bool:
    """Whether the words would otherwise have two readings."""
    if tree.word not in _WORDINGS or not argument.arguments:
        return False
    if tree.node.arity > 1:
        return True
    # In "the number of A that are not B", only a set can stand before "that".
    return argument.node.arity > 1 and argument.node.ret is tree.node.ret


def _wording(node: Node) -> str:
    if isinstance(node, Pattern):
        return _pattern(node)
    if is_number(node):
        return digits_of(node)
    gaps = f"({', '.join(['{}'] * node.arity)})" if node.arity else ""
    return _WORDINGS.get(word_of(node), node.label + gaps)


def _pattern(node: Pattern) -> str:
    names = [NAMES[square] for square in node.squares]

    def filling(weight: float) -> str:
        place = node.weights.index(weight)
        digits = [place // 3**n % 3 for n in reversed(range(len(names)))]
        discs = ", ".join(("empty", "own", "opponent's")[digit] for digit in digits)
        return f"{discs} = {weight:.3g}"

    high, low = filling(max(node.weights)), filling(min(node.weights))
    return f"a table for {', '.join(names)} and their images [highest: {high}; lowest: {low}]"


def meanings(trees: Iterable[Subtree]) -> dict[str, str]:
    """What the less plain of their words mean. Those of a user's primitive are its docstring."""
    found = {
        _wording(node).format(*"xyz"): one_line(node.meaning).rstrip(".") or "your own primitive"
        for tree in trees
        for node in tree.nodes()
        if _needs_a_meaning(node)
    }
    return dict(sorted(found.items(), key=lambda item: item[0].lower()))


def _needs_a_meaning(node: Node) -> bool:
    is_set = gives(node, Squares) and not node.arity
    word = word_of(node)
    return word not in _PLAIN and (
        is_set or isinstance(node, NamedFunction) or word in _NEED_A_MEANING
    )
