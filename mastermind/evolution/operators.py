"""Applies what a toolbox holds to a whole population.

A built-in operator runs as its array form, and one under `numba.njit` in a compiled loop. Any other
function is called as DEAP would call it, and what it returns is checked before a kernel sees it.
"""

import contextlib
import functools
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evoplay.array_forms import array_form, drawing_from, wraps_built_in
from evoplay.costs import Cases, Costs, checked_costs, checked_table
from evoplay.errors import OperatorError, quoted
from evoplay.parents import check_parents, selection_problem
from evoplay.rng import State
from evoplay.seeding import seeded_map
from evoplay.selection import SELECTIONS as SELECTIONS  # Public here too.
from evoplay.selection import Indices
from evoplay.toolboxes import name_of
from evoplay.traits import traits_of
from mastermind.evolution.compiled import Compiled, compiled_in
from mastermind.evolution.fitness import NO_CASES, ONE_OBJECTIVE, Distance, distance_in
from mastermind.evolution.population import Individual, Population, checked_codes
from mastermind.evolution.variation import Batch
from mastermind.kernels.codes import Codes, Rows, repair

Operator = Callable[..., Any]


class _Ways(NamedTuple):
    """How an operator can be run."""

    form: Callable[..., Any] | None
    distance: Distance | None
    compiled: Compiled | None
    wraps_built_in: bool
    needs_cases: bool


@functools.lru_cache(maxsize=64)  # Asked several times a generation.
def _ways(operator: Operator) -> _Ways:
    return _Ways(
        array_form(operator),
        distance_in(operator),
        compiled_in(operator),
        wraps_built_in(operator),
        traits_of(operator).needs_cases,
    )


def needs_cases(selection: Operator | None) -> bool:
    return selection is not None and _ways(selection).needs_cases


def evaluate(
    operator: Operator, population: Population, by_case: bool = False, mapper: Any = map
) -> Costs | Cases:
    """The fitness of each code or, `by_case`, a row of its costs on the past guesses."""
    ways, codes, history = _ways(operator), population.codes, population.history
    if ways.form and not by_case:
        costs: Costs = ways.form(codes, history)
        return costs
    if ways.distance:
        return ways.distance.by_turn(codes, history)
    if ways.compiled:
        return ways.compiled.evaluate(codes, history, by_case)
    task, individuals = functools.partial(_evaluate_one, operator), population.individuals()
    if mapper is map or getattr(mapper, "func", None) is map:
        results = list(map(task, individuals))
    else:
        results = seeded_map(mapper, task, individuals, zlib.crc32(codes.tobytes()))
    source = described("evaluate", operator)
    totals = checked_costs([total for total, _ in results], len(codes), source)
    return _checked_cases([cases for _, cases in results], totals, source) if by_case else totals


def _evaluate_one(operator: Operator, individual: Individual) -> tuple[Any, Any]:
    """Its total, and its costs by case if the operator gives them."""
    before, value = individual[:], operator(individual)
    if individual != before:
        problem = "changed the individual that it was given; let it work on a copy"
        raise OperatorError(f"{described('evaluate', operator)} {problem}")
    if _is_sequence(value) and len(value):
        if len(value) > 1:
            source = described("evaluate", operator)
            raise OperatorError(f"{source} gave {quoted(value)}, but {ONE_OBJECTIVE}")
        value = value[0]
    if _is_sequence(value):
        if len(value) != len(individual.history):
            problem = f"one cost for each of {len(individual.history)} past guesses"
            source = described("evaluate", operator)
            raise OperatorError(f"{source} should give {problem}, not {quoted(value)}")
        with contextlib.suppress(TypeError):  # What is no number is refused with the others.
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


def select(operator: Operator, population: Population, count: int, state: State) -> Indices:
    """The rows of the individuals that the operator chooses, when asked for `count`."""
    ways = _ways(operator)
    costs = population.cases if ways.needs_cases else population.costs
    if costs is None:
        raise OperatorError(f"this population's fitness {NO_CASES}")
    if ways.form:
        chosen: Indices = ways.form(costs, count, state)
        return chosen
    if ways.compiled:
        chosen = ways.compiled.select(costs, count, population.history)
    else:
        chosen = _select_individuals(operator, population, count, state)
    totals = population.costs[:, np.newaxis]
    check_parents(operator, totals, totals[chosen])
    return chosen


def _select_individuals(
    operator: Operator, population: Population, count: int, state: State
) -> Indices:
    maximised = population.fitness_type.weights[0] > 0  # type: ignore[attr-defined]
    if problem := selection_problem(operator, maximised=maximised):
        raise OperatorError(problem)
    individuals = population.individuals()
    rows = {tuple(individual): row for row, individual in enumerate(individuals)}
    given = individuals.copy()  # The operator may sort or empty its list.
    with drawing_from(state if _ways(operator).wraps_built_in else None):
        result = operator(given, count)
    if individuals != population.codes.tolist():
        problem = "changed the individuals that it was given; it may only choose among them"
    else:
        with contextlib.suppress(KeyError, TypeError):
            return np.array([rows[tuple(individual)] for individual in result], np.int64)
        problem = f"should return some of the individuals it was given, not {quoted(result)}"
    raise OperatorError(f"{described('select', operator)} {problem}")


def mate(operator: Operator, population: Population, rows: Rows, state: State) -> None:
    """Replace each of the rows, and the row after it, by their children."""
    ways, codes, rules = _ways(operator), population.codes, population.history.rules
    if ways.form:
        ways.form(codes, rows, state)
    elif ways.compiled:
        ways.compiled.vary(codes, rows, population.history)
    elif len(rows):
        both = np.add.outer(rows, (0, 1)).ravel()
        parents = population.individuals(both)
        results = _call(operator, codes, rows, state, parents[::2], parents[1::2])
        codes[both] = _children(results, 2, "mate", operator, population)
    if not rules.repeats:
        repair(codes, rules.colors, state)


def mutate(operator: Operator, population: Population, rows: Rows, state: State) -> None:
    """Replace each of the rows by its mutant."""
    ways, codes, rules = _ways(operator), population.codes, population.history.rules
    if ways.form:
        ways.form(codes, rows, rules.colors, rules.repeats, state)
        return
    if ways.compiled:
        ways.compiled.vary(codes, rows, population.history)
    elif len(rows):
        results = _call(operator, codes, rows, state, population.individuals(rows))
        codes[rows] = _children(results, 1, "mutate", operator, population)
    if not rules.repeats:
        repair(codes, rules.colors, state)


def _call(
    operator: Operator, codes: Codes, rows: Rows, state: State, *parents: Sequence[Individual]
) -> list[Any]:
    if _ways(operator).wraps_built_in:
        return Batch(codes, rows, state).map(operator, *parents)
    return list(map(operator, *parents))


def _children(
    results: list[Any], count: int, alias: str, operator: Operator, population: Population
) -> Codes:
    source, children = described(alias, operator), list[Any]()
    for result in results:
        if not isinstance(result, (tuple, list)) or len(result) != count:
            wanted = "a tuple of one individual" if count == 1 else "two individuals"
            raise OperatorError(f"{source} should return {wanted}, not {quoted(result)}")
        children += result
    return checked_codes(children, population.history.rules, source)


def described(alias: str, operator: Operator) -> str:
    """An operator as an error names it."""
    return f"the {alias} operator {name_of(operator)}"
