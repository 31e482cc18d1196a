"""A tree with a fitness, and the space of trees that it belongs to."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from deap import base

from othello_gp.evolution.branches import Branch
from othello_gp.evolution.memory import Memory, aligned, blank, widened
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import Tree

_ATTRIBUTES = frozenset(["space", "fitness", "parent_cost", "memory", "_whole"])


class Fitness(base.Fitness):  # type: ignore[misc]
    """One number. Lower is better."""

    weights = (-1.0,)

    def __init__(self, values: tuple[float, ...] = ()) -> None:
        # DEAP's own checks the weights again each time, which is most of the cost of a clone.
        if values:
            self.values = values


@dataclass(frozen=True)
class TreeSpace:
    """The trees that a run may hold. A lone terminal has depth 1."""

    language: Language
    max_depth: int
    max_nodes: int

    def holds(self, tree: "Individual") -> bool:
        return len(tree) <= self.max_nodes and max(tree.whole().depths) <= self.max_depth


class Individual(Tree):
    """A member of a population. Operators reach the language and the limits through `space`."""

    parent_cost: float | None = None
    """The fitness of its better parent. None for a random or merely copied tree."""
    memory: Memory | None = None
    """What its nodes remember for picky crossover. None if they need not."""
    _whole: Branch | None = None

    def __init__(self, nodes: Iterable[Node], space: TreeSpace) -> None:
        list.__init__(self, nodes)
        self.space, self.fitness = space, Fitness()

    @property
    def cost(self) -> float:
        """The fitness, as a plain number."""
        return -self.fitness.wvalues[0]  # type: ignore[no-any-return]

    @cost.setter
    def cost(self, value: float) -> None:
        self.fitness.wvalues = (-value,)

    def whole(self) -> Branch:
        # Any operator may have changed the list. Comparing the same objects costs next to nothing.
        if self._whole is None or self._whole.nodes != self:
            self._whole = Branch.of(self)
        return self._whole

    def key(self) -> bytes:
        """Equal for equal trees. It is what `Language.program` packs, but kept up to date."""
        return b"".join(self.whole().packed)

    def graft(self, span: slice, branch: Branch, memory: Memory = ()) -> None:
        """Put a branch and its memory in place of a subtree, unless that breaks the limits."""
        whole, space = self.whole(), self.space
        size = len(self) - (span.stop - span.start) + len(branch.nodes)
        depth = whole.depths[span.start] + max(branch.depths) - branch.depths[0]
        if size > space.max_nodes or depth > space.max_depth:
            return
        if self.memory is not None:
            kept, memory = aligned(self.memory, self), memory or blank(branch.nodes)
            self.memory = kept[: span.start] + memory + kept[span.stop :]
        list.__setitem__(self, span, branch.nodes)
        self._whole = whole.spliced(span, branch)

    def rewrite(self, nodes: Sequence[Node]) -> None:
        """Become another tree, unless that is empty or breaks the limits."""
        if nodes:
            memory = () if self.memory is None else aligned(self.memory, nodes)
            self.graft(slice(0, len(self)), Branch.of(nodes), memory)

    def memory_of(self, span: slice) -> Memory:
        """What the nodes of a subtree take along when they move."""
        return () if self.memory is None else aligned(self.memory, self)[span]

    def remember_fitness(self) -> Memory:
        """Let each node's range take in the tree's fitness, if it has one."""
        memory = aligned(self.memory or (), self)
        self.memory = widened(memory, self.cost) if self.fitness.valid else memory
        return self.memory

    def with_nodes(self, nodes: Iterable[Node]) -> "Individual":
        """A new tree of the same shape, whose nodes take over the memory of those they replace."""
        twin = Individual(nodes, self.space)
        if self.memory is not None:
            pairs = zip(aligned(self.memory, self), twin, strict=True)
            twin.memory = tuple(each._replace(node=node) for each, node in pairs)
        return twin

    def clone(self) -> "Individual":
        twin = type(self)(self, self.space)
        twin.fitness.wvalues = self.fitness.wvalues
        twin.memory, twin._whole = self.memory, self._whole
        if not _ATTRIBUTES.issuperset(attributes := vars(self)):  # A user has added some.
            for name in attributes.keys() - _ATTRIBUTES:
                setattr(twin, name, copy.deepcopy(attributes[name]))
        return twin

    def __deepcopy__(self, memo: Any) -> "Individual":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return Individual, (list(self), self.space), self.__dict__


def cost_of(individual: Individual) -> float:
    """A key for sorting, best first."""
    return individual.cost


def distinct(trees: Iterable[Individual]) -> list[Individual]:
    """The first of each set of equal trees, in order."""
    firsts: dict[bytes, Individual] = {}
    for tree in trees:
        firsts.setdefault(tree.key(), tree)
    return list(firsts.values())
