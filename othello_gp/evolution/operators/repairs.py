"""Repairs: each takes a new tree, random or bred, before it is judged, and returns `(tree,)`."""

from evoplay.registry import Registry
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.preference import wrongness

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
