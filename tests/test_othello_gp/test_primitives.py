import itertools
import json
import math
import pickle
import random
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given, settings

import othello_gp
from evoplay import EvoplayError, OperatorError, declare
from evoplay.seeding import GlobalRandom
from othello_gp import (
    FUNCTIONS,
    Board,
    SearchPlayer,
    TreePlayer,
    load_player,
    make_language,
    match,
    save_player,
    score_positions,
    squares,
)
from othello_gp.engine import user_primitives
from othello_gp.engine.games import play_games
from othello_gp.engine.machine import Machine
from othello_gp.engine.named_functions import NAMED
from othello_gp.engine.program import Op
from othello_gp.trees.languages import LANGUAGES, language_for
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_position, random_tree, seeds
from tests.test_othello_gp.test_languages import colors

CORNERS = np.uint64(squares("a1", "h1", "a8", "h8"))
ONE = np.uint64(1)


def player_of(text, color="black", language="classic", **added):
    language = make_language(language, color, **added)
    return TreePlayer(language.parse(text), language)


def applied(name, *columns):
    """What the interpreter makes of a named function. Terminals feed it any numbers."""

    def feeder(n):
        return {"name": declare(arrays=True)(lambda own, opponent: columns[n][own])}

    terminals = [feeder(n) for n in range(len(columns))]
    for terminal, label in zip(terminals, "xy", strict=False):
        terminal["name"].__name__ = label
    text = " ".join([name, *"xy"[: len(columns)]])
    player = player_of(text, terminals=terminals, functions=[name])
    return score_positions([player], [(n, 0) for n in range(len(columns[0]))])[0]


def numbers(seed, count=3000):
    rng = np.random.default_rng(seed)
    spread = rng.normal(size=count) * 10 ** rng.uniform(-8, 8, count)
    return np.concatenate([spread, rng.uniform(-30, 30, count), np.arange(-64.0, 65)])


EXTREMES = [0.0, -0.0, 5e-324, 1e-300, 710.0, -750.0, 1e9, 1e300, -math.inf, math.inf, math.nan]
TRUTH = {
    "abs": abs,
    "neg": lambda x: -x,
    "sqrt": lambda x: math.sqrt(abs(x)),
    "log": lambda x: math.log(abs(x)) if x else 0.0,
    "exp": lambda x: math.exp(max(-700, min(x, 700))),
    "sin": lambda x: math.sin(x if abs(x) <= 1e8 else 0),
    "cos": lambda x: math.cos(x if abs(x) <= 1e8 else 0),
    "tanh": math.tanh,
    "max": max,
    "min": min,
}


@pytest.mark.parametrize("name", NAMED)
def test_a_named_function_is_accurate_and_equals_its_plain_python_bit_for_bit(name):
    arity = 2 if name in ("max", "min") else 1
    columns = [numbers(n) for n in range(arity)]
    truth = list(map(TRUTH[name], *(each.tolist() for each in columns)))
    np.testing.assert_allclose(applied(name, *columns), truth, rtol=1e-15, atol=1e-22)
    extremes = np.array(list(itertools.product(EXTREMES, repeat=arity))).T
    columns = np.hstack([columns, extremes])
    plain = list(map(NAMED[name][1], *columns.tolist()))
    assert list(map(repr, applied(name, *columns).tolist())) == list(map(repr, plain))


@pytest.mark.parametrize("name", ["sqrt", "log", "exp", "sin", "cos", "tanh"])
def test_a_protected_function_keeps_finite_numbers_finite(name):
    assert np.isfinite(applied(name, np.array(EXTREMES[:-3]))).all()


def test_named_functions_are_exact_where_trees_will_compare_them():
    texts = ["exp 0", "cos 0", "sin 0", "tanh 0", "log 1", "log 0", "tanh 50", "sqrt -9"]
    values = score_positions([f"+ {text} * 0 phase" for text in texts], [Board()])
    assert values.ravel().tolist() == [1, 1, 0, 0, 0, 0, 1, 3]


