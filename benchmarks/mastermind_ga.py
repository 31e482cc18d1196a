"""Mastermind individuals a second on one core, beside textbook DEAP, PyGAD and pymoo."""

import random
import statistics

from deap import tools

import mastermind
from benchmarks import mastermind_peers
from benchmarks.mastermind_peers import COLORS, PEGS
from benchmarks.timing import in_fresh_process, print_rates, print_table, rates

POPULATION = 200


def six_turns():
    generator = random.Random(0)
    secret, *guesses = (generator.choices(range(COLORS), k=PEGS) for _ in range(7))
    return [(guess, mastermind.score(secret, guess)) for guess in guesses]


def one_move(population, generations, **own):
    """The default GA's search for the seventh guess, with any `own` operators by alias."""
    history = mastermind.History(mastermind.Rules(PEGS, COLORS), six_turns())
    toolbox = mastermind.make_toolbox(
        pegs=PEGS, colors=COLORS, population=population, generations=generations, stop_early=False
    )
    for alias, operator in own.items():
        toolbox.register(alias, operator)

    def run():
        mastermind.suggest(history, toolbox=toolbox)
        return population * (generations + 1)

    return run


def seconds_for(population):
    rate = statistics.median(rates({"": one_move(population, 1000)})[""])
    return population * 1001 / rate


def main():
    contenders = {
        "evoplay": one_move(POPULATION, 10_000),
        "evoplay, with DEAP's cxTwoPoint": one_move(POPULATION, 300, mate=tools.cxTwoPoint),
    }
    measured = rates(contenders | mastermind_peers.installed(six_turns(), POPULATION, 30))
    print_rates("Individuals: 8×16, population 200, 6 past guesses", measured, "evoplay")

    rows = []
    for population in POPULATION, 10 * POPULATION:
        seconds, megabytes = in_fresh_process(seconds_for, population)
        rows.append((f"{population:,}", f"{seconds:.3f}", f"{megabytes:.0f}"))
    print_table("A move of 1,000 generations", ["population", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
