"""Many trees as flat arrays, which is how a run holds, breeds and evaluates a generation.

A tree's `Individual` is made when somebody asks for it, and is then kept as its *member*. The
forest writes to its members before a user's function sees them, and reads them afterwards.
"""

import functools
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoplay.costs import Cases, Costs
from evoplay.jit import kernel
from othello_gp.engine.program import Floats, Ints
from othello_gp.evolution.checks import checked_trees
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.memory import blank, widened
from othello_gp.trees.nodes import Node

Objects = NDArray[np.object_]


def _distinct_objects(items: Sequence[Any]) -> tuple[list[Any], Ints]:
    """Each object once, and for each item its number among those."""
    identities = np.fromiter(map(id, items), np.uintp, len(items))
    _, firsts, numbers = np.unique(identities, return_index=True, return_inverse=True)
    return [items[first] for first in firsts.tolist()], numbers.astype(np.int64)


def objects(items: Collection[Any]) -> Objects:
    return np.fromiter(items, object, len(items))


class Vocabulary:
    """The distinct nodes of a forest. Its trees hold their numbers."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = objects(nodes)
        self.arities = np.array([node.arity for node in nodes], np.int64)
        self.packed = np.frombuffer(b"".join([node.packed for node in nodes]), np.int64)
        self.starts = _starts([len(node.packed) // 8 for node in nodes])
        """Where each node begins in `packed`, and where the last one ends."""


class Facts(NamedTuple):
    """What is known of each tree. The names are those of an `Individual`."""

    objectives: Cases
    """NaN before it is evaluated."""
    parent_cost: Costs
    cases: Objects
    leads: Objects
    members: Objects
    """Its `Individual`, or None if nobody has asked for that."""

    @classmethod
    def of(cls, trees: Sequence[Individual], count: int) -> "Facts":
        """`count` is the number of objectives."""
        values = [tree.fitness.wvalues for tree in trees]
        values = [each if len(each) == count else (np.nan,) * count for each in values]
        return cls(
            -np.fromiter(chain.from_iterable(values), np.float64).reshape(-1, count),
            np.array([tree.parent_cost for tree in trees], np.float64),
            objects([tree.fitness.cases for tree in trees]),
            objects([tree.leads for tree in trees]),
            objects(trees),
        )

    def take(self, rows: Any) -> "Facts":
        return Facts._make([column[rows] for column in self])


@dataclass(eq=False)
class Forest(Sequence[Individual]):
    space: TreeSpace
    vocabulary: Vocabulary
    nodes: Ints
    """The nodes of all the trees, end to end, as their numbers in the vocabulary."""
    starts: Ints
    """Where each tree begins in `nodes`, and where the last one ends."""
    facts: Facts
    ranges: Floats | None = None
    """Picky crossover's memory, with a row for each of `nodes`."""

    @classmethod
    def of(cls, trees: Sequence[Individual], space: TreeSpace) -> "Forest":
        """The forest that has these trees as its members."""
        if isinstance(trees, Forest):
            return trees
        nodes, numbers = _distinct_objects(list(chain.from_iterable(trees)))
        starts, facts = _starts(list(map(len, trees))), Facts.of(trees, space.objectives)
        remembers = any(tree.memory for tree in trees)
        ranges = np.concatenate([tree.ranges for tree in trees]) if remembers else None
        return cls(space, Vocabulary(nodes), numbers, starts, facts, ranges)

    @classmethod
    def copy_of(cls, trees: Sequence[Individual], space: TreeSpace) -> "Forest":
        return cls.of(trees, space)._with_own_members()

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, row: int) -> Individual: ...
    @overload
    def __getitem__(self, row: slice) -> "Forest": ...
    def __getitem__(self, row: int | slice) -> "Individual | Forest":
        rows = range(len(self))[row]
        if isinstance(rows, range):
            return self if rows == range(len(self)) else self.take(rows)
        (self.facts.members[rows],) = self.take([rows])
        return self.facts.members[rows]  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Individual]:
        members = self.facts.members
        if len(rows := np.flatnonzero(~members.astype(np.bool_))):
            new = self if len(rows) == len(self) else self.take(rows)
            new.facts.members[:] = objects([Individual(each, self.space) for each in new._lists()])
            members[rows] = new.write_members().facts.members
        return iter(list(members))

    def _lists(self) -> list[list[Node]]:
        nodes = self.vocabulary.nodes[self.nodes].tolist()
        return [nodes[start:end] for start, end in pairwise(self.starts.tolist())]

    def write_members(self) -> "Forest":
        rows = self.facts.members.nonzero()[0]
        facts = self.facts.take(rows)
        columns = (-facts.objectives).tolist(), *(column.tolist() for column in facts[1:])
        for values, parent_cost, cases, leads, tree in zip(*columns, strict=True):
            # NaN, which stands for no value, is not equal to itself.
            tree.fitness.wvalues = tuple(values) if values[0] == values[0] else ()
            tree.parent_cost = parent_cost if parent_cost == parent_cost else None
            tree.fitness.cases, tree.leads = cases, leads
        for row in () if self.ranges is None else rows.tolist():
            self.facts.members[row].ranges = self._ranges()[self.starts[row] : self.starts[row + 1]]
        return self

    def read_members(self, editor: object) -> None:
        """`editor` is named if it has left a member that is no valid tree."""
        if not len(rows := self.facts.members.nonzero()[0]):
            return
        trees = self.facts.members[rows].tolist()
        if trees == self.take(rows)._lists():
            for column, new in zip(self.facts, Facts.of(trees, self.space.objectives), strict=True):
                column[rows] = new
            return
        edited = self.with_rows(
            rows, Forest.of(checked_trees(trees, self.space, editor), self.space)
        )
        self.vocabulary, self.nodes, self.starts = edited.vocabulary, edited.nodes, edited.starts
        self.facts, self.ranges = edited.facts, edited.ranges
        self.__dict__.pop("keys", None)

    @contextmanager
    def as_individuals(self, user: object) -> Iterator[list[Individual]]:
        """For a function that takes a list. What it does to the trees is kept."""
        yield list(self.write_members())
        self.read_members(user)

    def _with_own_members(self) -> "Forest":
        """For new trees. Only those to which a user has added something need a member yet."""
        members = self.facts.members
        rows = members.nonzero()[0].tolist()
        added_to = [
            row for row in rows if vars(members[row]) or type(members[row]) is not Individual
        ]
        clones, members[:] = [members[row].clone() for row in added_to], None
        if clones:
            for clone, nodes in zip(clones, self.take(added_to)._lists(), strict=True):
                list.__setitem__(clone, slice(None), nodes)
            members[added_to] = objects(clones)
            self.write_members()
        return self

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def costs(self) -> Costs:
        """Each tree's `cost`."""
        return self.facts.objectives[:, self.space.main_objective]

    @functools.cached_property
    def keys(self) -> list[bytes]:
        """Each tree's `key()`."""
        words = self.vocabulary
        packed, starts = _packed(self.nodes, self.starts, words.packed, words.starts)
        whole = packed.tobytes()
        return [whole[start:end] for start, end in pairwise((8 * starts).tolist())]

    def outlines(self) -> list[bytes]:
        """What `space.outline` gives for each tree."""
        outline = np.frombuffer(self.space.outline(self.vocabulary.nodes.tolist()), np.uint8)
        whole = outline.take(self.nodes).tobytes()
        return [whole[start:end] for start, end in pairwise(self.starts.tolist())]

    def best_rows(self, count: int) -> list[int]:
        """Those of the `count` best distinct trees, the best first."""
        firsts: dict[bytes, int] = {}
        for row in np.argsort(self.costs, kind="stable").tolist() if count else ():
            firsts.setdefault(self.keys[row], row)
            if len(firsts) == count:
                break
        return list(firsts.values())

    def forget_fitness(self) -> None:
        self.facts.objectives[:], self.facts.cases[:] = np.nan, None

    def take(self, rows: ArrayLike) -> "Forest":
        """The same trees, with the same members."""
        rows = np.asarray(rows, np.int64)
        return self._assembled(
            rows, self.starts[rows, np.newaxis], self.starts[rows + 1, np.newaxis]
        )

    def copies(self, rows: ArrayLike | None = None) -> "Forest":
        """Trees that go on unchanged, and so are nobody's children."""
        copies = self.take(np.arange(len(self)) if rows is None else rows)
        copies.facts.parent_cost[:] = np.nan
        return copies._with_own_members()

    def spliced(self, rows: Ints, cuts: Ints, donors: Ints, donor_cuts: Ints) -> "Forest":
        """Each tree of `rows`, with its subtree at the cut replaced by that of its donor.

        One that would break the size limits stays as it was.
        """
        ends, depths, heights = _shape(self.nodes, self.vocabulary.arities)
        first, last = self.starts[rows], self.starts[rows + 1]
        old, new = first + cuts, self.starts[donors] + donor_cuts
        sizes = (last - first) - (ends[old] - old) + (ends[new] - new)
        fits = (sizes <= self.space.max_nodes) & (
            depths[old] + heights[new] <= self.space.max_depth
        )
        new = np.where(fits, new, old)
        starts, stops = [first, new, ends[old]], [old, ends[new], last]
        children = self._assembled(rows, np.column_stack(starts), np.column_stack(stops))
        return children._with_own_members()

    def _assembled(self, rows: Ints, starts: Ints, ends: Ints) -> "Forest":
        """New trees with the facts of `rows`. Each is made of a row of pieces of `nodes`."""
        places, bounds = _places(np.ascontiguousarray(starts), np.ascontiguousarray(ends))
        ranges = None if self.ranges is None else self.ranges.take(places, axis=0)
        nodes, facts = self.nodes.take(places), self.facts.take(rows)
        return Forest(self.space, self.vocabulary, nodes, bounds, facts, ranges)

    def __add__(self, other: "Forest") -> "Forest":
        if not (self and other):
            return self or other
        both, vocabulary = (self, other), self.vocabulary
        if other.vocabulary is vocabulary:
            nodes = np.concatenate([self.nodes, other.nodes])
        else:
            nodes = np.concatenate([self.nodes, other.nodes + len(vocabulary.nodes)])
            vocabulary, nodes = _in_use([*vocabulary.nodes, *other.vocabulary.nodes], nodes)
        starts = np.concatenate([self.starts[:-1], other.starts + len(self.nodes)])
        facts = Facts._make(map(np.concatenate, zip(self.facts, other.facts, strict=True)))
        ranges = None
        if any(each.ranges is not None for each in both):
            ranges = np.concatenate([each._ranges() for each in both])
        return Forest(self.space, vocabulary, nodes, starts, facts, ranges)

    def _ranges(self) -> Floats:
        return blank(len(self.nodes)) if self.ranges is None else self.ranges

    def remembering_costs(self) -> "Forest":
        """The same trees, whose nodes have taken their tree's cost into their memory."""
        return replace(self, ranges=widened(self._ranges(), self.costs.repeat(self.sizes)))

    def with_rows(self, rows: Ints, others: "Forest") -> "Forest":
        """With the others in place of these rows."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(others))
        return (self + others).take(order)


def keys_of(trees: Sequence[Individual]) -> list[bytes]:
    """From the individuals where all exist, since a user's fitness may be editing them."""
    if isinstance(trees, Forest) and np.count_nonzero(trees.facts.members) < len(trees):
        return trees.keys
    return [tree.key() for tree in trees]


