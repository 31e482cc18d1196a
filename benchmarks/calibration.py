"""How often the analysis is wrong, on made-up trials whose true effect is known.

python -m benchmarks.calibration
"""

import numpy as np

from benchmarks.timing import print_table
from experiments.analysis.difference import difference, holm
from experiments.analysis.estimates import ALPHA, rate_interval

STUDIES, TRIALS = 4_000, 20

# Each has a standard deviation of 1. The pairs share nothing: the paired test's worst case.
SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.exponential(size=size),
    "whole numbers, with ties": lambda rng, size: rng.binomial(4, 0.5, size=size),
}


def share_that_claims(draw, comparisons, effect):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(STUDIES):
        baseline, *others = draw(rng, (1 + comparisons, TRIALS))
        found = [difference(each + effect, baseline, paired=True).p for each in others]
        claims += min(holm(found)) <= ALPHA
    rate = rate_interval(claims, STUDIES)
    return f"{rate.value:.1%} [{100 * rate.low:.1f}, {100 * rate.high:.1f}]"


def main():
    cases = {"no effect, 1 comparison": (1, 0), "no effect, 5": (5, 0), "1 deviation, 1": (1, 1)}
    rows = [
        (shape, *(share_that_claims(draw, *case) for case in cases.values()))
        for shape, draw in SHAPES.items()
    ]
    title = f"Studies that claim an effect, of {STUDIES:,} with {TRIALS} paired trials"
    print_table(title, ["results", *cases], rows)


if __name__ == "__main__":
    main()
