"""The default `evaluate` and `evaluate_population`, and the ways to share out the games."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from deap.base import Toolbox
from pydantic import Field

from evoplay.array_forms import array_form, with_array_form
from evoplay.costs import Costs, checked_costs
from evoplay.registry import Registry
from evoplay.toolboxes import name_of
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.individual import Individual

EVALUATIONS = Registry("evaluation")


def _batch_costs(trees: Sequence[Individual], *, toolbox: Toolbox) -> Costs:
    setup, arena = toolbox.setup, toolbox.arena
    costs = checked_costs(setup.fitness(trees, arena), len(trees), f"the fitness {setup.fitness}")
    # On the scale of the usual number of games, however many were played.
    costs *= setup.games / arena.games
    for penalty in setup.penalty:
        amounts = [penalty(tree) for tree in trees]
        costs += checked_costs(amounts, len(trees), f"the penalty {penalty}")
    return costs


@with_array_form(_batch_costs)
def evaluate(individual: Individual, *, toolbox: Toolbox) -> tuple[float]:
    """One tree's fitness, as DEAP's own loops ask for it."""
    tree = checked_tree(individual, toolbox.space, "the tree to evaluate")
    return (float(_batch_costs([tree], toolbox=toolbox)[0]),)


def costs_of(trees: Sequence[Individual], toolbox: Toolbox) -> Costs:
    """What the registered `evaluate` gives for each tree: in one batch, if it is ours."""
    if batch := array_form(toolbox.evaluate):
        return batch(trees)  # type: ignore[no-any-return]
    values = list(toolbox.map(toolbox.evaluate, trees))
    return checked_costs(values, len(trees), f"evaluate ({name_of(toolbox.evaluate)})")


def evaluate_population(trees: Sequence[Individual], *, toolbox: Toolbox) -> None:
    """Give every tree a fresh fitness, so that no lucky score lasts."""
    if trees:
        evaluation = toolbox.setup.evaluation
        assign_costs(trees, evaluation(trees, toolbox), f"the evaluation {evaluation}")


def assign_costs(trees: Sequence[Individual], costs: object, source: str) -> None:
    for tree, cost in zip(trees, checked_costs(costs, len(trees), source).tolist(), strict=True):
        tree.cost = cost


@EVALUATIONS.register("equal")
def equal_shares(trees: Sequence[Individual], toolbox: Toolbox) -> Costs:
    """Every tree plays the same number of games."""
    return costs_of(trees, toolbox)


@EVALUATIONS.register("racing")
def racing(
    trees: Sequence[Individual],
    toolbox: Toolbox,
    *,
    rounds: Annotated[int, Field(ge=1, le=10)] = 2,
    keep: Annotated[float, Field(gt=0, lt=1)] = 0.25,
) -> Costs:
    """More games for the contenders: each round, the best `keep` play twice as many as before."""
    arena = toolbox.arena
    costs, contenders = costs_of(trees, toolbox), np.arange(len(trees))
    games = played = arena.games
    for _ in range(rounds):
        ranked = contenders[np.argsort(costs[contenders], kind="stable")]
        contenders, games = ranked[: math.ceil(keep * len(ranked))], 2 * games
        with arena.playing(games):
            more = costs_of([trees[i] for i in contenders.tolist()], toolbox)
        costs[contenders] = (played * costs[contenders] + games * more) / (played + games)
        played += games
    return costs
