"""What values a subtree can take, on any board. The simplifier acts only on what this proves."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from othello_gp.engine.patterns import UNIT
from othello_gp.engine.program import Op, op_of, operand_of
from othello_gp.export import plain
from othello_gp.export.subtree import (
    Subtree,
    digits_of,
    gives,
    is_number,
    is_region,
    nested,
)
from othello_gp.rules.squares import ALL
from othello_gp.trees.added import Expression, NamedFunction
from othello_gp.trees.nodes import Node, Squares
from othello_gp.trees.pattern import Pattern

_SMALLEST = math.ulp(0.0)


class Numbers(NamedTuple):
    """Finite numbers from `low` to `high`, all multiples of `grain`, which is a power of two."""

    low: float
    high: float
    grain: float = 1.0

    @property
    def size(self) -> float:
        return max(-self.low, self.high)


class Sets(NamedTuple):
    """The squares that a set may hold, and must: 64 bits each if own, the opponent's or empty."""

    may: int
    must: int


Bounds = Numbers | Sets | bool | None
"""A bool is a condition that never varies. None may be anything, infinity and NaN included."""

_OWN, _OPPONENT, _EMPTY = ALL, ALL << 64, ALL << 128
_ANY_SET = Sets(_OWN | _OPPONENT | _EMPTY, 0)

_TERMINALS: dict[str, Bounds] = {
    "true": True,
    "false": False,
    "own": Sets(_OWN, _OWN),
    "opponent": Sets(_OPPONENT, _OPPONENT),
    "empty": Sets(_EMPTY, _EMPTY),
    "frontier": Sets(_OWN | _OPPONENT, 0),
    "stable": Sets(_OWN | _OPPONENT, 0),
    "own_moves": Sets(_EMPTY, 0),
    "opponent_moves": Sets(_EMPTY, 0),
    "own_mobility": Numbers(0, 64),
    "opponent_mobility": Numbers(0, 64),
    "parity": Numbers(-1, 1),
    "phase": Numbers(-4 / 60, 1, math.ulp(1 / 60)),
}

# Of the named functions that are computed by a series, and so may not keep order exactly.
_RANGES = {"sin": (-1, 1), "cos": (-1, 1), "tanh": (-1, 1), "log": (-691, 710), "exp": (0, 2e304)}


def bounds_of(node: Node, arguments: Sequence[Any]) -> Bounds:
    """A node's bounds, from those of its arguments."""
    if node.part:
        return None
    if isinstance(node, Expression):
        return _bounds_of_tree(nested(node.body))
    if not arguments:
        return _terminal(node)
    if isinstance(node, NamedFunction):
        return _named(node, arguments)
    if rule := _RULES.get(node.label):
        return rule(*arguments)
    return _ANY_SET if gives(node, Squares) else None


def exactly(value: float) -> Numbers | None:
    if not math.isfinite(value):
        return None
    top, bottom = value.as_integer_ratio()
    return Numbers(value, value, (top & -top or 1) / bottom)


def value_of(bounds: Bounds) -> float | None:
    """The number, if there is only one."""
    return float(bounds.low) if isinstance(bounds, Numbers) and bounds.low == bounds.high else None


def within(inner: Sets, outer: Sets) -> bool:
    return not inner.may & ~outer.must


def _bounds_of_tree(tree: Subtree) -> Bounds:
    return bounds_of(tree.node, [_bounds_of_tree(each) for each in tree.arguments])


def _named(node: NamedFunction, arguments: Sequence[Numbers | None]) -> Numbers | None:
    known = [each for each in arguments if each]
    if len(known) < len(arguments):
        return None
    if all(each.low == each.high for each in known):
        return exactly(node.function(*[float(each.low) for each in known]))
    if node.label in _RANGES:
        return Numbers(*_RANGES[node.label], _SMALLEST)
    ends = [(float(each.low), float(each.high)) for each in known]
    values = list(itertools.starmap(node.function, itertools.product(*ends)))
    if node.label in ("abs", "sqrt") and known[0].low < 0 < known[0].high:
        values.append(0.0)
    return _spanning(values, _SMALLEST if node.label == "sqrt" else min(x.grain for x in known))


