"""The champion's first population, which gathers a sample of the codes that fit.

Ordinary selection would move the whole population to one optimum. Here each individual, a *walker*,
competes only with its own mutant, by the Metropolis rule.

Mutations are symmetric, so in the long run codes of equal fitness are visited equally often. The
walkers that fit are then a uniform sample.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from evoplay.costs import Costs
from evoplay.jit import lean
from evoplay.rng import State, uniform
from mastermind.evolution.fitness import FITNESSES
from mastermind.evolution.mutation import MUTATIONS
from mastermind.evolution.population import Population
from mastermind.evolution.toolbox import PlayerToolbox, evolve, first_codes, new_toolbox
from mastermind.history import History
from mastermind.kernels.codes import Codes
from mastermind.rules import Rules

WALKERS = 512
_THINNING = 8  # The generations between two samples, so that these differ.
_MOST_SAMPLES = 1000
_BURN_IN = 0.3  # The share of the generations before the first sample.
_CHANCES = 1 / np.cumprod([1.0] + [28.0] * 15)  # The chance to accept a mutant that is n worse.

_PARTS = {
    "evaluate": FITNESSES.part("places-and-colours"),
    "mutate": MUTATIONS.part({"name": "mixture", "recolour": 0.6, "swap": 0.4, "invert": 0}),
}


class Gathered(NamedTuple):
    fitting: Codes
    """The codes that fit, as often as they were seen. There may be none."""
    walkers: Codes
    evaluations: int


def sampler_toolbox(rules: Rules) -> PlayerToolbox:
    toolbox = new_toolbox(History(rules), _PARTS)
    toolbox.register("breed", mutants, toolbox)
    toolbox.register("gather", gather, toolbox)
    return toolbox


def mutants(toolbox: PlayerToolbox, population: Population, state: State) -> Codes:
    children = population._replace(codes=population.codes.copy())
    toolbox.operator("mutate").mutate(children, np.arange(len(children.codes)), state)
    return children.codes


def gather(
    toolbox: PlayerToolbox, history: History, start: Codes, effort: int, state: State
) -> Gathered:
    """Spend about `effort` evaluations, with walkers that set out from `start` or at random."""
    start = start[:WALKERS]
    codes = np.vstack([start, first_codes(toolbox, history, WALKERS - len(start), state)])
    generations = max(1, effort // WALKERS)
    between = max(_THINNING, generations // _MOST_SAMPLES)
    populations = evolve(toolbox, codes, history, state)
    walkers, seen = next(populations), []
    for number, children in enumerate(islice(populations, generations), 1):
        _metropolis(walkers.codes, walkers.costs, children.codes, children.costs, state)
        walkers = children
        if number >= _BURN_IN * generations and (generations - number) % between == 0:
            seen.append(history.keep_fitting(walkers.codes))
    return Gathered(np.vstack(seen), walkers.codes, WALKERS * (generations + 1))


@lean
def _metropolis(parents: Codes, old: Costs, children: Codes, new: Costs, state: State) -> None:
    """Put each parent back in place of its child, unless the child is as fit, or is lucky."""
    for row in range(np.uint64(min(len(parents), len(children)))):
        loss = int(min(max(np.ceil(new[row] - old[row]), 0), len(_CHANCES) - 1))
        back = uniform(state) >= _CHANCES[loss]
        new[row] += back * (old[row] - new[row])
        for peg in range(np.uint64(parents.shape[1])):
            children[row, peg] ^= (children[row, peg] ^ parents[row, peg]) * back
