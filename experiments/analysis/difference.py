"""Tests of two samples: whether they differ, by how much, and whether they are equivalent."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from experiments.analysis.estimates import (
    ALPHA,
    Estimate,
    Mean,
    rate_interval,
    standard_deviation,
    without_nan,
)
from experiments.analysis.looks import ONLY_LOOK, Look
from experiments.analysis.permutation import paired_p, unpaired_p
from experiments.analysis.power import smallest_p
from experiments.analysis.ties import Sample, paired_differences, with_exact_ties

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

_MANY_TIES = (
    1 / 3
)  # Pairs of a 0/1 measure have three possible differences, so they always qualify.

# A sample that misleads lacks the rare results, so it also understates its skewness.
_UNDERSTATED = 2

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Difference:
    """The first sample against the second."""

    count: int
    """The pairs, or the size of the smaller sample."""
    mean: Mean
    standard_deviation: float
    """Of the pairs' differences, or else of one trial."""
    superiority: Estimate
    """The chance that a trial of the first is the larger, a tie counting half."""
    direction: float
    """Its sign is that of what `p` tests: the difference in means, or in ranks."""
    p: float
    smallest_p: float
    """The smallest `p` that so many trials could give."""
    missing: int = 0
    """The trials without a result. `p` allows for them, and the estimates leave them out."""
    of_rates: bool = False
    """Whether every result is 0 or 1."""

    def interval(self, risk: float = ALPHA) -> Estimate:
        if self.of_rates and self.mean.standard_error == 0:  # Rare results may be unseen.
            value, half = self.mean.value, rate_interval(0, self.count, risk).high
            return Estimate(value, value - half, value + half).within(-1, 1)
        return self.mean.interval(risk)


def difference(
    first: ArrayLike,
    second: ArrayLike,
    *,
    paired: bool,
    test: Test = "mean",
    look: Look = ONLY_LOOK,
) -> Difference:
    """A two-sided test. NaN stands for a trial without a result, such as one that failed.

    "mean" takes the larger p of the t test and of an exact permutation test. The first allows for
    unequal spreads, and the second for ties and small samples.
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    found, both = _of_known(first, second, paired, test), np.concatenate([first, second])
    missing = int(np.isnan(both).sum())
    p = found.p
    if missing and p < 1:
        winner, loser = (first, second) if found.direction > 0 else (second, first)
        p = max(p, _worst_case_p(winner, loser, paired, test))
    if look.sizes and found.mean.standard_error > 0:
        # Early looks test few trials far out in the tails, where skewness misleads the most.
        mean = replace(
            found.mean, skewness=_UNDERSTATED * _skewness(first, second, paired, found.mean)
        )
        found, p = replace(found, mean=mean), p if test == "rank" else max(p, mean.p)
    found = replace(found, p=look.p(p), smallest_p=look.p(found.smallest_p))
    return replace(found, missing=missing, of_rates=are_rates(without_nan(both)))


def _skewness(first: Sample, second: Sample, paired: bool, mean: Mean) -> float:
    """Of the difference of the means."""
    terms = map(without_nan, [paired_differences(first, second)] if paired else [first, -second])
    return float(
        sum((((each - each.mean()) / mean.standard_error / len(each)) ** 3).sum() for each in terms)
    )


def are_rates(values: Sample) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def holm(p_values: ArrayLike) -> Sample:
    """Adjusted so that the chance of any false claim among them all stays within their level.

    statsmodels gives the same, but collects Python's garbage at each call, which is slow.
    """
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return adjusted.clip(max=1)


def holm_levels(p_values: ArrayLike) -> Sample:
    """The level that each p must meet in Holm's method. Past its last step, that of the last."""
    raw = np.asarray(p_values, dtype=float)
    smaller = np.searchsorted(np.sort(raw), raw)
    return np.asarray(ALPHA / (len(raw) - smaller.clip(max=np.sum(holm(raw) <= ALPHA))))


def _of_known(first: Sample, second: Sample, paired: bool, test: Test) -> Difference:
    if paired:
        return _paired(without_nan(paired_differences(first, second)), test)
    first, second = np.split(with_exact_ties(np.concatenate([first, second])), [len(first)])
    return _independent(without_nan(first), without_nan(second), test)


def _worst_case_p(larger: Sample, smaller: Sample, paired: bool, test: Test) -> float:
    """The p that remains if every missing result went against the sample that looks larger.

    Trials often fail because they went badly, so those that are left can mislead. For the means, a
    missing result is the most extreme one seen. It may have been beyond that, so the rank test
    must agree, which can take it as infinite.
    """
    seen = without_nan(np.concatenate([larger, smaller]))
    cases: dict[Test, tuple[float, float]] = {test: (seen.min(), seen.max())}
    cases["rank"] = -math.inf, math.inf
    found = [
        _of_known(_filled(larger, low), _filled(smaller, high), paired, each)
        for each, (low, high) in cases.items()
    ]
    return max(each.p if each.direction > 0 else 1.0 for each in found)


def _filled(values: Sample, value: float) -> Sample:
    return np.where(np.isnan(values), value, values)


