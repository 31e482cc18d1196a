"""Fitness: how far a code is from fitting the history. It is minimised; 0 means that it fits."""

import functools
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from evoplay.array_forms import array_form, with_array_form
from evoplay.costs import Costs
from evoplay.registry import Registry
from mastermind.evolution.population import Individual, unpacked
from mastermind.history import History
from mastermind.kernels.codes import Codes
from mastermind.kernels.scoring import distances

FITNESSES = Registry("fitness")

Weight = Annotated[float, Field(gt=0, le=1e6)]
Weights = tuple[float, float, float]


class Distance:
    """The array form of a fitness that sums weighted errors, in exact, misplaced and both."""

    def __init__(self, weights: Callable[..., Weights]) -> None:
        self.weights = weights

    def __call__(self, codes: Codes, history: History, **options: float) -> Costs:
        weights = self.weights(**options)
        return distances(codes, history.rules.colors, history.guesses, history.answers, weights)

    def worst(self, history: History, **options: float) -> float:
        """The cost of a code that would give the farthest answer to every guess."""
        pegs, weights = history.rules.pegs, self.weights(**options)

        def cost(exact: int, misplaced: int) -> float:
            errors = exact, misplaced, exact + misplaced
            return sum(weight * abs(error) for weight, error in zip(weights, errors, strict=True))

        return sum(
            max(cost(e, m), cost(e - pegs, m), cost(e, m - pegs)) for _, (e, m) in history.turns
        )


_distance = Distance(lambda: (1.0, 1.0, 0.0))
_weighted = Distance(lambda exact, misplaced: (float(exact), float(misplaced), 0.0))
_places_and_colours = Distance(lambda: (1.0, 0.0, 1.0))


@FITNESSES.register("distance")
@with_array_form(_distance)
def distance(individual: Individual) -> tuple[float]:
    """The sum over past guesses of |Δexact| + |Δmisplaced|."""
    return (_distance(*unpacked(individual)).item(),)


@FITNESSES.register("weighted")
@with_array_form(_weighted)
def weighted(individual: Individual, *, exact: Weight = 2, misplaced: Weight = 1) -> tuple[float]:
    """The distance, with a weight for each kind of error."""
    return (_weighted(*unpacked(individual), exact=exact, misplaced=misplaced).item(),)


@FITNESSES.register("places-and-colours")
@with_array_form(_places_and_colours)
def places_and_colours(individual: Individual) -> tuple[float]:
    """The sum of |Δexact| + |Δ(exact + misplaced)|. Moving pegs changes only the first term."""
    return (_places_and_colours(*unpacked(individual)).item(),)


def worst_fitness(evaluate: Callable[..., Any], history: History) -> float | None:
    """The worst value that a toolbox's `evaluate` can take, if that is known."""
    form: Any = array_form(evaluate)
    form, options = (form.func, form.keywords) if type(form) is functools.partial else (form, {})
    return form.worst(history, **options) if isinstance(form, Distance) else None
