"""How often the analysis is wrong, on made-up trials whose true effect is known.

python -m benchmarks.calibration [STUDIES [fixed | sequential]]
"""

import sys

import numpy as np

from benchmarks import stopping
from benchmarks.timing import print_table
from experiments.analysis.difference import difference, holm, p_equivalent
from experiments.analysis.estimates import ALPHA, mean_interval, rate_interval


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


def wide(rng, size):
    return rng.normal(0, 3, size=size)


def failing(draw, below):
    """A method that raises an error on its bad runs."""

    def results(rng, size):
        values = draw(rng, size)
        return np.where(values < below, np.nan, values)

    return results


def moved(draw, by):
    return lambda rng, size: draw(rng, size) + by


def success(rate, worth=1):
    return lambda rng, size: worth * (rng.random(size=size) < rate)


# The setups' results, the baseline's, the pairs, and the comparisons. The pairs share nothing.
CASES = {
    "normal, 20 pairs": (normal, normal, 20, 1),
    "normal, 100 pairs": (normal, normal, 100, 1),
    "normal, 20 pairs, 5 comparisons": (normal, normal, 20, 5),
    "both skewed, 20 pairs": (skewed, skewed, 20, 1),
    "tied counts, 20 pairs": (counts, counts, 20, 1),
    "unlike shapes, 20 pairs": (skewed, narrow, 20, 1),
    "unlike shapes, 100 pairs": (skewed, narrow, 100, 1),
    "one fails on its worst 30% of runs, 20 pairs": (failing(normal, -0.524), normal, 20, 1),
    "one fails on its worst 30% of runs, 100 pairs": (failing(normal, -0.524), normal, 100, 1),
    "one varies more and fails on its worst 5%, 20 pairs": (failing(wide, -4.935), normal, 20, 1),
    "a true difference of 1 deviation, 20 pairs": (shifted, normal, 20, 1),
}

# The setup's results, the baseline's, the trials, and the margin.
NOT_EQUIVALENT = {
    "success rates 1.00 and 0.95": (success(1), success(0.95), 20, 0.02),
    "the same in percent": (success(1, 100), success(0.95, 100), 20, 2),
    "success rates 1.00 and 0.98": (success(1), success(0.98), 150, 0.02),
    "success rates 0.99 and 0.94": (success(0.99), success(0.94), 200, 0.05),
    "success rates 0.6 and 0.5": (success(0.6), success(0.5), 400, 0.1),
    "tied counts, 1 apart": (moved(counts, 1), counts, 20, 1),
    "normal, 1 apart": (shifted, normal, 20, 1),
    "both skewed, 1 apart": (moved(skewed, 1), skewed, 20, 1),
    "normal, 1 apart, and the worse fails below 0": (shifted, failing(normal, 0), 40, 1),
}
EQUIVALENT = {
    "equal success rates of 0.99": (success(0.99), success(0.99), 200, 0.05),
    "equal and normal": (normal, normal, 20, 1),
}


# The setups' results, the baseline's, the five true differences, the margin, and the most trials.
NONE = (0,) * 5
SEQUENTIAL_NULLS = {
    "normal": (normal, normal, NONE, 0.1, 200),
    "normal, at most 60 trials": (normal, normal, NONE, 0.1, 60),
    "normal, and four of the five really differ": (normal, normal, (2, 2, 1, 1, 0), 0.1, 200),
    "both skewed": (skewed, skewed, NONE, 0.1, 200),
    "unlike shapes": (skewed, narrow, NONE, 0.1, 200),
    "unlike shapes, at most 60 trials": (skewed, narrow, NONE, 0.1, 60),
    "tied counts": (counts, counts, NONE, 0.1, 200),
}
SEQUENTIAL_MARGINS = {
    "normal, all five a margin apart": (normal, normal, (0.5,) * 5, 0.5, 200),
    "normal, one a margin apart and four equal": (normal, normal, (0.8, 0, 0, 0, 0), 0.8, 200),
    "both skewed, all five a margin apart": (skewed, skewed, (0.5,) * 5, 0.5, 200),
    "unlike shapes, all five a margin apart": (skewed, narrow, (0.5,) * 5, 0.5, 200),
}
MIXES = [(2, 1, 0.7, 0.4, 0), (1, 1, 0.5, 0.5, 0), (0.5,) * 5]


def sequential_tables(studies):
    for title, cases, count in (
        ("a false claim", SEQUENTIAL_NULLS, stopping.false_claims),
        ("a false equivalence", SEQUENTIAL_MARGINS, stopping.false_equivalences),
    ):
        rows = [(name, as_rate(count(studies, *case), studies)) for name, case in cases.items()]
        print_table(f"Sequential studies with {title}, of {studies:,}", ["results", "share"], rows)
    rows, studies = [], studies // 4
    for effects in MIXES:
        case = studies, normal, normal, effects, 0.4, 200
        power, trials, fixed = stopping.savings(*case)
        share, holds = mean_interval(trials / fixed), as_rate(stopping.covered(*case), studies)
        rows.append(
            (
                str(effects),
                f"{power:.1%}",
                f"{trials.mean():,.0f}",
                f"{fixed:,}",
                share.as_percent(),
                holds,
            )
        )
    headings = ["differences", "true verdicts", "trials", "fixed design", "share", "least coverage"]
    print_table(f"Trials of {studies:,} sequential studies, with a margin of 0.4", headings, rows)


def share_that_claims(test, studies, draw, draw_baseline, pairs, comparisons):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(studies):
        baseline, others = draw_baseline(rng, pairs), draw(rng, (comparisons, pairs))
        found = [difference(each, baseline, paired=True, test=test).p for each in others]
        claims += min(holm(found)) <= ALPHA
    return as_rate(claims, studies)


def share_called_equivalent(paired, studies, draw, draw_baseline, trials, margin):
    rng, claims = np.random.default_rng(0), 0
    for _ in range(studies):
        samples = draw(rng, trials), draw_baseline(rng, trials)
        claims += p_equivalent(*samples, margin, paired=paired) <= ALPHA
    return as_rate(claims, studies)


def as_rate(claims, studies):
    rate = rate_interval(claims, studies)
    return f"{rate.value:.1%} [{100 * rate.low:.1f}, {100 * rate.high:.1f}]"


def fixed_tables(studies):
    tests = ["mean", "rank"]
    rows = [
        (name, *(share_that_claims(test, studies, *case) for test in tests))
        for name, case in CASES.items()
    ]
    print_table(f"Studies that claim a difference, of {studies:,}", ["results", *tests], rows)
    headings = ["results", "trials", "margin", "paired", "unpaired"]
    for truth, cases in (("False", NOT_EQUIVALENT), ("True", EQUIVALENT)):
        rows = []
        for name, case in cases.items():
            rates = [share_called_equivalent(paired, studies, *case) for paired in (True, False)]
            rows.append((name, *map(str, case[2:]), *rates))
        print_table(f"{truth} equivalence, of {studies:,} studies", headings, rows)


def main(studies=4_000, only=""):
    for name, tables in {"fixed": fixed_tables, "sequential": sequential_tables}.items():
        if only in ("", name):
            tables(int(studies))


if __name__ == "__main__":
    main(*sys.argv[1:])
