"""What a study can be about: either game, or a user's own `trial` function.

Each is a `Problem`, held as `PROBLEM` in its module. Planning, running and reporting know a problem
only through that class. Workers import the module too, so it must not import pandas or the plots.
"""

from __future__ import annotations

import importlib
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import Field

from evoplay.errors import EvoplayError, Place
from evoplay.registry import Registry
from evoplay.settings import Settings
from experiments.own_code.metrics import Metrics
from experiments.results import Scoring, TrialResult

if TYPE_CHECKING:
    import pandas as pd

    from experiments.report.blocks import ExtraFile, Section
    from experiments.store.manifest import Setup
    from experiments.store.run import Run

GAME_MODULES = {
    "mastermind": "experiments.mastermind.game",
    "othello": "experiments.othello.game",
    "othello-networks": "experiments.networks.game",
}

ProblemSettings = TypeVar("ProblemSettings", bound=Settings)


class Checkpoint:
    """Lets a long trial go on from where it was stopped. This one keeps nothing."""

    saved = b""
    """A state that this trial offered or ended with before, perhaps under lower `length_keys`."""

    def offer(self, state: Callable[[], bytes]) -> None:
        """Call it between generations. It asks for the state only when a checkpoint is due."""


def _tell_nobody(generation: int, share: float) -> None: ...


@dataclass(frozen=True)
class Trial:
    """One repetition. Every setup gets the same ones, which is what pairs their results."""

    number: int
    """Counts from 0."""
    seed: int
    """From the study's seed and `number`. The global generators are seeded from it too."""
    exhaustive: bool = False
    """The study says `trials = "all"`: play case `number` of `Problem.count_cases`."""
    metrics: Metrics = field(default_factory=Metrics)
    """The user's further columns, for the problem to add to each row of its generations."""
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    on_generation: Callable[[int, float], None] = _tell_nobody
    """For the progress bar: a generation's number, and the share that is done, or 0 if unknown."""


class Bought(NamedTuple):
    """What a setup got for its budget."""

    budget: str
    """Such as "40,000 training games"."""
    generations: list[int]


class PaperOptions(Settings):
    """The keys that every study's `[report]` table has."""

    width: Literal["column", "page"] | Annotated[float, Field(ge=2.5, le=20)] = "page"
    """Of the figures and LaTeX tables: "column" (3.3 in), "page" (6.9 in), or inches."""
    columns: dict[str, list[str]] = Field(default_factory=dict)
    """For a table's name, the headings that its LaTeX and Markdown files keep."""
    methods: dict[str, str] = Field(default_factory=dict)
    """For a method's name, the sentence with which the report introduces it."""

    def setups_named(self) -> Iterable[tuple[Place, str]]:
        """The setups that these options speak of, each with its place, to be checked early."""
        return ()


