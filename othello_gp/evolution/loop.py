"""The one evolution loop, and what it records."""

import gc
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields

from deap.base import Toolbox

from evoplay.errors import ConfigError
from evoplay.seeding import GlobalRandom
from othello_gp.evolution.checks import checked_population
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.individual import Individual, distinct
from othello_gp.evolution.operators.variation import judge


@dataclass(frozen=True)
class Generation:
    """One generation, once it has been judged. Lower fitness is better."""

    generation: int
    """0 is the random population."""
    best_fitness: float
    mean_fitness: float
    variety: float
    """Distinct trees divided by the population."""
    best_size: int
    mean_size: float
    games: int
    """Training games so far, those of breeding and tuning included."""
    better: float
    """The share of the children that are better than their better parent. NaN without children."""
    equal: float
    worse: float
    best: Individual = field(repr=False)
    population: Sequence[Individual] = field(repr=False)
    passed: Sequence[Individual] = field(repr=False)
    """The distinct trees that passed a whole gauntlet in this generation."""

    def figures(self) -> dict[str, float]:
        """The numbers, as a row for a table."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}


def evolve(toolbox: Toolbox, seed: int = 0) -> Iterator[Generation]:
    """Yield generation 0 and then each bred one, for the setup's generations or budget of games.

    A generation that takes the run past its budget is dropped, unless it is generation 0.
    The seed fixes the whole run, users' operators included if they draw from `random` or numpy.
    """
    setup, generators = toolbox.setup, GlobalRandom(seed)
    arena = Arena(setup, toolbox.language)
    for generation in range(setup.generations + 1):
        toolbox.arena, games_before = arena, arena.games_played
        with generators.in_force(), _rare_collections():
            population = _next_population(toolbox, arena.history.population)
            arena.history.population = population
            judge(population, toolbox)
        if setup.game_budget and arena.games_played == games_before:
            raise ConfigError("is never spent: this toolbox plays no games", ("game_budget",))
        if setup.game_budget and generation and arena.games_played > setup.game_budget:
            return
        record = _record(generation, population, arena)
        arena.history.champions.append(record.best)
        for tree in population:
            if tree.memory is not None:
                tree.remember_fitness()
        yield record


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Breeding makes many lists but no cycles, and searching for those is a fifth of a run."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 100_000), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _next_population(toolbox: Toolbox, parents: Sequence[Individual]) -> list[Individual]:
    if parents:
        return checked_population(toolbox.breed(list(parents)), toolbox, "breed")
    return checked_population(toolbox.population(toolbox.setup.population), toolbox, "population")


def _record(generation: int, population: list[Individual], arena: Arena) -> Generation:
    costs = [tree.cost for tree in population]
    best = population[costs.index(min(costs))]
    changes = [
        cost - tree.parent_cost
        for tree, cost in zip(population, costs, strict=True)
        if tree.parent_cost is not None
    ]
    children = len(changes) or float("nan")
    passed, arena.passed = distinct(arena.passed), []
    return Generation(
        generation=generation,
        best_fitness=best.cost,
        mean_fitness=statistics.fmean(costs),
        variety=len(distinct(population)) / len(population),
        best_size=len(best),
        mean_size=statistics.fmean(map(len, population)),
        games=arena.games_played,
        better=sum(change < 0 for change in changes) / children,
        equal=changes.count(0) / children,
        worse=sum(change > 0 for change in changes) / children,
        best=best,
        population=population,
        passed=passed,
    )
