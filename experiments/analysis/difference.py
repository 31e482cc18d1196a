"""Whether two samples differ, and by how much."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from experiments.analysis.estimates import Estimate, around, present, rate_interval
from experiments.analysis.permutation import paired_p, unpaired_p
from experiments.analysis.power import least_p
from experiments.analysis.ties import Sample, paired_gaps, subtract, with_exact_ties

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
    missing: int = 0
    """The trials without a result. `p` allows for them, and the estimates leave them out."""
    of_rates: bool = False
    """Whether every result is 0 or 1."""

    @property
    def mean(self) -> Estimate:
        if self.of_rates and self.gap.error == 0:  # Trials that all agree still leave room.
            value, room = self.gap.value, rate_interval(0, self.count).high
            return Estimate(value, value - room, value + room).within(-1, 1)
        return self.gap.estimate


def difference(
    first: ArrayLike, second: ArrayLike, *, paired: bool, test: Test = "mean"
) -> Difference:
    """A two-sided test. NaN stands for a trial without a result, such as one that failed.

    "mean" takes the larger p of the t test and of an exact permutation test. The first allows for
    unequal spreads, and the second for ties and small samples.
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    found, both = _of_present(first, second, paired, test), np.concatenate([first, second])
    missing = int(np.isnan(both).sum())
    p = found.p
    if missing and p < 1:
        winner, loser = (first, second) if found.direction > 0 else (second, first)
        p = max(p, _worst_case_p(winner, loser, paired, test))
    return replace(found, p=p, missing=missing, of_rates=are_rates(present(both)))


def are_rates(values: Sample) -> bool:
    return bool(np.isin(values, (0, 1)).all())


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


def _of_present(first: Sample, second: Sample, paired: bool, test: Test) -> Difference:
    if paired:
        return _paired(present(paired_gaps(first, second)), test)
    first, second = np.split(with_exact_ties(np.concatenate([first, second])), [len(first)])
    return _independent(present(first), present(second), test)


def _worst_case_p(larger: Sample, smaller: Sample, paired: bool, test: Test) -> float:
    """The p that remains if every missing result went against the sample that looks larger.

    Trials often fail because they went badly, so those that are left can mislead. For the means, a
    missing result is the most extreme one seen. It may have been beyond that, so the rank test
    must agree, which can take it as infinite.
    """
    seen = present(np.concatenate([larger, smaller]))
    cases: dict[Test, tuple[float, float]] = {test: (seen.min(), seen.max())}
    cases["rank"] = -math.inf, math.inf
    found = [
        _of_present(_filled(larger, low), _filled(smaller, high), paired, each)
        for each, (low, high) in cases.items()
    ]
    return max(each.p if each.direction > 0 else 1.0 for each in found)


def _filled(values: Sample, value: float) -> Sample:
    return np.where(np.isnan(values), value, values)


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
    origin = min(first.min(), second.min())  # Sums of large values would lose their last digits.
    first, second = first - origin, second - origin
    sizes = np.array([len(first), len(second)])
    variances = np.array([_variance(first), _variance(second)])
    parts = variances / sizes
    error = math.sqrt(parts.sum())
    freedom = 1 / np.sum((parts / parts.sum()) ** 2 / (sizes - 1)) if error > 0 else math.nan
    gap = Gap(float(subtract(first.mean(), second.mean())), error, float(freedom))
    return gap, math.sqrt(variances.mean())


def _variance(sample: Sample) -> float:
    if len(sample) < 2:
        return math.nan
    return float(sample.var(ddof=1)) if np.ptp(sample) else 0.0


def _sign(value: float) -> int:
    return int(value > 0) - int(value < 0)
