"""Typed crossovers. Each changes its two trees in place, and returns them.

A child that would break the size limits stays as its parent was.
"""

import random
from collections.abc import Collection
from typing import Annotated

from pydantic import Field

from evoplay.registry import Registry
from evoplay.settings import Probability
from othello_gp.evolution.branches import span_of
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.growth import pick
from othello_gp.evolution.operators.preference import wrongness
from othello_gp.evolution.operators.terms import add_term, terms_of, unweighted
from othello_gp.trees.nodes import Node

CROSSOVERS = Registry("crossover")

Pair = tuple[Individual, Individual]

_GUESSES = 8


def swap(first: Individual, here: int, second: Individual, there: int) -> Pair:
    """Exchange the subtrees at two positions, each with its nodes' memory."""
    one, other = span_of(first, here), span_of(second, there)
    given, given_memory = first.whole().cut(one), first.memory_of(one)
    first.graft(one, second.whole().cut(other), second.memory_of(other))
    second.graft(other, given, given_memory)
    return first, second


def _places(tree: Individual, kinds: Collection[type]) -> list[int]:
    return [i for i, node in enumerate(tree) if node.ret in kinds]


def _kinds(tree: Individual) -> Collection[type]:
    every = tree.space.language.least_depth
    return every if len(every) == 1 else {node.ret for node in tree}


def _cut(tree: Individual, kinds: Collection[type], function_share: float) -> int:
    at_function = random.random() < function_share
    # Guessing is quicker than listing the places, and gives them the same chances.
    for _ in range(_GUESSES):
        node = tree[at := int(random.random() * len(tree))]
        if (node.arity > 0) == at_function and node.ret in kinds:
            return at
    places = _places(tree, kinds)
    return pick([i for i in places if (tree[i].arity > 0) == at_function] or places)


@CROSSOVERS.register("subtree")
def subtree_crossover(
    first: Individual, second: Individual, *, function_share: Probability = 0.9
) -> Pair:
    """Swap two random subtrees of one type. `function_share` of the cuts are at functions."""
    here = _cut(first, _kinds(second), function_share)
    there = _cut(second, [first[here].ret], function_share)
    return swap(first, here, second, there)


@CROSSOVERS.register("picky")
def picky_crossover(
    first: Individual, second: Individual, *, preference_bias: Annotated[float, Field(ge=0)] = 0.0
) -> Pair:
    """Swap the node of the first tree with the best past and that of the second with the worst.

    A subtree that favours the opponent counts as worse by `preference_bias`, in units of fitness,
    and a neutral one by half of that. Ties are broken at random.
    """
    bests = _biased([each.best for each in first.remember_fitness()], first, preference_bias)
    worsts = _biased([each.worst for each in second.remember_fitness()], second, preference_bias)
    places = _places(first, _kinds(second))
    least = min(bests[i] for i in places)
    here = pick([i for i in places if bests[i] == least])
    places = _places(second, {first[here].ret})
    most = max(worsts[i] for i in places)
    return swap(first, here, second, pick([i for i in places if worsts[i] == most]))


def _biased(costs: list[float], tree: Individual, bias: float) -> list[float]:
    if not bias:
        return costs
    return [cost + bias * wrong for cost, wrong in zip(costs, wrongness(tree), strict=True)]


@CROSSOVERS.register("context-preserving")
def context_preserving_crossover(first: Individual, second: Individual) -> Pair:
    """Swap two subtrees that the same path from the root leads to (D'haeseleer, 1994).

    The roots are swapped only where the trees share no other place, since that changes nothing.
    """
    theirs = {path: i for i, path in enumerate(_paths(second))}
    shared = [
        (i, theirs[path])
        for i, path in enumerate(_paths(first))
        if path and path in theirs and first[i].ret is second[theirs[path]].ret
    ]
    here, there = pick(shared or [(0, 0)])
    return swap(first, here, second, there)


@CROSSOVERS.register("share-terms")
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
