"""Typed mutations. Each changes its tree in place, within the limits, and returns `(tree,)`."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from evoplay.registry import Part, Registry
from othello_gp.evolution.branches import Branch, span_of
from othello_gp.evolution.checks import guarded
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.memory import blank
from othello_gp.evolution.operators.growth import pick, ramped_nodes
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import MAX_DEPTH

MUTATIONS = Registry("mutation")

Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]

_USUAL_DEPTH = 4


@MUTATIONS.register("subtree")
def subtree_mutation(tree: Individual, *, depth: Depth = _USUAL_DEPTH) -> tuple[Individual]:
    """Replace a random subtree by a new one of up to `depth` levels."""
    at = pick(range(len(tree)))
    tree.graft(span_of(tree, at), Branch.of(ramped_nodes(tree.space, tree[at].ret, (1, depth))))
    return (tree,)


@MUTATIONS.register("point")
def point_mutation(tree: Individual) -> tuple[Individual]:
    """Replace a random node by another with the same types, if the language has one."""
    at = pick(range(len(tree)))
    old, language = tree[at], tree.space.language
    if old.arity:
        others = [each for each in language.functions[old.ret] if each.args == old.args]
    else:
        others = [each.draw() for each in language.terminals[old.ret]]
    if others := [each for each in others if each.label != old.label]:
        span = span_of(tree, at)
        branch = Branch.of([pick(others), *tree[span][1:]])
        memory = blank(branch.nodes[:1]) + tree.memory_of(span)[1:]
        tree.graft(span, branch, memory)
    return (tree,)


@MUTATIONS.register("shrink")
def shrink_mutation(tree: Individual) -> tuple[Individual]:
    """Replace a random function by one of its arguments of the same type."""
    if places := [i for i, node in enumerate(tree) if node.ret in node.args]:
        at = pick(places)
        kept = pick([span for span in _arguments(tree, at) if tree[span.start].ret is tree[at].ret])
        tree.graft(span_of(tree, at), tree.whole().cut(kept), tree.memory_of(kept))
    return (tree,)


def _arguments(tree: Individual, at: int) -> list[slice]:
    spans = [span_of(tree, at + 1)]
    while len(spans) < tree[at].arity:
        spans.append(span_of(tree, spans[-1].stop))
    return spans


_USUAL_MIXTURE = [MUTATIONS.part(name) for name in ("subtree", "point", "shrink")]


@MUTATIONS.register("mixture")
def mixed_mutation(
    tree: Individual,
    *,
    of: Annotated[list[Annotated[Part, MUTATIONS]], Field(min_length=1)] = _USUAL_MIXTURE,
) -> tuple[Individual]:
    """One of several mutations, with equal chances. Name one twice to double its chance."""
    (mutant,) = guarded(in_space(pick(of), tree.space), "mutate")(tree)
    return (mutant,)


def in_space(mutation: Part, space: TreeSpace) -> Callable[..., Any]:
    """The mutation with its options, and with the `pset` and `expr` that DEAP's own ones need."""

    def expr(pset: Any, type_: type) -> list[Node]:
        return ramped_nodes(space, type_, (1, _USUAL_DEPTH))

    parameters = inspect.signature(mutation.function).parameters
    offered = {"pset": space.language.pset, "expr": expr}
    needed = {key: value for key, value in offered.items() if key in parameters}
    return functools.partial(mutation.function, **{**needed, **mutation.options})
