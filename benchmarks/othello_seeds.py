"""Runs with mutation beside the last release's, over 100 seeds: their winners' scores and sizes.

A seed gives another run than it did there, so the two should differ by chance alone.
"""

import json

import numpy as np
from scipy import stats

from benchmarks.releases import ROOT, ask, unpacked, worker
from benchmarks.timing import print_table

SEEDS = 100
SETUPS = {
    "classic, subtree mutation": {},
    "rich, mixture, brood": {
        "language": "rich",
        "mutation": "mixture",
        "breeding": "brood",
    },
}
SHARED = {"population": 200, "generations": 10, "mutation_rate": 0.2}
FIGURES = "winner's score against random", "mean fitness", "mean size"

WORKER = """
import json, sys, othello_gp
for settings, seed in map(json.loads, sys.stdin):
    toolbox = othello_gp.make_toolbox(**settings)
    *_, last = othello_gp.evolve(toolbox, seed)
    winner = othello_gp.choose_winner(toolbox, last.population, seed)
    player = othello_gp.TreePlayer(winner, toolbox.language)
    score = othello_gp.match(player, "random", 1000, seed=seed).score
    print(score, last.mean_fitness, last.mean_size, flush=True)
"""


def compared(before, now):
    low, high = stats.ttest_rel(now, before).confidence_interval()
    difference = f"{now.mean() - before.mean():.3f} [{low:.3f}, {high:.3f}]"
    return f"{before.mean():.3f}", f"{now.mean():.3f}", difference


def main():
    rows = []
    with unpacked() as folder, worker(WORKER, folder) as release, worker(WORKER, ROOT) as ours:
        for name, setup in SETUPS.items():
            tasks = [json.dumps([SHARED | setup, seed]) for seed in range(SEEDS)]
            before, now = (
                np.array([ask(each, task) for task in tasks]) for each in (release, ours)
            )
            rows += [
                (name, figure, *compared(before[:, i], now[:, i]))
                for i, figure in enumerate(FIGURES)
            ]
    headings = ["setup", "last generation", "release", "now", "difference [95% interval]"]
    print_table(f"Means over {SEEDS} seeds", headings, rows)


if __name__ == "__main__":
    main()
