"""Parent selection for both games.

Each method is written as an array form, from costs (lower is better) to `k` indices. `_selection`
gives it DEAP's signature; it then takes minimised or maximised fitness, and changes no individual.
Equal costs have equal chances, and the chosen come in random order, so neighbours can be mated.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from evoplay.adapter import Operator, with_array_form
from evoplay.costs import Cases, Costs, cases_of, costs_of, objectives_of
from evoplay.errors import EvoplayError, OperatorError
from evoplay.jit import kernel, lean_inlined
from evoplay.lexicase import choose_by_cases
from evoplay.pareto import crowded_places
from evoplay.registry import Part, Registry, named_after
from evoplay.rng import State, below, new_state, uniform
from evoplay.seeding import draw_seed
from evoplay.traits import declare

SELECTIONS = Registry("selection")
"""A selection takes `(individuals, k)` and returns `k` of them. Both games have the same."""

Indices = NDArray[np.int64]

Share = Annotated[float, Field(gt=0, le=1)]
Pressure = Annotated[float, Field(ge=1, le=2)]
MAX_TOURNAMENT = 10_000
TournamentSize = Annotated[int, Field(ge=1, le=MAX_TOURNAMENT)]


def _selection(read: Callable[[Sequence[Any]], Costs]) -> Callable[[Any], Callable[..., Any]]:
    """A decorator for `form(costs, k, state, *, options)`. `read` gives individuals' costs."""

    def make(form: Callable[..., Indices]) -> Callable[..., Any]:
        def select(individuals: Sequence[Any], k: int, **options: Any) -> list[Any]:
            if k <= 0:
                return []
            if not individuals:
                raise OperatorError("cannot select from an empty population")
            # A loop that has a generator of its own hands it over with the individuals.
            costs, state = read(individuals), getattr(individuals[0], "generator", None)
            state = new_state(draw_seed()) if state is None else state
            chosen = form(costs, k, state, **(select.__kwdefaults__ or {}) | options)
            return [individuals[i] for i in chosen.tolist()]

        return with_array_form(form)(named_after(form, select))

    return make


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


@SELECTIONS.register("tournament")
@declare(objectives="one")
@_selection(costs_of)
def tournament(costs: Costs, k: int, state: State, *, size: TournamentSize = 3) -> Indices:
    """The best of `size` individuals, drawn with replacement."""
    step = 100_000_000 // size  # Python sees Ctrl-C only between kernels.
    if k <= step:
        return _tournaments(costs, k, state, size)
    counts = [min(step, k - done) for done in range(0, k, step)]
    return np.concatenate([_tournaments(costs, count, state, size) for count in counts])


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


@SELECTIONS.register("roulette")
@declare(objectives="one")
@_selection(costs_of)
@kernel
def roulette(costs: Costs, k: int, state: State) -> Indices:
    """The chance of being chosen is in proportion to 1 / (1 + cost).

    If a cost is negative, all costs are first shifted so that the lowest is 0.
    """
    ends, chosen = _wheel(costs), np.empty(k, np.int64)
    for i in range(k):
        chosen[i] = _sector(ends, uniform(state))
    return chosen


@SELECTIONS.register("stochastic-universal")
@declare(objectives="one")
@_selection(costs_of)
@kernel
def stochastic_universal(costs: Costs, k: int, state: State) -> Indices:
    """The roulette wheel, spun once with evenly spaced pointers (Baker, 1987)."""
    ends, chosen, offset = _wheel(costs), np.empty(k, np.int64), uniform(state)
    for i in range(k):
        place = below(state, i + 1)  # Shuffled, or copies of one parent would mate each other.
        chosen[i] = chosen[place]
        chosen[place] = _sector(ends, (offset + i) / k)
    return chosen


@SELECTIONS.register("rank")
@declare(objectives="one")
@_selection(costs_of)
@kernel
def rank(costs: Costs, k: int, state: State, *, pressure: Pressure = 1.8) -> Indices:
    """Linear ranking: the best has `pressure` times the average chance (Baker, 1985)."""
    # A duel of two different individuals is linear ranking with pressure 2, and a uniform draw is
    # pressure 1. Mixing them gives any pressure between, without a sort.
    chosen, count = np.empty(k, np.int64), len(costs)
    for i in range(k):
        one = below(state, count)
        other = (one + 1 + below(state, count - 1)) % count
        chosen[i] = other if uniform(state) < pressure - 1 and costs[other] < costs[one] else one
    return chosen


@SELECTIONS.register("truncation")
@declare(objectives="one")
@_selection(costs_of)
@kernel
def truncation(costs: Costs, k: int, state: State, *, share: Share = 0.3) -> Indices:
    """Each of the best `share` of the individuals has the same chance.

    Those that are tied for the last places share them.
    """
    places = min(max(1, round(share * len(costs))), len(costs))
    cutoff = np.sort(costs)[places - 1]
    ahead, tied = np.flatnonzero(costs < cutoff), np.flatnonzero(costs == cutoff)
    chosen = np.empty(k, np.int64)
    for i in range(k):
        place = below(state, places)
        chosen[i] = ahead[place] if place < len(ahead) else tied[below(state, len(tied))]
    return chosen


@SELECTIONS.register("lexicase")
@declare(needs_cases=True, objectives="one")
@_selection(cases_of)
def lexicase(cases: Cases, k: int, state: State, *, share: Share = 1.0) -> Indices:
    """Take the cases in random order, and keep only those that are best on each (Spector, 2012).

    A case is one past guess in Mastermind, and one game or position in Othello. Each generation
    uses a random `share` of the cases.

    In Othello it turns `common_games` on, and `tree.cases` has a tree's cost in each case, with any
    penalty spread evenly. Use a dozen games or more. The gauntlet, racing and a fitness that gives
    only a total are refused, since they give no cost for each case.
    """
    return choose_by_cases(cases, k, state, share, tolerant=False)


@SELECTIONS.register("epsilon-lexicase")
@declare(needs_cases=True, objectives="one")
@_selection(cases_of)
def epsilon_lexicase(cases: Cases, k: int, state: State, *, share: Share = 1.0) -> Indices:
    """Lexicase that also keeps those near the best on a case (La Cava and others, 2016).

    Near means within the median absolute deviation of that case over the whole population. Each
    generation uses a random `share` of the cases.
    """
    return choose_by_cases(cases, k, state, share, tolerant=True)


def _nsga2_survivors(objectives: Cases, k: int) -> Indices:
    """Whole fronts while they fit, and then the least crowded. A tie goes to the earlier."""
    return np.argsort(crowded_places(objectives), kind="stable")[:k]


@SELECTIONS.register("nsga2")
@declare(objectives="several", survival=_nsga2_survivors)
@_selection(objectives_of)
def nsga2(objectives: Cases, k: int, state: State) -> Indices:
    """NSGA-II: parents and children compete to survive, by front and then by crowding (Deb, 2002).

    Parents come from tournaments of two, on the same order. It needs several `objectives`, so
    Mastermind refuses it. Games are noisy, so the parents play again, and a generation costs twice
    as many games.
    """
    return _tournaments(crowded_places(objectives), k, state, 2)


def usable_selection(selection: Part, *, maximised: bool = False) -> Part:
    """A validator for the setting `selection`, where there is one objective."""
    operator = Operator(selection.bound(), "the selection")
    if problem := operator.why_it_cannot_select(maximised=maximised):
        raise EvoplayError(problem)
    return selection
