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

    def cross(self, pairs: Sequence[Family]) -> list[Individual]:
        """Two children of each pair, each perhaps mutated."""
        children = [child for pair in pairs for child in self._mate(*map(self._clone, pair))]
        for child in children:
            child.fitness.wvalues = ()
        for row in self._mutants(len(children)):
            (children[row],) = self._mutate(children[row])
        costs = [min(first.cost, second.cost) for first, second in pairs for _ in range(2)]
        return list(map(self._finished, children, costs))

    def reproduce(self, parents: Sequence[Individual]) -> list[Individual]:
        """Copies, each perhaps mutated."""
        copies, rows = list(map(self._clone, parents)), self._mutants(len(parents))
        for row in rows:
            (copies[row],) = self._mutate(copies[row])
            copies[row].fitness.wvalues = ()
        for row in rows:
            copies[row] = self._finished(copies[row], parents[row].cost)
        return copies

    def _mutants(self, count: int) -> list[int]:
        rate = self._mutation_rate
        return [row for row in range(count) if random.random() < rate] if rate else []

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
