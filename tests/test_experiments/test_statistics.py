"""The estimates and tests, against SciPy, against counting, and by their rates on made-up data."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from experiments.analysis.difference import difference, holm, p_equivalent
from experiments.analysis.estimates import Estimate, mean_interval, median_interval, rate_interval
from experiments.analysis.permutation import paired_p, unpaired_p
from experiments.analysis.power import trials_needed
from experiments.wording import number

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.exponential(size=size),
    "guesses": lambda rng, size: rng.binomial(4, 0.5, size=size),  # Ties, and a deviation of 1.
    "rare": lambda rng, size: rng.random(size=size) < 0.15,
}


def bounds(estimate):
    return estimate.low, estimate.high


def test_intervals_equal_scipys():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=20), rng.normal(1, 3, size=13)
    assert bounds(mean_interval([*first, math.nan])) == pytest.approx(
        stats.ttest_1samp(first, 0).confidence_interval()
    )
    assert bounds(median_interval(first)) == pytest.approx(
        stats.quantile_test(first).confidence_interval()
    )
    assert bounds(difference(first, second, paired=False).interval()) == pytest.approx(
        stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    )
    for successes in (0, 7, 20):
        assert bounds(rate_interval(successes, 20)) == pytest.approx(
            stats.binomtest(successes, 20).proportion_ci(method="wilson")
        )


@pytest.mark.parametrize("pairs", [20, 300])
def test_the_signed_rank_test_equals_scipys_without_ties(pairs):
    first, second = np.random.default_rng(1).normal(size=(2, pairs))
    found = difference(first + 0.2, second, paired=True, test="rank")
    assert found.p == pytest.approx(stats.wilcoxon(first + 0.2, second).pvalue)


@given(st.lists(st.integers(-3, 3), max_size=9))
def test_with_ties_it_equals_counting_every_choice_of_signs(gaps):
    untied = np.array([gap for gap in gaps if gap])
    ranks = stats.rankdata(abs(untied))
    sums = [abs(np.dot(signs, ranks)) for signs in itertools.product([1, -1], repeat=len(ranks))]
    expected = np.mean(np.array(sums) >= abs(np.dot(np.sign(untied), ranks)))
    found = difference(gaps, np.zeros(len(gaps)), paired=True, test="rank")
    assert found.p == pytest.approx(expected)


COUNTS = st.lists(st.integers(0, 4), min_size=2, max_size=6)


@given(st.lists(st.integers(-4, 4), max_size=9), st.sampled_from([1, 1 / 3, 1e-7, 1e12]))
def test_the_paired_permutation_test_equals_listing_every_choice_of_signs(gaps, scale):
    sums = [abs(np.dot(signs, gaps)) for signs in itertools.product([1, -1], repeat=len(gaps))]
    expected = np.mean(np.array(sums) >= abs(sum(gaps)))
    assert paired_p(scale * np.array(gaps, float)) == pytest.approx(expected)


@given(COUNTS, COUNTS, st.sampled_from([1, 1 / 3, 1e12]))
def test_the_unpaired_one_equals_listing_every_deal(first, second, scale):
    both, size = first + second, len(first)
    distances = [
        abs(len(both) * sum(deal) - size * sum(both)) for deal in itertools.combinations(both, size)
    ]
    expected = np.mean(np.array(distances) >= distances[0])
    samples = (scale * np.array(each, float) for each in (first, second))
    assert unpaired_p(*samples) == pytest.approx(expected)


@pytest.mark.parametrize("test", ["mean", "rank"])
def test_tied_counts_get_the_exact_p(test):
    """SciPy's Mann–Whitney test and the t tests all give 0.025 here."""
    first, second = [4] * 6, [5, 5, 5, 5, 4, 4]
    assert difference(first, second, paired=False, test=test).p == pytest.approx(2 / 33)
    assert difference(first, second, paired=True, test=test).p == pytest.approx(2 / 2**4)


