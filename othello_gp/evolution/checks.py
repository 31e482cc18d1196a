"""Checks on what users' functions return, before it reaches compiled code."""

import functools
from collections.abc import Callable
from typing import Any

from deap.base import Toolbox

from evoplay.errors import EvoplayError, OperatorError, quoted
from evoplay.plugins import is_built_in
from evoplay.toolboxes import name_of
from othello_gp.evolution.individual import Individual, TreeSpace

Operator = Callable[..., tuple[Individual, ...]]


def checked_tree(tree: Any, space: TreeSpace, what: str) -> Individual:
    """Any list of nodes as an individual, if it is a whole, well-typed tree of the language."""
    if not isinstance(tree, list):
        raise OperatorError(f"{what} is not a tree: {quoted(tree)}")
    try:
        space.language.check(tree)
    except EvoplayError as error:
        raise OperatorError(f"{what} is not a valid tree: {error}") from None
    return tree if isinstance(tree, Individual) else Individual(tree, space)


def guarded(operator: Callable[..., Any], alias: str) -> Operator:
    """The operator, such that a child over the size limits is replaced by its parent."""
    if is_built_in(operator):
        return operator
    source = f"{alias} ({name_of(operator)})"

    def call(*trees: Individual) -> tuple[Individual, ...]:
        parents = [tree.clone() for tree in trees]
        children = operator(*trees)
        if not isinstance(children, tuple | list) or len(children) != len(trees):
            wanted = "a pair of trees" if len(trees) == 2 else "a tuple of one tree, `(tree,)`"
            raise OperatorError(f"{source} should return {wanted}, not {quoted(children)}")
        return tuple(map(functools.partial(_adopted, source=source), children, parents))

    return call


def _adopted(child: Any, parent: Individual, source: str) -> Individual:
    space = parent.space
    if isinstance(child, list) and len(child) > space.max_nodes:
        return parent
    # A copy, because an operator may return one object as both children.
    tree = checked_tree(child, space, f"what {source} returned").clone()
    if tree.memory is None:
        tree.memory = parent.memory
    return tree if space.holds(tree) else parent


def checked_population(trees: Any, toolbox: Toolbox, alias: str) -> list[Individual]:
    """What the toolbox's `population` or `breed` returned, as individuals of their own."""
    registered = getattr(toolbox, alias)
    if is_built_in(registered):
        return trees  # type: ignore[no-any-return]
    return checked_trees(trees, toolbox.space, f"{alias} ({name_of(registered)})")


def checked_trees(trees: Any, space: TreeSpace, source: str) -> list[Individual]:
    if not isinstance(trees, list | tuple) or not trees:
        raise OperatorError(f"{source} should return a list of trees, not {quoted(trees)}")
    checked = []
    for each in trees:
        tree = checked_tree(each, space, f"one of those that {source} returned")
        if not space.holds(tree):
            raise OperatorError(f"{source} returned a tree that breaks the setup's size limits")
        # A copy, because the list may hold a parent, or one object twice.
        checked.append(twin := tree.clone())
        twin.parent_cost = tree.parent_cost
    return checked
