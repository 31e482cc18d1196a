import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from benchmarks.ratings import ELO, coverage
from othello_gp.players.ratings import fit_ratings

pytestmark = pytest.mark.filterwarnings("error")

RESULTS = {
    ("a", "b"): (12, 1, 7),
    ("a", "c"): (9, 0, 0),
    ("b", "c"): (5, 4, 6),
    ("d", "b"): (2, 0, 11),
    ("c", "d"): (3, 2, 3),
    ("a", "d"): (30, 3, 4),
}


def design(results):
    return np.array([[(name == a) - (name == b) for name in "bcd"] for a, b in results])


def leads_over_a(ratings):
    return [(ratings[name].elo - ratings["a"].elo) / ELO for name in "bcd"]


@pytest.mark.parametrize("unbeaten", [False, True])
def test_the_fit_maximises_firths_penalised_likelihood(unbeaten):
    results = RESULTS | ({("a", "b"): (12, 0, 0), ("a", "d"): (3, 0, 0)} if unbeaten else {})

    def loss(strengths):
        likelihood, information = 0, np.zeros((3, 3))
        for row, (wins, draws, losses) in zip(design(results), results.values(), strict=True):
            p = 1 / (1 + math.exp(-row @ strengths))
            likelihood += (wins + draws / 2) * math.log(p) + (losses + draws / 2) * math.log(1 - p)
            information += (wins + draws + losses) * p * (1 - p) * np.outer(row, row)
        return -likelihood - math.log(np.linalg.det(information)) / 2

    expected = minimize(loss, np.zeros(3)).x
    assert leads_over_a(fit_ratings(results)) == pytest.approx(expected, abs=0.002)


def test_with_many_games_ratings_and_intervals_are_those_of_statsmodels():
    from statsmodels.genmod.api import GLM, families

    results = {pair: tuple(100 * n for n in counts) for pair, counts in RESULTS.items()}
    counts = np.array(list(results.values()))
    rows = design(results).repeat(counts.sum(axis=1), axis=0)
    points = np.tile([1, 0.5, 0], len(counts)).repeat(counts.ravel())
    theirs = GLM(points, rows, family=families.Binomial()).fit(cov_type="HC0")
    centred = theirs.t_test((np.eye(4) - 1 / 4)[:, 1:])
    expected = ELO * np.c_[centred.effect, centred.conf_int()]
    ratings = fit_ratings(results)
    assert np.array([ratings[name] for name in "abcd"]) == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(
    ("case", "tournaments"),
    [
        pytest.param((10, 100, 200, 0.04, 0), 60, id="round robin"),
        pytest.param((10, 100, 200, 0.8, 0), 60, id="many draws"),
        pytest.param((120, 1000, 200, 0.04, 0), 5, id="sampled pairs"),
        pytest.param((120, 1000, 200, 0.04, 200), 5, id="sampled pairs, not transitive"),
    ],
)
def test_intervals_cover_known_strengths_and_are_no_wider_than_needed(case, tournaments):
    covered, _, half_width, error = coverage(case, tournaments)
    assert 0.92 < covered < 0.99
    assert half_width < 2.4 * error < 100


def test_an_unbeaten_player_has_no_upper_limit_and_hardly_moves_the_others():
    before = fit_ratings(RESULTS)
    after = fit_ratings(RESULTS | {("top", name): (1000, 0, 0) for name in "abcd"})
    assert after["a"].high < after["top"].low < after["top"].elo < after["top"].high == math.inf
    for name, rating in before.items():
        assert after[name] == pytest.approx(rating, abs=10)


def test_a_group_that_never_scores_against_the_rest_has_no_lower_limit():
    lost = {(name, other): (50, 0, 0) for name in "abcd" for other in "xy"}
    ratings = fit_ratings(RESULTS | lost | {("x", "y"): (30, 0, 20)})
    assert [name for name, rating in ratings.items() if rating.low == -math.inf] == ["x", "y"]
    assert ratings["x"].high < min(ratings[name].low for name in "abcd")


def test_a_strict_order_is_kept():
    ratings = fit_ratings(dict.fromkeys(combinations(range(60), 2), (1000, 0, 0)))
    assert list(ratings) == list(range(60))
    assert ratings[0].elo == pytest.approx(-ratings[59].elo)
    assert 0 < ratings[0].low < ratings[0].high == math.inf
    assert ratings[1][1:] == (-math.inf, math.inf)


def test_only_draws_leave_some_doubt():
    rating = fit_ratings({("a", "b"): (0, 10, 0)})["a"]
    assert -60 < rating.low < rating.elo == 0 < rating.high < 60


def test_players_that_no_games_link_to_the_rest_have_no_limits():
    ratings = fit_ratings(RESULTS | dict.fromkeys(combinations("xyz", 2), (6, 0, 4)))
    assert ratings["x"].elo == pytest.approx(-ratings["z"].elo)
    assert ratings["x"][1:] == (-math.inf, math.inf)
    assert ratings["a"].elo == pytest.approx(fit_ratings(RESULTS)["a"].elo, abs=0.5)
    assert math.isfinite(ratings["a"].high - ratings["a"].low)


def test_one_opponent_out_of_many_sets_no_limits():
    ratings = fit_ratings(RESULTS | {("a", "late"): (600, 0, 400)})
    assert ratings["late"][1:] == (-math.inf, math.inf)
    assert ratings["a"].high - ratings["a"].low < 1000


COUNTS = st.tuples(*[st.sampled_from([0, 0, 1, 3, 1000, 3_000_000])] * 3).filter(any)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(list(combinations("abcdefg", 2))), COUNTS))
def test_any_results_give_finite_ratings_that_change_sign_with_the_results(results):
    ratings = fit_ratings(results)
    opposite = fit_ratings({pair: counts[::-1] for pair, counts in results.items()})
    for name, (elo, low, high) in ratings.items():
        assert low < elo < high
        assert abs(elo) < 20_000
        assert opposite[name].elo == pytest.approx(-elo, abs=1 + (high - low) / 20)
