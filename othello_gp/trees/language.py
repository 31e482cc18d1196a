"""A language: the typed nodes that trees are made of."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from deap import gp

from evoplay.errors import EvoplayError, quoted
from othello_gp.engine.program import Program
from othello_gp.errors import ExpressionError
from othello_gp.rules.squares import Color
from othello_gp.trees.nodes import Node, python_key
from othello_gp.trees.notation import meanings, parse
from othello_gp.trees.tree import Tree


class Language:
    """`color` is the side that its trees are written for; each plays the other side too."""

    def __init__(self, name: str, color: Color, root: type, nodes: Sequence[Node]) -> None:
        self.name, self.color, self.root = name, color, root
        self.least_depth = _least_depths(nodes)
        if root not in self.least_depth:
            raise EvoplayError(f"these words make no whole tree that gives a {root.__name__}")
        self.nodes = [node for node in nodes if set(node.args) <= self.least_depth.keys()]
        self.functions: dict[type, list[Node]] = {kind: [] for kind in self.least_depth}
        self.terminals: dict[type, list[Node]] = {kind: [] for kind in self.least_depth}
        self.overloads: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            (self.functions if node.arity else self.terminals)[node.ret].append(node)
            self.overloads[node.label].append(node)
        self.families = [node for node in self.nodes if node.weights]
        """Terminals that stand for many: constants and patterns."""
        self._python = {python_key(node.part): node.part for node in self.nodes if node.part}

    @functools.cached_property
    def pset(self) -> gp.PrimitiveSetTyped:
        """The language for DEAP's own generators and mutations."""
        pset = gp.PrimitiveSetTyped(self.name, [], self.root)
        pset.primitives.update(self.functions)
        pset.terminals.update(self.terminals)
        pset.mapping.update({node.name: node for node in self.nodes})
        pset.prims_count = sum(map(len, self.functions.values()))
        pset.terms_count = len(self.nodes) - pset.prims_count
        return pset

    def parse(self, text: str) -> Tree:
        """Read prefix notation, or raise `ExpressionError`."""
        return parse(text, self)

    def check(self, tree: Sequence[object]) -> None:
        """Raise `ExpressionError` unless the nodes make one whole, well-typed tree of ours."""
        wanted = [self.root]
        for node in tree:
            if not isinstance(node, Node) or node not in meanings(node.label, self):
                raise ExpressionError(f"{quoted(node)} is not a node of the {self.name} language")
            if not wanted:
                raise ExpressionError(f"the tree is complete before its node {node}")
            if (kind := wanted.pop()) is not node.ret:
                raise ExpressionError(f"{node} stands where the tree needs a {kind.__name__}")
            wanted += reversed(node.args)
        if wanted:
            raise ExpressionError("the tree ends before its last argument")

    def program(self, tree: Iterable[Node]) -> Program:
        """A well-typed tree as the interpreter takes it."""
        packed = b"".join([node.packed for node in tree])
        return Program(packed, self.color == "white", self._python)

    def exchange_colors(self, tree: Iterable[Node]) -> Tree:
        """The tree with `black*` and `white*` exchanged, if the language has such a tree."""
        exchanged = {"black": "white", "white": "black"}
        words = (node.label.partition("_") for node in tree)
        return self.parse(" ".join(exchanged.get(a, a) + b + c for a, b, c in words))

    def __repr__(self) -> str:
        return f"<Language {self.name} for {self.color}>"


def _least_depths(nodes: Sequence[Node]) -> dict[type, int]:
    """The depth of the shallowest tree of each type that has one."""
    depths: dict[type, int] = {}
    for depth in range(1, len(nodes) + 1):
        reached = [node.ret for node in nodes if set(node.args) <= depths.keys()]
        if depths.keys() >= set(reached):
            break
        depths = depths | {kind: depth for kind in reached if kind not in depths}
    return depths
