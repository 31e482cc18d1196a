"""The gauntlet: a tree plays on for as long as it wins."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evoplay.settings import Settings
from evoplay.traits import declare
from othello_gp.evolution.fitness.arena import Arena, GameCount
from othello_gp.evolution.fitness.opponents import Opponents
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import FITNESSES


class Stage(Settings):
    opponent: Opponents | None = None
    """By default, the run's opponent."""
    games: GameCount = 1
    """How many games the stage has."""
    points: Annotated[float, Field(ge=0, le=1e6)] = 1.0
    """What each win takes off the fitness."""

    def __str__(self) -> str:
        return f"{self.games} against {' and '.join(map(str, self.opponent or ['the opponent']))}"


_REPORT_STAGES: list[Any] = [
    {"opponent": "edgar", "games": 1, "points": 0},
    {"games": 60, "points": 1},
]


@FITNESSES.register("gauntlet")
@declare(fixes_games=True)
def gauntlet(
    trees: Sequence[Individual],
    arena: Arena,
    *,
    stages: Annotated[list[Stage], Field(min_length=1, max_length=100)] = _REPORT_STAGES,
) -> NDArray[np.float64]:
    """A series of games that ends at the first one not won. The fitness is the points not earned.

    A tree plays the `stages` in order. It starts at the sum of all their points, and each win takes
    some off. The default is the gauntlet report's. A generation's `passed` has the trees that won
    every game. Parts that set the number of games are refused.
    """
    costs, running = np.zeros(len(trees)), np.arange(len(trees))
    for stage in map(Stage.model_validate, stages):
        wins = np.zeros(len(trees))
        wins[running] = _streaks([trees[i] for i in running.tolist()], arena, stage)
        costs += (stage.games - wins) * stage.points
        running = np.flatnonzero(wins == stage.games)
    arena.marked["passed"] += [trees[i] for i in running.tolist()]
    return costs


def _streaks(trees: Sequence[Individual], arena: Arena, stage: Stage) -> NDArray[np.int64]:
    """How many of the stage's games each tree wins in a row."""
    wins, running, played = np.zeros(len(trees), np.int64), np.arange(len(trees)), 0
    while len(running) and played < stage.games:
        # Ever longer batches, for speed. Games after the first one not won count for nothing.
        batch = min(max(2, played), stage.games - played)
        with arena.playing(batch):
            won = arena.results([trees[i] for i in running.tolist()], stage.opponent).won
        streaks = won.cumprod(axis=1).sum(axis=1)
        arena.games_played += int(np.minimum(streaks + 1, batch).sum())
        wins[running] += streaks
        running, played = running[streaks == batch], played + batch
    return wins
