"""A tree with a fitness, and the space of trees that it belongs to."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from deap import base

from evoplay.costs import Costs
from othello_gp.evolution.branches import Branch
from othello_gp.evolution.node_data import NodeData, Values, blank
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import Tree

_OURS = frozenset(["space", "fitness", "parent_cost", "node_data", "leads", "_whole"])


class Fitness(base.Fitness):  # type: ignore[misc]
    """A number for each objective. Lower is better."""

    cases: Costs | None = None

    def __init__(self, values: Sequence[float] = ()) -> None:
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
    main_objective: int = 0
    """Which of the objectives is a tree's `cost`."""

    def holds(self, tree: "Individual") -> bool:
        return len(tree) <= self.max_nodes and max(tree.whole().depths) <= self.max_depth


class Individual(Tree):
    """A member of a population: a DEAP tree with a `fitness`, whose values are costs.

    Args:
        nodes: The tree in prefix order, such as `toolbox.language.parse("+ black 10")`.
        space: Its language and size limits: `toolbox.space`.
    """

    parent_cost: float | None = None
    """The cost of its better parent. None for a random or merely copied tree."""
    node_data: NodeData | None = None
    """What a method keeps on its nodes, if any does."""
    leads: Any = None
    """By game and phase: its lead in discs at the end. Only for operators with `needs_leads`."""
    _whole: Branch | None = None

    def __init__(self, nodes: Iterable[Node], space: TreeSpace) -> None:
        list.__init__(self, nodes)
        self.space, self.fitness = space, Fitness()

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
    def memory(self) -> Values | None:
        """A view of `node_data`, with an entry for each node."""
        return self.node_data.view(self) if self.node_data else None

    def whole(self) -> Branch:
        # Any operator may have changed the list. Comparing the same objects costs next to nothing.
        if self._whole is None or self._whole.nodes != self:
            self._whole = Branch.of(self)
        return self._whole

    def key(self) -> bytes:
        """Equal for equal trees. It is what `Language.program` packs, but kept up to date."""
        return b"".join(self.whole().packed)

    def graft(self, span: slice, branch: Branch, data: Values = ()) -> None:
        """Put a branch and its nodes' data in place of a subtree, unless that breaks the limits."""
        whole, space = self.whole(), self.space
        size = len(self) - (span.stop - span.start) + len(branch.nodes)
        depth = whole.depths[span.start] + max(branch.depths) - branch.depths[0]
        if size > space.max_nodes or depth > space.max_depth:
            return
        self._whole = whole.spliced(span, branch)
        if self.node_data:
            kept = self.node_data.values_for(self)
            values = kept[: span.start] + (data or blank(branch.nodes)) + kept[span.stop :]
            self.node_data = type(self.node_data)(self._whole.nodes, values)
        list.__setitem__(self, span, branch.nodes)

    def rewrite(self, nodes: Sequence[Node]) -> None:
        """Become another tree, unless that is empty or breaks the limits."""
        if nodes:
            data = self.node_data.values_for(nodes) if self.node_data else ()
            self.graft(slice(0, len(self)), Branch.of(nodes), data)

    def data_of(self, span: slice) -> Values:
        """What the nodes of a subtree take along when they move."""
        return self.node_data.values_for(self)[span] if self.node_data else ()

    def with_nodes(self, nodes: Iterable[Node]) -> "Individual":
        """A new tree of the same shape, whose nodes take over the data of those they replace."""
        twin = Individual(nodes, self.space)
        if self.node_data:
            twin.node_data = type(self.node_data)(list(twin), self.node_data.values_for(self))
        return twin

    def added_attributes(self) -> dict[str, Any]:
        """Those that a user has set on it."""
        return {name: value for name, value in vars(self).items() if name not in _OURS}

    def clone(self) -> "Individual":
        twin = type(self)(self, self.space)
        twin.fitness.wvalues, twin.fitness.cases = self.fitness.wvalues, self.fitness.cases
        twin.node_data, twin.leads, twin._whole = self.node_data, self.leads, self._whole
        if not _OURS.issuperset(vars(self)):
            twin.__dict__.update(copy.deepcopy(self.added_attributes()))
        return twin

    def __deepcopy__(self, memo: Any) -> "Individual":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return Individual, (list(self), self.space), vars(self) | {"_whole": None}


def cost_of(individual: Individual) -> float:
    """A key for sorting, best first."""
    return individual.cost


def distinct(trees: Iterable[Individual]) -> list[Individual]:
    """The first of each set of equal trees, in order."""
    firsts: dict[bytes, Individual] = {}
    for tree in trees:
        firsts.setdefault(tree.key(), tree)
    return list(firsts.values())
