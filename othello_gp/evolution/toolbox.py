"""Puts settings together as a DEAP toolbox. What is registered there is what runs."""

import copy
from typing import Any, Unpack

from evoplay.toolboxes import keys_of, takes_keys
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.evaluation import batch_map, evaluate, evaluate_population
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.keywords import Keywords
from othello_gp.evolution.loop import TreeAlgorithm
from othello_gp.evolution.operators.breeding import breed
from othello_gp.evolution.operators.growth import ramped_nodes, several_trees
from othello_gp.evolution.operators.mutations import for_deap
from othello_gp.evolution.operators.variation import distinct_newcomers
from othello_gp.evolution.settings import RunSettings
from othello_gp.trees.nodes import Node


@takes_keys(keys_of(RunSettings))
def make_toolbox(**settings: Unpack[Keywords]) -> TreeToolbox:
    """A DEAP toolbox for `evolve` and `Evolution`. The keywords are the keys of a study's setup.

    What is registered on the toolbox is what runs. These are its aliases:

    - `expr(pset, type_)` gives the nodes of a random tree. `individual()` and `population(n)` use
      it.
    - `evaluate(tree)` returns `(fitness,)` with any penalty, or a number for each objective.
    - `map(function, trees)` plays the trees of `evaluate` in one batch. A pool's `map` works too,
      and the run still follows its seed. That pays only for a slow `evaluate` of your own, and a
      run's `games` does not count the games of other processes.
    - `select(trees, k)` returns `k` trees, and `mate(a, b)` returns two.
    - `mutate(tree)` and `repair(tree)` return `(tree,)`.
    - `evaluate_population(trees)` sets the fitnesses, or returns them. Ours runs the `evaluation`.
    - `breed(trees)` returns the next generation. Ours runs `tuning`, `elite` and `breeding`.

    What a fitness, `evaluate` or a selection does to its trees is kept. Other parts get copies. An
    attribute that you add to a tree goes to its copies, and to the child that it becomes.

    `toolbox.context` holds the settings, the language with its limits, and the arena.
    `toolbox.setup`, `space`, `language`, `pset` and `arena` are views of it. `toolbox.notes` is a
    dict for your parts. Each run starts from what you wrote there yourself, without what other runs
    left.

    Returns:
        The toolbox.

    Example:
        >>> toolbox = make_toolbox(population=50, generations=2, opponent="edgar")
        >>> len(toolbox.population(n=10))
        10
    """
    return toolbox_for(RunSettings.read(settings))


def toolbox_for(settings: RunSettings) -> TreeToolbox:
    toolbox = TreeToolbox(settings)
    toolbox.register("clone", clone)
    toolbox.register("map", batch_map, toolbox=toolbox)
    toolbox.register("expr", expression, toolbox=toolbox)
    toolbox.register("individual", individual, toolbox=toolbox)
    toolbox.register("population", population, toolbox=toolbox)
    toolbox.register("evaluate", evaluate, context=toolbox.context)
    toolbox.register("evaluate_population", evaluate_population, toolbox=toolbox)
    toolbox.register_part("select", settings.selection)
    toolbox.register_part("mate", settings.crossover)
    toolbox.register_part("mutate", settings.mutation, **for_deap(settings.mutation, toolbox.space))
    toolbox.register_part("repair", settings.repair)
    toolbox.register("breed", breed, toolbox=toolbox)
    toolbox.context.arena, toolbox.algorithm = toolbox.new_arena(), TreeAlgorithm(toolbox)
    toolbox.finish()
    return toolbox


def clone(tree: Any) -> Any:
    return tree.clone() if isinstance(tree, Individual) else copy.deepcopy(tree)


def expression(pset: Any = None, type_: type | None = None, *, toolbox: TreeToolbox) -> list[Node]:
    """The nodes of a random tree, or subtree of a type, with the signature of DEAP's generators."""
    space, depths = toolbox.context.space, toolbox.context.settings.initial_depth
    kind = type_ or space.language.root
    if space.first_place and kind is space.language.root:
        return several_trees(space, depths)
    return ramped_nodes(space, kind, depths)


def individual(*, toolbox: TreeToolbox) -> Individual:
    """A random tree."""
    expr = toolbox.operator("expr")
    if expr.is_built_in:
        return Individual(expr.function(), toolbox.context.space)
    return checked_tree(expr.function(), toolbox.space, f"what {expr} returned")


def population(n: int, *, toolbox: TreeToolbox) -> list[Individual]:
    """The `start` trees, then random ones without duplicates."""
    trees = toolbox.setup.first_trees(toolbox.space)[:n]
    return trees + distinct_newcomers(n - len(trees), toolbox)
