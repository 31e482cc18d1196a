"""One trial: some generations of shapes, and then a long course of learning, in stretches."""

import io
import json
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.registry import Part
from evoplay.seeding import GlobalRandom, RandomStates, derive_seed
from evoplay.settings import OneOrMore
from experiments.problem import Trial
from othello_gp.algorithm import RunState
from othello_gp.networks.learning import LEARNINGS, MAX_GAMES
from othello_gp.networks.network import MOVES, Network
from othello_gp.players import PLAYERS, matches
from othello_gp.players.network_player import NetworkPlayer
from othello_gp.players.panel import general_score
from othello_gp.shape_evolution.loop import Candidate, ShapeAlgorithm
from othello_gp.shape_evolution.toolbox import ShapeSettings, learned, shape_toolbox_for
from othello_gp.stepper import Evolution


class NetworkSettings(ShapeSettings):
    """The keys of a study with `game = "othello-networks"`, which evolves n-tuple networks.

    `make_shape_toolbox` takes those that evolve the shapes. A study then trains the winner further,
    tests it, and leaves each setup's first winner in `players/`.
    """

    generations: Annotated[int, Field(ge=0, le=10_000)] = 10
    """How many generations are evaluated, the first included.

    With 0 nothing evolves, and the first shapes go straight to the final training.
    """
    final_games: Annotated[int, Field(ge=0, le=MAX_GAMES)] = 500_000
    """The games of the winner's final training."""
    final_learning: Annotated[Part, LEARNINGS] | None = None
    """How it learns from them. By default, as the candidates did."""
    final_phases: Annotated[
        list[Annotated[int, Field(ge=1, le=MOVES)]], Field(min_length=1), OneOrMore
    ] = [3]  # noqa: RUF012 (pydantic copies defaults)
    """Its number of phases in each equal part of that training, such as `[3, 6, 12]`.

    When a phase is split, its parts start from its tables.
    """
    stretches: Annotated[int, Field(ge=1, le=10_000)] = 6
    """How often that training stops to be measured and saved."""
    unit: Annotated[int, Field(ge=1, le=8192)] = 256
    """The winner's weights are rounded to this many parts of 1. Fewer make a smaller file."""
    test_opponents: Annotated[list[Annotated[Part, PLAYERS]], Field(min_length=1), OneOrMore] = (
        Field(["champion", "league", "edgar", "swh"], validate_default=True)
    )
    """Whom the winner is tested against. The first gives the headline and the learning curve."""
    test_games: Annotated[int, Field(ge=1, le=matches.MAX_GAMES)] = 10_000
    """Fresh games against each test opponent. The general score has twice as many."""
    progress_games: Annotated[int, Field(ge=1, le=matches.MAX_GAMES)] = 2000
    """Fresh games for each point of the learning curve. They change no result."""
    general_progress_games: Annotated[int, Field(ge=0, le=matches.MAX_GAMES)] = 0
    """Games against the panel at each of those points, for a curve of the general score."""


class _WithFinalCourse(ShapeAlgorithm):
    """After the last generation, each step is a stretch of the winner's course."""

    @property
    def last_generation(self) -> int:
        return int(super().last_generation + self.toolbox.setup.stretches)

    def step(self, state: RunState) -> tuple[RunState, Any]:
        settings, step = self.toolbox.setup, state.generation + 1
        if (stretch := step - settings.generations) < 0:
            return super().step(state)
        count, total, phases = settings.stretches, settings.final_games, settings.final_phases
        games = total * (stretch + 1) // count - total * stretch // count
        network = state.population[0].network.in_phases(phases[stretch * len(phases) // count])
        span, seed = (
            (stretch / count, (stretch + 1) / count),
            derive_seed(state.seed, "final", stretch),
        )
        with GlobalRandom(derive_seed(state.seed, "step", step)).in_force():
            network = learned(
                settings.final_learning or self.toolbox.learn, network, games, seed, span
            )
        changes = {"population": [Candidate(network)], "games": state.games + games}
        return replace(state, generation=step, **changes), network

    def with_members(self, state: RunState, members: list[Candidate]) -> RunState:
        return replace(state, population=members)  # A trial only looks at them.


def finished_run(settings: NetworkSettings, trial: Trial) -> Evolution:
    """Its notes have `rows`: one for the start, and one for each step."""
    run = _run_so_far(settings, trial)
    for _ in run:
        _add_row(run, "evolution" if run.generation < settings.generations else "final")
        steps = run.generation + 1
        trial.on_generation(steps, steps / (run.toolbox.algorithm.last_generation + 1))
        trial.checkpoint.offer(lambda: run.to_json().encode())
    return run


def _run_so_far(settings: NetworkSettings, trial: Trial) -> Evolution:
    toolbox, saved = shape_toolbox_for(settings, _WithFinalCourse), trial.checkpoint.saved
    if saved.startswith(b"PK"):
        return _from_version_1(saved, toolbox, trial.seed)
    if saved:
        return Evolution.from_json(saved.decode(), toolbox)
    run, size = Evolution(toolbox, trial.seed), settings.population if settings.generations else 1
    run.population, run.notes["rows"] = toolbox.algorithm.first_population(run.seed, size), []
    _add_row(run, "start")
    return run


def _from_version_1(saved: bytes, toolbox: Any, seed: int) -> Evolution:
    """That was a zip file of numpy arrays: some JSON, and then each candidate's weights."""
    text, *weights = np.load(io.BytesIO(saved), allow_pickle=False).values()
    rows, members = json.loads(text.item())
    population = []
    for (shapes, fitness), tables in zip(members, weights, strict=True):
        population.append(Candidate(replace(Network.blank(shapes), weights=tables)))
        if fitness:
            population[-1].fitness.values = tuple(fitness)
    progress = len(rows) - 2, population, (), rows[-1]["games"]
    run = Evolution.from_state(RunState(seed, RandomStates.of_seed(seed), {}, *progress), toolbox)
    run.notes["rows"] = rows
    return run


def _add_row(run: Evolution, stage: str) -> None:
    settings, network, step = run.toolbox.setup, run.population[0].network, run.generation + 1
    judge, seed = settings.test_opponents[0], derive_seed(run.seed, "progress", step)
    player = NetworkPlayer(network)
    result = matches.match(player, judge, settings.progress_games, seed=seed)
    run.notes["rows"].append(
        {
            "generation": step,
            "stage": stage,
            "games": run.games,
            "best_score": result.score,
            "squares": sum(len(images[0]) for images in network.images),
            "lookups": sum(map(len, network.images)),
            "shapes": " ".join(network.shapes),
        }
    )
    if games := settings.general_progress_games:
        run.notes["rows"][-1]["best_general_score"] = general_score(player, games, seed)
