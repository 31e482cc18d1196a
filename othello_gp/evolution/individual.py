"""A tree with a fitness, and the space of trees that it belongs to."""

import copy
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from evoplay.costs import Costs
from othello_gp.engine.program import Floats
from othello_gp.evolution.memory import Memory, blank
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import Tree, depths_of


class Fitness(base.Fitness):  # type: ignore[misc]
    """A number for each objective. Lower is better."""

    __slots__ = ("cases", "wvalues")

    def __init__(self, values: Sequence[float] = ()) -> None:
        self.wvalues: tuple[float, ...] = ()
        self.cases: Costs | None = None
        if values:
            self.values = values

    @property
    def weights(self) -> tuple[float, ...]:
        return (-1.0,) * (len(self.wvalues) or 1)

    @property
    def values(self) -> tuple[float, ...]:
        return tuple([-each for each in self.wvalues])

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        self.wvalues, self.cases = tuple([-1.0 * each for each in values]), None

    @values.deleter
    def values(self) -> None:
        self.wvalues, self.cases = (), None


@dataclass(frozen=True)
class TreeSpace:
    """The trees that a run may hold. A lone terminal has depth 1."""

    language: Language
    max_depth: int
    max_nodes: int
    objectives: int = 1
    main_objective: int = 0
    """Which of the objectives is a tree's `cost`."""

    @functools.cached_property
    def first_place(self) -> int:
        """Where operators may begin. The node that joins several trees is not theirs to change."""
        return int(self.language.root is not self.language.score)

    @functools.cached_property
    def type_numbers(self) -> dict[type, int]:
        return {kind: number for number, kind in enumerate(self.language.least_depth)}

    def outline(self, nodes: Iterable[Node]) -> bytes:
        """A byte for each node: twice the number of its type, plus 1 if it is a function."""
        numbers = self.type_numbers
        return bytes([2 * numbers[node.ret] + (node.arity > 0) for node in nodes])

    def holds(self, tree: Sequence[Node]) -> bool:
        if len(tree) > self.max_nodes:
            return False
        return len(tree) <= self.max_depth or max(depths_of(tree)) <= self.max_depth


class Individual(Tree):
    """A member of a population: a DEAP tree with a `fitness`, whose values are costs.

    Args:
        nodes: The tree in prefix order, such as `toolbox.language.parse("+ black 10")`.
        space: Its language and size limits: `toolbox.space`.
    """

    __slots__ = ("fitness", "leads", "memory", "parent_cost", "space")

    def __init__(self, nodes: Iterable[Node], space: TreeSpace) -> None:
        list.__init__(self, nodes)
        self.space, self.fitness = space, Fitness()
        self.parent_cost: float | None = None
        """The cost of its better parent. None for a random or merely copied tree."""
        self.memory: Memory | None = None
        """For picky crossover."""
        self.leads: Any = None
        """For directed crossover, by game: its lead at the start and after each phase."""

    @property
    def cost(self) -> float:
        """The fitness as a plain number. Of several objectives, the first that plays games."""
        return -self.fitness.wvalues[self.space.main_objective]

    @cost.setter
    def cost(self, value: float) -> None:
        self.fitness.values = (value,)

    @property
    def cases(self) -> Costs | None:
        """Its cost in each game, if all its generation played the same games."""
        return self.fitness.cases

    @cases.setter
    def cases(self, costs: Costs | None) -> None:
        self.fitness.cases = costs

    @property
    def ranges(self) -> Floats:
        """What each node remembers."""
        return self.memory.ranges_for(self) if self.memory else blank(len(self))

    @ranges.setter
    def ranges(self, ranges: Floats) -> None:
        self.memory = Memory(self[:], ranges)

    def cut(self, span: slice) -> "Individual":
        """A copy of a subtree, with its memory."""
        branch = Individual(self[span], self.space)
        if self.memory:
            branch.ranges = self.ranges[span]
        return branch

    def graft(self, span: slice, *pieces: Sequence[Node]) -> None:
        """Put the pieces in place of some nodes, unless that breaks the limits.

        A piece from `cut` brings its memory along.
        """
        nodes = [node for piece in pieces for node in piece]
        grown = self[: span.start] + nodes + self[span.stop :]
        if not self.space.holds(grown):
            return
        if self.memory:
            own = self.ranges
            new = [
                each.ranges if isinstance(each, Individual) else blank(len(each)) for each in pieces
            ]
            self.memory = Memory(grown, np.concatenate([own[: span.start], *new, own[span.stop :]]))
        list.__setitem__(self, span, nodes)

    def rewrite(self, nodes: Sequence[Node]) -> None:
        """Become another tree, unless that is empty or breaks the limits."""
        if nodes and self.space.holds(nodes):
            list.__setitem__(self, slice(None), nodes)

    def with_nodes(self, nodes: Iterable[Node]) -> "Individual":
        """A new tree of the same shape, whose nodes take over the memory of those they replace."""
        twin = Individual(nodes, self.space)
        if self.memory:
            twin.ranges = self.ranges
        return twin

    def clone(self) -> "Individual":
        """A copy with the same fitness, and its own copies of the attributes that you added."""
        twin = list.__new__(type(self))  # A subclass may take other arguments.
        Individual.__init__(twin, self, self.space)
        twin.fitness.wvalues, twin.fitness.cases = self.fitness.wvalues, self.fitness.cases
        twin.memory, twin.leads = self.memory, self.leads
        if self.__dict__:  # What a user has added.
            twin.__dict__.update(copy.deepcopy(self.__dict__))
        return twin

    def __deepcopy__(self, memo: Any) -> "Individual":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        ours = {name: getattr(self, name) for name in Individual.__slots__}
        return Individual, (list(self), self.space), (self.__dict__, ours)


def cost_of(individual: Individual) -> float:
    """A key for sorting, best first."""
    return individual.cost


def distinct(trees: Iterable[Individual]) -> list[Individual]:
    """The first of each set of equal trees, in order."""
    firsts: dict[bytes, Individual] = {}
    for tree in trees:
        firsts.setdefault(tree.key(), tree)
    return list(firsts.values())
