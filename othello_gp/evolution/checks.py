"""Checks on what users' functions return, before it reaches compiled code."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from evoplay.errors import EvoplayError, OperatorError, quoted
from evoplay.plugins import is_built_in
from evoplay.toolboxes import name_of
from othello_gp.evolution.individual import Individual, TreeSpace

Operator = Callable[..., tuple[Individual, ...]]


def checked_tree(tree: Any, space: TreeSpace, what: str) -> Individual:
    """Any list of nodes as an individual, if it is a whole, well-typed tree of the language."""
    if not isinstance(tree, list):
        raise OperatorError(f"{what} is not a tree: {quoted(tree)}")
    if isinstance(tree, Individual) and tree.is_checked and tree.space is space:
        return tree
    try:
        if isinstance(tree, Individual) and tree.space.language.color != space.language.color:
            tree = space.language.exchange_colors(tree)  # So that it stays the same player.
        space.language.check(tree)
    except EvoplayError as error:
        raise OperatorError(f"{what} is not a valid tree: {error}") from None
    checked = tree if isinstance(tree, Individual) else Individual(tree, space)
    checked.is_checked = checked.space is space
    return checked


def guarded(function: Callable[..., Any], alias: str) -> Operator:
    """The operator, such that a child over the size limits is replaced by its parent."""
    if is_built_in(function):
        return function
    source = f"{alias} ({name_of(function)})"

    def call(*trees: Individual) -> tuple[Individual, ...]:
        parents = [tree.clone() for tree in trees]
        children = function(*trees)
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
    tree.space, tree.node_data = space, tree.node_data or parent.node_data
    return tree if space.holds(tree) else parent


def checked_trees(trees: Any, space: TreeSpace, source: str) -> list[Individual]:
    """As individuals of their own, since the list may hold a parent, or one object twice."""
    if not isinstance(trees, list | tuple) or not trees:
        raise OperatorError(f"{source} should return a list of trees, not {quoted(trees)}")
    checked = []
    for each in trees:
        tree = checked_tree(each, space, f"one of those that {source} returned")
        if not space.holds(tree):
            raise OperatorError(f"{source} returned a tree that breaks max_nodes or max_depth")
        checked.append(twin := tree.clone())
        twin.space, twin.parent_cost = space, tree.parent_cost
    return checked


def checked_breeding(
    breed: Callable[..., Any], parents: Sequence[Individual], count: int, source: str
) -> list[Individual]:
    """The `count` trees that a user's function breeds. It gets copies, which it may change."""
    trees = checked_trees(breed([tree.clone() for tree in parents]), parents[0].space, source)
    if not count <= len(trees) <= count + count % 2:  # Children come in pairs.
        raise OperatorError(f"{source} should return {count} trees, not {len(trees)}")
    return trees[:count]


def check_order(trees: Sequence[Individual], given: Sequence[Individual], source: str) -> None:
    """`given` is the copy of the list that a function had."""
    if len(given) != len(trees) or not all(map(operator.is_, trees, given)):
        raise OperatorError(
            f"{source} changed the list of trees that it was given, so it is not clear whose costs "
            "it returned; leave the list as it is, and return the costs in its order"
        )
