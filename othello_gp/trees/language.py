"""A language: the typed nodes that trees are made of."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from deap import gp

from evoplay.errors import EvoplayError, quoted
from othello_gp.engine.program import Op, Program, op_of, operand_of
from othello_gp.errors import ExpressionError
from othello_gp.rules.squares import Color
from othello_gp.trees.nodes import Node
from othello_gp.trees.notation import meanings, parse
from othello_gp.trees.operators import truth_terminals
from othello_gp.trees.parts import Whole, counts_of
from othello_gp.trees.pset import PrimitiveSet
from othello_gp.trees.tree import Tree


class Language:
    """The typed words that trees are made of. `make_language` makes one.

    Attributes:
        name: Such as `classic` or `rich`.
        color: The side that its trees are written for. Each plays the other side too.
        phases: How many trees an individual has for the parts of the game.
        adfs: How many automatically defined functions it has besides.
        root: The type of a whole individual.
        score: The type of one tree's value. With one phase and no ADF, it is `root`.
        nodes: Every function and terminal.
    """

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
        self.truths = truth_terminals(self.least_depth)
        """`true` and `false`, which only DEAP's generators need, and only they draw."""
        top = self.functions[root][0] if root is Whole else None
        self.score = top.args[0] if top else root
        self.phases, self.adfs = counts_of([top]) if top else (1, 0)
        self._python = {operand_of(node.packed): node.part for node in self.nodes if node.part}

    @functools.cached_property
    def pset(self) -> gp.PrimitiveSetTyped:
        """The language for DEAP's own generators and mutations."""
        return PrimitiveSet(self)

    def parse(self, text: str) -> Tree:
        """Read a tree.

        Args:
            text: Prefix notation, such as `+ black 10`.

        Returns:
            The tree. Text that is no well-typed tree of the language raises `ExpressionError`.
        """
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
        packed = (tree if isinstance(tree, Tree) else Tree(tree)).key()
        return Program(packed, self.color == "white", self._python)

    def exchange_colors(self, tree: Iterable[Node]) -> Tree:
        """The tree with the roles of Black and White exchanged, if the language has such a tree."""
        return self.parse(" ".join(map(_for_the_other_color, tree)))

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "pset"}

    def __repr__(self) -> str:
        return f"<Language {self.name} for {self.color}>"


def _for_the_other_color(node: Node) -> str:
    # Not by its label: a user's terminal may be named `white_threat`.
    if (op := op_of(node.packed)) == Op.CELL:
        return f"- 0 {node.label}"
    if op in (Op.COUNT_BLACK, Op.COUNT_WHITE):
        color, mark, region = node.label.partition("_")
        return ("white" if color == "black" else "black") + mark + region
    return node.label


def _least_depths(nodes: Sequence[Node]) -> dict[type, int]:
    """The depth of the shallowest tree of each type that has one."""
    depths: dict[type, int] = {}
    for depth in range(1, len(nodes) + 1):
        reached = [node.ret for node in nodes if set(node.args) <= depths.keys()]
        if depths.keys() >= set(reached):
            break
        depths = depths | {kind: depth for kind in reached if kind not in depths}
    return depths
