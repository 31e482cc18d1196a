"""Repairs: each takes a new tree, random or bred, before it is judged, and returns `(tree,)`."""

from typing import Annotated

from pydantic import Field

from evoplay.registry import Registry
from evoplay.settings import Probability
from othello_gp.evolution.branches import Branch
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.memory import aligned
from othello_gp.evolution.operators.preference import wrongness
from othello_gp.evolution.operators.pruning import pruned
from othello_gp.trees.tree import MAX_NODES

REPAIRS = Registry("repair")


@REPAIRS.register("none")
def no_repair(tree: Individual) -> tuple[Individual]:
    """Leave trees as they are."""
    return (tree,)


@REPAIRS.register("turn-round")
def turn_round(tree: Individual) -> tuple[Individual]:
    """Exchange the colours of a tree that favours its opponent."""
    if wrongness(tree)[0] == 1:
        return (tree.with_nodes(tree.space.language.exchange_colors(tree)),)
    return (tree,)


@REPAIRS.register("prune")
def prune(
    tree: Individual,
    *,
    terms: Annotated[int, Field(ge=1, le=1000)] = 20,
    nodes: Annotated[int, Field(ge=3, le=MAX_NODES)] = MAX_NODES,
    least: Probability = 0.02,
) -> tuple[Individual]:
    """Rewrite the tree as a weighted sum of its most influential `terms`, each simplified.

    Terms with the same effect merge, and one with under `least` of the strongest's influence goes.
    With `nodes` below the setup's `max_nodes`, a full tree can still gain a term: its weakest goes.
    """
    if kept := pruned(tree, tree.space.language, terms, nodes, least):
        memory = () if tree.memory is None else aligned(tree.memory, kept)
        tree.graft(slice(0, len(tree)), Branch.of(kept), memory)
    return (tree,)
