"""Shards and merged folders give the tables of one run."""

import errno
import os
import shutil
import signal
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoplay
import experiments
from evoplay import EvoplayError
from experiments.store.shards import Shard, shares
from tests.test_experiments import toy
from tests.test_experiments.helpers import (
    assert_same_tables,
    at_the_gate,
    calls,
    gated_study,
    posix_only,
    run,
    trial_files,
    write,
)

STUDY = {"trials": 5, "setups": {"a": {}, "b": {"shift": 1, "trials": 3}}}
OWN = {"game": None, "trial": "mine:trial", "measure": {"column": "x", "better": "higher"}}


def merged(*folders, out="all"):
    return experiments.merge_runs(folders, out, report=False)


def snapshot(*folders):
    files = (file for each in folders for file in Path(each).rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files}


def assert_same_run(first, second):
    assert_same_tables(first, second)
    assert first.compare().equals(second.compare())
    assert first.findings() == second.findings()


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(1, 30))
def test_each_trial_is_in_one_shard_and_shards_differ_by_one_at_most(trials, count):
    setups = [SimpleNamespace(name=name, trials=each) for name, each in enumerate(trials)]
    every = [shares(setups, Shard(number + 1, count)) for number in range(count)]
    for setup in setups:
        assert sorted(n for each in every for n in each[setup.name]) == list(range(setup.trials))
    for names in [range(len(trials)), *([each] for each in range(len(trials)))]:
        sizes = [sum(len(each[name]) for name in names) for each in every]
        assert max(sizes) - min(sizes) <= 1


@pytest.mark.parametrize("shard", [(0, 3), (4, 3), (1, 0), (1.5, 3), (True, 2), 3, "3 of 20"])
def test_a_shard_that_cannot_be_is_refused(shard):
    with pytest.raises(EvoplayError, match=r"numbers are 1 to N|write a shard as 3/20"):
        run(STUDY, "out", shard=shard)
    assert not Path("out").exists()


@posix_only
@pytest.mark.parametrize("folders", [["shared"] * 3, ["one", "two", "three"]], ids=lambda f: f[0])
@pytest.mark.slow
def test_shards_that_are_killed_and_resumed_equal_one_run(folders, tmp_path, start):
    def shard(number):
        return start("--out", folders[number - 1], "--jobs", 1, "--shard", f"{number}/3")

    study = gated_study(tmp_path)
    first, second, third = map(shard, (1, 2, 3))
    at_the_gate(tmp_path)  # Trial 5 is the third shard's second.
    os.killpg(third.pid, signal.SIGKILL)
    for each in first, second:
        assert "has finished 4 of its 4 trials" in each.communicate()[0]
        assert each.returncode == 0
    assert merged(*folders).missing == 3
    (tmp_path / "gate").unlink()
    before = len(calls(tmp_path))
    run(study, folders[2], shard=(3, 3))
    assert [trial for trial, _ in calls(tmp_path)[before + 1 :]] == [5, 8, 11]  # After a replay.
    sources, whole = snapshot(*folders), run(study, "whole")
    assert_same_run(merged(*folders), whole)
    assert snapshot(*folders) == sources
    assert not list(tmp_path.glob("*/report.html"))
    assert_same_run(run("all", "again"), whole)


def test_shards_start_together_in_one_folder():
    errors = []

    def shard(number):
        try:
            run(STUDY, "out", shard=(number, 10))
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=shard, args=(number + 1,)) for number in range(10)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert errors == []
    assert_same_run(experiments.load_run("out"), run(STUDY, "whole"))


