"""Typed crossovers. Each changes its two trees in place, and returns them.

A child that would break the size limits stays as its parent was. Most crossovers only choose where
to cut. `cross_pair` then makes the children of one pair, and `cross_all` those of a whole forest.
"""

import functools
import random
from collections.abc import Callable, Collection
from itertools import chain
from typing import Any

import numpy as np

from evoplay.adapter import with_array_form
from evoplay.settings import Probability
from evoplay.traits import declare
from othello_gp.engine.program import Ints
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.operators.growth import pick
from othello_gp.evolution.operators.terms import add_term, terms_of, unweighted
from othello_gp.evolution.registries import CROSSOVERS
from othello_gp.evolution.rules import one_tree
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import span_of

Pair = tuple[Individual, Individual]
Cuts = tuple[int, int, int, int]
"""For each child in turn: the place of the subtree that it loses, and that of the one it gets."""

_GUESSES = range(8)


def cross_pair(first: Individual, second: Individual, cuts: Cuts) -> Pair:
    gifts = second.cut(span_of(second, cuts[1])), first.cut(span_of(first, cuts[3]))
    first.graft(span_of(first, cuts[0]), gifts[0])
    second.graft(span_of(second, cuts[2]), gifts[1])
    return first, second


def cross_all(choose: Callable[..., Cuts], parents: Forest, pairs: Ints, **options: Any) -> Forest:
    """`choose` takes two individuals."""
    parents, pairs = _only_parents(parents, pairs)
    trees = list(parents.copies())
    cuts = [choose(trees[one], trees[other], **options) for one, other in pairs.tolist()]
    return _spliced(parents, pairs, cuts)


def _only_parents(trees: Forest, pairs: Ints) -> tuple[Forest, Ints]:
    """Most trees are nobody's parent, and need not be looked at."""
    is_parent = np.bincount(pairs.ravel(), minlength=len(trees)) > 0
    return trees.take(is_parent.nonzero()[0]), (is_parent.cumsum() - 1)[pairs]


def _spliced(parents: Forest, pairs: Ints, cuts: list[Cuts]) -> Forest:
    places = np.fromiter(chain.from_iterable(cuts), np.int64).reshape(-1, 2)
    return parents.spliced(pairs.ravel(), places[:, 0], pairs[:, ::-1].ravel(), places[:, 1])


def types_in(outline: bytes, space: TreeSpace) -> Collection[int]:
    """The numbers of the types that a tree can give to another."""
    if len(space.type_numbers) == 1:
        return (0,)
    return {code >> 1 for code in outline[space.first_place :]}


def cut_point(outline: bytes, types: Collection[int], function_share: float) -> int:
    """A random place of one of the types. With the chance `function_share`, that of a function."""
    draw, size = random.random, len(outline)
    at_function = 1 if draw() < function_share else 0
    # Guessing is quicker than listing the places, and gives them the same chances.
    for _ in _GUESSES:
        code = outline[at := int(draw() * size)]
        if code & 1 == at_function and code >> 1 in types:
            return at
    places = [at for at, code in enumerate(outline) if code >> 1 in types]
    return pick([at for at in places if outline[at] & 1 == at_function] or places)


def _subtree_cuts(first: bytes, second: bytes, space: TreeSpace, function_share: float) -> Cuts:
    here = cut_point(first, types_in(second, space), function_share)
    there = cut_point(second, (first[here] >> 1,), function_share)
    return here, there, there, here


def _cross_subtrees(parents: Forest, pairs: Ints, function_share: float) -> Forest:
    parents, pairs = _only_parents(parents, pairs)
    trees, space = parents.outlines(), parents.space
    cuts = [_subtree_cuts(trees[a], trees[b], space, function_share) for a, b in pairs.tolist()]
    return _spliced(parents, pairs, cuts)


@CROSSOVERS.register("subtree")
@declare(symmetric=True)
@with_array_form(_cross_subtrees)
def subtree_crossover(
    first: Individual, second: Individual, *, function_share: Probability = 0.9
) -> Pair:
    """Swap two random subtrees of one type.

    Args:
        function_share: The share of the cuts that are at functions, and not at terminals.
    """
    space = first.space
    cuts = _subtree_cuts(space.outline(first), space.outline(second), space, function_share)
    return cross_pair(first, second, cuts)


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
