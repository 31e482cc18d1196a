"""Tuning a tree's constants and pattern weights by an evolution strategy, keeping its shape.

Each takes a tree and the toolbox, and returns the tuned tree. Variants are judged by the toolbox's
`evaluate`, all on the same games.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from deap import cma
from deap.base import Toolbox
from numpy.typing import NDArray
from pydantic import Field

from evoplay.registry import Registry
from evoplay.seeding import draw_seed
from othello_gp.evolution.fitness.arena import GameCount
from othello_gp.evolution.fitness.evaluation import costs_of
from othello_gp.evolution.individual import Fitness, Individual
from othello_gp.evolution.operators.weights import Weights, weights_of, with_weights

TUNINGS = Registry("tuning")

Steps = Annotated[int, Field(ge=1, le=1_000_000)]
Samples = Annotated[int, Field(ge=4, le=10_000, multiple_of=2)]
Positive = Annotated[float, Field(gt=0, le=1e6)]


def _costs(
    tree: Individual, variants: Sequence[Weights] | Weights, games: int, toolbox: Toolbox
) -> NDArray[np.float64]:
    with toolbox.arena.playing(games, common=True):
        return costs_of([with_weights(tree, weights) for weights in variants], toolbox)


def _typical_size(weights: Weights) -> float:
    """Only the order of a tree's values matters, so steps are measured against its weights."""
    return float(np.sqrt(np.mean(weights**2))) or 1.0


@TUNINGS.register("es")
def mirrored_es(
    tree: Individual,
    toolbox: Toolbox,
    *,
    steps: Steps = 20,
    samples: Samples = 40,
    games: GameCount = 32,
    sigma: Positive = 0.2,
    rate: Positive = 1.0,
) -> Individual:
    """Follow the slope that mirrored pairs of variants show, in steps that shrink to nothing.

    Its cost grows only linearly with the number of weights, and the shrinking steps average the
    luck of the games away. After Salimans and others (2017).
    """
    weights, generator = weights_of(tree), np.random.default_rng(draw_seed())
    for step in range(steps if len(weights) else 0):
        spread = sigma * _typical_size(weights)
        offsets = spread * generator.standard_normal((samples // 2, len(weights)))
        costs = _costs(tree, np.vstack([weights + offsets, weights - offsets]), games, toolbox)
        gains = costs[samples // 2 :] - costs[: samples // 2]
        if gains.any():
            slope = gains @ offsets / (len(gains) * np.sqrt(np.mean(gains**2)))
            weights = weights + rate * (1 - step / steps) * slope
    return with_weights(tree, weights)


class _Variant(np.ndarray):
    fitness: Fitness


@TUNINGS.register("cma")
def cma_es(
    tree: Individual,
    toolbox: Toolbox,
    *,
    steps: Steps = 20,
    samples: Samples = 40,
    games: GameCount = 32,
    sigma: Positive = 0.2,
) -> Individual:
    """DEAP's CMA-ES, which learns how the weights depend on each other. For a few dozen of them."""
    weights = weights_of(tree)
    if not len(weights):
        return tree
    strategy = cma.Strategy(weights, sigma * _typical_size(weights), lambda_=samples)
    for _ in range(steps):
        variants = strategy.generate(lambda values: values.view(_Variant))
        for variant, cost in zip(variants, _costs(tree, variants, games, toolbox), strict=True):
            variant.fitness = Fitness((cost,))
        strategy.update(variants)
    return with_weights(tree, strategy.centroid)
