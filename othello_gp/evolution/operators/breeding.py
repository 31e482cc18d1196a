"""Breeding schemes. Each makes `count` new trees from a population, which it leaves alone.

They use whatever `select`, `mate`, `mutate` and `repair` the toolbox holds. A pair of parents is
crossed with the run's `crossover_rate`, and is otherwise reproduced.
"""

import random
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from evoplay.adapter import Operator, from_array_form, with_array_form
from evoplay.errors import OperatorError
from evoplay.registry import Part
from evoplay.traits import declare
from othello_gp.engine.program import Ints
from othello_gp.evolution.checks import checked_trees
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.evaluation import give_fitness
from othello_gp.evolution.fitness.arena import MAX_GAMES_AT_ONCE, GameCount
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.variation import (
    cross,
    distinct_newcomers,
    newcomers,
    reproduce,
    select,
)
from othello_gp.evolution.registries import BREEDINGS, CrossoverTraits
from othello_gp.evolution.rules import evaluates_apart, one_objective, sets_games

_MOST_CHILDREN = 500_000
_CULLS = (evaluates_apart, one_objective)


def bred_by(breeding: Operator, parents: Forest, count: int, *arguments: Any) -> Forest:
    """The `count` trees that a function breeds. A user's gets copies, which it may change."""
    if breeding.array_form:
        return breeding.array_form(parents, *arguments)  # type: ignore[no-any-return]
    trees = checked_trees(
        breeding.function(list(parents.copies()), *arguments), parents.space, breeding
    )
    if not count <= len(trees) <= count + count % 2:  # Children come in pairs.
        raise OperatorError(f"{breeding} should return {count} trees, not {len(trees)}")
    return Forest.copy_of(trees[:count], parents.space)


def _breed_list(form: Any, population: Sequence[Individual], *others: Any, **options: Any) -> Any:
    children = form(Forest.of(population, population[0].space), *others, **options)
    return list(children.write_members())


def _next_generation(parents: Forest, *, toolbox: TreeToolbox) -> Forest:
    if not (toolbox.setup.elite or toolbox.setup.tuning):
        return bred_by(toolbox.context.breeding, parents, len(parents), len(parents), toolbox)
    kept = _tuned(parents, toolbox) + parents.copies(parents.best_rows(toolbox.setup.elite))
    if (places := len(parents) - len(kept)) <= 0:
        return kept[: len(parents)]
    return kept + bred_by(toolbox.context.breeding, parents, places, places, toolbox)


@with_array_form(_next_generation)
def breed(parents: Sequence[Individual], *, toolbox: TreeToolbox) -> Any:
    """The next generation: the tuned tree, the elite, and what the breeding scheme makes."""
    return _breed_list(_next_generation, parents, toolbox=toolbox)


def _tuned(parents: Forest, toolbox: TreeToolbox) -> Forest:
    settings, space = toolbox.setup, toolbox.space
    if not settings.tuning or toolbox.context.generation % settings.tune_every:
        return parents[:0]
    tuned = settings.tuning(toolbox.clone(parents.copies(parents.best_rows(1))[0]), toolbox)
    return Forest.copy_of(checked_trees([tuned], space, f"the tuning {settings.tuning}"), space)


def _pairs(population: Forest, count: int, toolbox: TreeToolbox) -> tuple[Forest, Ints, Forest]:
    """Parents for `count` trees, the pairs of their rows to cross, and copies of the others."""
    parents, rows = select(population, count + count % 2, toolbox)
    pairs = rows.reshape(-1, 2)
    crossed = np.array([random.random() for _ in range(len(pairs))]) < toolbox.setup.crossover_rate
    return parents, pairs[crossed], reproduce(parents, pairs[~crossed].ravel(), toolbox)


def _best_of_each(trees: Forest, families: Ints, count: int) -> Forest:
    """`families` has the rows of each. A tie goes to the earlier."""
    order = np.argsort(trees.costs[families], axis=1, kind="stable")[:, :count]
    return trees.take(np.take_along_axis(families, order, axis=1).ravel())


def _best_two_of_each_brood(children: Forest, size: int, toolbox: TreeToolbox) -> Forest:
    give_fitness(children, toolbox)
    return _best_of_each(children, np.arange(len(children)).reshape(-1, size), 2)


