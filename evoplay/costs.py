"""Fitness as arrays of costs, where lower is better."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoplay.errors import OperatorError, quoted

Costs = NDArray[np.float64]
Cases = NDArray[np.float64]
"""A row for each individual and a column for each case: a game, or a past guess in Mastermind."""

NO_CASES = (
    "lexicase needs each individual's costs on the same cases, and this fitness gives only a "
    "total; let it give a cost for each case (a common game, or a past guess)"
)


def objectives_of(individuals: Sequence[Any]) -> Cases:
    """A row for each DEAP fitness, signed so that lower is better."""
    values = [each.fitness.wvalues for each in individuals]
    if not all(values):
        raise OperatorError("cannot select among individuals that have no fitness yet")
    objectives = -np.array(list(zip(*values, strict=True)), np.float64).T  # Quicker than by rows.
    if not np.isfinite(objectives).all():
        raise OperatorError("cannot select on a fitness that is not a finite number")
    return objectives


def costs_of(individuals: Sequence[Any]) -> Costs:
    """The first objective of each."""
    return np.ascontiguousarray(objectives_of(individuals)[:, 0])


def cases_of(individuals: Sequence[Any]) -> Cases:
    """Each individual's `cases` or, as in DEAP, the values of a fitness that has several."""
    rows: list[Any] = [getattr(each, "cases", None) for each in individuals]
    if all(row is not None for row in rows) and len({np.shape(row) for row in rows}) == 1:
        return np.array(rows, np.float64)
    if (objectives := objectives_of(individuals)).shape[1] > 1:
        return objectives
    raise OperatorError(NO_CASES)


def checked_costs(values: Any, count: int, source: str) -> Costs:
    """What a user's function gave: finite numbers. Each may stand in a tuple, as DEAP's do."""
    return checked_table(values, count, source, columns=1).ravel()


def checked_table(values: Any, count: int, source: str, columns: int | None = None) -> Cases:
    """What a user's function gave, as a row of finite numbers for each individual."""
    try:
        given = np.asarray(values)
        table = None if given.dtype.kind in "USc" else given.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        table = None
    if table is not None and table.ndim == 1:
        table = table[:, np.newaxis]
    if table is None or table.ndim != 2 or table.shape != (count, columns or table.shape[1]):
        wanted = f"{columns} numbers" if columns and columns > 1 else "one number"
        raise OperatorError(
            f"{source} should give {wanted} for each of {count} individuals, not {quoted(values)}"
        )
    if not np.isfinite(table).all():
        raise OperatorError(f"{source} gave a fitness that is not a finite number")
    return table
