import math
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay import EvoplayError, declare
from othello_gp import (
    Board,
    TreePlayer,
    VotingPlayer,
    export_tree,
    load_player,
    make_language,
    simplify,
)
from othello_gp.engine.named_functions import NAMED
from othello_gp.trees.languages import LANGUAGES
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_position, random_tree, seeds

LANGUAGES_IN_BOTH_COLOURS = [make_language(n, c) for n in LANGUAGES for c in ("black", "white")]
# Few words, so that equal subtrees and dead branches are common.
SMALL_LANGUAGES = [
    make_language("classic", only=[*"+-*/", "10", "black", "white_corners"]),
    make_language("classic", only=[*"+-", "10", "black", "white"]),
    make_language("cells", only=[*"+-*/<>=01", "-1", "if", "and", "or", "not", "cell"]),
    make_language(
        "rich",
        only=[
            *("+", "*", "if", "<", "=", "count", "balance", "phase"),
            *("union", "intersection", "difference", "neighbours"),
            *("own", "opponent", "empty", "corners", "edges", "stable", "own_moves"),
        ],
    ),
]
EXPRESSIONS = [
    {"name": "union", "expression": "count intersection empty neighbours own"},
    {"name": "lambda", "expression": "max balance stable * own_mobility a1[0,5,-3]"},
    {"name": "x1", "expression": "count difference corners corners"},
]
EXTENDED_LANGUAGES = [
    make_language(name, color, functions=list(NAMED), terminals=terminals, phases=phases, adfs=adfs)
    for name, color, terminals, phases, adfs in [
        ("classic", "white", EXPRESSIONS, 1, 0),
        ("classic", "black", EXPRESSIONS, 3, 1),
        ("cells", "white", EXPRESSIONS, 1, 2),
        ("preference", "white", EXPRESSIONS, 2, 1),
        ("rich", "black", EXPRESSIONS[1:], 7, 1),
    ]
]
EXTREMES = ["0", "1", "-1", "0.1", "3", "1e308", "-1e308", "1e-308", "5e-324", "9007199254740992"]
languages = st.sampled_from(LANGUAGES_IN_BOTH_COLOURS + SMALL_LANGUAGES + 2 * EXTENDED_LANGUAGES)
POSITIONS = [random_position(seed) for seed in range(12)]
BOARDS = [Board.from_text(naive.to_text(*each)) for each in POSITIONS]


def random_player(language, seed, depth=6):
    return TreePlayer(random_tree(language, seed, depth), language)


def extreme_player(seed):
    """Overflow, NaN, underflow and rounding are everyday events in these trees."""
    rng = random.Random(seed)

    def grow(room):
        if not room or rng.random() < 0.15:
            return rng.choice([*EXTREMES, "phase", "parity", "own_mobility", "count own"])
        x = grow(room - 1)
        y = x if rng.random() < 0.25 else grow(room - 1)
        if rng.random() < 0.15:
            return f"if {rng.choice('<>=')} {x} {y} {grow(room - 1)} {grow(room - 1)}"
        if rng.random() < 0.25:
            name = rng.choice(list(NAMED))
            return f"{name} {x} {y}" if name in ("max", "min") else f"{name} {x}"
        return f"{rng.choice('+-*/')} {x} {y}"

    return load_player(grow(4), language="rich")


def all_scores(player):
    return [score for board in BOARDS for score in player.scores(board).values()]


def bitboard(position, side):
    return sum(1 << 8 * row - column for (column, row), disc in position.items() if disc == side)


AFTER_EACH_MOVE = [
    (bitboard(after, side), bitboard(after, -side))
    for position, side in POSITIONS
    for after in (naive.play(position, move, side) for move in naive.moves(position, side))
]


def exported_scores(player, **options):
    module = {}
    exec(export_tree(player, "python", **options), module)
    return [module["evaluate"](*discs) for discs in AFTER_EACH_MOVE]


