"""What can be said about a study before any of its trials has run."""

from collections.abc import Sequence

from experiments.analysis.power import least_trials, trials_needed
from experiments.analysis.words import counted
from experiments.store.manifest import Setup


def too_few_trials(setups: Sequence[Setup]) -> list[str]:
    """A sentence if the trials would often miss even a large difference from a baseline."""
    by_name = {setup.name: setup for setup in setups}
    pairs = [(setup, by_name[setup.baseline]) for setup in setups if setup.baseline]
    if not pairs:
        return too_few_alone(min(setup.trials for setup in setups))
    sizes = {(min(one.trials, other.trials), share_cases(one, other)) for one, other in pairs}
    for trials, paired in sorted(sizes):
        if sentences := too_few_to_compare(trials, len(pairs), paired=paired):
            return sentences
    return []


def too_few_alone(trials: int) -> list[str]:
    if trials >= (least := least_trials(1, paired=True)):
        return []
    return [
        f"There are too few trials to tell how much runs vary: {trials}, where even a median's "
        f"interval needs {least}."
    ]


def too_few_to_compare(trials: int, tests: int, *, paired: bool) -> list[str]:
    least = least_trials(tests, paired=paired)
    large, medium = (trials_needed(effect, tests, paired=paired) for effect in (1, 0.5))
    if trials >= large:
        return []
    hopeless = f" A significant result only becomes possible at {least} trials."
    return [
        f"There are too few trials: {trials} a setup, for {counted(tests, 'comparison')}."
        f"{hopeless if trials < least else ''} To be found 80% of the time, a difference of one "
        f"standard deviation needs {large} trials, and half of that difference needs {medium}."
    ]


def share_cases(first: Setup, second: Setup) -> bool:
    """Whether trials of one number met the same cases, and so form a pair."""
    return (first.scoring.cases, first.exhaustive) == (second.scoring.cases, second.exhaustive)
