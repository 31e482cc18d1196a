"""What the words of an Othello report mean: its players, its fitness measures, and the judge."""

from collections.abc import Iterator, Mapping
from typing import Any

from experiments.report.glossary import described
from experiments.store.run import Run
from othello_gp import FITNESSES, OPPONENTS, PLAYERS

_JUDGE = (
    "The player against whom a setup's winners are scored. Unless the study names one, it is the "
    "opponent that they trained against, or random if they trained against each other."
)


def terms(run: Run) -> dict[str, str]:
    found = {"judge": _JUDGE}
    setups = run.setups.values()
    keys = ("opponent", "judge", "test_opponents")
    players = [setup.built_in(key) for setup in setups for key in keys]
    for name in dict.fromkeys(_names(players)):
        if text := described(PLAYERS, name) or described(OPPONENTS, name):
            found[name] = f"An opponent. {text}"
    for name in _names([setup.built_in("fitness") for setup in setups]):
        if text := described(FITNESSES, name):
            found[name] = f"A fitness measure, of which lower is better. {text}"
    return found


def _names(value: Any) -> Iterator[str]:
    """In a stored setting, which may be a name, a table or a list of those."""
    if isinstance(value, str):
        yield value.partition("(")[0]
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _names(each)
