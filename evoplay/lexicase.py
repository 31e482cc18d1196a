"""The kernel of lexicase selection (Spector, 2012; with tolerances, La Cava and others, 2016)."""

import numpy as np
from numpy.typing import NDArray

from evoplay.costs import Cases, Costs
from evoplay.jit import lean
from evoplay.rng import State, below, next_bits

Indices = NDArray[np.int64]


def exact_lexicase(cases: Cases, k: int, state: State, share: float) -> Indices:
    by_case = _some_cases(cases, share, state)
    return _choose(by_case, np.zeros(len(by_case)), k, state)


def epsilon_lexicase(cases: Cases, k: int, state: State, share: float) -> Indices:
    by_case = _some_cases(cases, share, state)
    deviations = np.abs(by_case - np.median(by_case, axis=1, keepdims=True))
    return _choose(by_case, np.median(deviations, axis=1), k, state)


def _some_cases(cases: Cases, share: float, state: State) -> Cases:
    """A random share of the cases, and at least one, with a row for each."""
    by_case, count = np.asarray(cases, np.float64).T, max(1, round(share * cases.shape[1]))
    if count < len(by_case):
        by_case = np.random.default_rng(next_bits(state)).permutation(by_case)[:count]
    return np.array(by_case, order="C")


def _choose(by_case: Cases, tolerances: Costs, k: int, state: State) -> Indices:
    count, size = by_case.shape
    chosen = np.empty(k, np.int64)
    if not count:  # Nothing tells the individuals apart.
        by_case, tolerances = np.zeros((1, size)), np.zeros(1)
    # Who survives each case when it comes first. That is most of the work, and never changes.
    survives = by_case <= by_case.min(axis=1, keepdims=True) + tolerances[:, np.newaxis]
    firsts, ends = np.flatnonzero(survives) % size, np.cumsum([0, *survives.sum(axis=1)])
    scratch = np.arange(len(by_case)), np.empty(size, np.int64)
    _filter(by_case, tolerances, firsts, ends, *scratch, state, chosen)
    return chosen


@lean
def _filter(
    by_case: Cases,
    tolerances: Costs,
    firsts: Indices,
    ends: Indices,
    order: Indices,
    pool: Indices,
    state: State,
    chosen: Indices,
) -> None:
    for i in range(len(chosen)):
        left = 0
        for place in range(len(order)):  # The cases are shuffled only as far as they are needed.
            other = place + below(state, len(order) - place)
            order[place], order[other] = order[other], order[place]
            case = order[place]
            if place:
                left = _keep_best(by_case[case], tolerances[case], pool[:left], pool)
            else:
                left = _keep_best(by_case[case], np.inf, firsts[ends[case] : ends[case + 1]], pool)
            if left == 1:
                break
        chosen[i] = pool[below(state, left)]


@lean
def _keep_best(costs: Costs, tolerance: float, candidates: Indices, kept: Indices) -> int:
    """Write to `kept` those within the tolerance of the best candidate, and count them."""
    least, count = np.inf, 0
    for each in candidates:
        least = min(least, costs[each])
    for each in candidates:
        kept[count] = each
        count += costs[each] <= least + tolerance
    return count
