"""Knuth's strategy on all 1,296 secrets of 4×6, beside a plain numpy version."""

import itertools

import numpy as np

import mastermind
from benchmarks.timing import print_rates, rates

PUBLISHED_TOTAL = 5801


def plain_numpy():
    """A table of all answers, then one walk down the strategy's tree."""
    codes = np.array(list(itertools.product(range(6), repeat=4)), np.int8)
    counts = np.stack([(codes == color).sum(axis=1, dtype=np.int8) for color in range(6)])
    exact = sum((peg[:, None] == peg).astype(np.int8) for peg in codes.T)
    common = sum(np.minimum(count[:, None], count) for count in counts)
    answers, win, offsets = 5 * exact + common, 24, 25 * np.arange(len(codes))

    def total(left):
        if len(left) <= 2:
            return 2 * len(left) - 1
        sizes = np.bincount((answers[left] + offsets).ravel(), minlength=25 * len(codes))
        sizes = sizes.reshape(-1, 25)
        given = answers[(2 * sizes.max(axis=1) - sizes[:, win]).argmin(), left]
        return len(left) + sum(
            total(left[given == each]) for each in np.unique(given[given != win])
        )

    return total(np.arange(len(codes)))


def evoplay():
    return sum(guesses * games for guesses, games in mastermind.guess_counts("knuth", 4, 6).items())


def checked(strategy, times):
    def run():
        assert all(strategy() == PUBLISHED_TOTAL for _ in range(times))
        return times

    return run


def main():
    measured = rates({"evoplay": checked(evoplay, 30), "plain numpy": checked(plain_numpy, 5)})
    print_rates("Knuth's strategy, played against all of 4×6", measured, "evoplay")


if __name__ == "__main__":
    main()
