import json
import re
import shlex
import signal
import subprocess
import sys
import time
from importlib import resources
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from evoplay import EvoplayError
from othello_gp import (
    Board,
    GtpPlayer,
    SearchPlayer,
    VotingPlayer,
    choose_winner,
    evolve,
    load_player,
    make_toolbox,
    match,
    play_game,
    read_games,
    tournament,
    write_games,
)
from othello_gp.commands.app import app
from othello_gp.commands.output import score
from tests.test_othello_gp.engines import left_behind, mock_command
from tests.test_othello_gp.test_formats import CASES

SMALL = ["--set", "population=20", "--set", "generations=2"]
TINY_PRESET = ["--set=positions=100", "--set=tuning.candidates=60", "--set=judge=swh"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, which saves a second each time, and returns its output."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, stdin=""):
        result = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


def test_help_imports_nothing_heavy(python):
    done = python("-X", "importtime", "-m", "othello_gp", "match", "--help")
    assert "--epsilon" in done.stdout
    assert not [name for name in ("numpy", "numba", "deap") if name in done.stderr]


def test_explain_prints_a_table_or_writes_a_page(run, tmp_path):
    command = "explain", "+ black_corners 10", "--games", "100", "--against", "swh"
    text = run(*command)
    assert "100 league games against swh." in text
    assert "the number of own discs on the corners" in text
    assert run(*command) == text != run(*command, "--seed", "1")
    assert run(*command, "--out", "terms.html") == "Page: terms.html\n"
    assert 'aria-label="a1 a8 h1 h8"' in (tmp_path / "terms.html").read_text(encoding="utf-8")


def test_an_expression_may_start_with_a_minus(python):
    done = python("-m", "othello_gp", "match", "- white black", "-1", "--seed", "-1")
    assert f"scores {score(match('- white black', '-1', seed=-1))} against -1" in done.stdout


def test_bad_input_gets_one_line_and_status_2(python):
    done = python("-m", "othello_gp", "show", "* black_edge white_near_corners")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "did you mean 'black_edges'" in done.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("match edgr swh", "did you mean 'edgar'"),
        ("match swh missing.json", "cannot read the player file"),
        ("match swh random@2", "random cannot search"),
        ("match swh swh@99", "depth: .* 14"),
        ("match swh swh --games 0", "from 1 to"),
        ("explain master", "'master' is not a tree"),
        ("explain greedy --games 2", "from 100 to"),
        ("explain greedy --against edgr", "did you mean 'edgar'"),
        ("explain greedy --out terms.svg", "ends in .html"),
        ("match swh swh --ties last", "tie rule"),
        ("match swh swh --games 200000 --out g.txt", "at most 100,000"),
        ("match swh swh --out .", "name of a file"),
        ("match swh gtp:./nothing", "cannot start"),
        ("match swh gtp:x --timeout 0", "timeout"),
        ("tournament swh", "2 to 5,000"),
        ("play --level 6", "1 to 5"),
        ("play swh@2 --level 2", "not both"),
        ("play --color red", "unknown colour"),
        ("show gtp:x", "only in match"),
        ("show swh --out a.svg", "not a tree"),
        ("show 10 --out a.png", r"ends in \.svg"),
        ("replay game.txt", "cannot read the game file"),
        ("replay ~nouser/x.pgn", "no home folder ~nouser"),
        ("match swh ~nouser/x.json", "no home folder ~nouser"),
        ("match swh swh --openings ~nouser/x", "no home folder ~nouser"),
        ("match swh swh --out ~nouser/x", "no home folder ~nouser"),
        ("convert x.pgn --out y.wtb", r"ends in \.pgn"),
        ("replay f5d6 --move 3", "0 to 2"),
        ("evolve --set populaton=5", "did you mean 'population'"),
        ("evolve --set population", "KEY=VALUE"),
        ("evolve --out a.txt", r"ends in \.json"),
        ("--import nothing_here players", "cannot import"),
    ],
)
def test_refusals(run, command, message):
    with pytest.raises(EvoplayError, match=message):
        run(*command.split())


def test_evolve_saves_the_librarys_winner_and_replaces_nothing(run, tmp_path):
    arguments = "evolve", *SMALL, "--set", "opponent=edgar", "--set", "selection.size=3"
    output = run(*arguments, "--seed", "4")
    selection = {"name": "tournament", "size": 3}
    toolbox = make_toolbox(population=20, generations=2, opponent="edgar", selection=selection)
    winner = choose_winner(toolbox, list(evolve(toolbox, 4))[-1].population, 4)
    assert f"Winner: {winner}\n" in output
    assert "reconstruction" in output
    assert "winner-2.json" in run(*arguments)
    with pytest.raises(EvoplayError, match="add --force"):
        run(*arguments, "--out", "winner.json")
    assert str(load_player("winner.json").tree) == str(winner)
    run(*arguments, "--out", "winner.json", "--force")
    assert json.loads((tmp_path / "winner.json").read_text())["notes"].endswith("--seed 0")


