"""A forest does with flat arrays what lists of nodes do one by one."""

import random

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st

import othello_gp
from othello_gp.evolution.forest import Forest
from tests.test_othello_gp.evolution.helpers import small_toolbox, story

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


def test_what_is_done_to_a_records_trees_is_kept():
    ages = []
    for record in othello_gp.evolve(small_toolbox()):
        for each in record.population:
            each.age = getattr(each, "age", 0) + 1
        front = record.front
        record.population.sort(key=len)
        assert record.front == front
        ages.append(record.best.age)
    assert ages == [1, 2, 3, 4]


def test_trees_that_a_fitness_keeps_get_their_fitness_and_their_attributes_from_every_race():
    kept = []

    def counting(trees, arena):
        kept.extend(trees)
        for each in trees:
            each.games = getattr(each, "games", 0) + arena.games
        return arena.play(trees).opponent_discs

    record = next(othello_gp.evolve(small_toolbox(fitness=counting, evaluation="racing")))
    assert {each.games for each in record.population} == {2, 6, 14}
    assert min(each.cost for each in kept) == record.best_fitness


def test_a_fitness_that_compares_the_trees_sees_them_all_inside_a_decorated_evaluate():
    def rank(trees, arena):
        return arena.play(trees).opponent_discs.sum(axis=1).argsort().argsort()

    toolbox = small_toolbox(fitness=rank)
    expected = story(toolbox)
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda each: True, 1000))
    assert story(toolbox) == expected


def test_survivors_of_a_users_breeding_are_no_children():
    def second_half(population, count, toolbox):
        if toolbox.context.generation > 1:
            return population[:count]
        return othello_gp.BREEDINGS["standard"](population=population, count=count, toolbox=toolbox)

    _, bred, copied, _ = othello_gp.evolve(small_toolbox(breeding=second_half))
    assert np.isnan(copied.better)
    assert bred.better >= 0


def test_self_play_is_against_the_trees_as_the_fitness_has_edited_them():
    def lamarckian(trees, arena):
        arena.play(trees)
        for each in trees:
            each[0 : len(each)] = each.space.language.parse("black")
        return arena.play(trees).opponent_discs

    record = next(othello_gp.evolve(small_toolbox(fitness=lamarckian, opponent="population")))
    discs = othello_gp.play_game("black", "black").discs[1]
    assert {each.cost for each in record.population} == {2 * discs}


def test_editing_the_cases_of_a_runs_population_changes_no_record():
    run = othello_gp.Evolution(small_toolbox(selection="lexicase"))
    first = run.step().population[0]
    before = first.cases.tolist()
    run.population[0].cases += 1
    assert first.cases.tolist() == before


def test_a_users_selection_may_choose_among_trees_of_several_classes():
    class Marked(othello_gp.Individual):
        pass

    toolbox = small_toolbox(selection=lambda trees, k: tools.selTournament(trees, k, 2))
    run, trees = othello_gp.Evolution(toolbox), toolbox.population(n=20)
    run.population = [Marked(trees[0], toolbox.space), *trees[1:]]
    assert len(list(run)) == 4
