"""What a primitive of your own costs a standard run, and scoring positions in bulk beside numpy."""

import random
import sys
from itertools import accumulate

import numba
import numpy as np

import evoplay
import othello_gp
from benchmarks.timing import print_table, rates, ratios, spread
from othello_gp.rules.squares import ALL, CORNERS, EDGES, NEAR_CORNERS

CENTRE = othello_gp.squares("d4", "e4", "d5", "e5")
MASK, ONE = np.uint64(CENTRE), np.uint64(1)
NAMED = ["max", "min", "abs", "neg", "sqrt", "log", "exp", "sin", "cos", "tanh"]


def centre(own, opponent):
    return (own & CENTRE).bit_count() - (opponent & CENTRE).bit_count()


def centre_of_arrays(own, opponent):
    return np.bitwise_count(own & MASK).astype(float) - np.bitwise_count(opponent & MASK)


@numba.njit
def count(bits):
    total = 0
    while bits:
        bits &= bits - ONE
        total += 1
    return total


def compiled_centre(own, opponent):
    return count(own & MASK) - count(opponent & MASK)


def larger(a, b):
    return a if a > b else b


def smaller(a, b):
    return a if a < b else b


def larger_of_arrays(a, b):
    return np.maximum(a, b)


def declared(function, **traits):
    """A copy, since a declaration stays with its function."""
    copy = type(function)(function.__code__, function.__globals__, function.__name__)
    return evoplay.declare(deterministic=True, **traits)(copy)


def additions():
    near = {"name": "near", "expression": "count intersection empty neighbours own"}
    signed = numba.njit("float64(uint64, uint64)")
    return {
        "nothing": {},
        "max, by name": {"functions": ["max"]},
        "all ten named functions": {"functions": NAMED},
        "an expression terminal": {"terminals": [near]},
        "an njit terminal": {"terminals": [numba.njit(compiled_centre)]},
        "an njit terminal with a signature": {"terminals": [signed(compiled_centre)]},
        "an njit function": {"functions": [numba.njit(larger)]},
        "a deterministic terminal of arrays": {
            "terminals": [declared(centre_of_arrays, arrays=True)]
        },
        "a function of arrays": {"functions": [declared(larger_of_arrays, arrays=True)]},
        "a deterministic Python terminal": {"terminals": [declared(centre)]},
        "two deterministic Python functions": {"functions": [declared(larger), declared(smaller)]},
        "a plain Python terminal": {"terminals": [centre]},
        "two plain Python functions": {"functions": [larger, smaller]},
    }


def standard_runs(settings, seeds):
    """The next seed's run at each call: the trees, and so the cost, differ much between seeds."""
    othello_gp.make_toolbox(**settings)  # Compiles the primitives.
    waiting = iter(seeds)

    def run():
        return len(list(othello_gp.evolve(othello_gp.make_toolbox(**settings), seed=next(waiting))))

    return run


def sample_boards(number):
    boards = []
    for seed in range(number // 50):
        moves = othello_gp.play_game("random", "random", seed).board.moves
        boards += list(accumulate(moves, othello_gp.Board.play, initial=othello_gp.Board()))[1:]
    return random.Random(0).sample(boards, number)


def feature_columns(boards):
    """Of the classic language, with the side that has just moved as Black."""
    black, white = np.array([(each.black, each.white) for each in boards], np.uint64).T
    last = np.array([othello_gp.squares(each.moves[-1]) for each in boards], np.uint64)
    sides = np.where(black & last, [black, white], [white, black])
    regions = {"": ALL, "_edges": EDGES, "_corners": CORNERS, "_near_corners": NEAR_CORNERS}
    return {"10": np.full(len(boards), 10.0)} | {
        color + suffix: np.bitwise_count(discs & np.uint64(region)).astype(float)
        for color, discs in zip(["black", "white"], sides, strict=True)
        for suffix, region in regions.items()
    }


def numpy_scores(trees, columns):
    def divide(a, b):
        return np.divide(a, b, out=np.ones(len(a)), where=b != 0)

    functions = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": divide}
    scores = np.empty((len(trees), len(columns["10"])))
    for row, tree in enumerate(trees):
        stack = []
        for node in reversed(tree):
            label = node.label
            stack.append(
                functions[label](stack.pop(), stack.pop()) if node.arity else columns[label]
            )
        scores[row] = stack[0]
    return scores


def print_positions():
    boards, rows = sample_boards(1000), []
    columns = feature_columns(boards)
    first, *_, last = othello_gp.evolve(othello_gp.make_toolbox(), seed=0)
    for record in first, last:
        trees = record.population
        assert np.array_equal(
            othello_gp.score_positions(trees, boards), numpy_scores(trees, columns)
        )
        measured = rates(
            {
                "ours": lambda trees=trees: othello_gp.score_positions(trees, boards).size,
                "numpy": lambda trees=trees: numpy_scores(trees, columns).size,
            },
            rounds=15,
        )
        nodes = f"{np.mean([len(tree) for tree in trees]):.0f}"
        rows.append((nodes, spread(measured["ours"]), spread(ratios(*measured.values()), ".1f")))
    headings = ["nodes a tree", "values a second: median (range)", "faster than numpy by"]
    print_table("score_positions: 500 trees of a standard run on 1,000 boards", headings, rows)


def main(seeds=3):
    print_positions()  # It also loads the kernels.
    runs = {name: standard_runs(settings, range(seeds)) for name, settings in additions().items()}
    measured = rates(runs, rounds=seeds, warm=False)
    seconds = {name: [1 / rate for rate in each] for name, each in measured.items()}
    plain = seconds.pop("nothing")
    rows = [
        (name, f"{sum(each) / sum(plain):.2f}", spread(ratios(each, plain), ".2f"))
        for name, each in seconds.items()
    ]
    title = f"A standard run's CPU time over the plain run's, seeds 0 to {seeds - 1}"
    print_table(title, ["with", "all seeds", "by seed: median (range)"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
