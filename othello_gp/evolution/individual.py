"""A tree with a fitness, and the space of trees that it belongs to."""

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from deap import base

from evoplay.costs import Costs
from othello_gp.engine.program import Op, pack
from othello_gp.evolution.branches import depths_of
from othello_gp.evolution.node_data import NodeData, Values, blank
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import Tree

Branch = tuple[Sequence[Node], bytes, bytes, Values]
"""A subtree on its way to another tree: its nodes, their depths, their key and their data.

The last two may be empty. Breeding splices all four, and so never walks a whole tree.
"""

_NODE_BYTES = len(pack(Op.CONSTANT))  # Of any node that has no table.
# For `bytes.translate`: the table at index n adds n to every depth. Negative indices subtract.
_SHIFTS = [bytes(range(n, 256)) + bytes(range(n)) for n in range(256)]
_DEEPER = [bytes(range(n + 1, 256)) for n in range(256)]


def branch_of(nodes: Sequence[Node], data: Values = ()) -> Branch:
    return nodes, _depth_bytes(nodes), b"", data


def _depth_bytes(nodes: Sequence[Node]) -> bytes:
    depths = depths_of(nodes)
    return bytes(depths if len(nodes) < 256 else [min(depth, 255) for depth in depths])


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
    main_objective: int = 0
    """Which of the objectives is a tree's `cost`."""

    @functools.cached_property
    def first_place(self) -> int:
        """Where operators may begin. The node that joins several trees is not theirs to change."""
        return int(self.language.root is not self.language.score)

    def holds(self, tree: "Individual") -> bool:
        return len(tree) <= self.max_nodes and max(tree.depths()) <= self.max_depth


class Individual(Tree):
    """A member of a population: a DEAP tree with a `fitness`, whose values are costs.

    Args:
        nodes: The tree in prefix order, such as `toolbox.language.parse("+ black 10")`.
        space: Its language and size limits: `toolbox.space`.
    """

    __slots__ = (
        "_depths",
        "_key",
        "fitness",
        "is_checked",
        "leads",
        "node_data",
        "parent_cost",
        "space",
    )

    def __init__(self, nodes: Iterable[Node], space: TreeSpace) -> None:
        list.__init__(self, nodes)
        self.space, self.fitness = space, Fitness()
        self.parent_cost: float | None = None
        """The cost of its better parent. None for a random or merely copied tree."""
        self.node_data: NodeData | None = None
        """What a method keeps on its nodes, if any does."""
        self.leads: Any = None
        """With the trait `needs_leads`, by game: its lead at the start and after each phase."""
        self.is_checked = False
        """It was found to be well typed, and only our own operators have changed it since."""
        self._depths = self._key = b""  # Until they are asked for.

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

    def depths(self) -> bytes:
        """Of each node, counting the root as 1."""
        if not self._depths:
            self._depths = _depth_bytes(self)
        return self._depths

    def key(self) -> bytes:
        """Equal for equal trees. It is what `Language.program` packs."""
        if not self._key:
            self._key = b"".join([node.packed for node in self])
        return self._key

    def span(self, at: int) -> slice:
        """Where the subtree at a position lies."""
        depths = self._depths or self.depths()
        return slice(at, len(depths) - len(depths[at + 1 :].lstrip(_DEEPER[depths[at]])))

    def parts(self) -> list[slice]:
        """Where its phases and then its ADFs lie, if it has several trees."""
        spans = [self.span(1)]
        while spans[-1].stop < len(self):
            spans.append(self.span(spans[-1].stop))
        return spans

    def cut(self, span: slice) -> Branch:
        """A copy of a subtree."""
        key = self._key
        is_even = len(key) == _NODE_BYTES * len(self)
        return (
            self[span],
            (self._depths or self.depths())[span],
            key[_NODE_BYTES * span.start : _NODE_BYTES * span.stop] if is_even else b"",
            self.node_data.values_for(self)[span] if self.node_data else (),
        )

    def graft(self, span: slice, branch: Branch) -> None:
        """Put a branch in place of a subtree, unless that breaks the limits."""
        nodes, moved, piece, data = branch
        start, stop, size, space = span.start, span.stop, len(self), self.space
        depths, key = self._depths or self.depths(), self._key
        shift = depths[start] - moved[0]
        if size - stop + start + len(nodes) > space.max_nodes:
            return
        if depths[start] + len(nodes) > space.max_depth and max(moved) + shift > space.max_depth:
            return
        kept = self.node_data.values_for(self) if self.node_data else ()
        list.__setitem__(self, span, nodes)
        self._depths = depths[:start] + moved.translate(_SHIFTS[shift]) + depths[stop:]
        if piece and len(key) == _NODE_BYTES * size:
            self._key = b"".join((key[: _NODE_BYTES * start], piece, key[_NODE_BYTES * stop :]))
        else:
            self._key = b""
        if self.node_data:
            values = kept[:start] + (data or blank(nodes)) + kept[stop:]
            self.node_data = type(self.node_data)(list(self), values)

    def rewrite(self, nodes: Sequence[Node]) -> None:
        """Become another tree, unless that is empty or breaks the limits."""
        if nodes:
            data = self.node_data.values_for(nodes) if self.node_data else ()
            self.graft(slice(0, len(self)), branch_of(nodes, data))

    def data_of(self, span: slice) -> Values:
        """What the nodes of a subtree take along when they move."""
        return self.node_data.values_for(self)[span] if self.node_data else ()

    def with_nodes(self, nodes: Iterable[Node]) -> "Individual":
        """A new tree of the same shape, whose nodes take over the data of those they replace."""
        twin = Individual(nodes, self.space)
        if self.node_data:
            twin.node_data = type(self.node_data)(list(twin), self.node_data.values_for(self))
        return twin

    def clone(self) -> "Individual":
        # Not by `__init__`: cloning is a large part of a run.
        twin, fitness = list.__new__(type(self)), object.__new__(Fitness)
        list.extend(twin, self)
        fitness.wvalues, fitness.cases = self.fitness.wvalues, self.fitness.cases
        twin.space, twin.fitness, twin.parent_cost = self.space, fitness, None
        twin.node_data, twin.leads = self.node_data, self.leads
        twin._depths, twin._key, twin.is_checked = self._depths, self._key, self.is_checked
        if self.__dict__:  # What a user has added.
            twin.__dict__.update(copy.deepcopy(self.__dict__))
        return twin

    def __deepcopy__(self, memo: Any) -> "Individual":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        ours = {name: getattr(self, name) for name in Individual.__slots__ if name[0] != "_"}
        return Individual, (list(self), self.space), (self.__dict__, ours)


def _forgetting(edit: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(edit)
    def method(tree: Individual, *arguments: Any, **options: Any) -> Any:
        try:
            return edit(tree, *arguments, **options)
        finally:
            tree._depths, tree._key, tree.is_checked = b"", b"", False

    return method


# Other people's operators edit a tree as a list, after which its depths and key are out of date.
for _name in (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__", "append", "clear", "extend"),
    *("insert", "pop", "remove", "reverse", "sort"),
):
    setattr(Individual, _name, _forgetting(getattr(Tree, _name)))


def cost_of(individual: Individual) -> float:
    """A key for sorting, best first."""
    return individual.cost


def distinct(trees: Iterable[Individual]) -> list[Individual]:
    """The first of each set of equal trees, in order."""
    firsts: dict[bytes, Individual] = {}
    for tree in trees:
        firsts.setdefault(tree.key(), tree)
    return list(firsts.values())
