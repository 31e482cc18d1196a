"""The champion's second population, which evolves the guess that splits the sample best.

Any code may be the guess, whether it fits or not. Its fitness estimates the guesses that will still
be needed, from the sizes of the parts into which its answers divide the sample.
"""

import functools
import math
from collections.abc import Generator
from itertools import islice
from typing import Any

import numpy as np

from evoplay.adapter import with_array_form
from evoplay.costs import Costs
from evoplay.jit import kernel
from evoplay.registry import Part
from evoplay.rng import State
from evoplay.selection import SELECTIONS
from mastermind.evolution.crossover import CROSSOVERS
from mastermind.evolution.mutation import MUTATIONS
from mastermind.evolution.population import Individual, Population, copy_best, unpacked
from mastermind.evolution.toolbox import (
    PlayerToolbox,
    breed_distinct,
    evolve,
    first_codes,
    new_toolbox,
)
from mastermind.history import History
from mastermind.kernels.blocks import BLOCK
from mastermind.kernels.codes import Codes
from mastermind.kernels.scoring import Sizes, part_sizes
from mastermind.players.champion.budget import POPULATION, Budget
from mastermind.players.evolving import recorded
from mastermind.players.exhaustive import codes_of
from mastermind.records import Generation, Work
from mastermind.rules import Rules

_PARTS = {
    "select": SELECTIONS.part({"name": "tournament", "size": 6}),
    "mate": CROSSOVERS.part("two-point"),
    "mutate": MUTATIONS.part({"name": "mixture", "recolour": 0.6, "swap": 0.4, "invert": 0}),
}
_MOST_ANSWERS = 24  # One guess can rarely give more codes than this a different answer each.


class SampledHistory(History):
    """A history, with a sample of the codes that fit it."""

    def __init__(self, history: History, sample: Codes) -> None:
        vars(self).update(vars(history))
        self.sample = sample


def _guesses_left(codes: Codes, sampled: SampledHistory) -> Costs:
    rules, count = sampled.rules, len(sampled.sample)
    table = _part_costs(1 << count.bit_length(), rules.pegs)
    return _mean_cost(part_sizes(codes, sampled.sample, rules.counted_colors), table, count)


@with_array_form(_guesses_left)
def guesses_left(individual: Individual) -> tuple[float]:
    """The mean number of guesses after this one, as far as the sample can tell."""
    codes, history = unpacked(individual)
    if not isinstance(history, SampledHistory):  # No sample has been gathered for it.
        history = SampledHistory(history, history.find(1000).codes)
    return (_guesses_left(codes, history).item(),)


@functools.cache
def _part_costs(length: int, pegs: int) -> Costs:
    """By a part's size: the total guesses for its codes, if a guess divides it by 2 * pegs."""
    sizes = np.arange(length)
    guesses = sizes * (1 + np.log(np.maximum(sizes, 1)) / math.log(2 * pegs))
    # Rounded in binary, so that sums are exact and every machine breaks ties the same way.
    return np.round(guesses * 4096) / 4096


@kernel
def _mean_cost(sizes: Sizes, table: Costs, count: int) -> Costs:
    costs = np.zeros(sizes.shape[1])
    for answer in range(np.uint64(len(sizes) - 1)):  # The win costs nothing more.
        for guess in range(np.uint64(len(costs))):
            costs[guess] += table[np.uint32(sizes[answer, guess])]
    for guess in range(len(costs)):
        costs[guess] /= max(count, 1)
    return costs


def splitter_toolbox(rules: Rules) -> PlayerToolbox:
    fitness = Part("guesses-left", guesses_left, {})
    toolbox = new_toolbox(History(rules), _PARTS | {"evaluate": fitness})
    toolbox.register("breed", breed_distinct, toolbox, crossover_rate=0.3, elitism=0.2)
    return toolbox


def search_guesses(
    toolbox: PlayerToolbox, sampled: SampledHistory, budget: Budget, state: State
) -> Generator[Generation | Work, Any, Population]:
    """Evolve guesses, and return the best of them with their fitness."""
    sample, window = sampled.sample[: budget.final], budget.window
    whole = SampledHistory(sampled, sample)
    codes, generations = _first_guesses(toolbox, whole, budget, state)
    # Each generation sees another window of the sample: that is quick, and avoids overfitting.
    in_windows = len(sample) > window and generations > 0
    view = SampledHistory(whole, sample[:window]) if in_windows else whole
    for record in islice(recorded(toolbox, codes, view, state), generations + 1):
        yield record
        if in_windows:
            start = (record.generation + 1) * window % (len(sample) - window)
            view.sample = sample[start : start + window]
        elif len(sample) < _MOST_ANSWERS and _is_perfect(record.population, sample):
            break
    if not in_windows:
        return record.population
    finalists = np.empty((min(BLOCK, len(record.population.codes)), codes.shape[1]), np.uint8)
    copy_best(record.population.codes, record.population.costs, finalists)
    yield Work(len(finalists))
    return next(evolve(toolbox, finalists, whole, state))


def _first_guesses(
    toolbox: PlayerToolbox, sampled: SampledHistory, budget: Budget, state: State
) -> tuple[Codes, int]:
    """Generation 0, and how many generations follow it."""
    rules, sample = sampled.rules, sampled.sample
    if not budget.uses("evolution"):
        return sample[: budget.guesses], 0
    if rules.feedback == "exact":  # Evolved guesses do no better, and a puzzle wants one that fits.
        return sample[: max(POPULATION, budget.guesses // 16)], 0
    if rules.size <= 2 * budget.guesses:
        return codes_of(rules), 0
    fitting = sample[-POPULATION:]
    codes = np.vstack([fitting, first_codes(toolbox, sampled, POPULATION - len(fitting), state)])
    return codes, budget.guesses // POPULATION


def _is_perfect(guesses: Population, sample: Codes) -> bool:
    """Whether the best guess can win, and tells all the other codes apart."""
    best = guesses.codes[[guesses.costs.argmin()]]
    sizes = part_sizes(best, sample, guesses.history.rules.counted_colors)
    return bool(sizes[-1, 0] == 1 == sizes.max())
