import random

import othello_gp
from evoplay.plugins import is_built_in
from othello_gp.evolution.individual import Individual


def small_toolbox(**settings):
    """With no added random moves, so that a game against a fixed player can be worked out."""
    usual = {"population": 20, "generations": 3, "games": 2, "epsilon": 0}
    return othello_gp.make_toolbox(**usual | settings)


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


REGISTRIES = {
    "selection": othello_gp.SELECTIONS,
    "breeding": othello_gp.BREEDINGS,
    "crossover": othello_gp.CROSSOVERS,
    "mutation": othello_gp.MUTATIONS,
    "repair": othello_gp.REPAIRS,
    "tuning": othello_gp.TUNINGS,
    "fitness": othello_gp.FITNESSES,
    "penalty": othello_gp.PENALTIES,
    "evaluation": othello_gp.EVALUATIONS,
    "opponent": othello_gp.OPPONENTS,
}
METHODS = {
    (key, name): function
    for key, registry in REGISTRIES.items()
    for name, function in registry.items()
    if is_built_in(function)
}
_SHORT = {"steps": 2, "samples": 4, "games": 3}


def settings_for(key, name, choice=None):
    """A small run of a method, with what it needs. `choice` stands in for its name."""
    table = {"name": choice or name}
    settings = {"crossover": "picky", "mutation_rate": 0.3, "population": 12, key: table}
    if name == "prune" or key in ("mutation", "tuning"):
        settings |= {"language": "rich", "population": 6}
    if key == "tuning":
        settings["start"] = "+ * 1 balance corners * 2 own_mobility"
        table |= {"new": 2, "strategy": {"name": "es", **_SHORT}} if name == "terms" else _SHORT
    if name == "imitation":
        settings |= {"teacher": "swh", "positions": 30}
    if name == "nsga2":
        settings["objectives"] = ["fitness", "size"]
    if name == "directed":
        settings |= {"phases": 3, "adfs": 1}
    return settings


def memory_of(individual):
    """What picky crossover keeps on each node."""
    ranges = individual.ranges.tolist()
    return individual.memory and tuple((low, high) if low <= high else None for low, high in ranges)
