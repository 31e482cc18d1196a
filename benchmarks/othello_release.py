"""The standard run beside the first release's, which it unpacks from this repository's history."""

import os
import subprocess
import sys

from benchmarks.releases import ROOT, unpacked
from benchmarks.timing import print_table, ratios, spread

RELEASE = "1045b24"
ROUNDS = 31

# Reads a seed, and answers with the seconds of two standard runs and of 50,000 games.
WORKER = """
import sys, time, othello_gp
for seed in map(int, sys.stdin):
    start = time.process_time()
    for each in 2 * seed, 2 * seed + 1:
        for record in othello_gp.evolve(othello_gp.make_toolbox(), each):
            record.figures()
    middle = time.process_time()
    othello_gp.match("- black_corners white", "random", 50_000, seed=seed)
    print(middle - start, time.process_time() - middle, record.mean_fitness, flush=True)
"""


def worker(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.Popen([sys.executable, "-c", WORKER], cwd=folder, env=environment, **pipes)


def ask(process, seed):
    print(seed, file=process.stdin, flush=True)
    return tuple(map(float, process.stdout.readline().split()))


def main():
    with unpacked(RELEASE) as folder, worker(folder) as release, worker(ROOT) as ours:
        _, *rounds = [(ask(release, seed), ask(ours, seed)) for seed in range(ROUNDS + 1)]
    before, now = (list(zip(*each, strict=True)) for each in zip(*rounds, strict=True))
    rows = [
        (
            name,
            spread(before[i], ".3f"),
            spread(now[i], ".3f"),
            spread(ratios(before[i], now[i]), ".2f"),
        )
        for i, name in enumerate(["two standard runs", "50,000 games"])
    ]
    print_table("Seconds of CPU: median (range)", ["", RELEASE, "now", "times faster"], rows)
    print("The same results:", before[2] == now[2])


if __name__ == "__main__":
    main()
