"""A study's `measure`: the columns by which its setups are compared."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, model_validator

from evoplay.errors import ConfigError, EvoplayError, unknown_name
from evoplay.settings import Settings
from experiments.results import Measure, Scoring
from experiments.store.manifest import Setup
from experiments.store.trial_files import StoredTrial


class MeasureChoice(Settings):
    """A table of these keys, or just the column of one of the game's own measures."""

    column: str = Field(min_length=1)
    better: Literal["lower", "higher"] | None = None
    label: str | None = None
    least: float | None = None
    most: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_column(cls, choice: Any) -> Any:
        return {"column": choice} if isinstance(choice, str) else choice


def with_measures(scoring: Scoring, choices: Sequence[MeasureChoice]) -> Scoring:
    """The chosen measures first, and then the rest of the problem's own."""
    own = {each.column: each for each in scoring.measures}
    chosen = {each.column: _measure(each, own.get(each.column)) for each in choices}
    if not chosen and not own:
        example = '{ column = "fitness", better = "higher" }'
        raise ConfigError(f"is missing; name the column to compare, as in {example}", ("measure",))
    rest = [each for column, each in own.items() if column not in chosen]
    return dataclasses.replace(scoring, measures=(*chosen.values(), *rest))


def check_headline(setup: Setup, trial: StoredTrial) -> None:
    """Only a trial's result shows whether the measure's column exists."""
    column = setup.headline.column
    known = dict.fromkeys([*setup.settings.get("metrics", ()), "trial_seconds"])
    known |= trial.last_generation() | trial.row
    if column not in known:
        problem = unknown_name("column", column, known)
        raise EvoplayError(f"measure: in the results of {setup.name!r}, {problem}")
    if not isinstance(known[column], int | float | None):
        cause = f"measure: the column {column!r} of {setup.name!r} holds no numbers"
        advice = f"; name one element, such as '{column}_0'" * (f"{column}_0" in known)
        raise EvoplayError(cause + advice)


def _measure(choice: MeasureChoice, own: Measure | None) -> Measure:
    if own is not None:
        return dataclasses.replace(own, **choice.model_dump(exclude_none=True))
    if choice.column in ("setup", "trial", "seed"):
        problem = f"{choice.column!r} is every study's own column; yours is {choice.column}_result"
        raise ConfigError(problem, ("measure",))
    if choice.better is None:
        example = f'{{ column = "{choice.column}", better = "higher" }}'
        raise ConfigError(f'needs better = "lower" or "higher", as in {example}', ("measure",))
    label = choice.label or choice.column.replace("_", " ")
    bounds = choice.least, choice.most
    return Measure(choice.column, label, choice.better, *bounds, progress=choice.column)