def test_evolve_takes_a_preset_and_shows_how_far_it_is(run, tmp_path):
    output = run("evolve", "--preset", "strong", "--set", "generations=2", *TINY_PRESET)
    assert [line.split()[-1] for line in output.splitlines()[:4]] == ["done", "0%", "50%", "100%"]
    assert load_player("winner.json").language.name == "rich"
    assert "--set preset=strong" in json.loads((tmp_path / "winner.json").read_text())["notes"]


def test_a_voting_run_also_saves_its_population(run):
    run("evolve", *SMALL, "--set", "fitness=voting", "--out", "new/v.json")
    assert isinstance(load_player("new/v.voters.json"), VotingPlayer)
    assert "20 trees vote" in run("show", "new/v.voters.json")


def test_a_match_saves_games_that_replay(run):
    output = run("match", "swh@2+4", "edgar", "--games", "4", "--out", "games.txt")
    assert f"swh@2+4 scores {score(match(SearchPlayer('swh', 2, 4), 'edgar', 4))}" in output
    assert "reconstruction" in output
    assert run("replay", "games.txt", "--game", "4").endswith(("wins.\n", "A draw.\n"))


def test_a_repeated_game_has_no_interval(run):
    output = run("match", "white", "first-move", "--epsilon", "0", "--ties", "first")
    assert "no interval" in output
    assert "[" not in output


def test_written_for_white(run, tmp_path):
    terms = "--epsilon", "0", "--ties", "first", "--games", "1"
    assert "0.0 to 27.0" in run("match", "first-move", "white", "--written-for", "white", *terms)


def test_a_tournament_prints_the_librarys_figures_and_names_as_text(run, tmp_path):
    file = {"format": "evoplay-othello-player", "version": 1, "language": "classic"}
    (tmp_path / "p.json").write_text(json.dumps(file | {"name": "[/red]", "trees": ["white"]}))
    lines = run("tournament", "p.json", "swh", "random", "--games", "50").splitlines()
    result = tournament(["p.json", "swh", "random"], 50)
    for line, (name, total) in zip(lines[1:4], result.standings.items(), strict=True):
        assert f"{name} {score(total)}" in " ".join(line.split())
    for name, rating in result.ratings.items():
        low, high = map(round, result.rating_intervals[name])
        assert f"{name} {round(rating)} [{low}, {high}]" in " ".join(" ".join(lines).split())


def test_a_large_tournament_prints_one_narrow_line_for_each_player(run):
    lines = run("tournament", "swh", *["+ black " * 9 + "white"] * 100, "--games", "2").splitlines()
    assert len(lines) < 112
    assert max(map(len, lines)) <= 80
    assert lines[101].split()[0] == "101"
    assert any("of the 5,050 pairs played" in line for line in lines)


def test_a_users_own_player_and_terminal(python, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import othello_gp\n"
        "def choose(board): return board.legal_moves()[0]\n"
        "@othello_gp.TERMINALS.register('discs')\n"
        "def discs(own, opponent): return own.bit_count()\n"
    )
    done = python(
        "-m", "othello_gp", "--import", "mine", "match", "mine:choose", "discs", "--games", "9"
    )
    assert score(match("first-move", "greedy", 9)) in done.stdout


def test_a_person_plays_a_whole_game(run):
    game, board, typed = play_game("black_edges", "first-move"), Board(), []
    for move in game.board.moves:
        typed += [move.upper()] * (board.to_move == "black")
        board = board.play(move)
    mistakes = ["undo", "a1", "z9", "", "pass", "hint", "f5", "undo"]
    output = run("play", "first-move", stdin="\n".join(mistakes + typed) + "\n")
    for said in ("no move to take back", "a1 is illegal", "not a square", "would play d3"):
        assert said in output
    assert output.endswith(f"Black 39, White 0. Black wins.\nYou win.\n{game.transcript}\n")


@pytest.mark.parametrize("stdin", ["quit\n", ""])
def test_a_game_that_is_left_can_be_carried_on(run, stdin):
    reply = SearchPlayer("swh", 5, 10).choose(Board.from_transcript("f5d6"))
    output = run("play", "swh", "--color", "White", "--level", "3", "--start", "f5d6", stdin=stdin)
    assert output.endswith(f"--start f5d6{reply}\n")


def test_show_and_replay_write_files(run, tmp_path):
    assert "Infix:    white / (black * 10)" in run("show", "/ white * black 10", "--out", "t.svg")
    assert len(ElementTree.parse(tmp_path / "t.svg").findall(".//{*}text")) == 5
    run("replay", "1. F5 2. D6", "--out", "game.html")
    assert "Move 2: White plays d6." in (tmp_path / "game.html").read_text()
    assert run("replay", "f5d6c3", "--move", "2").count("Move") == 1
    assert run("replay", "f5d6c3").count("Move") == 3


