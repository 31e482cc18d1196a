"""What a trial finds and how that is scored: all that a run folder must know of a problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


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