def test_a_users_function_may_have_a_named_ones_name(monkeypatch):
    def max(a, b):
        return a - b

    assert player_of("max 10 black", functions=[max]).scores(Board())["d3"] == 6
    monkeypatch.setattr(FUNCTIONS, "functions", dict(FUNCTIONS))
    FUNCTIONS.register("max")(max)
    assert load_player("max 10 black").scores(Board())["d3"] == 6
    ours = language_for(["max 10 black"], functions=[])
    assert TreePlayer(ours.parse("max 10 black"), ours).scores(Board())["d3"] == 10


@pytest.mark.parametrize("name", list(LANGUAGES))
@settings(max_examples=20)
@given(seeds, colors)
def test_added_words_equal_a_naive_interpreter_in_every_language(name, seed, color):
    texts = [str(random_tree(make_language("rich"), seed + n, 1 + n)) for n in range(4)]
    terminals = [{"name": f"term{n}", "expression": text} for n, text in enumerate(texts)]
    shape = [{}, {"phases": 2, "adfs": 1}][seed % 2]
    language = make_language(name, color, terminals=terminals, functions=["max", "abs"], **shape)
    tree, position = random_tree(language, seed), random_position(seed)[0]
    # An expression says `own` for the mover, whichever colour the tree is written for.
    defined = {"max": lambda arg: max(arg(), arg()), "abs": lambda arg: abs(arg())} | {
        f"term{n}": lambda _, text=text: naive.evaluate(iter(text.split()), position)
        for n, text in enumerate(texts)
    }
    seen = {at: disc * (1 if language.color == "black" else -1) for at, disc in position.items()}
    board = Board.from_text(naive.to_text(position, 1))
    copy = pickle.loads(pickle.dumps(TreePlayer(tree, language)))
    np.testing.assert_equal(
        score_positions([copy], [(board.black, board.white)])[0, 0],
        naive.evaluate(iter(str(tree).split()), seen, defined),
    )


def test_more_expressions_than_shared_rows_each_run_once():
    terminals = [{"name": f"t{n}", "expression": f"* {n} count own"} for n in range(30)]
    player = player_of("".join(f"+ t{n % 30} " for n in range(60)) + "t1", terminals=terminals)
    assert player.scores(Board())["d3"] == 4 * (2 * sum(range(30)) + 1)


@pytest.mark.parametrize("color", ["black", "white"])
def test_an_expression_may_use_the_words_of_its_language(color):
    lead = {"name": "lead", "expression": "abs - black white_edges"}
    twin = load_player("* 10 abs - black white_edges", color)
    assert match(player_of("* 10 lead", color, terminals=[lead]), "swh", 20) == match(
        twin, "swh", 20
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"name": "near", "expression": "count neighbors own"}, "near: .* mean 'neighbours'"),
        ({"name": "near", "expression": "neighbours own"}, "near: .* must give a Number"),
        ({"name": "near", "expression": ""}, "near: the expression is empty"),
        ({"name": "near", "expression": 3}, "expression"),
        ({"name": "near", "expression": "phase", "weight": 2}, "weight"),
        ({"name": "near", "expresion": "phase"}, "expression"),
        ({"expression": "phase"}, "needs one `name`"),
        ({"name": "my word", "expression": "phase"}, "cannot be written in a tree"),
        ({"name": "black", "expression": "phase"}, "already has the word 'black'"),
    ],
)
def test_a_faulty_expression_terminal_is_refused(table, message):
    with pytest.raises(EvoplayError, match=message):
        make_language(terminals=[table])


@numba.njit
def count(bits):
    total = 0
    while bits:
        bits &= bits - ONE
        total += 1
    return total


def lead(own, opponent, weight=1):
    return weight * (count(np.uint64(own) & CORNERS) - count(np.uint64(opponent) & CORNERS))


