"""Scoring many codes: against the turns of a game, and against each other."""

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import kernel, lean, lean_inlined
from evoplay.simd import Lanes, mask_bits, store
from mastermind.kernels.blocks import (
    BLOCK,
    earlier_copies,
    gap,
    lay_out,
    load_row,
    matches,
    new_block,
    tally,
)
from mastermind.kernels.codes import Codes, Rows

Numbers = NDArray[np.float64]
Sizes = NDArray[np.int32]
Weights = tuple[float, float, float]

# Sums are kept in bytes, and moved to wider numbers before they can overflow.
_TURNS_A_BYTE = 15
_CODES_A_BYTE = 255
_PAIRS_A_CALL = 100_000_000  # Python sees Ctrl-C only between calls of a kernel.


@kernel
def distances(
    codes: Codes, colors: int, guesses: Codes, answers: Codes, weights: Weights
) -> Numbers:
    """How far each code, as the secret, would be from giving these answers to these guesses.

    The weights are for the errors in exact pegs, in misplaced pegs, and in the two together.
    """
    costs, errors = np.zeros(len(codes)), np.empty((3, BLOCK), np.uint8)
    block, copies = new_block(codes.shape[1], colors), earlier_copies(guesses)
    for start in range(0, len(codes), BLOCK):
        lanes = lay_out(block, codes, start)
        for first in range(0, len(guesses), _TURNS_A_BYTE):
            in_exact = in_misplaced = in_common = load_row(block, 0) & 0
            for turn in range(first, min(first + _TURNS_A_BYTE, len(guesses))):
                exact, common = matches(block, guesses, copies, turn)
                in_exact += gap(exact, answers[turn, 0])
                in_misplaced += gap(common - exact, answers[turn, 1])
                in_common += gap(common, answers[turn, 0] + answers[turn, 1])
            store(errors, 0, in_exact)
            store(errors, BLOCK, in_misplaced)
            store(errors, 2 * BLOCK, in_common)
            for lane in range(np.uint64(lanes)):
                costs[np.uint64(start) + lane] += _weighed(errors, lane, weights)
    return costs


@kernel
def distances_by_turn(
    codes: Codes, colors: int, guesses: Codes, answers: Codes, weights: Weights
) -> Numbers:
    """The terms of `distances`, with a row for each guess and a column for each code."""
    costs, errors = np.empty((len(guesses), len(codes))), np.empty((3, BLOCK), np.uint8)
    block, copies = new_block(codes.shape[1], colors), earlier_copies(guesses)
    for start in range(0, len(codes), BLOCK):
        lanes = lay_out(block, codes, start)
        for turn in range(len(guesses)):
            exact, common = matches(block, guesses, copies, turn)
            store(errors, 0, gap(exact, answers[turn, 0]))
            store(errors, BLOCK, gap(common - exact, answers[turn, 1]))
            store(errors, 2 * BLOCK, gap(common, answers[turn, 0] + answers[turn, 1]))
            for lane in range(np.uint64(lanes)):
                costs[turn, np.uint64(start) + lane] = _weighed(errors, lane, weights)
    return costs


@lean
def forgive(costs: Numbers, codes: Codes, guesses: Codes, answers: Codes, lies: int) -> None:
    """Clear each code's largest `distances_by_turn`, as the answers that may have been lies."""
    for row in range(len(codes)):
        for _ in range(lies):
            worst, largest = -1, 0.0
            for turn in range(len(guesses)):
                if costs[turn, row] > largest and _may_lie(codes, row, guesses, answers, turn):
                    worst, largest = turn, costs[turn, row]
            if worst >= 0:
                costs[worst, row] = 0


@lean_inlined
def _may_lie(codes: Codes, row: int, guesses: Codes, answers: Codes, turn: int) -> bool:
    """A win is never denied, and never made up."""
    differs = False
    for peg in range(codes.shape[1]):
        differs |= codes[row, peg] != guesses[turn, peg]
    return bool(differs and answers[turn, 0] < codes.shape[1])


@lean_inlined
def _weighed(errors: Codes, lane: int, weights: Weights) -> float:
    exact, misplaced, common = errors[0, lane], errors[1, lane], errors[2, lane]
    return weights[0] * exact + weights[1] * misplaced + weights[2] * common  # type: ignore[no-any-return]


@lean_inlined
def _answer_number(exact: Lanes, common: Lanes) -> Lanes:
    """common * (common + 1) / 2 + exact, in an order that fits a byte. The win comes last."""
    return (common | 1) * ((common + 1) >> 1) + exact


def part_sizes(guesses: Codes, secrets: Codes, colors: int) -> Sizes:
    """How many of the secrets give each answer (a row; the last is the win) to each guess."""
    step = BLOCK * max(1, _PAIRS_A_CALL // BLOCK // max(1, len(secrets)))
    if len(guesses) <= step:
        return count_parts(guesses, secrets, colors)
    starts = range(0, len(guesses), step)
    return np.hstack([count_parts(guesses[at : at + step], secrets, colors) for at in starts])


@kernel
def count_parts(guesses: Codes, secrets: Codes, colors: int) -> Sizes:
    pegs = guesses.shape[1]
    sizes = np.zeros(((pegs + 1) * (pegs + 2) // 2, len(guesses)), np.int32)
    block, copies = new_block(pegs, colors), earlier_copies(secrets)
    numbers, counts = np.empty((_CODES_A_BYTE, BLOCK), np.uint8), np.empty(BLOCK, np.uint8)
    for start in range(0, len(guesses), BLOCK):
        lanes = lay_out(block, guesses, start)
        for first in range(0, len(secrets), _CODES_A_BYTE):
            rows = min(_CODES_A_BYTE, len(secrets) - first)
            for row in range(rows):
                exact, common = matches(block, secrets, copies, first + row)
                store(numbers, row * BLOCK, _answer_number(exact, common))
            # One pass for each answer can use vectors, unlike `sizes[number] += 1` for each pair.
            counted = load_row(block, 0) & 0
            for number in range(len(sizes)):
                count = counted & 0
                for row in range(rows):
                    count = tally(count, load_row(numbers, row * BLOCK) == number)
                if mask_bits(count != 0):
                    store(counts, 0, count)
                    for lane in range(np.uint64(lanes)):
                        sizes[number, np.uint64(start) + lane] += counts[lane]
                    counted += count
                    if not mask_bits(counted != rows):
                        break
    return sizes


@kernel
def split(guess: Codes, secrets: Codes, colors: int) -> tuple[Codes, Rows]:
    """The secrets in the order of their answers to `guess[0]`, and where each part ends."""
    pegs = secrets.shape[1]
    block, copies = new_block(pegs, colors), earlier_copies(guess)
    numbers = np.empty(len(secrets) + BLOCK, np.uint8)
    for start in range(0, len(secrets), BLOCK):
        lay_out(block, secrets, start)
        exact, common = matches(block, guess, copies, 0)
        store(numbers, start, _answer_number(exact, common))
    places = np.zeros((pegs + 1) * (pegs + 2) // 2 + 1, np.int64)
    for row in range(len(secrets)):
        places[numbers[row] + 1] += 1
    for number in range(1, len(places)):
        places[number] += places[number - 1]
    ordered = np.empty_like(secrets)
    for row in range(len(secrets)):
        for peg in range(pegs):
            ordered[places[numbers[row]], peg] = secrets[row, peg]
        places[numbers[row]] += 1
    return ordered, places[:-1]
