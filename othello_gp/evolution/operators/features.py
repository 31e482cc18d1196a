"""A term without its weight, in its shortest form, and with its effect on the choice of moves."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from othello_gp.engine.program import Floats
from othello_gp.evolution.branches import arguments_of, span_of
from othello_gp.evolution.operators.influence import effects, is_multiple, size_of
from othello_gp.evolution.operators.terms import terms_of, unweighted
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node


class Feature(NamedTuple):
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