def lead_of_arrays(own, opponent, weight=1):
    own &= CORNERS  # They are its own copies.
    return weight * (np.bitwise_count(own) - 1.0 * np.bitwise_count(opponent & CORNERS))


def mix(a, b, c):
    return a - b * c


def renamed(function, name, **traits):
    copy = type(function)(function.__code__, function.__globals__, name, function.__defaults__)
    return declare(**traits)(copy)


WAYS = {
    "plain": lambda: (lead, mix),
    "deterministic": lambda: [renamed(f, f.__name__, deterministic=True) for f in (lead, mix)],
    "arrays": lambda: (
        renamed(lead_of_arrays, "lead", arrays=True),
        renamed(mix, "mix", arrays=True),
    ),
    "deterministic arrays": lambda: (
        renamed(lead_of_arrays, "lead", arrays=True, deterministic=True),
        renamed(mix, "mix", arrays=True, deterministic=True),
    ),
    "njit": lambda: (numba.njit(lead), numba.njit(mix)),
    "njit with signatures": lambda: (
        numba.njit("int64(uint64, uint64, int64)")(lead),
        numba.njit("float64(float64, float64, float64)")(mix),
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_write_a_primitive_gives_the_same_games(way):
    terminal, function = WAYS[way]()
    added = {"terminals": [{"name": terminal, "weight": 10}], "functions": [function]}
    for color, other in ("black", "white"), ("white", "black"):
        ours = player_of(f"mix + lead lead {color} {other}_edges", color, **added)
        corners = f"* 10 - {color}_corners {other}_corners"
        twin = load_player(f"- + {corners} {corners} * {color} {other}_edges", color)
        assert ours.program.deterministic == (way not in ("plain", "arrays"))
        rivals = [load_player("random"), load_player("swh")]
        seats = np.arange(300) // 7 % 3, np.arange(300) // 50 % 3, np.arange(300)
        played = [play_games([each, *rivals], *seats, record=True).log for each in (ours, twin)]
        np.testing.assert_equal(*played)
    board = Board.from_transcript("f5d6c3d3c4f4f6f3e6e7")
    assert SearchPlayer(ours, 3).best_moves(board) == SearchPlayer(twin, 3).best_moves(board)


def test_two_languages_may_give_one_name_to_different_primitives():
    def own(value):
        return player_of("word", terminals=[renamed(lambda a, b, v=value: v, "word")])

    assert score_positions([own(1), "black", own(2)], [Board()]).ravel().tolist() == [1, 2, 2]


def jitter(own, opponent):
    return random.random()


@pytest.mark.parametrize("compile_it", [lambda function: function, numba.njit])
def test_a_random_terminal_is_called_wherever_it_stands_and_follows_the_seed(compile_it):
    added = {"terminals": [compile_it(jitter)], "functions": ["abs"]}
    players = [player_of(t, **added) for t in ("- jitter jitter", "- abs jitter abs jitter")]

    def values(seed):
        with GlobalRandom(seed).in_force():
            return score_positions(players, [Board()] * 9)

    assert len(set(values(0).ravel())) == 18
    assert (values(0) == values(0)).all()
    assert (values(0) != values(1)).all()
    assert not players[0].program.deterministic
    assert player_of("black", **added).program.deterministic


@pytest.mark.parametrize(("deterministic", "expected"), [(False, 3 * 5), (True, 2)])
def test_calls_are_saved_only_for_a_function_that_allows_it(deterministic, expected):
    calls = []

    @declare(deterministic=deterministic)
    def tally(x):
        calls.append(x)
        return x

    score_positions(
        [player_of("+ tally 10 + tally 10 tally black", functions=[tally])], [Board()] * 5
    )
    assert len(calls) == expected


def test_an_array_terminal_serves_all_trees_in_one_call():
    sizes = []

    @declare(arrays=True, deterministic=True)
    def size(own, opponent):
        sizes.append(len(own))
        return own

    language = make_language(terminals=[size])
    values = score_positions(
        ["size", "+ size size"], [(n, 0) for n in range(600)], language=language
    )
    assert (sizes, values.tolist()) == ([600], [[*range(600)], [*range(0, 1200, 2)]])


TABLE = np.arange(3.0)


def looks_too_far(own, opponent):
    return TABLE[count(own)]


def divides(own, opponent):
    return 1 / (count(own) - 4)


def sometimes(own, opponent):
    return 1.0 if count(own) > 9 else None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (looks_too_far, r"looks_too_far\(0x\w+, 0x\w+\) raised IndexError"),
        (divides, "divides.* raised ZeroDivisionError"),
        (sometimes, "sometimes returned None, not a number"),
        (renamed(lambda a, b: (a, b), "pair"), "pair returns .*, not a number"),
        (renamed(lambda a, b: a.no_such_thing(), "odd"), "numba cannot compile odd"),
    ],
)
def test_a_compiled_primitives_mistake_is_named(function, message):
    with pytest.raises(OperatorError, match=message):
        match(player_of(function.__name__, terminals=[numba.njit(function)]), "random", 4)


