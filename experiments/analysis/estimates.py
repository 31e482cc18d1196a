"""Estimates with 95% intervals. None draws random numbers, so a report never varies."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from evoplay.intervals import wilson_interval

ALPHA = 0.05

_LEAST_WITHOUT_EXPONENT = 1e-4


@dataclass(frozen=True)
class Estimate:
    """The bounds are NaN where the sample is too small to give any."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def digits(self) -> int:
        """The decimals that mean something, given the interval's width."""
        whole = all(float(each).is_integer() for each in (self.value, self.low, self.high))
        return 0 if whole else decimals(self.high - self.low)

    def text(self, digits: int) -> str:
        if math.isnan(self.low) or self.low == self.high:
            return number(self.value)
        figures = self.value, self.low, self.high
        form = "z.2e" if max(map(abs, figures)) < _LEAST_WITHOUT_EXPONENT else f"z,.{digits}f"
        value, low, high = (format(each, form) for each in figures)
        return f"{value} [{low}, {high}]"

    def __str__(self) -> str:
        return self.text(self.digits)

    def within(self, least: float | None, most: float | None) -> "Estimate":
        """Without the part of the interval that is impossible."""
        low = least if least is not None and self.low < least else self.low
        high = most if most is not None and self.high > most else self.high
        return Estimate(self.value, low, high)

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)

    def as_percent(self) -> str:
        if math.isnan(self.value):
            return "–"
        value, low, high = map(_percent, (self.value, self.low, self.high))
        return f"{value}% [{low}, {high}]"


def mean_interval(values: ArrayLike) -> Estimate:
    """Student's t interval. Missing values are left out."""
    sample = present(values)
    if len(sample) < 2:
        return Estimate(*map(float, sample))
    if np.isinf(sample).any():
        return Estimate(sum(sample.tolist()))
    error = sample.std(ddof=1) / math.sqrt(len(sample)) if np.ptp(sample) else 0.0
    return around(float(sample.mean()), error, len(sample) - 1)


def median_interval(values: ArrayLike) -> Estimate:
    """Between two order statistics, which holds for any distribution. It needs six values."""
    sample = np.sort(present(values))
    if not len(sample):
        return Estimate()
    tails = special.bdtr(np.arange(len(sample) // 2), len(sample), 0.5)
    rank = int(np.sum(tails <= ALPHA / 2))
    bounds = (float(sample[rank - 1]), float(sample[-rank])) if rank else ()
    return Estimate(float(np.median(sample)), *bounds)


def rate_interval(successes: float, count: int) -> Estimate:
    """Wilson's interval. A draw may count as half a success."""
    if not count:
        return Estimate()
    return Estimate(successes / count, *wilson_interval(successes, count))


def around(value: float, standard_error: float, degrees_of_freedom: float) -> Estimate:
    half = float(standard_error * t_quantile(degrees_of_freedom)) if standard_error else 0.0
    return Estimate(value, value - half, value + half)


def t_quantile(degrees_of_freedom: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(special.stdtrit(np.asarray(degrees_of_freedom, dtype=float), 1 - ALPHA / 2))


def present(values: ArrayLike) -> NDArray[np.float64]:
    sample = np.asarray(values, dtype=float)
    return np.extract(~np.isnan(sample), sample)


def number(value: float) -> str:
    """About three significant digits. Only a tiny number gets an exponent."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value)
    if 0 < abs(value) < _LEAST_WITHOUT_EXPONENT:
        return f"{value:.2e}"
    digits = 0 if float(value).is_integer() else decimals(abs(value) / 10)
    text = f"{value:z,.{digits}f}"
    return text.rstrip("0").rstrip(".") if digits else text


def decimals(width: float) -> int:
    """As many as show two significant digits of `width`."""
    return min(max(1 - math.floor(math.log10(width)), 0), 6) if 0 < width < math.inf else 0


def _percent(share: float) -> str:
    """One failure in thousands must not round away."""
    digits = 0
    while 0 < share < 1 and round(100 * share, digits) in (0, 100) and digits < 4:
        digits += 1
    return f"{100 * share:.{digits}f}"