def _starts(sizes: Sequence[int]) -> Ints:
    return np.cumsum([0, *sizes], dtype=np.int64)


def _in_use(nodes: list[Node], numbers: Ints) -> tuple[Vocabulary, Ints]:
    """Without this, a vocabulary would keep every constant that a run ever had."""
    used, new_numbers = np.flatnonzero(np.bincount(numbers)), np.zeros(len(nodes), np.int64)
    kept, new_numbers[used] = _distinct_objects([nodes[each] for each in used.tolist()])
    return Vocabulary(kept), new_numbers[numbers]


@kernel
def _places(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """All the numbers from each start to its end, and where those of each row begin."""
    bounds = np.zeros(len(starts) + 1, np.int64)
    for row in range(len(starts)):
        bounds[row + 1] = bounds[row]
        for piece in range(starts.shape[1]):
            bounds[row + 1] += ends[row, piece] - starts[row, piece]
    places, count = np.empty(bounds[-1], np.int64), 0
    for row in range(len(starts)):
        for piece in range(starts.shape[1]):
            for place in range(starts[row, piece], ends[row, piece]):
                places[np.uint64(count)] = place
                count += 1
    return places, bounds


@kernel
def _shape(nodes: Ints, arities: Ints) -> tuple[Ints, Ints, Ints]:
    """For each node: where its subtree ends, its depth, and the levels below it."""
    ends, depths, heights = np.zeros((3, len(nodes)), np.int64)
    for at in range(len(nodes) - 1, -1, -1):
        ends[at] = at + 1
        for _ in range(arities[nodes[at]]):
            heights[at] = max(heights[at], heights[ends[at]] + 1)
            depths[ends[at]] = ends[at] - at  # For now, how far back its parent stands.
            ends[at] = ends[ends[at]]
    for at in range(len(nodes)):
        depths[at] = depths[at - depths[at]] + 1
    return ends, depths, heights


@kernel
def _packed(nodes: Ints, starts: Ints, words: Ints, word_starts: Ints) -> tuple[Ints, Ints]:
    """The packed words of all the nodes, and where those of each tree begin."""
    total = 0
    for node in nodes:
        total += word_starts[node + 1] - word_starts[node]
    packed, bounds, count = np.empty(total, np.int64), np.zeros(len(starts), np.int64), 0
    for tree in range(len(starts) - 1):
        for node in nodes[starts[tree] : starts[tree + 1]]:
            for word in range(word_starts[node], word_starts[node + 1]):
                packed[np.uint64(count)] = words[np.uint64(word)]
                count += 1
        bounds[tree + 1] = count
    return packed, bounds
