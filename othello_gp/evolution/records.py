"""A run's state, from which it goes on, and the record of each generation, which it leaves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

from evoplay.costs import objectives_of
from evoplay.pareto import front_numbers
from evoplay.seeding import RandomStates
from othello_gp.evolution.individual import Individual, distinct


@dataclass(frozen=True)
class State:
    """All that changes in a run."""

    random: RandomStates
    generation: int = -1
    """The last one that was finished."""
    population: tuple[Individual, ...] = ()
    champions: tuple[Individual, ...] = ()
    """The best tree of each generation."""
    games: int = 0


@dataclass(frozen=True)
class Generation:
    """The record of one generation, once it has been evaluated. Lower fitness is better."""

    generation: int
    """0 is the random population."""
    best_fitness: float
    """The lowest, penalties included."""
    mean_fitness: float
    """Over the population."""
    variety: float
    """Distinct trees divided by the population."""
    best_size: int
    """The nodes of the best tree."""
    mean_size: float
    """Nodes, over the population."""
    games: int
    """Training games so far, those of breeding and tuning included."""
    better: float
    """The share of the children that are better than their better parent. NaN without children."""
    equal: float
    """The share that are as good."""
    worse: float
    """The share that are worse."""
    best: Individual = field(repr=False)
    """The first tree that has the best fitness."""
    population: Sequence[Individual] = field(repr=False)
    """All the trees."""
    marked: Mapping[str, Sequence[Individual]] = field(repr=False)
    """The distinct trees that the fitness measure singled out, by its label for them."""

    @property
    def passed(self) -> Sequence[Individual]:
        """The distinct trees that passed a whole gauntlet in this generation."""
        return self.marked.get("passed", [])

    @property
    def front(self) -> list[Individual]:
        """The distinct trees that no other beats on every objective, in order of their fitness."""
        points = objectives_of(self.population)
        fronts = front_numbers(points) if points.shape[1] > 1 else points[:, 0] > points.min()
        first = [tree for tree, front in zip(self.population, fronts, strict=True) if not front]
        return distinct(sorted(first, key=lambda tree: tree.fitness.values))

    def figures(self) -> dict[str, float]:
        """The numbers, as a row for a table.

        Returns:
            Each field that is a number, by its name.
        """
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}


def record_of(
    generation: int,
    population: list[Individual],
    evaluated: Sequence[Individual],
    games: int,
    marked: Mapping[str, Sequence[Individual]],
) -> Generation:
    """`evaluated` are the population and those that did not survive."""
    main = population[0].space.main_objective
    costs = [-tree.fitness.wvalues[main] for tree in population]
    best = population[costs.index(min(costs))]
    changes = [
        -tree.fitness.wvalues[main] - tree.parent_cost
        for tree in evaluated
        if tree.parent_cost is not None
    ]
    children = len(changes) or math.nan
    better, equal = sum([change < 0 for change in changes]), changes.count(0)
    return Generation(
        generation=generation,
        best_fitness=best.cost,
        mean_fitness=math.fsum(costs) / len(population),
        variety=len({tree.key() for tree in population}) / len(population),
        best_size=len(best),
        mean_size=sum(map(len, population)) / len(population),
        games=games,
        better=better / children,
        equal=equal / children,
        worse=(len(changes) - better - equal) / children,
        best=best,
        population=population,
        marked={label: distinct(trees) for label, trees in marked.items()},
    )
