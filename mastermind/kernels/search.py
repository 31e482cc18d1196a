"""An exact search for the codes that fit a history.

It chooses how many pegs have each colour, which settles exact + misplaced, and then arranges
them, which settles exact. A vector holds what each turn still needs, so a step prunes on 64 turns
at once. Turns beyond those are left to the caller.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import kernel, lean_inlined
from evoplay.simd import mask_bits, store, trailing_zeros, where
from mastermind.kernels.blocks import BLOCK, lay_out, load_row, new_block, tally
from mastermind.kernels.codes import Codes
from mastermind.kernels.placing import place_within

Counts = NDArray[np.int64]

_STEPS_WITHOUT_A_THREAD = 50_000_000


def search(
    guesses: Codes,
    answers: Codes,
    colors: int,
    repeats: bool,
    limit: int,
    steps: int,
    *,
    exact_only: bool = False,
) -> tuple[Codes, bool, int]:
    """Return up to `limit` codes, whether they are all, and how many of the `steps` it took."""
    within, budget = place_within if exact_only else search_within, np.array([steps], np.int64)
    arguments = guesses, answers, colors, repeats, limit, budget
    if steps <= _STEPS_WITHOUT_A_THREAD:
        return within(*arguments)
    with ThreadPoolExecutor(1) as helper:  # A thread inside a kernel cannot see Ctrl-C.
        try:
            return helper.submit(within, *arguments).result()
        finally:
            budget[0] = 0


@kernel
def search_within(
    guesses: Codes, answers: Codes, colors: int, repeats: bool, limit: int, budget: Counts
) -> tuple[Codes, bool, int]:
    """`budget[0]` is the most steps. Another thread may lower it, to end the search."""
    pegs = guesses.shape[1]
    block = new_block(pegs, colors)
    turns = lay_out(block, guesses, 0)
    needs = np.zeros((colors + 1, BLOCK), np.uint8)  # Common pegs, from each colour on.
    offers = np.zeros((colors + 1, BLOCK), np.uint8)  # The guess's pegs, from each colour on.
    exact = np.zeros((pegs + 1, BLOCK), np.uint8)  # Exact pegs, from each place on.
    for turn in range(turns):
        needs[0, turn], exact[0, turn] = answers[turn, 0] + answers[turn, 1], answers[turn, 0]
    for turn in range(turns, BLOCK):  # Spare lanes match nothing and need nothing.
        for row in range(len(block)):
            block[row, turn] = 255 if row < pegs else 0
    for color in range(colors - 1, -1, -1):
        offer = load_row(offers, (color + 1) * BLOCK) + load_row(block, (pegs + color) * BLOCK)
        store(offers, color * BLOCK, offer)

    found, scratch = np.empty((limit + 1, pegs), np.uint8), np.zeros((2, pegs + 1), np.int64)
    counts, chances = np.full(colors + 1, -1), np.zeros((pegs + 1, BLOCK), np.uint8)
    color = steps = total = 0
    free = pegs
    while color >= 0 and steps < budget[0] and total <= limit:
        steps += 1
        if color == colors:
            if free == 0:
                total, steps = _arrange(
                    block, counts, exact, chances, scratch, found, total, steps, budget
                )
            color -= 1
        elif counts[color] >= 0 and (free == 0 or (counts[color] == 1 and not repeats)):
            free += counts[color]
            counts[color] = -1
            color -= 1
        else:
            counts[color] += 1
            free -= counts[color] > 0
            color += _colors_can_fit(block, needs, offers, color, counts[color], free)
    return found[: min(total, limit)], color < 0, steps


@lean_inlined
def _colors_can_fit(
    block: Codes, needs: Codes, offers: Codes, color: int, count: int, free: int
) -> bool:
    pegs = len(block) - len(needs) + 1
    guessed = load_row(block, (pegs + color) * BLOCK)
    # Too many common pegs wrap round to a large need, which fails the same test as too few.
    need = load_row(needs, color * BLOCK) - where(guessed > count, count, guessed)
    store(needs, (color + 1) * BLOCK, need)
    return not mask_bits((need > free) | (need > load_row(offers, (color + 1) * BLOCK)))


@lean_inlined
def _arrange(
    block: Codes,
    counts: Counts,
    needs: Codes,
    chances: Codes,
    scratch: Counts,
    found: Codes,
    total: int,
    steps: int,
    budget: Counts,
) -> tuple[int, int]:
    """Add the fitting arrangements of these colour counts to `found`. Returns total and steps."""
    pegs, stock = found.shape[1], 0
    for color in range(len(counts) - 1):
        stock |= (counts[color] > 0) << color
    _count_chances(block, stock, chances)
    code, untried = 0, 1  # The rows of `scratch`.
    peg, scratch[untried, 0] = 0, stock
    while peg >= 0 and steps < budget[0] and total < len(found):
        steps += 1
        if scratch[untried, peg] == 0:
            peg -= 1
            if peg >= 0:
                counts[scratch[code, peg]] += 1
                stock |= 1 << scratch[code, peg]
            continue
        scratch[code, peg] = color = trailing_zeros(scratch[untried, peg])
        scratch[untried, peg] ^= 1 << color
        need = load_row(needs, peg * BLOCK)
        need = where(load_row(block, peg * BLOCK) == color, need - 1, need)
        if mask_bits(need > load_row(chances, (peg + 1) * BLOCK)):
            continue
        if peg == pegs - 1:
            for place in range(pegs):
                found[total, place] = scratch[code, place]
            total += 1
            continue
        counts[color] -= 1
        stock ^= (counts[color] == 0) << color
        peg += 1
        scratch[untried, peg] = stock
        store(needs, peg * BLOCK, need)
    return total, steps


@lean_inlined
def _count_chances(block: Codes, stock: int, chances: Codes) -> None:
    """From each place on: at how many places each turn guessed a colour that is in stock."""
    for peg in range(len(chances) - 2, -1, -1):
        count, left = load_row(chances, (peg + 1) * BLOCK), stock
        while left:
            count = tally(count, load_row(block, peg * BLOCK) == trailing_zeros(left))
            left &= left - 1
        store(chances, peg * BLOCK, count)
