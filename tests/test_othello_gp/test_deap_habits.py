import pickle
import random

import pytest
from deap import gp

from othello_gp import ExpressionError, Tree, make_language
from othello_gp.trees.languages import LANGUAGES
from tests.test_othello_gp.samples import random_tree
from tests.test_othello_gp.test_languages import assert_scores_equal_naive

every_language = pytest.mark.parametrize("name", list(LANGUAGES))
every_shape = pytest.mark.parametrize("shape", [{}, {"phases": 2, "adfs": 1}], ids=str)


@every_language
@every_shape
def test_deaps_generators_and_mutations_make_trees_of_the_language(name, shape):
    language = make_language(name, **shape)
    pset = pickle.loads(pickle.dumps(language.pset))
    random.seed(0)
    for seed in range(12):
        tree = Tree([gp.genFull, gp.genGrow][seed % 2](pset, 1, 4))
        gp.mutNodeReplacement(tree, pset)
        gp.mutInsert(tree, pset)
        gp.mutEphemeral(tree, "one")
        gp.mutShrink(tree)
        language.check(tree)
        assert not {"constant", "pattern"} & set(str(tree).split())
        assert_scores_equal_naive(tree, language, seed)


@pytest.mark.parametrize("text", ["+ phase * 2 a1[]", "adfs1 + phase 2 * 3 a1[]"])
def test_mut_ephemeral_draws_every_constant_and_pattern_again(text):
    language = make_language("rich", adfs=text.count("adfs"))
    before = language.parse(text)
    (after,) = gp.mutEphemeral(pickle.loads(pickle.dumps(before)), "all")
    language.check(after)
    assert [a != b for a, b in zip(before, after, strict=True)] == [bool(a.weights) for a in before]


@every_language
@every_shape
def test_from_string_reads_what_a_tree_prints(name, shape):
    language = make_language(name, **shape)
    for seed in range(10):
        tree = random_tree(language, seed)
        copy = gp.PrimitiveTree.from_string(str(tree), language.pset)
        assert (type(copy), copy, str(copy)) == (gp.PrimitiveTree, tree, str(tree))


def test_from_string_evaluates_nothing_and_still_serves_other_primitive_sets():
    with pytest.raises(ExpressionError, match="unknown word"):
        gp.PrimitiveTree.from_string("1/0", make_language().pset)
    pset = gp.PrimitiveSet("theirs", 1)
    pset.addPrimitive(max, 2)
    assert gp.compile(gp.PrimitiveTree.from_string("max(ARG0, 3)", pset), pset)(2) == 3


def test_graph_gives_the_words_as_labels():
    tree = make_language("rich").parse("* 2.5 count own")
    labels = dict(enumerate(["*", "2.5", "count", "own"]))
    assert gp.graph(tree) == ([0, 1, 2, 3], [(0, 1), (0, 2), (2, 3)], labels)


def test_exchanging_colours_leaves_a_users_words_alone():
    def white_threat(own, opponent):
        return 0

    language = make_language(terminals=[white_threat])
    tree = language.parse("- white_edges white_threat")
    assert str(language.exchange_colors(tree)) == "- black_edges white_threat"
