"""A setup's `metrics`: the user's functions of a record, each a column of `run.generations`."""

import numbers
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evoplay.errors import ConfigError, EvoplayError, OperatorError, quoted
from evoplay.registry import Part, Registry
from evoplay.seeding import GlobalRandom, derive_seed
from evoplay.settings import as_list
from experiments.results import TrialResult

RUNNERS_COLUMNS = ("setup", "trial", "seed", "trial_error", "trial_seconds")

_PREFIX = "metric:"


class Metrics:
    def __init__(self, choices: Any = (), folder: Path | None = None) -> None:
        """`choices` is what the study gives: functions, import paths, or tables with options."""
        self.parts: dict[str, Part] = {}
        try:
            for choice in as_list(choices):
                self._add(choice, folder)
        except EvoplayError as error:
            raise ConfigError(str(error), ("metrics",)) from None

    def of(self, record: Any, seed: int, *place: int) -> dict[str, float | None]:
        """Their values for one record. Its `place` in the trial seeds their random numbers.

        The keys have a prefix, so they replace none of the problem's columns. `checked` removes it.
        """
        if not self.parts:
            return {}
        with GlobalRandom(derive_seed(seed, "metrics", *place)).in_force():
            return {_PREFIX + key: _number(key, part(record)) for key, part in self.parts.items()}

    def as_settings(self) -> dict[str, Any]:
        """For the run folder: their columns, and any options, which a trial depends on too."""
        options = {name: dict(part.options) for name, part in self.parts.items() if part.options}
        settings = {"metrics": list(self.parts), "metric_options": options}
        return {key: value for key, value in settings.items() if value}

    def checked(self, result: TrialResult) -> TrialResult:
        """With the metrics under their own names, unless the problem has such a column."""
        if not self.parts:
            return result
        for name in self.parts.keys() & result.row.keys():
            raise _name_taken(name)
        rows = result.generations
        rows = _without_prefix(rows) if isinstance(rows, Mapping) else [*map(_without_prefix, rows)]
        return replace(result, row=_without_prefix(result.row), generations=rows)

    def _add(self, choice: Any, folder: Path | None) -> None:
        if isinstance(choice, str) and ":" not in choice:
            raise EvoplayError(f"write a metric as module:function, not as {quoted(choice)}")
        part = Registry("metric").part(choice, folder)
        name = part.name.rpartition(":")[2].strip()
        if name in self.parts or name in RUNNERS_COLUMNS:
            raise _name_taken(name)
        self.parts[name] = part


def _number(name: str, value: Any) -> float | None:
    if value is not None and not isinstance(value, numbers.Real | np.bool_):
        raise OperatorError(f"the metric {name} should return a number, not {quoted(value)}")
    return None if value is None else float(value)


def _without_prefix(row: Mapping[str, Any]) -> dict[str, Any]:
    for name in row:
        if _PREFIX + name in row:
            raise _name_taken(name)
    return {key.removeprefix(_PREFIX): value for key, value in row.items()}


def _name_taken(name: str) -> EvoplayError:
    return EvoplayError(f"there is already a column {name!r}; rename that metric")
