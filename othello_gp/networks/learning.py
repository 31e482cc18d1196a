"""Ways to fill a network's tables."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from evoplay.errors import EvoplayError, checked_whole
from evoplay.registry import Registry
from evoplay.seeding import derive_seed
from evoplay.settings import Probability
from othello_gp.engine.turn import BATCH
from othello_gp.networks.network import Network, lookups_of, table_starts
from othello_gp.networks.self_play import Rules, SelfPlay
from othello_gp.rules.squares import readings

MAX_GAMES = 10**10

LEARNINGS = Registry("learning")
"""A learning takes `(network, games, seed, span)` and returns a new network.

The span says which part of the whole training these games are: (0, 1) is all of it. So long
training can be split into parts, and the network measured and saved between them.
"""


@LEARNINGS.register("td")
def td(
    network: Network,
    games: int,
    seed: int = 0,
    span: tuple[float, float] = (0.0, 1.0),
    *,
    decay: Probability = 0.7,
    rate: Annotated[float, Field(gt=0, le=2)] = 0.8,
    exploration: Probability = 0.25,
    opening_moves: Annotated[int, Field(ge=0, le=30)] = 3,
    greedy_share: Probability = 0.0,
    epsilon: Probability = 0.1,
    margin: Probability = 0.7,
) -> Network:
    """TD(λ) in self-play, with a rate that falls in a straight line to zero.

    It learns a position's value for the side that has just moved: the sum s of its weights,
    squashed to s / √(1 + s²). A target takes out the luck of each move, by comparing it with the
    best and the mean move there. So it can explore more than the games that it learns for.

    Args:
        network: What it has learned so far. It is left as it is.
        games: How many to play.
        seed: Of the random moves.
        span: Which part of the whole training these games are, from 0 to 1.
        decay: λ. At 0 a position learns only from the next, and at 1 from the game's end.
        rate: The first step. At 1, a position's sum moves by its whole error. The default suits a
            few hundred thousand games: lower it for more. A network plays badly while it is high.
        exploration: The chance that a move is random.
        opening_moves: Over this many first moves of each side, that chance falls from nearly 1 to
            `exploration`.
        greedy_share: The share of games in which one side takes the most discs. A network that only
            plays itself never learns to avoid losing all its discs.
        epsilon: The chance of a random move in the games that it learns for, as in `match`.
        margin: The share of the reward that is the lead in discs. The rest is for winning.

    Returns:
        The network after these games.
    """
    checked_whole("the games to learn from", games, 0, MAX_GAMES)
    learned = replace(network, weights=np.divide(network.weights, network.unit, dtype="f4"), unit=1)
    rules = Rules(
        decay,
        exploration,
        2 * opening_moves,
        margin,
        epsilon,
        removes_luck=True,
        sees_wipeouts=True,
        greedy_share=greedy_share,
    )
    player = self_play(learned, rules, seed)
    for played in range(0, games, BATCH):
        progress = span[0] + (span[1] - span[0]) * played / games
        player.play_and_learn(min(BATCH, games - played), rate * (1 - progress))
    if not np.isfinite(learned.weights).all():
        raise EvoplayError(f"the weights grew without bound; try a rate below {rate}")
    return learned


def self_play(network: Network, rules: Rules, seed: int) -> SelfPlay:
    """For float32 weights. An edge is read from one end, but learns as if read from both."""
    others = [
        [each for each in readings(images[0]) if each not in images and _covers(each, images)]
        for images in network.images
    ]
    layout, mirrored = network.layout(), lookups_of(others, table_starts(network.images))
    updated = layout._replace(lookups=np.concatenate([layout.lookups, mirrored]))
    return SelfPlay(network.weights, rules, derive_seed(seed, "self-play"), layout, updated)


def _covers(reading: tuple[int, ...], images: tuple[tuple[int, ...], ...]) -> bool:
    return any(set(reading) == set(image) for image in images)
