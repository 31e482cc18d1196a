"""Estimates with 95% intervals, and their text. No interval is random, so no report varies."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

from evoplay.intervals import wilson_interval
from experiments.analysis.ties import Sample, subtract
from experiments.wording import SMALLEST_WITHOUT_EXPONENT, decimals, number

ALPHA = 0.05

_SMALLEST_WITH_EXPONENT = 1e9
_NARROWEST_WITHOUT_EXPONENT = 1e-6  # Of an interval.
_ONLY_ROUNDING = 1e-13  # An interval's width, as a share of its value.
_ENOUGH_DECIMALS = 3  # Only a very narrow interval gets more.
_ROUNDING_ERROR = 1e-9  # As a share of an interval's width.


@dataclass(frozen=True)
class Estimate:
    """The bounds are NaN where the sample is too small to give any."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def digits(self) -> int:
        """The decimals that show two significant digits of the margin of error."""
        if all(float(each).is_integer() for each in (self.value, self.low, self.high)):
            return 0
        width = self.high - self.low
        return max(decimals(width), min(decimals(width / 2), _ENOUGH_DECIMALS))

    def text(self, form: str) -> str:
        if math.isnan(self.value):
            return "–"
        if not self.low < self.high:
            return f"{self.value:{form}}"
        low, high = (self._bound_text(each, form) for each in (self.low, self.high))
        return f"{self.value:{form}} [{low}, {high}]"

    def _bound_text(self, bound: float, form: str) -> str:
        """A bound near zero keeps one digit, since its side of zero decides a verdict."""
        text = f"{bound:{form}}"
        is_zero = abs(bound) <= _ROUNDING_ERROR * (self.high - self.low)
        return text if is_zero or text.strip("+-0.") else f"{bound:.1g}"

    def __str__(self) -> str:
        if not self.low < self.high:
            return number(self.value)
        return self.text(format_for([self]))

    def within(self, least: float | None, most: float | None) -> "Estimate":
        """Without the part of the interval that is impossible."""
        low = least if least is not None and self.low < least else self.low
        high = most if most is not None and self.high > most else self.high
        return Estimate(self.value, low, high)

    def columns(self, name: str) -> dict[str, float]:
        """As a part of a table's row."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)

    def as_percent(self) -> str:
        if math.isnan(self.value):
            return "–"
        value, low, high = map(_percent, (self.value, self.low, self.high))
        return f"{value}% [{low}, {high}]"


@dataclass(frozen=True)
class Mean:
    """A mean, or a difference of two, and its t tests. NaN where the sample is too small."""

    value: float = math.nan
    standard_error: float = math.nan
    degrees_of_freedom: float = math.nan
    skewness: float = 0
    """Of the estimate. Unless it is 0, Hall's (1992) corrected t statistic must agree too."""

    @classmethod
    def of(cls, sample: Sample) -> "Mean":
        if not len(sample) or not np.isfinite(sample).all():
            return cls()
        error = standard_deviation(sample) / math.sqrt(len(sample))
        return cls(float(sample.mean()), error, len(sample) - 1)

    @classmethod
    def welch(cls, first: Sample, second: Sample) -> "Mean":
        """The difference of the means of independent samples."""
        if not (np.isfinite(first).all() and np.isfinite(second).all()):
            return cls()
        origin = min(first.min(), second.min())  # Sums of large values lose digits.
        value = float(subtract((first - origin).mean(), (second - origin).mean()))
        both = CompareMeans(DescrStatsW(first - first[0]), DescrStatsW(second - second[0]))
        with np.errstate(invalid="ignore", divide="ignore"):
            return cls(value, float(both.std_meandiff_separatevar), float(both.dof_satt()))

    def interval(self, risk: float = ALPHA) -> Estimate:
        if self.standard_error == 0:
            return Estimate(self.value, self.value, self.value)
        critical = float(stats.t.isf(risk / 2, self.degrees_of_freedom))
        # Limited, since a skewness that is only noise can put an arm past the flat point of _hall.
        below, above = (
            min(max(critical, _before_hall(critical, each)), 2 * critical)
            for each in (self.skewness, -self.skewness)
        )
        return Estimate(
            self.value,
            self.value - below * self.standard_error,
            self.value + above * self.standard_error,
        )

    def p_above(self, bound: float) -> float:
        """One-sided: small if the true value lies above `bound`."""
        if not self.standard_error > 0:
            return float(not (self.standard_error == 0 and self.value > bound))
        t = (self.value - bound) / self.standard_error
        return float(stats.t.sf(min(t, _hall(t, self.skewness)), self.degrees_of_freedom))

    def p_within(self, margin: float) -> float:
        """Two one-sided tests: small if the true value is less than `margin` from 0."""
        return max(self.p_above(-margin), (-self).p_above(-margin))

    @property
    def p(self) -> float:
        return min(1.0, 2 * self.p_above(0), 2 * (-self).p_above(0))

    def __neg__(self) -> "Mean":
        return Mean(-self.value, self.standard_error, self.degrees_of_freedom, -self.skewness)


