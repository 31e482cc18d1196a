import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay import EvoplayError
from othello_gp import (
    Board,
    ExpressionError,
    SearchPlayer,
    Tree,
    TreePlayer,
    infix,
    load_player,
    make_language,
    match,
    play_game,
)
from othello_gp.drawing.tree_text import tree_text
from othello_gp.engine.machine import Machine
from othello_gp.trees import parts
from othello_gp.trees.languages import LANGUAGES, language_for
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_position, random_tree, seeds
from tests.test_othello_gp.test_languages import assert_scores_equal_naive, colors

shapes = st.sampled_from([(2, 0), (3, 0), (7, 0), (1, 1), (3, 1), (2, 3)])
every_language = pytest.mark.parametrize("name", list(LANGUAGES))


@every_language
@settings(max_examples=25)
@given(seeds, colors, shapes)
def test_phases_and_adfs_equal_a_naive_interpreter(name, seed, color, shape):
    language = make_language(name, color, phases=shape[0], adfs=shape[1])
    tree = random_tree(language, seed)
    assert_scores_equal_naive(tree, language, seed)
    language.check(tree)
    found = language_for([str(tree)], color, name)
    for copy in [found.parse(str(tree)), pickle.loads(pickle.dumps(tree))]:
        assert (copy, found.program(copy)) == (tree, language.program(tree))


@settings(max_examples=10)
@given(seeds, shapes)
def test_one_row_may_hold_positions_of_every_phase(seed, shape):
    language = make_language("rich", phases=shape[0], adfs=shape[1])
    trees = [random_tree(language, seed + n, 4) for n in range(2)]
    positions = [random_position(seed + n)[0] for n in range(11)]
    boards = [Board.from_text(naive.to_text(position, 1)) for position in positions]
    discs = np.array([[board.black, board.white] for board in boards] * 30, np.uint64).T
    expected = [[naive.evaluate(iter(str(t).split()), p) for p in positions] * 30 for t in trees]
    np.testing.assert_equal(Machine(list(map(language.program, trees))).score(*discs), expected)


@pytest.mark.parametrize("phases", [2, 3, 7, 59, 60])
def test_the_interpreter_changes_phase_where_phase_of_says(phases):
    player = load_player(f"phases{phases} " + " ".join(map(str, range(phases))), language="rich")
    discs = np.arange(65)
    own = np.array([2**count - 1 for count in range(65)], np.uint64)
    assert Machine([player.program]).score(own, 0 * own)[0].tolist() == [
        parts.phase_of(count, phases) for count in range(65)
    ]
    assert np.ptp(np.bincount(parts.phase_of(discs[5:], phases))) <= 1


@pytest.mark.parametrize("body", ["arg0", "arg1", "10", "- arg1 arg0", "* 10 + arg0 * 10 arg1"])
def test_an_adf_may_be_one_word_and_take_its_own_result(body):
    player = load_player(f"adfs1 - adf0 adf0 black white adf0 white 10 adf0 black black {body}")
    assert_scores_equal_naive(player.tree, player.language, 3)


def test_whole_games_equal_the_naive_players():
    text = "phases3_adfs1 adf0 white black black_edges adf0 black white_edges - arg0 * 10 arg1"
    game = play_game(text, "greedy")
    assert game.transcript == naive.game(naive.tree_player(text), naive.tree_player("black"))


def test_a_phase_that_is_not_in_play_does_not_run():
    seen = []

    def spy(own, opponent):
        seen.append((own | opponent).bit_count())
        return 0

    language = make_language(terminals=[spy], phases=3)
    play_game(TreePlayer(language.parse("phases3 black spy white"), language), "random", seed=0)
    assert 25 <= min(seen) < max(seen) <= 44


def test_several_trees_search_like_the_one_that_they_amount_to():
    several = load_player("phases2_adfs1 adf0 black_edges white - black_edges white - arg0 arg1")
    one = load_player("- black_edges white")
    assert match(SearchPlayer(several, 3), "swh", 2) == match(SearchPlayer(one, 3), "swh", 2)


def test_the_parts_are_found_titled_and_printed():
    tree = load_player("phases2_adfs2 black adf1 white 10 arg0 * arg1 arg0").tree
    spans = parts.spans_of(tree)
    assert [str(Tree(tree[span])) for span in spans[1::2]] == ["adf1 white 10", "* arg1 arg0"]
    assert [parts.adfs_called(tree[span]) for span in spans[:2]] == [set(), {1}]
    assert infix(tree).split("; ") == [
        "moves 1-30: black",
        "moves 31-60: adf1(white, 10)",
        "adf0: arg0",
        "adf1: arg1 * arg0",
    ]
    assert tree_text(tree).splitlines()[:4] == [
        "phases2_adfs2",
        "├── moves 1-30: black",
        "├── moves 31-60: adf1",
        "│   ├── white",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phases3 black white", "1 argument is missing"),
        ("phases2 black phases2 black white", "then a tree for each phase"),
        ("phases61 black", "phases must be from 1 to 60"),
        ("adfs1 arg0 arg1", "belong in an ADF's body"),
        ("adfs1 + arg0 adf0 10 10 arg1", "belong in an ADF's body"),
        ("adfs1 black adf0 arg0 arg1", "only the phases can call"),
        ("adfs1 adf1 10 10 arg0", "unknown word of the classic language 'adf1'"),
    ],
)
def test_a_malformed_individual_gets_a_clear_message(text, message):
    with pytest.raises(EvoplayError, match=message):
        load_player(text)


def test_a_language_says_which_shape_it_needs():
    with pytest.raises(ExpressionError, match="needs phases=2 and adfs=0"):
        make_language().parse("phases2 black white")
    with pytest.raises(ExpressionError, match="the word phases3"):
        make_language(phases=3).parse("black")


@pytest.mark.parametrize("cut", [slice(1, 4), slice(5, 8), slice(0, 5), slice(0, 7), slice(0, 1)])
def test_a_piece_of_an_individual_never_reaches_the_interpreter(cut):
    player = load_player("phases2_adfs1 adf0 black 10 white + arg0 arg1")
    with pytest.raises(ExpressionError):
        TreePlayer(Tree(player.tree[cut]), player.language).choose(Board())


def test_a_users_word_may_look_like_ours_until_both_are_needed():
    def phases2(a, b):
        return a - b

    def arg0(own, opponent):
        return 1

    language = make_language(functions=[phases2], terminals=[arg0])
    assert infix(language.parse("phases2 black arg0")) == "phases2(black, arg0)"
    with pytest.raises(EvoplayError, match="need the word 'arg0'"):
        make_language(terminals=[arg0], adfs=1)
