"""Whether two samples differ, and by how much."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from experiments.analysis.estimates import (
    Estimate,
    around,
    mean_interval,
    present,
    rate_interval,
)

_MOST_PAIRS_COUNTED_EXACTLY = 200


@dataclass(frozen=True)
class Difference:
    """The first sample against the second."""

    count: int
    """The pairs, or the size of the smaller sample."""
    mean: Estimate
    superiority: Estimate
    """The chance that a trial of the first is the larger, a tie counting half."""
    direction: int
    """The sign of the difference in ranks, which is what `p` is about."""
    p: float
    least_p: float
    """The smallest `p` that so many trials could give."""


def difference(first: ArrayLike, second: ArrayLike, *, paired: bool) -> Difference:
    """Wilcoxon's signed-rank test on pairs, and Mann and Whitney's otherwise. Both two-sided."""
    if paired:
        return _paired(present(np.asarray(first, dtype=float) - np.asarray(second, dtype=float)))
    return _independent(present(first), present(second))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjusted so that the chance of any false claim among them all stays within their level."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return adjusted.clip(max=1)


def least_p(first: int, second: int, *, paired: bool) -> float:
    if paired:
        return min(1.0, 2 * 0.5**first)
    return min(1.0, 2 / math.comb(min(first, 100) + min(second, 100), min(first, 100)))


def _paired(gaps: NDArray[np.float64]) -> Difference:
    if len(gaps) and (scale := np.abs(gaps).max()):
        gaps = np.round(gaps / scale, 12) * scale  # Rounding errors must not break ties.
    untied = gaps[gaps != 0]
    _, level, ties = np.unique(np.abs(untied), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[level]  # Equal gaps share their mean rank.
    above = float(ranks[untied > 0].sum())
    return Difference(
        count=len(gaps),
        mean=mean_interval(gaps),
        superiority=rate_interval(float(np.sum(gaps > 0) + np.sum(gaps == 0) / 2), len(gaps)),
        direction=int(np.sign(2 * above - ranks.sum())),
        p=_signed_rank_p(untied, ranks, above),
        least_p=least_p(len(gaps), len(gaps), paired=True),
    )


def _signed_rank_p(untied: NDArray[np.float64], ranks: NDArray[np.float64], above: float) -> float:
    """With ties, as in counts of guesses, SciPy approximates, and can give too small a value."""
    if len(untied) > _MOST_PAIRS_COUNTED_EXACTLY:
        return float(stats.wilcoxon(untied).pvalue)
    doubled = np.rint(2 * ranks).astype(int)  # Tied ranks end in a half.
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1
    for rank in doubled:
        chances = (chances + np.roll(chances, rank)) / 2
    tail = round(2 * min(above, ranks.sum() - above))
    return min(1.0, 2 * float(chances[: tail + 1].sum()))


def _independent(first: NDArray[np.float64], second: NDArray[np.float64]) -> Difference:
    count = min(len(first), len(second))
    if not count:
        return Difference(0, Estimate(), Estimate(), 0, 1.0, 1.0)
    test = stats.mannwhitneyu(first, second)
    share = float(test.statistic) / (len(first) * len(second))  # Vargha and Delaney's A
    least = least_p(len(first), len(second), paired=False)
    return Difference(
        count=count,
        mean=_welch(first, second),
        # A's variance is at most that of a rate over the smaller sample (Birnbaum and Klose).
        superiority=rate_interval(share * count, count),
        direction=int(np.sign(share - 0.5)),
        p=max(least, float(np.nan_to_num(test.pvalue, nan=1.0))),
        least_p=least,
    )


def _welch(first: NDArray[np.float64], second: NDArray[np.float64]) -> Estimate:
    gap = float(first.mean() - second.mean())
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2:
        return Estimate(gap)
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    if not variances.any():
        return Estimate(gap, gap, gap)
    freedom = variances.sum() ** 2 / np.sum(variances**2 / (sizes - 1))
    return around(gap, math.sqrt(variances.sum()), freedom)
