"""Worked examples, whose answers follow from the reports' descriptions."""

import random
from collections import Counter

import numpy as np
import pytest
from deap import gp

import othello_gp
from othello_gp.evolution.operators.growth import random_nodes
from othello_gp.evolution.preference import preferences
from othello_gp.trees.tree import depths_of
from tests.test_othello_gp.evolution.helpers import memory_of, outcomes, small_toolbox, tree


def remembering(toolbox, text, ranges, cost=None):
    individual = tree(toolbox, text, cost)
    individual.ranges = np.array([each or (np.inf, -np.inf) for each in ranges], float)
    return individual


def ranges_of(individual):
    return list(memory_of(individual))


def test_generation_0_is_ramped_and_has_no_duplicates():
    random.seed(0)
    trees = small_toolbox().population(n=500)
    assert len(set(map(str, trees))) == 500
    assert {each.height + 1 for each in trees} == {2, 3, 4, 5, 6}


def test_a_full_tree_has_all_its_leaves_at_the_bottom():
    toolbox = small_toolbox()
    nodes = random_nodes(toolbox.space, toolbox.language.root, 4, full=True)
    assert Counter(depths_of(nodes)) == {1: 1, 2: 2, 3: 4, 4: 8}


def test_a_language_with_too_few_trees_still_fills_the_population():
    assert len(small_toolbox(primitives=["black"]).population(n=10)) == 10


def test_deep_random_trees_stay_within_the_node_limit():
    trees = small_toolbox(initial_depth=(17, 17), max_nodes=30).population(n=20)
    assert max(map(len, trees)) <= 30


def test_subtree_crossover_can_swap_any_two_subtrees():
    toolbox = small_toolbox(crossover={"name": "subtree", "function_share": 0.5})
    assert outcomes(
        toolbox.mate, lambda: (tree(toolbox, "+ black 10"), tree(toolbox, "white"))
    ) == {
        ("white", "+ black 10"),
        ("+ white 10", "black"),
        ("+ black white", "10"),
    }


def test_subtree_crossover_cuts_at_a_function_nine_times_in_ten():
    toolbox = small_toolbox()
    random.seed(0)
    pairs = [toolbox.mate(tree(toolbox, "+ black 10"), tree(toolbox, "white")) for _ in range(2000)]
    assert sum(len(first) == 1 for first, _ in pairs) / 2000 == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("limit", [{"max_nodes": 3}, {"max_depth": 2}])
def test_a_child_over_the_limit_is_replaced_by_its_parent(limit):
    toolbox = small_toolbox(crossover={"name": "subtree", "function_share": 0.5}, **limit)
    found = outcomes(
        toolbox.mate, lambda: (tree(toolbox, "+ 10 10"), tree(toolbox, "* black black"))
    )
    assert found == {
        ("* black black", "+ 10 10"),
        ("black", "* black black"),
        ("+ 10 10", "10"),
        *((a, b) for a in ("+ black 10", "+ 10 black") for b in ("* 10 black", "* black 10")),
    }


def test_context_preserving_crossover_swaps_only_equal_coordinates():
    toolbox = small_toolbox(crossover="context-preserving")

    def parents():
        return tree(toolbox, "+ * black 10 white"), tree(toolbox, "- white_edges / 10 black_edges")

    assert outcomes(toolbox.mate, parents) == {
        ("+ white_edges white", "- * black 10 / 10 black_edges"),
        ("+ * black 10 / 10 black_edges", "- white_edges white"),
    }


def test_picky_crossover_swaps_the_best_node_for_the_worst_and_memory_moves_along():
    toolbox = small_toolbox(crossover="picky")
    first = remembering(toolbox, "+ black 10", [(50, 60), (10, 60), (40, 45)], cost=55)
    second = remembering(toolbox, "* white_edges white", [(30, 40), (30, 40), (5, 99)], cost=20)
    toolbox.mate(first, second)
    assert (str(first), str(second)) == ("+ white 10", "* white_edges black")
    assert ranges_of(first) == [(50, 60), (5, 99), (40, 55)]
    assert ranges_of(second) == [(20, 40), (20, 40), (10, 60)]


def test_picky_crossover_breaks_ties_at_random():
    toolbox = small_toolbox(crossover="picky")
    found = outcomes(
        toolbox.mate, lambda: (tree(toolbox, "+ black 10", 1), tree(toolbox, "white", 2))
    )
    assert len(found) == 3


