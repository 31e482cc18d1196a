"""A population as arrays, and its members as DEAP sees them."""

from __future__ import annotations

import contextlib
import copy
import functools
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from deap import base
from numpy.typing import NDArray

from evoplay.costs import Cases, Costs
from evoplay.errors import OperatorError, quoted
from evoplay.jit import lean
from evoplay.rng import State
from mastermind.history import History
from mastermind.kernels.codes import Codes, random_codes
from mastermind.rules import Code, CodeError, Rules

MAX_POPULATION = 100_000
MAX_GENERATIONS = 100_000
_FEW = 256  # Up to this many, the best codes are found without sorting.


class Minimised(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


class Maximised(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


class Individual(list[int]):
    """A code as a list of colours. It knows its game, so operators need no other argument.

    It has `history` and `rules`. Under a selection that declares `needs_cases`, `cases` has its
    cost on each past guess.

    Args:
        code: Its colours, from 0.
        history: The game so far, against which it is evaluated.
        fitness: A DEAP fitness. By default an empty one, which is minimised.
    """

    cases: Any = None
    """Its cost on each past guess, which a fitness may set and lexicase selection reads."""
    generator: State | None = None
    """The run's generator, from which a built-in selection inside a wrapper draws."""
    batch: Any = None
    """The `Batch` that it is a parent in, for a built-in crossover or mutation inside a wrapper."""
    _scored: tuple[type, float | None] = Minimised, None

    def __init__(self, code: Iterable[int], history: History, fitness: Any = None) -> None:
        super().__init__(code)
        self.history = history
        if fitness is not None:
            self.fitness = fitness

    @functools.cached_property
    def fitness(self) -> Any:
        """DEAP's. It is made when first read, since most crossovers and mutations never do."""
        kind, cost = self._scored
        fitness = kind()
        if cost is not None:
            fitness.wvalues = (-cost,)
        return fitness

    @property
    def rules(self) -> Rules:
        """The size of its game."""
        return self.history.rules

    def __deepcopy__(self, memo: Any) -> Individual:
        clone = Individual(self, self.history, type(self.fitness)())
        clone.fitness.wvalues = self.fitness.wvalues
        for name in vars(self).keys() - {"history", "fitness", "_scored"}:
            value = getattr(self, name)
            is_shared = name in ("generator", "batch")
            setattr(clone, name, value if is_shared else copy.deepcopy(value, memo))
        return clone


class Population(NamedTuple):
    """A generation as arrays. `individuals()` gives it as DEAP's tools take it."""

    codes: Codes
    """One row for each individual."""
    history: History
    """The game so far, against which the codes are evaluated."""
    costs: Costs
    """Lower is better, so a maximised fitness is negated. Empty before evaluation."""
    fitness_type: type = Minimised
    """The DEAP fitness class of its individuals."""
    cases: Cases | None = None
    """Each code's row of costs on the past guesses, under a selection that needs them."""

    def individuals(self, rows: Any = slice(None)) -> list[Individual]:
        """Copies for DEAP's operators and tools, with their fitness if the population has one.

        Args:
            rows: Which of them, as numpy takes an index. By default all.

        Returns:
            An `Individual` for each row.
        """
        codes, history, kind = self.codes[rows].tolist(), self.history, self.fitness_type
        costs = self.costs[rows].tolist() if len(self.costs) else itertools.repeat(None)
        members, blank = [], Individual.__new__
        for code, cost in zip(codes, costs, strict=False):  # The constructor is slower.
            member = blank(Individual)
            member += code
            member.history, member._scored = history, (kind, cost)
            members.append(member)
        if self.cases is not None:
            for member, cases in zip(members, self.cases[rows].tolist(), strict=True):
                member.cases = cases
        return members

    @property
    def best(self) -> Code:
        """The code with the lowest cost, and of several the first."""
        return tuple(self.codes[self.costs.argmin()].tolist())


UNSCORED: Costs = np.empty(0)


def draw_codes(rules: Rules, count: int, state: State) -> Codes:
    return random_codes(count, rules.pegs, rules.colors, rules.repeats, state)


def checked_codes(codes: Any, rules: Rules, source: str) -> Codes:
    """Codes from Python as a new array that is safe for kernels. Colours may still repeat."""
    try:
        array = _as_array(codes, rules.pegs)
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


def _as_array(codes: Any, pegs: int) -> NDArray[Any]:
    if type(codes) in (list, tuple) and all(isinstance(code, list) for code in codes):
        with contextlib.suppress(TypeError, ValueError):  # Bytes are quicker.
            if set(map(len, codes)) == {pegs}:
                return np.frombuffer(b"".join(map(bytes, codes)), np.uint8).reshape(-1, pegs)
    return np.array(codes)


def unpacked(*individuals: Any) -> tuple[Codes, History]:
    """The individuals that a built-in operator was given, as an array, and their history."""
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


def copy_best(codes: Codes, costs: Costs, into: Codes) -> None:
    """Fill `into` with the best codes, the earliest first among equals. Costs must be finite."""
    if len(into) > _FEW:
        into[:] = codes[np.argsort(costs, kind="stable")[: len(into)]]
    else:
        _copy_few_best(codes, costs, into)


@lean
def _copy_few_best(codes: Codes, costs: Costs, into: Codes) -> None:
    taken, level = 0, -np.inf
    while taken < len(into):  # Costs have few distinct values: a pass for each beats a sort.
        floor, level = level, np.inf
        for cost in costs:
            level = min(level, cost if cost > floor else np.inf)
        for row in range(len(codes)):
            if costs[row] == level and taken < len(into):
                for peg in range(codes.shape[1]):
                    into[taken, peg] = codes[row, peg]
                taken += 1
