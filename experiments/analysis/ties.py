"""Values that differ only by rounding, such as 0.1 + 0.2 and 0.3, are equal.

Whether two values tie depends on their own size, and never on the rest of the sample.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RELATIVE_ERROR = 1e-12
_LARGEST_EXACT_INTEGER = 2**53

Sample = NDArray[np.float64]


def subtract(first: ArrayLike, second: ArrayLike) -> Sample:
    """The differences, which are exactly 0 where the two values tie."""
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    with np.errstate(invalid="ignore"):  # Equal infinities tie too.
        differences = first - second
    return np.where(
        (first == second) | (np.abs(differences) <= _error(first, second)), 0.0, differences
    )


def paired_differences(first: Sample, second: Sample) -> Sample:
    """As `subtract`, and differences that tie, like 0.3 - 0.2 and 0.2 - 0.1, are made equal."""
    differences = subtract(first, second)
    errors = np.where(differences == 0, 0.0, _error(first, second))
    return np.asarray(np.sign(differences) * _merge(np.abs(differences), errors))


def with_exact_ties(values: Sample) -> Sample:
    """The same values, with those that tie made equal."""
    return _merge(values, _error(values, values))


def _error(first: Sample, second: Sample) -> Sample:
    """How much of a difference may come from rounding. Counts and infinities are exact."""
    size = np.maximum(np.abs(first), np.abs(second))
    whole = (first == np.rint(first)) & (second == np.rint(second))
    exact = (whole & (size < _LARGEST_EXACT_INTEGER)) | np.isinf(size)
    return np.where(exact, 0.0, _RELATIVE_ERROR * size)


def _merge(values: Sample, errors: Sample) -> Sample:
    """Neighbours that lie within the error of either all take the value of the smallest."""
    order = np.argsort(values)
    ordered, errors = values[order], errors[order]
    starts = np.ones(len(values), dtype=bool)
    with np.errstate(invalid="ignore"):
        starts[1:] = ~(np.diff(ordered) <= np.maximum(errors[:-1], errors[1:]))
    merged = np.empty_like(values)
    merged[order] = ordered[starts][np.cumsum(starts) - 1]
    return merged
