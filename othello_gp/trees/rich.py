"""The `rich` language: sets of squares, features that strong programs use, and tunable numbers."""

import math
import random
import re
from collections.abc import Sequence

from othello_gp.engine.program import Op, pack
from othello_gp.rules.squares import EDGES, Color, symmetric
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import (
    ARITHMETIC,
    CONDITIONS,
    Drawn,
    Function,
    Node,
    Number,
    Squares,
    Terminal,
    float_bits,
)
from othello_gp.trees.pattern import Pattern
from othello_gp.trees.tree import Tree

_SQUARE_CLASSES = {
    "corners": "a1",
    "c_squares": "b1",
    "a_squares": "c1",
    "b_squares": "d1",
    "x_squares": "b2",
    "c2_squares": "c2",
    "d2_squares": "d2",
    "c3_squares": "c3",
    "d3_squares": "d3",
    "centre": "d4",
}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)


class Evolvable(Drawn):
    """A constant that is drawn at random and can be tuned. `constant` names the whole family."""

    def __init__(self, value: float | None) -> None:
        number = 1.0 if value is None else value + 0.0  # Adding zero turns -0.0 into 0.0.
        label = "constant" if value is None else repr(number).removesuffix(".0")
        meaning = "any number; it evolves"
        super().__init__(label, self.kind, Op.CONSTANT, meaning, float_bits(number))
        self.content, self.weights = (value,), (number,)

    @classmethod
    def random_content(cls) -> tuple[float]:
        return (_rounded(random.gauss(0, 1)),)

    def with_weights(self, values: Sequence[float]) -> Node:
        return type(self)(_rounded(values[0]))

    def read(self, word: str) -> Node | None:
        is_number = _NUMBER.fullmatch(word) and math.isfinite(float(word))
        return type(self)(float(word)) if is_number else None


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")  # Few digits, so that a tree stays readable.


def _mobility(side: str, operand: int) -> Node:
    """One node that packs as two, so that a tree finds a side's moves only once."""
    node = Terminal(f"{side}_mobility", Number, Op.MOVES, f"`count {side}_moves`", operand)
    node.packed = pack(Op.COUNT, arity=1, operand=1) + node.packed  # The 1 tells it from `count`.
    return node


_SETS = [
    Terminal("own", Squares, Op.BLACK, "the discs of the side that has just moved"),
    Terminal("opponent", Squares, Op.WHITE, "the other side's discs"),
    Terminal("empty", Squares, Op.EMPTY, "the empty squares"),
    Terminal("frontier", Squares, Op.FRONTIER, "discs of either side next to an empty square"),
    Terminal("stable", Squares, Op.STABLE, "discs of either side that can never be flipped"),
    Terminal("own_moves", Squares, Op.MOVES, "where the mover could play next", 0),
    Terminal("opponent_moves", Squares, Op.MOVES, "where the opponent can reply", 1),
    Terminal("edges", Squares, Op.CONSTANT, "the 24 rim squares that are not corners", EDGES),
    *(
        Terminal(name, Squares, Op.CONSTANT, f"{square} and its images", symmetric(square))
        for name, square in _SQUARE_CLASSES.items()
    ),
    Function(
        "neighbours", [Squares], Squares, Op.NEIGHBOURS, "the squares that touch any of these"
    ),
    Function("union", [Squares, Squares], Squares, Op.OR, "in either"),
    Function("intersection", [Squares, Squares], Squares, Op.AND, "in both"),
    Function("difference", [Squares, Squares], Squares, Op.AND_NOT, "in the first alone"),
]

_NUMBERS = [
    Function("count", [Squares], Number, Op.COUNT, "how many squares"),
    Function("balance", [Squares], Number, Op.BALANCE, "own discs less the opponent's, on these"),
    _mobility("own", 0),
    _mobility("opponent", 1),
    Terminal("parity", Number, Op.PARITY, "1 if an even number of squares is empty, else -1"),
    Terminal("phase", Number, Op.PHASE, "the moves played, over 60"),
    Evolvable.of_type(Number)(None),
    Pattern.of_type(Number)((), (0,)),
]


def rich(_color: Color) -> Language:
    """Sets of squares, frontier, stability, mobility, conditions, constants and patterns.

    `own` is the side that has just moved, so a tree reads the same for either colour. "My discs
    next to an empty corner" is `count intersection own neighbours intersection empty corners`. A
    square's images are its copies on the turned and mirrored board. `stable` uses the usual test,
    which misses a few discs.

    A pattern is one to four squares, and a weight from −127 to 127 for each way to fill them:
    `a1b1[0,-9,9,40,60,5,-40,-5,-60]`. Each square is a digit in base 3 (0 empty, 1 own, 2 the
    opponent's), and the first is the highest. Its value is the sum of the weights that its images
    pick, divided by 32. `a1b1[]` has all weights 0.
    """
    return Language("rich", "black", Number, [*ARITHMETIC, *CONDITIONS, *_SETS, *_NUMBERS])


def exchange_sides(tree: Sequence[Node], language: Language) -> Tree:
    """The tree that gives the same value when `own` and `opponent` are shown exchanged."""
    other = {"own": "opponent", "opponent": "own"}
    words = []
    for node in tree:
        side, mark, rest = node.label.partition("_")
        if isinstance(node, Pattern):
            words.append(node.exchanged().label)
        elif node.label == "balance":
            words.append("- 0 balance")
        else:
            words.append(other.get(side, side) + mark + rest)
    return language.parse(" ".join(words))
