"""Picky crossover (Mitsui), and its memory: the range of fitness that each node has known."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field

from evoplay.traits import declare
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.node_data import NodeData
from othello_gp.evolution.operators.crossovers import Pair, kinds_in, places_of, swap
from othello_gp.evolution.operators.growth import pick
from othello_gp.evolution.preference import favours_opponent
from othello_gp.evolution.registries import CROSSOVERS
from othello_gp.trees.nodes import Node

_NO_PAST = (math.inf, -math.inf)


class FitnessRanges(NodeData):
    """For each node: the best and the worst fitness of the trees that it has been in."""

    def after_evaluation(self, tree: Sequence[Node], cost: float) -> Self:
        """The report's AdjustNodeFitness. Most nodes share a range, so each is widened once."""
        values = self.values_for(tree)
        wider = {
            each: (min(each[0], cost), max(each[1], cost)) if each else (cost, cost)
            for each in set(values)
        }
        return type(self)(list(tree), tuple(map(wider.__getitem__, values)))


def _traits(preference_bias: float = 0) -> dict[str, bool]:
    return {"needs_preference": bool(preference_bias), "one_tree": bool(preference_bias)}


@CROSSOVERS.register("picky")
@declare(_traits, node_data=FitnessRanges)
def picky_crossover(
    first: Individual, second: Individual, *, preference_bias: Annotated[float, Field(ge=0)] = 0.0
) -> Pair:
    """Swap the node of the first tree with the best past and that of the second with the worst.

    A subtree that favours the opponent counts as worse by `preference_bias`, in units of fitness,
    and a neutral one by half of that. Ties are broken at random.
    """
    bests = _biased([best for best, _ in _ranges(first)], first, preference_bias)
    worsts = _biased([worst for _, worst in _ranges(second)], second, preference_bias)
    places = places_of(first, kinds_in(second))
    least = min(bests[i] for i in places)
    here = pick([i for i in places if bests[i] == least])
    places = places_of(second, {first[here].ret})
    most = max(worsts[i] for i in places)
    return swap(first, here, second, pick([i for i in places if worsts[i] == most]))


def _ranges(tree: Individual) -> list[tuple[float, float]]:
    """With the tree's own fitness taken in, which DEAP's loops do not do for us."""
    data = tree.node_data or FitnessRanges()
    tree.node_data = data.after_evaluation(tree, tree.cost) if tree.fitness.valid else data
    return [each or _NO_PAST for each in tree.node_data.values_for(tree)]


def _biased(costs: list[float], tree: Individual, bias: float) -> list[float]:
    if not bias:
        return costs
    return [cost + bias * wrong for cost, wrong in zip(costs, favours_opponent(tree), strict=True)]
