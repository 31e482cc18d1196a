"""The toolbox that every evolving player starts from, and the loop that runs it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evoplay.costs import Cases, Costs, checked_costs, checked_table
from evoplay.errors import OperatorError
from evoplay.registry import Part
from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from evoplay.toolboxes import Toolbox
from mastermind.evolution.compiled import adapted
from mastermind.evolution.mutation import draw_rows
from mastermind.evolution.operators import CodeOperator
from mastermind.evolution.population import (
    MAX_POPULATION,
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


class PlayerToolbox(Toolbox):
    """DEAP's toolbox, which also takes operators under `numba.njit`."""

    adapter = CodeOperator
    history: History
    """The game so far, which new individuals are given."""
    fitness_type: Any
    """DEAP's fitness class: `Minimised`, but for the demonstration."""
    generator: State | None = None
    """The run's generator, set while a wrapped `population` or `individual` makes codes."""

    def register(self, alias: str, function: Any, *arguments: Any, **options: Any) -> None:
        operator = function if arguments else adapted(alias, function)
        super().register(alias, operator, *arguments, **options)


def new_toolbox(
    history: History, parts: dict[str, Part], fitness: type = Minimised
) -> PlayerToolbox:
    """A toolbox with `parts` under their aliases. The caller adds `breed`."""
    toolbox = PlayerToolbox()
    toolbox.history, toolbox.fitness_type = history, fitness
    toolbox.register("individual", random_individual, toolbox)
    toolbox.register("population", random_population, toolbox)
    toolbox.register("evaluate_population", evaluate_population, toolbox)
    for alias, part in parts.items():
        toolbox.register_part(alias, part)
    return toolbox


def random_individual(toolbox: PlayerToolbox) -> Individual:
    state = new_state(draw_seed()) if toolbox.generator is None else toolbox.generator
    code = draw_codes(toolbox.history.rules, 1, state)[0].tolist()
    return Individual(code, toolbox.history, toolbox.fitness_type())


def random_population(toolbox: PlayerToolbox, n: int) -> list[Any]:
    return [toolbox.individual() for _ in range(n)]


def first_codes(toolbox: PlayerToolbox, history: History, count: int, state: State) -> Codes:
    """Generation 0, from `toolbox.population`. The built-in one draws straight into an array."""
    toolbox.history = history
    population, individual = toolbox.operator("population"), toolbox.operator("individual")
    if count == 0 or (population.is_built_in and individual.is_built_in):
        return draw_codes(history.rules, count, state)
    toolbox.generator = state if population.wraps_built_in and individual.wraps_built_in else None
    try:
        made = toolbox.population(n=count)
    finally:
        toolbox.generator = None
    alias = "individual" if population.is_built_in else "population"
    return valid_codes(toolbox, alias, made, state, least=count)


def evaluate_population(toolbox: PlayerToolbox, population: Population) -> Any:
    """Each code's fitness, or its cost on each case if the selection needs those."""
    return toolbox.operator("evaluate").evaluate(population, _needs_cases(toolbox), toolbox.map)


def _needs_cases(toolbox: PlayerToolbox) -> bool:
    return hasattr(toolbox, "select") and toolbox.operator("select").needs_cases


def breed(
    toolbox: PlayerToolbox,
    population: Population,
    state: State,
    *,
    crossover_rate: float,
    mutation_rate: float,
    elitism: float,
) -> Codes:
    """Select, mate and mutate as DEAP's simple algorithm does, and keep a share of the best."""
    codes, history, costs, fitness, _ = population
    if len(costs) != len(codes):
        raise OperatorError("breed needs a population with a cost for each code")
    chosen = toolbox.operator("select").select(population, len(codes), state)
    if len(chosen) != len(codes):
        source = toolbox.operator("select")
        raise OperatorError(f"{source} chose {len(chosen)} individuals, not {len(codes)}")
    children = Population(codes.take(chosen, axis=0), history, costs.take(chosen), fitness)
    bred = len(codes) - share_of(len(codes), elitism)
    toolbox.operator("mate").mate(children, draw_rows(bred - 1, 2, crossover_rate, state), state)
    toolbox.operator("mutate").mutate(children, draw_rows(bred, 1, mutation_rate, state), state)
    if bred < len(codes):  # The elite go last, so that an equally good child wins a later tie.
        copy_best(codes, costs, children.codes[bred:])
    return children.codes


