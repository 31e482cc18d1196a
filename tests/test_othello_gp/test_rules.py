import pytest
from hypothesis import given, settings

from othello_gp import Board, IllegalMoveError, NotationError, perft
from tests.test_othello_gp import naive
from tests.test_othello_gp.samples import random_position, seeds


def test_perft_matches_aart_biks_counts():
    counts = [1, 4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284]
    assert [perft(depth) for depth in range(11)] == counts


def test_tournament_games_replay_to_their_official_scores(shared_data):
    lines = shared_data("tournament-games-1980.txt").splitlines()
    assert len(lines) == 160
    for line in lines:
        transcript, official = line.split()
        board = Board.from_transcript(transcript)
        black, white = board.discs
        # Official scores give the empty squares to the winner.
        assert {"black": 64 - white, "white": black, None: 32}[board.winner] == int(official)
        assert board.to_move is None


@settings(max_examples=200)
@given(seeds)
def test_moves_and_flips_equal_the_naive_rules(seed):
    position, side = random_position(seed)
    board = Board.from_text(naive.to_text(position, side))
    assert board.legal_moves() == [naive.name(move) for move in naive.moves(position, side)]
    for move in naive.moves(position, side):
        after = naive.to_text(naive.play(position, move, side), -side)
        assert board.play(naive.name(move)) == Board.from_text(after)
    assert Board.from_text(board.to_text()) == board


def test_a_forced_pass_is_taken_at_once():
    board = Board.from_transcript("d3c3b3b2f5a3a1c1")
    assert (board.to_move, board.legal_moves()) == ("white", ["e3", "f6"])


def test_a_game_can_end_early():
    board = Board.from_transcript("d3c3b3d2e1d6d7e3f4")
    assert (board.to_move, board.discs, board.legal_moves()) == (None, (13, 0), [])
    with pytest.raises(IllegalMoveError, match="the game is over"):
        board.play("a1")


def test_illegal_and_malformed_moves_get_different_errors():
    with pytest.raises(IllegalMoveError, match="a1 is illegal at move 1: black can play d3, c4"):
        Board().play("a1")
    with pytest.raises(NotationError, match="'z9' is not a square"):
        Board().play("z9")


@pytest.mark.parametrize("text", ["", "X" * 64, "-" * 65, "?" * 64 + " X", "X" * 70 + " O"])
def test_a_malformed_position_is_refused(text):
    with pytest.raises(NotationError, match="a position is"):
        Board.from_text(text)
