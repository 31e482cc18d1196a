"""A smooth model of the tuning results, so that a configuration is judged by its neighbours too.

One noisy trial says little. A Gaussian process pools the trials of similar configurations, and
takes out the luck of each seed. It is fitted to ranks, so a few huge losses do not rule it.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, special, stats

from experiments.planning.ranges import Configuration, Interval, Range

# The time grows with the cube of the trials, so past these only some of the seeds count.
_MOST_TRIALS, _MOST_TO_CHOOSE_A_SHAPE = 2_000, 400
_BETWEEN_CHOICES = 0.5  # Their distance, where a whole range is 1.
_OWN_VARIANCE = 0.01  # What a configuration shares with no neighbour.
_DIGITS = 7  # So that another processor gives the same order.


class _Shape(NamedTuple):
    length: float
    additive: float
    """The share of the signal that is a sum of each setting's own effect."""
    noise: float
    """Its variance, relative to the signal's."""


_SHAPES = list(
    itertools.starmap(
        _Shape, itertools.product((0.4, 1.2), (0.1, 0.9), (0.01, 0.05, 0.25, 1.25, 6.0))
    )
)


class Surrogate:
    """Lower is better, and a NaN loss is the worst."""

    def __init__(
        self,
        ranges: Sequence[Range],
        configurations: Sequence[Configuration],
        cases: Sequence[int],
        losses: Sequence[float],
    ) -> None:
        self._ranges = ranges
        points, seeds = self._encoded(configurations), np.array(cases)
        ranks = stats.rankdata(np.where(np.isnan(losses), np.inf, losses))
        scores = special.ndtri(ranks / (len(ranks) + 1))
        few, most = (
            seeds % math.ceil(len(seeds) / each) == 0
            for each in (_MOST_TO_CHOOSE_A_SHAPE, _MOST_TRIALS)
        )
        misfits = [self._fit(each, points[few], seeds[few], scores[few]) for each in _SHAPES]
        self._fit(
            _SHAPES[np.argmin(np.round(misfits, _DIGITS))], points[most], seeds[most], scores[most]
        )

    def means(self, configurations: Sequence[Configuration]) -> np.ndarray:
        means: np.ndarray = (
            self._kernel(self._encoded(configurations), self._points) @ self._weights
        )
        return means.round(_DIGITS)

    def draws(
        self, configurations: Sequence[Configuration], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """A row for each draw of what all their losses could be."""
        points = self._encoded(configurations)
        known = linalg.solve_triangular(
            self._factor, self._kernel(self._points, points), lower=True
        )
        doubt = self._scale * (
            self._kernel(points, points) - known.T @ known + 1e-6 * np.eye(len(points))
        )
        noise = rng.standard_normal((count, len(points))) @ np.linalg.cholesky(doubt).T
        return np.asarray(self.means(configurations) + noise.round(_DIGITS))

    def _fit(
        self, shape: _Shape, points: np.ndarray, seeds: np.ndarray, scores: np.ndarray
    ) -> float:
        """Returns the negative log likelihood."""
        self._shape, self._points = shape, points
        luck = np.eye(len(seeds)) + (seeds[:, None] == seeds)
        self._factor = np.linalg.cholesky(self._kernel(points, points) + shape.noise * luck)
        self._weights = linalg.cho_solve((self._factor, True), scores)
        self._scale = max(scores @ self._weights / len(scores), 1e-12)
        return float(len(scores) / 2 * math.log(self._scale) + np.log(np.diag(self._factor)).sum())

    def _kernel(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        additive, squares = np.zeros((2, len(first), len(second)))
        for place, each in enumerate(self._ranges):
            gaps = np.abs(first[:, place, None] - second[:, place])
            gaps = gaps if isinstance(each.values, Interval) else _BETWEEN_CHOICES * (gaps > 0)
            additive += self._matern(gaps) / len(self._ranges)
            squares += gaps**2
        share = self._shape.additive
        kernel = share * additive + (1 - share) * self._matern(np.sqrt(squares))
        return np.asarray(kernel + _OWN_VARIANCE * (squares == 0) + 1)  # 1 leaves the mean open.

    def _matern(self, distances: np.ndarray) -> np.ndarray:
        scaled = distances * (math.sqrt(3) / self._shape.length)
        closeness: np.ndarray = (1 + scaled) * np.exp(-scaled)
        return closeness

    def _encoded(self, configurations: Sequence[Configuration]) -> np.ndarray:
        """A number as a share of its range. An option that is not in use stands in the middle."""
        columns = []
        for each in self._ranges:
            drawn = np.array([one.get(each.name, each.at(0.5)) for one in configurations])
            columns.append(
                each.values.share_of(drawn) if isinstance(each.values, Interval) else drawn
            )
        return np.column_stack(columns).astype(float)
