"""Whether two means are less than a margin apart."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from experiments.analysis.difference import are_rates, difference
from experiments.analysis.power import least_p
from experiments.analysis.ties import Sample, paired_gaps, with_exact_ties

_MANY_TIES = 1 / 3  # Pairs of a 0/1 measure have three possible gaps, so they always qualify.

Bounds = tuple[float | None, float | None]


def p_equivalent(
    first: ArrayLike,
    second: ArrayLike,
    margin: float,
    *,
    paired: bool,
    bounds: Bounds = (None, None),
) -> float:
    """Two one-sided t tests. With many ties, a test that allows for rare results must agree.

    `bounds` are the least and the most that the measure can be. A missing result could be
    anything, so it rules equivalence out.
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    found = difference(first, second, paired=paired, test="t")
    if found.missing or np.isnan(found.gap.error):
        return 1.0
    p = max(found.gap.p_within(margin), least_p(found.count, found.count, paired=paired) / 2)
    samples = [paired_gaps(first, second)] if paired else [first, second]
    if not any(map(_has_many_ties, samples)):
        return p
    low, high = _extremes(with_exact_ties(np.concatenate([first, second])), bounds, margin)
    if low == high:  # Nothing shows how far off a rare result would be.
        return 1.0
    for one, other in ((first, second), (second, first)):
        if paired:
            terms = [np.append(paired_gaps(one, other), high - low)]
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
