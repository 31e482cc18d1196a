"""Solves endgame problems in Edax's .obf format, such as FFO 1 to 19, and checks their scores.

A line has 64 squares, the side to move, and then `; MOVE:SCORE` for some or all of the moves.
"""

import argparse
import re
from pathlib import Path

import othello_gp
from benchmarks.timing import print_table, rates, spread


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    file = parser.parse_args().file
    if file is None:
        print("Give an .obf file of problems, such as Edax's FFO 1 to 19.")
        return
    lines = [line for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
    boards = [othello_gp.Board.from_text(line) for line in lines]
    published = [re.findall(r"([a-h][1-8]):([-+]?\d+)", line.lower()) for line in lines]
    solved = []

    def solve():
        solved[:] = map(othello_gp.solve_endgame, boards)
        return 1

    seconds = [1 / rate for rate in rates({"all": solve}, rounds=3)["all"]]
    agree = [
        leads.get(move) == int(score)
        for leads, scores in zip(solved, published, strict=True)
        for move, score in scores
    ]
    print_table(
        "The exact score of every legal move",
        ["positions", "scores as published", "seconds for all: median (range)"],
        [(len(boards), f"{sum(agree)} of {len(agree)}", spread(seconds, ".2f"))],
    )


if __name__ == "__main__":
    main()
