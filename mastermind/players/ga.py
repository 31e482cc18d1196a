"""The coursework's genetic algorithm (CEng 713 Evolutionary Computation, Homework 1, 2005).

Each move evolves a population towards codes that fit the history, and plays the best one.
"""

# ruff: noqa: B008 (a Part is frozen, and so a safe default)

import math
from itertools import islice
from typing import Annotated, Literal

import numpy as np

from evoplay.registry import Part
from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from evoplay.selection import SELECTIONS
from evoplay.settings import Probability
from evoplay.traits import declare
from mastermind.evolution.crossover import CROSSOVERS
from mastermind.evolution.fitness import FITNESSES
from mastermind.evolution.mutation import MUTATIONS
from mastermind.evolution.population import Population, copy_best, draw_codes
from mastermind.evolution.toolbox import (
    PlayerToolbox,
    breed,
    copy_of,
    first_codes,
    new_toolbox,
    share_of,
    valid_codes,
)
from mastermind.history import History
from mastermind.kernels.codes import Codes, draw_uniform
from mastermind.players.evolving import (
    EvaluationBudget,
    Generations,
    PopulationSize,
    Selection,
    best_new_code,
    recorded,
)
from mastermind.players.registry import PLAYERS, Moves, from_toolbox
from mastermind.rules import Rules


@PLAYERS.register("ga")
@declare(allows_lies=True)
@from_toolbox
def ga(
    rules: Rules,
    *,
    population: PopulationSize = 200,
    generations: Generations | None = 500,
    evaluation_budget: EvaluationBudget | None = None,
    stop_early: bool = True,
    selection: Selection = SELECTIONS.part("tournament"),
    elitism: Probability = 0.02,
    crossover: Annotated[Part, CROSSOVERS] = CROSSOVERS.part("two-point"),
    crossover_rate: Probability = 0.7,
    mutation: Annotated[Part, MUTATIONS] = MUTATIONS.part("mixture"),
    mutation_rate: Probability = 0.9,
    fitness: Annotated[Part, FITNESSES] = FITNESSES.part("distance"),
    transfer: Probability = 0.0,
    transfer_from: Literal["best", "random"] = "best",
) -> PlayerToolbox:
    """The coursework's GA: evolves a code that fits the answers, and plays the best it finds.

    For each move it makes a population, and evolves it against all the answers so far. It plays the
    best code that it has not played before, whether that fits or not. It plays games of any size.

    Args:
        population: How many codes a generation has.
        generations: The most generations for each move: the coursework's T.
        evaluation_budget: The most evaluations for each move. Each generation costs `population`,
            generation 0 too. If you set it and not `generations`, only the budget and `stop_early`
            end a move.
        stop_early: End a move at the first code that fits. False is the coursework's loop.
        selection: How parents are chosen.
        elitism: The share of the best that pass unchanged. Above 0 it keeps at least one.
        crossover: How two parents give two children.
        crossover_rate: The chance that a pair is crossed.
        mutation: How a code is mutated.
        mutation_rate: The chance that an individual is mutated.
        fitness: How far a code is from fitting the answers. Lower is better.
        transfer: The share of the population that is carried to the next move.
        transfer_from: Which codes are carried: the "best", or some at "random".
    """
    parts = {"evaluate": fitness, "select": selection, "mate": crossover, "mutate": mutation}
    toolbox = new_toolbox(History(rules), parts)
    rates = {"crossover_rate": crossover_rate, "mutation_rate": mutation_rate, "elitism": elitism}
    toolbox.register("breed", breed, toolbox, **rates)
    toolbox.register("carry", carry, share=transfer, best=transfer_from == "best")
    limits = {"generations": generations, "budget": evaluation_budget}
    toolbox.register("play", play, toolbox, size=population, stop_early=stop_early, **limits)
    return toolbox


@PLAYERS.register("random-search")
@declare(allows_lies=True)
@from_toolbox
def random_search(
    rules: Rules,
    *,
    population: PopulationSize = 200,
    generations: Generations | None = 500,
    evaluation_budget: EvaluationBudget | None = None,
    stop_early: bool = True,
    fitness: Annotated[Part, FITNESSES] = FITNESSES.part("distance"),
) -> PlayerToolbox:
    """The control for `ga`: each generation is random codes, beside the best one so far.

    Its `population`, `generations`, `evaluation_budget`, `stop_early` and `fitness` mean what they
    do for `ga`.
    """
    toolbox = new_toolbox(History(rules), {"evaluate": fitness})
    toolbox.register("breed", draw_anew)
    toolbox.register("carry", carry, share=0.0, best=True)
    limits = {"generations": generations, "budget": evaluation_budget}
    toolbox.register("play", play, toolbox, size=population, stop_early=stop_early, **limits)
    return toolbox


def draw_anew(population: Population, state: State) -> Codes:
    codes = draw_codes(population.history.rules, len(population.codes), state)
    copy_best(population.codes, population.costs, codes[-1:])
    return codes


def play(
    toolbox: PlayerToolbox,
    history: History,
    *,
    size: int,
    generations: int | None,
    stop_early: bool,
    budget: int | None = None,
) -> Moves:
    most_records = None if generations is None else generations + 1
    state = new_state(draw_seed())
    carried = draw_codes(history.rules, 0, state)
    if not history:
        history = yield tuple(draw_codes(history.rules, 1, state)[0].tolist())
    while True:
        codes = np.vstack([carried, first_codes(toolbox, history, size - len(carried), state)])
        records = recorded(toolbox, codes, history, state, budget=budget or math.inf)
        for record in islice(records, most_records):
            yield record
            # With a user's fitness, 0 need not mean that the code fits.
            if stop_early and record.best_fitness <= 0 and history.fits(record.population.best):
                break
        carried = _carried(toolbox, record.population, state)[:size]
        history = yield best_new_code(record.population, state)


def _carried(toolbox: PlayerToolbox, last: Population, state: State) -> Codes:
    if toolbox.operator("carry").is_built_in:
        codes: Codes = toolbox.carry(last, state)
        return codes
    made, toolbox.history = toolbox.carry(copy_of(last), state), last.history
    return valid_codes(toolbox, "carry", made, state) if np.size(made) else last.codes[:0]


def carry(population: Population, state: State, *, share: float, best: bool) -> Codes:
    """The codes that start the next move's population."""
    count = share_of(len(population.codes), share)
    keys = population.costs if best else draw_uniform(len(population.codes), state)
    return population.codes[np.argsort(keys, kind="stable")[:count]]
