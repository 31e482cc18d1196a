"""Random well-typed trees: full, grown, and ramped half-and-half (Koza, 1992)."""

import functools
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from othello_gp.evolution.individual import TreeSpace
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node

Item = TypeVar("Item")


def pick(items: Sequence[Item]) -> Item:
    """Like `random.choice`, but quicker."""
    return items[int(random.random() * len(items))]


class _Gap(NamedTuple):
    """What may stand at a place in a growing tree."""

    terminals: Sequence[Node]
    functions: Sequence[tuple[Node, Sequence["_Gap"]]]
    """Each with the gaps of its arguments, the last first."""
    has_room: bool


@functools.lru_cache(maxsize=4096)
def _gap(language: Language, kind: type, depth: int) -> _Gap:
    """For a subtree of a type, of at most `depth` levels."""
    functions = []
    for function in language.functions.get(kind, ()):
        if all(language.least_depth[argument] < depth for argument in function.args):
            gaps = [_gap(language, argument, depth - 1) for argument in reversed(function.args)]
            functions.append((function, gaps))
    return _Gap(language.terminals[kind], functions, depth > 1)


def random_nodes(space: TreeSpace, kind: type, depth: int, *, full: bool) -> list[Node]:
    """A subtree of a type, at most `depth` deep if the type allows, and less if it gets too large.

    A full one takes a function wherever one fits. A grown one does so at its root, and below that
    takes a function or a terminal with equal chances.
    """
    least = space.language.least_depth[kind]
    depth = max(min(depth, space.max_depth), least)
    while (nodes := _attempt(space, kind, depth, full)) is None:
        depth = max(depth - 1, least)
    return nodes


def _attempt(space: TreeSpace, root: type, depth: int, full: bool) -> list[Node] | None:
    language, nodes = space.language, list[Node]()
    most = math.inf if depth == language.least_depth[root] else space.max_nodes
    pending, draw = [_gap(language, root, depth)], random.random
    while pending:
        terminals, functions, has_room = pending.pop()
        if has_room and (full or not nodes or not terminals or draw() < 0.5) and functions:
            function, gaps = functions[int(draw() * len(functions))]
            nodes.append(function)
            pending += gaps
        else:
            nodes.append(terminals[int(draw() * len(terminals))].draw())
        if len(nodes) > most:
            return None
    return nodes


def ramped_nodes(space: TreeSpace, kind: type, depths: tuple[int, int]) -> list[Node]:
    """A subtree of any of the depths, full or grown with equal chances."""
    depth = pick(range(depths[0], depths[1] + 1))
    return random_nodes(space, kind, depth, full=random.random() < 0.5)


def several_trees(space: TreeSpace, depths: tuple[int, int]) -> list[Node]:
    """A player of phases and ADFs. Its phases start alike, and evolution sets them apart.

    With unlike phases, one good random tree is wasted beside the bad ones.
    """
    (join,), phases = space.language.functions[space.language.root], space.language.phases
    room = replace(
        space, max_depth=space.max_depth - 1, max_nodes=(space.max_nodes - 1) // join.arity
    )
    phase, *bodies = (ramped_nodes(room, kind, depths) for kind in join.args[phases - 1 :])
    return [join, *phase * phases, *(node for body in bodies for node in body)]
