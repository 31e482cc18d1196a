"""Studies on a Dask cluster."""

import os
import signal
import socket
import time

import psutil
import pytest

from evoplay import EvoplayError
from tests.test_experiments.dask_cluster import Cluster
from tests.test_experiments.helpers import (
    assert_same_tables,
    at_the_gate,
    gated_study,
    posix_only,
    run,
    trial_files,
    wait_for,
    write,
)

distributed = pytest.importorskip("distributed")
pytestmark = posix_only


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("elsewhere"))
    yield cluster
    cluster.stop()


def worker_of(trial, cluster):
    """The process of the cluster under which a trial's process runs."""
    above = {each.pid for each in psutil.Process(trial).parents()}
    (worker,) = above & {each.pid for each in cluster.processes[1:]}
    return worker


def test_two_workers_give_the_same_tables_though_one_is_killed(tmp_path, cluster, start):
    study = gated_study(tmp_path, trials=40)
    cluster.add_workers(2, total=2)
    driver = start("--out", "out", "--scheduler", cluster.address)
    victim = at_the_gate(tmp_path)
    os.kill(worker_of(victim, cluster), signal.SIGKILL)
    wait_for(lambda: at_the_gate(tmp_path) != victim)
    time.sleep(1.2)  # Heartbeats pass between the trial's two random draws.
    (tmp_path / "gate").unlink()
    _, notices = driver.communicate()
    assert driver.returncode == 0, notices
    assert_same_tables(run(study, "out"), run(study, "local"))


def test_a_users_files_travel_and_a_lost_scheduler_is_reported(tmp_path, cluster, start):
    cluster.add_workers(1, total=1)
    write(tmp_path / "sizes.py", "SIZE = 7")
    write(tmp_path / "mine.py", "def step(trial):\n    import sizes\n    return sizes.SIZE")
    study = {"trials": 3, "defaults": {"step": "mine:step"}}
    assert_same_tables(run(study, "far", scheduler=cluster.address), run(study, "near"))

    study = gated_study(tmp_path)
    driver = start("--out", "out", "--scheduler", cluster.address)
    assert worker_of(at_the_gate(tmp_path), cluster)
    wait_for(lambda: len(trial_files("out")) >= 3)
    cluster.scheduler.kill()
    _, notices = driver.communicate()
    assert driver.returncode == 2
    assert "Error: lost the scheduler" in notices
    assert "cluster.py" not in notices  # No traceback of ours. What Dask logs depends on timing.
    (tmp_path / "gate").unlink()
    assert_same_tables(run(study, "out"), run(study, "unbroken"))


@pytest.mark.slow
def test_checkpoints_come_back_from_a_worker_and_go_out_again(tmp_path, cluster, monkeypatch):
    monkeypatch.setattr("experiments.running.worker.SECONDS_BETWEEN_CHECKPOINTS", 0)
    cluster.add_workers(1, total=1)
    log, gate = tmp_path / "log", write(tmp_path / "gate", "")

    def watched(record):
        if record.games > 16:  # Not the warm-up.
            with log.open("a") as file:
                print(record.generation, file=file)
        if record.generation == 2 and gate.exists():
            raise RuntimeError("stopped")

    tiny = dict.fromkeys(["games", "validation_games", "test_games", "progress_games"], 2)
    defaults = tiny | {"population": 10, "generations": 3, "metrics": watched}
    study = {"game": "othello", "trials": 1, "defaults": defaults}
    assert "stopped" in run(study, "out", scheduler=cluster.address).trials.error[0]
    gate.unlink()
    log.unlink()
    run(study, "out", scheduler=cluster.address)
    assert log.read_text().split()[:2] == ["2", "3"]
    longer = run(study, "out", scheduler=cluster.address, overrides={"generations": 4})
    assert log.read_text().split()[-2:] == ["4", "4"]  # The replay's last, and the only new one.
    assert list(longer.generations.generation) == [0, 1, 2, 3, 4]
    with distributed.Client(cluster.address, set_as_default=False) as client:
        assert "000000.gz" not in str(client.get_events())  # The scheduler has kept none.


def test_an_address_without_a_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr("experiments.running.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, and not listening.
        with pytest.raises(EvoplayError, match="cannot reach a Dask scheduler"):
            run({}, "out", scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
