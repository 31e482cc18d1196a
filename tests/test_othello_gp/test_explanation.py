import html
import math
import re
import statistics
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoplay
from evoplay import EvoplayError
from othello_gp import Board, TreePlayer, load_player, make_language, match, squares
from othello_gp.drawing.board import squares_svg, squares_text
from othello_gp.explanation.explaining import explain
from othello_gp.explanation.terms import Sum
from othello_gp.explanation.views import as_html, as_text
from othello_gp.explanation.words import in_words
from othello_gp.export.subtree import nested
from othello_gp.trees.languages import LANGUAGES
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_tree, seeds

RICH = make_language("rich", functions=["log", "neg"])
SUMS = make_language("rich", functions=["neg"], only=[*"+-*/", "phase", "parity", "own_mobility"])


def rows_of(player, color="black", **options):
    """By formula."""
    rows = explain(load_player(player, color, **options), 100).rows
    return {row.formula: row for row in rows}


def words(expression, color="black"):
    return in_words(nested(load_player(expression, color).tree), color)


def position_of(board):
    owners = {at: board.owner(naive.name(at)) for at in naive.SQUARES}
    return {at: 1 if owner == "black" else -1 for at, owner in owners.items() if owner}


def mask(found):
    return squares(*map(naive.name, found))


def value_of(nodes, position):
    labels = (node.label for node in nodes)
    return naive.evaluate(labels, position, {"neg": lambda argument: -argument()})


BOARD = Board.from_transcript(
    "d3c3e6d6b3f6c4b2d7a3a1e3a2d8f7f8g6h6g7f5c7h8f3g3a4b5f2c6f4f1h2e2g8h3b7"
)
POSITION = position_of(BOARD)


@given(st.sampled_from([SUMS, make_language("classic"), make_language("rich")]), seeds)
def test_weights_times_features_add_up_to_the_tree_and_each_can_be_taken_out(language, seed):
    player = TreePlayer(random_tree(language, seed), language)
    tree, whole, parts = Sum(player), value_of(player.tree, POSITION), []
    for term in tree.terms:
        feature = value_of(term.feature.nodes(), POSITION) if term.feature else 1
        parts.append(term.weights[len(BOARD.moves) - 1] * feature)
        rest = value_of(tree.without(term).tree, POSITION)
        assert rest + parts[-1] == pytest.approx(whole, abs=1e-6)
    assert sum(parts) == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize(
    ("expression", "early", "late", "said"),
    [
        ("* 2 * count empty balance corners", 100, 20, "own lead in discs on corners"),
        ("* log phase own_mobility", math.log(1 / 6), math.log(5 / 6), "the number of own moves"),
        ("/ own_mobility phase", 6, 1.2, "the number of own moves"),
        ("/ phase count own", 1 / 6, 5 / 6, "1 divided by (the number of own discs)"),
        ("* + black white black_edges", 14, 54, "the number of own discs on the edges"),
        ("- - 10 black black", -2, -2, "the number of own discs"),
        ("+ * 5 own_mobility * phase * -6 own_mobility", 4, 0, "the number of own moves"),
        ("/ 3 balance corners", 1, 1, "3 divided by (own lead in discs on corners)"),  # 3 / 0 is 1.
    ],
)
def test_what_depends_only_on_the_move_number_is_the_weight(expression, early, late, said):
    (row,) = (each for each in rows_of(expression).values() if each.sets)
    assert (row.early, row.late, row.words) == (pytest.approx(early), pytest.approx(late), said)


def test_a_weight_that_swings_is_not_passed_off_as_steady():
    assert "both up and down" in rows_of("* parity own_mobility")["parity * own_mobility"].words


def test_each_phase_has_its_own_terms_and_an_adf_is_spelled_out():
    player = load_player("phases2_adfs1 * phase own_mobility adf0 own_mobility 2 * arg0 count own")
    explanation = explain(player, 100)
    first, second = sorted(explanation.rows, key=lambda row: row.words)
    assert first.words.startswith("in moves 1-30, with the weights of moves 5 and 25: ")
    assert (first.early, first.late) == pytest.approx((5 / 60, 25 / 60))
    assert second.sets == [mask(naive.moves(POSITION, 1)), BOARD.black]
    assert explanation.meanings["adf0(arg0, arg1)"] == "arg0 times (the number of own discs)"


def test_every_built_in_word_has_a_wording():
    for name in LANGUAGES:
        language = make_language(
            name, functions=["max", "min", "abs", "neg", "sqrt", "log", "exp", "sin", "cos", "tanh"]
        )
        for node in language.nodes:
            said = in_words(nested([node, *RICH.parse("7") * node.arity]), "black")
            assert said.count("7") >= node.arity
            assert not re.search(r"[_({]", said), said


def test_different_nestings_get_different_words():
    def sets(size):
        if size == 1:
            return ["own", "edges"]
        pairs = [(a, b) for n in range(1, size - 1) for a in sets(n) for b in sets(size - 1 - n)]
        joined = [f"{word} {a} {b}" for word in ("union", "difference") for a, b in pairs]
        return joined + [f"neighbours {each}" for each in sets(size - 1)]

    trees = [RICH.parse(f"count {each}") for size in range(1, 8) for each in sets(size)]
    assert len({in_words(nested(tree), "black") for tree in trees}) == len(trees) > 1000
    assert words("count difference neighbours own edges") == (
        "the number of (squares next to own discs) that are not edge squares"
    )


