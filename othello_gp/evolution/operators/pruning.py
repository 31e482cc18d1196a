"""Rewriting a tree as a short weighted sum that plays almost the same moves.

Terms are chosen by stepwise regression on the tree's own effects, so this takes no games.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from othello_gp.engine.program import Floats, Ints
from othello_gp.evolution.operators.influence import effects, is_multiple, size_of
from othello_gp.evolution.operators.terms import sum_of, terms_of, unweighted, weighted
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import arguments_of, span_of

_INFLUENCE = 10  # Only the order of a tree's values matters. One scale lets trees exchange terms.
_RIDGE = 1e-4  # Keeps the weights finite where features have the same effect.
_NEGLIGIBLE = 1e-4


class Feature(NamedTuple):
    """A term without its weight, in its shortest form."""

    nodes: tuple[Node, ...]
    influence: float
    direction: Floats
    """Its effects, divided by its influence."""


def features_of(tree: Sequence[Node], language: Language) -> list[Feature]:
    """Those of the tree's terms that can sway a move."""
    found = (simplified(tuple(unweighted(tree[span])), language) for span in terms_of(tree))
    return [feature for feature in found if feature.influence]


@functools.lru_cache(maxsize=512)
def simplified(nodes: tuple[Node, ...], language: Language) -> Feature:
    """A feature whose effects are in proportion to those of the nodes."""
    effect = effects(nodes, language)
    size = size_of(effect)
    for shorter in _shorter(nodes) if size else ():
        if is_multiple(effect, effects(shorter, language)):
            return simplified(shorter, language)
    return Feature(nodes, size, effect / (size or 1))


