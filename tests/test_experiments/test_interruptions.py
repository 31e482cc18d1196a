"""Real processes and real signals. Afterwards, the tables equal those of an unbroken run."""

import os
import signal
import sys

import psutil
import pytest

import experiments
from evoplay import EvoplayError
from tests.conftest import without_progress
from tests.test_experiments.helpers import (
    assert_same_tables,
    at_the_gate,
    calls,
    gated_study,
    posix_only,
    run,
    trial_files,
    wait_for,
    write,
)

pytestmark = posix_only


def assert_carries_on(study, folder):
    (folder / "gate").unlink(missing_ok=True)
    stored = {int(file.name[:6]) for file in trial_files(folder / "out")}
    before = len(calls(folder))
    resumed = run(study, folder / "out")
    assert stored
    replayed, *new = (trial for trial, _ in calls(folder)[before:])
    assert (replayed, set(new)) == (min(stored), set(range(12)) - stored)
    assert_same_tables(resumed, run(study, folder / "unbroken"))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("jobs", "sent"), [(1, signal.SIGINT), (2, signal.SIGINT), (1, signal.SIGTERM)]
)
def test_ctrl_c_stops_with_one_message(tmp_path, start, jobs, sent):
    study = gated_study(tmp_path)
    driver = start("--out", "out", "--jobs", jobs)
    worker = psutil.Process(at_the_gate(tmp_path))
    wait_for(lambda: trial_files("out"))
    os.killpg(driver.pid, sent)  # As a terminal does.
    _, notices = driver.communicate()
    assert driver.returncode == 130
    assert without_progress(notices).strip() == (
        "Stopped. The finished trials are in out; the same command carries on."
    )
    wait_for(lambda: has_ended(worker))
    assert_carries_on(study, tmp_path)


def test_a_killed_driver_frees_the_folder_and_leaves_no_workers(tmp_path, start):
    study = gated_study(tmp_path)
    driver = start("--out", "out", "--jobs", 2)
    at_the_gate(tmp_path)
    wait_for(lambda: trial_files("out"))
    children = psutil.Process(driver.pid).children()
    driver.kill()
    wait_for(lambda: all(map(has_ended, children)))
    half_written = trial_files("out")[0].with_name(".0123.tmp")
    half_written.write_bytes(b"\x1f\x8b")
    assert_carries_on(study, tmp_path)
    assert not half_written.exists()


def test_a_run_in_progress_refuses_a_second_but_can_be_read(tmp_path, start):
    study = gated_study(tmp_path)
    start("--out", "out", "--jobs", 1)
    at_the_gate(tmp_path)
    with pytest.raises(EvoplayError, match="another process is running a study in out"):
        run(study, "out")
    so_far = experiments.load_run("out")
    assert list(so_far.trials.trial) == [0, 1, 2, 3, 4]
    assert "unfinished: 5 of 12 trials" in experiments.write_report(so_far).read_text("utf-8")


def test_the_run_outlives_a_killed_worker(tmp_path, start):
    study = gated_study(tmp_path)
    driver = start("--out", "out", "--jobs", 2)
    os.kill(at_the_gate(tmp_path), signal.SIGKILL)
    (tmp_path / "gate").unlink()
    _, notices = driver.communicate()
    assert driver.returncode == 0
    assert "A worker died" in notices
    assert "Traceback" not in notices
    assert_same_tables(experiments.load_run("out"), run(study, "unbroken"))


def test_a_trial_that_always_kills_its_worker_fails_alone(tmp_path):
    write(
        tmp_path / "own.py", "import os\ndef step(trial): return os._exit(1) if trial == 1 else 0"
    )
    trials = run({"trials": 6, "defaults": {"step": "own:step"}}, "out", jobs=2).trials
    assert list(trials.trial) == list(range(6))
    assert list(trials.trial[trials.error.notna()]) == [1]
    assert "worker process died" in trials.error[1]


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
def test_a_full_disk_stops_the_run_and_damages_nothing(tmp_path, start):
    study = gated_study(tmp_path)
    driver = start("--out", "out", "--jobs", 1)
    at_the_gate(tmp_path)
    # From now on a write stops after 100 bytes and fails, as on a full disk.
    psutil.Process(driver.pid).rlimit(psutil.RLIMIT_FSIZE, (100, 100))
    (tmp_path / "gate").unlink()
    _, notices = driver.communicate()
    assert driver.returncode == 2
    assert without_progress(notices).startswith("Error: cannot store a trial in out:")
    assert len(list(trial_files("out")[0].parent.iterdir())) == 5
    assert not experiments.load_run("out").damaged
    assert_carries_on(study, tmp_path)
