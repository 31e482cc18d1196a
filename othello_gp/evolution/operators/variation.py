"""The toolbox's operators, as the breeding schemes call them: on copies, and checked if foreign."""

import random
from collections.abc import Callable, Sequence

from evoplay.costs import objectives_of
from evoplay.errors import OperatorError, quoted
from evoplay.parents import check_parents
from evoplay.plugins import is_built_in
from evoplay.toolboxes import name_of
from othello_gp.evolution.checks import checked_trees, guarded
from othello_gp.evolution.context import Toolbox
from othello_gp.evolution.individual import Individual

Family = tuple[Individual, Individual]


class Variation:
    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox
        self._clone: Callable[[Individual], Individual] = (
            Individual.clone if is_built_in(toolbox.clone) else toolbox.clone
        )
        self._checks_newcomers = not is_built_in(toolbox.individual)
        self._mate = guarded(toolbox.mate, "mate")
        self._mutate = guarded(toolbox.mutate, "mutate")
        self._repair = guarded(toolbox.repair, "repair")
        self._mutation_rate = toolbox.setup.mutation_rate

    def select(self, population: Sequence[Individual], count: int) -> list[Individual]:
        chosen = self.toolbox.select(list(population), count)
        if is_built_in(self.toolbox.select):
            return list(chosen)
        if not (
            isinstance(chosen, Sequence)
            and len(chosen) == count
            and all(isinstance(each, Individual) and each.fitness.wvalues for each in chosen)
        ):
            raise OperatorError(
                f"select ({name_of(self.toolbox.select)}) should return {count} members of the "
                f"population, not {quoted(chosen)}"
            )
        if not self.toolbox.traits("select").survival:  # That may do all the selecting.
            check_parents(self.toolbox.select, objectives_of(population), objectives_of(chosen))
        return list(chosen)

    def cross(self, first: Individual, second: Individual) -> list[Individual]:
        """Two children, each perhaps mutated."""
        main, children = first.space.main_objective, []
        parent_cost = -max(first.fitness.wvalues[main], second.fitness.wvalues[main])
        for child in self._mate(self._clone(first), self._clone(second)):
            child.fitness.wvalues = ()
            if self._mutation_rate and random.random() < self._mutation_rate:
                (child,) = self._mutate(child)
            (child,) = self._repair(child)
            child.parent_cost = parent_cost
            children.append(child)
        return children

    def reproduce(self, parent: Individual) -> Individual:
        """A copy, perhaps mutated."""
        if not (self._mutation_rate and random.random() < self._mutation_rate):
            return self._clone(parent)
        (child,) = self._mutate(self._clone(parent))
        child.fitness.wvalues = ()
        return self._finished(child, parent.cost)

    def newcomer(self) -> Individual:
        """A random tree."""
        toolbox = self.toolbox
        tree = toolbox.individual()
        if self._checks_newcomers:
            source = f"individual ({name_of(toolbox.individual)})"
            (tree,) = checked_trees([tree], toolbox.space, source)
        return self._finished(tree, None)

    def _finished(self, tree: Individual, parent_cost: float | None) -> Individual:
        (tree,) = self._repair(tree)
        tree.parent_cost = parent_cost
        return tree