def test_the_t_tests_and_the_unpaired_rank_test_equal_scipys():
    first, second = np.random.default_rng(4).normal([[0.7], [0]], [[1], [2]], size=(2, 15))
    expected = {
        ("t", True): stats.ttest_rel(first, second),
        ("t", False): stats.ttest_ind(first, second, equal_var=False),
        ("rank", False): stats.mannwhitneyu(first, second, method="exact"),
    }
    for (test, paired), result in expected.items():
        assert difference(first, second, paired=paired, test=test).p == pytest.approx(result.pvalue)
    sides = [
        stats.ttest_1samp(first - second, bound, alternative=side).pvalue
        for bound, side in ((-2, "greater"), (2, "less"))
    ]
    assert difference(first, second, paired=True).mean.p_within(2) == pytest.approx(max(sides))


def test_equal_means_of_unlike_shape_are_seldom_called_different():
    rng = np.random.default_rng(5)
    studies = [(rng.exponential(size=100), rng.normal(1, 0.3, size=100)) for _ in range(600)]

    def claims(test, count):
        return np.mean(
            [difference(*each, paired=True, test=test).p <= 0.05 for each in studies[:count]]
        )

    assert claims("mean", 600) <= 0.075
    assert claims("rank", 100) > 0.2


@pytest.mark.parametrize(
    ("effect", "paired", "trials"),
    [(0.5, True, 34), (0.2, True, 199), (0.5, False, 64), (0.8, False, 26)],
)
def test_trials_needed_equal_the_textbook_sample_sizes(effect, paired, trials):
    assert trials_needed(effect, paired=paired) == trials


def test_effect_sizes_on_a_worked_example():
    assert difference([3, 2, 5, 1], [1, 2, 4, 2], paired=True).superiority.value == 2.5 / 4
    assert difference([3, 2], [1, 2, 4], paired=False).superiority.value == 3.5 / 6


def test_holm_equals_statsmodels():
    p_values = np.random.default_rng(6).random(30).round(2) ** 3  # With ties.
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_holm_on_a_worked_example():
    assert list(holm([0.01, 0.04, 0.03, 0.005, 0.9])) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )


@pytest.mark.parametrize("paired", [True, False])
def test_constant_and_tiny_samples_give_no_nonsense(paired):
    same = difference([5] * 20, [5] * 20, paired=paired)
    assert (same.p, same.interval(), same.superiority.value) == (1, Estimate(0, 0, 0), 0.5)
    assert difference([], [], paired=paired).p == difference([1], [2], paired=paired).p == 1
    assert median_interval([5] * 20) == mean_interval([5] * 20) == Estimate(5, 5, 5)
    assert math.isnan(median_interval([1, 2, 3, 4, 5]).low)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("paired", "studies"), [(True, 200), (False, 40)])
def test_with_no_effect_at_most_about_5_percent_of_studies_claim_one(shape, paired, studies):
    rng, claims = np.random.default_rng(2), 0
    for _ in range(studies):
        baseline, *others = SHAPES[shape](rng, (4, 20))
        claims += (
            min(holm([difference(each, baseline, paired=paired).p for each in others])) <= 0.05
        )
    assert claims / studies <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / studies)


