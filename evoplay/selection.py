"""Parent selection for both games.

Each method is written once, as a kernel from costs (lower is better) to `k` indices. The registered
function has DEAP's signature, takes minimised or maximised fitness, and changes no individual.
Equal costs have equal chances, and the chosen come in random order, so neighbours can be mated.
The kernel of a method that `needs_cases` takes a row of costs for each individual.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evoplay import lexicase as kernels
from evoplay.adapter import with_array_form
from evoplay.costs import Cases, Costs, cases_of, costs_of, objectives_of
from evoplay.errors import OperatorError
from evoplay.jit import kernel, lean_inlined
from evoplay.pareto import crowded_places
from evoplay.registry import Registry
from evoplay.rng import State, below, new_state, uniform
from evoplay.seeding import draw_seed
from evoplay.traits import declare

SELECTIONS = Registry("selection")

Individual = TypeVar("Individual")
Indices = NDArray[np.int64]

Share = Annotated[float, Field(gt=0, le=1)]
MAX_TOURNAMENT = 10_000


@kernel
def _tournaments(costs: Costs, k: int, state: State, size: int) -> Indices:
    chosen = np.empty(k, np.int64)
    for i in range(k):
        best = below(state, len(costs))
        least = costs[best]
        for _ in range(size - 1):
            rival = below(state, len(costs))
            best = rival if costs[rival] < least else best
            least = min(least, costs[rival])
        chosen[i] = best
    return chosen


def _tournament(costs: Costs, k: int, state: State, size: int) -> Indices:
    step = 100_000_000 // size  # Python hears Ctrl-C only between kernels.
    if k <= step:
        return _tournaments(costs, k, state, size)
    counts = [min(step, k - done) for done in range(0, k, step)]
    return np.concatenate([_tournaments(costs, count, state, size) for count in counts])


@SELECTIONS.register("tournament")
@declare(objectives="one")
@with_array_form(_tournament)
def tournament(
    individuals: Sequence[Individual],
    k: int,
    *,
    size: Annotated[int, Field(ge=1, le=MAX_TOURNAMENT)] = 3,
) -> list[Individual]:
    """The best of `size` individuals, drawn with replacement."""
    return _select(_tournament, individuals, k, size)


@kernel
def _wheel(costs: Costs) -> Costs:
    """Where each individual's sector ends, on a wheel of sectors 1 / (1 + cost) wide."""
    shift = 0.0
    for cost in costs:
        shift = min(shift, cost)
    ends, total = np.empty(len(costs)), 0.0
    for i, cost in enumerate(costs):
        total += 1 / (1 + (cost - shift))
        ends[i] = total
    return ends


@lean_inlined
def _sector(ends: Costs, turn: float) -> int:
    """The sector under a pointer that stands at a fraction of a full turn."""
    low, count, pointer = 0, len(ends), turn * ends[-1]
    while count > 1:  # Arithmetic in place of a branch, which would be mispredicted half the time.
        half = count >> 1
        low += half & -np.int64(ends[np.uint64(low + half - 1)] <= pointer)  # type: ignore[assignment]
        count -= half
    return low


@kernel
def _roulette(costs: Costs, k: int, state: State) -> Indices:
    ends, chosen = _wheel(costs), np.empty(k, np.int64)
    for i in range(k):
        chosen[i] = _sector(ends, uniform(state))
    return chosen