def test_replay_names_a_files_broken_game_and_shows_the_next(run, tmp_path):
    handicap = (CASES / "handicap-fen.pgn").read_text()
    (tmp_path / "g.pgn").write_text(f'[Event "x"]\n1. a1\n\n{handicap}')
    shown = CliRunner().invoke(app, ["replay", "g.pgn"])
    assert "Skipped g.pgn, game 1, line 1: a1 is illegal" in shown.stderr
    assert shown.stdout.startswith("Black: first\nWhite: second")
    assert shown.stdout.endswith("Black 7, White 5. Black to move.\n")
    assert run("replay", "g.pgn", "--game", "2") == shown.stdout
    with pytest.raises(EvoplayError, match="holds games 1 to 2"):
        run("replay", "g.pgn", "--game", "3")


def test_a_game_from_a_diagram_can_be_carried_on(run):
    said = run("play", "swh", "--start", str(CASES / "diagram.txt"), stdin="d3\nquit\n")
    start = shlex.split(said.splitlines()[-1])[-1]
    assert Board.from_transcript(start).start == read_games(CASES / "diagram.txt")[0].board
    assert "Black 3, White 5." in run("play", "swh", f"--start={start}", stdin="undo\nq\n")


def test_a_collection_becomes_openings_and_a_match_becomes_pgn(run, tmp_path):
    sources = [str(CASES / name) for name in ("two-games.wtb", "game.sgf")]
    assert run("convert", *sources, "--moves", "4", "--out", "o.ggf") == "2 games: o.ggf\n"
    assert "Games 4:" in run("match", "swh", "edgar", "--openings", "o.ggf", "--out", "m.pgn")
    assert [(game.transcript[:8], game.black) for game in read_games(tmp_path / "m.pgn")] == [
        (opening, black) for opening in ("f5f4g3g4", "f5f6f7c5") for black in ("swh", "edgar")
    ]
    with pytest.raises(EvoplayError, match="opening 1 is a finished game"):
        run("tournament", "swh", "edgar", "--openings", "m.pgn")


def test_a_player_agrees_with_its_own_games(run, tmp_path):
    write_games([play_game("swh", "swh")] * 9, tmp_path / "own.pgn")
    assert "was played: 1.000 [0.9" in run("agreement", "swh", "own.pgn")


def test_every_listed_name_is_a_player(run):
    names = re.findall(r"^  (\S+)", run("players").split("\n\n")[0], re.MULTILINE)
    assert {"edgar", "swh"} <= {load_player(name).name for name in names}


def test_train_edgar_writes_the_shipped_weights(run, tmp_path):
    run("train-edgar", "--out", "weights.json")
    shipped = resources.files("othello_gp") / "data" / "edgar.json"
    assert json.loads((tmp_path / "weights.json").read_text()) == json.loads(shipped.read_text())


def test_the_engine_writes_only_replies(run, tmp_path):
    (tmp_path / "chatty.py").write_text("def choose(board):\n    print('hm')\n    return 'f5'\n")
    commands = b"\xff\n1 genmove b\n"
    assert run("gtp", "chatty:choose", stdin=commands) == "? unknown command\n\n=1 f5\n\n"


def test_our_controller_plays_our_engine():
    command = [sys.executable, "-m", "othello_gp", "gtp", "swh", "--level", "2"]
    with GtpPlayer(command, timeout=250) as engine:
        for seed in range(4):
            expected = play_game(SearchPlayer("swh", 3, 6), "random", seed)
            assert play_game(engine, "random", seed).transcript == expected.transcript


def test_a_match_that_an_engine_breaks_reports_and_saves_its_games(python, tmp_path):
    engine = f"gtp:{mock_command(tmp_path, 'die', 3)}"
    done = python("-m", "othello_gp", "match", "swh", engine, "--out", "games.txt")
    assert done.returncode == 2
    assert "Games 3:" in done.stdout
    assert "exited with status 1" in done.stderr
    assert "Traceback" not in done.stderr
    assert read_games(tmp_path / "games.txt")[2].board.to_move is None


def start(folder, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "othello_gp", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_match_keeps_its_games_and_ends_a_hung_engine(tmp_path, stop):
    engine = f"gtp:{mock_command(tmp_path, 'wrapper', 2)}"
    with start(tmp_path, "match", "swh", engine, "--out", "games.txt") as process:
        while process.poll() is None and not (tmp_path / "pids.hung").exists():
            time.sleep(0.05)
        process.send_signal(stop)
        assert "Games 2:" in process.stdout.read()
    assert process.returncode == 130
    assert len((tmp_path / "games.txt").read_text().splitlines()) == 2
    assert not left_behind(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_stopped_evolution_saves_its_winner_so_far(tmp_path):
    with start(tmp_path, "evolve", "--set", "generations=100000") as process:
        assert [process.stdout.readline().split()[0] for _ in range(2)] == ["generation", "0"]
        process.send_signal(signal.SIGINT)
        assert "Winner: " in process.stdout.read()
    assert process.returncode == 130
    assert load_player(tmp_path / "winner.json").name == "winner"