def test_a_preference_bias_makes_picky_crossover_trade_the_wrong_colour_for_the_right():
    toolbox = small_toolbox(crossover={"name": "picky", "preference_bias": 1})

    def parents():
        return tree(toolbox, "+ white black", 1), tree(toolbox, "* black_edges white_edges", 2)

    assert outcomes(toolbox.mate, parents) == {("+ white white_edges", "* black_edges black")}


def test_nodes_remember_every_generation_even_without_a_crossover():
    toolbox = small_toolbox(crossover="picky", crossover_rate=0, population=1, generations=5)
    records = list(othello_gp.evolve(toolbox))
    costs = [record.best_fitness for record in records]
    assert set(ranges_of(records[-1].best)) == {(min(costs), max(costs))}
    assert min(costs) < max(costs)


LONG = "+ * black black_edges - white / white_edges black_corners"


@pytest.mark.parametrize(
    "mutation",
    [
        "subtree",
        "point",
        "shrink",
        gp.mutShrink,
        gp.mutInsert,
        gp.mutNodeReplacement,
        gp.mutUniform,
    ],
)
def test_memory_stays_with_its_nodes_through_any_mutation(mutation):
    toolbox = small_toolbox(mutation=mutation)
    random.seed(0)
    for _ in range(100):
        parent = remembering(toolbox, LONG, [(i, i) for i in range(9)])
        (mutant,) = toolbox.mutate(parent.clone())
        kept = [each for each in zip(mutant, memory_of(mutant), strict=True) if each[1]]
        assert kept == [
            each for each in zip(parent, memory_of(parent), strict=True) if each in kept
        ]
        if mutation in ("shrink", gp.mutShrink):
            assert len(kept) == len(mutant)
        if mutation == "point":
            assert len(kept) == 8


def test_a_new_node_starts_with_its_first_trees_fitness():
    for each in next(othello_gp.evolve(small_toolbox(crossover="picky"))).population:
        assert set(ranges_of(each)) == {(each.cost, each.cost)}


def test_point_mutation_changes_exactly_one_node():
    toolbox = small_toolbox(mutation="point", primitives=["+", "*", "black", "10"])
    found = outcomes(toolbox.mutate, lambda: [tree(toolbox, "+ black 10")])
    assert found == {("* black 10",), ("+ 10 10",), ("+ black black",)}


def test_shrink_mutation_replaces_a_function_by_an_argument():
    toolbox = small_toolbox(mutation="shrink")
    found = outcomes(toolbox.mutate, lambda: [tree(toolbox, "+ * black 10 white")])
    assert found == {("* black 10",), ("white",), ("+ black white",), ("+ 10 white",)}


def test_subtree_mutation_grows_up_to_its_depth():
    toolbox = small_toolbox(mutation={"name": "subtree", "depth": 3})
    found = outcomes(toolbox.mutate, lambda: [tree(toolbox, "black")])
    assert {tree(toolbox, text).height + 1 for (text,) in found} == {1, 2, 3}


@pytest.mark.parametrize(
    ("text", "preference"),
    [
        ("+ white white_edges", "white"),
        ("* black black_corners", "black"),
        ("- white white_edges", "white"),
        ("/ black black_edges", "black"),
        ("+ white black", "neutral"),
        ("* black white", "neutral"),
        ("- white black", "white"),
        ("/ black white", "black"),
        ("* 10 black", "black"),
        ("- + 10 10 white", "white"),
        ("+ black + white black", "neutral"),
        ("10", "constant"),
    ],
)
def test_preferences_follow_the_reports_table(text, preference):
    assert preferences(tree(small_toolbox(), text))[0].value == preference


def test_turning_round_exchanges_the_colours_of_wrong_trees_only():
    toolbox = small_toolbox(repair="turn-round")
    wrong = remembering(toolbox, "- white black_edges", [(1, 1), (2, 2), (3, 3)])
    (turned,) = toolbox.repair(wrong)
    assert str(turned) == "- black white_edges"
    assert ranges_of(turned) == [(1, 1), (2, 2), (3, 3)]
    for text in ("- black white", "+ white black"):
        assert str(toolbox.repair(tree(toolbox, text))[0]) == text


@pytest.mark.parametrize("settings", [{"repair": "turn-round"}, {"language": "preference"}])
def test_no_tree_of_a_run_favours_its_opponent(settings):
    records = othello_gp.evolve(small_toolbox(color="white", mutation_rate=0.5, **settings))
    found = {preferences(each)[0].value for record in records for each in record.population}
    assert "white" in found
    assert "black" not in found