def assert_leaves_unchanged(player):
    scores, smaller = all_scores(player), simplify(player)
    np.testing.assert_array_equal(exported_scores(player), scores)
    np.testing.assert_array_equal(exported_scores(player, simplify=True), scores)
    np.testing.assert_array_equal(all_scores(smaller), scores)
    assert len(smaller.tree) <= len(player.tree) and smaller.tree.height <= player.tree.height
    assert player.language.parse(str(smaller.tree)) == smaller.tree


@settings(max_examples=100)
@given(languages, seeds)
def test_exported_and_simplified_trees_give_exactly_the_same_scores(language, seed):
    assert_leaves_unchanged(random_player(language, seed))


@settings(max_examples=200)
@given(seeds)
def test_so_do_trees_that_overflow_and_round(seed):
    assert_leaves_unchanged(extreme_player(seed))


@pytest.mark.parametrize("name", ["champion", "league", "greedy", "- + pattern constant phase"])
def test_so_do_the_shipped_trees(name):
    assert_leaves_unchanged(load_player(name))


def test_so_do_the_deepest_trees():
    for tree in ("- black " * 199 + "white", "/ " * 199 + "black " + "white " * 199):
        assert_leaves_unchanged(load_player(tree))
        assert all(export_tree(tree, format) for format in ("latex", "sympy", "dot"))


def test_the_module_runs_without_any_package(python, tmp_path):
    (tmp_path / "champion.py").write_text(export_tree("champion"), encoding="utf-8")
    code = f"import champion; print(champion.evaluate{AFTER_EACH_MOVE[0]})"
    done = python("-E", "-S", "-c", code)
    assert float(done.stdout) == all_scores(load_player("champion"))[0]


@pytest.mark.parametrize(
    ("tree", "simplest"),
    [
        ("+ black - white white", "black"),
        ("* black / white_corners white_corners", "black"),
        ("/ black - 10 10", "/ 10 10"),
        ("- + black white + 10 white", "- black 10"),
        ("* black / * 10 10 10", "* black 10"),
        ("* phase + 2 * 3 0.5", "* phase 3.5"),
        ("if > count own 64 phase parity", "parity"),
        ("if not < phase 0.5 1 2", "if < phase 0.5 2 1"),
        ("if and < 1 2 < phase 0.5 if < phase 0.5 1 2 3", "if < phase 0.5 1 3"),
        ("max neg neg abs own_mobility min -1 sqrt 4", "own_mobility"),
        ("if and true < tanh phase 2 parity 0", "parity"),
        ("adfs2 adf0 black 10 + arg0 - white white * arg0 arg1", "adfs2 adf0 black 10 arg0 arg0"),
        (
            "phases2_adfs1 adf0 black + 10 10 white - white white",
            "phases2_adfs1 - 10 10 white arg0",
        ),
        ("+ parity count intersection own_moves frontier", "parity"),
        ("* count corners count union own intersection own stable", "* 4 count own"),
    ],
)
def test_what_is_simplified(tree, simplest):
    assert str(simplify(tree).tree) == simplest


@pytest.mark.parametrize(
    "tree",
    [
        "/ 0 own_mobility",  # 1 where there is no move.
        "- * 1e+308 own_mobility * 1e+308 own_mobility",  # NaN.
        "* 0 * 1e+308 own_mobility",
        "- + phase 3 3",  # Rounding.
        "/ * black white white",
    ],
)
def test_algebra_that_would_change_a_score_is_left_undone(tree):
    assert str(simplify(tree).tree) == tree


def test_a_function_that_may_be_random_is_never_dropped():
    def noise(own, opponent):
        return random.random()

    @declare(deterministic=True)
    def gamma(own, opponent):
        return own % 7

    language = make_language(terminals=[noise, gamma])
    tree = "+ - noise noise + / noise - 10 10 / gamma - 10 10"
    player = TreePlayer(language.parse(tree), language)
    assert str(simplify(player).tree) == "+ - noise noise + / noise - 10 10 / 10 10"
    language = make_language(terminals=[noise], adfs=1)
    calls = TreePlayer(language.parse("adfs1 - adf0 10 10 adf0 10 10 noise"), language)
    assert simplify(calls).tree == calls.tree
    language = player.language
    with pytest.raises(EvoplayError, match="'noise' is your own function"):
        export_tree(player)
    formula = export_tree(TreePlayer(language.parse("* gamma noise"), language), "sympy")
    assert sympy.sympify(formula) == sympy.Symbol("gamma") * sympy.Symbol("noise")


