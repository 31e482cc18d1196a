"""Where an Othello run's time goes, and whether the engine's machine code is vectorised."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from unittest import mock

import othello_gp
from benchmarks.othello_evolution import run
from benchmarks.timing import print_table
from othello_gp.engine import games

# Each marks one hot loop, and has no scalar form.
INSTRUCTIONS = {
    "vpsrlq": "legal moves",
    "vpsllvq": "flips",
    "vpsadbw|vpopcntq": "counting discs",
    "vmulpd": "multiplication",
    "vdivpd": "division",
    "vmaxpd": "the best move",
    "vpshufb": "pattern lookups and counts",
}


def shares_of_a_run():
    seconds = Counter()

    def timed(name):
        function = getattr(games, name)

        def call(*arguments):
            start = time.perf_counter()
            result = function(*arguments)
            seconds[name] += time.perf_counter() - start
            return result

        return mock.patch.object(games, name, call)

    run()
    with timed("play_range"), timed("Machine"):
        start = time.perf_counter()
        for seed in range(10):
            run(seed)
        total = time.perf_counter() - start
    rows = [
        ("compiled games", seconds["play_range"]),
        ("assembling trees", seconds["Machine"]),
        ("Python: breeding, selection, fixtures and records", total - seconds.total()),
    ]
    print_table("Ten standard runs", ["", "share"], [(n, f"{s / total:.0%}") for n, s in rows])


def vector_instructions():
    othello_gp.match("black", "random", 2)
    (assembly,) = games.play_range.inspect_asm().values()
    rows = [
        (work, name, len(re.findall(rf"\b(?:{name})\s.*%[yz]mm", assembly)))
        for name, work in INSTRUCTIONS.items()
    ]
    print_table("On 256 or 512 bits (x86 only)", ["work", "instruction", "uses"], rows)


if __name__ == "__main__":
    if "--assembly" in sys.argv:
        vector_instructions()
    else:
        shares_of_a_run()
        with tempfile.TemporaryDirectory() as empty:  # Cached code has no assembly to show.
            command = [sys.executable, "-m", __spec__.name, "--assembly"]
            subprocess.run(command, env=os.environ | {"EVOPLAY_CACHE_DIR": empty}, check=True)