@BREEDINGS.register("standard")
@declare(any_length=True)
@from_array_form(_breed_list)
def standard(population: Forest, count: int, toolbox: TreeToolbox) -> Forest:
    """Two children take the place of two parents."""
    parents, pairs, copies = _pairs(population, count, toolbox)
    return (cross(parents, pairs, toolbox) + copies)[:count]


@BREEDINGS.register("elitism")
@declare(any_length=True, rules=_CULLS)
@from_array_form(_breed_list)
def elitism(
    population: Forest, count: int, toolbox: TreeToolbox, *, keep: Literal[1, 2] = 1
) -> Forest:
    """The best of two parents and their two children goes on, beside a new random tree.

    A tie goes to the child.

    Args:
        keep: With 2, the best two go on, and no random tree.
    """
    parents, pairs, copies = _pairs(population, count, toolbox)
    children = cross(parents, pairs, toolbox)
    give_fitness(children, toolbox)
    # Children first: a parent survives only if it is better than they are.
    families = np.hstack([np.arange(len(children)).reshape(-1, 2), len(children) + pairs])
    kept = _best_of_each(children + parents, families, keep).copies()
    kept.facts.parent_cost[:] = parents.costs[pairs].min(axis=1).repeat(keep)
    new = list(islice(newcomers(toolbox), (2 - keep) * len(pairs)))
    return (kept + copies + Forest.copy_of(new, toolbox.space))[:count]


def _brood_fits(part: Part, settings: Any) -> str:
    children, games = settings.population * part.options["size"], part.options["games"]
    if children > _MOST_CHILDREN:
        return f"its size times the population should be at most {_MOST_CHILDREN:,}"
    if children * (games or settings.games) > MAX_GAMES_AT_ONCE:
        return f"its children should play at most {MAX_GAMES_AT_ONCE:,} games in all"
    return sets_games(part, settings) if games else ""


@BREEDINGS.register("brood")
@declare(any_length=True, rules=(*_CULLS, _brood_fits))
@from_array_form(_breed_list)
def brood_selection(
    population: Forest,
    count: int,
    toolbox: TreeToolbox,
    *,
    size: Annotated[int, Field(ge=1, le=1000)] = 4,
    games: GameCount | None = None,
) -> Forest:
    """Cross each pair several times, and keep the best two children.

    Args:
        size: How often a pair is crossed. Times `population`, it may be up to 500,000.
        games: The games that each child plays for this choice. By default, the run's.
    """
    parents, pairs, copies = _pairs(population, count, toolbox)
    children = cross(parents, pairs.repeat(size, axis=0), toolbox)
    with toolbox.arena.playing(games or toolbox.arena.games):
        return (_best_two_of_each_brood(children, 2 * size, toolbox) + copies)[:count]


def _needs_a_direction(part: Part, settings: Any) -> str:
    if CrossoverTraits.of(settings.crossover).symmetric:
        reason = f"{settings.crossover.name} crossover is the same in both directions"
        return f'{part.name} needs crossover = "picky": {reason}'
    return ""


@BREEDINGS.register("more-picky")
@declare(any_length=True, rules=(*_CULLS, _needs_a_direction))
@from_array_form(_breed_list)
def more_picky(population: Forest, count: int, toolbox: TreeToolbox) -> Forest:
    """Picky crossover in both directions, keeping the best two of the four children.

    It needs `crossover = "picky"`.
    """
    parents, pairs, copies = _pairs(population, count, toolbox)
    children = cross(parents, np.hstack([pairs, pairs[:, ::-1]]).reshape(-1, 2), toolbox)
    return (_best_two_of_each_brood(children, 4, toolbox) + copies)[:count]


@BREEDINGS.register("random-search")
@declare(any_length=True)
@from_array_form(_breed_list)
def random_search(population: Forest, count: int, toolbox: TreeToolbox) -> Forest:
    """A control that breeds nothing: each generation is new random trees.

    With `elite = 5`, the best five so far stay, and are evaluated again.
    """
    return Forest.copy_of(distinct_newcomers(count, toolbox), toolbox.space)
