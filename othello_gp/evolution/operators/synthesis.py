"""Breeding new terms for a sum, from the terms that it has."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from othello_gp.evolution.checks import children_of
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.operators.growth import pick, ramped_nodes
from othello_gp.evolution.operators.pruning import Feature, simplified
from othello_gp.evolution.operators.terms import terms_of
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node

Term = tuple[Node, ...]
"""Without its weight."""

_NEWCOMERS = 0.25
_LEAST_NOVELTY = 0.05  # The share of a feature's variance that the others must leave unexplained.


def bred_terms(
    parents: Sequence[Term], toolbox: TreeToolbox, most_nodes: int, tries: int
) -> Iterator[Term]:
    """Children by the toolbox's `mate` and `mutate`, and some random ones."""
    space = replace(toolbox.space, max_nodes=most_nodes)
    for _ in range(tries):
        if parents and random.random() >= _NEWCOMERS:
            nodes = _child(parents, toolbox, space)
        else:
            nodes = ramped_nodes(space, space.language.root, toolbox.setup.initial_depth)
        # A constant, or a sum, would only repeat what the weights of the terms can say.
        if all(len(node.weights) != 1 for node in nodes):
            yield tuple(nodes)


def as_features(terms: Iterable[Term], language: Language) -> Iterator[Feature]:
    """Those that can sway a move, each in its shortest form."""
    for term in terms:
        feature = simplified(term, language)
        if feature.influence and len(terms_of(feature.nodes)) == 1:
            yield feature


def bred_features(
    parents: Sequence[Feature], toolbox: TreeToolbox, most_nodes: int, tries: int
) -> Iterator[Feature]:
    terms = bred_terms([each.nodes for each in parents], toolbox, most_nodes, tries)
    return as_features(terms, toolbox.language)


def _child(parents: Sequence[Term], toolbox: TreeToolbox, space: TreeSpace) -> list[Node]:
    child, other = (Individual(pick(parents), space) for _ in range(2))
    if random.random() < toolbox.setup.crossover_rate:
        child, _ = children_of(toolbox.operator("mate"), child, other)
    if random.random() < toolbox.setup.mutation_rate:
        (child,) = children_of(toolbox.operator("mutate"), child)
    return child


def novel(candidates: Iterator[Feature], known: Sequence[Feature]) -> Iterator[Feature]:
    """Those that tell something that no sum of the known and the earlier ones does."""
    basis = list(np.linalg.qr(np.array([each.direction for each in known]).T).Q.T) if known else []
    for feature in candidates:
        rest = feature.direction / np.linalg.norm(feature.direction)
        for axis in basis:
            rest = rest - (axis @ rest) * axis
        if rest @ rest > _LEAST_NOVELTY:
            basis.append(rest / np.linalg.norm(rest))
            yield feature
