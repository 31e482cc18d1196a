"""Fitness: how far a code is from fitting the history. It is minimised; 0 means that it fits."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from evoplay.adapter import array_form, with_array_form
from evoplay.costs import Cases, Costs
from evoplay.registry import Registry
from evoplay.wrappers import unwrapped, without_partials
from mastermind.evolution.population import Individual, Population, unpacked
from mastermind.history import History
from mastermind.kernels.codes import Codes
from mastermind.kernels.scoring import Weights

FITNESSES = Registry("fitness")
"""A fitness takes an individual and returns `(cost,)`: 0 for a code that fits, and else more.

Score your own by `individual.rules.score`, which follows `feedback`. Normalised fitness divides by
the worst cost that the answers allow or, for your own, by generation 0's worst.
"""

Weight = Annotated[float, Field(gt=0, le=1e6)]

ONE_OBJECTIVE = (
    "Mastermind has one objective; return `(cost,)`, or for lexicase `(costs,)` with a cost for "
    "each past guess"
)
NO_CASES = (
    "gives only a total, and the selection needs a cost for each case; return `(costs,)` with a "
    "cost for each past guess"
)


class Distance(NamedTuple):
    """A sum of weighted errors: in exact pegs, in misplaced pegs, and in the two together."""

    weights: Weights

    def totals(self, codes: Codes, history: History) -> Costs:
        return history.errors(codes, self.weights)

    def by_turn(self, codes: Codes, history: History) -> Cases:
        return history.errors_by_turn(codes, self.weights).T

    def of(self, individual: Individual) -> tuple[float]:
        """Its fitness. Its `cases` are set too."""
        codes, history = unpacked(individual)
        individual.cases = self.by_turn(codes, history)[0]
        return (self.totals(codes, history).item(),)

    def worst(self, history: History) -> float:
        """The cost of a code that would give the farthest answer to every guess."""
        pegs, lies = history.rules.pegs, history.rules.lies
        most_misplaced = pegs if history.rules.feedback == "full" else 0

        def cost(exact: int, misplaced: int) -> float:
            errors = exact, misplaced, exact + misplaced
            return sum(w * abs(error) for w, error in zip(self.weights, errors, strict=True))

        costs = [
            max(cost(e, m), cost(e - pegs, m), cost(e, m - most_misplaced))
            for _, (e, m) in history.turns
        ]
        return sum(costs) - sum(sorted(costs)[:lies])  # Whichever are lies, no less is forgiven.


@dataclass(frozen=True)
class _Form:
    """The array form of a fitness that is a distance."""

    distance: Callable[..., Distance]
    """Takes the fitness's options."""

    def __call__(self, codes: Codes, history: History, **options: float) -> Costs:
        return self.distance(**options).totals(codes, history)


_PLAIN, _PLACES_AND_COLOURS = Distance((1.0, 1.0, 0.0)), Distance((1.0, 0.0, 1.0))


def _weighted(exact: float, misplaced: float) -> Distance:
    return Distance((float(exact), float(misplaced), 0.0))


@FITNESSES.register("distance")
@with_array_form(_Form(lambda: _PLAIN))
def distance(individual: Individual) -> tuple[float]:
    """f(I) = Σ (|Δc| + |Δd|), summed over the past guesses.

    Δc and Δd are the errors in exact and in misplaced pegs.
    """
    return _PLAIN.of(individual)


@FITNESSES.register("weighted")
@with_array_form(_Form(_weighted))
def weighted(individual: Individual, *, exact: Weight = 2, misplaced: Weight = 1) -> tuple[float]:
    """f(I) = Σ (exact · |Δc| + misplaced · |Δd|), summed over the past guesses.

    It is `distance`, with the weights `exact` and `misplaced` on the two errors.
    """
    return _weighted(exact, misplaced).of(individual)


@FITNESSES.register("places-and-colours")
@with_array_form(_Form(lambda: _PLACES_AND_COLOURS))
def places_and_colours(individual: Individual) -> tuple[float]:
    """f(I) = Σ (|Δc| + |Δc + Δd|), summed over the past guesses.

    Moving pegs changes only the first term.
    """
    return _PLACES_AND_COLOURS.of(individual)


def distance_in(evaluate: Callable[..., Any]) -> Distance | None:
    """What a toolbox's `evaluate` measures, if it is one of the distances."""
    form, options = without_partials(array_form(evaluate) or evaluate)
    return form.distance(**options) if isinstance(form, _Form) else None


def worst_fitness(evaluate: Callable[..., Any], first: Population) -> float:
    """The worst value that `evaluate` can take or, if that is unknown, this population's worst."""
    if measure := distance_in(evaluate):
        return measure.worst(first.history)
    with contextlib.suppress(TypeError):  # A wrapper may have options of its own.
        measure = distance_in(unwrapped(evaluate))
    if measure and np.allclose(measure.totals(first.codes, first.history), first.costs):
        return measure.worst(first.history)  # The wrapper does not change the values.
    return float(np.abs(first.costs).max())