@SELECTIONS.register("roulette")
@declare(objectives="one")
@with_array_form(_roulette)
def roulette(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """In proportion to 1 / (1 + cost). If a cost is negative, the lowest is first shifted to 0."""
    return _select(_roulette, individuals, k)


@kernel
def _stochastic_universal(costs: Costs, k: int, state: State) -> Indices:
    ends, chosen, offset = _wheel(costs), np.empty(k, np.int64), uniform(state)
    for i in range(k):
        place = below(state, i + 1)  # Shuffled, or copies of one parent would mate each other.
        chosen[i] = chosen[place]
        chosen[place] = _sector(ends, (offset + i) / k)
    return chosen


@SELECTIONS.register("stochastic-universal")
@declare(objectives="one")
@with_array_form(_stochastic_universal)
def stochastic_universal(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """The roulette wheel, spun once with evenly spaced pointers (Baker, 1987)."""
    return _select(_stochastic_universal, individuals, k)


@kernel
def _rank(costs: Costs, k: int, state: State, pressure: float) -> Indices:
    # A duel of two different individuals is linear ranking with pressure 2, and a uniform draw is
    # pressure 1. Mixing them gives any pressure between, without a sort.
    chosen, count = np.empty(k, np.int64), len(costs)
    for i in range(k):
        one = below(state, count)
        other = (one + 1 + below(state, count - 1)) % count
        chosen[i] = other if uniform(state) < pressure - 1 and costs[other] < costs[one] else one
    return chosen


@SELECTIONS.register("rank")
@declare(objectives="one")
@with_array_form(_rank)
def rank(
    individuals: Sequence[Individual],
    k: int,
    *,
    pressure: Annotated[float, Field(ge=1, le=2)] = 1.8,
) -> list[Individual]:
    """Linear ranking: the best has `pressure` times the average chance (Baker, 1985)."""
    return _select(_rank, individuals, k, pressure)


@kernel
def _truncation(costs: Costs, k: int, state: State, share: float) -> Indices:
    places = min(max(1, round(share * len(costs))), len(costs))
    cutoff = np.sort(costs)[places - 1]
    ahead, tied = np.flatnonzero(costs < cutoff), np.flatnonzero(costs == cutoff)
    chosen = np.empty(k, np.int64)
    for i in range(k):
        place = below(state, places)
        chosen[i] = ahead[place] if place < len(ahead) else tied[below(state, len(tied))]
    return chosen


@SELECTIONS.register("truncation")
@declare(objectives="one")
@with_array_form(_truncation)
def truncation(
    individuals: Sequence[Individual], k: int, *, share: Share = 0.3
) -> list[Individual]:
    """Uniformly among the best `share`. Those tied for the last places share them."""
    return _select(_truncation, individuals, k, share)


@SELECTIONS.register("lexicase")
@declare(needs_cases=True, objectives="one")
@with_array_form(kernels.exact_lexicase)
def lexicase(individuals: Sequence[Individual], k: int, *, share: Share = 1.0) -> list[Individual]:
    """Take the cases in random order, and keep only those that are best on each (Spector, 2012).

    Each generation uses a random `share` of the cases.
    """
    return _select(kernels.exact_lexicase, individuals, k, share, read=cases_of)


@SELECTIONS.register("epsilon-lexicase")
@declare(needs_cases=True, objectives="one")
@with_array_form(kernels.epsilon_lexicase)
def epsilon_lexicase(
    individuals: Sequence[Individual], k: int, *, share: Share = 1.0
) -> list[Individual]:
    """Lexicase that also keeps those near the best on a case (La Cava and others, 2016).

    Near means within the median absolute deviation of that case over the whole population.
    """
    return _select(kernels.epsilon_lexicase, individuals, k, share, read=cases_of)


def _nsga2_survivors(objectives: Cases, k: int) -> Indices:
    """Whole fronts while they fit, and then the least crowded. A tie goes to the earlier."""
    return np.argsort(crowded_places(objectives), kind="stable")[:k]


def _nsga2(objectives: Cases, k: int, state: State) -> Indices:
    return _tournament(crowded_places(objectives), k, state, 2)


@SELECTIONS.register("nsga2")
@declare(objectives="several", survival=_nsga2_survivors)
@with_array_form(_nsga2)
def nsga2(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """NSGA-II: parents and children compete to survive, by front and then by crowding (Deb, 2002).

    Parents come from tournaments of two, on the same order.
    """
    return _select(_nsga2, individuals, k, read=objectives_of)


def _select(
    form: Callable[..., Indices],
    individuals: Sequence[Individual],
    k: int,
    *options: float,
    read: Callable[[Sequence[Individual]], Costs] = costs_of,
) -> list[Individual]:
    if k <= 0:
        return []
    if not individuals:
        raise OperatorError("cannot select from an empty population")
    # A loop that has a generator of its own hands it over with the individuals.
    state = getattr(individuals[0], "generator", None)
    chosen = form(
        read(individuals), k, new_state(draw_seed()) if state is None else state, *options
    )
    return [individuals[i] for i in chosen.tolist()]
