"""Mastermind individuals a second on one core, beside textbook DEAP, PyGAD and pymoo."""

import functools
import random
import statistics

import numba
import numpy as np
from deap import tools

import mastermind
from benchmarks import mastermind_peers
from benchmarks.mastermind_peers import COLORS, PEGS
from benchmarks.timing import in_fresh_process, print_rates, print_table, rates

POPULATION = 200
LEXICASES = "lexicase", "epsilon-lexicase"


def six_turns():
    generator = random.Random(0)
    secret, *guesses = (generator.choices(range(COLORS), k=PEGS) for _ in range(7))
    return [(guess, mastermind.score(secret, guess)) for guess in guesses]


@numba.njit
def own_fitness(code, guesses, answers):
    cost = 0
    for turn in range(len(guesses)):
        exact, misplaced = mastermind.score(code, guesses[turn])
        cost += abs(exact - answers[turn, 0]) + abs(misplaced - answers[turn, 1])
    return (cost,)


@numba.njit
def own_crossover(first, second):
    start = random.randrange(1, len(first))
    end = random.randrange(start, len(first)) + 1
    first[start:end], second[start:end] = second[start:end], first[start:end]
    return first, second


@numba.njit
def own_mutation(code, colors):
    code[random.randrange(len(code))] = random.randrange(colors)
    return (code,)


@numba.njit
def own_selection(costs, k):
    one, other = np.random.randint(0, len(costs), k), np.random.randint(0, len(costs), k)
    return np.where(costs[one] <= costs[other], one, other)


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


def whole_games(selection):
    toolbox = mastermind.make_toolbox(selection=selection, generations=100)
    generator = random.Random(0)
    secrets = [generator.choices(range(COLORS), k=PEGS) for _ in range(10)]
    answers = [functools.partial(mastermind.score, secret) for secret in secrets]
    return lambda: sum(mastermind.solve(each, toolbox=toolbox).evaluations for each in answers)


def print_costs():
    """What each change costs, as a multiple of the standard run's time for each individual."""
    changes = {
        "standard": {},
        **{name: {"select": mastermind.SELECTIONS[name]} for name in LEXICASES},
        "a fitness under numba.njit": {"evaluate": own_fitness},
        "a crossover under numba.njit": {"mate": own_crossover},
        "a mutation under numba.njit": {"mutate": own_mutation},
        "a selection under numba.njit": {"select": own_selection},
    }
    moves = {name: one_move(POPULATION, 3000, **own) for name, own in changes.items()}
    moves["DEAP's cxTwoPoint"] = one_move(POPULATION, 500, mate=tools.cxTwoPoint)
    print_rates("One move: 8×16, population 200, 6 past guesses", rates(moves), "standard")
    games = {name: whole_games(name) for name in ("tournament", *LEXICASES)}
    print_rates("Individuals in whole games at 8×16", rates(games), "tournament")


def main():
    print_costs()
    contenders = {"evoplay": one_move(POPULATION, 10_000)}
    measured = rates(contenders | mastermind_peers.installed(six_turns(), POPULATION, 30))
    print_rates("Individuals: 8×16, population 200, 6 past guesses", measured, "evoplay")

    rows = []
    for population in POPULATION, 10 * POPULATION:
        seconds, megabytes = in_fresh_process(seconds_for, population)
        rows.append((f"{population:,}", f"{seconds:.3f}", f"{megabytes:.0f}"))
    print_table("A move of 1,000 generations", ["population", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
