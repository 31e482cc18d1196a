import pickle
from collections import Counter
from importlib import resources

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

from evoplay import EvoplayError, OperatorError
from evoplay.registry import needs_no_options
from evoplay.simd import LANES
from othello_gp import (
    PLAYERS,
    Board,
    MatchResult,
    TreePlayer,
    VotingPlayer,
    load_player,
    make_language,
    match,
    play_game,
)
from othello_gp.engine.games import Starts, game_seeds, play_games
from othello_gp.players import Randomised, edgar
from othello_gp.rules.squares import CLASSES
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_tree, seeds

CLASSIC = make_language()


def test_the_crossover_reports_27_0_game():
    game = play_game("first-move", load_player("white", color="white"))
    assert game.discs == (0, 27)
    assert game.transcript == "d3e3f2e2f1c3d2e1d1c2b2a1a2c1b1g1g2h2f3c6f6g7a3"


@pytest.mark.parametrize(
    ("black", "discs"),
    [
        ("black_edges", (39, 0)),
        ("white", (34, 30)),
        ("black_near_corners", (53, 4)),
        ("/ white_corners black_near_corners", (47, 0)),
        ("/ white_corners black_edges", (53, 11)),
        ("* white_near_corners white", (29, 35)),
        ("* white_near_corners black_edges", (8, 56)),
        ("/ white * black black_edges", (43, 21)),
        ("- * 10 black_edges * black black_edges", (43, 21)),
        ("/ white / + black_edges white_edges white_edges", (46, 18)),
        ("first-move", (40, 24)),
        (
            "* - / black_near_corners black_edges * white black_corners"
            " / white - black white_corners",
            (38, 26),
        ),
        (
            "- + - 10 white - white_near_corners black"
            " * / white_corners white_near_corners / black black_edges",
            (0, 43),
        ),
    ],
)
def test_the_reports_games_against_first_move(black, discs):
    assert play_game(load_player(black), load_player("first-move")).discs == discs


@settings(max_examples=15)
@given(seeds)
def test_whole_games_equal_naive_ones(seed):
    black, white = (random_tree(CLASSIC, seed + n, depth=4) for n in (0, 1))
    expected = naive.game(naive.tree_player(str(black)), naive.tree_player(str(white)))
    assert play_game(TreePlayer(black, CLASSIC), TreePlayer(white, CLASSIC)).transcript == expected


def test_nan_ranks_below_everything():
    infinite = "* 1e300 * 1e300 1e300"
    board = Board.from_transcript("f5d6c3d3c4")
    on_c2 = "> balance c2_squares 0"
    player = load_player(f"if {on_c2} - 0 {infinite} - {infinite} {infinite}")
    scores = player.scores(board)
    assert np.isnan(scores[board.legal_moves()[0]])
    assert scores[player.choose(board)] == -np.inf
    assert load_player(f"- {infinite} {infinite}").choose(board) == board.legal_moves()[0]


def test_a_game_depends_on_its_seed_alone():
    rich = make_language("rich")
    players = [Randomised(TreePlayer(random_tree(rich, n), rich), 0.1) for n in range(9)]
    players += [load_player(name) for name in ("random", "swh", "a1b1[0,9,-9,40,60,5,-70,-8,-50]")]
    black, white = np.arange(4800) // 400, np.random.default_rng(0).integers(0, 12, 4800)
    streams = game_seeds(1, 4800)
    together = play_games(players, black, white, streams, ties="random", record=True, threads=2)
    for n in range(0, 4800, 53):
        alone = play_games(players, black[n], white[n], streams[n], ties="random", record=True)
        assert alone.squares(0) == together.squares(n)
        board = Board.from_transcript("".join(alone.squares(0)))
        assert board.to_move is None
        assert board.discs == (together.black_discs[n], together.white_discs[n])


@pytest.mark.parametrize(("name", "ties"), [("random", "first"), ("10", "random")])
def test_random_moves_and_random_ties_are_uniform(name, ties):
    board = Board.from_transcript("f5d6c3d3c4f4f6")
    terms = {"ties": ties, "record": True, "starts": Starts.of([board]), "plies": 1}
    played = play_games([load_player(name)], 0, 0, game_seeds(0, 5000), **terms)
    counts = Counter(played.squares(game)[0] for game in range(5000))
    assert sorted(counts) == sorted(board.legal_moves())
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "score"), [("random", 0.194), ("greedy", 0.195), ("black_corners", 0.24)]
)
def test_league_scores_against_swh_match_the_reference(name, score):
    assert match(name, "swh", 50_000).score == pytest.approx(score, abs=0.006)


def test_a_repeated_game_has_no_interval():
    assert match("edgar", "first-move", 50, epsilon=0, ties="first").interval is None
    assert match("first-move", "first-move", 50, epsilon=0).interval is None
    assert match("10", "first-move", 50, epsilon=0).interval is not None


