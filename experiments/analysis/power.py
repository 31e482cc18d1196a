"""How many trials a comparison needs."""

import bisect
import math

from scipy import special

from experiments.analysis.estimates import ALPHA

POWER = 0.8

_MOST_TRIALS = 10**7


def least_p(first: int, second: int, *, paired: bool) -> float:
    """The smallest p that a permutation test can give for samples of these sizes."""
    if paired:
        return min(1.0, 2 * 0.5**first)
    first, second = min(first, 100), min(second, 100)
    return min(1.0, (2 if first == second else 1) / math.comb(first + second, first))


def least_trials(tests: int, *, paired: bool) -> int:
    """With fewer, no difference can be significant among so many tests."""
    return next(n for n in range(1, 100) if least_p(n, n, paired=paired) * tests <= ALPHA)


def trials_needed(effect: float, tests: int = 1, *, paired: bool) -> float:
    """Trials a setup for a t test to find a difference 80% of the time, after the correction.

    `effect` is the difference in standard deviations: of the pairs' gaps, or of one trial.
    The level is Bonferroni's, which is Holm's at its strictest. Infinite beyond ten million.
    """
    samples = 1 if paired else 2

    def is_enough(trials: int) -> bool:
        freedom = samples * (trials - 1)
        bar = special.stdtrit(freedom, 1 - ALPHA / tests / 2)
        # SciPy gives NaN where the chance of a miss is too small to compute.
        return not special.nctdtr(freedom, abs(effect) * math.sqrt(trials / samples), bar) > (
            1 - POWER
        )

    counts = range(max(2, least_trials(tests, paired=paired)), _MOST_TRIALS)
    place = bisect.bisect_left(counts, True, key=is_enough)
    return counts[place] if place < len(counts) else math.inf
