"""The time of the whole default Othello study, beside the last release's.

python -m benchmarks.default_study [ROUNDS]
"""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.releases import RELEASE, ROOT, unpacked
from benchmarks.timing import print_table


def seconds(folder, *options):
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "experiments.othello_compare", "--out", out, *options]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        return time.perf_counter() - start


def main(rounds=2):
    with unpacked() as release:
        for folder in ROOT, release:
            seconds(folder, "--trials", "1")  # Compiles.
        times = [(seconds(ROOT), seconds(release)) for _ in range(rounds)]
    rows = [(f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}") for ours, theirs in times]
    print_table("Seconds for the default Othello study", ["now", RELEASE, "ratio"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
