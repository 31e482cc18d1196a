import _thread
import math
import pickle
import re
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay import EvoplayError
from othello_gp import (
    Board,
    SearchPlayer,
    TreePlayer,
    evolve,
    load_player,
    make_language,
    make_toolbox,
    match,
    play_game,
    solve_endgame,
)
from othello_gp.drawing.words import positions
from othello_gp.evolution.settings import RunSettings
from othello_gp.rules.squares import other
from othello_gp.trees.languages import LANGUAGES
from tests.test_othello_gp.samples import random_tree, seeds

INFINITE = "* 1e300 * 1e300 1e300"
LOST, DRAWN, OPEN, WON = range(4)


@st.composite
def evaluators(draw):
    language = make_language(draw(st.sampled_from(list(LANGUAGES))), draw(COLORS))
    return TreePlayer(random_tree(language, draw(seeds), depth=4), language)


COLORS = st.sampled_from(["black", "white"])


def position(seed, empties):
    """From a random game; the last but one if that game is too short."""
    return positions(play_game("random", "random", seed).board)[:-1][: 61 - empties][-1]


def official_lead(board, color):
    own, theirs = board.discs if color == "black" else board.discs[::-1]
    return own - theirs + (64 - own - theirs) * ((own > theirs) - (own < theirs))


def minimax(player, board, depth, searcher):
    """Each move's value for the searcher, without pruning. Values are tuples."""
    mover, values = board.to_move, {}
    for move, score in player.scores(board).items():
        after = board.play(move)
        if after.to_move is None:
            lead = official_lead(after, searcher)
            values[move] = (WON if lead > 0 else LOST if lead < 0 else DRAWN, lead)
        elif depth == 1:
            sign = 1 if mover == searcher else -1
            values[move] = (OPEN, -sign, 0) if math.isnan(score) else (OPEN, 0, sign * score)
        else:
            # A pass uses a ply, unless it would be the last: then the line is two plies longer.
            left = depth - 1 if after.to_move == other(mover) else depth - 2 or 2
            pick = max if after.to_move == searcher else min
            values[move] = pick(minimax(player, after, left, searcher).values())
    return values


def perfect_leads(board, color):
    leads = {}
    for move in board.legal_moves():
        after = board.play(move)
        pick = max if after.to_move == color else min
        leads[move] = pick(
            perfect_leads(after, color).values(), default=official_lead(after, color)
        )
    return leads


def best_of(values):
    return tuple(move for move, value in values.items() if value == max(values.values()))


def assert_equals_minimax(player, board, depth):
    expected = best_of(minimax(player, board, depth, board.to_move))
    assert SearchPlayer(player, depth).best_moves(board) == expected


@given(evaluators(), seeds, st.integers(8, 60), st.integers(2, 3))
def test_alpha_beta_equals_minimax(player, seed, empties, depth):
    assert_equals_minimax(player, position(seed, empties), depth)


@settings(max_examples=120)
@given(evaluators(), seeds, st.integers(3, 7), st.integers(2, 7))
def test_alpha_beta_equals_minimax_where_passes_and_endings_are_common(
    player, seed, empties, depth
):
    assert_equals_minimax(player, position(seed, empties), depth)


def test_a_search_deep_enough_to_order_its_moves_by_a_shallower_one():
    assert_equals_minimax(load_player("swh"), position(4, 9), 6)


@pytest.mark.parametrize("depth", [2, 3, 4])
@pytest.mark.parametrize(
    "player", ["edgar", "a1b1[0,9,-9,40,60,5,-70,-8,-50]", f"* {INFINITE} balance c3_squares"]
)
def test_tables_infinities_and_nan_around_a_pass_and_a_wipeout(player, depth):
    for transcript in ("d3c3b3b2f5a3", "d3c3b3b2f5a3a1", "d3c3b3d2e1d6d7"):
        assert_equals_minimax(load_player(player), Board.from_transcript(transcript), depth)


@given(seeds, st.integers(1, 7))
def test_the_endgame_equals_minimax(seed, empties):
    board = position(seed, empties)
    leads = perfect_leads(board, board.to_move)
    assert solve_endgame(board) == leads
    assert SearchPlayer("swh", 1, endgame=7).best_moves(board) == best_of(leads)