@pytest.mark.parametrize(
    ("kind", "taken"), [("terminals", "int32"), ("terminals", "float64"), ("functions", "int64")]
)
def test_a_signature_that_would_cut_its_arguments_is_refused(kind, taken):
    narrow = numba.njit(f"float64({taken}, {taken})")(renamed(lambda a, b: a + b, "narrow"))
    with pytest.raises(ValueError, match=f"(?s)narrow.*its signature takes .{taken}"):
        player_of("black", **{kind: [narrow]})


@pytest.mark.parametrize(
    ("result", "arrays", "message"),
    [
        ("1", False, "returned '1', not a number"),
        (1j, False, "returned 1j, not a number"),
        (1.0, True, "returned 1.0, not an array of numbers"),
        (np.zeros(2), True, r"returned the shape \(2,\) for 4 positions"),
    ],
)
def test_a_wrong_result_is_named(result, arrays, message):
    wrong = renamed(lambda a, b, result=result: result, "wrong", arrays=arrays)
    with pytest.raises(OperatorError, match=f"wrong {message}"):
        player_of("wrong", terminals=[wrong]).scores(Board())


def test_a_python_error_keeps_its_type_and_says_which_call_raised_it():
    def inverse(x):
        return 1 / x

    with pytest.raises(ZeroDivisionError, match=r"the primitive inverse\(0.0\)") as raised:
        match(player_of("inverse black_corners", functions=[inverse]), "random", 4)
    assert raised.traceback[-1].name == "inverse"


def test_calling_python_leaks_nothing():
    result = 1234.5
    player = player_of("same", terminals=[renamed(lambda a, b, r=result: r, "same")])
    match(player, "random", 2)
    references, blocks = sys.getrefcount(result), sys.getallocatedblocks()
    match(player, "random", 100)
    assert sys.getrefcount(result) == references
    assert sys.getallocatedblocks() < blocks + 2000  # It was called some 25,000 times.


def test_a_slow_primitive_gets_one_hint(monkeypatch, capsys):
    clock = [0.0]
    monkeypatch.setattr(user_primitives, "_CLOCK", lambda: clock[0])
    monkeypatch.setattr(user_primitives, "_STOPWATCH", user_primitives._Stopwatch())

    def slow(own, opponent):
        clock[0] += 0.1
        return 0

    for idle, hints in (10, 0), (0, 1), (0, 0):
        for _ in range(9):
            player_of("slow", terminals=[slow]).scores(Board())
            clock[0] += idle
        assert capsys.readouterr().err.count("above all slow") == hints


