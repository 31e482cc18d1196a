"""One trial: some generations of shapes, and then a long course of learning, in stretches."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from deap import tools
from pydantic import Field

from evoplay.registry import Part
from evoplay.seeding import GlobalRandom, derive_seed
from evoplay.settings import OneOrMore
from evoplay.toolboxes import Toolbox
from othello_gp.networks.learning import LEARNINGS, MAX_GAMES
from othello_gp.networks.network import MOVES, Network
from othello_gp.players import PLAYERS, matches
from othello_gp.players.network_player import NetworkPlayer
from othello_gp.shape_evolution.toolbox import Candidate, ShapeSettings, learned


class NetworkSettings(ShapeSettings):
    generations: Annotated[int, Field(ge=0, le=10_000)] = 10
    """With 0 nothing evolves, and the first shapes go straight to the final course."""
    final_games: Annotated[int, Field(ge=0, le=MAX_GAMES)] = 500_000
    """The winner learns from this many more."""
    final_learning: Annotated[Part, LEARNINGS] | None = None
    """How it does so, if not as the candidates did."""
    final_phases: Annotated[
        list[Annotated[int, Field(ge=1, le=MOVES)]], Field(min_length=1), OneOrMore
    ] = [3]  # noqa: RUF012 (pydantic copies defaults)
    """Its phases in each equal part of that course. A phase that splits hands on its tables."""
    stretches: Annotated[int, Field(ge=1, le=10_000)] = 6
    """How often that course stops to be measured, and may be saved."""
    unit: Annotated[int, Field(ge=1, le=8192)] = 256
    """The winner's weights are rounded to this many parts of 1. Fewer make a smaller file."""
    test_opponents: Annotated[list[Annotated[Part, PLAYERS]], Field(min_length=1), OneOrMore] = (
        Field(["champion", "league", "edgar", "swh"], validate_default=True)
    )
    """The first gives the headline and the learning curve."""
    test_games: Annotated[int, Field(ge=1, le=matches.MAX_GAMES)] = 10_000
    progress_games: Annotated[int, Field(ge=1, le=matches.MAX_GAMES)] = 2000
    """Fresh games for the learning curve. They steer nothing."""


@dataclass
class State:
    """Each step has its own seed, so this is all that a trial needs to go on."""

    population: list[Candidate]
    """The best first."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """One for the start, and one for each step."""

    def to_bytes(self) -> bytes:
        members = [(each.network.shapes, each.fitness.values) for each in self.population]
        file = io.BytesIO()
        text = np.array(json.dumps([self.rows, members]))
        np.savez(file, text, *(each.network.weights for each in self.population))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "State":
        text, *weights = np.load(io.BytesIO(data), allow_pickle=False).values()
        rows, members = json.loads(text.item())
        population = []
        for (shapes, fitness), tables in zip(members, weights, strict=True):
            population.append(Candidate(replace(Network.blank(shapes), weights=tables)))
            if fitness:
                population[-1].fitness.values = tuple(fitness)
        return cls(population, rows)


def first_state(toolbox: Toolbox, settings: NetworkSettings, seed: int) -> State:
    with GlobalRandom(derive_seed(seed, "start")).in_force():
        state = State(toolbox.population(settings.population if settings.generations else 1))
    _add_row(state, settings, seed, "start", 0)
    return state


def steps(state: State, toolbox: Toolbox, settings: NetworkSettings, seed: int) -> Iterator[None]:
    """Take the steps that are left, and pause after each."""
    for step in range(len(state.rows) - 1, settings.generations + settings.stretches):
        with GlobalRandom(derive_seed(seed, "step", step)).in_force():
            if step < settings.generations:
                stage, games = "evolution", _evolve(state, toolbox, settings, is_first=not step)
            else:
                stretch = step - settings.generations
                stage, games = "final", _learn_on(state, toolbox, settings, seed, stretch)
        _add_row(state, settings, seed, stage, games)
        yield


def _evolve(state: State, toolbox: Toolbox, settings: NetworkSettings, *, is_first: bool) -> int:
    """Return the games that were learned from."""
    population = state.population if is_first else toolbox.breed(state.population)
    toolbox.evaluate_population(population)
    state.population = tools.selBest(population, len(population))
    return len(population) * settings.learning_games


def _learn_on(
    state: State, toolbox: Toolbox, settings: NetworkSettings, seed: int, stretch: int
) -> int:
    count, total, phases = settings.stretches, settings.final_games, settings.final_phases
    games = total * (stretch + 1) // count - total * stretch // count
    network = state.population[0].network.in_phases(phases[stretch * len(phases) // count])
    span, seed = (stretch / count, (stretch + 1) / count), derive_seed(seed, "final", stretch)
    learn = settings.final_learning or toolbox.learn
    state.population = [Candidate(learned(learn, network, games, seed, span))]
    return games


def _add_row(state: State, settings: NetworkSettings, seed: int, stage: str, games: int) -> None:
    network, step = state.population[0].network, len(state.rows)
    judge, seed = settings.test_opponents[0], derive_seed(seed, "progress", step)
    result = matches.match(NetworkPlayer(network), judge, settings.progress_games, seed=seed)
    state.rows.append(
        {
            "generation": step,
            "stage": stage,
            "games": games + (state.rows[-1]["games"] if state.rows else 0),
            "best_score": result.score,
            "squares": sum(len(images[0]) for images in network.images),
            "lookups": sum(map(len, network.images)),
            "shapes": " ".join(network.shapes),
        }
    )
