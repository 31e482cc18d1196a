"""A forest does with flat arrays what lists of nodes do one by one."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import othello_gp
from othello_gp.evolution.forest import Forest
from tests.test_othello_gp.evolution.helpers import small_toolbox

TOOLBOXES = [
    small_toolbox(max_nodes=25, max_depth=5, language=each) for each in ("classic", "rich")
]


def some_trees(toolbox, seed, count=6):
    random.seed(seed)
    return toolbox.population(n=count)


@pytest.mark.parametrize("toolbox", TOOLBOXES)
@given(seed=st.integers(0, 2**32), rows=st.lists(st.integers(0, 11), max_size=8))
def test_joining_and_taking_keep_each_tree_whole(toolbox, seed, rows):
    trees = some_trees(toolbox, seed, 12)
    for number, tree in enumerate(trees):
        tree.cost, tree.age = number, [number]
    forest = Forest.of(trees[:5], toolbox.space) + Forest.of(trees[5:], toolbox.space)
    taken, expected = forest.take(rows), [trees[row] for row in rows]
    assert [(each, each.cost, each.age) for each in taken] == [(t, t.cost, t.age) for t in expected]
    assert taken.keys == [each.key() for each in expected]


@pytest.mark.parametrize("toolbox", TOOLBOXES)
@given(seed=st.integers(0, 2**32))
def test_a_splice_is_what_deap_does_within_the_limits(toolbox, seed):
    trees = some_trees(toolbox, seed)
    rows, donors = np.arange(6), np.arange(6)[::-1]
    cuts, gifts = (np.array([random.randrange(len(trees[i])) for i in at]) for at in (rows, donors))
    children = Forest.of(trees, toolbox.space).spliced(rows, cuts, donors, gifts)
    for tree, cut, donor, gift, child in zip(
        trees, cuts, trees[::-1], gifts, children, strict=True
    ):
        span = tree.searchSubtree(cut)
        nodes = tree[: span.start] + donor[donor.searchSubtree(gift)] + tree[span.stop :]
        fits = len(nodes) <= 25 and othello_gp.Tree(nodes).height + 1 <= 5
        assert child == (nodes if fits else tree)


def test_what_a_fitness_does_to_its_trees_is_kept():
    def lamarckian(trees, arena):
        for each in trees:
            each[0 : len(each)], each.seen = each.space.language.parse("black"), True
        return [1] * len(trees)

    record = next(othello_gp.evolve(small_toolbox(fitness=lamarckian)))
    assert {(str(each), each.seen, each.cost) for each in record.population} == {("black", True, 1)}