def test_every_move_of_ffo_1_to_19_has_its_published_score(shared_data):
    lines = shared_data("ffo-1-19.obf").splitlines()
    assert len(lines) == 19
    for line in lines:
        published = {move: int(n) for move, n in re.findall(r"(\w\d):([-+]\d+)", line.lower())}
        assert solve_endgame(Board.from_text(line)) == published


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_only_the_order_of_an_evaluators_scores_matters(depth):
    plain, shifted = (SearchPlayer(text, depth) for text in ("black", "- * 10 black * 10 * 10 10"))
    assert match(plain, "random", 10) == match(shifted, "random", 10)


@pytest.mark.parametrize("ties", ["first", "random"])
@pytest.mark.parametrize("name", ["black_corners", f"* {INFINITE} balance corners"])
def test_depth_1_is_the_one_ply_player(name, ties):
    expected = match(name, "random", 30, ties=ties)
    assert match(SearchPlayer(name, 1), "random", 30, ties=ties) == expected
    # A last empty square leaves no choice, so this plays the same, though through Python.
    assert match(SearchPlayer(name, 1, endgame=1), "random", 30, ties=ties) == expected


def test_looking_ahead_wins():
    assert match(SearchPlayer("swh", 3, 8), "swh", 60, epsilon=0, opening_moves=3).interval[0] > 0.6


def test_a_users_own_terminal_is_searched_and_its_error_comes_out():
    broken = False

    def discs(own, opponent):
        return 1 / 0 if broken else own.bit_count()

    language, board = make_language(terminals=[discs]), position(1, 40)
    player = TreePlayer(language.parse("discs"), language)
    searcher = SearchPlayer(player, 3)
    expected = SearchPlayer("black", 3).best_moves(board)
    assert searcher.best_moves(board) == expected
    broken = True
    for failing in (searcher, SearchPlayer(player, 14)):
        with pytest.raises(ZeroDivisionError):
            failing.choose(board)
    broken = False
    assert searcher.best_moves(board) == expected


@pytest.mark.parametrize("endgame", [0, 24])
def test_ctrl_c_stops_a_search_that_would_take_hours(endgame):
    player = SearchPlayer("+ count stable " * 150 + "own_mobility", 14, endgame)
    player.endgame *= 2  # Past the limit, where no machine would finish.
    board, easy = position(3, 36), position(0, 5)
    expected = player.best_moves(easy)  # This also compiles.
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        player.best_moves(board)
    assert player.best_moves(easy) == expected


def test_a_searching_player_travels_to_workers():
    player, board = SearchPlayer("edgar", 3, 8), position(2, 30)
    move, copy = player.choose(board), pickle.loads(pickle.dumps(player))
    assert (copy.name, copy.choose(board)) == ("edgar@3+8", move)


def test_a_setup_can_name_a_searching_opponent():
    def mean_fitness(opponent):
        toolbox = make_toolbox(population=10, generations=0, games=1, opponent=opponent)
        return next(evolve(toolbox)).mean_fitness

    searching = {"name": "search", "player": "swh"}
    assert mean_fitness(searching | {"depth": 1}) == mean_fitness("swh")
    assert mean_fitness(searching | {"depth": 3, "endgame": 8}) == mean_fitness("swh@3+8")
    assert mean_fitness("swh@3+8") > mean_fitness("swh")
    with pytest.raises(EvoplayError, match="random cannot search"):
        RunSettings.read({"opponent": "random@2"})


def test_a_searching_players_name_loads_it():
    player = load_player("- white black@3+8", color="white")
    assert (player.name, player.player.language.color) == ("- white black@3+8", "white")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("random", 2), "cannot search"),
        (("swh", 0), "1 to 14"),
        (("swh", 15), "1 to 14"),
        (("swh", 2.5), "1 to 14"),
        (("swh", 2, 25), "0 to 24"),
    ],
)
def test_limits(arguments, message):
    with pytest.raises(EvoplayError, match=message):
        SearchPlayer(*arguments)


def test_the_endgame_refuses_the_opening_and_has_no_moves_after_the_end():
    with pytest.raises(EvoplayError, match="at most 24 empty squares, and this has 60"):
        solve_endgame(Board())
    assert solve_endgame(play_game("swh", "edgar").board) == {}
