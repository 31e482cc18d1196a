"""The toolbox that every evolving player starts from, and the loop that runs it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from deap import base

from evoplay.costs import Costs, checked_costs
from evoplay.errors import OperatorError
from evoplay.plugins import is_built_in
from evoplay.registry import Part
from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from mastermind.evolution import operators
from mastermind.evolution.mutation import draw_rows
from mastermind.evolution.population import (
    UNSCORED,
    Individual,
    Minimised,
    Population,
    checked_codes,
    copy_best,
    draw_codes,
)
from mastermind.history import History
from mastermind.kernels.codes import Codes, redraw_copies, repair
from mastermind.rules import Rules

Toolbox = Any  # DEAP's, whose aliases come and go at run time.


def new_toolbox(history: History, parts: dict[str, Part], fitness: type = Minimised) -> Toolbox:
    """A toolbox with `parts` under their aliases. The caller adds `breed`."""
    toolbox = base.Toolbox()
    toolbox.history, toolbox.fitness_type = history, fitness
    toolbox.register("individual", random_individual, toolbox)
    toolbox.register("population", random_population, toolbox)
    toolbox.register("evaluate_population", evaluate_population, toolbox)
    for alias, part in parts.items():
        toolbox.register(alias, part.function, **part.options)
    return toolbox


def random_individual(toolbox: Toolbox) -> Individual:
    code = draw_codes(toolbox.history.rules, 1, new_state(draw_seed()))[0].tolist()
    return Individual(code, toolbox.history, toolbox.fitness_type())


def random_population(toolbox: Toolbox, n: int) -> list[Any]:
    return [toolbox.individual() for _ in range(n)]


def first_codes(toolbox: Toolbox, count: int, state: State) -> Codes:
    """What `toolbox.population` makes, without its lists unless a user has replaced it."""
    rules = toolbox.history.rules
    if count == 0 or (is_built_in(toolbox.population) and is_built_in(toolbox.individual)):
        return draw_codes(rules, count, state)
    alias = "individual" if is_built_in(toolbox.population) else "population"
    source = operators.described(alias, getattr(toolbox, alias))
    return _valid(toolbox.population(n=count), rules, source, state)


def evaluate_population(toolbox: Toolbox, population: Population) -> Costs:
    """The fitness of every individual, by `toolbox.evaluate`."""
    return operators.evaluate(toolbox.evaluate, population)


def breed(
    toolbox: Toolbox,
    population: Population,
    state: State,
    *,
    crossover_rate: float,
    mutation_rate: float,
    elitism: float,
) -> Codes:
    """Select, mate and mutate as DEAP's simple algorithm does, and keep a share of the best."""
    codes, history, costs, fitness = population
    if len(costs) != len(codes):
        raise OperatorError("breed needs a population with a cost for each code")
    chosen = operators.select(toolbox.select, population, len(codes), state)
    if len(chosen) != len(codes):
        source = operators.described("select", toolbox.select)
        raise OperatorError(f"{source} chose {len(chosen)} individuals, not {len(codes)}")
    children = Population(codes.take(chosen, axis=0), history, costs.take(chosen), fitness)
    bred = len(codes) - share_of(len(codes), elitism)
    operators.mate(toolbox.mate, children, draw_rows(bred - 1, 2, crossover_rate, state), state)
    operators.mutate(toolbox.mutate, children, draw_rows(bred, 1, mutation_rate, state), state)
    if bred < len(codes):  # Last in line, so that an equally good child takes an elite's place.
        copy_best(codes, costs, children.codes[bred:])
    return children.codes


def breed_distinct(
    toolbox: Toolbox, population: Population, state: State, *, crossover_rate: float, elitism: float
) -> Codes:
    """`breed` with every child mutated. One that repeats another gives way to a random code."""
    rules = population.history.rules
    children = breed(
        toolbox,
        population,
        state,
        crossover_rate=crossover_rate,
        mutation_rate=1.0,
        elitism=elitism,
    )
    redraw_copies(children, rules.colors, rules.repeats, state)
    return children


def share_of(count: int, share: float) -> int:
    """The nearest number of individuals, but at least one for any share above zero."""
    return min(count, max(1, round(share * count))) if share > 0 else 0


def evolve(toolbox: Toolbox, codes: Codes, history: History, state: State) -> Iterator[Population]:
    """These codes and then each generation bred from them, evaluated, until none is left."""
    fitness = toolbox.fitness_type
    sign = -fitness.weights[0]
    # Kernels check no bounds, so what a user's own population-level function returns is checked.
    check_costs, check_codes = (
        not is_built_in(toolbox.evaluate_population),
        not is_built_in(toolbox.breed),
    )
    while len(codes):
        values = toolbox.evaluate_population(Population(codes, history, UNSCORED, fitness))
        if check_costs:
            source = operators.described("evaluate_population", toolbox.evaluate_population)
            values = checked_costs(values, len(codes), source)
        population = Population(
            codes, history, values if sign > 0 else np.negative(values), fitness
        )
        yield population
        codes = toolbox.breed(population, state)
        if check_codes:
            codes = _valid(codes, history.rules, operators.described("breed", toolbox.breed), state)


def _valid(made: Any, rules: Rules, source: str, state: State) -> Codes:
    codes = checked_codes(made, rules, source)
    if not rules.repeats:
        repair(codes, rules.colors, state)
    return codes