@settings(max_examples=15)
@given(st.sampled_from(LANGUAGES_IN_BOTH_COLOURS[::2]), seeds)
def test_sympy_gives_the_scores_up_to_rounding(language, seed):
    player = random_player(language, seed, depth=3)
    formula, tree = sympy.sympify(export_tree(player, "sympy")), player.tree
    score, values = next(iter(player.scores(BOARDS[0]).values())), {}
    for start in range(len(tree)):
        part = tree[tree.searchSubtree(start)]
        name = re.sub(r"(.*)\[.*", r"pattern_\1", "_".join(each.label for each in part))
        if name.isidentifier() and sympy.Symbol(name) in formula.free_symbols:
            values[name] = next(iter(TreePlayer(part, language).scores(BOARDS[0]).values()))
    assert math.isclose(formula.subs(values), score, rel_tol=1e-9, abs_tol=1e-9)


def test_sympy_writes_out_phases_adfs_and_named_functions():
    tree = "phases2_adfs1 adf0 black white neg max sqrt black 10 - * arg1 arg1 log arg0"
    formula = sympy.sympify(export_tree(tree, "sympy"))
    scores = [formula.subs({"black": 0, "white": 3, "discs": discs}) for discs in (34, 35)]
    assert scores == [9, -10]


def test_sympy_divides_by_zero_as_the_tree_does_and_has_a_limit():
    formula = sympy.sympify(export_tree("/ black white", "sympy"))
    assert [formula.subs({"black": 6, "white": white}) for white in (0, 4)] == [1, sympy.S(3) / 2]
    with pytest.raises(EvoplayError, match="too large for SymPy"):
        export_tree("/ black " * 100 + "white", "sympy")


@pytest.mark.parametrize(
    ("tree", "latex"),
    [
        ("/ black_edges + 10 10", r"\frac{\mathrm{black\_edges}}{10 + 10}"),
        (
            "- 1 - -2 + 3 * -4 1e-05",
            r"1 - \left(-2 - \left(3 - 4 \cdot 1 \cdot 10^{-5}\right)\right)",
        ),
        ("* 2 -3", r"2 \cdot \left(-3\right)"),
        ("count difference own edges", r"\left|\mathrm{own} \setminus \mathrm{edges}\right|"),
    ],
)
def test_latex(tree, latex):
    assert export_tree(tree, "latex") == latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    players = ["champion", *(random_player(each, 1, 5) for each in LANGUAGES_IN_BOTH_COLOURS)]
    players += [random_player(each, 1, 5) for each in EXTENDED_LANGUAGES]
    body = "\n".join(rf"\[{export_tree(each, 'latex')}\]" for each in players)
    page = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "trees.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "trees.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_dot_keeps_the_order_of_arguments():
    dot = export_tree("- * black 10 white", "dot")
    assert re.findall(r'label="(.*?)"', dot) == ["-", "*", "black", "10", "white"]
    assert re.findall(r"n(\d) -> n(\d)", dot) == [("0", "1"), ("1", "2"), ("1", "3"), ("0", "4")]


def test_the_command_prints_the_text_alone(python):
    done = python("-m", "othello_gp", "show", "+ black * 10 10", "--as", "sympy", "--simplify")
    assert done.stdout == "black + 100\n"


def test_what_is_no_single_tree_is_refused_with_the_reason():
    greedy = load_player("greedy")
    with pytest.raises(EvoplayError, match="vote among trees"):
        export_tree(VotingPlayer([greedy.tree] * 2, greedy.language))
    with pytest.raises(EvoplayError, match="not a tree"):
        simplify("random")
    with pytest.raises(EvoplayError, match="latex"):
        export_tree(greedy, "latx")
    assert export_tree("greedy@2", "sympy") == "black"
