import contextlib
import os
import signal
import sys

import pytest

from experiments.command import Flag, run_command
from tests.test_experiments import helpers, toy


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start(tmp_path):
    """Starts the toy's command. Whatever is left of it is killed when the test ends."""
    started = []

    def start(*arguments):
        started.append(helpers.start(tmp_path, *arguments))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs a command in this process, which is quicker. Returns its status, output and notices."""

    def command(*arguments, game="toy"):
        monkeypatch.setattr(sys, "argv", ["command", *map(str, arguments)])
        flags = [Flag("--author", "report.author", "Who ran it.", text=True)]
        with contextlib.ExitStack() as restore, pytest.raises(SystemExit) as end:
            restore.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
            run_command(toy.MODULE, game=game, default_study="study.toml", summary="", flags=flags)
        return end.value.code, *capsys.readouterr()

    return command
