"""Splits a tree into terms, and each term into a weight and a feature.

A weight is whatever depends only on the move number. That is found from values on sample positions,
so it holds for `log phase` and `count empty` as for a user's own primitive.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from othello_gp.drawing.words import positions
from othello_gp.engine.program import Floats, Op, Words
from othello_gp.export.subtree import Subtree, nested
from othello_gp.players import TreePlayer
from othello_gp.players.matches import play_game
from othello_gp.players.positions import score_positions
from othello_gp.trees.nodes import Function, Number, arithmetic, constant
from othello_gp.trees.parts import Root, phase_of
from othello_gp.trees.tree import Tree, span_of

MOVES = range(1, 61)
ROUNDING = 1e-13
"""Values that differ by less than this share are equal."""

_GAMES = 100
_ONE = Subtree(constant(1))
_PLUS, _MINUS = arithmetic("+-", [Number, Number], Number)
_NEGATE = Function("-", [Number], Number, Op.NEG, "the number with the other sign")


@dataclass(frozen=True)
class Term:
    places: tuple[Subtree, ...]
    """Where it stands in the tree. With 0 there, the term is gone."""
    formula: Subtree
    """With the sign and the factors that it takes from the tree around it."""
    weights: Floats
    """After each of `MOVES`."""
    feature: Subtree | None
    """What the weight multiplies. None if the whole term depends only on the move number."""
    moves: Sequence[int] = MOVES
    """Those of its phase."""


class Sum:
    """A player's tree as `terms`. A tree that is no sum is its only term."""

    def __init__(self, player: TreePlayer) -> None:
        self._language, self._tree = player.language, nested(player.tree)
        parts = self._tree.arguments if isinstance(self._tree.node, Root) else (self._tree,)
        phases = player.language.phases
        self.adfs = parts[phases:]
        with np.errstate(all="ignore"):  # Evolved trees overflow.
            self.terms = [
                replace(term, moves=[move for move in MOVES if phase_of(move + 4, phases) == phase])
                for phase, tree in enumerate(parts[:phases])
                for term in _merged(self._split(tree))
            ]

    def without(self, term: Term) -> TreePlayer:
        nodes, places = self._tree.nodes(), set(term.places)
        for at, subtree in reversed(list(enumerate(self._tree.walk()))):
            if subtree in places:
                nodes[span_of(nodes, at)] = [constant(0, subtree.node.ret)]
        return TreePlayer(Tree(nodes), self._language, "the rest")

    def values(self, subtree: Subtree, discs: Words) -> Floats:
        """For each row of the mover's and the opponent's discs."""
        if self.adfs:
            root = Root(self._language.score, 1, len(self.adfs))
            subtree = Subtree(root, (subtree, *self.adfs))
        values: Floats = score_positions([subtree.nodes()], discs, language=self._language)[0]
        return values

    def _sampled(self, tree: Subtree) -> Floats:
        """A row for each game of the sample, and a column for each move."""
        return self.values(tree, _sample()).reshape(-1, len(MOVES))

    def _split(self, tree: Subtree) -> list[Term]:
        values = self._sampled(tree)
        if np.allclose(values, values[0], ROUNDING, 0, equal_nan=True):
            return [Term((tree,), tree, values[0].copy(), None)]
        if tree.word in ("+", "-", "neg"):
            *first, last = map(self._split, tree.arguments)
            signed = last if tree.word == "+" else map(_negated, last)
            return [*(term for terms in first for term in terms), *signed]
        return self._split_product(tree) if tree.word in ("*", "/") else [_unweighted(tree)]

    def _split_product(self, tree: Subtree) -> list[Term]:
        """Or a quotient. A weight times a sum is multiplied out, but no other product is."""
        a, b = tree.arguments
        left, right = self._split(a), self._split(b)
        x, y = _as_one(left, a), _as_one(right, b)
        if tree.word == "/":
            if y.feature and not self._sampled(b).all():
                return [_unweighted(tree)]  # x / 0 is 1, whatever the weights in x.
            # Where a weight divides by 0, the term is 1 for all moves, so it counts for nothing.
            y = replace(y, weights=np.where(y.weights == 0, 0, 1 / y.weights))
        if y.feature is None:
            return [_scaled(term, y, Subtree(tree.node, (term.formula, b))) for term in left]
        if x.feature is None and tree.word == "*":
            return [_scaled(term, x, Subtree(tree.node, (a, term.formula))) for term in right]
        feature = Subtree(tree.node, (x.feature or _ONE, y.feature))
        return [Term((tree,), tree, x.weights * y.weights, feature)]


def _merged(terms: list[Term]) -> list[Term]:
    """Terms with one feature are one term. Apart, each would hide the loss of the other."""
    found: dict[tuple[str, ...], Term] = {}
    for term in terms:
        key = tuple(node.label for node in term.feature.nodes()) if term.feature else ()
        found[key] = _added(found[key], term) if key in found else term
    return list(found.values())


def _added(a: Term, b: Term) -> Term:
    if b.formula.node is _NEGATE:
        formula = Subtree(_MINUS, (a.formula, *b.formula.arguments))
    else:
        formula = Subtree(_PLUS, (a.formula, b.formula))
    return Term(a.places + b.places, formula, a.weights + b.weights, a.feature)


def _unweighted(tree: Subtree) -> Term:
    return Term((tree,), tree, np.ones(len(MOVES)), tree)


def _as_one(terms: list[Term], tree: Subtree) -> Term:
    return terms[0] if len(terms) == 1 else _unweighted(tree)


def _scaled(term: Term, factor: Term, formula: Subtree) -> Term:
    return replace(term, weights=term.weights * factor.weights, formula=formula)


def _negated(term: Term) -> Term:
    old = term.formula
    formula = old.arguments[0] if old.node is _NEGATE else Subtree(_NEGATE, (old,))
    return replace(term, weights=-term.weights, formula=formula)


@functools.cache
def _sample() -> Words:
    """The mover's and the opponent's discs after each move of some games that fill the board."""
    games = (play_game("random", "random", seed).board for seed in range(_GAMES))
    discs = [
        (board.black, board.white)[:: 1 if board.owner(board.moves[-1]) == "black" else -1]
        for game in games
        if len(game.moves) == len(MOVES)
        for board in positions(game)[1:]
    ]
    return np.array(discs, np.uint64)
