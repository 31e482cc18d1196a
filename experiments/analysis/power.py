"""How many trials a comparison needs, and the warning for a study that has too few."""

import bisect
import math
from collections.abc import Iterable, Sequence

from statsmodels.stats.power import TTestIndPower, TTestPower

from experiments.analysis.estimates import ALPHA
from experiments.store.manifest import Setup
from experiments.wording import counted

POWER = 0.8

_MOST_TRIALS = 10**7


def smallest_p(first: int, second: int, *, paired: bool) -> float:
    """The smallest p that a permutation test can give for samples of these sizes."""
    if paired:
        return min(1.0, 2 * 0.5**first)
    first, second = min(first, 100), min(second, 100)
    return min(1.0, (2 if first == second else 1) / math.comb(first + second, first))


def least_trials(tests: int, *, paired: bool) -> int:
    """With fewer, no difference can be significant among so many tests."""
    return next(n for n in range(1, 100) if smallest_p(n, n, paired=paired) * tests <= ALPHA)


def trials_needed(effect: float, tests: int = 1, *, paired: bool) -> float:
    """Trials a setup for a t test to find a difference 80% of the time, after the correction.

    `effect` is the difference in standard deviations: of the pairs' differences, or of one trial.
    The level is Bonferroni's, which is Holm's at its strictest. Infinite beyond ten million.
    """
    test = TTestPower() if paired else TTestIndPower()

    def is_enough(trials: int) -> bool:
        # Only the near tail: SciPy often gives NaN for the far one, which is negligible.
        power = test.power(abs(effect), trials, ALPHA / tests / 2, alternative="larger")
        return not power < POWER  # It is NaN where it is too near 1 to compute.

    counts = range(max(2, least_trials(tests, paired=paired)), _MOST_TRIALS)
    place = bisect.bisect_left(counts, True, key=is_enough)
    return counts[place] if place < len(counts) else math.inf


def too_few_trials(setups: Sequence[Setup]) -> list[str]:
    """Before a study runs: a sentence if it would often miss even a large difference."""
    by_name = {setup.name: setup for setup in setups}
    pairs = [(setup, by_name[setup.baseline]) for setup in setups if setup.baseline]
    if not pairs:
        return too_few_alone(min(setup.trials for setup in setups))
    sizes = [(min(one.trials, other.trials), are_paired(one, other)) for one, other in pairs]
    return too_few_to_compare(sizes, len(pairs))


def too_few_alone(trials: int) -> list[str]:
    if trials >= (least := least_trials(1, paired=True)):
        return []
    return [
        f"There are too few trials to tell how much runs vary: {trials}, where even a median's "
        f"interval needs {least}."
    ]


def too_few_to_compare(sizes: Iterable[tuple[int, bool]], tests: int) -> list[str]:
    """`sizes` has each comparison's number of trials, and whether they are paired."""
    for trials, paired in sorted(set(sizes)):
        least = least_trials(tests, paired=paired)
        large, medium = (trials_needed(effect, tests, paired=paired) for effect in (1, 0.5))
        if trials < large:
            hopeless = f" A significant result only becomes possible at {least} trials."
            return [
                f"There are too few trials: {trials} for a setup, in a study of "
                f"{counted(tests, 'comparison')}."
                f"{hopeless if trials < least else ''} To be found 80% of the time, a difference "
                f"of one standard deviation needs {large} trials, and half of that difference "
                f"needs {medium}."
            ]
    return []


def are_paired(first: Setup, second: Setup) -> bool:
    """Whether trials of one number met the same cases, and so form a pair."""
    return (first.scoring.cases, first.exhaustive) == (second.scoring.cases, second.exhaustive)
