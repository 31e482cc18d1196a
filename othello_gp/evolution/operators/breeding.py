"""Breeding schemes. Each makes `count` new trees from a population, which it leaves alone.

They use whatever `select`, `mate`, `mutate` and `repair` the toolbox holds. A pair of parents is
crossed with the run's `crossover_rate`, and is otherwise reproduced.
"""

import random
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from evoplay.traits import declare
from othello_gp.evolution.context import Toolbox
from othello_gp.evolution.evaluation import evaluate_afresh
from othello_gp.evolution.fitness.arena import GameCount
from othello_gp.evolution.individual import Individual, cost_of
from othello_gp.evolution.operators.growth import distinct_trees
from othello_gp.evolution.operators.variation import Family, Variation
from othello_gp.evolution.registries import BREEDINGS

Population = Sequence[Individual]

_CULLS: dict[str, Any] = {"evaluates_apart": True, "one_objective": True, "any_length": True}


def _pairs(
    population: Population, count: int, variation: Variation
) -> tuple[list[Family], list[Individual]]:
    """The pairs to cross, and the copies of the other pairs: enough for `count` trees in all."""
    parents = variation.select(population, count + count % 2)
    rate, crossing, copies = variation.toolbox.setup.crossover_rate, [], list[Individual]()
    for pair in zip(parents[::2], parents[1::2], strict=True):
        if random.random() < rate:
            crossing.append(pair)
        else:
            copies += pair
    return crossing, variation.reproduce(copies)


def _broods(children: list[Individual], size: int) -> list[list[Individual]]:
    return [children[at : at + size] for at in range(0, len(children), size)]


def _best(trees: Population, count: int) -> list[Individual]:
    return sorted(trees, key=cost_of)[:count]


def _best_two_of_each(broods: list[list[Individual]], toolbox: Toolbox) -> list[Individual]:
    evaluate_afresh([child for brood in broods for child in brood], toolbox)
    return [child for brood in broods for child in _best(brood, 2)]


@BREEDINGS.register("standard")
@declare(any_length=True)
def standard(population: Population, count: int, toolbox: Toolbox) -> list[Individual]:
    """Two children take the place of two parents."""
    variation = Variation(toolbox)
    crossing, copies = _pairs(population, count, variation)
    children = variation.cross(crossing)
    return (children + copies)[:count]


@BREEDINGS.register("elitism")
@declare(**_CULLS)
def elitism(
    population: Population, count: int, toolbox: Toolbox, *, keep: Literal[1, 2] = 1
) -> list[Individual]:
    """Of two parents and two children keep the best and add a random tree, or keep the best two."""
    variation = Variation(toolbox)
    crossing, copies = _pairs(population, count, variation)
    broods = _broods(variation.cross(crossing), 2)
    evaluate_afresh([child for brood in broods for child in brood], toolbox)
    kept = []
    for pair, brood in zip(crossing, broods, strict=True):
        # Children first: a parent survives only if it is better than they are.
        for tree in _best([*brood, *pair], keep):
            kept.append(survivor := tree.clone())
            survivor.parent_cost = min(map(cost_of, pair))
    newcomers = [variation.newcomer() for _ in range((2 - keep) * len(crossing))]
    return (kept + copies + newcomers)[:count]


@BREEDINGS.register("brood")
@declare(lambda size=4, games=None: {"candidates": size, "sets_games": bool(games)}, **_CULLS)
def brood_selection(
    population: Population,
    count: int,
    toolbox: Toolbox,
    *,
    size: Annotated[int, Field(ge=1, le=1000)] = 4,
    games: GameCount | None = None,
) -> list[Individual]:
    """Cross a pair `size` times and keep the best two children, by `games` games."""
    variation = Variation(toolbox)
    crossing, copies = _pairs(population, count, variation)
    broods = _broods(variation.cross([pair for pair in crossing for _ in range(size)]), 2 * size)
    with toolbox.arena.playing(games or toolbox.arena.games):
        return (_best_two_of_each(broods, toolbox) + copies)[:count]


@BREEDINGS.register("more-picky")
@declare(both_directions=True, **_CULLS)
def more_picky(population: Population, count: int, toolbox: Toolbox) -> list[Individual]:
    """Picky crossover in both directions, keeping the best two of the four children."""
    variation = Variation(toolbox)
    crossing, copies = _pairs(population, count, variation)
    broods = _broods(variation.cross([each for a, b in crossing for each in ((a, b), (b, a))]), 4)
    return (_best_two_of_each(broods, toolbox) + copies)[:count]


@BREEDINGS.register("random-search")
@declare(any_length=True)
def random_search(population: Population, count: int, toolbox: Toolbox) -> list[Individual]:
    """A control that breeds nothing: new random trees, beside the best that `elite` keeps."""
    return distinct_trees(Variation(toolbox).newcomer, count)