def breed_distinct(
    toolbox: PlayerToolbox, population: Population, state: State, **rates: float
) -> Codes:
    """`breed` with every child mutated. A copy of another child is replaced by a random code."""
    rules = population.history.rules
    children = breed(toolbox, population, state, mutation_rate=1.0, **rates)
    redraw_copies(children, rules.colors, rules.repeats, state)
    return children


def share_of(count: int, share: float) -> int:
    """The nearest number of individuals, but at least one for any share above zero."""
    return min(count, max(1, round(share * count))) if share > 0 else 0


def evolve(
    toolbox: PlayerToolbox,
    codes: Codes,
    history: History,
    state: State,
    *,
    may_shrink: bool = False,
    budget: float = math.inf,
) -> Iterator[Population]:
    """Evaluate and yield these codes, then each generation bred from them, until one is empty.

    It also ends before a generation that would take the evaluations past `budget`.
    """
    if len(codes) > budget:
        raise OperatorError(
            f"generation 0 has {len(codes):,} codes, and evaluation_budget is {budget:,}"
        )
    # Kernels check no bounds, so what a user's own population-level function returns is checked.
    our_costs = toolbox.operator("evaluate_population").is_built_in
    our_codes = toolbox.operator("breed").is_built_in
    fitness = toolbox.fitness_type
    maximised, least = fitness.weights[0] > 0, 1 if may_shrink else len(codes)
    while 0 < len(codes) <= budget:  # A user's `breed` may make more codes than it was given.
        toolbox.history = history  # Set at each step, since several runs may share a toolbox.
        if our_costs:
            values = toolbox.evaluate_population(Population(codes, history, UNSCORED, fitness))
        else:
            codes, values = _users_costs(toolbox, codes, state)
        values = np.negative(values) if maximised else values
        if values.ndim == 1:
            population = Population(codes, history, values, fitness)
        else:
            population = Population(codes, history, np.add.reduce(values, 1), fitness, values)
        yield population
        budget -= len(codes)
        if budget < least:
            return
        toolbox.history = history
        if our_codes:
            codes = toolbox.breed(population, state)
        else:
            bred = toolbox.breed(copy_of(population), state)
            codes = valid_codes(toolbox, "breed", bred, state, least=least)


def _users_costs(toolbox: PlayerToolbox, codes: Codes, state: State) -> tuple[Codes, Costs | Cases]:
    """The codes as a user's `evaluate_population` leaves them, and the values that it gives."""
    population = Population(codes.copy(), toolbox.history, UNSCORED, toolbox.fitness_type)
    values, count = toolbox.evaluate_population(population), len(codes)
    codes = valid_codes(toolbox, "evaluate_population", population.codes, state, least=count)
    source = str(toolbox.operator("evaluate_population"))
    if not _needs_cases(toolbox):
        return codes, checked_costs(values, count, source)
    return codes, checked_table(
        values, count, f"for this selection, {source}", len(toolbox.history)
    )


def copy_of(population: Population) -> Population:
    """A user's function gets a copy, so that it cannot change a population in a record."""
    cases = None if population.cases is None else population.cases.copy()
    codes, costs = population.codes.copy(), population.costs.copy()
    return population._replace(codes=codes, costs=costs, cases=cases)


def valid_codes(
    toolbox: PlayerToolbox, alias: str, made: Any, state: State, least: int = 1
) -> Codes:
    """What a user's function made, checked and repaired."""
    rules, source = toolbox.history.rules, str(toolbox.operator(alias))
    codes = checked_codes(made, rules, source)
    if len(codes) < least:
        raise OperatorError(f"{source} gave {len(codes):,} codes, not {least:,}")
    if len(codes) > max(least, MAX_POPULATION):
        raise OperatorError(f"{source} gave {len(codes):,} codes; the most is {MAX_POPULATION:,}")
    if not rules.repeats:
        repair(codes, rules.colors, state)
    return codes
