import random

import othello_gp
from othello_gp.evolution.individual import Individual


def small_toolbox(**settings):
    return othello_gp.make_toolbox(**{"population": 20, "generations": 3, "games": 2} | settings)


def tree(toolbox, text, cost=None):
    individual = Individual(toolbox.language.parse(text), toolbox.space)
    if cost is not None:
        individual.fitness.values = (cost,)
    return individual


def outcomes(operator, make_parents, runs=300):
    """Every result that an operator gives in many runs, as text."""
    random.seed(0)
    return {tuple(map(str, operator(*make_parents()))) for _ in range(runs)}


def story(toolbox, seed=0):
    """All that a run did."""
    return [
        [(str(each), each.cost) for each in record.population] + [record.games]
        for record in othello_gp.evolve(toolbox, seed)
    ]
