"""Waiting: for --help, for a first result, and for the first compilation."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import print_table, spread

COMMANDS = [
    "mastermind",
    "othello_gp",
    "experiments.mastermind_sweep",
    "experiments.othello_compare",
]
SOLVE = "import mastermind as m; m.solve(lambda guess: m.score([7] * 8, guess), pegs=8, colors=16)"
MATCH = "import othello_gp; othello_gp.match('edgar', 'random')"
BOTH_GAMES = ("mastermind", "othello_gp")


def seconds(*arguments, env=None):
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, env=os.environ | (env or {}), check=True, capture_output=True)
    return time.perf_counter() - start


def once_compiled():
    waits = {f"python -m {command} --help": ("-m", command, "--help") for command in COMMANDS}
    waits |= {"first result of solve": ("-c", SOLVE), "first result of match": ("-c", MATCH)}
    rows = [
        (name, spread([seconds(*arguments) for _ in range(6)][1:], ".2f"))
        for name, arguments in waits.items()
    ]
    print_table("In a new process, once compiled", ["", "seconds"], rows)


def first_compilation():
    """The same small study with an empty cache and with a full one."""
    rows = []
    for command in COMMANDS[2:]:
        with tempfile.TemporaryDirectory() as folder:
            cache = Path(folder, "cache")
            study = ("-m", command, "--trials", 1, "--jobs", 1, "--out")
            env = {"EVOPLAY_CACHE_DIR": str(cache)}
            cold, warm = (seconds(*study, Path(folder, out), env=env) for out in ("cold", "warm"))
            games = [game for game in BOTH_GAMES if any(cache.glob(f"{game}.*"))]
            rows.append((command, f"{cold - warm:.1f}", ", ".join(games)))
    print_table("The first compilation", ["", "seconds", "compiled"], rows)


if __name__ == "__main__":
    once_compiled()
    first_compilation()
