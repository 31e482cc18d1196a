"""Rewriting a tree as a short weighted sum that plays almost the same moves."""

import functools
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from othello_gp.engine.program import Floats
from othello_gp.evolution.branches import span_of
from othello_gp.evolution.operators.influence import effects, ratio_of, size_of
from othello_gp.evolution.operators.terms import operation, terms_of, unweighted, weighted
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node

_SAME_EFFECT = 0.995
_INFLUENCE = 10


class _Feature(NamedTuple):
    nodes: tuple[Node, ...]
    factor: float
    """Times the nodes' value, this has the effect of the subtree that they were simplified from."""
    size: float
    direction: Floats


def pruned(
    tree: Sequence[Node], language: Language, most: int, room: int, least: float
) -> list[Node]:
    """Its `most` most influential terms, if they have `least` of the strongest one's influence.

    They take at most `room` nodes. Each is simplified, and terms with the same effect are merged.
    Empty if none has any effect.
    """
    features, weights = list[_Feature](), list[float]()
    for span in terms_of(tree):
        term = unweighted(tree[span])
        feature = _simplified(tuple(term), language)
        weight = feature.factor * (tree[span][1].weights[0] if len(term) < len(tree[span]) else 1)
        likeness = [float(feature.direction @ each.direction) for each in features]
        twins = [i for i, each in enumerate(likeness) if abs(each) > _SAME_EFFECT]
        if twins:
            weights[twins[0]] += (
                weight * likeness[twins[0]] * feature.size / features[twins[0]].size
            )
        elif feature.size:
            features.append(feature)
            weights.append(weight)
    strengths = [abs(weight) * each.size for each, weight in zip(features, weights, strict=True)]
    ranked = sorted(range(len(features)), key=lambda i: -strengths[i])[:most]
    # A term brings a `*`, a constant and, unless it is the last, a `+`.
    sizes = accumulate(len(features[i].nodes) + 3 for i in ranked)
    fitting = [i for i, size in zip(ranked, sizes, strict=True) if size - 1 <= room]
    kept = [i for i in sorted(fitting) if strengths[i] > least * max(strengths)]
    # Only the order of a tree's values matters. One scale for all lets trees exchange terms.
    scale = _INFLUENCE / (math.hypot(*(strengths[i] for i in kept)) or 1)
    return _sum([weighted(language, features[i].nodes, scale * weights[i]) for i in kept], language)


def _sum(terms: Sequence[list[Node]], language: Language) -> list[Node]:
    if len(terms) <= 1:
        return [node for term in terms for node in term]
    half = len(terms) // 2
    return [operation(language, "+"), *_sum(terms[:half], language), *_sum(terms[half:], language)]


@functools.lru_cache(maxsize=512)
def _simplified(nodes: tuple[Node, ...], language: Language) -> _Feature:
    effect = effects(nodes, language)
    size = size_of(effect)
    for shorter in _shorter(nodes) if size else ():
        if ratio := ratio_of(effect, effects(shorter, language)):
            feature = _simplified(shorter, language)
            return feature._replace(factor=ratio * feature.factor)
    return _Feature(nodes, 1.0, size, effect / (np.linalg.norm(effect) or 1))


def _shorter(nodes: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
    """The tree with a function replaced by one of its arguments, in every way."""
    for at, node in enumerate(nodes):
        end, start = span_of(nodes, at).stop, at + 1
        for kind in node.args:
            argument = span_of(nodes, start)
            if kind is node.ret:
                yield nodes[:at] + nodes[argument] + nodes[end:]
            start = argument.stop
