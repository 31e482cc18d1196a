"""A population as arrays, and its members as DEAP sees them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from deap import base

from evoplay.costs import Costs
from evoplay.errors import OperatorError, quoted
from evoplay.jit import lean
from evoplay.rng import State
from mastermind.history import History
from mastermind.kernels.codes import Codes, random_codes
from mastermind.rules import Code, CodeError, Rules

MAX_POPULATION = 100_000
MAX_GENERATIONS = 100_000


class Minimised(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


class Maximised(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


class Individual(list[int]):
    """A code as a list of colours. It knows its game, so operators need no other argument."""

    def __init__(self, code: Iterable[int], history: History, fitness: Any = None) -> None:
        super().__init__(code)
        self.history = history
        self.fitness = Minimised() if fitness is None else fitness

    @property
    def rules(self) -> Rules:
        return self.history.rules

    def __deepcopy__(self, _memo: Any) -> Individual:
        clone = Individual(self, self.history, type(self.fitness)())
        clone.fitness.wvalues = self.fitness.wvalues
        return clone


class Population(NamedTuple):
    codes: Codes
    """One row for each individual."""
    history: History
    costs: Costs
    """Lower is better, so a maximised fitness is negated. Empty before evaluation."""
    fitness_type: type = Minimised

    def individuals(self, rows: Any = slice(None)) -> list[Individual]:
        """Copies for DEAP's operators, with their fitness if the population has one."""
        codes = self.codes[rows].tolist()
        members = [Individual(code, self.history, self.fitness_type()) for code in codes]
        if len(self.costs):
            for member, cost in zip(members, self.costs[rows].tolist(), strict=True):
                member.fitness.wvalues = (-cost,)
        return members

    @property
    def best(self) -> Code:
        return tuple(self.codes[self.costs.argmin()].tolist())


UNSCORED: Costs = np.empty(0)


def draw_codes(rules: Rules, count: int, state: State) -> Codes:
    return random_codes(count, rules.pegs, rules.colors, rules.repeats, state)


def checked_codes(codes: Any, rules: Rules, source: str) -> Codes:
    """Codes from Python as a new array that is safe for kernels. Colours may still repeat."""
    try:
        array = np.array(codes)
    except ValueError:  # The lengths differ.
        array = np.empty(0)
    whole = array.dtype.kind in "iub" and array.shape[1:] == (rules.pegs,) and array.size > 0
    if whole and array.min() >= 0 and array.max() < rules.colors:
        return array.astype(np.uint8, order="C")
    try:
        for code in codes if isinstance(codes, Iterable) else ():
            rules.check_code(code, any_repeats=True)
    except CodeError as error:
        raise OperatorError(f"{source} gave an invalid code: {error}") from None
    raise OperatorError(f"{source} should give lists of whole numbers, not {quoted(codes)}")


def unpacked(*individuals: Any) -> tuple[Codes, History]:
    """For the adapters of built-in operators: their arguments as an array, and their game."""
    history = getattr(individuals[0], "history", None)
    if not isinstance(history, History):
        raise OperatorError(
            f"built-in operators take individuals from toolbox.population(), which know their "
            f"game; {quoted(individuals[0])} is a {type(individuals[0]).__name__}"
        )
    return checked_codes(individuals, history.rules, "an earlier operator"), history


@lean
def least_and_mean(costs: Costs) -> tuple[float, float]:
    least, total = costs[0], 0.0
    for cost in costs:
        least = min(least, cost)
        total += cost
    return least, total / len(costs)


@lean
def copy_best(codes: Codes, costs: Costs, into: Codes) -> None:
    """Fill `into` with the best codes, the earliest first among equals. Costs must be finite."""
    taken, level = 0, -np.inf
    while taken < len(into):  # Costs take few values, so a pass for each beats a sort.
        floor, level = level, np.inf
        for cost in costs:
            level = min(level, cost if cost > floor else np.inf)
        for row in range(len(codes)):
            if costs[row] == level and taken < len(into):
                for peg in range(codes.shape[1]):
                    into[taken, peg] = codes[row, peg]
                taken += 1
