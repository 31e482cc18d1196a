"""A tree seen as a sum of terms, which can come and go with little harm to the others."""

import random
from collections.abc import Callable, Sequence

from evoplay.errors import OperatorError
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.influence import influence
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import depths_of, span_of

_TRIES_FOR_A_TERM = 10


def terms_of(tree: Sequence[Node]) -> list[slice]:
    """Where the summands lie. A tree that is no sum is its only term."""
    spans, at = [], 0
    while at < len(tree):
        if tree[at].label == "+" and all(kind is tree[at].ret for kind in tree[at].args):
            at += 1
        else:
            spans.append(span := span_of(tree, at))
            at = span.stop
    return spans


def operation(language: Language, label: str) -> Node:
    """The function `+` or `*` of two whole trees."""
    for node in language.overloads.get(label, ()):
        if {node.ret, *node.args} == {language.root}:
            return node
    raise OperatorError(f"working with terms needs {label!r} among the primitives")


def sum_of(terms: Sequence[Sequence[Node]], language: Language) -> list[Node]:
    """The terms in order, in a sum that is as shallow as can be."""
    if len(terms) <= 1:
        return [node for term in terms for node in term]
    first, second = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    return [operation(language, "+"), *sum_of(first, language), *sum_of(second, language)]


def add_term(tree: Individual, term: Sequence[Node]) -> None:
    """Add to the shallowest term, which keeps a long sum from growing deep."""
    depths = depths_of(tree)
    span = min(terms_of(tree), key=lambda each: depths[each.start])
    tree.graft(span, [operation(tree.space.language, "+")], tree.cut(span), list(term))


def drop_term(tree: Individual, span: slice) -> None:
    """Put a term's sibling in place of their sum. A lone term stays."""
    if span.start:
        depths = depths_of(tree)
        whole = span_of(tree, max(i for i in range(span.start) if depths[i] < depths[span.start]))
        first = span.start == whole.start + 1
        kept = slice(span.stop, whole.stop) if first else slice(whole.start + 1, span.start)
        tree.graft(whole, tree.cut(kept))


def weighted(language: Language, term: Sequence[Node], weight: float) -> list[Node]:
    """The term times an evolvable constant."""
    constant = language.overloads["constant"][0].with_weights([weight])
    return [operation(language, "*"), constant, *term]


def unweighted(term: Sequence[Node]) -> Sequence[Node]:
    """The term without its leading constant."""
    return term[2:] if term[0].label == "*" and len(term[1].weights) == 1 else term


def add_new_term(tree: Individual, draw: Callable[[], Sequence[Node]], share: float) -> None:
    """Add a term that can sway a move, weighted to have about `share` of the tree's influence.

    It gets no weight if it has its own, as a pattern does, or if no constants can evolve.
    """
    language = tree.space.language
    for _ in range(_TRIES_FOR_A_TERM):
        if not (size := influence(term := draw(), language)):
            continue
        if any(len(each.weights) == 1 for each in language.families) and not term[0].weights:
            wanted = random.gauss(0, share) * (influence(tree, language) or 1)
            term = weighted(language, term, wanted / size)
        add_term(tree, term)
        return
