import gc
import json
import pickle
from itertools import pairwise
from pathlib import Path

import pytest

from evoplay import EvoplayError
from othello_gp import (
    PLAYERS,
    Board,
    EngineError,
    GtpPlayer,
    SearchPlayer,
    load_player,
    match,
    play_game,
    tournament,
)
from othello_gp.drawing.words import positions
from othello_gp.gtp.engine import serve
from tests.test_othello_gp.engines import left_behind, mock_command

RHINO = Path("/usr/games/gtp-rhino")
BLACK_MUST_PASS = "d3c3b3b2f5a3a1c1"
WIPEOUT = "d3c3b3d2e1d6d7e3f4"


def replies(*commands, after=""):
    boards = positions(Board.from_transcript(after))
    moves = [f"play {before.to_move} {then.moves[-1]}" for before, then in pairwise(boards)]
    answers = list(serve(load_player("first-move"), [*moves, *commands]))
    assert all(answer.endswith("\n\n") and "\n\n" not in answer[:-1] for answer in answers)
    return [answer.strip() for answer in answers[len(moves) :]]


def passes(game):
    return {a.to_move for a, b in pairwise(positions(game.board)) if a.to_move == b.to_move}


def test_the_engine_knows_the_commands_that_boards_use():
    needed = """protocol_version name version known_command list_commands quit boardsize clear_board
        komi play genmove undo showboard final_score list_games set_game time_settings time_left"""
    assert set(needed.split()) <= set(replies("list_commands")[0].split())
    assert replies("known_command undo", "known_command fly") == ["= true", "= false"]


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        ("7 protocol_version", "=7 2"),
        ("\ufeff\tPLAY  B\tF5 # a comment\r\n", "="),
        ("genmove Black", "= d3"),
        ("genmove white", "= pass"),
        ("set_game Othello", "="),
        ("set_game Go", "? unsupported game"),
        ("time_settings 300 0 0", "="),
        ("time_left b 10 0", "="),
        ("komi 6.5", "="),
        ("komi much", "? syntax error"),
        ("boardsize 19", "? unacceptable size"),
        ("3 fly", "?3 unknown command"),
        ("3", "?3 unknown command"),
        ("play b", "? syntax error"),
        ("play green f5", "? syntax error"),
        ("play b z9", "? syntax error"),
        ("play b a1", "? illegal move"),
        ("play w f5", "? illegal move"),
        ("play b pass", "? illegal move"),
        ("play w pass", "? illegal move"),
        ("undo", "? cannot undo"),
        ("final_score", "? cannot score"),
    ],
)
def test_the_engines_replies(command, reply):
    assert replies("", "# nothing", command) == [reply]


@pytest.mark.parametrize("said", [[], ["play b pass"], ["genmove b"]])
def test_the_engine_takes_a_pass_or_its_absence_and_undoes_what_it_was_told(said):
    undos = ["undo"] * (len(said) + 1)
    answers = replies("showboard", *said, "genmove w", *undos, "showboard", after=BLACK_MUST_PASS)
    assert answers[len(said) + 1] == "= e3"
    assert answers[0] == answers[-1]
    assert not [answer for answer in answers if answer.startswith("?")]


def test_the_engine_scores_officially_and_stops_at_quit():
    assert replies("final_score", "genmove w", "quit", "name", after=WIPEOUT) == [
        "= B+64",
        "= pass",
        "=",
    ]


def test_an_engine_plays_the_same_games_as_its_built_in_twin(tmp_path):
    with GtpPlayer(mock_command(tmp_path)) as engine:
        assert match(engine, "random", 10, opening_moves=2) == match(
            "first-move", "random", 10, opening_moves=2
        )
        assert engine.choose(Board.from_transcript(BLACK_MUST_PASS)) == "e3"
        with pytest.raises(EvoplayError, match="moves from the usual start"):
            engine.choose(Board.from_text(Board.from_transcript("f5").to_text()))
        with pytest.raises(EvoplayError, match="cannot be copied"):
            pickle.dumps(engine)
    assert not left_behind(tmp_path)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("hang", "did not answer `genmove white` within the timeout of 0.3 s"),
        ("wrapper", "did not answer"),
        ("flood", "did not answer .* not a GTP reply"),
        ("die", "exited with status 1 .* 'out of memory'"),
        ("mute", "closed its output"),
        ("refuse", "refused `genmove white`: 'not today'"),
        ("d4", r"illegal move 'd4' after \w\d, where white can play"),
        ("pass", "illegal move 'pass'"),
        ("binary", r"illegal move '\\x1b"),
        ("resign", "resigned"),
    ],
)
def test_a_broken_engine_ends_the_match_keeps_its_games_and_is_gone(tmp_path, fault, message):
    engine = GtpPlayer(mock_command(tmp_path, fault, good_games=3))
    engine.timeout = 0.3 if "did not answer" in message else 60
    with pytest.raises(EngineError, match=message) as caught:
        match(engine, "random", 10, epsilon=0)
    assert caught.value.result == match("first-move", "random", 3, epsilon=0)
    assert [game.white == "random" for game in caught.value.games] == [True, False, True]
    assert not left_behind(tmp_path)
    with pytest.raises(EngineError, match="has been ended"):
        engine.choose(Board())


def test_a_broken_tournament_keeps_its_games(tmp_path):
    with pytest.raises(EngineError) as caught:
        tournament(["swh", "random", GtpPlayer(mock_command(tmp_path, "die", 3), "mock")], 10)
    games = {name: total.games for name, total in caught.value.result.standings.items()}
    assert games == {"swh": 13, "random": 10, "mock": 3}
    assert caught.value.result.ratings.keys() == games.keys()


def test_an_engine_that_will_not_quit_or_is_forgotten_is_ended(tmp_path):
    GtpPlayer(mock_command(tmp_path, "linger")).close()
    assert not left_behind(tmp_path)
    GtpPlayer(mock_command(tmp_path, "linger"))
    gc.collect()
    assert not left_behind(tmp_path)


@pytest.mark.parametrize("command", ["", "./no-such-engine", "'unclosed"])
def test_an_engine_that_cannot_start(command):
    with pytest.raises(EngineError, match="cannot start the engine"):
        GtpPlayer(command)


def test_no_player_file_or_setting_starts_a_program(tmp_path):
    command = f"gtp:{mock_command(tmp_path)}"
    header = {"format": "evoplay-othello-player", "version": 1, "language": "classic"}
    for change in [{"trees": [command]}, {"language": command}, {"command": command}]:
        (tmp_path / "p.json").write_text(json.dumps(header | {"trees": ["10"]} | change))
        with pytest.raises(EvoplayError):
            load_player(tmp_path / "p.json")
    for read in (load_player, PLAYERS.part):
        with pytest.raises(EvoplayError):
            read(command)
    assert not (tmp_path / "pids").exists()


@pytest.mark.skipif(not RHINO.exists(), reason="needs Debian's grhino")
def test_real_games_against_gtp_rhino_with_passes_by_both_sides():
    passed, ours = set(), SearchPlayer("edgar", 4, 10)
    with GtpPlayer([str(RHINO), "--level=1", "--book=0"], "rhino") as rhino:
        for seed in range(20):
            players = (rhino, ours) if seed % 2 else (ours, rhino)
            game = play_game(*players, seed, epsilon=0.3)
            assert game.board.to_move is None
            passed |= {getattr(game, color) for color in passes(game)}
        assert match(rhino, "random", 10, epsilon=0).score >= 0.9
    assert passed == {"rhino", ours.name}
