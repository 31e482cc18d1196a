import random

import numpy as np
import pytest

import othello_gp
from othello_gp.evolution.operators.influence import effects, influence, size_of
from othello_gp.evolution.operators.terms import terms_of
from othello_gp.evolution.operators.tuning import TUNINGS
from othello_gp.evolution.operators.weights import even_steps, weights_of, with_weights
from tests.test_othello_gp.evolution.helpers import outcomes, small_toolbox, story, tree


def rich(**settings):
    return small_toolbox(language="rich", **settings)


def terms(individual):
    return [" ".join(node.label for node in individual[span]) for span in terms_of(individual)]


def test_only_differences_between_moves_count_as_influence():
    toolbox = rich()

    def measured(text):
        return influence(tree(toolbox, text), toolbox.language)

    assert measured("* 1000 phase") == measured("count empty") == 0
    # A flip adds one disc to the mover's count, and two to its lead.
    assert measured("balance union own opponent") == pytest.approx(2 * measured("count own"))
    assert measured("+ phase count own") == pytest.approx(measured("count own"))
    assert measured("count own") > 1


def test_a_new_term_has_about_its_share_of_the_influence():
    toolbox = rich(mutation={"name": "add-term", "share": 0.1}, primitives=NO_PATTERNS)
    parent = tree(toolbox, "* 50 own_mobility")
    random.seed(0)
    shares = []
    for _ in range(200):
        (child,) = toolbox.mutate(parent.clone())
        assert terms(child)[0] == str(parent)
        shares.append(influence(child[4:], toolbox.language) / influence(parent, toolbox.language))
    assert size_of(np.array(shares)) == pytest.approx(0.1, rel=0.2)


NO_PATTERNS = [word for word in othello_gp.make_language("rich").overloads if word != "pattern"]


def test_a_long_sum_stays_shallow():
    toolbox = small_toolbox(mutation={"name": "add-term", "depth": 1})
    individual = tree(toolbox, "black")
    for _ in range(31):
        toolbox.mutate(individual)
    assert (len(terms(individual)), individual.height) == (32, 5)


def test_dropping_a_term_keeps_the_others():
    toolbox = small_toolbox(mutation="drop-term")
    found = outcomes(toolbox.mutate, lambda: [tree(toolbox, "+ + black * 10 white white_edges")])
    assert found == {
        ("+ * 10 white white_edges",),
        ("+ black white_edges",),
        ("+ black * 10 white",),
    }


def test_a_copied_term_is_a_variant_beside_the_original():
    toolbox = small_toolbox(mutation="copy-term", primitives=["+", "black", "white"])
    found = outcomes(toolbox.mutate, lambda: [tree(toolbox, "black")])
    assert ("+ black white",) in found
    assert all(text.startswith("+ black ") for (text,) in found)


def test_insert_mutation_wraps_a_subtree():
    toolbox = small_toolbox(
        mutation={"name": "insert", "depth": 1}, primitives=["-", "black", "10"]
    )
    found = outcomes(toolbox.mutate, lambda: [tree(toolbox, "black")])
    assert found == {("- black 10",), ("- 10 black",), ("- black black",)}


def test_sharing_terms_gives_each_tree_what_it_lacks():
    toolbox = rich(crossover="share-terms")
    first, second = tree(toolbox, "+ * 2 own_mobility phase"), tree(toolbox, "* 3 own_mobility")
    toolbox.mate(first, second)
    assert (terms(first), terms(second)) == (
        ["* 2 own_mobility", "phase"],
        ["* 3 own_mobility", "phase"],
    )


def test_a_grown_pattern_has_one_more_square():
    toolbox = rich(mutation="grow-pattern")
    (child,) = toolbox.mutate(tree(toolbox, "+ phase b1c1[0,1,2,3,4,5,6,7,8]"))
    assert len(weights_of(child)) == 27


def test_pruning_merges_simplifies_and_drops():
    toolbox = rich(repair={"name": "prune", "terms": 2})
    parts = ["* 2 own_mobility", "* 9 phase", "* 3 - count own_moves parity", "* 0.2 count own"]
    (pruned,) = toolbox.repair(
        tree(toolbox, "+ + + + " + " ".join(parts) + " * 40 * 2 balance corners")
    )
    assert [each.split(maxsplit=2)[2] for each in terms(pruned)] == [
        "own_mobility",
        "balance corners",
    ]
    assert weights_of(pruned)[1] / weights_of(pruned)[0] == pytest.approx(80 / 5, rel=0.01)
    assert str(toolbox.repair(tree(toolbox, "phase"))[0]) == "phase"


@pytest.mark.parametrize(("nodes", "size"), [(12, 12), (11, 8), (7, 3)])
def test_pruning_drops_the_weakest_terms_until_the_tree_fits(nodes, size):
    toolbox = rich(repair={"name": "prune", "nodes": nodes})
    parent = tree(toolbox, "+ + * 9 own_mobility * 3 count own opponent_mobility")
    assert len(toolbox.repair(parent)[0]) == size


def test_even_steps_sway_moves_alike_whatever_the_scale_of_a_feature():
    toolbox = rich()
    parent = tree(toolbox, "+ + * 1 own_mobility * 30 balance corners * 5 phase")
    effect, steps = effects(parent, toolbox.language), even_steps(parent)
    changed = [with_weights(parent, weights_of(parent) + step) for step in steps]
    shares = [
        size_of(effects(each, toolbox.language) - effect) / size_of(effect) for each in changed
    ]
    assert shares == pytest.approx([3**-0.5, 3**-0.5, 0], abs=0.03)


@pytest.mark.parametrize("name", TUNINGS)
def test_tuning_finds_the_bottom_of_a_bowl(name):
    tuning = {"name": name, "steps": 60, "samples": 12, "sigma": 0.5}
    toolbox = rich(tuning=tuning, start="+ * 0 own_mobility * 0 phase", population=1, generations=1)
    toolbox.register("evaluate", lambda each: (np.sum((weights_of(each) - [2, -1]) ** 2),))
    *_, last = othello_gp.evolve(toolbox)
    assert weights_of(last.best) == pytest.approx([2, -1], abs=0.1)


@pytest.mark.parametrize("name", TUNINGS)
def test_tuning_on_games_makes_a_player_stronger(name):
    start = "+ * 1 balance x_squares * 0.1 balance corners"
    tuning = {
        "name": name,
        "steps": 8,
        "samples": 10,
        "games": 10,
        "sigma": 1,
        "scale": "influence",
    }
    toolbox = rich(tuning=tuning, start=start, population=1, generations=4, tune_every=2)
    records = list(othello_gp.evolve(toolbox))
    assert [each.games for each in records] == [2, 4, 806, 808, 1610]
    before, after = (
        othello_gp.match(each, "random").score for each in (start, str(records[-1].best))
    )
    assert after > before + 0.05
    assert story(toolbox) == story(toolbox)
