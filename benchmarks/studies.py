"""What the experiment runner costs: its scaling, memory, overhead, workers and report.

python -m benchmarks.studies [--large]

The 10,000 trials are small games of Mastermind. With --large they are the coursework's, of about
a thousand generations each, which takes some minutes.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import experiments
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


def main():
    large = "--large" in sys.argv
    with tempfile.TemporaryDirectory() as scratch:
        Measured(scratch, 4, SMALL, 1)  # Compile.
        rows = list(scaling(scratch, *((COURSEWORK, 1) if large else (SMALL, ROUNDS))))
        rows += [] if large else workers(scratch)
    print_table("The experiment runner", ["", "median (range)"], rows)


if __name__ == "__main__":
    main()
