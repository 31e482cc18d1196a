"""An exact search for the codes that fit, where answers give only the exact pegs.

It takes the turn that has the fewest ways left to get its exact pegs, and supposes that one of its
pegs is right. Once that is explored, the peg is wrong. A *level* holds the guesses by column, as a
block does, with the pegs that cannot be right struck out. Its last row is what each turn still
needs. Turns beyond a vector's 64 are left to the caller.
"""

import math

import numpy as np

from evoplay.jit import kernel, lean_inlined
from evoplay.simd import Lanes, mask_bits, signed, store, trailing_zeros, where
from mastermind.kernels.blocks import BLOCK, load_row, tally
from mastermind.kernels.codes import Codes, Rows

_STRUCK = np.uint8(255)
_PLACED = 1 << 62  # In place of the options of a peg that has its colour.
_STEPS_A_CHOICE = 10  # So that a step takes about as long as in the other search.
_WAYS = np.array([[math.comb(pegs, need) for need in range(17)] for pegs in range(17)])


@kernel
def place_within(
    guesses: Codes, answers: Codes, colors: int, repeats: bool, limit: int, budget: Rows
) -> tuple[Codes, bool, int]:
    """`budget[0]` is the most steps. Another thread may lower it, to end the search."""
    turns, pegs = min(len(guesses), BLOCK), guesses.shape[1]
    levels = np.full((pegs + 1, pegs + 1, BLOCK), _STRUCK)
    options = np.full((pegs + 1, pegs), (1 << colors) - 1)  # The colours that a peg may have.
    levels[0, pegs] = 0
    for turn in range(turns):
        levels[0, pegs, turn] = answers[turn, 0]
        for peg in range(pegs):
            levels[0, peg, turn] = guesses[turn, peg]
    _strike_turns(levels[0], options[0], load_row(levels[0], pegs * BLOCK) == 0)

    found, code = np.empty((limit + 1, pegs), np.uint8), np.empty(pegs, np.uint8)
    left = np.empty(BLOCK, np.uint8)
    depth = steps = total = 0
    while depth >= 0 and steps < budget[0] and total <= limit:
        steps += _STEPS_A_CHOICE
        peg, color = _choice(levels[depth], options[depth], left)
        if peg < 0:
            depth -= 1
            continue
        _suppose(levels, options, depth, peg, color, repeats)
        _strike(levels[depth], options[depth], peg, color)  # For when the search comes back.
        code[peg] = color
        if depth + 1 < pegs:
            depth += 1
        elif not mask_bits(load_row(levels[pegs], pegs * BLOCK) != 0):
            for place in range(pegs):
                found[total, place] = code[place]
            total += 1
    return found[: min(total, limit)], depth < 0, steps


@lean_inlined
def _choice(level: Codes, options: Rows, left: Codes) -> tuple[int, int]:
    """The next peg and colour to suppose, or -1 at a dead end."""
    pegs = len(options)
    needs = load_row(level, pegs * BLOCK)
    count, open_peg = needs & 0, -1
    for peg in range(pegs):
        if options[peg] == 0:
            return -1, 0
        open_peg = peg if options[peg] != _PLACED else open_peg
        count = tally(count, load_row(level, peg * BLOCK) != _STRUCK)
    if mask_bits(needs > count):
        return -1, 0
    waiting = mask_bits(needs != 0)
    if not waiting:
        return open_peg, trailing_zeros(options[open_peg])
    store(left, 0, count)
    tightest, fewest = 0, 1 << 30
    while waiting:
        turn = signed(trailing_zeros(waiting))
        waiting &= waiting - np.uint64(1)
        ways = _WAYS[left[turn], level[pegs, turn]]
        if ways < fewest:
            tightest, fewest = turn, ways
    peg = 0
    while level[peg, tightest] == _STRUCK:
        peg += 1
    return peg, signed(level[peg, tightest])


@lean_inlined
def _suppose(levels: Codes, options: Rows, depth: int, peg: int, color: int, repeats: bool) -> None:
    """Make the next level from this one, with the colour at the peg."""
    level, pegs = levels[depth + 1], options.shape[1]
    for other in range(pegs):
        store(level, other * BLOCK, load_row(levels[depth], other * BLOCK))
        options[depth + 1, other] = options[depth, other]
        if not repeats:
            _strike(level, options[depth + 1], other, color)
    is_right = load_row(levels[depth], peg * BLOCK) == color
    needs = load_row(levels[depth], pegs * BLOCK)
    store(level, pegs * BLOCK, where(is_right, needs - 1, needs))
    store(level, peg * BLOCK, needs | _STRUCK)
    options[depth + 1, peg] = _PLACED
    _strike_turns(level, options[depth + 1], is_right & (needs == 1))


@lean_inlined
def _strike_turns(level: Codes, options: Rows, satisfied: Lanes) -> None:
    """These turns have all their exact pegs, so their other pegs are wrong."""
    turns = mask_bits(satisfied)
    while turns:
        turn = trailing_zeros(turns)
        turns &= turns - np.uint64(1)
        for peg in range(len(options)):
            if level[peg, turn] != _STRUCK:
                _strike(level, options, peg, signed(level[peg, turn]))


@lean_inlined
def _strike(level: Codes, options: Rows, peg: int, color: int) -> None:
    row = load_row(level, peg * BLOCK)
    store(level, peg * BLOCK, where(row == color, _STRUCK, row))
    options[peg] &= ~(1 << color)
