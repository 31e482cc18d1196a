import json
from html.parser import HTMLParser
from itertools import combinations
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from othello_gp import Board, Game, board_svg, game_html, infix, load_player, tree_svg
from othello_gp.drawing import board_text, tree_text

SVG = "{http://www.w3.org/2000/svg}"
WITH_A_PASS = "d3c3b3b2f5a3a1c1e3"

expressions = st.recursive(
    st.sampled_from(["black", "white", "10", "black_near_corners"]),
    lambda inner: st.tuples(st.sampled_from("+-*"), inner, inner).map(" ".join),
    max_leaves=60,
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("prefix", "formula"),
    [
        ("/ white * black black_edges", "white / (black * black_edges)"),
        ("- - 10 white - black 10", "10 - white - (black - 10)"),
        ("* black / white 10", "black * (white / 10)"),
        (
            "if not or < 0 1 = 1 0 cell 1 8 -1",
            "if(not (0 < 1 or 1 = 0), cell(1, 8), -1)",
        ),
        ("count intersection own corners", "count(intersection(own, corners))"),
    ],
)
def test_infix(prefix, formula):
    assert infix(load_player(prefix).tree) == formula


@given(expressions)
def test_python_computes_from_the_infix_form_what_the_engine_does(prefix):
    player = load_player(prefix)
    after_d3 = {"black": 4.0, "white": 1.0, "black_near_corners": 0.0}
    assert eval(infix(player.tree), after_d3) == pytest.approx(player.scores(Board())["d3"])


def test_tree_in_characters():
    assert tree_text(load_player("/ * black 10 white").tree).splitlines() == [
        "/",
        "├── *",
        "│   ├── black",
        "│   └── 10",
        "└── white",
    ]


@given(expressions)
def test_a_drawn_tree_shows_every_node_inside_the_picture_and_clear_of_the_others(prefix):
    root = ElementTree.fromstring(tree_svg(load_player(prefix).tree))
    assert [text.text for text in root.iter(f"{SVG}text")] == prefix.split()
    boxes = [
        [float(box.get(key)) for key in ("x", "y", "width", "height")]
        for box in root.findall(f"{SVG}g/{SVG}rect")
    ]
    for x, y, width, height in boxes:
        assert 0 <= x <= float(root.get("width")) - width
        assert 0 <= y <= float(root.get("height")) - height
    for a, b in combinations(boxes, 2):
        assert any(a[n] + a[n + 2] < b[n] or b[n] + b[n + 2] < a[n] for n in (0, 1))


def test_the_deepest_tree_can_be_drawn():
    tree = load_player("- 10 " * 199 + "black").tree
    assert tree_svg(tree).count("<text") == len(tree_text(tree).splitlines()) == 399
    assert infix(tree).count("(") == 198


def test_a_drawn_board_has_its_discs_on_their_squares():
    circles = list(
        ElementTree.fromstring(Board.from_transcript("f5")._repr_svg_()).iter(f"{SVG}circle")
    )
    names = [column + row for row in "12345678" for column in "abcdefgh"]
    discs = {name: c for name, c in zip(names, circles, strict=True) if c.get("r") == "16"}
    black = [name for name, circle in discs.items() if circle.get("fill") == "#111"]
    assert (list(discs), black) == (["d4", "e4", "d5", "e5", "f5"], ["e4", "d5", "e5", "f5"])
    assert [name for name, circle in discs.items() if circle.get("stroke")] == ["f5"]


def test_scores_fit_their_squares():
    scores = {"d3": 1234567.0, "c4": -0.123456, "f5": float("nan"), "e6": 120.0}
    assert Page(board_svg(Board(), scores)).text.endswith("1.2e6-0.12nan120")


def test_board_for_a_terminal():
    assert board_text(Board.from_transcript("f5")).plain.splitlines()[4:7] == [
        "4  .  .  .  O  X  *  .  . ",
        "5  .  .  .  X  X [X] .  . ",
        "6  .  .  .  *  .  *  .  . ",
    ]


def test_the_stepper_has_every_position_and_tells_of_passes():
    page = Page(game_html(Game(Board.from_transcript(WITH_A_PASS), "a", "b")))
    steps = json.loads(page.tags[0][1]["data-steps"])
    assert len(steps) == 10
    assert steps[8][1].startswith("Move 8: White plays c1. Black must pass.")
    assert not [tag for tag, attributes in page.tags if {"id", "src", "href"} & set(attributes)]


def test_names_stay_text_and_edgar_is_called_a_reconstruction():
    name = '"><script>alert(1)</script>&amp;'
    page = Page(Game(Board(), name, "edgar")._repr_html_())
    assert name in page.text
    assert "script" not in dict(page.tags)
    assert "reconstruction" in page.text


def test_trees_and_their_players_draw_themselves():
    player = load_player("+ black 10")
    assert player._repr_svg_() == player.tree._repr_svg_() == tree_svg(player.tree)


def test_labels_and_arities_are_enough_to_draw():
    words = [SimpleNamespace(label="<b>", arity=1), SimpleNamespace(label="mine", arity=0)]
    assert [text.text for text in ElementTree.fromstring(tree_svg(words)).iter(f"{SVG}text")] == [
        "<b>",
        "mine",
    ]
    assert infix(words) == "<b>(mine)"