@pytest.mark.parametrize("shape", ["normal", "skewed", "guesses"])
@pytest.mark.parametrize("paired", [True, False])
def test_one_standard_deviation_is_found_80_percent_of_the_time_with_20_trials(shape, paired):
    """The pairs share nothing here, which is the paired test's worst case."""
    samples = SHAPES[shape](np.random.default_rng(3), (400 if paired else 100, 2, 20))
    found = [difference(first + 1, second, paired=paired) for first, second in samples]
    assert np.mean([each.p <= 0.05 and each.direction > 0 for each in found]) >= 0.8
    assert np.mean([each.interval().low <= 1 <= each.interval().high for each in found]) >= 0.93


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (Estimate(9.4321, 9.1234, 9.7456), "9.43 [9.12, 9.75]"),
        (Estimate(12345.6, 12000.1, 12690.9), "12,346 [12,000, 12,691]"),
        (Estimate(10, 9, 11), "10 [9, 11]"),
        (Estimate(-0.001, -1.2, 1.2), "0.0 [-1.2, 1.2]"),
        (Estimate(), "–"),
        (Estimate(0.82, 0.55, 1.08).within(0, 1), "0.82 [0.55, 1.00]"),
        (Estimate(2e-8, 1.234e-8, 3e-8), "2.00e-08 [1.23e-08, 3.00e-08]"),
        (number(-4.567e-9), "-4.57e-09"),
        (number(0.000123456), "0.000123"),
        (number(1234567.8), "1,234,568"),
        (rate_interval(9999, 10000).as_percent(), "99.99% [99.9, 99.998]"),
    ],
)
def test_figures_show_the_digits_that_mean_something(shown, text):
    assert str(shown) == text


def test_one_huge_gap_does_not_round_the_others_away():
    first = np.random.default_rng(6).random(30)
    second = first + np.linspace(0.01, 0.3, 30)
    second[7] = 1e15
    found = difference(first, second, paired=True, test="rank")
    assert found.p == pytest.approx(stats.wilcoxon(first, second).pvalue)
    assert (found.p, found.superiority.value) == (pytest.approx(2 / 2**30), 0)
    assert paired_p(first - second) == pytest.approx(2 / 2**30)


@pytest.mark.parametrize("test", ["mean", "t", "rank"])
@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("scale", [1, 2.0**-80, 2.0**80])
def test_rounding_errors_are_ties(test, paired, scale):
    second = [0.3 * scale] * (20 if paired else 13)
    found = difference([(0.1 + 0.2) * scale] * 20, second, paired=paired, test=test)
    assert (found.p, found.mean.value, found.superiority.value) == (1, 0, 0.5)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("larger", "smaller"), [(2e-20, 1e-20), (10**15 + 1, 10**15)])
def test_tiny_values_and_large_counts_still_differ(paired, larger, smaller):
    assert difference([larger] * 20, [smaller] * 20, paired=paired).p < 0.001


def test_gaps_that_differ_by_rounding_share_a_rank():
    first, second = np.array([[3, 2, 7, 1, 9, 8, 4], [2, 3, 6, 0, 7, 6, 5]])
    whole, tenths = (difference(first / n, second / n, paired=True, test="rank") for n in (1, 10))
    assert tenths.p == whole.p


@pytest.mark.parametrize("test", ["mean", "t", "rank"])
@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("spread", [1, 10])
def test_failing_on_bad_runs_gains_nothing(test, paired, spread):
    first, second = np.random.default_rng(7).normal(0, [[spread], [1]], size=(2, 60))
    first[first < 0] = math.nan
    found = difference(first, second, paired=paired, test=test)
    assert found.interval().low > 0
    assert found.p > 0.05
    assert difference(second, first, paired=paired, test=test).p == found.p


@pytest.mark.parametrize("paired", [True, False])
def test_success_rates_are_equivalent_by_the_exact_binomial_test(paired):
    for trials, failures, margin in [(20, 0, 0.02), (148, 0, 0.02), (150, 0, 0.02), (200, 5, 0.05)]:
        samples = np.ones(trials), np.arange(trials) >= failures
        exact = stats.binom.cdf(failures, trials, margin)
        assert p_equivalent(*samples, margin, paired=paired) == pytest.approx(exact)


@pytest.mark.parametrize("paired", [True, False])
def test_results_without_spread_are_equivalent_only_within_known_bounds(paired):
    same = [100] * 200
    assert p_equivalent(same, same, 2, paired=paired) == 1
    assert p_equivalent(same, same, 2, paired=paired, bounds=(0, 100)) == pytest.approx(0.98**200)
    assert difference([1] * 20, [1] * 20, paired=paired).interval().high > 0.15