def test_scoring_in_bulk_equals_scoring_each_board():
    toolbox = othello_gp.make_toolbox(language="rich", color="white")
    trees = toolbox.population(5)
    players = [*(TreePlayer(tree, toolbox.language) for tree in trees), load_player("edgar")]
    board, boards, expected = Board(), [], []
    # White must pass after the last of these moves.
    for move in Board.from_transcript("d3c3b3b2f5a3a1c1e3").moves:
        boards += map(board.play, board.legal_moves())
        expected += zip(*(player.scores(board).values() for player in players), strict=True)
        board = board.play(move)
    assert any(one.to_move == "white" and len(one.moves) == 8 for one in boards)
    np.testing.assert_equal(score_positions([*trees, "edgar"], boards).T, expected)
    assert score_positions([], boards).shape == (0, len(boards))
    assert score_positions(trees, []).shape == (5, 0)


@pytest.mark.parametrize(
    ("trees", "positions", "message"),
    [
        ("black", [Board()], "a list of trees"),
        (load_player("black").tree, [Board()], r"write \[tree\]"),
        ([load_player("black").tree], [Board()], "give its language"),
        (["random"], [Board()], "random gives positions no scores"),
        (["black"], Board(), "a list of positions"),
        (["black"], [(1, -2)], "a Board or two bitboards"),
        (["black"], np.ones((2, 2)), "a Board or two bitboards"),
        (["black"], np.ones((2, 3), np.uint64), "two columns"),
        (["black"], [(1, 2), (3, 2)], "position 1 gives one square to both"),
    ],
)
def test_scoring_in_bulk_refuses_what_it_cannot_use(trees, positions, message):
    with pytest.raises(EvoplayError, match=message):
        score_positions(trees, positions)


SAMPLE = Path(__file__).parent / "data" / "player-v2.json"


def test_a_file_holds_all_that_phases_adfs_named_functions_and_expressions_need(tmp_path):
    near = {"name": "near", "expression": "count intersection empty neighbours own"}
    added = {"terminals": [near], "functions": ["tanh", "max"], "phases": 2, "adfs": 1}
    text = "phases2_adfs1 adf0 white_corners near max white 10 - arg0 tanh / arg1 near"
    player = player_of(text, "white", **added)
    save_player(player, tmp_path / "saved.json")
    assert json.loads((tmp_path / "saved.json").read_text()) == json.loads(SAMPLE.read_text())
    assert match(load_player(SAMPLE), "random", 20) == match(player, "random", 20)


def test_a_file_has_version_2_only_if_its_trees_need_that(tmp_path):
    for text, version in ("black", 1), ("abs black", 2):
        save_player(player_of(text, functions=["abs"]), path := tmp_path / "saved.json")
        assert json.loads(path.read_text())["version"] == version


def test_a_users_own_max_in_a_file_is_not_taken_for_ours(tmp_path):
    player = player_of("max 10 black", functions=[renamed(lambda a, b: a - b, "max")])
    save_player(player, tmp_path / "saved.json")
    with pytest.raises(EvoplayError, match="register that function"):
        load_player(tmp_path / "saved.json")


def test_a_difference_of_unsigned_counts_does_not_wrap_round():
    def corner(own, opponent):
        return (own & ONE) - (opponent & ONE)

    player = player_of("corner", terminals=[numba.njit(corner)])
    assert score_positions([player], [(1, 2), (2, 1), (2**63, 0)]).tolist() == [[1, -1, 0]]


def test_pythons_and_numpys_own_functions_can_be_added_as_they_are():
    player = player_of("hypot max white 10 floor / 10 black", functions=[max, np.hypot, np.floor])
    assert player.scores(Board())["d3"] == math.hypot(10, 2)


def test_a_compiled_primitive_runs_in_threads():
    player = player_of("+ lead black", terminals=[numba.njit(lead)])
    assert not Machine([player.program]).needs_one_thread
    games = [player, load_player("random")], 0, 1, np.arange(5000)
    np.testing.assert_equal(
        play_games(*games, threads=2).black_discs, play_games(*games).black_discs
    )


def test_classic_trees_and_edgar_do_without_the_full_interpreter():
    programs = [load_player(each).program for each in ("+ * 10 black / white 10", "edgar")]
    assert not Machine(programs).code.full_interpreter
    assert Machine([*programs, load_player("count own").program]).code.full_interpreter


