"""Exact two-sided permutation tests, which stay right however many values are tied.

SciPy lists every arrangement, or else samples them. Counting equal sums together reaches much
further, and draws no random numbers. Each test gives None where there are too many sums.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_VALUES = 200

_MOST_SUMS = 2**15  # For each half of the values, so 30 unequal values can be counted.
_DIGITS = 9
_ONE_MEMBER = 10**13  # More than any sum of values, so a sum also tells how many were added.


def paired_p(differences: NDArray[np.float64]) -> float | None:
    """The chance of a mean as far from zero, if each difference had a random sign."""
    differences = differences[differences != 0]
    if len(differences) > MOST_VALUES:
        return None
    if not len(differences):
        return 1.0
    if differences.sum() < 0:
        differences = -differences
    # A difference larger than the sum of the negative ones must stay positive. It is left out, so
    # that the others are not rounded to zero beside it.
    outweighs = differences > -differences[differences < 0].sum() * (1 + 10.0**-_DIGITS)
    rest, chance = differences[~outweighs], 2 * 0.5 ** int(outweighs.sum())
    if not len(rest):
        return chance
    sizes = _whole(np.abs(rest))
    tail = _chance_of_sum(sizes, 0.5, [(0, sizes[rest < 0].sum() + len(rest))])
    return None if tail is None else min(1.0, chance * tail[0])


def unpaired_p(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    """The chance of means as far apart, if the values were split into two samples at random."""
    both, size = np.concatenate([first, second]), len(first)
    if not np.ptp(both):
        return 1.0
    if len(both) > MOST_VALUES:
        return None
    values = _whole(both - both.min())
    expected = size * values.mean()
    distance = abs(values[:size].sum() - expected) - len(both)
    least, most = size * _ONE_MEMBER, (size + 1) * _ONE_MEMBER - 1
    tails = [(least, least + int(expected - distance)), (least + int(expected + distance), most)]
    chances = _chance_of_sum(values + _ONE_MEMBER, size / len(both), [*tails, (least, most)])
    return None if chances is None else min(1.0, (chances[0] + chances[1]) / chances[2])


def _whole(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Each is off by less than 1, which the tests allow for when they compare sums."""
    unit = 10.0 ** max(math.floor(math.log10(values.max())) - _DIGITS, -300)
    return np.rint(values / unit).astype(np.int64)


def _chance_of_sum(
    values: NDArray[np.int64], share: float, ranges: list[tuple[int, int]]
) -> list[float] | None:
    """That the sum lies in each range, if every value is added with the chance `share`."""
    ordered = np.sort(values)
    if not (first := _sums(ordered[::2], share)) or not (second := _sums(ordered[1::2], share)):
        return None
    (sums, chances), (others, other_chances) = first, second
    below = np.concatenate([[0], np.cumsum(other_chances)])

    def at_most(bound: int) -> NDArray[np.float64]:
        return np.asarray(below[np.searchsorted(others, bound - sums, side="right")])

    return [float(chances @ (at_most(high) - at_most(low - 1))) for low, high in ranges]


def _sums(
    values: NDArray[np.int64], share: float
) -> tuple[NDArray[np.int64], NDArray[np.float64]] | None:
    sums = np.zeros(1, np.int64)
    chances: NDArray[Any] = np.ones(1)
    for count, value in enumerate(values, 1):
        sums, places = np.unique(np.concatenate([sums, sums + value]), return_inverse=True)
        # Where no two sums of the first few values agree, the rest will double them too.
        doubling = count >= 8 and len(sums) == 2**count
        if (2 ** len(values) if doubling else len(sums)) > _MOST_SUMS:
            return None
        chances = np.bincount(places, np.concatenate([chances * (1 - share), chances * share]))
    return sums, chances
