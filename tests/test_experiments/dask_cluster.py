"""A real Dask scheduler and its workers, on loopback, in a folder without the user's files."""

import json
import os
import subprocess
import sys

import pytest

from tests.test_experiments.helpers import wait_for

PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SETTINGS = {
    "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",
    "DASK_DISTRIBUTED__COMM__COMPRESSION": "zlib",
}


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self._start("scheduler", "--port", "0")
        card = folder / "scheduler.json"
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def add_workers(self, count, total):
        for _ in range(count):
            self._start("worker", "--nthreads", "1", "--no-nanny")
        distributed = pytest.importorskip("distributed")
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(total, timeout=120)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *PRIVATE, *options]
        self.processes.append(
            subprocess.Popen(
                [*command, "--scheduler-file", "scheduler.json"],
                cwd=self.folder,
                stderr=subprocess.DEVNULL,
                env=os.environ | SETTINGS,
            )
        )
        return self.processes[-1]