def test_the_numbers_of_packed_nodes_stay_as_stored_studies_know_them():
    assert [Op.PYTHON, Op.PHASE, Op.NETWORK, Op.TANH, Op.CALL] == [11, 31, 32, 42, 47]


def test_an_expression_terminal_survives_as_a_table_and_can_be_called():
    table = {"name": "near", "expression": "count neighbours own"}
    part = othello_gp.TERMINALS.part(table)
    assert (part.as_table(), part(squares("a1"), 0)) == (table, 3)


def halved(own, opponent):
    return 0.5 * ((own & ONE) - (opponent & ONE))


def signum(own, opponent):
    lead = (own & ONE) - (opponent & ONE)
    return 1 if lead > 0 else -1


def squashed(own, opponent):
    return math.tanh(((own & ONE) - (opponent & ONE)) * ONE)


def distance(own, opponent):
    return abs((own & ONE) - (opponent & ONE))


@numba.njit
def corner_lead(own, opponent):
    return (own & ONE) - (opponent & ONE)


def through_a_call(own, opponent):
    return 0.5 * corner_lead(own, opponent)


@pytest.mark.parametrize("function", [halved, signum, squashed, distance, through_a_call])
def test_a_wrapped_difference_never_becomes_a_quantity(function):
    name = function.__name__
    with pytest.raises(EvoplayError, match=f"{name}.*unsigned numbers wraps round"):
        score_positions([player_of(name, terminals=[numba.njit(function)])], [(2, 1)])


def test_bit_tricks_and_signed_differences_may_subtract():
    def tricks(own, opponent):
        count, lowest = 0, opponent & -opponent
        while own > 0:
            own -= own & (~own + ONE)
            count += 1
        return 0.5 * (count - np.int64(lowest))

    player = player_of("tricks", terminals=[numba.njit(tricks)])
    assert score_positions([player], [(3, 12)]).tolist() == [[-1]]


def test_a_plain_integer_makes_a_difference_signed():
    def corner(own, opponent):
        return 0.5 * ((own & 1) - (opponent & 1))

    player = player_of("corner", terminals=[numba.njit(corner)])
    assert score_positions([player], [(2, 1)]).tolist() == [[-0.5]]


def in_place(own, opponent):
    lead = np.bitwise_count(own)
    lead -= np.bitwise_count(opponent)
    return lead


def of_arrays(function):
    terminal = declare(arrays=True)(lambda own, opponent: function(own, opponent))
    terminal.__name__ = "lead"
    return player_of("lead", terminals=[terminal])


@pytest.mark.parametrize(
    "function",
    [
        lambda own, opponent: np.bitwise_count(own) - np.bitwise_count(opponent),
        lambda own, opponent: 0.5 * (np.bitwise_count(own) - np.bitwise_count(opponent)),
        lambda own, opponent: -np.bitwise_count(opponent),
        in_place,
        halved,
    ],
)
def test_a_wrapped_difference_of_arrays_is_refused_also_after_good_calls(function):
    player = of_arrays(function)
    score_positions([player], [(7, 0)])
    with pytest.raises(EvoplayError, match=r"lead.*unsigned numbers wraps round"):
        score_positions([player], [(2, 13)])


@pytest.mark.parametrize(
    ("function", "value"),
    [
        (lambda own, opponent: np.bitwise_count(own).astype(int) - np.bitwise_count(opponent), -2),
        (lambda own, opponent: 64 - np.bitwise_count(own | opponent), 60),
        (lambda own, opponent: opponent & -opponent, 1),
        (lambda own, opponent: (own & ONE) - (opponent & ONE), -1),
        (numba.njit(lambda own, opponent: own & np.uint64(3)), 2),
    ],
)
def test_arrays_may_be_subtracted_where_the_value_is_right(function, value):
    assert score_positions([of_arrays(function)], [(2, 13)]).tolist() == [[value]]
