"""One trial is one game, against a secret that every setup of that size meets too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from evoplay.plugins import is_built_in
from evoplay.registry import Part
from evoplay.selection import SELECTIONS
from evoplay.traits import MakerTraits
from experiments.own_code.metrics import Metrics
from experiments.problem import Bought, PaperOptions, Problem, Trial
from experiments.results import Measure, Scoring, TrialResult
from mastermind import CROSSOVERS, FITNESSES, MAKERS, MUTATIONS, PLAYERS, demonstrate
from mastermind.players.demonstration import DEMONSTRATIONS
from mastermind.records import Generation
from mastermind.rules import Code, Rules, spelled
from mastermind.secrets import drawn_secret
from mastermind.settings import (
    DemonstrationSettings,
    GuesserSettings,
    PlayerSettings,
    read_settings,
    toolbox_of,
)
from mastermind.solver import play_out

if TYPE_CHECKING:
    import pandas as pd

    from experiments.report.blocks import ExtraFile, Section
    from experiments.store.manifest import Setup
    from experiments.store.run import Run

GUESSES = Measure("guesses", "guesses", "lower", least=1)
GENERATIONS = Measure("generations", "generations", "lower", least=0)

_WARM_UP = {"generations": 2, "attempts": 1, "effort": 4000}


class ReportOptions(PaperOptions):
    step: Annotated[int, Field(ge=1)] | None = None
    """The guess whose generations are charted: by default the last that every trial reaches."""
    generation: Annotated[int, Field(ge=0)] | None = None
    """The generation at which guesses are charted: by default the last that all setups reach."""
    author: str = ""
    """The name on the report."""
    id: str = ""
    """The student id on the report."""

    @field_validator("id", mode="before")
    @classmethod
    def _number_as_text(cls, value: Any) -> Any:
        return str(value) if type(value) is int else value


class Mastermind(Problem[PlayerSettings]):
    name = "mastermind"
    settings = GuesserSettings
    sources = ("evoplay", "mastermind", "experiments/mastermind/game.py")
    report_options = ReportOptions
    registries = {  # noqa: RUF012
        "player": PLAYERS,
        "player (one that sees the secret)": DEMONSTRATIONS,
        "selection": SELECTIONS,
        "crossover": CROSSOVERS,
        "mutation": MUTATIONS,
        "fitness": FITNESSES,
        "maker": MAKERS,
    }

    def read_settings(self, values: Mapping[str, Any], folder: Path | None) -> PlayerSettings:
        return read_settings(values, folder)

    def values_of(self, settings: PlayerSettings) -> dict[str, Any]:
        """The player's options are settings too."""
        return {**settings.player.options, **dict(settings), "player": settings.player.function}

    def scoring(self, settings: PlayerSettings) -> Scoring:
        headline = GENERATIONS if isinstance(settings, DemonstrationSettings) else GUESSES
        cases = str(settings.rules.ordinary)  # Variants of one size meet the same secrets.
        return Scoring((headline,), "evaluations", success="solved", cases=cases)

    def why_not_extendable(self, settings: PlayerSettings) -> str:
        if isinstance(settings, DemonstrationSettings):
            return super().why_not_extendable(settings)
        return "`generations` limits the search for each guess, and every later guess depends on it"

    def count_cases(self, settings: PlayerSettings) -> int:
        return settings.rules.size

    def run_trial(self, settings: PlayerSettings, trial: Trial) -> TrialResult:
        secret = secret_of(settings.rules, trial)
        if not isinstance(settings, GuesserSettings):
            return _demonstration(settings, secret, trial.seed, trial.metrics)
        kept = None if MakerTraits.of(settings.maker).no_secret else secret
        return _game(settings, kept, trial.seed, trial.metrics)

    def try_out(self, settings: PlayerSettings, metrics: Metrics) -> TrialResult:
        player = settings.player
        ours = _WARM_UP if is_built_in(player.function) else {}
        options = {key: ours.get(key, value) for key, value in player.options.items()}
        brief = Part(player.name, player.function, options)
        return self.run_trial(
            settings.model_copy(update={"player": brief}), Trial(0, 0, metrics=metrics)
        )

    def describe(self, run: Run) -> str:
        from experiments.mastermind.report import description

        return description(run)

    def bought(self, setup: Setup, trials: pd.DataFrame) -> Bought | None:
        if (
            not setup.built_in("player")
            or (bred := generations_within_budget(setup.settings)) is None
        ):
            return None
        return Bought(f"{setup.settings['evaluation_budget']:,} evaluations a move", [bred])

    def settings_in_force(self, setup: Setup, trials: pd.DataFrame) -> dict[str, object]:
        settings, found = setup.settings, super().settings_in_force(setup, trials)
        if setup.built_in("player"):
            left_open = (key for key, value in settings.items() if value is None)
            found |= {key: "by size" for key in left_open if key != "evaluation_budget"}
            if (bred := generations_within_budget(settings)) is not None:
                found["generations"] = f"{bred}, set by evaluation_budget"
        if settings.get("first_guess") is None:
            found["first_guess"] = "the player's own"
        if settings.get("transfer") == 0:
            found["transfer_from"] = None
        return found

    def sections(self, run: Run) -> Iterable[Section]:
        from experiments.mastermind.report import sections

        return sections(run)

    def extra_files(self, run: Run, sections: Sequence[Section]) -> Iterable[ExtraFile]:
        from experiments.mastermind.coursework import editable_report

        return [editable_report(run, sections)]


