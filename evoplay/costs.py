"""Fitness as arrays of costs, where lower is better."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoplay.errors import OperatorError, quoted

Costs = NDArray[np.float64]


def costs_of(individuals: Sequence[Any]) -> Costs:
    """The first objective of each DEAP fitness, signed so that lower is better."""
    if not all(each.fitness.valid for each in individuals):
        raise OperatorError("cannot select among individuals that have no fitness yet")
    costs = np.array([-each.fitness.wvalues[0] for each in individuals], dtype=np.float64)
    if not np.isfinite(costs).all():
        raise OperatorError("cannot select on a fitness that is not a finite number")
    return costs


def checked_costs(values: Any, count: int, source: str) -> Costs:
    """What a user's function gave: finite numbers. Each may stand in a tuple, as DEAP's do."""
    try:
        given = np.asarray(values)
        costs = None if given.dtype.kind in "USc" else given.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        costs = None
    if costs is None or costs.shape not in ((count,), (count, 1)):
        raise OperatorError(
            f"{source} should give one number for each of {count} individuals, not {quoted(values)}"
        )
    if not np.isfinite(costs).all():
        raise OperatorError(f"{source} gave a fitness that is not a finite number")
    return costs.ravel()
