"""Checks on what users' functions return, before it reaches compiled code."""

from typing import Any

from evoplay.adapter import Operator
from evoplay.errors import EvoplayError, OperatorError, quoted
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.players.player import written_for


def checked_tree(tree: Any, space: TreeSpace, what: str) -> Individual:
    """Any list of nodes as an individual, if it is a whole, well-typed tree of the language."""
    if not isinstance(tree, list):
        raise OperatorError(f"{what} is not a tree: {quoted(tree)}")
    try:
        space.language.check(tree := written_for(space.language, tree))
    except EvoplayError as error:
        raise OperatorError(f"{what} is not a valid tree: {error}") from None
    return tree if isinstance(tree, Individual) else Individual(tree, space)


def checked_trees(trees: Any, space: TreeSpace, source: object) -> list[Individual]:
    """What a function returned, if those are trees within the size limits."""
    if not isinstance(trees, list | tuple) or not trees:
        raise OperatorError(f"{source} should return a list of trees, not {quoted(trees)}")
    what = f"one of those that {source} returned"
    checked = [checked_tree(each, space, what) for each in trees]
    if not all(map(space.holds, checked)):
        raise OperatorError(f"{source} returned a tree that breaks max_nodes or max_depth")
    return checked


def children_of(operator: Operator, *parents: Individual) -> list[Individual]:
    """Call a crossover, a mutation or a repair. A child over the size limits becomes its parent."""
    if operator.is_built_in:
        return list(operator.function(*parents))
    # It gets clones, because the parents must stay whole to replace a child that is too large.
    children, what = operator.children(*map(Individual.clone, parents)), f"what {operator} returned"
    return [_child(*family, what) for family in zip(children, parents, strict=True)]


def _child(child: Any, parent: Individual, what: str) -> Individual:
    space = parent.space
    if isinstance(child, list) and len(child) > space.max_nodes:
        return parent
    tree = checked_tree(child, space, what)
    tree.space, tree.memory = space, tree.memory or parent.memory
    return tree if space.holds(tree) else parent
