"""How often the analysis is wrong, on made-up trials whose true effect is known.

python -m benchmarks.calibration [STUDIES]
"""

import sys

import numpy as np

from benchmarks.timing import print_table
from experiments.analysis.difference import difference, holm
from experiments.analysis.estimates import ALPHA, rate_interval


def normal(rng, size):
    return rng.normal(size=size)


def skewed(rng, size):
    return rng.exponential(size=size)


def counts(rng, size):
    return rng.binomial(4, 0.5, size=size)


def narrow(rng, size):
    return rng.normal(1, 0.3, size=size)


def shifted(rng, size):
    return rng.normal(1, size=size)


# The setups' results, the baseline's, the pairs, and the comparisons. The pairs share nothing.
CASES = {
    "normal, 20 pairs": (normal, normal, 20, 1),
    "normal, 100 pairs": (normal, normal, 100, 1),
    "normal, 20 pairs, 5 comparisons": (normal, normal, 20, 5),
    "both skewed, 20 pairs": (skewed, skewed, 20, 1),
    "tied counts, 20 pairs": (counts, counts, 20, 1),
    "unlike shapes, 20 pairs": (skewed, narrow, 20, 1),
    "unlike shapes, 100 pairs": (skewed, narrow, 100, 1),
    "a true difference of 1 deviation, 20 pairs": (shifted, normal, 20, 1),
}


def share_that_claims(test, studies, draw, draw_baseline, pairs, comparisons):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(studies):
        baseline, others = draw_baseline(rng, pairs), draw(rng, (comparisons, pairs))
        found = [difference(each, baseline, paired=True, test=test).p for each in others]
        claims += min(holm(found)) <= ALPHA
    rate = rate_interval(claims, studies)
    return f"{rate.value:.1%} [{100 * rate.low:.1f}, {100 * rate.high:.1f}]"


def main(studies=4_000):
    tests = ["mean", "rank"]
    rows = [
        (name, *(share_that_claims(test, studies, *case) for test in tests))
        for name, case in CASES.items()
    ]
    print_table(f"Studies that claim a difference, of {studies:,}", ["results", *tests], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
