"""Othello, as the experiment runner sees it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from evoplay.selection import SELECTIONS
from experiments.othello.measures import score_measures
from experiments.othello.settings import ReportOptions, TrialSettings
from experiments.othello.trial import run_trial
from experiments.own_code.metrics import Metrics
from experiments.own_code.survey import UNCHANGING_TYPES
from experiments.problem import Problem, Trial
from experiments.results import Scoring, TrialResult
from othello_gp.drawing.words import edgar_note
from othello_gp.evolution.registries import (
    BREEDINGS,
    CROSSOVERS,
    EVALUATIONS,
    FITNESSES,
    MUTATIONS,
    OPPONENTS,
    PENALTIES,
    REPAIRS,
    TUNINGS,
)
from othello_gp.evolution.settings import why_length_matters
from othello_gp.players import PLAYERS
from othello_gp.players.loading import HeldPlayer
from othello_gp.trees.languages import FUNCTIONS, LANGUAGES, TERMINALS

if TYPE_CHECKING:
    from experiments.report.blocks import ExtraFile, Section
    from experiments.store.run import Run

UNCHANGING_TYPES.add(HeldPlayer)


class Othello(Problem[TrialSettings]):
    name = "othello"
    settings = TrialSettings
    sources = ("evoplay", "othello_gp", "experiments/othello/trial.py")
    length_keys = ("generations", "game_budget")
    report_options = ReportOptions
    registries = {  # noqa: RUF012
        "language": LANGUAGES,
        "terminals": TERMINALS,
        "functions": FUNCTIONS,
        "selection": SELECTIONS,
        "breeding": BREEDINGS,
        "crossover": CROSSOVERS,
        "mutation": MUTATIONS,
        "repair": REPAIRS,
        "tuning": TUNINGS,
        "fitness": FITNESSES,
        "penalty": PENALTIES,
        "evaluation": EVALUATIONS,
        "opponent": OPPONENTS,
        "opponent, judge": PLAYERS,
    }

    def scoring(self, settings: TrialSettings) -> Scoring:
        measures = score_measures(settings)
        names = (measures[0].label, str(settings.fitness), *map(str, settings.opponent))
        note = edgar_note(*names)
        return Scoring(measures, cost="games", cases="generation 0 and test games", note=note)

    def run_trial(self, settings: TrialSettings, trial: Trial) -> TrialResult:
        return run_trial(settings, trial)

    def why_not_extendable(self, settings: TrialSettings) -> str:
        return why_length_matters(settings)

    def warm_up(self, settings: TrialSettings) -> None:
        self.try_out(settings, Metrics())

    def try_out(self, settings: TrialSettings, metrics: Metrics) -> TrialResult:
        games = dict.fromkeys(["games", "validation_games", "test_games", "progress_games"], 2)
        tiny = games | {"population": 4, "generations": 1, "elite": 0, "tuning": None}
        return run_trial(settings.model_copy(update=tiny), Trial(0, 0, metrics=metrics))

    def sections(self, run: Run) -> Iterable[Section]:
        from experiments.othello.report import sections

        return sections(run)

    def extra_files(self, run: Run, sections: Sequence[Section]) -> Iterable[ExtraFile]:
        from experiments.othello.report.trees import player_files

        return player_files(run)


PROBLEM = Othello()