def test_the_interval_is_wilsons():
    result = MatchResult(wins=35, draws=0, losses=5, discs=(40, 24), repeated=False)
    expected = stats.binomtest(result.wins, 40).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize("wrong", [{"games": 0}, {"epsilon": 2}, {"ties": "last"}, {"seed": "x"}])
def test_a_match_refuses_bad_settings(wrong):
    with pytest.raises(EvoplayError):
        match("swh", "random", **wrong)


def test_opening_moves_are_random_and_no_others():
    player = Randomised(load_player("first-move"), opening_moves=2)
    played = play_games([player], 0, 0, game_seeds(0, 100), record=True)
    strayed = set()
    for game in range(100):
        board = Board()
        for number, move in enumerate(played.squares(game)[:8]):
            strayed |= {number} if move != board.legal_moves()[0] else set()
            board = board.play(move)
    assert strayed == {0, 1, 2, 3}


@settings(max_examples=5)
@given(seeds)
def test_voting_equals_a_naive_count(seed):
    trees = [random_tree(CLASSIC, seed + n, depth=3) for n in range(6)]
    voters, credits = [naive.tree_player(str(tree)) for tree in trees], np.zeros(6)

    def vote(position, side):
        ballots = [voter(position, side) for voter in voters]
        winner = max(naive.moves(position, side), key=ballots.count)
        credits[:] += [ballot == winner for ballot in ballots]
        return winner

    expected = naive.game(naive.tree_player("black"), vote)
    players = [load_player("greedy"), VotingPlayer(trees, CLASSIC)]
    played = play_games(players, 0, 1, [0, 0], record=True)
    assert "".join(played.squares(1)) == expected
    assert played.credits[1].tolist() == credits.tolist()


def test_a_python_function_plays_like_its_compiled_twin():
    def first(board):
        assert Board.from_transcript(board.transcript) == board
        return board.legal_moves()[0]

    assert match(first, "swh", 4) == match("first-move", "swh", 4)
    with pytest.raises(OperatorError, match="chose 'a1', not one of d3, c4, f5, e6"):
        play_game(lambda board: "a1", "swh")


@pytest.mark.parametrize("name", [name for name in PLAYERS if needs_no_options(PLAYERS[name])])
def test_every_named_player_plays_either_colour_and_travels(name):
    player = pickle.loads(pickle.dumps(PLAYERS.part(name)))()
    for board in (Board(), Board().play("f5")):
        assert player.choose(board) in board.legal_moves()
    assert play_game(player, player, seed=1) == play_game(name, name, seed=1)


def test_the_shipped_edgar_is_what_its_seed_trains():
    shipped = (resources.files("othello_gp") / "data" / "edgar.json").read_text(encoding="utf-8")
    assert edgar.train() == shipped


def test_edgar_beats_the_random_player():
    result = match("edgar", "random", 20_000, epsilon=0, ties="first")
    assert result.wins / result.games >= 0.9


OTHER_WIDTH = """
from unittest import mock
import numba
from numba.core import codegen

numba.njit(lambda: 0)()  # numba itself settles on the real processor first.
features = codegen.get_host_cpu_features()
other = features.replace("+avx512f", "") if "+avx512f" in features else features + ",+avx512f"
with mock.patch.object(codegen, "get_host_cpu_features", lambda: other):
    from evoplay.simd import LANES
from othello_gp import match
print(LANES, match({tree!r}, "edgar", 300))
"""


@pytest.mark.slow
def test_games_do_not_depend_on_the_width_of_the_processors_vectors(python, tmp_path):
    tree = "+ a1b1[0,9,-9,40,60,5,-70,-8,-50] / balance stable opponent_mobility"
    done = python("-c", OTHER_WIDTH.format(tree=tree), env={"EVOPLAY_CACHE_DIR": str(tmp_path)})
    assert done.stdout.strip() == f"{12 - LANES} {match(tree, 'edgar', 300)}", done.stderr


def test_edgar_plays_by_its_weights_also_in_step_with_games_that_passed():
    weights = edgar.load_weights()
    classes = {
        image: n
        for n, name in enumerate(CLASSES)
        for image in naive.images(naive.square_named(name))
    }

    def naive_edgar(position, side):
        def value(move):
            after = naive.play(position, move, side)
            return side * sum(weights[len(after) - 5, classes[at]] * after[at] for at in after)

        return max(naive.moves(position, side), key=value)

    trees = [random_tree(CLASSIC, seed, depth=2) for seed in range(8)]
    players = [load_player("edgar"), *(TreePlayer(tree, CLASSIC) for tree in trees)]
    played = play_games(players, range(1, 9), 0, [0] * 8, record=True)
    for game, tree in enumerate(trees):
        assert "".join(played.squares(game)) == naive.game(
            naive.tree_player(str(tree)), naive_edgar
        )
