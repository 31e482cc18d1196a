"""The kernels of lexicase selection (Spector, 2012; with tolerances, La Cava and others, 2016).

Costs that are small whole numbers tie all the time, so many candidates survive each case. For
those the candidates are a set of bits, and a case filters hundreds at once. For any other costs
they are a list. Both ways give the same chances.
"""

import numpy as np
from numpy.typing import NDArray

from evoplay.costs import Cases, Costs
from evoplay.jit import kernel, lean, lean_inlined
from evoplay.rng import State, below
from evoplay.simd import Lanes, bit_count, loader, mask_bits, nth_bit, store, trailing_zeros

Indices = NDArray[np.int64]
Bits = NDArray[np.uint64]

_PAIRS_A_CALL = 30_000_000  # Choices × individuals. Python sees Ctrl-C only between kernels.
_MOST_LEVELS = 64
_WORDS = 4  # Of a set of bits, in one vector.
_load = loader(_WORDS)


def choose_by_cases(cases: Cases, k: int, state: State, share: float, tolerant: bool) -> Indices:
    """Lexicase on a random `share` of the cases; epsilon-lexicase if `tolerant`."""
    if not cases.shape[1]:  # Nothing tells the individuals apart.
        cases = np.zeros((len(cases), 1))
    by_case, chosen = np.ascontiguousarray(cases.T, np.float64), np.empty(k, np.int64)
    if share < 1:
        by_case = _some_rows(by_case, max(1, round(share * len(by_case))), state)
    step = max(1, _PAIRS_A_CALL // len(cases))
    for start in range(0, k, step):
        if not _choose_by_bits(by_case, tolerant, state, chosen[start : start + step]):
            _choose_by_lists(by_case, tolerant, state, chosen[start : start + step])
    return chosen


@kernel
def _some_rows(by_case: Cases, count: int, state: State) -> Cases:
    order, rows = np.arange(len(by_case)), np.empty((count, by_case.shape[1]))
    for place in range(count):
        case = _next_case(order, place, state)
        for each in range(by_case.shape[1]):
            rows[place, each] = by_case[case, each]
    return rows


@lean_inlined
def _next_case(order: Indices, place: int, state: State) -> int:
    """One step of a shuffle, so that the cases are shuffled only as far as they are needed."""
    here = np.uint64(place)
    other = np.uint64(place + below(state, len(order) - place))
    order[here], order[other] = order[other], order[here]
    return order[here]  # type: ignore[no-any-return]


@kernel
def _choose_by_bits(by_case: Cases, tolerant: bool, state: State, chosen: Indices) -> bool:
    """Fill `chosen`, or return False if the costs are not small whole numbers."""
    count, size = by_case.shape
    levels = np.empty((count, size), np.uint8)
    height = _find_levels(by_case, levels)
    if not height:
        return False
    words = -(-size // (64 * _WORDS)) * _WORDS
    within = np.zeros((count, 2 * height, words), np.uint64)
    _gather_levels(levels, within)
    tolerances = np.zeros(count, np.int64)
    for case in range(count if tolerant else 0):
        tolerances[case] = _median_deviation(within[case], size)
    _filter_bits(within, tolerances, np.arange(count), np.empty(words, np.uint64), state, chosen)
    return True


@lean
def _find_levels(by_case: Cases, levels: NDArray[np.uint8]) -> int:
    """Each cost above its case's least. Returns how many levels there are, or 0 if they misfit."""
    highest = 0
    for case in range(len(by_case)):
        least, fits = np.int64(by_case[case, 0]), True
        for each in range(np.uint64(by_case.shape[1])):
            least = min(least, np.int64(by_case[case, each]))
        for each in range(np.uint64(by_case.shape[1])):
            levels[case, each] = level = (np.int64(by_case[case, each]) - least) % _MOST_LEVELS
            fits &= by_case[case, each] == least + level
            highest = max(highest, int(level))
        if not fits:
            return 0
    return highest + 1


@lean
def _gather_levels(levels: NDArray[np.uint8], within: Bits) -> None:
    """For each case and level, the set of those at that level or below."""
    for each in range(np.uint64(levels.shape[1])):
        word, bit = each >> np.uint64(6), np.uint64(1) << (each & np.uint64(63))
        for case in range(np.uint64(len(levels))):
            within[case, levels[case, each], word] |= bit
    words = within.shape[2]
    for case in range(len(within)):
        for at in range(case * within[0].size + words, (case + 1) * within[0].size, _WORDS):
            store(within, at, _load(within, at) | _load(within, at - words))


@kernel
def _median_deviation(within: Bits, size: int) -> int:
    """A case's median absolute deviation, rounded down. Doubled, all its parts are whole."""
    counts, before = np.zeros(len(within), np.int64), 0
    for level in range(len(within) // 2):
        counts[level] = _members(within[level]) - before
        before += counts[level]
    middle, deviations = _twice_the_median(counts, size), np.zeros(len(within), np.int64)
    for level in range(len(within) // 2):
        deviations[abs(2 * level - middle)] += counts[level]
    return _twice_the_median(deviations, size) // 4


@lean_inlined
def _twice_the_median(counts: Indices, size: int) -> int:
    """Of `size` values, of which `counts[value]` are each value."""
    total = seen = 0
    for count in counts:
        seen += count
        total += (seen <= (size - 1) // 2) + (seen <= size // 2)
    return total


@lean_inlined
def _members(bits: Bits) -> int:
    total = 0
    for word in bits:
        total += np.int64(bit_count(word))  # type: ignore[assignment]
    return total


@lean
def _filter_bits(
    within: Bits, tolerances: Indices, order: Indices, pool: Bits, state: State, chosen: Indices
) -> None:
    _, height, words = within.shape
    for i in range(len(chosen)):
        # The first vector, which is all of a usual population, stays in a register.
        first = _load(within, (height - 1) * words)
        for at in range(_WORDS, words, _WORDS):
            store(pool, at, _load(within, (height - 1) * words + at))
        for place in range(len(order)):
            case = np.uint64(_next_case(order, place, state))
            best = np.int64(case) * height * words
            while not _meet(first, pool, within, best):
                best += words
            best += tolerances[case] * words
            first &= _load(within, best)
            for at in range(_WORDS, words, _WORDS):
                store(pool, at, _load(pool, at) & _load(within, best + at))
        store(pool, 0, first)
        chosen[i] = _nth_member(pool, below(state, _members(pool)))


@lean_inlined
def _meet(first: Lanes, pool: Bits, sets: Bits, start: int) -> bool:
    common = first & _load(sets, start)
    for at in range(_WORDS, len(pool), _WORDS):
        common |= _load(pool, at) & _load(sets, start + at)
    return bool(mask_bits(common != 0))


@lean_inlined
def _nth_member(bits: Bits, skipped: int) -> int:
    word = before = seen = 0
    for each in bits:  # Without a branch, which would be mispredicted.
        seen += np.int64(bit_count(each))  # type: ignore[assignment]
        word += seen <= skipped
        before = seen if seen <= skipped else before
    member = nth_bit(bits[word], np.uint64(skipped - before))
    return 64 * word + np.int64(trailing_zeros(member))  # type: ignore[return-value]


def _choose_by_lists(by_case: Cases, tolerant: bool, state: State, chosen: Indices) -> None:
    count, size = by_case.shape
    tolerances = np.zeros(count)
    if tolerant:
        deviations = np.abs(by_case - np.median(by_case, axis=1, keepdims=True))
        tolerances = np.median(deviations, axis=1)
    # Who survives each case when it comes first. That is most of the work, and never changes.
    survives = by_case <= by_case.min(axis=1, keepdims=True) + tolerances[:, np.newaxis]
    firsts, ends = np.flatnonzero(survives) % size, np.cumsum([0, *survives.sum(axis=1)])
    scratch = np.arange(count), np.empty(size, np.int64)
    _filter(by_case, tolerances, firsts, ends, *scratch, state, chosen)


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
        for place in range(len(order)):
            case = _next_case(order, place, state)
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
