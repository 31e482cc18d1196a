import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoplay import EvoplayError, OperatorError
from othello_gp import (
    Board,
    ExpressionError,
    Tree,
    TreePlayer,
    load_player,
    make_language,
    match,
    squares,
)
from othello_gp.trees.languages import LANGUAGES
from othello_gp.trees.pattern import Pattern
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_position, random_tree, seeds

colors = st.sampled_from(["black", "white"])
every_language = pytest.mark.parametrize("name", list(LANGUAGES))
RICH = make_language("rich")


def assert_scores_equal_naive(tree, language, seed):
    position, side = random_position(seed)
    written_for = 1 if language.color == "black" else -1
    expected = naive.scores(str(tree), written_for, position, side)
    scores = TreePlayer(tree, language).scores(Board.from_text(naive.to_text(position, side)))
    np.testing.assert_equal(scores, {naive.name(move): expected[move] for move in expected})


@every_language
@given(seeds, colors)
def test_the_interpreter_equals_a_naive_one(name, seed, color):
    language = make_language(name, color)
    assert_scores_equal_naive(random_tree(language, seed), language, seed)


@pytest.mark.parametrize("node", RICH.nodes, ids=lambda node: node.label)
def test_each_word_of_the_rich_language_equals_its_naive_twin(node):
    samples = {"Number": ["phase", "count own"], "Squares": ["own", "frontier"]}
    samples["Truth"] = ["< parity 0", "> own_mobility 5"]
    arguments = [samples[kind.__name__][place % 2] for place, kind in enumerate(node.args)]
    as_number = {"Number": "{}", "Squares": "+ * 99 count {0} balance {0}", "Truth": "if {} 1 2"}
    for seed in range(8):
        random.seed(seed)
        text = as_number[node.ret.__name__].format(" ".join([node.draw().label, *arguments]))
        assert_scores_equal_naive(RICH.parse(text), RICH, seed)


@given(seeds, st.lists(st.integers(0, 63), min_size=1, max_size=4, unique=True))
def test_patterns_of_every_size_equal_a_naive_lookup(seed, chosen):
    table = np.random.default_rng(seed).integers(-127, 128, 3 ** len(chosen)).tolist()
    assert_scores_equal_naive(Tree([Pattern(tuple(chosen), table)]), RICH, seed)


def test_a_pattern_with_empty_brackets_has_zero_weights():
    assert str(RICH.parse("A1[]")) == "a1[0,0,0]"


@pytest.mark.parametrize(
    "shape", ["+ {0} {1}", "+ + {0} {1} {0}", "+ {1} + {0} {1}", "* 2 + {0} 2"]
)
@given(seeds)
def test_merged_instructions_equal_the_naive_sum(shape, seed):
    terms = ["* 0.3 phase", "* 3 3", "* 2 * 7 count own", "b2[3,-50,90]", "* 0.1 b1[1,2,3]", "3"]
    text = shape.format(*random.Random(seed).sample(terms, 2))
    assert_scores_equal_naive(RICH.parse(text), RICH, seed)


def test_an_expression_copied_with_quotes_reads_the_same():
    assert load_player("'+ black 10").name == load_player("`+ Black 10`").name == "+ black 10"


def test_discs_can_be_stable_without_any_corner():
    lines = {(x, y) for x, y in naive.SQUARES if x == 4 or y == 3 or x - y == 1 or x + y == 7}
    position = dict.fromkeys(lines, -1) | {(4, 3): 1}
    position |= {(6, 7): -1, (5, 7): 1}
    expected = naive.scores("count stable", 1, position, 1)
    scores = load_player("count stable").scores(Board.from_text(naive.to_text(position, 1)))
    assert list(scores.values()) == list(expected.values())
    assert scores["g7"] == 1


def test_a_tree_with_more_terminals_than_shared_rows():
    text = "".join(f"- * {n} phase " for n in range(40)) + "count own"
    assert_scores_equal_naive(RICH.parse(text), RICH, 1)