@posix_only
def test_a_file_system_without_locks_stops_nothing(monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    run(STUDY, "out", shard=(1, 2))
    assert len(run(STUDY, "out").finished) == len(merged("out").finished) == 8


def test_a_shard_is_refused_where_it_could_displace_the_others(monkeypatch):
    with pytest.raises(EvoplayError, match="cannot take --rerun"):
        run(STUDY, "out", shard=(1, 2), rerun=True)
    usual = toy.Toy.run_trial

    def while_another_study_starts(self, settings, trial):
        monkeypatch.setattr(toy.Toy, "run_trial", usual)
        run(STUDY, "out", seed=1, shard=(99, 99))
        return usual(self, settings, trial)

    monkeypatch.setattr(toy.Toy, "run_trial", while_another_study_starts)
    with pytest.raises(EvoplayError, match="another process started a different study"):
        run(STUDY, "out", shard=(1, 2))


def test_all_the_shards_together_replay_only_one_trial_of_each_setup():
    write(
        Path("mine.py"),
        "def trial(seed, k):\n    open('calls', 'a').write('.')\n    return {'x': 1}",
    )
    for number in (1, 2, 3):
        run(OWN | {"trials": 3, "grid": {"k": [1, 2]}}, "out", shard=(number, 3))
    assert len(Path("calls").read_text()) == 6 + 2


def test_a_dry_run_counts_the_shards_trials(command):
    write(Path("study.toml"), "trials = 7")
    assert "Trials in shard 2/3: 2," in command("--dry-run", "--shard", "2/3")[1]


def test_further_trials_and_other_setups_merge_into_a_study():
    setups = {
        "c": {"cheats": True},
        "d": {"cheats": True, "shift": 1},
        "e": {"grid": {"shift": [2, 3]}},
    }
    run(STUDY | {"trials": 2}, "few")
    run(STUDY, "more")
    run({"trials": 5, "setups": setups}, "others")
    whole = run({"trials": 5, "setups": STUDY["setups"] | setups}, "whole")
    assert_same_run(merged("few", "more", "others"), whole)
    before = trial_files("all")
    assert_same_run(run("all", "again"), whole)
    assert len(run("all", None, trials=6).finished) == 36
    assert set(before) < set(trial_files("all"))


def test_the_baseline_is_one_that_setups_were_compared_with():
    run({"trials": 2, "setups": {"mine": {"shift": 3}}}, "mine")
    run(STUDY | {"baseline": "b"}, "theirs")
    assert set(merged("mine", "theirs").compare().baseline) == {"b"}


def test_an_edit_between_two_folders_does_not_pass_for_an_effect_of_their_settings():
    for folder, offset, size in ("one", 0, 1), ("two", 0, 2), ("three", 100, 3):
        write(Path("mine.py"), f"def trial(seed, size): return {{'x': size + {offset}}}")
        run(OWN | {"trials": 1, "grid": {"size": [size]}}, folder)
    assert list(merged("one", "two").trials.x) == [1, 2]
    with pytest.raises(EvoplayError, match=r"one and three .* different versions of trial\(\)"):
        merged("one", "three", out="other")


def test_two_peoples_files_of_one_name_stay_apart():
    for name, value in ("ada", 1), ("bo", 2):
        write(Path(name, "mine.py"), f"def {name}(seed): return {{'x': {value}}}")
        text = (
            f'trial = "mine:{name}"\nmeasure = {{column = "x", better = "lower"}}\n[setups.{name}]'
        )
        run(write(Path(name, "study.toml"), text), f"{name}-out", trials=1)
        shutil.rmtree(name)
    merged("ada-out", "bo-out")
    assert list(run("all", "again").trials.x) == [1, 2]
    both = {
        "a": {"trial": "all/study/code/mine.py:ada"},
        "b": {"trial": "all/study/code-2/mine.py:bo"},
    }
    assert list(run(OWN | {"trials": 1, "setups": both}, "one-study").trials.x) == [1, 2]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"seed": 1}, "their seeds are 0 and 1"),
        ({"setups": {"b": {"shift": 2}}}, "their setups 'b' differ in shift"),
        (
            {"game": "mastermind", "setups": {"k": {"pegs": 2, "player": "knuth"}}},
            "of toy, and the other of mastermind",
        ),
    ],
)
def test_folders_of_different_studies_are_refused(change, told):
    run(STUDY, "one", shard=(9, 9))
    run(STUDY | change, "two", shard=(9, 9))
    with pytest.raises(EvoplayError, match=f"one and two cannot be merged: .*{told}"):
        merged("one", "two")
    assert not Path("all").exists()


