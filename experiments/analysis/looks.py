"""p-values and intervals that allow for several looks at the same, growing sample.

The boundaries are Wang and Tsiatis's (1987). The p-values and intervals are the "repeated" ones of
Jennison and Turnbull (2000, chapter 9), which hold at whichever look a comparison stops. A t
statistic is given the normal one's significance level, as Pocock (1977) proposed.
"""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

SHAPE = 0.35
"""Wang and Tsiatis's Δ: 0.5 is Pocock's flat boundary, and 0 is O'Brien and Fleming's."""

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)
_NEGLIGIBLE = 1e-15


@dataclass(frozen=True)
class Look:
    """A sample of this many trials, in a design with these planned sizes."""

    sizes: tuple[int, ...] = ()
    trials: int = 0

    def p(self, nominal: float) -> float:
        """The chance, at any of the looks, of evidence as strong as this two-sided p."""
        if len(self.sizes) < 2 or not nominal < 1:
            return nominal
        z = -special.ndtri(max(nominal, 1e-300) / 2)
        return min(1.0, max(nominal, _crossing(self.sizes, z / self._height)))

    def level(self, risk: float) -> float:
        """The nominal level at this look that keeps the risk over all looks to `risk`."""
        if len(self.sizes) < 2:
            return risk
        return float(2 * special.ndtr(-_critical_value(self.sizes, risk) * self._height))

    @property
    def _height(self) -> float:
        return float((max(self.trials, 1) / self.sizes[-1]) ** (SHAPE - 0.5))


ONLY_LOOK = Look()


@functools.cache
def _critical_value(sizes: tuple[int, ...], risk: float) -> float:
    return float(optimize.brentq(lambda each: _crossing(sizes, each) - risk, 0.1, 12))


def _crossing(sizes: tuple[int, ...], critical: float) -> float:
    """The chance that a random walk leaves the boundaries, by Armitage's recursive integration."""
    times = np.array(sizes) / sizes[-1]
    bounds = critical * times**SHAPE
    if (alone := 2 * special.ndtr(-bounds / np.sqrt(times)).sum()) < _NEGLIGIBLE:
        return float(alone)  # So far out, two looks hardly ever cross together.
    places, chances, crossed = np.zeros(1), np.ones(1), 0.0
    for (before, time), bound in zip(itertools.pairwise([0, *times]), bounds, strict=True):
        step = math.sqrt(time - before)
        crossed += 2 * chances @ special.ndtr((places - bound) / step)
        moves = (bound * _NODES[:, None] - places) / step
        density = np.exp(-(moves**2) / 2) @ chances / (step * math.sqrt(2 * math.pi))
        places, chances = bound * _NODES, density * bound * _WEIGHTS
    return float(crossed)
