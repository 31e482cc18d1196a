"""What the players that evolve their guesses share."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from evoplay.registry import Part
from evoplay.rng import State
from evoplay.selection import SELECTIONS as SELECTIONS  # Public here too.
from evoplay.selection import usable_selection
from mastermind.evolution.fitness import worst_fitness
from mastermind.evolution.population import (
    MAX_GENERATIONS,
    MAX_POPULATION,
    Population,
    draw_codes,
    least_and_mean,
)
from mastermind.evolution.toolbox import PlayerToolbox, evolve
from mastermind.history import History
from mastermind.kernels.codes import Codes
from mastermind.records import Generation
from mastermind.rules import Code

Selection = Annotated[Part, SELECTIONS, AfterValidator(usable_selection)]
PopulationSize = Annotated[int, Field(ge=2, le=MAX_POPULATION)]
Generations = Annotated[int, Field(ge=0, le=MAX_GENERATIONS)]
EvaluationBudget = Annotated[int, Field(ge=1, le=MAX_POPULATION * MAX_GENERATIONS)]


def recorded(
    toolbox: PlayerToolbox,
    codes: Codes,
    history: History,
    state: State,
    start: int = 0,
    budget: float = math.inf,
) -> Iterator[Generation]:
    """`evolve`, with a record of each generation, numbered from `start`."""
    step, worst = len(history) + 1, None
    for number, population in enumerate(
        evolve(toolbox, codes, history, state, budget=budget), start
    ):
        if worst is None:
            worst = worst_fitness(toolbox.evaluate, population)
        best, mean = least_and_mean(population.costs)
        yield Generation(step, number, best, mean, worst, population)


def best_new_code(population: Population, state: State) -> Code:
    """The fittest code that has not been played, or a random one if all of them have."""
    history = population.history
    played = {turn.guess for turn in history}
    for row in np.argsort(population.costs, kind="stable"):
        if (code := tuple(population.codes[row].tolist())) not in played:
            return code
    history.check()  # If no code fits, the loop below might never end.
    while code in played:
        code = tuple(draw_codes(history.rules, 1, state)[0].tolist())
    return code
