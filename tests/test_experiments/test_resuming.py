import gzip
import json
import random
import shutil
from pathlib import Path

import pytest

import experiments
from evoplay import EvoplayError
from experiments.store.report_files import ReportFiles
from tests.test_experiments.helpers import assert_same_tables, run, trial_files, write

STUDY = {"trials": 4, "setups": {"a": {}, "b": {"shift": 1}}}


def snapshot(folder):
    files = [*trial_files(folder), Path(folder) / "run.json"]
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


def rewritten(before, folder):
    now = snapshot(folder)
    return [file for file in trial_files(folder) if before.get(file) != now[file]]


def test_tables_depend_on_the_seed_and_not_on_the_jobs():
    one = run(STUDY, "one")
    assert_same_tables(one, run(STUDY, "two", jobs=2))
    assert set(one.trials.score).isdisjoint(run(STUDY, "other", seed=1).trials.score)


def test_a_trial_is_the_same_whatever_its_setup_is_called():
    luck = run(STUDY, "out").trials.pivot(index="trial", columns="setup", values="luck")
    assert list(luck.a) == list(luck.b)
    assert luck.a.is_unique


def test_the_callers_random_state_is_left_alone():
    state = random.getstate()
    run(STUDY, "out")
    assert random.getstate() == state


def test_more_trials_and_setups_run_only_what_is_new():
    run(STUDY, "out")
    before = snapshot("out")
    larger = {"trials": 6, "setups": {"c": {"shift": 2}, **STUDY["setups"]}}
    grown = run(larger, "out")
    assert len(rewritten(before, "out")) == 18 - 8
    assert_same_tables(grown, run(larger, "fresh"))


def test_fewer_trials_and_setups_lose_nothing(capsys):
    run(STUDY, "out")
    before = snapshot("out")
    assert len(run({"trials": 2, "setups": {"a": {}}}, "out").trials) == 2
    assert "No longer in the study, and left out of its tables: 'b'" in capsys.readouterr().err
    assert len(run(STUDY, "out").trials) == 8
    assert not rewritten(before, "out")


def test_spelling_out_a_default_is_no_change():
    run(STUDY, "out")
    before = snapshot("out")
    run(STUDY | {"title": "New", "defaults": {"Noise": 1, "step": "STAY"}}, "out")
    assert not rewritten(before, "out")


@pytest.mark.parametrize(
    ("change", "told", "again"),
    [
        ({"setups": {"a": {}, "b": {"shift": 2}}}, r"'b' \(changed: shift\)", 4),
        ({"seed": 1}, "'a' and 'b' .changed: the seed, from 0 to 1", 8),
        ({"trials": "all"}, "whether it plays all cases", 12),
        ({"setups": {"z": {}}}, "holds another study", 4),
    ],
)
def test_a_change_is_refused_until_the_flag_is_given(change, told, again):
    run(STUDY, "out")
    before = snapshot("out")
    with pytest.raises(EvoplayError, match=f"{told}.*--rerun"):
        run(STUDY | change, "out")
    assert snapshot("out") == before
    changed = run(STUDY | change, "out", rerun=True)
    assert len(rewritten(before, "out")) == again
    assert_same_tables(changed, run(STUDY | change, "fresh"))
    assert set(before) <= set(snapshot("out"))


def test_what_is_written_reads_back_exactly():
    odd = "\xa0 \u200b \ufeff \r \u2028 \0"

    def echo(seed, *, text: str):
        return {"length": len(text), "copy": text}

    study = {"trial": echo, "measure": {"column": "length", "better": "lower"}, "trials": 1}
    study |= {"game": None, "question": f"a{odd}b", "grid": {"text": [f"a{odd}b", "ab", "a b"]}}
    result = run(study, "out")
    assert (result.missing, result.question) == (0, f"a{odd}b")
    assert list(result.trials.text) == list(result.trials["copy"]) == study["grid"]["text"]
    before = snapshot("out")
    run(study, "out")
    assert not rewritten(before, "out")


def report_files(folder):
    return {file.relative_to(folder).as_posix() for file in Path(folder).glob("[ft][ia]*/*.*")}


@pytest.mark.parametrize("mishap", ["none", "killed", "copied", "copied from the release"])
def test_no_file_of_an_earlier_report_outlives_its_results(mishap):
    run(STUDY, "out")
    earlier = ReportFiles(Path("out"))
    for path in ("figures/a.png", "tables/a.csv", "players/a.json", "report.html"):
        earlier.write(path, "of the earlier run")
    if mishap != "killed":
        earlier.finish()
    write(Path("out/figures/mine.png"), "mine")
    if mishap.startswith("copied"):
        left_out = shutil.ignore_patterns(".*", "*.txt" if "release" in mishap else "")
        shutil.copytree("out", "copy", ignore=left_out)
    folder = Path("copy" if mishap.startswith("copied") else "out")
    run(STUDY, folder)
    assert (folder / "report.html").exists()
    run(STUDY | {"seed": 1}, folder, rerun=True)
    mine = "earlier-report-1/figures/mine.png" if "release" in mishap else "figures/mine.png"
    assert (folder / mine).read_text() == "mine"
    assert report_files(folder) <= {mine}
    assert not any((folder / path).exists() for path in ("report.html", "players/a.json"))


