"""Tuning a tree's constants and pattern weights by an evolution strategy.

Each takes a tree and the toolbox, and returns the tuned tree. Variants go to the toolbox's
`evaluate`, all on the same games. With `scale = "weights"` each weight varies by about `sigma`,
which suits patterns. With "influence" a variant differs by about `sigma` of the tree's influence,
which suits constants whose features have unlike sizes.
"""

import math
from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from deap import cma
from numpy.typing import NDArray
from pydantic import Field

from evoplay.seeding import draw_seed
from evoplay.traits import declare
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.evaluation import apply_evaluate
from othello_gp.evolution.fitness.arena import AnyCase, GameCount
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Fitness, Individual
from othello_gp.evolution.operators.influence import Weights, even_steps, weights_of, with_weights
from othello_gp.evolution.registries import TUNINGS

Steps = Annotated[int, Field(ge=1, le=1_000_000)]
Samples = Annotated[int, Field(ge=4, le=10_000, multiple_of=2)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Scale = Annotated[Literal["weights", "influence"], AnyCase]


def _costs(
    tree: Individual, variants: Weights, games: int, toolbox: TreeToolbox
) -> NDArray[np.float64]:
    trees = Forest.copy_of([with_weights(tree, weights) for weights in variants], toolbox.space)
    with toolbox.arena.playing(games, common=True):
        return apply_evaluate(trees, toolbox).costs


def _offsets(tree: Individual, sigma: float, scale: Scale) -> Callable[[Weights], Weights]:
    """Turns standard normal numbers into changes of the weights."""
    if scale == "weights":
        return lambda normal: sigma * normal
    matrix = sigma * even_steps(tree)
    return lambda normal: normal @ matrix


def earlier_tunings(toolbox: TreeToolbox) -> int:
    return max(toolbox.context.generation // toolbox.setup.tune_every - 1, 0)


def progress(toolbox: TreeToolbox, done: float) -> float:
    """How far the run's stage has come, from 0 to 1, when this share of a tuning is done."""
    settings, arena = toolbox.setup, toolbox.arena
    by_tunings = (earlier_tunings(toolbox) + done) / max(
        settings.generations // settings.tune_every, 1
    )
    whole = max(by_tunings, arena.games_played / (settings.game_budget or math.inf))
    start = toolbox.context.stage_start
    return float(min((whole - start) / (1 - start), 1)) if start < 1 else 1.0


@TUNINGS.register("es")
@declare(may_breed=False)
def mirrored_es(
    tree: Individual,
    toolbox: TreeToolbox,
    *,
    steps: Steps = 20,
    samples: Samples = 40,
    games: GameCount = 32,
    sigma: Positive = 0.2,
    scale: Scale = "weights",
    rate: Positive = 1.0,
) -> Individual:
    """An evolution strategy with mirrored pairs of variants (after Salimans and others, 2017).

    The pairs estimate the slope, and the weights follow it. It suits any number of weights.

    Args:
        steps: The steps of each tuning.
        samples: The variants in each step. An even number.
        games: The games of each variant. All variants of a step play the same ones.
        sigma: How much the variants differ from the tree.
        scale: With "weights", each weight varies by about `sigma`, which suits patterns. With
            "influence", a variant differs by about `sigma` of the tree's influence, which suits
            constants whose features differ in size.
        rate: The size of the first step. It shrinks to 0 over the whole run, which averages out the
            luck of the games.
    """
    weights, generator = weights_of(tree), np.random.default_rng(draw_seed())
    if not len(weights):
        return tree
    to_offsets = _offsets(tree, sigma, scale)
    for step in range(steps):
        offsets = to_offsets(generator.standard_normal((samples // 2, len(weights))))
        costs = _costs(tree, np.vstack([weights + offsets, weights - offsets]), games, toolbox)
        gains = costs[samples // 2 :] - costs[: samples // 2]
        if gains.any():
            slope = (gains[:, np.newaxis] * offsets).mean(axis=0) / np.sqrt(np.mean(gains**2))
            weights = weights + rate * (1 - progress(toolbox, step / steps)) * slope
    return with_weights(tree, weights)


class _Variant(np.ndarray):
    fitness: Fitness


@TUNINGS.register("cma")
@declare(any_length=True, may_breed=False)
def cma_es(
    tree: Individual,
    toolbox: TreeToolbox,
    *,
    steps: Steps = 20,
    samples: Samples = 40,
    games: GameCount = 32,
    sigma: Positive = 0.2,
    scale: Scale = "weights",
) -> Individual:
    """DEAP's CMA-ES, which learns how the weights depend on each other.

    It starts afresh at each tuning, so it suits a few dozen weights and many steps. `steps`,
    `samples`, `games`, `sigma` and `scale` mean what they do for `es`.
    """
    weights = weights_of(tree)
    if not len(weights):
        return tree
    to_offsets = _offsets(tree, sigma, scale)
    strategy = cma.Strategy(np.zeros(len(weights)), 1.0, lambda_=samples)
    for _ in range(steps):
        # The symmetric root, since the eigenvectors of equal eigenvalues vary with the processor.
        strategy.BD = (strategy.B * strategy.diagD) @ strategy.B.T
        variants = strategy.generate(lambda values: values.view(_Variant))
        costs = _costs(tree, weights + to_offsets(np.array(variants)), games, toolbox)
        for variant, cost in zip(variants, costs, strict=True):
            variant.fitness = Fitness((cost,))
        strategy.update(variants)
    return with_weights(tree, weights + to_offsets(strategy.centroid))