def _hall(t: float, skewness: float) -> float:
    """The t statistic without the effect of skewness."""
    shift = skewness * t / 3
    return t * (1 + shift + shift * shift / 3) + skewness / 6


def _before_hall(corrected: float, skewness: float) -> float:
    if abs(skewness) < 1e-6:
        return corrected
    return 3 / skewness * (math.cbrt(1 + skewness * (corrected - skewness / 6)) - 1)


def standard_deviation(sample: Sample) -> float:
    """Exactly 0 if all values are equal, even where their mean is rounded."""
    if len(sample) < 2 or not np.isfinite(sample).all():
        return math.nan
    return float((sample - sample[0]).std(ddof=1))


def mean_interval(values: ArrayLike, risk: float = ALPHA) -> Estimate:
    """Student's t interval. Missing values are left out."""
    sample = without_nan(values)
    return (
        Estimate(sum(sample.tolist())) if np.isinf(sample).any() else Mean.of(sample).interval(risk)
    )


def median_interval(values: ArrayLike, risk: float = ALPHA) -> Estimate:
    """Between two order statistics, which holds for any distribution. It needs six values."""
    sample = without_nan(values)
    if not len(sample):
        return Estimate()
    bounds: Any = stats.quantile_test(sample).confidence_interval(1 - risk)
    return Estimate(float(np.median(sample)), *map(float, bounds))


def rate_interval(successes: float, count: int, risk: float = ALPHA) -> Estimate:
    """Wilson's interval. A draw may count as half a success."""
    if not count:
        return Estimate()
    return Estimate(successes / count, *wilson_interval(successes, count, risk))


def without_nan(values: ArrayLike) -> Sample:
    sample = np.asarray(values, dtype=float)
    return np.extract(~np.isnan(sample), sample)


def _percent(share: float) -> str:
    """One failure in thousands must not round away."""
    digits = 0
    while 0 < share < 1 and round(100 * share, digits) in (0, 100) and digits < 4:
        digits += 1
    return f"{100 * share:.{digits}f}"


def format_for(estimates: Sequence[Estimate]) -> str:
    """One format for a column of numbers, with enough decimals for the narrowest interval."""
    values = [float(each.value) for each in estimates if math.isfinite(each.value)]
    bounded = [each for each in estimates if 0 < each.high - each.low < math.inf]
    largest = max(map(abs, [*values, *(each.high - each.low for each in bounded)]), default=0)
    widths = [(each.high - each.low, abs(each.value)) for each in bounded]
    widths = [(width, size) for width, size in widths if width > _ONLY_ROUNDING * size]
    is_narrow = any(width < _NARROWEST_WITHOUT_EXPONENT for width, _ in widths)
    is_extreme = largest and not SMALLEST_WITHOUT_EXPONENT <= largest < _SMALLEST_WITH_EXPONENT
    if is_narrow or is_extreme:
        places = (math.ceil(math.log10(size / width)) + 1 for width, size in widths if size)
        return f"z.{max([2, *places])}e"
    digits = max((each.digits for each in bounded), default=0)
    if not digits and not all(value.is_integer() for value in values):
        smallest = min(abs(value) for value in values if value)
        plain = max(decimals(largest / 10), min(decimals(smallest), decimals(largest) + 2))
        digits = int(largest < 100) if bounded else plain
    if digits < _ENOUGH_DECIMALS and _hides_a_difference([e.value for e in bounded], digits):
        digits += 1
    return f"z,.{digits}f"


def _hides_a_difference(values: Sequence[float], digits: int) -> bool:
    """Whether two values would print alike, though their difference would not print as 0."""
    alike = itertools.groupby(sorted(map(float, values)), lambda value: round(value, digits))
    return any(round(float(np.ptp(list(group))), digits) for _, group in alike)


def in_one_format(estimates: Sequence[Estimate]) -> list[str]:
    form = format_for(estimates)
    return [each.text(form) for each in estimates]


def formatted_numbers(values: Iterable[float]) -> list[str]:
    return in_one_format([Estimate(float(each)) for each in values])
