"""Puzzles of exact pegs, what a variant costs, and the ordinary game beside the last release's."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mastermind
from benchmarks.releases import ROOT, ask, unpacked, worker
from benchmarks.timing import print_table, rates, ratios, spread

RULES = mastermind.Rules(16, 10, feedback="exact")
# By an answer: the chance that a guess which gets it is kept. Large answers rule out the least.
PUZZLES = {"random guesses": (1, 1, 1, 1), "no zeros, and many threes": (0, 0.2, 0.4, 1)}

WORKER = """
import sys, time, mastermind as m
for player in map(str.strip, sys.stdin):
    toolbox, start = m.make_toolbox(pegs=8, colors=12, player=player), time.process_time()
    games = [m.solve(lambda g: m.score("0123456b", g), toolbox=toolbox, seed=s) for s in range(30)]
    print(time.process_time() - start, sum(game.evaluations for game in games), flush=True)
"""


def puzzle(seed, kept):
    generator, turns = random.Random(seed), []
    secret = RULES.code_at(generator.randrange(RULES.size))
    while len(turns) < 22:
        guess = RULES.code_at(generator.randrange(RULES.size))
        if (exact := mastermind.score(secret, guess).exact) <= 3 and generator.random() < kept[
            exact
        ]:
            turns.append((guess, exact))
    return mastermind.History(RULES, turns)


def by_champion(history):
    return mastermind.suggest(history, player="champion")


def by_assist(history):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "puzzle.txt")
        file.write_text(str(mastermind.Game(RULES, history.turns)), encoding="utf-8")
        command = [sys.executable, "-m", "mastermind", "assist", file, "--feedback=exact"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[
            -1
        ]


def puzzles():
    rows = []
    by_champion(puzzle(0, PUZZLES["random guesses"]))  # Compiles.
    for name, kept in PUZZLES.items():
        for solver, count in (by_champion, 30), (by_assist, 5):
            seconds, fitting = [], 0
            for history in (puzzle(seed, kept) for seed in range(count)):
                start = time.perf_counter()
                fitting += history.fits(solver(history))
                seconds.append(time.perf_counter() - start)
            rows.append(
                (name, solver.__name__[3:], f"{fitting} of {count}", spread(seconds, ".2f"))
            )
    print_table("22 guesses at 16×10", ["puzzles", "by", "guesses that fit", "seconds"], rows)


def evaluations():
    def contender(**variant):
        toolbox = mastermind.make_toolbox(
            generations=200, stop_early=False, max_guesses=8, **variant
        )
        return lambda: mastermind.solve(toolbox=toolbox).evaluations

    variants = {"ordinary": {}, "exact": {"feedback": "exact"}, "one lie": {"maker": "liar"}}
    measured = rates({name: contender(**each) for name, each in variants.items()}, rounds=15)
    rows = [
        (name, spread(rate), spread(ratios(rate, measured["ordinary"]), ".2f"))
        for name, rate in measured.items()
    ]
    print_table("ga at 8×16", ["", "evaluations a second", "over the ordinary game's"], rows)


def beside_the_release():
    rows = []
    with unpacked() as folder, worker(WORKER, folder) as release, worker(WORKER, ROOT) as ours:
        for player, rounds in ("ga", 101), ("champion", 9):
            pairs = [(ask(release, player), ask(ours, player)) for _ in range(rounds + 1)][1:]
            times = [now[0] / before[0] for before, now in pairs]
            rows.append((player, spread(times, ".2f"), all(a[1] == b[1] for a, b in pairs)))
    print_table("Ordinary games of 8×12", ["", "time over the release's", "the same games"], rows)


if __name__ == "__main__":
    puzzles()
    evaluations()
    beside_the_release()
