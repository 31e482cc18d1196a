"""The record of a generation."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from evoplay.costs import objectives_of
from evoplay.pareto import front_numbers
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual, distinct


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
    """The share of the children that are better than their better parent. NaN without children.

    A child came out of a crossover or a mutation, or won a contest of the breeding `elitism`. Plain
    copies and new random trees are not children.
    """
    equal: float
    """The share that are as good."""
    worse: float
    """The share that are worse."""
    _trees: Forest = field(repr=False)
    marked: Mapping[str, Sequence[Individual]] = field(repr=False)
    """The distinct trees that a part put in the dict `arena.marked`, by their label there."""
    _best_row: int = field(repr=False)

    @property
    def best(self) -> Individual:
        """The first tree that has the best fitness."""
        return self._trees[self._best_row]

    @functools.cached_property
    def population(self) -> list[Individual]:
        """All the trees."""
        return list(self._trees)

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


def record_of(generation: int, population: Forest, evaluated: Forest, arena: Arena) -> Generation:
    """`evaluated` are the population and those that did not survive."""
    costs, best = population.costs, int(population.costs.argmin())
    changes = evaluated.costs - evaluated.facts.parent_cost  # NaN for a tree that is no child.
    counts = [int(np.count_nonzero(each)) for each in (changes < 0, changes == 0, changes > 0)]
    better, equal, worse = (count / (sum(counts) or math.nan) for count in counts)
    return Generation(
        generation=generation,
        best_fitness=float(costs[best]),
        mean_fitness=math.fsum(costs.tolist()) / len(population),
        variety=len(set(population.keys)) / len(population),
        best_size=int(population.sizes[best]),
        mean_size=len(population.nodes) / len(population),
        games=arena.games_played,
        better=better,
        equal=equal,
        worse=worse,
        _best_row=best,
        _trees=population,
        marked={label: distinct(trees) for label, trees in arena.marked.items()},
    )
