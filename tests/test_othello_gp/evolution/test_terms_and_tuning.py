import random

import numpy as np
import pytest

import othello_gp
from othello_gp.evolution.operators.influence import (
    effects,
    even_steps,
    influence,
    size_of,
    weights_of,
    with_weights,
)
from othello_gp.evolution.operators.pruning import features_of, pruned
from othello_gp.evolution.operators.synthesis import novel
from othello_gp.evolution.operators.terms import terms_of
from othello_gp.evolution.registries import TUNINGS
from tests.test_othello_gp.evolution.helpers import outcomes, small_toolbox, story, tree

keeping_the_shape = pytest.mark.parametrize("name", [name for name in TUNINGS if name != "terms"])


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


def features(individual):
    return [each.split(maxsplit=2)[2] for each in terms(individual)]


def test_pruning_merges_simplifies_and_drops():
    toolbox = rich(repair="prune")
    parts = ["* 2 own_mobility", "* 9 phase", "* 3 - own_mobility parity", "* 0.001 count own"]
    (short,) = toolbox.repair(
        tree(toolbox, "+ + + + " + " ".join(parts) + " * 40 * 2 balance corners")
    )
    assert features(short) == ["balance corners", "own_mobility"]
    assert weights_of(short)[0] / weights_of(short)[1] == pytest.approx(80 / 5, rel=0.01)
    assert str(toolbox.repair(tree(toolbox, "phase"))[0]) == "phase"


@pytest.mark.parametrize(("nodes", "size"), [(12, 12), (11, 8), (6, 3)])
def test_pruning_drops_the_weakest_terms_until_the_tree_fits(nodes, size):
    toolbox = rich(repair={"name": "prune", "nodes": nodes})
    parent = tree(toolbox, "+ + * 9 own_mobility * 3 count own opponent_mobility")
    assert len(toolbox.repair(parent)[0]) == size
    assert features(parent)[0] == "own_mobility"


def test_pruning_takes_a_spare_that_says_the_same_in_fewer_nodes():
    toolbox = rich()
    language = toolbox.language
    rim = tree(toolbox, "+ + balance a_squares balance b_squares balance c_squares")
    spares = features_of(tree(toolbox, "+ balance edges own_mobility"), language)
    short = language.parse(" ".join(map(str, pruned(rim, language, 5, spares))))
    assert features(short) == ["balance edges"]


def test_a_novel_feature_is_no_sum_of_the_known_ones():
    toolbox = rich()
    known, offered = (
        features_of(tree(toolbox, text), toolbox.language)
        for text in (
            "+ + balance a_squares balance b_squares balance c_squares",
            "+ + balance edges own_mobility count own_moves",
        )
    )
    assert [each.nodes for each in novel(iter(offered), known)] == [offered[1].nodes]


def term_toolbox(**settings):
    strategy = {"name": "es", "scale": "influence", "steps": 6, "samples": 12, "games": 8}
    tuning = {"name": "terms", "new": 4, "final_nodes": 20, "strategy": strategy | {"sigma": 0.7}}
    usual = {"population": 1, "generations": 5, "max_nodes": 40, "mutation_rate": 0.8}
    return rich(tuning=tuning, primitives=NO_PATTERNS, **usual | settings)


@pytest.mark.parametrize("start", ["phase", "* 0 own_mobility"])
def test_evolving_terms_makes_a_player_from_a_tree_that_sways_no_move(start):
    toolbox = term_toolbox(start=start)
    records = list(othello_gp.evolve(toolbox))
    assert 20 < max(each.best_size for each in records) <= 40
    assert records[-1].best_size <= 20
    assert othello_gp.match(str(records[-1].best), "random").score > 0.7
    assert story(toolbox) == story(toolbox)


@pytest.mark.parametrize("budget", [700, 1700, 2200, 2800])
def test_evolving_terms_ends_within_its_final_size_on_any_budget(budget):
    *_, last = othello_gp.evolve(term_toolbox(game_budget=budget, generations=100))
    assert last.generation
    assert last.best_size <= 20


def test_a_tuning_of_your_own_may_be_called_terms():
    def terms(individual, toolbox):
        return individual

    assert len(list(othello_gp.evolve(rich(tuning=terms, generations=1)))) == 2


def test_evolving_terms_needs_room_for_a_sum():
    with pytest.raises(ValueError, match="max_depth should be at least 13"):
        term_toolbox(max_depth=12)
    with pytest.raises(ValueError, match="terms writes a weighted sum"):
        rich(tuning="terms", primitives=["+", "constant", "phase"])


def test_new_terms_come_from_the_registered_mutation():
    toolbox = term_toolbox(start="balance corners", generations=1, mutation_rate=1)
    wanted = tree(toolbox, "balance stable")
    toolbox.register("mutate", lambda each: (list(wanted),))
    target = effects(wanted, toolbox.language)
    toolbox.register("evaluate", lambda each: (size_of(effects(each, toolbox.language) - target),))
    *_, last = othello_gp.evolve(toolbox)
    assert "balance stable" in features(last.best)


def test_even_steps_sway_moves_alike_whatever_the_scale_of_a_feature():
    toolbox = rich()
    parent = tree(toolbox, "+ + * 1 own_mobility * 30 balance corners * 5 phase")
    effect, steps = effects(parent, toolbox.language), even_steps(parent)
    changed = [with_weights(parent, weights_of(parent) + step) for step in steps]
    shares = [
        size_of(effects(each, toolbox.language) - effect) / size_of(effect) for each in changed
    ]
    assert shares == pytest.approx([3**-0.5, 3**-0.5, 0], abs=0.03)


@keeping_the_shape
def test_tuning_finds_the_bottom_of_a_bowl(name):
    tuning = {"name": name, "steps": 60, "samples": 12, "sigma": 0.5}
    toolbox = rich(tuning=tuning, start="+ * 0 own_mobility * 0 phase", population=1, generations=1)
    toolbox.register("evaluate", lambda each: (np.sum((weights_of(each) - [2, -1]) ** 2),))
    *_, last = othello_gp.evolve(toolbox)
    assert weights_of(last.best) == pytest.approx([2, -1], abs=0.1)


@keeping_the_shape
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
