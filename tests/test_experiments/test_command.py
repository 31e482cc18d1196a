import re
from pathlib import Path

import pytest

import experiments
from tests.conftest import without_progress
from tests.test_experiments.helpers import run, trial_files, write


@pytest.fixture(autouse=True)
def _study():
    write(Path("study.toml"), 'trials = 6\n[setups."[red]a"]\nshift = 1')


def test_a_run_prints_its_summary_and_a_second_runs_nothing(command):
    status, output, notices = command("--jobs", 1, "--author", "007")
    assert (status, notices) == (0, "")
    assert "[red]a" in output
    assert f"Report: {Path('runs/study/report.html')}" in output
    assert Path("runs/study/notes.md").read_text() == "6 trials by 007\n"
    assert command("--jobs", 1) == (
        0,
        output,
        f"{Path('runs/study')} already holds 6 of 6 trials.\n",
    )


def test_other_seeds_and_settings_get_folders_of_their_own(command):
    for options in (["--seed", 0], ["--seed", 2], ["--set", "shift=3"], ["--trials", "ALL"]):
        assert command("--jobs", 1, *options)[0] == 0
    names = ["study", "study-seed-2", "study-shift-3", "study-trials-all"]
    assert sorted(folder.name for folder in Path("runs").iterdir()) == names
    assert experiments.load_run("runs/study-trials-all").details("[red]a", 5)["exhaustive"]


def test_failed_trials_set_the_exit_status(command):
    write(Path("own.py"), "def step(trial): return 1 / trial")
    status, output, notices = command("--jobs", 1, "--out", "out", "--set", "step=own:step")
    assert status == 1
    assert "1 of 6 trials failed" in output
    assert "ZeroDivisionError" in notices


def test_a_dry_run_counts_and_writes_nothing(command):
    assert "Trials: 6, of which 0 are stored" in command("--dry-run")[1]
    assert not Path("runs").exists()
    command("--jobs", 1, "--trials", 2)
    assert "2 are stored" in command("--dry-run")[1]
    assert len(trial_files("runs/study")) == 2
    assert "--rerun" in command("--dry-run", "--out", "runs/study", "--seed", 1)[2]


def test_too_few_trials_are_told_before_and_after_the_run(command):
    for options in (["--dry-run"], ["--jobs", 1]):
        output = command(*options, "--trials", 2, "--set", "setups.b={}")[1]
        assert re.search("^Warning: .*too few trials", output, re.M)


def test_a_dry_run_tries_the_users_code(command):
    write(Path("own.py"), "def step(): ...")
    status, _, notices = command("--dry-run", "--set", "step=own:step")
    assert status == 2
    assert "a tiny run of '[red]a' failed: TypeError" in notices


def test_the_listing_has_settings_and_parts_with_their_options(command):
    lines = [" ".join(line.split()) for line in command("--list")[1].splitlines()]
    assert "shift = 0 Added to every score." in lines
    assert lines[lines.index("jump Adds its size.") + 1] == "Options: size = 1, times = 1"


@pytest.mark.parametrize("game", ["mastermind", "othello"])
def test_the_listing_fits_a_terminal_and_shows_no_internals(command, game):
    output = command("--list", game=game)[1]
    assert max(map(len, output.splitlines())) <= 80
    assert not re.search(r"\w\(\w+=|function = |= \(\)|= None|0x[0-9a-f]{6}", output)
    assert {"mastermind": "  player = ga  ", "othello": "tournament (size = 7)"}[game] in output


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--trials", "0"], "--trials: should be a whole number"),
        (["--jobs", "0"], "must be from 1 to 512"),
        (["--set", "shift"], "--set takes KEY=VALUE"),
        (["--set", "game=othello"], "a study of othello, and this command plays toy"),
        (["absent.toml"], "cannot read the study file"),
        (["~nouser/x.toml"], "no home folder ~nouser"),
        (["--out", "~nouser/x"], "no home folder ~nouser"),
        (["--out", "study.toml"], "is a file"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(command, arguments, told):
    status, output, notices = command(*arguments)
    assert (status, output, notices.count("\n")) == (2, "", 1)
    assert told in notices
    assert not Path("runs").exists()


def test_the_report_command_needs_only_the_folder(python):
    run({"trials": 2}, "out")
    Path("out").rename("moved")
    done = python("-m", "experiments.report", "moved")
    assert done.returncode == 0, done.stderr
    assert Path("moved/report.html").is_file()
    refused = python("-m", "experiments.report", "out")
    assert (refused.returncode, without_progress(refused.stderr).count("\n")) == (2, 1)


def test_help_imports_nothing_slow(python):
    script = "import sys, experiments.command, experiments.report.__main__; print(*sys.modules)"
    loaded = set(python("-c", script).stdout.split())
    assert "typer" in loaded
    assert loaded.isdisjoint({"numpy", "pydantic", "pandas", "joblib"})
