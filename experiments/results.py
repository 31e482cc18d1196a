"""What a trial finds and how that is scored: all that a run folder must know of a problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import Field, model_validator

from evoplay.errors import ConfigError
from evoplay.settings import Settings


@dataclass(frozen=True)
class TrialResult:
    """What one trial found. The names of timings, and only those, end in `_seconds`."""

    row: Mapping[str, Any]
    """Its row of `run.trials`. The runner adds the settings and `RUNNERS_COLUMNS`."""
    generations: Sequence[Mapping[str, Any]] | Mapping[str, Any] = ()
    """Its part of `run.generations`: a list of rows or, faster, a dict of equally long arrays."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Any JSON data that fits no table, such as a sample game. `run.details` reads it back."""
    state: bytes = b""
    """The final checkpoint, from which a longer run of this trial continues."""


@dataclass(frozen=True)
class Measure:
    """A column of `run.trials` by which setups are compared.

    A trial that did not succeed still has a value, which is never better than a success's.
    """

    column: str
    label: str
    """Lower case, to stand in a sentence: "guesses", "score on fresh games"."""
    better: Literal["lower", "higher"]
    least: float | None = None
    most: float | None = None
    """The values that it can take. The interval of a mean stays within them."""
    identity: str = ""
    """Tells apart measures that have one label, such as scores against two players of one name."""
    start: str | None = None
    """The column of `run.trials` with the same measure for generation 0, which runs must beat."""
    progress: str | None = None
    """Its column in `run.generations`. Without `start`, the first row is used for that."""
    training: tuple[str, str] | None = None
    """Columns of `run.trials`, from 0 to 1: how it went as in training, and on fresh cases."""
    is_general: bool = False
    """It is fair whatever a setup trained on. Reports give its verdict beside the headline's."""
    progress_key: str = ""
    """The setting that has `progress` recorded."""


@dataclass(frozen=True)
class Scoring:
    """How one setup's trials are scored. It is stored in the run folder."""

    measures: tuple[Measure, ...]
    """The first is the headline. Setups whose headlines differ are never compared or ranked."""
    cost: str
    """The column that counts the work done: "evaluations" or "games"."""
    success: str | None = None
    """A column of booleans, named as an adjective or participle: "solved"."""
    cases: str = ""
    """Setups with equal text here meet the same secrets or openings, so their tests are paired."""
    note: str = ""
    """A sentence that must stand beside these results. The findings end with it."""
    teacher: str = ""
    """Equal for setups that train against the same opponents. Empty if the headline is fixed."""
    coevolves: bool = False
    """Some of those opponents come from the run itself."""

    @property
    def general(self) -> Measure | None:
        return next((each for each in self.measures if each.is_general), None)

    def headed_by_general(self) -> "Scoring":
        measures = sorted(self.measures, key=lambda each: not each.is_general)
        return replace(self, measures=tuple(measures))


class MeasureChoice(Settings):
    """A table of these keys, or just the column of one of the game's own measures."""

    column: str = Field(min_length=1)
    """A column of `run.trials`, or one of `run.generations`, whose last value then counts."""
    better: Literal["lower", "higher"] | None = None
    """Which way is better. A game's own measures know it already."""
    label: str | None = None
    """Its name in the report's sentences."""
    least: float | None = None
    """The least value that it can have."""
    most: float | None = None
    """The greatest value that it can have."""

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
    teacher = "" if chosen else scoring.teacher
    return replace(scoring, measures=(*chosen.values(), *rest), teacher=teacher)


def _measure(choice: MeasureChoice, own: Measure | None) -> Measure:
    if own is not None:
        return replace(own, **choice.model_dump(exclude_none=True))
    if choice.column in ("setup", "trial", "seed"):
        problem = f"{choice.column!r} is every study's own column; yours is {choice.column}_result"
        raise ConfigError(problem, ("measure",))
    if choice.better is None:
        example = f'{{ column = "{choice.column}", better = "higher" }}'
        raise ConfigError(f'needs better = "lower" or "higher", as in {example}', ("measure",))
    label = choice.label or choice.column.replace("_", " ")
    bounds = choice.least, choice.most
    return Measure(choice.column, label, choice.better, *bounds, progress=choice.column)
