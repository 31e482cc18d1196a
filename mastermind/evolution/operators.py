"""Applies what a toolbox holds to a whole population.

A built-in operator runs as its array form. Any other function is called as DEAP would call it,
and what it returns is checked before compiled code sees it.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from evoplay.array_forms import array_form
from evoplay.costs import Costs, checked_costs
from evoplay.errors import OperatorError, quoted
from evoplay.rng import State
from evoplay.selection import SELECTIONS as SELECTIONS  # Public here too.
from evoplay.selection import Indices
from evoplay.toolboxes import name_of
from mastermind.evolution.population import Population, checked_codes
from mastermind.kernels.codes import Codes, Rows, repair
from mastermind.rules import Rules

Operator = Callable[..., Any]

_form = functools.lru_cache(maxsize=64)(array_form)  # Asked several times a generation.


def evaluate(operator: Operator, population: Population) -> Costs:
    """The fitness of each code, as the operator gives it."""
    if form := _form(operator):
        values: Costs = form(population.codes, population.history)
        return values
    results = [operator(individual) for individual in population.individuals()]
    firsts = [each[0] if isinstance(each, tuple | list) and each else each for each in results]
    return checked_costs(firsts, len(results), described("evaluate", operator))


def select(operator: Operator, population: Population, count: int, state: State) -> Indices:
    """The rows of the individuals that the operator chooses, when asked for `count`."""
    if form := _form(operator):
        chosen: Indices = form(population.costs, count, state)
        return chosen
    individuals = population.individuals()
    rows = {tuple(individual): row for row, individual in enumerate(individuals)}
    result = operator(individuals, count)
    try:
        return np.array([rows[tuple(individual)] for individual in result], np.int64)
    except (KeyError, TypeError):
        problem = f"should return some of the individuals it was given, not {quoted(result)}"
        raise OperatorError(f"{described('select', operator)} {problem}") from None


def mate(operator: Operator, population: Population, rows: Rows, state: State) -> None:
    """Replace each of the rows, and the row after it, by their children."""
    codes, rules = population.codes, population.history.rules
    if form := _form(operator):
        form(codes, rows, state)
    elif len(rows):
        pairs = zip(population.individuals(rows), population.individuals(rows + 1), strict=True)
        children = _children([operator(*pair) for pair in pairs], 2, "mate", operator, rules)
        codes[rows], codes[rows + 1] = children[::2], children[1::2]
    if not rules.repeats:
        repair(codes, rules.colors, state)


def mutate(operator: Operator, population: Population, rows: Rows, state: State) -> None:
    """Replace each of the rows by its mutant."""
    codes, rules = population.codes, population.history.rules
    if form := _form(operator):
        form(codes, rows, rules.colors, rules.repeats, state)
    elif len(rows):
        results = [operator(individual) for individual in population.individuals(rows)]
        codes[rows] = _children(results, 1, "mutate", operator, rules)
        if not rules.repeats:
            repair(codes, rules.colors, state)


def _children(
    results: list[Any], count: int, alias: str, operator: Operator, rules: Rules
) -> Codes:
    source = described(alias, operator)
    for result in results:
        if not isinstance(result, tuple | list) or len(result) != count:
            wanted = "a tuple of one individual" if count == 1 else "two individuals"
            raise OperatorError(f"{source} should return {wanted}, not {quoted(result)}")
    return checked_codes([child for result in results for child in result], rules, source)


def described(alias: str, operator: Operator) -> str:
    """An operator as an error names it."""
    return f"the {alias} operator {name_of(operator)}"
