import io
import re
import sys
import threading
from pathlib import Path

import pytest

from mastermind import score
from mastermind.commands import options, screen
from mastermind.commands.app import main
from tests.test_mastermind.helpers import SAMPLE_GAME

NOTES = Path(__file__).parent / "data"


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command in this process, and returns its status, output and notices."""

    def command(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["mastermind", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return command


@pytest.fixture
def history(tmp_path):
    def write(turns):
        lines = ["654321", *(f"{guess} --> <+{e},-{m}>" for guess, (e, m) in turns)]
        (tmp_path / "game.txt").write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
        return tmp_path / "game.txt"

    return write


def test_score_needs_no_heavy_library(python):
    done = python("-X", "importtime", "-m", "mastermind", "score", "654321", "045894")
    assert done.stdout.startswith("<+0,-2>")
    assert not re.search(r"\| +(numpy|numba)\n", done.stderr)


def test_play_asks_for_a_guess_before_the_player_has_loaded(run, monkeypatch):
    asked, load = threading.Event(), options.toolbox_for
    monkeypatch.setattr(options, "toolbox_for", lambda *given: asked.wait(60) and load(*given))
    monkeypatch.setattr(screen, "ask", lambda _: asked.set())
    assert run("play")[1].startswith("The secret was")


def test_what_solve_prints_is_a_history_of_true_answers(run, tmp_path):
    status, out, _ = run("solve", "654321", "--player=ga", "--set", "selection.size=4")
    turns = re.findall(r"(\d{6}) --> <\+(\d),-(\d)>", out)
    assert (status, turns[-1][0]) == (0, "654321")
    assert all(score("654321", guess) == (int(e), int(m)) for guess, e, m in turns)
    assert "best fitness" in out
    (tmp_path / "game").write_text(out, encoding="utf-8")
    assert run("assist", tmp_path / "game")[1] == f"Solved in {len(turns)} guesses: 654321\n"


def test_solve_uses_the_champion_and_coloured_pegs_in_a_terminal(run, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    out = run("solve", "red blue red white", "--alphabet=colors")[1]
    assert out.startswith("# champion plays 4×8")
    assert re.search(r"\x1b\[[\d;]+m +red ", out)


def test_an_unsolved_game_and_the_demonstration_say_how_they_end(run):
    status, out, _ = run("solve", "5555", "--set", "max_guesses=1")
    assert (status, out.splitlines()[-1]) == (1, "# Unsolved at the limit of 1 guess.")
    out = run("solve", "--player=demonstration")[1]
    assert "Solved at generation" in out
    assert re.search(r"which is [0-7]{8}\n", out)
    assert "Assuming 8 colours" in run("solve", "0123", "--player=demonstration")[2]


def test_a_person_plays(run):
    secret = run("play", "--seed=5", typed="quit\n")[1].split()[-1]
    status, out, notices = run("play", "--seed=5", typed=f"12\n0011\nhint\n{secret}\n")
    assert (status, out.splitlines()[-1]) == (0, "Solved in 2 guesses.")
    assert "2 pegs, not 4" in notices
    assert re.search(r"Try \d{4}", notices)


def test_assist_proposes_the_next_guess_for_the_courseworks_file(run, history):
    status, out, notices = run("assist", history([*SAMPLE_GAME.items()][:7]), "--no-repeats")
    assert (status, out) == (0, "Next guess: 654321\n")
    assert "Assuming 10 colours" in notices
    assert "1 code fits" in notices


def test_a_wrong_line_is_pointed_out_and_can_be_corrected(run, history):
    file = history([*(SAMPLE_GAME | {"950643": (0, 0)}).items()][:12])
    status, _, notices = run("assist", file)
    assert status == 2
    assert re.findall(r"line (\d+): ", notices) == ["5"]
    status, out, notices = run("assist", file, "--continue", typed="1 1\nfix 4 1 3\n6 0\n")
    assert (status, out.splitlines()[-1]) == (0, "Solved in 13 guesses: 654321")
    assert "must be corrected first" in notices


@pytest.mark.parametrize(
    ("file", "flags", "count", "among"),
    [
        ("ab.txt", "--colors 10 --no-repeats", 33, "7309"),
        ("bulls-cows-letters.txt", "--colors 10 --no-repeats", 33, "7309"),
        ("first-line-skipped.txt", "--colors 10 --no-repeats", 33, "7309"),
        ("peg-letters.txt", "--alphabet R,G,B,Y,O,P", 14, ""),
        ("initials.txt", "--alphabet RGBYOP", 14, ""),
        ("one-to-six.txt", "--colors 6 --alphabet 1-6", 5, "4566 4665 5466 6465 6636"),
        ("all-solutions.txt", "", 9, "067 068 075 507 508 595 607 608 805"),
    ],
)
def test_notes_as_people_keep_them_give_the_codes_that_fit(run, file, flags, count, among):
    status, out, _ = run("assist", NOTES / file, *flags.split(), "--list")
    assert (status, len(set(out.split()))) == (0, count)
    assert among in " ".join(out.split())
    status, guess, notices = run("assist", NOTES / file, *flags.split())
    assert (status, guess[:11]) == (0, "Next guess:")
    assert f"{count} codes fit the answers.\n{', '.join(out.split())}" in notices


@pytest.mark.parametrize(
    ("text", "flags", "pointer"),
    [
        ((NOTES / "initials.txt").read_text(), "", "--alphabet R,G,B,Y,..."),
        ((NOTES / "initials.txt").read_text(), "--colors 6", "--alphabet R,G,B,Y,..."),
        ((NOTES / "one-to-six.txt").read_text(), "--colors 6", "--alphabet 1-6"),
        ((NOTES / "one-to-six.txt").read_text(), "", "--alphabet 1-6"),
        ("1122 0 0\n3456 1 1", "", "--alphabet 1-6"),
        ("1126 1 0", "--colors 6", "--alphabet 1-6"),
        ("1122 1 0", "", "--alphabet 1-6"),
        ("1234 1 0\n5678 1 1", "", "--alphabet 1-8"),
        ("1234 1 0", "--colors 10", "--alphabet 1-10"),
        ("1122 1 0", "--list", "--alphabet 1-6"),
        ("1122 1 0", "--continue", "--alphabet 1-6"),
        ("abcd 1 0", "--colors 16", "--alphabet A-F"),
    ],
)
def test_another_alphabet_is_asked_for_and_never_guessed(run, tmp_path, text, flags, pointer):
    (tmp_path / "game").write_text(text)
    ended, out, notices = run("assist", tmp_path / "game", *flags.split())
    assert (ended, out, pointer in notices) == (2, "", True)
    ended, _, notices = run(
        "assist", tmp_path / "game", "--alphabet=digits", "--colors=36", "--list"
    )
    assert (ended, "--alphabet" in notices) == (0, False)


def test_assist_asks_before_it_suggests_colours_that_the_notes_do_not_show(run, tmp_path):
    (tmp_path / "game").write_text("0123 1 0\n4567 0 1")
    ended, out, notices = run("assist", tmp_path / "game")
    assert (ended, out, "--colors 8" in notices) == (2, "", True)
    ended, out, _ = run("assist", tmp_path / "game", "--colors=8", "--list")
    assert (ended, max(out)) == (0, "7")


def test_a_list_that_is_not_whole_and_a_file_that_is_too_large_say_so(run, tmp_path):
    (tmp_path / "game").write_text("01234567 1 1")
    _, out, notices = run("assist", tmp_path / "game", "--colors=16", "--list")
    assert (len(out.split()), "At least 100,000" in notices) == (100_000, True)
    (tmp_path / "game").write_text(" " * 1_000_001)
    assert "the limit is 1,000,000 bytes" in run("assist", tmp_path / "game")[2]


def test_the_prompt_takes_every_notation_and_lists_the_codes(run):
    typed = "-\n2345 1A3B\nfix 2 BBWW\n2354 0B4C\nundo\nlist\n2354 BBBB\n"
    status, out, _ = run("assist", "--player=knuth", typed=typed)
    assert (status, out.splitlines()[-1]) == (0, "Solved in 3 guesses: 2354")
    assert "\n2354\n2435\n2543\n3245\n4325\n5342\n" in out


def test_a_conversation_with_slips(run):
    typed = "undo\n3 1\n2 2\nundo\n0123 --> 0 0\nfix 9 1 1\n4455 -> 2 2\n4545 -> 4 0\n"
    status, out, notices = run("assist", "--player=knuth", typed=typed)
    assert (status, out.splitlines()[-1]) == (0, "Solved in 3 guesses: 4545")
    for complaint in "nothing to undo", "impossible answer", "9 has no answer":
        assert complaint in notices


def test_assist_admits_when_it_cannot_prove_that_nothing_fits(run, tmp_path):
    symbols = "0123456789abcdefghijklmnopqrstuvwxyz"
    guesses = [
        (symbols * 40)[start::step][:16] for start in (0, 9, 20) for step in (1, 5, 7, 11, 13)
    ]
    (tmp_path / "game").write_text("".join(f"{guess} 3 4\n" for guess in guesses))
    status, out, notices = run("assist", tmp_path / "game", "--set", "effort=1000")
    assert (status, out[:11]) == (0, "Next guess:")
    assert "cannot prove" in notices


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score 123 1234", "3 pegs"),
        ("solve --pegs 7 --no-repeats", "7 pegs need at least 7 colours"),
        ("solve --player knut", "did you mean 'knuth'"),
        ("solve --player entropy --pegs 8 --colors 16", "champion"),
        ("solve 1127 --alphabet 1-6", "not one of the 6 colours"),
        ("solve --set pegs=3", "--pegs"),
        ("assist nowhere.txt", "cannot read the history"),
        ("assist --player demonstration", "reads the secret"),
        ("openings --out t.json --size big", "5x8"),
    ],
)
def test_bad_input_gets_one_message(run, arguments, cause):
    status, out, notices = run(*arguments.split())
    assert (status, out, notices.count("Error: ")) == (2, "", 1)
    assert cause in notices.splitlines()[-1]


def test_players_lists_each_with_its_options(run):
    out = run("players")[1]
    assert all(each in out for each in ("most-parts", "demonstration", "population = 200"))


def test_assist_assumes_six_colours_only_if_the_notes_show_the_sixth(run, tmp_path):
    (tmp_path / "game").write_text("0123 1 0\n0011 0 0")
    ended, out, notices = run("assist", tmp_path / "game")
    assert (ended, out, "--colors 6" in notices) == (2, "", True)
    assert run("assist", tmp_path / "game", "--colors=4", "--list")[1].split() == ["2222", "3333"]
    (tmp_path / "game").write_text("0123 1 0\n0055 0 0")
    assert run("assist", tmp_path / "game")[0] == 0


BULLS_AND_COWS = "1407 1460 1506 1570 4016 4071 5017 5061"


@pytest.mark.parametrize(
    ("file", "flags", "fitting"),
    [
        ("forum-table.txt", ["--colors=10", "--no-repeats"], BULLS_AND_COWS),
        ("numbered-turns.txt", ["--colors=10", "--no-repeats"], BULLS_AND_COWS),
        ("labelled-turns.txt", [], "2023 5004 5024 5051 5132"),
    ],
)
def test_pasted_notes_give_the_codes_that_fit(run, file, flags, fitting):
    status, out, _ = run("assist", NOTES / file, "--list", *flags)
    assert (status, out.split()) == (0, fitting.split())


@pytest.mark.parametrize(
    "flags", [["--feedback=exact"], ["--set=feedback=exact"], ["--lies=2"], ["--maker=liar"]]
)
def test_what_solve_prints_of_a_variant_is_a_history_of_it(run, tmp_path, flags):
    status, out, _ = run("solve", "0512", *flags)
    (tmp_path / "game.txt").write_text(out, encoding="utf-8")
    assert (status, "<+" in out) == (0, "exact" not in flags[0])
    assert run("assist", tmp_path / "game.txt", *flags, "--list")[:2] == (0, "0512\n")


def test_the_variants_at_the_prompt(run):
    assert run("score", "1234", "1325", "--feedback=exact")[1] == "1  1 exact\n"
    typed = "1\n0\nfix 2 2\n"
    _, out, _ = run("assist", "--pegs=2", "--colors=3", "--feedback=exact", typed=typed)
    assert "Solved in 2 guesses" in out
    _, out, _ = run("play", "--maker=adversary", typed="0011\n")
    assert "<+0,-0>" in out
    assert "There was no secret" in out
    assert "False answers: to guess" in run("play", "--lies=1", "--seed=1", typed="0011\n" * 9)[1]
    assert "never be asked" in run("assist", "--maker=adversary")[2]
