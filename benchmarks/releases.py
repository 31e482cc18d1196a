"""Earlier releases, unpacked from this repository's history, to measure beside this checkout."""

import contextlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
RELEASE = "60e0de1"


@contextlib.contextmanager
def unpacked(commit=RELEASE):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


def worker(program, folder):
    """A Python that runs the program with the evoplay in that folder."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.Popen([sys.executable, "-c", program], cwd=folder, env=environment, **pipes)


def ask(process, line):
    """The numbers with which a worker answers a line."""
    print(line, file=process.stdin, flush=True)
    return tuple(map(float, process.stdout.readline().split()))
