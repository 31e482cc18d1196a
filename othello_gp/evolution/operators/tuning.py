"""Tuning a tree's constants and pattern weights by an evolution strategy.

Each takes a tree and the toolbox, and returns the tuned tree. Variants go to the toolbox's
`evaluate`, all on the same games. With `scale = "weights"` each weight varies by about `sigma`,
which suits patterns. With "influence" a variant differs by about `sigma` of the tree's influence,
which suits constants whose features have unlike sizes.
"""

import math
from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
from deap import cma
from numpy.typing import NDArray
from pydantic import Field

from evoplay.registry import Part
from evoplay.seeding import draw_seed
from evoplay.traits import declare
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.evaluation import apply_evaluate
from othello_gp.evolution.fitness.arena import AnyCase, GameCount
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Fitness, Individual
from othello_gp.evolution.operators.influence import Weights, even_steps, weights_of, with_weights
from othello_gp.evolution.operators.learning import learn_terms
from othello_gp.evolution.operators.pruning import features_of, pruned
from othello_gp.evolution.operators.synthesis import bred_features, novel
from othello_gp.evolution.operators.terms import sum_of, weighted
from othello_gp.evolution.registries import TUNINGS
from othello_gp.evolution.rules import writes_sums
from othello_gp.trees.tree import MAX_NODES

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


def _earlier_tunings(toolbox: TreeToolbox) -> int:
    return max(toolbox.context.generation // toolbox.setup.tune_every - 1, 0)


def _progress(toolbox: TreeToolbox, done: float) -> float:
    """How far the run has come, from 0 to 1, when this share of the present tuning is done."""
    settings, arena = toolbox.setup, toolbox.arena
    by_tunings = (_earlier_tunings(toolbox) + done) / max(
        settings.generations // settings.tune_every, 1
    )
    return float(min(max(by_tunings, arena.games_played / (settings.game_budget or math.inf)), 1))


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
    """Follow the slope that mirrored pairs of variants show (after Salimans and others, 2017).

    The steps start at `rate` and shrink to nothing over the whole run, which averages the luck of
    the games away.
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
            weights = weights + rate * (1 - _progress(toolbox, step / steps)) * slope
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
    """DEAP's CMA-ES, which learns how the weights depend on each other. For a few dozen of them."""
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


_USUAL_STRATEGY: Any = {"name": "es", "scale": "influence", "sigma": 0.35}
_TRIES, _SPARES = 50, 10  # For each new term.
_SHRINKING = (0.4, 0.85)  # From when to when in the run.


def _has_room(part: Part, settings: Any) -> str:
    # The levels of a balanced sum of the shortest terms, then a `*` and the deepest term.
    needed = (settings.max_nodes // 4).bit_length() + 1 + part.options["term_nodes"]
    if settings.max_depth < needed:
        return f"max_depth should be at least {needed}, for the sums that `{part.name}` writes"
    return ""


@TUNINGS.register("terms")
@declare(rules=[writes_sums, _has_room])
def evolve_terms(
    tree: Individual,
    toolbox: TreeToolbox,
    *,
    new: Annotated[int, Field(ge=1, le=10_000)] = 30,
    term_nodes: Annotated[int, Field(ge=1, le=20)] = 8,
    final_nodes: Annotated[int, Field(ge=3, le=MAX_NODES)] = MAX_NODES,
    strategy: Annotated[Part, TUNINGS] = _USUAL_STRATEGY,
) -> Individual:
    """Evolve the terms of a sum: breed `new` ones, tune all the weights, and prune.

    The terms are the population, and their tuned weights select them, much as in evolutionary
    feature synthesis (Arnaldo, O'Reilly and Veeramachaneni, 2015). One game then judges all the new
    terms at once. From 40% to 85% of the run, the room shrinks from `max_nodes` to
    `final_nodes`.
    """
    if toolbox.setup.teacher:
        tree.rewrite(learn_terms(tree, toolbox, new, term_nodes, _room(toolbox, final_nodes)))
        return tree
    language, own = toolbox.language, features_of(tree, toolbox.language)
    fresh = list(islice(novel(bred_features(own, toolbox, term_nodes, _TRIES * new), own), new))
    # New terms start without a say. Only a tree that sways no move needs one to begin with.
    terms = [kept] if (kept := pruned(tree, language, MAX_NODES)) else []
    for feature in fresh:
        terms.append(weighted(language, feature.nodes, 0 if terms else 1))
    crowd = Individual(sum_of(terms, language) or tree, tree.space)
    tuned = checked_tree(strategy(crowd, toolbox), tree.space, f"what {strategy.name} returned")
    spares = list(bred_features([*own, *fresh], toolbox, term_nodes, _SPARES * new))
    tree.rewrite(pruned(tuned, language, _room(toolbox, final_nodes), spares))
    return tree


def _room(toolbox: TreeToolbox, final_nodes: int) -> int:
    settings, arena = toolbox.setup, toolbox.arena
    # A budget drops the generation that overruns it, so any that may be the last must fit.
    tunings = _earlier_tunings(toolbox) + 1
    is_late = arena.games_played * (1 + 2 / tunings) > (settings.game_budget or math.inf)
    ends = settings.max_nodes, min(final_nodes, settings.max_nodes)
    return int(np.interp(1 if is_late else _progress(toolbox, 1), _SHRINKING, ends))
