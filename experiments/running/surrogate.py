"""A smooth model of the tuning results, so that a configuration is judged by its neighbours too.

One noisy trial says little. A Gaussian process pools the trials of similar configurations, and
takes out the luck of each seed. It is fitted to ranks, so a few huge losses do not rule it.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg, special, stats
from scipy.spatial.distance import cdist

from experiments.planning.ranges import Configuration, Interval, Range

_MOST_TRIALS = 1_000  # The time grows with their cube, so only the latest count.
# The likeliest pair is used. A length is a share of a range, and noise is relative to the signal.
_LENGTHS, _NOISES = (0.4, 1.2), (0.01, 0.05, 0.25, 1.25)
_BETWEEN_CHOICES = 0.5  # Their distance.
_OWN_VARIANCE = 0.02  # What a configuration shares with no neighbour.


class Surrogate:
    def __init__(
        self,
        ranges: Sequence[Range],
        configurations: Sequence[Configuration],
        cases: Sequence[int],
        losses: Sequence[float],
    ) -> None:
        """A NaN loss is the worst."""
        self._ranges = ranges
        self._points = self._encoded(configurations[-_MOST_TRIALS:])
        ranks = stats.rankdata(np.where(np.isnan(losses), np.inf, losses)[-_MOST_TRIALS:])
        scores = special.ndtri(ranks / (len(ranks) + 1))
        seeds = np.array(cases[-_MOST_TRIALS:])
        luck = np.eye(len(seeds)) + 2 * (seeds[:, None] == seeds)
        signals = {each: self._kernel(self._points, each) + 1 for each in _LENGTHS}
        fits = [
            (*_fit(signals[length] + noise * luck, scores), length)
            for length, noise in itertools.product(_LENGTHS, _NOISES)
        ]
        _, self._weights, self._length = min(fits, key=lambda fit: round(fit[0], 6))

    def __call__(self, configurations: Sequence[Configuration]) -> np.ndarray:
        """Lower is better. Rounded, so that another processor gives the same order."""
        predicted: np.ndarray = (
            self._kernel(self._encoded(configurations), self._length) @ self._weights
        )
        return predicted.round(7)

    def _kernel(self, points: np.ndarray, length: float) -> Any:
        """Matérn's, of order 3/2."""
        scaled = cdist(points, self._points) * math.sqrt(3) / length
        return (1 + scaled) * np.exp(-scaled) + _OWN_VARIANCE * (scaled == 0)

    def _encoded(self, configurations: Sequence[Configuration]) -> np.ndarray:
        columns = []
        for each in self._ranges:
            drawn = np.array([one.get(each.name, np.nan) for one in configurations])
            if isinstance(each.values, Interval):
                columns.append(np.nan_to_num(each.values.share_of(drawn), nan=0.5))
            else:
                side = _BETWEEN_CHOICES / math.sqrt(2)
                columns += [side * (drawn == place) for place in range(len(each.values))]
        return np.column_stack(columns)


def _fit(covariance: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The negative log likelihood, at the best scale, and the trials' weights."""
    factor = linalg.cho_factor(covariance)
    weights = linalg.cho_solve(factor, scores)
    misfit = len(scores) / 2 * math.log(max(scores @ weights, 1e-12))
    return misfit + np.log(np.diag(factor[0])).sum(), weights
