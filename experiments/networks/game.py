"""Othello's networks, as the experiment runner sees them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evoplay.registry import Part
from evoplay.seeding import derive_seed
from evoplay.selection import SELECTIONS
from experiments.networks.trial import NetworkSettings, finished_run
from experiments.own_code.metrics import Metrics
from experiments.own_code.paths import with_portable_players
from experiments.own_code.survey import fingerprint
from experiments.problem import Problem, Trial
from experiments.results import Measure, Scoring, TrialResult
from experiments.store.plain import digest, plain
from experiments.strength import GENERAL_SCORE, stored_player
from othello_gp.drawing.words import edgar_note
from othello_gp.networks.learning import LEARNINGS
from othello_gp.players import PLAYERS
from othello_gp.players.matches import MAX_GAMES, match
from othello_gp.players.network_player import NetworkPlayer
from othello_gp.players.panel import general_score
from othello_gp.players.saving import player_to_json

if TYPE_CHECKING:
    from experiments.report.blocks import ExtraFile, Section
    from experiments.store.run import Run


class Networks(Problem[NetworkSettings]):
    name = "othello-networks"
    settings = NetworkSettings
    sources = ("evoplay", "othello_gp", "experiments/networks/trial.py")
    length_keys = ()  # The rate falls over the whole course, so a longer trial starts otherwise.
    registries = {  # noqa: RUF012
        "selection": SELECTIONS,
        "learning": LEARNINGS,
        "opponent, test_opponents": PLAYERS,
    }

    def read_settings(self, values: Mapping[str, Any], folder: Path | None) -> NetworkSettings:
        return NetworkSettings.read(with_portable_players(values, folder), folder)

    def scoring(self, settings: NetworkSettings) -> Scoring:
        first, *others = (_measure(*each) for each in _test_columns(settings).items())
        measures = (replace(first, progress="best_score"), GENERAL_SCORE, *others)
        note = edgar_note(*map(str, [*settings.opponent, *settings.test_opponents]))
        teacher = digest(sorted(map(_identity, settings.opponent)))[:12]
        return Scoring(measures, cost="games", cases="test games", note=note, teacher=teacher)

    def run_trial(self, settings: NetworkSettings, trial: Trial) -> TrialResult:
        run = finished_run(settings, trial)
        steps = run.notes["rows"]
        player = NetworkPlayer(run.population[0].network.rounded(settings.unit))
        row = {key: steps[-1][key] for key in ("games", "squares", "lookups")}
        row["winner"] = steps[-1]["shapes"]
        seed = derive_seed(trial.seed, "test")
        row["general_score"] = general_score(player, min(2 * settings.test_games, MAX_GAMES), seed)
        for column, opponent in _test_columns(settings).items():
            row[column] = match(player, opponent, settings.test_games, seed=seed).score
        rows = [
            each | trial.metrics.of(dict(each), trial.seed, each["generation"]) for each in steps
        ]
        return TrialResult(row, rows, {"player": player_to_json(player)})

    def try_out(self, settings: NetworkSettings, metrics: Metrics) -> TrialResult:
        games = ["learning_games", "games", "final_games", "test_games", "progress_games"]
        tiny = dict.fromkeys([*games, "population"], 2) | {"stretches": 1, "final_phases": [1]}
        tiny |= {"generations": min(settings.generations, 2), "error_games": 1, "changes": 1}
        return self.run_trial(settings.model_copy(update=tiny), Trial(0, 0, metrics=metrics))

    def player(self, details: Mapping[str, Any], name: str, generation: int | None) -> Any:
        return stored_player(details, name, generation)

    def describe(self, run: Run) -> str:
        return (
            "A trial makes one Othello player: a network, which scores a position by looking up "
            "small shapes of squares in tables. Evolution chooses the shapes, and games against "
            "itself fill the tables. Its score is the share of fresh games that it wins, with a "
            "draw as half."
        )

    def sections(self, run: Run) -> Iterable[Section]:
        from experiments.networks.report import sections

        return sections(run)

    def extra_files(self, run: Run, sections: Sequence[Section]) -> Iterable[ExtraFile]:
        from experiments.networks.report import player_files

        return player_files(run)


def _test_columns(settings: NetworkSettings) -> dict[str, Part]:
    first, *others = settings.test_opponents
    return {"score": first} | {f"score_vs_{each}": each for each in others}


def _measure(column: str, opponent: Part) -> Measure:
    name = opponent.name if "digest" in opponent.options else str(opponent)
    return Measure(column, f"score against {name}", "higher", 0, 1, _identity(opponent))


def _identity(opponent: Part) -> str:
    return digest([plain(opponent.as_table()), fingerprint(opponent)])[:12]


PROBLEM = Networks()
