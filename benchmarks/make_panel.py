"""Makes the panel behind the general score: `python -m benchmarks.make_panel FOLDER`.

No member learns from a named player, so the panel favours no teacher. Trees play each other, and
networks play themselves. Each run's last champion joins, however good it is.

A change here makes another panel: raise `VERSION` in `othello_gp/players/panel.py`.
"""

import argparse
from pathlib import Path

import othello_gp
from evoplay.seeding import derive_seed
from othello_gp.networks.learning import td

LEAGUE_RULES = {"color": "both", "epsilon": 0.1, "ties": "random"}
EACH_OTHER = {"opponent": ["population", "champions"], "games": 10, "max_nodes": 40}
SHORT = {"population": 30, "generations": 2}
LONG = {"population": 300, "generations": 30, "mutation": "subtree"}
SETS = ["count", "balance", "own", "opponent", "empty", "neighbours", "union", "intersection"]
SQUARES = ["corners", "edges", "c_squares", "a_squares", "b_squares", "x_squares", "centre"]
MOVES = ["own_mobility", "opponent_mobility", "own_moves", "opponent_moves", "frontier", "phase"]
FEATURES = {"language": "rich", "primitives": ["+", "-", "*", "constant", *SETS, *SQUARES, *MOVES]}
# Players who see no squares but the corners live by mobility, and keep few discs.
MOBILITY = {"primitives": ["+", "-", "*", "constant", *SETS, "corners", *MOVES]}

SINGLES = "a1 b1 c1 d1 b2 c2 d2 c3 d3 d4"
PAIRS = "a1b1 b1c1 c1d1 d1e1 a1b2 b1b2 c1c2 d1d2 b2c2 c2d2 b2c3 c3d3 d3d4 d4e4"
LINES = "a1b1c1d1 c1d1e1f1 a2b2c2d2 a3b3c3d3 a4b4c4d4 a1b2c3d4"
BLOCKS = "a1b1a2b2 b1c1b2c2 c1d1c2d2 d1e1d2e2 b2c2b3c3 c2d2c3d3 c3d3c4d4"
LARGE = "a1b1c1d1e1f1 a1b1c1a2b2c2 c1d1e1c2d2e2 b2c2d2b3c3d3 a1b2c3d4e5 c3d3e3c4d4e4"


def sum_of_patterns(shapes, generations):
    patterns = [f"{shape}[]" for shape in shapes.split()]
    return {
        "language": "rich",
        "primitives": ["+", "pattern"],
        "start": "+ " * (len(patterns) - 1) + " ".join(patterns),
        "opponent": {"name": "champions", "last": 2},
        "fitness": {"name": "disc-difference", "cap": 8},
        "population": 1,
        "generations": generations,
        "tuning": {"name": "es", "steps": 20, "samples": 64, "games": 100, "sigma": 0.2},
    }


def sum_of_terms(nodes, generations):
    steps = {"name": "es", "steps": 20, "samples": 64, "games": 100, "scale": "influence"}
    return FEATURES | {
        "opponent": {"name": "champions", "last": 4},
        "fitness": {"name": "disc-difference", "cap": 16},
        "population": 1,
        "generations": generations,
        "initial_depth": [1, 4],
        "max_nodes": 2 * nodes,
        "mutation_rate": 0.8,
        "tuning": {"name": "terms", "final_nodes": nodes, "strategy": steps | {"rate": 0.8}},
    }


TREES = {
    "classic-short-1": SHORT,
    "classic-short-2": SHORT | {"fitness": "wins"},
    "classic-1": LONG,
    "classic-2": LONG | {"fitness": "wins"},
    "own-only-short": SHORT | {"language": "own-only"},
    "own-only": LONG | {"language": "own-only"},
    "preference": LONG | {"language": "preference"},
    "cells": LONG | {"language": "cells"},
    "features-short": FEATURES | SHORT,
    "features": FEATURES | LONG,
    "mobility": FEATURES | LONG | MOBILITY,
    "mobility-sum": sum_of_terms(25, 6) | MOBILITY,
    "patterns-pairs": sum_of_patterns(PAIRS, 12),
    "patterns-lines": sum_of_patterns(LINES, 12),
    "patterns-singles": sum_of_patterns(SINGLES, 8),
    "sum-small": sum_of_terms(30, 8),
    "sum-medium": sum_of_terms(60, 12),
    "sum-large": sum_of_terms(100, 20),
}

# The shapes, the phases, and the games to learn from.
NETWORKS = {
    "squares": (SINGLES, 1, 20_000),
    "squares-by-phase": (SINGLES, 6, 50_000),
    "pairs": (PAIRS, 1, 100_000),
    "lines": (LINES, 2, 200_000),
    "blocks": (BLOCKS, 3, 300_000),
    "large": (LARGE, 4, 1_000_000),
}


def member(name):
    seed = derive_seed(0, "panel", name)
    if name in TREES:
        toolbox = othello_gp.make_toolbox(**LEAGUE_RULES | EACH_OTHER | TREES[name])
        *_, last = othello_gp.evolve(toolbox, seed)
        return othello_gp.TreePlayer(last.best, toolbox.language, name)
    shapes, phases, games = NETWORKS[name]
    blank = othello_gp.Network.blank(shapes, phases, counts_discs=False)
    return othello_gp.NetworkPlayer(td(blank, games, seed), name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the shipped one is othello_gp/data/panel")
    folder = parser.parse_args().folder
    for name in [*TREES, *NETWORKS]:
        othello_gp.save_player(member(name), folder / f"{name}.json")
        print(name, flush=True)


if __name__ == "__main__":
    main()
