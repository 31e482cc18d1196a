"""Puts settings together as a DEAP toolbox. What is registered there is what runs."""

import copy
from collections.abc import Sequence
from typing import Any, Unpack

from evoplay.plugins import is_built_in
from evoplay.toolboxes import keys_of, name_of, takes_keys
from othello_gp.evolution.checks import checked_breeding, checked_tree, checked_trees
from othello_gp.evolution.context import Context, Toolbox
from othello_gp.evolution.evaluation import batch_map, checked_evaluation, evaluate
from othello_gp.evolution.individual import Individual, cost_of, distinct
from othello_gp.evolution.keywords import Keywords
from othello_gp.evolution.operators.growth import distinct_trees, ramped_nodes, several_trees
from othello_gp.evolution.operators.mutations import in_space
from othello_gp.evolution.operators.variation import Variation
from othello_gp.evolution.settings import RunSettings
from othello_gp.trees.nodes import Node


@takes_keys(keys_of(RunSettings))
def make_toolbox(**settings: Unpack[Keywords]) -> Toolbox:
    """A DEAP toolbox for `evolve` and `Evolution`. The keywords are the keys of a study's setup.

    Returns:
        A toolbox with DEAP's usual aliases, and with `language`, `pset` and `arena`.

    Example:
        >>> toolbox = make_toolbox(population=50, generations=2, opponent="edgar")
        >>> len(toolbox.population(n=10))
        10
    """
    return toolbox_for(RunSettings.read(settings))


def toolbox_for(settings: RunSettings) -> Toolbox:
    toolbox = Toolbox(context := Context.of(settings))
    toolbox.register("clone", clone)
    toolbox.register("map", batch_map, toolbox=toolbox)
    toolbox.register("expr", expression, toolbox=toolbox)
    toolbox.register("individual", individual, toolbox=toolbox)
    toolbox.register("population", population, toolbox=toolbox)
    toolbox.register("evaluate", evaluate, context=context)
    toolbox.register("select", settings.selection.function, **settings.selection.options)
    toolbox.register("mate", settings.crossover.function, **settings.crossover.options)
    toolbox.register("mutate", in_space(settings.mutation, context.space))
    toolbox.register("repair", settings.repair.function, **settings.repair.options)
    toolbox.register("breed", breed, toolbox=toolbox)
    if is_built_in((part := settings.evaluation).function):
        toolbox.register("evaluate_population", part.function, toolbox=toolbox, **part.options)
    else:
        toolbox.register(
            "evaluate_population", checked_evaluation, toolbox=toolbox, evaluation=part
        )
    toolbox.finish()
    return toolbox


def clone(tree: Any) -> Any:
    return tree.clone() if isinstance(tree, Individual) else copy.deepcopy(tree)


def expression(pset: Any = None, type_: type | None = None, *, toolbox: Toolbox) -> list[Node]:
    """The nodes of a random tree, or subtree of a type, with the signature of DEAP's generators."""
    space, depths = toolbox.context.space, toolbox.context.settings.initial_depth
    kind = type_ or space.language.root
    if space.first_place and kind is space.language.root:
        return several_trees(space, depths)
    return ramped_nodes(space, kind, depths)


def individual(*, toolbox: Toolbox) -> Individual:
    """A random tree."""
    nodes = toolbox.expr()
    if is_built_in(toolbox.expr):
        return Individual(nodes, toolbox.context.space)
    return checked_tree(nodes, toolbox.space, f"what expr ({name_of(toolbox.expr)}) returned")


def population(n: int, *, toolbox: Toolbox) -> list[Individual]:
    """The `start` trees, then random ones without duplicates."""
    trees = toolbox.setup.first_trees(toolbox.space)[:n]
    trees += distinct_trees(Variation(toolbox).newcomer, n - len(trees))
    start_node_data(trees, toolbox)
    return trees


def start_node_data(trees: Sequence[Individual], toolbox: Toolbox) -> None:
    """From now on, the trees' nodes keep what the crossover wants to know of them."""
    if kind := next(filter(None, (each.node_data for each in toolbox.crossover_traits())), None):
        for tree in trees:
            tree.node_data = tree.node_data or kind()


def breed(parents: Sequence[Individual], *, toolbox: Toolbox) -> list[Individual]:
    """The next generation: the tuned tree, the elite, and what the breeding scheme makes."""
    settings = toolbox.setup
    kept = _tuned(parents, toolbox)
    if settings.elite:
        kept += map(toolbox.clone, distinct(sorted(parents, key=cost_of))[: settings.elite])
    if (places := len(parents) - len(kept)) <= 0:
        return kept[: len(parents)]

    def children(population: Sequence[Individual]) -> Any:
        return settings.breeding(population, places, toolbox)

    if is_built_in(settings.breeding.function):
        return [*kept, *children(parents)]
    return kept + checked_breeding(children, parents, places, f"the breeding {settings.breeding}")


def _tuned(parents: Sequence[Individual], toolbox: Toolbox) -> list[Individual]:
    settings, generation = toolbox.setup, len(toolbox.arena.archive.champions)
    if not settings.tuning or generation % settings.tune_every:
        return []
    tuned = settings.tuning(toolbox.clone(min(parents, key=cost_of)), toolbox)
    return checked_trees([tuned], toolbox.space, f"the tuning {settings.tuning}")