class Problem(ABC, Generic[ProblemSettings]):
    name: str
    """The value of `game` in a study file, and the folder of its bundled studies."""

    settings: type[ProblemSettings]
    """The keys of a setup, except `group`, `grid`, `trials` and `metrics`, which are the runner's.

    An instance is pickled to workers that may share no files with the driver: load a file that a
    setting names while validating. `model_dump()` is what the run folder and the report see.
    """

    sources: tuple[str, ...] = ("evoplay",)
    """The built-in code that its trials run. After an edit there, a stored trial is replayed."""

    needs_clean_process = False
    """Whether its trials need one even if the settings hold none of the user's code."""

    length_keys: tuple[str, ...] = ("generations",)
    """The settings that say how long a trial goes on."""

    report_options: type[PaperOptions] = PaperOptions
    """The keys of a study's `[report]` table. They change no trial. See `run.report_options`."""

    registries: Mapping[str, Registry] = {}
    """For `--list`, under the key of the setting that chooses from each."""

    def read_settings(self, values: Mapping[str, Any], folder: Path | None) -> ProblemSettings:
        """Validate a setup. Override it if the settings' class depends on the values."""
        return self.settings.read(values, folder)

    @abstractmethod
    def scoring(self, settings: ProblemSettings) -> Scoring: ...

    @abstractmethod
    def run_trial(self, settings: ProblemSettings, trial: Trial) -> TrialResult:
        """Apart from timings, the result depends on the arguments alone. It may raise."""

    def values_of(self, settings: ProblemSettings) -> dict[str, Any]:
        """Each setting by its key, with functions still as functions."""
        return dict(settings)

    def default_title(self, settings: Mapping[str, Any]) -> str:
        """For a study without a title or a file, from the stored settings of its first setup."""
        return self.name

    def try_out(self, settings: ProblemSettings, metrics: Metrics) -> TrialResult | None:
        """A tiny run for `--dry-run`. Its `row` has every column of a real trial's, or is empty."""
        return None

    def warm_up(self, settings: ProblemSettings) -> None:
        """Compile what this setup's trials need. Each process does so once."""
        self.try_out(settings, Metrics())

    def final_random_states(
        self, settings: ProblemSettings, seed: int, others: list[str], names: set[str]
    ) -> list[str]:
        """After a trial, a hash for each generator that it used. Copies of a run have equal ones.

        `others` are the hashes of generators that the user made outside the trial, and `names` are
        the names in the user's code. An empty list means that copies are not looked for.
        """
        return []

    def why_not_extendable(self, settings: ProblemSettings) -> str:
        """Empty if a trial with higher `length_keys` starts as this one does, and can go on."""
        return "its trials keep no state to go on from"

    def count_cases(self, settings: ProblemSettings) -> int:
        """How many trials `trials = "all"` stands for, such as the number of secrets."""
        raise EvoplayError("this study cannot play all cases; give a number")

    def player(self, details: Mapping[str, Any], name: str, generation: int | None) -> Any:
        """From a trial's details: its winner, or a generation's champion."""
        raise EvoplayError("only the trials of Othello keep players")

    def topic(self) -> str:
        """For the head of the report. It may be empty."""
        return f"Topic: {self.name.capitalize()} game"

    def describe(self, run: Run) -> str:
        """For a reader who has only the report: what a trial is, and what is measured."""
        return ""

    def bought(self, setup: Setup, trials: pd.DataFrame) -> Bought | None:
        """None unless the setup has a budget. `trials` are its finished ones."""
        return None

    def settings_in_force(self, setup: Setup, trials: pd.DataFrame) -> dict[str, object]:
        """What the report shows in place of a stored setting. None marks an unused setting."""
        operators = ("crossover", "mutation")
        return {each: None for each in operators if setup.settings.get(f"{each}_rate") == 0}

    def progress_columns(self, run: Run) -> list[str]:
        """The columns of `run.generations` that get a curve in the section "Progress"."""
        return [name for setup in run.setups.values() for name in setup.settings.get("metrics", [])]

    def sections(self, run: Run) -> Iterable[Section]:
        """The problem's own part of the report.

        It is a function of `run` alone: never validate a setup's settings again here, which would
        run a user's code. At least one trial has succeeded, but any setup may have none.
        """
        return ()

    def extra_files(self, run: Run, sections: Sequence[Section]) -> Iterable[ExtraFile]:
        """Files to write beside the page. `sections` is the whole report, findings first."""
        return ()


def find_problem(game: str | None) -> Problem[Any]:
    """By a study's `game`. Anything that is no game of ours is the user's own problem."""
    _refuse_hidden_packages()
    module = GAME_MODULES.get(game or "", "experiments.own_problem")
    problem: Problem[Any] = importlib.import_module(module).PROBLEM
    return problem


def _refuse_hidden_packages() -> None:
    for package in ("mastermind", "othello_gp"):
        found = importlib.util.find_spec(package)
        if found and found.submodule_search_locations is None:
            raise EvoplayError(f"{found.origin} hides evoplay's package {package}; rename the file")
