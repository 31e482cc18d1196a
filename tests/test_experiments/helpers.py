import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pandas as pd
import pytest

import experiments
from tests.test_experiments import toy

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

# A user's step that notes each call in its folder, and waits at trial 5 while `gate` is there.
GATED = """
    import os, random, time
    from pathlib import Path

    def step(trial, *, folder: str):
        if trial < 0:  # The warm-up.
            return 0
        first = random.random()
        with (Path(folder) / "calls").open("a") as calls:
            print(trial, os.getpid(), file=calls)
        while trial == 5 and (Path(folder) / "gate").exists():
            time.sleep(0.02)
        return first + random.random()
"""


def run(study, out, **options):
    """Runs a study quickly: in this process, and without a report. A dict is of the toy game."""
    study = {"game": "toy", **study} if isinstance(study, dict) else study
    defaults = {"jobs": 1, "report": False, "progress": False}
    return experiments.run_study(study, out, **defaults | options)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(textwrap.dedent(text), encoding="utf-8")
    return file


def gated_study(folder, trials=12):
    write(folder / "own.py", GATED)
    (folder / "gate").touch()
    step = f'step = {{ name = "own:step", folder = "{folder.as_posix()}" }}'
    return write(folder / "study.toml", f'game = "toy"\ntrials = {trials}\n[setups.a]\n{step}\n')


def calls(folder):
    """The (trial, process) of each call of the gated step so far."""
    file = folder / "calls"
    lines = file.read_text().splitlines() if file.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def at_the_gate(folder):
    """The process that waits there, once one does."""
    return wait_for(lambda: [process for trial, process in calls(folder) if trial == 5])[-1]


def start(folder, *arguments):
    """The toy's command, in a process group of its own, as a shell would start it."""
    return subprocess.Popen(
        [sys.executable, "-m", toy.MODULE, *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


def trial_files(folder):
    return sorted(Path(folder).glob("trials/*/*.json.gz"))


def assert_same_tables(first, second):
    for name in ("trials", "generations"):
        frames = [getattr(each, name).filter(regex="(?<!_seconds)$") for each in (first, second)]
        assert len(frames[0]) or (name == "generations" and first.game == "own")
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def slow(*values, **options):
    return pytest.param(*values, marks=pytest.mark.slow, **options)
