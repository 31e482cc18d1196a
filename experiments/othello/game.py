"""Othello, as the experiment runner sees it."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import othello_gp
from evoplay.registry import Registry
from evoplay.traits import FitnessTraits, SelectionTraits
from experiments.othello.settings import ReportOptions, TrialSettings
from experiments.othello.trial import run_trial
from experiments.own_code.metrics import Metrics
from experiments.own_code.paths import with_portable_players
from experiments.own_code.survey import UNCHANGING_TYPES, fingerprint
from experiments.problem import Bought, Problem, Trial
from experiments.results import Measure, Scoring, TrialResult
from experiments.store.plain import digest, plain
from experiments.strength import GENERAL_SCORE, stored_player
from experiments.wording import span
from othello_gp.drawing.words import edgar_note
from othello_gp.evolution.choices import MAX_GENERATIONS
from othello_gp.evolution.fitness.opponents import Opponent, Opponents
from othello_gp.evolution.settings import why_length_matters
from othello_gp.players.loading import HeldPlayer
from othello_gp.trees.languages import LANGUAGES

if TYPE_CHECKING:
    import pandas as pd

    from experiments.report.blocks import ExtraFile, Section
    from experiments.store.manifest import Setup
    from experiments.store.run import Run

UNCHANGING_TYPES.add(HeldPlayer)


class Othello(Problem[TrialSettings]):
    name = "othello"
    settings = TrialSettings
    sources = (
        "evoplay",
        "othello_gp",
        "experiments/othello/trial.py",
        "experiments/othello/champions.py",
    )
    length_keys = ("generations", "game_budget")
    report_options = ReportOptions
    registries = {  # noqa: RUF012
        "language": LANGUAGES,
        "terminals": othello_gp.TERMINALS,
        "functions": othello_gp.FUNCTIONS,
        "selection": othello_gp.SELECTIONS,
        "breeding": othello_gp.BREEDINGS,
        "crossover": othello_gp.CROSSOVERS,
        "mutation": othello_gp.MUTATIONS,
        "repair": othello_gp.REPAIRS,
        "tuning": othello_gp.TUNINGS,
        "fitness": othello_gp.FITNESSES,
        "penalty": othello_gp.PENALTIES,
        "evaluation": othello_gp.EVALUATIONS,
        "opponent": othello_gp.OPPONENTS,
        "opponent, judge": othello_gp.PLAYERS,
    }

    def read_settings(self, values: Mapping[str, Any], folder: Path | None) -> TrialSettings:
        return TrialSettings.read(with_portable_players(values, folder), folder)

    def scoring(self, settings: TrialSettings) -> Scoring:
        measures = _score_measures(settings)
        names = (measures[0].label, str(settings.fitness), *map(str, settings.opponent))
        note = edgar_note(*names)
        return Scoring(
            measures,
            cost="games",
            cases="generation 0 and test games",
            note=note,
            teacher=_teacher(settings),
            coevolves=settings.coevolves,
        )

    def run_trial(self, settings: TrialSettings, trial: Trial) -> TrialResult:
        return run_trial(settings, trial)

    def why_not_extendable(self, settings: TrialSettings) -> str:
        return why_length_matters(settings)

    def try_out(self, settings: TrialSettings, metrics: Metrics) -> TrialResult:
        games = dict.fromkeys(["games", "validation_games", "test_games", "progress_games"], 2)
        games["general_progress_games"] = min(settings.general_progress_games, 2)
        games["positions"] = 2
        tiny = games | {"population": 4, "generations": 1, "elite": 0, "tuning": None}
        return run_trial(settings.model_copy(update=tiny), Trial(0, 0, metrics=metrics))

    def player(self, details: Mapping[str, Any], name: str, generation: int | None) -> Any:
        return stored_player(details, name, generation)

    def describe(self, run: Run) -> str:
        return (
            "A trial is one run of evolution, on a population of "
            f"{_span_of(run, 'population')}. It evolves trees: formulas that score an Othello "
            "position. A tree plays the move with the best score. Generation 0 is the first "
            "population, before any breeding. At the end, the trial's best tree, its winner, plays "
            f"{_span_of(run, 'test_games')} fresh games against each opponent. Its score is the "
            "share that it wins, with a draw as half."
        )

    def bought(self, setup: Setup, trials: pd.DataFrame) -> Bought | None:
        if (games := setup.settings.get("game_budget")) and "generations" in trials:
            return Bought(f"{games:,} training games a trial", list(trials["generations"]))
        return None

    def settings_in_force(self, setup: Setup, trials: pd.DataFrame) -> dict[str, object]:
        settings, found = setup.settings, super().settings_in_force(setup, trials)
        selection = SelectionTraits.of(_built_in(setup, "selection", othello_gp.SELECTIONS))
        one_objective = len(settings.get("objectives", ())) < 2
        if settings.get("game_budget"):
            found["generations"] = _generations_bred(settings["generations"], trials)
        if selection.needs_cases:  # Run folders of 0.1.0 hold the value that was asked for.
            found["common_games"] = True
        fitness = FitnessTraits.of(_built_in(setup, "fitness", othello_gp.FITNESSES))
        if fitness.fixes_games and one_objective:
            found["games"] = "as the fitness decides"
        if settings.get("judge") is None:
            found["judge"] = "the fixed training opponents, or else random"
        if settings.get("tuning") is None:
            found["tune_every"] = None
        if any(each["name"] == "random-search" for each in setup.built_in("breeding")):
            found |= dict.fromkeys(["crossover", "crossover_rate", "mutation", "mutation_rate"])
            if not selection.survival:
                found["selection"] = None
        return found

    def sections(self, run: Run) -> Iterable[Section]:
        from experiments.othello.report import sections

        return sections(run)

    def extra_files(self, run: Run, sections: Sequence[Section]) -> Iterable[ExtraFile]:
        from experiments.othello.trees import player_files

        return player_files(run)


def _score_measures(setup: TrialSettings) -> tuple[Measure, ...]:
    """The score against the judge, the general score, and that against each test opponent."""
    headline = dataclasses.replace(
        _score("score", _mixture_name(setup.judges), setup.judges),
        start="generation_0_score",
        progress="best_score",
        training=("training_score", "varied_training_score"),
    )
    general = dataclasses.replace(GENERAL_SCORE, start="generation_0_general_score")
    others = setup.named_test_opponents.items()
    return headline, general, *(_score(f"score_vs_{name}", name, (each,)) for name, each in others)


def _teacher(setup: TrialSettings) -> str:
    """An opponent with some random moves added is still the same teacher."""
    plain_play = {"epsilon": 0.0, "opening_moves": 0}
    opponents = tuple(each.model_copy(update=plain_play) for each in setup.training_opponents)
    shares = defaultdict[str, float](float)
    for opponent, share in zip(opponents, _shares(opponents), strict=True):
        shares[digest(_identity(opponent))] += share
    mixture = sorted((each, round(share, 9)) for each, share in shares.items())
    player = setup.teacher and setup.teacher.player
    imitated = (
        [plain(setup.teacher.model_dump()), player and _identity(player)] if setup.teacher else []
    )
    return digest([*mixture, *imitated])[:12]


def _score(column: str, whom: str, opponents: Opponents) -> Measure:
    identity = digest([[_identity(each) for each in opponents], _shares(opponents)])[:12]
    return Measure(column, f"score against {whom}", "higher", least=0, most=1, identity=identity)


def _mixture_name(opponents: Opponents) -> str:
    shares = _shares(opponents)
    if len(set(shares)) == 1:
        return " and ".join(map(str, opponents))
    weighted = zip(opponents, shares, strict=True)
    return " and ".join(f"{each} ({100 * share:.3g}%)" for each, share in weighted)


def _shares(opponents: Opponents) -> list[float]:
    total = sum(each.weight for each in opponents)
    return [round(each.weight / total, 12) for each in opponents]


def _identity(opponent: Opponent) -> list[object]:
    """Two players may have one name, so their digests and their code count too."""
    return [str(opponent), plain(opponent.name.as_table()), fingerprint(opponent.name)]


def _span_of(run: Run, key: str) -> str:
    return span(setup.settings[key] for setup in run.setups.values())


def _generations_bred(limit: int, trials: pd.DataFrame) -> str:
    if trials.empty or "generations" not in trials:
        return "until game_budget" if limit == MAX_GENERATIONS else f"at most {limit}"
    bred = trials["generations"]
    return span(bred) + ", ended by game_budget" * bool(bred.min() < limit)


def _built_in(setup: Setup, key: str, registry: Registry) -> Callable[..., Any] | None:
    """The function that a stored setting names, unless it was a user's."""
    return next((registry.functions.get(each["name"]) for each in setup.built_in(key)), None)


PROBLEM = Othello()
