"""Repairs: each takes a new tree, random or bred, before it is evaluated, and returns `(tree,)`."""

from typing import Annotated

from pydantic import Field

from evoplay.adapter import with_array_form
from evoplay.traits import declare
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.pruning import pruned
from othello_gp.evolution.preference import favours_opponent
from othello_gp.evolution.registries import REPAIRS
from othello_gp.evolution.rules import needs_preference, writes_sums
from othello_gp.trees.tree import MAX_NODES


@REPAIRS.register("none")
@with_array_form(lambda trees, _rows: trees)
def no_repair(tree: Individual) -> tuple[Individual]:
    """Leave trees as they are."""
    return (tree,)


@REPAIRS.register("turn-round")
@declare(rules=[needs_preference])
def turn_round(tree: Individual) -> tuple[Individual]:
    """Exchange the colours of a tree that favours its opponent."""
    if favours_opponent(tree)[0] == 1:
        return (tree.with_nodes(tree.space.language.exchange_colors(tree)),)
    return (tree,)


@REPAIRS.register("prune")
@declare(rules=[writes_sums])
def prune(
    tree: Individual, *, nodes: Annotated[int, Field(ge=3, le=MAX_NODES)] = MAX_NODES
) -> tuple[Individual]:
    """Rewrite the tree as a weighted sum of at most `nodes` nodes that plays almost the same.

    Its terms are simplified. Those that matter least for their size are removed, and least squares
    fits the others' weights again. With `nodes` below the run's `max_nodes`, a full tree can still
    exchange its weakest term for a new one. A tree that no such sum imitates stays as it is. The
    language needs constants that can change.
    """
    tree.rewrite(pruned(tree, tree.space.language, min(nodes, tree.space.max_nodes)))
    return (tree,)
