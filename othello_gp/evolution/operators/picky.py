"""Picky crossover (Mitsui), which cuts by the nodes' memory: see `memory.py`."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.adapter import with_array_form
from evoplay.registry import Part
from evoplay.traits import declare
from othello_gp.engine.program import Floats, Ints
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.memory import BEST, WORST, widened
from othello_gp.evolution.operators.crossovers import Cuts, Pair, cross_all, cross_pair
from othello_gp.evolution.operators.growth import pick
from othello_gp.evolution.preference import favours_opponent
from othello_gp.evolution.registries import CROSSOVERS
from othello_gp.evolution.rules import needs_preference
from othello_gp.trees.nodes import Node


def _picky_cuts(first: Individual, second: Individual, preference_bias: float) -> Cuts:
    bests, worsts = _past(first, BEST, preference_bias), _past(second, WORST, preference_bias)
    here = _lowest(bests, first, second[first.space.first_place :])
    there = _lowest(-worsts, second, [first[here]])
    return here, there, there, here


def _past(tree: Individual, column: int, bias: float) -> Floats:
    costs = tree.ranges[:, column]
    return costs + bias * np.array(favours_opponent(tree)) if bias else costs


def _lowest(costs: Floats, tree: Individual, others: list[Node]) -> int:
    """A random place of the lowest cost, among those that have the type of one of the others."""
    if len(tree.space.type_numbers) > 1:
        types = {node.ret for node in others}
        costs = np.where([node.ret in types for node in tree], costs, np.nan)
    return int(pick((costs == np.fmin.reduce(costs)).nonzero()[0].tolist()))


def _bias_fits(part: Part, settings: Any) -> str:
    return needs_preference(part, settings) if part.options["preference_bias"] else ""


def _cross_all(parents: Forest, pairs: Ints, preference_bias: float) -> Forest:
    return cross_all(
        _picky_cuts, parents.remembering_costs(), pairs, preference_bias=preference_bias
    )


@CROSSOVERS.register("picky")
@declare(needs_memory=True, rules=[_bias_fits])
@with_array_form(_cross_all)
def picky_crossover(
    first: Individual, second: Individual, *, preference_bias: Annotated[float, Field(ge=0)] = 0.0
) -> Pair:
    """Swap the node of the first tree with the best past and that of the second with the worst.

    Each node remembers the best and the worst fitness of the trees that it has been in, and keeps
    that memory when it moves. A node that a mutation made has none. After an operator of your own,
    the memory is matched to the nodes that the tree still has. Ties are broken at random.

    Args:
        preference_bias: A subtree that favours the opponent counts as worse by this much fitness,
            and a neutral one by half as much.
    """
    for tree in first, second:  # DEAP's loops do not keep the memory up for us.
        tree.ranges = widened(tree.ranges, tree.cost) if tree.fitness.valid else tree.ranges
    return cross_pair(first, second, _picky_cuts(first, second, preference_bias))