def test_the_author_is_remembered():
    run(STUDY | {"report": {"author": "Ada"}}, "out")
    assert run(STUDY, "out").report_options["author"] == "Ada"


def test_a_folder_of_other_files_is_not_written_over(tmp_path):
    page = write(tmp_path / "out" / "report.html", "mine")
    with pytest.raises(EvoplayError, match=r"holds report\.html but no run\.json"):
        run(STUDY, "out", report=True)
    assert list(page.parent.iterdir()) == [page]
    with pytest.raises(EvoplayError, match="is a file"):
        run(STUDY, page)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-5]),
        lambda file: file.write_text("not gzip"),
        lambda file: file.write_bytes(gzip.compress(b"[]\n[]\n[]\n")),
        lambda file: shutil.copy(file.with_name("000000.json.gz"), file),
        lambda file: shutil.copy(trial_files("out")[-3], file),  # The other setup's trial 1.
    ],
)
def test_a_damaged_trial_is_named_and_run_again(damage, capsys):
    run(STUDY, "out")
    file = trial_files("out")[1]
    damage(file)
    before = snapshot("out")
    loaded = experiments.load_run("out")
    assert len(loaded.trials) == 7
    assert "Damaged trial files are left out: 1" in " ".join(loaded.findings())
    assert str(file) in capsys.readouterr().err
    assert_same_tables(run(STUDY, "out"), run(STUDY, "fresh"))
    assert str(file) in capsys.readouterr().err
    assert rewritten(before, "out") == [file]


def test_a_damaged_manifest_costs_no_trial(tmp_path):
    run(STUDY, "out")
    before = snapshot("out")
    write(tmp_path / "out" / "run.json", '{"format": 1, "ga')
    for attempt in (lambda: experiments.load_run("out"), lambda: run(STUDY, "out")):
        with pytest.raises(EvoplayError, match=r"run\.json is damaged.*--rerun"):
            attempt()
    assert len(run(STUDY, "out", rerun=True).trials) == 8
    assert not rewritten(before, "out")


def test_a_newer_format_is_refused_even_with_the_flag(tmp_path):
    write(tmp_path / "out" / "run.json", json.dumps({"format": 3}))
    for attempt in (lambda: experiments.load_run("out"), lambda: run(STUDY, "out", rerun=True)):
        with pytest.raises(EvoplayError, match="newer evoplay: its format is 3"):
            attempt()


def test_loading_what_is_no_run_says_why():
    with pytest.raises(EvoplayError, match="no such folder"):
        experiments.load_run("nowhere")
    with pytest.raises(EvoplayError, match=r"it has no run\.json"):
        experiments.load_run(".")


def test_a_trial_that_raises_is_recorded_and_tried_again(tmp_path):
    flaw = write(tmp_path / "flaw", "")

    def step(trial):
        if trial == 2 and flaw.exists():
            raise SystemExit("out of luck")
        return 0

    study = {"trials": 4, "defaults": {"step": step}}
    broken = run(study, "out")
    assert list(broken.trials.error.fillna("")) == ["", "", "SystemExit: out of luck", ""]
    assert set(broken.generations.trial) == set(broken.finished.trial) == {0, 1, 3}
    assert broken.finished.solved.dtype == bool
    trace = broken.details("default", 2)["traceback"]
    assert 'raise SystemExit("out of luck")' in trace
    assert 'File "test_resuming.py"' in trace
    flaw.unlink()
    assert_same_tables(run(study, "out"), run(study, "fresh"))


def test_a_process_warms_a_setup_up_once_before_its_trials(tmp_path):
    log = tmp_path / "log"

    def step(trial):
        with log.open("a") as file:
            return file.write(f"{trial} ")

    run({"trials": 3, "defaults": {"step": step}}, "out")
    assert log.read_text() == "-1 0 1 2 0 "  # The last is the replay.


def test_names_that_no_file_system_takes_get_folders_of_their_own(tmp_path):
    names = ["../up", "a/b", "A", "a", "con", "..", "名前", "x" * 100]
    result = run({"trials": 1, "setups": dict.fromkeys(names, {})}, "out")  # noqa: RUF024
    assert list(result.trials.setup) == names
    assert len({file.parent.name.lower() for file in trial_files("out")}) == len(names)
    assert [each.name for each in tmp_path.iterdir()] == ["out"]