def test_a_pattern_names_its_highest_and_lowest_filling():
    said = words("a1b1[0,-64,0,0,0,32,0,0,0]")
    assert said.endswith("[highest: own, opponent's = 1; lowest: empty, own = -2]")


def test_a_tree_written_for_white_is_explained_as_its_black_twin():
    black, white = rows_of("- black white_corners"), rows_of("- white black_corners", "white")
    assert white["white"].words == "the number of own discs"
    for a, b in zip(black.values(), white.values(), strict=True):
        assert vars(a) | {"formula": ""} == vars(b) | {"formula": ""}


def test_the_champions_squares_are_those_of_the_naive_rules():
    player = load_player("champion")
    explanation = explain(player, 100)
    assert explanation.board == BOARD
    features = re.findall(r"(?:count|balance) (.*?)(?= [*+] |$)", str(player.tree))
    wanted = [mask(naive.evaluate(iter(each.split()), POSITION)) for each in features]
    assert sorted(row.sets[0] for row in explanation.rows) == sorted(wanted)


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("* black_edges white", [naive.EDGES, naive.discs(POSITION, -1)]),
        ("* opponent_mobility count stable", [naive.moves(POSITION, -1), naive.stable(POSITION)]),
        ("* cell 1 2 cell 3 8", [{(1, 2), (3, 8)}]),
        ("a1b1[1,2,3,4,5,6,7,8,0]", [{*naive.images((1, 1)), *naive.images((2, 1))}]),
    ],
)
def test_the_squares_of_other_kinds_of_term(expression, wanted):
    (row,) = rows_of(expression).values()
    assert row.sets == list(map(mask, wanted))


def test_an_expression_terminal_shows_its_squares_for_either_colour():
    near = {"name": "near", "expression": "count neighbours own"}
    for color in ("black", "white"):
        rows = rows_of("near", language=make_language("classic", color, terminals=[near]))
        assert rows["near"].sets == [mask(naive.touching(naive.discs(POSITION, 1)))]


def test_a_small_board_shows_only_its_squares():
    chosen = squares("a1", "b1", "h8")
    assert squares_text(BOARD, chosen) == [
        "X +" + " ." * 6,
        *[" ".join("." * 8)] * 6,
        ". " * 7 + "O",
    ]
    picture = ElementTree.fromstring(squares_svg(BOARD, chosen))
    discs = [
        (each.get("cx"), each.get("cy"), each.get("fill")) for each in picture.findall("{*}circle")
    ]
    assert discs == [("8", "8", "#111"), ("106", "106", "#fafafa")]


def test_a_loss_is_the_difference_of_two_matches():
    whole = "+ - * 10 black_corners black_near_corners 10"
    explanation = explain(load_player(whole), 10_000, [load_player("greedy")])
    score = match(whole, "greedy", 20_000).score
    assert explanation.score == pytest.approx(score, abs=0.02)
    rests = {
        "10 * black_corners": "- 10 black_near_corners",
        "- black_near_corners": "black_corners",
    }
    for row in explanation.rows:
        loss = score - match(rests.get(row.formula, whole), "greedy", 20_000).score
        assert row.loss == pytest.approx(loss, abs=0.025)
    losses = [row.loss for row in explanation.rows]
    assert losses == sorted(losses, reverse=True)
    assert losses[0] > 0.05
    assert losses[-1] == 0  # The constant changes no move, and the games are common.


def test_the_margin_is_that_of_the_spread_over_seeds():
    player = load_player("black_corners")
    rows = [explain(player, 120, seed=seed).rows[0] for seed in range(100)]
    spread = 1.96 * statistics.stdev(row.loss for row in rows)
    assert statistics.fmean(row.margin for row in rows) == pytest.approx(spread, rel=0.2)


def test_a_users_primitive_can_be_a_weight_and_its_text_stays_text():
    @evoplay.declare(deterministic=True)
    def discs(own, opponent):
        return (own | opponent).bit_count()

    @evoplay.declare(deterministic=True)
    def odd(own, opponent):
        """<script>{0} \x1b[31m&"""
        return own % 2

    language = make_language("classic", terminals=[discs, odd])
    rival = TreePlayer(language.parse("black"), language, "<i>rival")
    explanation = explain(load_player("* discs odd", language=language), 100, [rival])
    (row,) = explanation.rows
    assert (row.words, row.early, row.late, row.sets) == ("odd", 14, 54, [])
    assert "odd: <script>{0} &" in as_text(explanation)
    page = as_html(explanation)
    assert html.escape("<script>{0} &") in page
    assert not re.search("<script|<i>", page)


@pytest.mark.parametrize("name", ["champion", "league"])
def test_the_text_fits_80_columns_and_cuts_no_formula(name):
    explanation = explain(load_player(name), 100)
    text = as_text(explanation)
    assert max(map(len, text.splitlines())) <= 80
    assert all("".join(row.formula.split()) in "".join(text.split()) for row in explanation.rows)


def test_too_many_terms_are_refused_before_any_game():
    terms = [f"a1b1[{n % 100},{n // 100},0,0,0,0,0,0,9]" for n in range(512)]
    while terms[1:]:
        terms = [f"+ {a} {b}" for a, b in zip(terms[::2], terms[1::2], strict=True)]
    with pytest.raises(EvoplayError, match="512 terms, and the limit is 500"):
        explain(load_player(terms[0]), 1_000_000)
