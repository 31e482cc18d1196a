"""A setup's `metrics`: the user's functions of a record, each a column of `run.generations`."""

import numbers
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from evoplay.errors import ConfigError, EvoplayError, OperatorError, quoted
from evoplay.registry import Part, Registry
from evoplay.seeding import GlobalRandom, derive_seed
from evoplay.settings import as_list

RUNNERS_COLUMNS = ("setup", "trial", "seed", "trial_error", "trial_seconds")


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
        """Their values for one record, whose `place` in the trial seeds what they may draw."""
        if not self.parts:
            return {}
        with GlobalRandom(derive_seed(seed, "metrics", *place)).in_force():
            return {name: _number(name, part(record)) for name, part in self.parts.items()}

    def as_settings(self) -> dict[str, Any]:
        """For the run folder: their columns, and any options, which a trial depends on too."""
        options = {name: dict(part.options) for name, part in self.parts.items() if part.options}
        settings = {"metrics": list(self.parts), "metric_options": options}
        return {key: value for key, value in settings.items() if value}

    def check_columns(self, taken: Iterable[str]) -> None:
        for name in self.parts.keys() & taken:
            raise EvoplayError(f"there is already a column {name!r}; rename that metric")

    def _add(self, choice: Any, folder: Path | None) -> None:
        if isinstance(choice, str) and ":" not in choice:
            raise EvoplayError(f"write a metric as module:function, not as {quoted(choice)}")
        part = Registry("metric").part(choice, folder)
        name = part.name.rpartition(":")[2].strip()
        if name in self.parts or name in RUNNERS_COLUMNS:
            raise EvoplayError(f"there is already a column {name!r}; rename that metric")
        self.parts[name] = part


def _number(name: str, value: Any) -> float | None:
    if value is not None and not isinstance(value, numbers.Real | np.bool_):
        raise OperatorError(f"the metric {name} should return a number, not {quoted(value)}")
    return None if value is None else float(value)
