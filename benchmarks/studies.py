"""What the experiment runner costs: its scaling, memory, overhead, workers, report and checks.

python -m benchmarks.studies [--large]

The 10,000 trials are small games of Mastermind. With --large they are the coursework's, of about
a thousand generations each, which takes some minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import experiments
from benchmarks.releases import RELEASE, ROOT, unpacked
from benchmarks.timing import print_table, ratios, spread

SMALL = {"pegs": 4, "colors": 6, "population": 50}
COURSEWORK = {"pegs": 8, "colors": 16, "generations": 100, "stop_early": False}
ROUNDS = 2

_DRIVER = """
import experiments, json, sys
study, out, jobs = json.loads(sys.argv[1])
experiments.run_study(study, out, jobs=jobs, report=False, progress=False)
"""


def study(trials, settings):
    grid = {"mutation_rate": [0.7, 0.9], "crossover_rate": [0.5, 0.9]}
    return {"game": "mastermind", "trials": trials // 4, "defaults": settings, "grid": grid}


class Measured:
    """A study, run by a fresh process into a fresh folder."""

    def __init__(self, scratch, trials, settings, jobs):
        self.folder = tempfile.mkdtemp(dir=scratch)
        arguments = json.dumps([study(trials, settings), self.folder, jobs])
        samples, self.whole_seconds = watched("-c", _DRIVER, arguments)
        stored = sorted(file.stat().st_mtime for file in Path(self.folder).glob("trials/*/*.gz"))
        assert len(stored) == trials
        # From the first trial to the last: starting up would flatter every ratio but the workers'.
        self.seconds = stored[-1] - stored[0]
        self.megabytes = max(size for when, size in samples if when <= stored[-1])
        self.trials = trials

    def overhead_ms(self):
        playing = experiments.load_run(self.folder).trials.trial_seconds.iloc[1:].sum()
        return 1000 * (self.seconds - playing) / (self.trials - 1)


def watched(*arguments):
    """Run Python. Returns (time, megabytes) samples of that process, and its seconds."""
    start, samples = time.time(), []
    process = psutil.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        samples.append((time.time(), process.memory_info().rss / 1e6))
        time.sleep(0.05)
    assert process.returncode == 0
    return samples, time.time() - start


def scaling(scratch, settings, rounds):
    pairs = [[Measured(scratch, n, settings, 2) for n in (1_000, 10_000)] for _ in range(rounds)]
    few, many = zip(*pairs, strict=True)
    for unit, style in (("seconds", ".2f"), ("megabytes", ".0f")):
        small, large = ([getattr(each, unit) for each in runs] for runs in (few, many))
        yield f"1,000 trials, the driver's {unit}", spread(small, style)
        yield f"10,000 trials, the driver's {unit}", spread(large, style)
        yield "  ratio", spread(ratios(large, small), ".2f")
    samples, seconds = watched("-m", "experiments.report", many[-1].folder)
    peak = max(size for _, size in samples)
    yield "The report of 10,000 trials", f"{seconds:.1f} s, {peak:.0f} MB"


def workers(scratch):
    pairs = [[Measured(scratch, 400, COURSEWORK, jobs) for jobs in (1, 2)] for _ in range(ROUNDS)]
    one, two = zip(*pairs, strict=True)
    small = [Measured(scratch, 1_000, SMALL, 1) for _ in range(ROUNDS)]
    for name, runs in (("small game", small), ("coursework game", one)):
        yield f"Added to a {name}, ms", spread([each.overhead_ms() for each in runs], ".2f")
    for name, unit in (("", "seconds"), (", with starting and loading", "whole_seconds")):
        slow, fast = ([getattr(each, unit) for each in runs] for runs in (one, two))
        yield f"Two workers over one{name}", spread(ratios(slow, fast), ".2f")


# Prints the seconds until the first trial is stored, between two trials, and after the last.
_TIMED = """
import sys, tempfile, time
start = time.time()
import experiments
{code}
run = experiments.run_study(
    {study}, tempfile.mkdtemp(dir=sys.argv[1]), jobs=1, report=False, progress=False
)
end, stored = time.time(), sorted(each.stat().st_mtime for each in run.folder.glob("trials/*/*"))
assert len(run.finished) == len(stored)
print(stored[0] - start, (stored[-1] - stored[1]) / (len(stored) - 2), end - stored[-1])
"""
_OWN = 'dict(trial=trial, trials=100, measure=dict(column="x", better="lower"), defaults=values)'
_NOTHING = "def trial(seed, **values): return dict(x=0)\n"
USERS = {
    "that does nothing": _NOTHING + "values = {}",
    "with a numba.njit helper": (
        "import numba\nhelper = numba.njit(lambda x: x % 7)\n"
        "def trial(seed): return dict(x=helper(seed))\nvalues = {}"
    ),
    "with a setting of 200,000 numbers in lists": (
        _NOTHING + "values = dict(rows=[[n / 7 + k for k in range(200)] for n in range(1000)])"
    ),
}


def timed(scratch, folder, study, code=""):
    command = [sys.executable, "-c", _TIMED.format(study=study, code=code), scratch]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return [float(each) for each in done.stdout.split()]


def beside_the_release(scratch, rounds=5):
    def both(*arguments):
        """Each figure's values here, and in the release. The first round compiles."""
        _, *pairs = [
            [timed(scratch, f, *arguments) for f in (ROOT, old)] for _ in range(rounds + 1)
        ]
        return [list(zip(*each, strict=True)) for each in zip(*pairs, strict=True)]

    with unpacked(RELEASE) as old:
        now, before = both(study(4, SMALL))
        yield (
            "Time to a built-in study's first trial, over the release's",
            spread(ratios(now[0], before[0]), ".2f"),
        )
        for name, code in USERS.items():
            now, before = both(_OWN, code)
            each, was = (spread([1000 * s for s in runs[1]], ".1f") for runs in (now, before))
            yield f"A user's trial {name}, ms", f"{each}; the release: {was}"
            added = [a + b - c - d for a, b, c, d in zip(*now[::2], *before[::2], strict=True)]
            yield "  seconds that starting and checks add to the study", spread(added, ".2f")


def main():
    large = "--large" in sys.argv
    with tempfile.TemporaryDirectory() as scratch:
        Measured(scratch, 4, SMALL, 1)  # Compile.
        rows = list(scaling(scratch, *((COURSEWORK, 1) if large else (SMALL, ROUNDS))))
        rows += [] if large else [*workers(scratch), *beside_the_release(scratch)]
    print_table("The experiment runner", ["", "median (range)"], rows)


if __name__ == "__main__":
    main()
