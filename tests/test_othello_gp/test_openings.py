"""Games from given starts, and agreement with games that were played."""

import numpy as np
import pytest
from scipy import stats

from evoplay import EvoplayError
from othello_gp import Board, GtpPlayer, VotingPlayer, load_player, match, play_game, tournament
from othello_gp.drawing.words import positions
from othello_gp.engine import games as engine
from othello_gp.players import FunctionPlayer
from othello_gp.players.agreement import Agreement, agreement
from othello_gp.players.matches import Match, make_terms
from tests.test_othello_gp import naive
from tests.test_othello_gp.engines import mock_command
from tests.test_othello_gp.samples import random_position

OPENINGS = ["f5d6c3", "f5f6", "d3c3b3b2f5a3a1c1", "f5"]


def played_out(board, black, white):
    while board.to_move:
        board = board.play((black if board.to_move == "black" else white).choose(board))
    return board


def recorded(a, b, openings, games=None, opening_moves=0):
    terms = make_terms(games, 0.0, "first", 0, opening_moves, openings)
    contest = Match(a, b, terms, record=True)
    contest.play()
    return list(contest.games()), contest.result()


def test_each_opening_is_played_with_both_colours_whoever_is_to_move():
    set_up = [Board.from_text(naive.to_text(*random_position(seed))) for seed in range(20)]
    boards = [*map(Board.from_transcript, OPENINGS), *(each for each in set_up if each.to_move)]
    a, b = load_player("swh"), load_player("- black white")
    expected = [played_out(board, *pair) for board in boards for pair in ((a, b), (b, a))]
    for first in (a, FunctionPlayer(a.choose)):
        games, result = recorded(first, b, boards)
        assert [game.transcript for game in games] == [board.transcript for board in expected]
        assert result.discs[0] == np.mean([each.discs[n % 2] for n, each in enumerate(expected)])


def test_an_engine_is_told_an_openings_moves(tmp_path):
    with GtpPlayer(mock_command(tmp_path)) as outside:
        assert match(outside, "swh", openings=OPENINGS).games == 8


def test_copies_of_games_get_no_interval():
    terms = {"epsilon": 0, "ties": "first", "openings": [*OPENINGS, "f5"]}
    once, twice = match("swh", "greedy", **terms), match("swh", "greedy", 16, **terms)
    assert (once.games, once.repeated, twice.repeated) == (8, False, True)
    assert tournament(["swh", "greedy"], **terms).matches["swh", "greedy"] == once


def test_few_games_take_a_sample_of_the_openings():
    samples = [make_terms(2, 0, "first", seed, 0, OPENINGS).starts.boards for seed in range(30)]
    assert {board.transcript for (board,) in samples} == set(OPENINGS)
    with pytest.raises(EvoplayError, match="must be even"):
        match("swh", "swh", 3, openings=OPENINGS)


def test_random_opening_moves_count_from_move_1():
    games, _ = recorded("swh", "swh", ["f5d6c3d3", "f5d6c3"], 200, opening_moves=2)
    assert len({game.transcript for game in games[0::4]}) == 1
    assert len({game.transcript for game in games[2::4]}) == 4


def test_many_voters_come_back_to_python_often_and_play_the_same(monkeypatch):
    """Ctrl-C is heard only between the calls of the kernel."""
    tree = load_player("- black white")
    voters, calls, kernel = VotingPlayer([tree.tree] * 10_000, tree.language), [], engine.play_range
    monkeypatch.setattr(engine, "play_range", lambda *args: (calls.append(args), kernel(*args)))
    terms = {"games": 32, "ties": "first"}
    assert match(voters, "random", **terms) == match(tree, "random", **terms)
    assert max(end - first for _, _, first, end, *_ in calls[:-2]) < 16


def test_a_huge_network_comes_back_to_python_often(tmp_path):
    (tmp_path / "n.player").write_text("2000 " + "1 4 0 7 56 63 -1 0 1 " * 2000)
    machine = engine.Machine([load_player(tmp_path / "n.player").program])
    assert 8 < engine._games_a_call(machine, voting=False) < 40


@pytest.mark.parametrize("name", ["swh", "swh@2"])
def test_agreement_counts_as_one_would_by_hand(name):
    player, games = load_player(name), [play_game("swh", "edgar", n, epsilon=0.3) for n in range(5)]
    choices = [
        [
            (player.choose(board) == move, 1 / len(board.legal_moves()))
            for board, move in zip(positions(game.board), game.board.moves, strict=False)
            if len(board.legal_moves()) > 1
        ]
        for game in games
    ]
    result = agreement(player, games)
    assert result.choices.tolist() == [len(each) for each in choices]
    assert result.agreed.tolist() == [sum(agreed for agreed, _ in each) for each in choices]
    assert result.by_chance == pytest.approx(np.vstack(choices)[:, 1].mean())


@pytest.mark.parametrize("games", [3, 10, 100])
def test_the_interval_covers_the_rate_when_games_differ(games):
    generator, choices = np.random.default_rng(0), np.full(games, 55)
    samples = [generator.binomial(choices, generator.beta(4, 6, games)) for _ in range(1000)]
    intervals = [Agreement(agreed, choices, 0).interval for agreed in samples]
    assert 0.93 < np.mean([low < 0.4 < high for low, high in intervals]) < 0.995


def test_the_interval_of_many_even_games_is_wilsons():
    interval = Agreement(np.full(400, 22), np.full(400, 55), 0).interval
    expected = stats.binomtest(8800, 22_000).proportion_ci(method="wilson")
    assert interval == pytest.approx(expected, abs=1e-4)