def _terminal(node: Node) -> Bounds:
    if is_number(node):
        return exactly(float(digits_of(node)))
    if is_region(node):
        return _region(operand_of(node.packed))
    if op_of(node.packed) in (Op.COUNT_BLACK, Op.COUNT_WHITE):
        return Numbers(0, operand_of(node.packed).bit_count())
    if isinstance(node, Pattern):  # It has from one to eight images.
        low, high = min(node.table) / UNIT, max(node.table) / UNIT
        return Numbers(min(low, 8 * low), max(high, 8 * high), 1 / UNIT)
    return _TERMINALS.get(node.label)


def _region(squares: int) -> Sets:
    always = squares | squares << 64 | squares << 128
    return Sets(always, always)


def _states(bits: int) -> tuple[int, int, int]:
    return bits & ALL, bits >> 64 & ALL, bits >> 128


def _ever(sets: Sets) -> int:
    own, opponent, empty = _states(sets.may)
    return own | opponent | empty


def _always(sets: Sets) -> int:
    own, opponent, empty = _states(sets.must)
    return own & opponent & empty


def _spanning(values: Sequence[float], grain: float) -> Numbers | None:
    """Rounding keeps order, so the results at the ends of the ranges bound all the others."""
    if not all(map(math.isfinite, [*values, grain])):
        return None
    if min(values) == max(values):
        return exactly(float(values[0]))
    return Numbers(float(min(values)), float(max(values)), max(grain, _SMALLEST))


def _ends(function: Callable[[float, float], float], x: Numbers, y: Numbers) -> list[float]:
    return [function(a, b) for a in (x.low, x.high) for b in (y.low, y.high)]


def _arithmetic(
    function: Callable[[float, float], float], grain: Callable[[float, float], float]
) -> Callable[[Numbers | None, Numbers | None], Numbers | None]:
    return lambda x, y: x and y and _spanning(_ends(function, x, y), grain(x.grain, y.grain))


def _quotient(x: Numbers | None, y: Numbers | None) -> Numbers | None:
    if value_of(y) == 0:
        return exactly(1.0)
    if not (x and y):
        return None
    values = [1.0] if y.low <= 0 <= y.high else []
    if y.low < 0:
        values += _ends(plain.divide, x, Numbers(y.low, min(y.high, -y.grain)))
    if y.high > 0:
        values += _ends(plain.divide, x, Numbers(max(y.low, y.grain), y.high))
    return _spanning(values, min(math.ulp(x.grain / y.size), 1.0))


def _either(x: Numbers | None, y: Numbers | None) -> Numbers | None:
    return x and y and _spanning([x.low, x.high, y.low, y.high], min(x.grain, y.grain))


def _less(x: Numbers | None, y: Numbers | None) -> bool | None:
    if not (x and y):
        return None
    return True if x.high < y.low else False if x.low >= y.high else None


def _equal(x: Numbers | None, y: Numbers | None) -> bool | None:
    if _less(x, y) or _less(y, x):
        return False
    return True if value_of(x) is not None and value_of(x) == value_of(y) else None


def _both(x: bool | None, y: bool | None) -> bool | None:
    return False if False in (x, y) else x and y


def _negation(x: bool | None) -> bool | None:
    return None if x is None else not x


def _balance(sets: Sets) -> Numbers:
    own, opponent, _ = _states(sets.may)
    return Numbers(-opponent.bit_count(), own.bit_count())


def _neighbours(sets: Sets) -> Sets:
    may, must = (_region(plain.neighbours(each(sets))).may for each in (_ever, _always))
    return Sets(may, must)


_RULES: dict[str, Callable[..., Bounds]] = {
    "+": _arithmetic(operator.add, min),
    "-": _arithmetic(operator.sub, min),
    "*": _arithmetic(operator.mul, operator.mul),
    "/": _quotient,
    "if": lambda condition, x, y: _either(x, y) if condition is None else x if condition else y,
    "<": _less,
    ">": lambda x, y: _less(y, x),
    "=": _equal,
    "and": _both,
    "or": lambda x, y: _negation(_both(_negation(x), _negation(y))),
    "not": _negation,
    "cell": lambda column, row: Numbers(-1, 1),
    "count": lambda sets: Numbers(_always(sets).bit_count(), _ever(sets).bit_count()),
    "balance": _balance,
    "neighbours": _neighbours,
    "union": lambda x, y: Sets(x.may | y.may, x.must | y.must),
    "intersection": lambda x, y: Sets(x.may & y.may, x.must & y.must),
    "difference": lambda x, y: Sets(x.may & ~y.must, x.must & ~y.may),
}