@pytest.mark.parametrize(
    ("value", "shard", "told"),
    [
        ("SIZE", (2, 2), "differ in your own code or its values: trial"),
        ("int(open('size').read())", (2, 2), "differ in the file size"),
        ("int(os.environ['SIZE'])", None, "trial 0 of 'default' has another x"),
    ],
)
def test_trials_of_other_code_or_data_are_refused(value, shard, told, monkeypatch):
    for size, folder, part in ("1", "one", (1, 2)), ("2", "two", shard):
        source = f"import os\ndef trial(seed): return {{'x': {value}}}"
        write(Path("mine.py"), source if "'SIZE'" in value else source.replace("SIZE", size))
        write(Path("size"), size)
        monkeypatch.setenv("SIZE", size)
        run(OWN | {"trials": 2}, folder, shard=part)
    with pytest.raises(EvoplayError, match=told):
        merged("one", "two")


def test_copies_of_one_run_are_found_when_their_shards_meet():
    write(
        Path("mine.py"),
        "from random import *\ndef trial(s):\n    seed(1)\n    return {'x': random()}",
    )
    for number in (1, 2):
        run(OWN | {"trials": 2}, str(number), shard=(number, 2))
    with pytest.raises(EvoplayError, match="copies of one run"):
        merged("1", "2")


def test_another_evoplay_merges_once_it_has_replayed_the_older_trials(monkeypatch):
    run(STUDY, "one", shard=(1, 2))
    monkeypatch.setattr(evoplay, "__version__", "99.0")
    run(STUDY, "two", shard=(2, 2))
    with pytest.raises(EvoplayError, match="differ in evoplay's version"):
        merged("one", "two")
    run("one", None, shard=(1, 2))
    assert_same_tables(merged("one", "two"), run(STUDY, "whole"))


def test_a_success_replaces_a_failure_and_a_damaged_trial(monkeypatch, capsys):
    whole = run(STUDY, "whole")
    with monkeypatch.context() as broken:
        broken.setattr(toy.Toy, "run_trial", lambda *_: 1 / 0)
        run(STUDY, "failed")
    trial_files("failed")[0].write_text("damaged")
    assert (len(merged("failed").trials), len(merged("failed").finished)) == (7, 0)
    assert "Damaged, and left out" in capsys.readouterr().err
    assert_same_run(merged("failed", "whole"), whole)


def test_the_result_never_replaces_anything():
    run(STUDY, "one")
    run({"trials": 1}, "other")
    write(Path("mine/report.html"), "mine")
    before = snapshot(".")
    told = {
        "one": "one of those",
        "one/all": "one of those",
        "other": "another study",
        "mine": "no run.json",
    }
    for out, text in told.items():
        with pytest.raises(EvoplayError, match=text):
            merged("one", out=out)
    assert snapshot(".") == before


def test_a_folder_of_the_first_release_merges_whole():
    sample = Path(__file__).parent / "samples" / "othello-run-format-1"
    old, new = experiments.load_run(sample), merged(sample)
    assert_same_tables(old, new)
    assert list(new.trial_versions.python) == list(old.trial_versions.python)
    with pytest.raises(EvoplayError, match="did not keep its own"):
        run("all", None)


def test_merged_othello_shards_go_on_from_their_checkpoints():
    tiny = {"population": 6, "generations": 1, "test_games": 2, "progress_games": 0}
    study = {"game": "othello", "trials": 2, "defaults": tiny}
    for number in (1, 2):
        run(study, str(number), shard=(number, 2))
    merged("1", "2")
    assert len(list(Path("all").glob("checkpoints/*/*.gz"))) == 2
    longer = {"overrides": {"generations": 2}}
    assert_same_tables(run("all", "all", **longer), run(study, "whole", **longer))
