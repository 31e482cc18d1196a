"""Mastermind's side of the adapter: applies what a toolbox holds to an array of codes.

A built-in operator runs as its array form, and one under `numba.njit` in a compiled loop. Any other
function is given individuals, and what it returns is checked before a kernel sees it.
"""

import contextlib
import functools
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from evoplay.adapter import Operator
from evoplay.costs import Cases, Costs, checked_costs, checked_table
from evoplay.errors import OperatorError, quoted
from evoplay.rng import State
from evoplay.seeding import seeded_map
from evoplay.selection import Indices
from mastermind.evolution.compiled import compiled_in
from mastermind.evolution.fitness import NO_CASES, ONE_OBJECTIVE, distance_in
from mastermind.evolution.population import Individual, Population, checked_codes
from mastermind.evolution.variation import Batch
from mastermind.kernels.codes import Rows, repair


class CodeOperator(Operator):
    """A registered function, run on a `Population` by the method that has its alias's name."""

    def __init__(self, function: Callable[..., Any], role: str) -> None:
        super().__init__(function, role)
        self._distance, self._compiled = distance_in(function), compiled_in(function)
        self._may_select = False

    def evaluate(self, population: Population, by_case: bool, mapper: Any) -> Costs | Cases:
        """The fitness of each code or, `by_case`, a row of its costs on the past guesses."""
        codes, history = population.codes, population.history
        if distance := self._distance:
            return distance.by_turn(codes, history) if by_case else distance.totals(codes, history)
        if self.array_form and not by_case:
            costs: Costs = self.array_form(codes, history)
            return costs
        if self._compiled:
            return self._compiled.evaluate(codes, history, by_case)
        source = str(self)
        task = functools.partial(_evaluate_one, self.function, source)
        results = seeded_map(mapper, task, population.individuals(), zlib.crc32(codes.tobytes()))
        totals = checked_costs([total for total, _ in results], len(codes), source)
        return _checked_cases([each for _, each in results], totals, source) if by_case else totals

    def select(self, population: Population, count: int, state: State) -> Indices:
        """The rows of the individuals that it chooses, when asked for `count`."""
        if not self._may_select:
            maximised = population.fitness_type.weights[0] > 0  # type: ignore[attr-defined]
            if problem := self.why_it_cannot_select(maximised=maximised):
                raise OperatorError(problem)
            self._may_select = True
        costs = population.cases if self.needs_cases else population.costs
        if costs is None:
            raise OperatorError(f"this population's fitness {NO_CASES}")
        if self.array_form:
            chosen: Indices = self.array_form(costs, count, state)
            return chosen
        if self._compiled:
            chosen = self._compiled.select(costs, count, population.history)
        else:
            chosen = self._select_individuals(population, count, state)
        totals = population.costs[:, np.newaxis]
        self.check_parents(totals, totals[chosen])
        return chosen

    def mate(self, population: Population, rows: Rows, state: State) -> None:
        """Replace each of the rows, and the row after it, by their children."""
        codes, rules = population.codes, population.history.rules
        if self.array_form:
            self.array_form(codes, rows, state)
        else:
            self._vary(population, rows, state, family=2)
        if not rules.repeats:
            repair(codes, rules.colors, state)

    def mutate(self, population: Population, rows: Rows, state: State) -> None:
        """Replace each of the rows by its mutant."""
        codes, rules = population.codes, population.history.rules
        if self.array_form:
            self.array_form(codes, rows, rules.colors, rules.repeats, state)
            return
        self._vary(population, rows, state, family=1)
        if not rules.repeats:
            repair(codes, rules.colors, state)

    def _select_individuals(self, population: Population, count: int, state: State) -> Indices:
        individuals = population.individuals()
        rows = {tuple(individual): row for row, individual in enumerate(individuals)}
        for individual in individuals if self.wraps_built_in else ():
            individual.generator = state
        result = self.function(individuals.copy(), count)  # It may sort or empty its list.
        if individuals != population.codes.tolist():
            problem = "changed the individuals that it was given; it may only choose among them"
        else:
            with contextlib.suppress(KeyError, TypeError):
                return np.array([rows[tuple(individual)] for individual in result], np.int64)
            problem = f"should return some of the individuals it was given, not {quoted(result)}"
        raise OperatorError(f"{self} {problem}")

    def _vary(self, population: Population, rows: Rows, state: State, family: int) -> None:
        """Run a user's mutation or crossover. Its `family` of 1 or 2 parents starts at each row."""
        codes, history = population.codes, population.history
        if self._compiled:
            self._compiled.vary(codes, rows, history)
        elif len(rows):
            every = rows if family == 1 else np.add.outer(rows, (0, 1)).ravel()
            members = population.individuals(every)
            parents = [members[first::family] for first in range(family)]
            each = Batch(codes, rows, state).map if self.wraps_built_in else map
            children = self.children_in(each(self.function, *parents), family)
            codes[every] = checked_codes(children, history.rules, str(self))


def _evaluate_one(function: Any, source: str, individual: Individual) -> tuple[Any, Any]:
    """Its total, and its costs by case if the function gives them."""
    before, value = individual[:], function(individual)
    if individual != before:
        problem = "changed the individual that it was given; let it work on a copy"
        raise OperatorError(f"{source} {problem}")
    if _is_sequence(value) and len(value):
        if len(value) > 1:
            raise OperatorError(f"{source} gave {quoted(value)}, but {ONE_OBJECTIVE}")
        value = value[0]
    if _is_sequence(value):
        if len(value) != len(individual.history):
            problem = f"one cost for each of {len(individual.history)} past guesses"
            raise OperatorError(f"{source} should give {problem}, not {quoted(value)}")
        with contextlib.suppress(TypeError):  # `checked_costs` refuses what is not a number.
            return sum(value.tolist() if isinstance(value, np.ndarray) else value), value
    return value, individual.cases


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _checked_cases(rows: list[Any], totals: Costs, source: str) -> Cases:
    if any(row is None for row in rows):
        raise OperatorError(f"{source} {NO_CASES}")
    cases = checked_table(rows, len(rows), source)
    if not np.allclose(cases.sum(axis=1), totals):
        raise OperatorError(
            f"{source} gave a total that is not the sum of `individual.cases`, and the selection "
            "reads only those; return `(costs,)` with a cost for each past guess"
        )
    return cases
