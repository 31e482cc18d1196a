"""Whether two samples differ, and by how much."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from experiments.analysis.estimates import Estimate, around, present, rate_interval
from experiments.analysis.permutation import paired_p, unpaired_p
from experiments.analysis.power import least_p

Test = Literal["mean", "t", "rank"]

TEST_NAMES: dict[tuple[Test, bool], str] = {
    ("mean", True): "paired t and permutation test",
    ("mean", False): "Welch's t and permutation test",
    ("t", True): "paired t test",
    ("t", False): "Welch's t test",
    ("rank", True): "Wilcoxon's signed-rank test",
    ("rank", False): "Mann–Whitney test",
}
"""By the test, and by whether the trials are paired."""

Sample = NDArray[np.float64]


@dataclass(frozen=True)
class Gap:
    """A difference of means, with what a t test needs to know. NaN where there is too little."""

    value: float = math.nan
    error: float = math.nan
    freedom: float = math.nan

    @property
    def estimate(self) -> Estimate:
        return around(self.value, self.error, self.freedom)

    def p_above(self, bound: float) -> float:
        """One-sided: small if the true difference lies above `bound`."""
        if not self.error > 0:
            return float(not (self.error == 0 and self.value > bound))
        return float(special.stdtr(self.freedom, (bound - self.value) / self.error))

    def p_within(self, margin: float) -> float:
        """Two one-sided tests: small if the true difference is less than `margin` either way."""
        return max(self.p_above(-margin), (-self).p_above(-margin))

    @property
    def p(self) -> float:
        return min(1.0, 2 * self.p_above(0), 2 * (-self).p_above(0))

    def __neg__(self) -> "Gap":
        return Gap(-self.value, self.error, self.freedom)


@dataclass(frozen=True)
class Difference:
    """The first sample against the second."""

    count: int
    """The pairs, or the size of the smaller sample."""
    gap: Gap
    deviation: float
    """The standard deviation of the pairs' gaps, or else of one trial."""
    superiority: Estimate
    """The chance that a trial of the first is the larger, a tie counting half."""
    direction: int
    """The sign of what `p` is about: the difference in means, or in ranks."""
    p: float
    least_p: float
    """The smallest `p` that so many trials could give."""

    @property
    def mean(self) -> Estimate:
        return self.gap.estimate


def difference(
    first: ArrayLike, second: ArrayLike, *, paired: bool, test: Test = "mean"
) -> Difference:
    """A two-sided test. Missing values are left out, and with them their partners.

    "mean" takes the larger p of the t test and of an exact permutation test. The first allows for
    unequal spreads, and the second for ties and small samples.
    """
    if paired:
        return _paired(_gaps(np.asarray(first, dtype=float), np.asarray(second, dtype=float)), test)
    return _independent(present(first), present(second), test)


def mean_gap(gaps: Sample) -> Gap:
    if not len(gaps) or not np.isfinite(gaps).all():
        return Gap()
    return Gap(float(gaps.mean()), math.sqrt(_variance(gaps) / len(gaps)), len(gaps) - 1)


def holm(p_values: ArrayLike) -> Sample:
    """Adjusted so that the chance of any false claim among them all stays within their level."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return adjusted.clip(max=1)


def _gaps(first: Sample, second: Sample) -> Sample:
    gaps = present(np.subtract(first, second, out=np.zeros(len(first)), where=first != second))
    scale = np.abs(gaps[np.isfinite(gaps)]).max(initial=0)
    # Rounding errors must not break ties.
    return np.round(gaps / scale, 12) * scale if scale else gaps


def _paired(gaps: Sample, test: Test) -> Difference:
    count, gap = len(gaps), mean_gap(gaps)
    least = least_p(count, count, paired=True)
    if test == "rank":
        untied = gaps[gaps != 0]
        ranks = np.sign(untied) * stats.rankdata(np.abs(untied))
        lead, exact = ranks.sum(), paired_p(ranks)
        p = float(stats.wilcoxon(ranks).pvalue) if exact is None else exact
    else:
        lead, least = gap.value, _least_for(test, gap, least)
        p = max(gap.p, least)
        if test == "mean" and p < 1:
            p = max(p, paired_p(gaps) or 0)
    wins = float(np.sum(gaps > 0) + np.sum(gaps == 0) / 2)
    deviation = gap.error * math.sqrt(count)
    return Difference(count, gap, deviation, rate_interval(wins, count), _sign(lead), p, least)


def _independent(first: Sample, second: Sample, test: Test) -> Difference:
    count = min(len(first), len(second))
    if not count:
        return Difference(0, Gap(), math.nan, Estimate(), 0, 1.0, 1.0)
    gap, deviation = _welch(first, second)
    least = least_p(len(first), len(second), paired=False)
    by_ranks = stats.mannwhitneyu(first, second, method="asymptotic")
    share = float(by_ranks.statistic) / (len(first) * len(second))  # Vargha and Delaney's A
    if test == "rank":
        ranks = stats.rankdata(np.concatenate([first, second]))
        lead, exact = share - 0.5, unpaired_p(ranks[: len(first)], ranks[len(first) :])
        p = max(least, float(by_ranks.pvalue) if exact is None else exact)
    else:
        lead, least = gap.value, _least_for(test, gap, least)
        p = max(gap.p, least)
        if test == "mean" and p < 1:
            p = max(p, unpaired_p(first, second) or 0)
    # A's variance is at most that of a rate over the smaller sample (Birnbaum and Klose).
    superiority = rate_interval(share * count, count)
    return Difference(count, gap, deviation, superiority, _sign(lead), p, least)


def _least_for(test: Test, gap: Gap, by_permutation: float) -> float:
    """A plain t test has no floor, unless there is no spread for it to go by."""
    return 0.0 if test == "t" and gap.error > 0 else by_permutation


def _welch(first: Sample, second: Sample) -> tuple[Gap, float]:
    """The difference of the means, and the standard deviation of one trial."""
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        return Gap(), math.nan
    sizes = np.array([len(first), len(second)])
    variances = np.array([_variance(first), _variance(second)])
    parts = variances / sizes
    error = math.sqrt(parts.sum())
    freedom = 1 / np.sum((parts / parts.sum()) ** 2 / (sizes - 1)) if error > 0 else math.nan
    gap = Gap(float(first.mean() - second.mean()), error, float(freedom))
    return gap, math.sqrt(variances.mean())


def _variance(sample: Sample) -> float:
    if len(sample) < 2:
        return math.nan
    return float(sample.var(ddof=1)) if np.ptp(sample) else 0.0


def _sign(value: float) -> int:
    return int(value > 0) - int(value < 0)
