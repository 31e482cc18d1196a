"""Typed crossovers. Each changes its two trees in place, and returns them.

A child that would break the size limits stays as its parent was. Most crossovers only choose where
to cut. `cross_pair` then makes the children of one pair, and `cross_all` those of a whole forest.
"""

import functools
import random
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np

from evoplay.adapter import with_array_form
from evoplay.settings import Probability
from evoplay.traits import declare
from othello_gp.engine.program import Ints
from othello_gp.evolution.branches import span_of
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.growth import pick
from othello_gp.evolution.operators.terms import add_term, terms_of, unweighted
from othello_gp.evolution.registries import CROSSOVERS
from othello_gp.evolution.rules import one_tree
from othello_gp.trees.nodes import Node

Pair = tuple[Individual, Individual]
Cuts = tuple[int, int, int, int]
"""For each child in turn: the place of the subtree that it loses, and that of the one it gets."""

_GUESSES = 8


def cross_pair(first: Individual, second: Individual, cuts: Cuts) -> Pair:
    gifts = second.cut(span_of(second, cuts[1])), first.cut(span_of(first, cuts[3]))
    first.graft(span_of(first, cuts[0]), gifts[0])
    second.graft(span_of(second, cuts[2]), gifts[1])
    return first, second


def cross_all(choose: Callable[..., Cuts], parents: Forest, pairs: Ints, **options: Any) -> Forest:
    """`choose` is given each pair as `Parent`s, which are quicker to make than individuals."""
    trees = parents.as_parents(set(pairs.ravel().tolist()))
    chosen = [choose(trees[one], trees[other], **options) for one, other in pairs.tolist()]
    cuts = np.fromiter(chain.from_iterable(chosen), np.int64).reshape(-1, 2)
    return parents.spliced(pairs.ravel(), cuts[:, 0], pairs[:, ::-1].ravel(), cuts[:, 1])


def places_of(tree: Sequence[Node], kinds: Collection[type]) -> list[int]:
    return [i for i, node in enumerate(tree) if node.ret in kinds]


def kinds_in(tree: Individual) -> Collection[type]:
    every = tree.space.language.least_depth
    return every if len(every) == 1 else {node.ret for node in tree[tree.space.first_place :]}


def cut_point(tree: Sequence[Node], kinds: Collection[type], function_share: float) -> int:
    draw, size = random.random, len(tree)
    at_function = draw() < function_share
    # Guessing is quicker than listing the places, and gives them the same chances.
    for _ in range(_GUESSES):
        node = tree[at := int(draw() * size)]
        if (node.arity > 0) == at_function and node.ret in kinds:
            return at
    places = places_of(tree, kinds)
    return pick([i for i in places if (tree[i].arity > 0) == at_function] or places)


def _subtree_cuts(first: Individual, second: Individual, function_share: float) -> Cuts:
    here = cut_point(first, kinds_in(second), function_share)
    there = cut_point(second, (first[here].ret,), function_share)
    return here, there, there, here


@CROSSOVERS.register("subtree")
@declare(symmetric=True)
@with_array_form(functools.partial(cross_all, _subtree_cuts))
def subtree_crossover(
    first: Individual, second: Individual, *, function_share: Probability = 0.9
) -> Pair:
    """Swap two random subtrees of one type. `function_share` of the cuts are at functions."""
    return cross_pair(first, second, _subtree_cuts(first, second, function_share))


def _cuts_on_one_path(first: Individual, second: Individual) -> Cuts:
    theirs = {path: i for i, path in enumerate(_paths(second))}
    shared = [
        (i, theirs[path])
        for i, path in enumerate(_paths(first))
        if path and path in theirs and first[i].ret is second[theirs[path]].ret
    ]
    here, there = pick(shared or [(0, 0)])
    return here, there, there, here


@CROSSOVERS.register("context-preserving")
@declare(symmetric=True)
@with_array_form(functools.partial(cross_all, _cuts_on_one_path))
def context_preserving_crossover(first: Individual, second: Individual) -> Pair:
    """Swap two subtrees that the same path from the root leads to (D'haeseleer, 1994).

    The roots are swapped only where the trees share no other place, since that changes nothing.
    """
    return cross_pair(first, second, _cuts_on_one_path(first, second))


@CROSSOVERS.register("share-terms")
@declare(symmetric=True, rules=[one_tree])
def share_terms(first: Individual, second: Individual) -> Pair:
    """Each tree's sum gains a random term that only the other has, whatever its constant."""
    gifts = [_terms_missing(first, second), _terms_missing(second, first)]
    for tree, terms in zip((first, second), gifts, strict=True):
        if terms:
            add_term(tree, pick(terms))
    return first, second


def _terms_missing(tree: Individual, other: Individual) -> list[list[Node]]:
    known = {tuple(unweighted(tree[span])) for span in terms_of(tree)}
    return [other[span] for span in terms_of(other) if tuple(unweighted(other[span])) not in known]


def _paths(tree: Individual) -> list[tuple[int, ...]]:
    """For each node, which argument is taken at each step from the root."""
    paths, pending = [], [tuple[int, ...]()]
    for node in tree:
        paths.append(path := pending.pop())
        pending += [(*path, argument) for argument in reversed(range(node.arity))]
    return paths
