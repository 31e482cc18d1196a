"""Fitness measures. Each takes trees and the arena, and gives a cost for each: lower is better."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from evoplay.registry import Registry
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.fitness.gauntlet import REPORT_STAGES, Stage, run_gauntlet
from othello_gp.evolution.individual import Individual

FITNESSES = Registry("fitness")

_MOST_CREDITS = 32


def _summed(by_game: ArrayLike) -> ArrayLike:
    return np.asarray(np.sum(by_game, axis=1))


@FITNESSES.register("opponent-discs")
def opponent_discs(trees: Sequence[Individual], arena: Arena) -> ArrayLike:
    """The opponent's final discs, summed over the games."""
    return _summed(arena.play(trees).opponent_discs)


@FITNESSES.register("discs-and-moves")
def discs_and_moves(trees: Sequence[Individual], arena: Arena) -> ArrayLike:
    """The opponent's final discs plus the moves played, so that quick wins count for more."""
    games = arena.play(trees)
    return _summed(games.opponent_discs + games.moves)


@FITNESSES.register("wins")
def wins(trees: Sequence[Individual], arena: Arena) -> ArrayLike:
    """The points missed: 1 for each game lost and a half for each drawn."""
    return _summed(1 - arena.play(trees).points)


@FITNESSES.register("disc-difference")
def disc_difference(
    trees: Sequence[Individual], arena: Arena, *, cap: Annotated[int, Field(ge=1, le=64)] = 64
) -> ArrayLike:
    """The opponent's final discs less the tree's own, up to `cap` either way, summed."""
    games = arena.play(trees)
    return _summed(np.clip(games.opponent_discs - games.own_discs, -cap, cap))


@FITNESSES.register("gauntlet")
def gauntlet(
    trees: Sequence[Individual],
    arena: Arena,
    *,
    stages: Annotated[list[Stage], Field(min_length=1, max_length=100)] = REPORT_STAGES,
) -> ArrayLike:
    """The points not earned in a series of games that ends at the first one not won."""
    return run_gauntlet(trees, arena, stages)


@FITNESSES.register("voting")
def voting(trees: Sequence[Individual], arena: Arena) -> ArrayLike:
    """The population plays by majority. Votes for the moves played help in a win, else harm."""
    games, credits = arena.vote(trees)
    return _summed(voting_costs(games.won, credits))


def voting_costs(won: NDArray[np.bool_], credits: NDArray[np.int64]) -> NDArray[np.float64]:
    """The voting report's formula: from 1 to 5 for a game won, and from 5 to 25 for any other."""
    missed = (_MOST_CREDITS - np.minimum(credits, _MOST_CREDITS)) / 8
    return np.asarray(np.where(won, 1 + missed, (5 - missed) * 5))