def _shorter(nodes: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
    """The tree with a function replaced by one of its arguments, in every way."""
    for at, node in enumerate(nodes):
        for argument in arguments_of(nodes, at):
            if nodes[argument.start].ret is node.ret:
                yield nodes[:at] + nodes[argument] + nodes[span_of(nodes, at).stop :]


class Fit(NamedTuple):
    chosen: list[int]
    weights: Floats
    explained: float
    """Of the target's variance."""


def pruned(
    tree: Sequence[Node], language: Language, room: int, spares: Sequence[Feature] = ()
) -> list[Node]:
    """The sum of at most `room` nodes that imitates the tree best, strongest term first.

    Its terms are the tree's own, simplified, or `spares` where those do better for their size.
    Empty if the tree sways no move.
    """
    own, effect = distinct_features(features_of(tree, language)), effects(tree, language)
    if not own or not size_of(effect):
        return []
    features = distinct_features([*own, *spares])
    directions, target = np.array([each.direction for each in features]), effect / size_of(effect)
    overlaps, likeness = directions @ directions.T, directions @ target
    regression = Regression(overlaps / len(target), likeness / len(target), features, room)
    fit = regression.best_fit(len(own))
    scales = [_INFLUENCE / features[i].influence for i in fit.chosen]
    return written(fit, features, scales, language)


def written(
    fit: Fit, features: Sequence[Feature], scales: Sequence[float], language: Language
) -> list[Node]:
    """The sum, strongest term first. `scales` turn the fit's weights into those of the terms."""
    rows = zip(fit.weights.tolist(), scales, fit.chosen, strict=True)
    terms = [
        weighted(language, features[i].nodes, weight * scale)
        for weight, scale, i in sorted(rows, key=lambda row: -abs(row[0]))
    ]
    return sum_of(terms, language)


def distinct_features(features: Sequence[Feature]) -> list[Feature]:
    return list({feature.nodes: feature for feature in features}.values())


def sizes_of(features: Sequence[Sequence[Node]]) -> Ints:
    """A term brings a `*`, a constant and, unless it is the last, a `+`."""
    return np.array([len(each) + 3 for each in features], np.int64)


def _price(weights: Floats, inverse: NDArray[np.floating], sizes: Ints) -> float:
    """What a node is worth: the least that one of the terms explains for each of its nodes."""
    return float(np.min(weights**2 / np.diag(inverse) / sizes)) if len(weights) else 0.0


def merits(overlaps: Floats, likeness: Floats, sizes: Ints) -> Floats:
    """What each feature would add to the first ones, less the price of its nodes.

    `overlaps` has a row for each of the first. A feature may also take the place of one of them.
    """
    first = len(overlaps)
    inverse = np.linalg.inv(overlaps[:, :first] + _RIDGE * np.eye(first))
    weights, shared = inverse @ likeness[:first], inverse @ overlaps
    novelty = np.maximum(1 + _RIDGE - (shared * overlaps).sum(axis=0), 10 * _RIDGE)
    added = (likeness - weights @ overlaps) / novelty
    # By first feature and by newcomer: what is lost if the one leaves once the other is there.
    losses = (weights[:, None] - shared * added) ** 2
    losses /= np.diag(inverse)[:, None] + shared**2 / novelty
    price = _price(weights, inverse, sizes[:first])
    saved = (price * sizes[:first, None] - losses).max(axis=0, initial=0)
    return np.asarray((added**2 * novelty - price * sizes + saved).round(9))


class Regression:
    """Stepwise regression within a number of nodes, on features that are scaled to variance 1."""

    def __init__(
        self,
        overlaps: Floats,
        likeness: Floats,
        features: Sequence[Feature],
        room: int,
        negligible: float = _NEGLIGIBLE,
        spares_tried: int = 8,
    ) -> None:
        # Rounded, so that features with equal effects tie on every machine.
        self.overlaps = overlaps.round(9) + _RIDGE * np.eye(len(features))
        self.likeness, self.negligible = likeness.round(9), negligible
        self.sizes, self.room = sizes_of([each.nodes for each in features]), room + 1
        self.spares_tried, self.price = spares_tried, 0.0

    def best_fit(self, own: int, *, with_price: bool = False) -> Fit:
        """From the first `own` features, by one exchange after another.

        `with_price`, a sum that fills its room also takes exchanges that mainly save nodes.
        """
        fit = self.shrunk(list(range(own)))
        sizes = self.sizes[fit.chosen]
        if with_price and fit.chosen and sizes.sum() + sizes.max() > self.room:
            inverse = np.linalg.inv(self.overlaps[np.ix_(fit.chosen, fit.chosen)])
            self.price = _price(fit.weights, inverse, sizes)
        while self.worth(better := self.with_a_spare(fit)) > self.worth(fit) + self.negligible:
            fit = better
        return fit

    def worth(self, fit: Fit) -> float:
        return fit.explained - self.price * int(self.sizes[fit.chosen].sum())

    def shrunk(self, chosen: list[int]) -> Fit:
        """Drop the term that is missed least for its size, until all fit and all matter."""
        while chosen:
            inverse = np.linalg.inv(self.overlaps[np.ix_(chosen, chosen)])
            weights = inverse @ self.likeness[chosen]
            losses, sizes = weights**2 / np.diag(inverse), self.sizes[chosen]
            if sizes.sum() <= self.room and losses.min() > self.negligible:
                return Fit(chosen, weights, float(weights @ self.likeness[chosen]))
            weakest = chosen[(losses / sizes).round(12).argmin()]
            chosen = [each for each in chosen if each != weakest]
        return Fit([], np.zeros(0), 0.0)

    def with_a_spare(self, fit: Fit) -> Fit:
        """The best fit that one of the most promising other features leads to."""
        shared = self.overlaps[:, fit.chosen]
        known = (shared @ np.linalg.inv(shared[fit.chosen]) * shared).sum(axis=1)
        gains = (self.likeness - shared @ fit.weights) ** 2 / np.maximum(1 - known, 10 * _RIDGE)
        ranked = np.argsort(-(gains / self.sizes).round(12), kind="stable").tolist()
        spares = [each for each in ranked if each not in fit.chosen][: self.spares_tried]
        fits = (self.shrunk([*fit.chosen, each]) for each in spares)
        return max(fits, key=lambda each: round(self.worth(each), 9), default=fit)