def generations_within_budget(settings: Mapping[str, Any]) -> int | None:
    """The most generations that a move breeds, if the budget is what limits them."""
    budget, size, limit = map(settings.get, ("evaluation_budget", "population", "generations"))
    if not (isinstance(budget, int) and isinstance(size, int) and size):
        return None
    bred = budget // size - 1  # Generation 0 is evaluated too.
    return None if isinstance(limit, int) and limit <= bred else bred


def secret_of(rules: Rules, trial: Trial) -> Code:
    return rules.code_at(trial.number) if trial.exhaustive else drawn_secret(rules, trial.seed)


def _game(setup: GuesserSettings, secret: Code | None, seed: int, metrics: Metrics) -> TrialResult:
    measured = []

    def measure(record: Generation) -> None:
        measured.append(metrics.of(record, seed, record.step, record.generation))

    if metrics.parts:
        setup = setup.model_copy(update={"record_generations": True})
    game = play_out(secret, toolbox_of(setup), seed, measure if metrics.parts else None)
    row = {
        "secret": spelled(secret or (game.guesses[-1] if game.solved else ())),
        "guesses": len(game.turns),
        "solved": game.solved,
        "evaluations": game.evaluations,
    }
    generations: dict[str, Any] = {}
    if game.progress:
        step, number, best, mean, worst = map(np.array, zip(*game.progress, strict=True))
        scale = np.where(worst > 0, worst, 1)
        generations = {
            "step": step,
            "generation": number,
            "best_fitness": best,
            "mean_fitness": mean,
        }
        generations |= {"normalized_best": best / scale, "normalized_mean": mean / scale}
        if measured:
            generations |= {name: [each[name] for each in measured] for name in measured[0]}
    details: dict[str, Any] = {"guesses": [spelled(guess) for guess in game.guesses]}
    if setup.rules.lies or not secret:  # Otherwise the secret tells them.
        details["answers"] = list(map(list, game.answers))
    return TrialResult(row, generations, details)


def _demonstration(setup: PlayerSettings, secret: Code, seed: int, metrics: Metrics) -> TrialResult:
    rows, bests = [], []
    for record in demonstrate(secret, toolbox_of(setup), seed=seed):
        if size := len(record.population.codes):
            points = {"best_points": record.best_points, "mean_points": record.mean_points}
            figures = {"generation": record.generation, **points, "population": size}
            rows.append(figures | metrics.of(record, seed, record.generation))
            bests.append(spelled(record.population.best))
    solved = record.ending == "solved"
    row = {
        "secret": spelled(secret),
        # An unsolved run counts as the limit, or one that died early would look fast.
        "generations": record.generation if solved else setup.player.options["generations"],
        "solved": solved,
        "ending": record.ending,
        "last_generation": record.generation,
        "evaluations": record.evaluations,
    }
    recorded = setup.record_generations or metrics.parts
    return TrialResult(row, rows if recorded else (), {"guesses": bests})


PROBLEM = Mastermind()
