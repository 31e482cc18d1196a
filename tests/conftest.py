import math
import re
import signal
import subprocess
import sys
from os import environ, pathsep
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]

# A shell starts background jobs with Ctrl-C ignored, which the tests that send it would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No deadline: an example may have to wait for a kernel to compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _subprocesses_import_this_checkout():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=pathsep)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Each would compile all it imports.
        yield


@pytest.fixture(autouse=True)
def _no_lines_of_progress(monkeypatch):
    """Whether a log gets one depends on the time."""
    monkeypatch.setattr("evoplay.progress.SECONDS_BEFORE_A_STAGE", math.inf)
    monkeypatch.setattr("evoplay.progress.SECONDS_BETWEEN_LINES", math.inf)


def without_progress(notices):
    """The same for what another process has printed."""
    return re.sub(r"(?m)^\[[\d:]+\] .*\n", "", notices)


@pytest.fixture
def python(tmp_path):
    """Runs `python ARGUMENTS...` in a scratch folder, and returns the finished process."""

    def run(*arguments, stdin="", env=None):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            cwd=tmp_path,
            env=environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )

    return run


@pytest.fixture
def shared_data():
    """Reads a file of outside data that is not ours to ship. The test skips without it."""

    def read(name):
        path = ROOT.parent / "shared" / "data" / name
        if not path.is_file():
            pytest.skip(f"{name} is not beside the checkout")
        return path.read_text(encoding="utf-8")

    return read
