"""Whole Othello runs: beside textbook DEAP, on two threads, and at ten times the size.

With --full, textbook DEAP does the whole standard run, which takes minutes. Otherwise it does a
twentieth of the population, and its time is scaled up.
"""

import itertools
import random
import sys
import time

from deap import algorithms

import othello_gp
from benchmarks import textbook_othello
from benchmarks.othello_games import full_tree
from benchmarks.timing import in_fresh_process, print_table, rates, ratios, spread

LARGE = {"population": 500, "generations": 5, "games": 400}


def run(seed=0, **settings):
    return [
        record.figures() for record in othello_gp.evolve(othello_gp.make_toolbox(**settings), seed)
    ]


def runs(count, **settings):
    """A contender that does `count` runs, with new seeds each time."""
    seeds = itertools.count()
    return lambda: len([run(next(seeds), **settings) for _ in range(count)])


def beside_textbook(population, rounds):
    def textbook():
        textbook_othello.evolve(population)
        return population / 500

    random.seed(0)
    contenders = {"evoplay": runs(5), "textbook DEAP": textbook}
    voting = runs(1, fitness="voting", opponent="edgar", epsilon=0)  # As in its report.
    contenders["evoplay, voting against edgar"] = voting
    measured = rates(contenders, rounds, warm=population < 500)
    rows = [(name, spread([1 / each for each in rate], ",.2f")) for name, rate in measured.items()]
    rows.append(("times faster", spread(ratios(measured["evoplay"], measured["textbook DEAP"]))))
    print_table("The standard run: 500 trees, 15 generations, 5 games", ["", "seconds"], rows)


def in_deaps_loop():
    def simple():
        toolbox = othello_gp.make_toolbox()
        algorithms.eaSimple(toolbox.population(n=500), toolbox, 0.9, 0, 15, verbose=False)
        return 1

    measured = rates({"evolve": runs(1), "eaSimple": simple}, rounds=9)
    row = (spread(ratios(measured["evolve"], measured["eaSimple"]), ".2f"),)
    print_table("DEAP's eaSimple on our toolbox", ["times as long as evolve"], [row])


def on_two_threads():
    results = set()

    def contender(threads):
        def work():
            results.add(str(run(threads=threads, **LARGE)))
            return 1

        return work

    measured = rates({1: contender(1), 2: contender(2)}, clock=time.perf_counter)
    row = spread(ratios(measured[2], measured[1]), ".2f"), len(results) == 1
    print_table(f"Two threads against one: {LARGE}", ["times faster", "same result"], [row])


def seconds_of_run(settings):
    run(population=4, generations=1)
    start = time.process_time()
    run(**settings)
    return time.process_time() - start


def of_size(depth):
    """Trees that keep their size: mutated one node at a time, and never crossed."""
    rng = random.Random(0)
    start = [full_tree(depth, rng) for _ in range(500)]
    return {"start": start, "crossover_rate": 0, "mutation": "point", "mutation_rate": 0.9}


def scaling():
    cases = {
        "standard": {},
        "10× population": {"population": 5000},
        "10× games": {"games": 50},
        "1,000 trees on 10,000 games against edgar": {
            "population": 1000,
            "games": 10_000,
            "opponent": "edgar",
            "epsilon": 0,
        },
        "trees of 15 nodes": of_size(4),
        "trees of 255 nodes": of_size(8) | {"max_nodes": 255},
    }
    measured = {name: in_fresh_process(seconds_of_run, each) for name, each in cases.items()}
    rows = [(name, f"{seconds:.2f}", f"{peak:.0f}") for name, (seconds, peak) in measured.items()]
    print_table("One run each", ["", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    run(population=4, generations=1, fitness="voting")
    beside_textbook(*((500, 1) if "--full" in sys.argv else (25, 3)))
    in_deaps_loop()
    on_two_threads()
    scaling()