@every_language
@given(seeds, colors)
def test_printing_then_parsing_is_the_identity(name, seed, color):
    language = make_language(name, color)
    tree = random_tree(language, seed)
    language.check(tree)
    for copy in [language.parse(str(tree)), pickle.loads(pickle.dumps(tree))]:
        assert (copy, language.program(copy)) == (tree, language.program(tree))


@pytest.mark.parametrize(
    ("text", "language", "message"),
    [
        ("", None, "is empty"),
        ("+ black", None, "1 argument is missing"),
        ("black + white", None, "complete before word 2"),
        ("(+ black white)", None, "no brackets"),
        ("* black_edge white", None, "did you mean 'black_edges'"),
        ("edgr", None, "did you mean 'edgar'"),
        ("winner.txt", None, "ends in .json"),
        ("__import__", None, "unknown player"),
        ("+ white 3", "own-only", "unknown word of the own-only language 'white'"),
        ("+ white black", "preference", "cannot take a FavoursWhite and a FavoursBlack"),
        ("- white black", "preference", "must give a FavoursBlack"),
        ("cell 0 1", None, "cannot take a Number and"),
        ("+ own 1", None, "cannot take a Squares"),
        ("+ 1e999 phase", None, "unknown word"),
        ("a1b1[1,2]", None, "needs 9 whole numbers"),
        ("a1a1[1,2]", None, "different squares"),
    ],
)
def test_a_malformed_expression_gets_a_clear_message(text, language, message):
    with pytest.raises(EvoplayError, match=message):
        load_player(text, language=language)


def test_a_constant_takes_its_siblings_preference():
    tree = make_language("preference").parse("- * 10 black / white 10")
    assert [node.ret.__name__ for node in tree if node.arity] == ["FavoursBlack"] * 2 + [
        "FavoursWhite"
    ]


@pytest.mark.parametrize("cut", [slice(0, 2), slice(1, 3), slice(0, 0)])
def test_a_broken_tree_never_reaches_the_interpreter(cut):
    classic = make_language()
    broken = Tree(classic.parse("+ black white")[cut])
    with pytest.raises(ExpressionError):
        classic.check(broken)
    with pytest.raises(ExpressionError):
        TreePlayer(broken, classic).choose(Board())


def test_a_subset_drops_the_functions_that_it_cannot_feed():
    language = make_language("rich", only=["+", "count", "if", "phase"])
    assert [node.label for node in language.nodes] == ["+", "phase"]
    with pytest.raises(EvoplayError, match="no whole tree"):
        make_language("rich", only=["+", "own"])


def corner_lead(own, opponent):
    corners = squares("a1", "h1", "a8", "h8")
    return (own & corners).bit_count() - (opponent & corners).bit_count()


def minus(a, b):
    return a - b


@pytest.mark.parametrize(("color", "other"), [("black", "white"), ("white", "black")])
def test_python_primitives_play_like_their_compiled_twins(color, other):
    language = make_language("classic", color, terminals=[corner_lead], functions=[minus])
    player = TreePlayer(language.parse(f"minus * 10 corner_lead {color}"), language)
    twin = load_player(f"- * 10 - {color}_corners {other}_corners {color}", color)
    assert match(pickle.loads(pickle.dumps(player)), "swh", 70) == match(twin, "swh", 70)


def test_a_python_primitives_mistake_reaches_the_caller():
    def silent(own, opponent):
        pass

    def failing(own, opponent):
        raise KeyboardInterrupt

    language = make_language(terminals=[silent, failing])
    with pytest.raises(OperatorError, match="silent returned None, not a number"):
        match(TreePlayer(language.parse("silent"), language), "random", 2)
    with pytest.raises(KeyboardInterrupt):
        match(TreePlayer(language.parse("failing"), language), "random", 2)
