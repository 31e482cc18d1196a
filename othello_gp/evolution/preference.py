"""Which colour a tree favours: the crossover report's "bias on node relationship".

The report's class C counts as A (White) and D as B (Black). A constant takes its sibling's
preference, and a function of a neutral subtree is neutral.
"""

from collections.abc import Sequence
from enum import Enum

from othello_gp.engine.program import Op
from othello_gp.evolution.individual import Individual
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node


class Preference(Enum):
    BLACK = "black"
    WHITE = "white"
    NEUTRAL = "neutral"
    CONSTANT = "constant"


_BY_OPERATION: dict[int, Preference] = {
    Op.COUNT_BLACK: Preference.BLACK,
    Op.COUNT_WHITE: Preference.WHITE,
    Op.CONSTANT: Preference.CONSTANT,
}


def preferences(nodes: Sequence[Node]) -> list[Preference]:
    """The preference of the subtree at each position."""
    found, stack = [], list[Preference]()
    for node in reversed(nodes):
        arguments = [stack.pop() for _ in range(node.arity)]
        stack.append(_of_function(node.label, arguments) if arguments else _of_leaf(node))
        found.append(stack[-1])
    return found[::-1]


def _of_leaf(node: Node) -> Preference:
    # By what it computes: a user's `white_threat` need not favour White.
    return _BY_OPERATION.get(node.packed[0], Preference.NEUTRAL)


def has_preferences(language: Language) -> bool:
    return any(_of_leaf(node) in (Preference.BLACK, Preference.WHITE) for node in language.nodes)


def _of_function(label: str, arguments: list[Preference]) -> Preference:
    sides = [each for each in arguments if each is not Preference.CONSTANT]
    if not sides:
        return Preference.CONSTANT
    if label not in ("+", "*", "-", "/") or Preference.NEUTRAL in sides:
        return Preference.NEUTRAL
    mixed = sides[0] is not sides[-1]
    return Preference.NEUTRAL if mixed and label in ("+", "*") else sides[0]


def favours_opponent(tree: Individual) -> list[float]:
    """For each subtree: 0 if it favours the tree's own colour, 1 if the other, else a half."""
    own = Preference(tree.space.language.color)
    other = Preference.WHITE if own is Preference.BLACK else Preference.BLACK
    values = {own: 0.0, other: 1.0}
    return [values.get(each, 0.5) for each in preferences(tree)]
