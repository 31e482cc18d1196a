"""Puts a setup together as a DEAP toolbox. What is registered there is what runs."""

import copy
from collections.abc import Sequence
from typing import Any

from deap.base import Toolbox

from evoplay.plugins import is_built_in
from evoplay.toolboxes import name_of
from othello_gp.evolution.checks import checked_tree, checked_trees
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.fitness.evaluation import evaluate, evaluate_population
from othello_gp.evolution.individual import Individual, cost_of, distinct
from othello_gp.evolution.operators.crossovers import picky_crossover
from othello_gp.evolution.operators.growth import distinct_trees, ramped_nodes
from othello_gp.evolution.operators.mutations import in_space
from othello_gp.evolution.operators.variation import Variation
from othello_gp.evolution.setup import Setup
from othello_gp.trees.nodes import Node


def make_toolbox(**settings: Any) -> Toolbox:
    """A DEAP toolbox for `evolve`. The keywords are the keys of a study's setup: see `Setup`."""
    return toolbox_for(Setup.read(settings))


def toolbox_for(setup: Setup) -> Toolbox:
    toolbox, space = Toolbox(), setup.tree_space()
    toolbox.setup, toolbox.space = setup, space
    toolbox.language, toolbox.pset = space.language, space.language.pset
    toolbox.arena = Arena(setup, space.language)

    toolbox.register("clone", clone)
    toolbox.register("expr", expression, toolbox=toolbox)
    toolbox.register("individual", individual, toolbox=toolbox)
    toolbox.register("population", population, toolbox=toolbox)
    toolbox.register("evaluate", evaluate, toolbox=toolbox)
    toolbox.register("select", setup.selection.function, **setup.selection.options)
    toolbox.register("mate", setup.crossover.function, **setup.crossover.options)
    toolbox.register("mutate", in_space(setup.mutation, space))
    toolbox.register("repair", setup.repair.function, **setup.repair.options)
    toolbox.register("evaluate_population", evaluate_population, toolbox=toolbox)
    toolbox.register("breed", breed, toolbox=toolbox)
    return toolbox


def clone(tree: Any) -> Any:
    return tree.clone() if isinstance(tree, Individual) else copy.deepcopy(tree)


def expression(pset: Any = None, type_: type | None = None, *, toolbox: Toolbox) -> list[Node]:
    """The nodes of a random tree, or subtree of a type, with the signature of DEAP's generators."""
    kind = type_ or toolbox.language.root
    return ramped_nodes(toolbox.space, kind, toolbox.setup.initial_depth)


def individual(*, toolbox: Toolbox) -> Individual:
    """A random tree."""
    nodes = toolbox.expr()
    if is_built_in(toolbox.expr):
        return Individual(nodes, toolbox.space)
    return checked_tree(nodes, toolbox.space, f"what expr ({name_of(toolbox.expr)}) returned")


def population(n: int, *, toolbox: Toolbox) -> list[Individual]:
    """The setup's `start` trees, then random ones without duplicates."""
    trees: list[Individual] = toolbox.setup.first_trees(toolbox.space)[:n]
    trees += distinct_trees(Variation(toolbox).newcomer, n - len(trees))
    if getattr(toolbox.mate, "func", toolbox.mate) is picky_crossover:
        for tree in trees:
            tree.memory = ()  # From now on, its nodes remember.
    return trees


def breed(parents: Sequence[Individual], *, toolbox: Toolbox) -> list[Individual]:
    """The next generation: the tuned tree, the elite, and what the breeding scheme makes."""
    setup = toolbox.setup
    kept = _tuned(parents, toolbox)
    if setup.elite:
        kept += map(toolbox.clone, distinct(sorted(parents, key=cost_of))[: setup.elite])
    if (places := len(parents) - len(kept)) <= 0:
        return kept[: len(parents)]
    children = setup.breeding(parents, places, toolbox)
    if not is_built_in(setup.breeding.function):
        children = checked_trees(children, toolbox.space, f"the breeding {setup.breeding}")
    return [*kept, *children]


def _tuned(parents: Sequence[Individual], toolbox: Toolbox) -> list[Individual]:
    setup, generation = toolbox.setup, len(toolbox.arena.history.champions)
    if not setup.tuning or generation % setup.tune_every:
        return []
    tuned = setup.tuning(toolbox.clone(min(parents, key=cost_of)), toolbox)
    return checked_trees([tuned], toolbox.space, f"the tuning {setup.tuning}")