def _paired(differences: Sample, test: Test) -> Difference:
    count, mean = len(differences), Mean.of(differences)
    smallest = smallest_p(count, count, paired=True)
    if test == "rank":
        untied = differences[differences != 0]
        ranks = np.sign(untied) * stats.rankdata(np.abs(untied))
        direction, exact = ranks.sum(), paired_p(ranks)
        p = float(stats.wilcoxon(ranks).pvalue) if exact is None else exact
    else:
        direction = mean.value
        p, smallest = _test_means(mean, test, smallest, lambda: paired_p(differences))
    superiority = rate_interval(float(np.sum(np.sign(differences) + 1) / 2), count)
    deviation = standard_deviation(differences)
    return Difference(count, mean, deviation, superiority, direction, p, smallest)


def _independent(first: Sample, second: Sample, test: Test) -> Difference:
    count = min(len(first), len(second))
    if not count:
        return Difference(0, Mean(), math.nan, Estimate(), 0, 1.0, 1.0)
    mean, smallest = Mean.welch(first, second), smallest_p(len(first), len(second), paired=False)
    by_ranks = stats.mannwhitneyu(first, second, method="asymptotic")
    share = float(by_ranks.statistic) / (len(first) * len(second))  # Vargha and Delaney's A
    if test == "rank":
        ranks = stats.rankdata(np.concatenate([first, second]))
        direction, exact = share - 0.5, unpaired_p(ranks[: len(first)], ranks[len(first) :])
        p = max(smallest, float(by_ranks.pvalue) if exact is None else exact)
    else:
        direction = mean.value
        p, smallest = _test_means(mean, test, smallest, lambda: unpaired_p(first, second))
    # A's variance is at most that of a rate over the smaller sample (Birnbaum and Klose).
    superiority = rate_interval(share * count, count)
    deviation = math.hypot(standard_deviation(first), standard_deviation(second)) / math.sqrt(2)
    return Difference(count, mean, deviation, superiority, direction, p, smallest)


def _test_means(
    mean: Mean, test: Test, smallest: float, permutation_p: Callable[[], float | None]
) -> tuple[float, float]:
    """The p, and the smallest possible p. `smallest` is that of a permutation test."""
    if test == "t" and mean.standard_error > 0:
        return mean.p, 0.0
    p = max(mean.p, smallest)
    return (max(p, permutation_p() or 0) if test == "mean" and p < 1 else p), smallest


def p_equivalent(
    first: ArrayLike,
    second: ArrayLike,
    margin: float,
    *,
    paired: bool,
    bounds: Bounds = (None, None),
    look: Look = ONLY_LOOK,
) -> float:
    """Two one-sided t tests. With many ties, a test that allows for rare results must agree.

    `bounds` are the least and the most that the measure can be. A missing result could be
    anything, so it rules equivalence out.
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    found = difference(first, second, paired=paired, test="t", look=look)
    p = _p_within(first, second, found, margin, paired, bounds)
    return max(p, look.p(min(1.0, 2 * p)) / 2)  # Each test looks to one side only.


def _p_within(
    first: Sample, second: Sample, found: Difference, margin: float, paired: bool, bounds: Bounds
) -> float:
    if found.missing or np.isnan(found.mean.standard_error):
        return 1.0
    p = max(found.mean.p_within(margin), smallest_p(found.count, found.count, paired=paired) / 2)
    samples = [paired_differences(first, second)] if paired else [first, second]
    if not any(map(_has_many_ties, samples)):
        return p
    low, high = _extremes(with_exact_ties(np.concatenate([first, second])), bounds, margin)
    if low == high:  # Nothing shows how far off a rare result would be.
        return 1.0
    for one, other in ((first, second), (second, first)):
        if paired:
            terms = [np.append(paired_differences(one, other), high - low)]
        else:
            terms = [np.append(one, high), -np.append(other, low)]
        p = max(p, _p_below(terms, margin))
    return p


def _has_many_ties(sample: Sample) -> bool:
    _, counts = np.unique(with_exact_ties(sample), return_counts=True)
    return bool(counts.max() >= _MANY_TIES * len(sample))


def _extremes(values: Sample, bounds: Bounds, margin: float) -> tuple[float, float]:
    """The measure's bounds. Without them, 0 and 1 for a rate, or else the extremes seen."""
    known = [each for each in bounds if each is not None]
    if are_rates(values) and margin < 1:
        known += [0, 1]
    return min([values.min(), *known]), max([values.max(), *known])


def _p_below(terms: list[Sample], margin: float) -> float:
    """Small if the sum of the terms' true means is below the margin.

    Each term ends with one made-up trial, the least favourable that is possible. This is Gaffke's
    test, in which the trials get random weights, with a beta distribution fitted to the weighted
    mean. For results of 0 and 1 it equals the exact binomial test.
    """
    low, high = sum(each.min() for each in terms), sum(each.max() for each in terms)
    if not low < margin < high:
        return float(margin <= low)
    mean = (sum(each.mean() for each in terms) - low) / (high - low)
    variance = sum(each.var() / (len(each) + 1) for each in terms) / (high - low) ** 2
    size = mean * (1 - mean) / variance - 1
    return float(special.betaincc(mean * size, (1 - mean) * size, (margin - low) / (high - low)))


def p_text(p: float) -> str:
    """Never rounded across the level of significance."""
    return "< 0.001" if p < 0.001 else f"{p:.4f}" if abs(p - ALPHA) < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"
