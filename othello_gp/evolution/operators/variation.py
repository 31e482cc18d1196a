"""The toolbox's operators, as the breeding schemes call them: on a whole `Forest` at a time.

One that has an array form runs as that. Any other is given copies, and what it returns is checked.
"""

import random
from collections.abc import Iterator
from itertools import islice

import numpy as np

from evoplay.adapter import Operator
from evoplay.costs import NO_CASES
from evoplay.errors import OperatorError
from evoplay.rng import new_state
from evoplay.seeding import draw_seed
from evoplay.traits import SelectionTraits
from othello_gp.engine.program import Ints
from othello_gp.evolution.checks import checked_trees, children_of
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual

_TRIES_FOR_A_NEW_TREE = 20


def select(population: Forest, count: int, toolbox: TreeToolbox) -> tuple[Forest, Ints]:
    """Some trees, and the `count` rows of them that are the parents."""
    selection, clone, space = toolbox.operator("select"), toolbox.operator("clone"), toolbox.space
    if selection.array_form:
        rows = selection.array_form(_seen_by(selection, population), count, new_state(draw_seed()))
    else:
        population, rows = _chosen_by(selection, population, count)
    if clone.is_built_in:
        return population, rows
    clones = checked_trees(list(map(clone.function, population.take(rows))), space, clone)
    return Forest.copy_of(clones, space), np.arange(count)


def _chosen_by(selection: Operator, population: Forest, count: int) -> tuple[Forest, Ints]:
    """A user's selection may also return trees from elsewhere, such as an archive."""
    with population.as_individuals(selection) as members:
        chosen = selection.parents(members, count, Individual)
    rows = {id(member): row for row, member in enumerate(members)}
    if all(id(tree) in rows for tree in chosen):
        return population, np.array([rows[id(tree)] for tree in chosen])
    space = population.space
    return Forest.copy_of(checked_trees(chosen, space, selection), space), np.arange(count)


def _seen_by(selection: Operator, population: Forest) -> np.ndarray:
    if selection.needs_cases:
        cases = population.facts.cases.tolist()
        if cases[0] is None or len(set(map(np.shape, cases))) > 1:
            raise OperatorError(NO_CASES)
        return np.array(cases, np.float64)
    several = SelectionTraits.of(selection.function).objectives == "several"
    return population.facts.objectives if several else np.ascontiguousarray(population.costs)


def cross(parents: Forest, pairs: Ints, toolbox: TreeToolbox) -> Forest:
    """Two children of each pair of rows. Each is perhaps mutated, and then repaired."""
    mate = toolbox.operator("mate")
    if mate.array_form:
        children: Forest = mate.array_form(parents, pairs)
    else:
        trees = list(parents.copies(pairs.ravel()))
        broods = [children_of(mate, *pair) for pair in zip(trees[::2], trees[1::2], strict=True)]
        children = Forest.copy_of([child for brood in broods for child in brood], parents.space)
    children.forget_fitness()
    children = _changed(toolbox.operator("mutate"), children, _mutants(len(children), toolbox))
    children = _changed(toolbox.operator("repair"), children, np.arange(len(children)))
    children.facts.parent_cost[:] = parents.costs[pairs].min(axis=1).repeat(2)
    return children


def reproduce(parents: Forest, rows: Ints, toolbox: TreeToolbox) -> Forest:
    """Copies of the rows. Each is perhaps mutated, and then repaired."""
    mutants = _mutants(len(rows), toolbox)
    copies = _changed(toolbox.operator("mutate"), parents.copies(rows), mutants)
    copies.facts.objectives[mutants] = np.nan
    copies = _changed(toolbox.operator("repair"), copies, mutants)
    copies.facts.parent_cost[mutants] = parents.costs[rows[mutants]]
    return copies


def _mutants(count: int, toolbox: TreeToolbox) -> Ints:
    rate = toolbox.setup.mutation_rate
    return np.array(
        [row for row in range(count) if random.random() < rate] if rate else [], np.int64
    )


def _changed(operator: Operator, trees: Forest, rows: Ints) -> Forest:
    """With a mutation or a repair applied to these rows."""
    if operator.array_form:
        return operator.array_form(trees, rows)  # type: ignore[no-any-return]
    if not len(rows):
        return trees
    changed = [children_of(operator, tree)[0] for tree in trees.take(rows).write_members()]
    return trees.with_rows(rows, Forest.copy_of(changed, trees.space))


def newcomers(toolbox: TreeToolbox) -> Iterator[Individual]:
    """Random trees, repaired, without end."""
    individual, repair = toolbox.operator("individual"), toolbox.operator("repair")
    while True:
        tree = individual.function()
        if not individual.is_built_in:
            tree = checked_trees([tree], toolbox.space, individual)[0].clone()
        yield children_of(repair, tree)[0]


def distinct_newcomers(count: int, toolbox: TreeToolbox) -> list[Individual]:
    """Without duplicates, as far as the language has enough trees."""
    trees, seen, random_trees = [], set[bytes](), newcomers(toolbox)
    for _ in range(count):
        for tree in islice(random_trees, _TRIES_FOR_A_NEW_TREE):
            if (key := tree.key()) not in seen:
                break
        seen.add(key)
        trees.append(tree)
    return trees
