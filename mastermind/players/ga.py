"""The coursework's genetic algorithm (CEng 713 Evolutionary Computation, Homework 1, 2005).

Each move evolves a population towards codes that fit the history, and plays the best one.
"""

# ruff: noqa: B008 (a Part is frozen, and so a safe default)

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from evoplay.registry import Part
from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from evoplay.selection import SELECTIONS
from evoplay.settings import Probability
from mastermind.evolution.crossover import CROSSOVERS
from mastermind.evolution.fitness import FITNESSES, worst_fitness
from mastermind.evolution.mutation import MUTATIONS
from mastermind.evolution.population import (
    MAX_GENERATIONS,
    MAX_POPULATION,
    Population,
    draw_codes,
    least_and_mean,
)
from mastermind.evolution.toolbox import Toolbox, breed, evolve, first_codes, new_toolbox, share_of
from mastermind.history import History
from mastermind.kernels.codes import Codes, draw_uniform
from mastermind.players.registry import PLAYERS, Moves, from_toolbox
from mastermind.records import Generation
from mastermind.rules import Code, Rules

PopulationSize = Annotated[int, Field(ge=2, le=MAX_POPULATION)]
Generations = Annotated[int, Field(ge=0, le=MAX_GENERATIONS)]


@PLAYERS.register("ga")
@from_toolbox
def ga(
    rules: Rules,
    *,
    population: PopulationSize = 200,
    generations: Generations = 500,
    stop_early: bool = True,
    selection: Annotated[Part, SELECTIONS] = SELECTIONS.part("tournament"),
    elitism: Probability = 0.02,
    crossover: Annotated[Part, CROSSOVERS] = CROSSOVERS.part("two-point"),
    crossover_rate: Probability = 0.7,
    mutation: Annotated[Part, MUTATIONS] = MUTATIONS.part("mixture"),
    mutation_rate: Probability = 0.9,
    fitness: Annotated[Part, FITNESSES] = FITNESSES.part("distance"),
    transfer: Probability = 0.0,
    transfer_from: Literal["best", "random"] = "best",
) -> Toolbox:
    """The coursework's GA: evolves a code that fits the answers, and plays the best it finds."""
    parts = {"evaluate": fitness, "select": selection, "mate": crossover, "mutate": mutation}
    toolbox = new_toolbox(History(rules), parts)
    toolbox.register(
        "breed",
        breed,
        toolbox,
        crossover_rate=crossover_rate,
        mutation_rate=mutation_rate,
        elitism=elitism,
    )
    toolbox.register("carry", carry, share=transfer, best=transfer_from == "best")
    toolbox.register(
        "play", play, toolbox, size=population, generations=generations, stop_early=stop_early
    )
    return toolbox


def play(
    toolbox: Toolbox, history: History, *, size: int, generations: int, stop_early: bool
) -> Moves:
    state = new_state(draw_seed())
    carried = draw_codes(history.rules, 0, state)
    if not history:
        history = yield tuple(draw_codes(history.rules, 1, state)[0].tolist())
    while True:
        toolbox.history = history
        codes = np.vstack([carried, first_codes(toolbox, size - len(carried), state)])
        for record in islice(recorded(toolbox, codes, history, state), generations + 1):
            yield record
            # A user's fitness may be 0 for other codes too, or never.
            if stop_early and record.best <= 0 and history.fits(record.population.best):
                break
        carried = toolbox.carry(record.population, state)[:size]
        history = yield best_new_code(record.population, state)


def recorded(
    toolbox: Toolbox, codes: Codes, history: History, state: State, start: int = 0
) -> Iterator[Generation]:
    """`evolve`, with a record of each generation, numbered from `start`."""
    step, worst = len(history) + 1, worst_fitness(toolbox.evaluate, history)
    for number, population in enumerate(evolve(toolbox, codes, history, state), start):
        if worst is None:
            worst = float(np.abs(population.costs).max())
        best, mean = least_and_mean(population.costs)
        yield Generation(step, number, best, mean, worst, population)


def carry(population: Population, state: State, *, share: float, best: bool) -> Codes:
    """The codes that start the next move's population."""
    count = share_of(len(population.codes), share)
    keys = population.costs if best else draw_uniform(len(population.codes), state)
    return population.codes[np.argsort(keys, kind="stable")[:count]]


def best_new_code(population: Population, state: State) -> Code:
    """The fittest code that has not been played, or a random one if all of them have."""
    history = population.history
    played = {turn.guess for turn in history}
    for row in np.argsort(population.costs, kind="stable"):
        if (code := tuple(population.codes[row].tolist())) not in played:
            return code
    history.check()  # Some code must be left to draw.
    while code in played:
        code = tuple(draw_codes(history.rules, 1, state)[0].tolist())
    return code
