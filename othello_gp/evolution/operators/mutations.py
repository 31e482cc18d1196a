"""Typed mutations. Each changes its tree in place, within the limits, and returns `(tree,)`."""

import functools
import inspect
import random
from typing import Annotated, Any

from pydantic import Field

from evoplay.adapter import Operator
from evoplay.registry import Part
from evoplay.traits import declare
from othello_gp.evolution.checks import children_of
from othello_gp.evolution.choices import Depth
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.operators.growth import pick, ramped_nodes
from othello_gp.evolution.operators.terms import (
    add_new_term,
    drop_term,
    terms_of,
    unweighted,
)
from othello_gp.evolution.registries import MUTATIONS
from othello_gp.evolution.rules import one_tree
from othello_gp.trees.nodes import Node
from othello_gp.trees.pattern import Pattern
from othello_gp.trees.tree import arguments_of, span_of

Spread = Annotated[float, Field(gt=0, le=1e6)]

_USUAL_DEPTH = 4


@MUTATIONS.register("subtree")
def subtree_mutation(tree: Individual, *, depth: Depth = _USUAL_DEPTH) -> tuple[Individual]:
    """Replace a random subtree by a new one of up to `depth` levels."""
    at = pick(range(tree.space.first_place, len(tree)))
    tree.graft(span_of(tree, at), ramped_nodes(tree.space, tree[at].ret, (1, depth)))
    return (tree,)


@MUTATIONS.register("point")
def point_mutation(tree: Individual) -> tuple[Individual]:
    """Replace a random node by another with the same types, if the language has one."""
    at = pick(range(tree.space.first_place, len(tree)))
    old, language = tree[at], tree.space.language
    if old.arity:
        others = [each for each in language.functions[old.ret] if each.args == old.args]
    else:
        others = [each.draw() for each in language.terminals[old.ret]]
    if others := [each for each in others if each.label != old.label]:
        _replace_node(tree, at, pick(others))
    return (tree,)


@MUTATIONS.register("shrink")
def shrink_mutation(tree: Individual) -> tuple[Individual]:
    """Replace a random function by one of its arguments of the same type."""
    if places := [i for i, node in enumerate(tree) if node.ret in node.args]:
        at = pick(places)
        arguments = arguments_of(tree, at)
        kept = pick([span for span in arguments if tree[span.start].ret is tree[at].ret])
        tree.graft(span_of(tree, at), tree.cut(kept))
    return (tree,)


@MUTATIONS.register("insert")
def insert_mutation(tree: Individual, *, depth: Depth = 2) -> tuple[Individual]:
    """Make a random subtree an argument of a new function.

    Args:
        depth: The most levels of that function's other arguments, which are random.
    """
    at, space = pick(range(tree.space.first_place, len(tree))), tree.space
    kind, span = tree[at].ret, span_of(tree, at)
    if functions := [each for each in space.language.functions[kind] if kind in each.args]:
        function = pick(functions)
        place = pick([i for i, each in enumerate(function.args) if each is kind])
        before, after = (
            [node for each in kinds for node in ramped_nodes(space, each, (1, depth))]
            for kinds in (function.args[:place], function.args[place + 1 :])
        )
        tree.graft(span, [function, *before], tree.cut(span), after)
    return (tree,)


def _replace_node(tree: Individual, at: int, node: Node) -> None:
    tree.graft(slice(at, at + 1), [node])


@MUTATIONS.register("nudge")
def nudge_mutation(tree: Individual, *, relative: Spread = 0.5) -> tuple[Individual]:
    """Change one evolvable constant, or one pattern's weights, by about `relative` of its size."""
    if places := [i for i, node in enumerate(tree) if node.weights]:
        node = tree[at := pick(places)]
        _replace_node(
            tree,
            at,
            node.with_weights([random.gauss(each, relative * abs(each)) for each in node.weights]),
        )
    return (tree,)


@MUTATIONS.register("grow-pattern")
def grow_pattern_mutation(tree: Individual) -> tuple[Individual]:
    """Give one pattern another square, which makes no difference until it is tuned."""
    if places := [i for i, node in enumerate(tree) if isinstance(node, Pattern)]:
        _replace_node(tree, at := pick(places), tree[at].grown())
    return (tree,)


@MUTATIONS.register("add-term")
@declare(rules=[one_tree])
def add_term_mutation(
    tree: Individual, *, depth: Depth = 3, share: Spread = 0.3
) -> tuple[Individual]:
    """Add a random term to the tree's sum.

    Args:
        depth: The most levels of the term.
        share: The term is weighted to have about this share of the tree's influence.
    """
    space = tree.space
    add_new_term(tree, lambda: ramped_nodes(space, space.language.root, (1, depth)), share)
    return (tree,)


@MUTATIONS.register("copy-term")
@declare(rules=[one_tree])
def copy_term_mutation(tree: Individual, *, share: Spread = 0.3) -> tuple[Individual]:
    """Add a variant of one of the tree's terms to its sum, made by an insert or a point mutation.

    Args:
        share: The term is weighted to have about this share of the tree's influence.
    """

    def variant() -> Individual:
        term = Individual(unweighted(tree[pick(terms_of(tree))]), tree.space)
        return (insert_mutation(term) if random.random() < 0.5 else point_mutation(term))[0]

    add_new_term(tree, variant, share)
    return (tree,)


@MUTATIONS.register("drop-term")
@declare(rules=[one_tree])
def drop_term_mutation(tree: Individual) -> tuple[Individual]:
    """Take a random term out of the tree's sum."""
    drop_term(tree, pick(terms_of(tree)))
    return (tree,)


_USUAL_MIXTURE: list[Any] = ["subtree", "point", "shrink"]


@MUTATIONS.register("mixture")
def mixed_mutation(
    tree: Individual,
    toolbox: Any = None,
    *,
    of: Annotated[list[Annotated[Part, MUTATIONS]], Field(min_length=1)] = _USUAL_MIXTURE,
) -> tuple[Individual]:
    """One of several mutations, with equal chances.

    Args:
        of: The mutations. Name one twice to double its chance.
    """
    part = MUTATIONS.part(pick(of))
    mutation = part.bound(toolbox=toolbox, **for_deap(part, tree.space))
    return (children_of(Operator(mutation, "the mutation"), tree)[0],)


def for_deap(mutation: Part, space: TreeSpace) -> dict[str, Any]:
    """The parameters that DEAP's own mutations need."""
    wanted = inspect.signature(mutation.function).parameters
    pset = {"pset": space.language.pset} if "pset" in wanted else {}
    return pset | {"expr": functools.partial(_expr, space=space)}


def _expr(pset: Any, type_: type, *, space: TreeSpace) -> list[Node]:
    return ramped_nodes(space, type_, (1, _USUAL_DEPTH))
