"""The same GA in other libraries, each as a competent user would write it.

Each takes a history as (guess, (exact, misplaced)) pairs and returns a function that runs the GA
and says how many individuals it bred. The last two need `pip install pygad pymoo`.
"""

import importlib.util
import random

import numpy as np
from deap import algorithms, base, creator, tools

PEGS, COLORS = 8, 16
CROSSOVER_RATE, MUTATION_RATE, TOURNAMENT = 0.7, 0.9, 3

creator.create("LeastDistance", base.Fitness, weights=(-1.0,))
creator.create("Code", list, fitness=creator.LeastDistance)


def score(secret, guess):
    exact = sum(ours == theirs for ours, theirs in zip(secret, guess, strict=True))
    common = sum(min(secret.count(color), guess.count(color)) for color in set(guess))
    return exact, common - exact


def textbook_deap(history, population, generations):
    def distance(code):
        total = 0
        for guess, (exact, misplaced) in history:
            would = score(code, guess)
            total += abs(would[0] - exact) + abs(would[1] - misplaced)
        return (total,)

    toolbox = base.Toolbox()
    toolbox.register("color", random.randrange, COLORS)
    toolbox.register("individual", tools.initRepeat, creator.Code, toolbox.color, PEGS)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", distance)
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutUniformInt, low=0, up=COLORS - 1, indpb=1 / PEGS)

    def run():
        codes = toolbox.population(n=population)
        algorithms.eaSimple(
            codes, toolbox, CROSSOVER_RATE, MUTATION_RATE, generations, verbose=False
        )
        return population * (generations + 1)

    return run


def vectorised_distance(history):
    guesses = np.array([guess for guess, _ in history], np.int8)
    wanted_exact, wanted_misplaced = np.array([answer for _, answer in history]).T

    def counts(codes):
        cells = codes + COLORS * np.arange(len(codes))[:, None]
        return np.bincount(cells.ravel(), minlength=COLORS * len(codes)).reshape(-1, COLORS)

    guessed = counts(guesses)

    def distance(codes):
        codes = np.asarray(codes, np.int8)
        exact = (codes[:, None] == guesses).sum(axis=2)
        misplaced = np.minimum(counts(codes)[:, None], guessed).sum(axis=2) - exact
        return (abs(exact - wanted_exact) + abs(misplaced - wanted_misplaced)).sum(axis=1)

    return distance


def pygad_ga(history, population, generations):
    import pygad

    distance = vectorised_distance(history)

    def run():
        pygad.GA(
            num_generations=generations,
            sol_per_pop=population,
            num_parents_mating=population,
            num_genes=PEGS,
            gene_type=int,
            init_range_low=0,
            init_range_high=COLORS,
            fitness_func=lambda _ga, codes, _rows: -distance(codes),
            fitness_batch_size=population,
            parent_selection_type="tournament",
            K_tournament=TOURNAMENT,
            crossover_type="two_points",
            # Its rates and `gene_space` each take a slower path, so they are left out.
            mutation_num_genes=1,
            mutation_by_replacement=True,
            random_mutation_min_val=0,
            random_mutation_max_val=COLORS,
            suppress_warnings=True,
        ).run()
        return population * (generations + 1)

    return run


def pymoo_ga(history, population, generations):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.mutation import Mutation
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.sampling.rnd import IntegerRandomSampling
    from pymoo.optimize import minimize

    distance, generator = vectorised_distance(history), np.random.default_rng(0)

    class Codes(Problem):
        def _evaluate(self, codes, out, *_, **__):
            out["F"] = distance(codes)

    class Recolour(Mutation):
        def _do(self, _problem, codes, **_):
            codes, rows = codes.copy(), np.arange(len(codes))
            codes[rows, generator.integers(PEGS, size=len(rows))] = generator.integers(
                COLORS, size=len(rows)
            )
            return codes

    def run():
        algorithm = GA(
            pop_size=population,
            sampling=IntegerRandomSampling(),
            crossover=TwoPointCrossover(prob=CROSSOVER_RATE),
            mutation=Recolour(prob=MUTATION_RATE),
            eliminate_duplicates=False,
        )
        problem = Codes(n_var=PEGS, n_obj=1, xl=0, xu=COLORS - 1, vtype=int)
        return minimize(problem, algorithm, ("n_gen", generations + 1)).algorithm.evaluator.n_eval

    return run


def installed(history, population, generations):
    peers = {"textbook DEAP": textbook_deap(history, population, generations)}
    for name, module, peer in ("PyGAD", "pygad", pygad_ga), ("pymoo", "pymoo", pymoo_ga):
        if importlib.util.find_spec(module):
            peers[name] = peer(history, population, generations)
        else:
            print(f"{name} is not installed: pip install {module}")
    return peers
