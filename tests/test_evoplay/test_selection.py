import itertools
import random
import statistics

import numpy as np
import pytest
from deap import base, tools
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evoplay import OperatorError
from evoplay.adapter import array_form
from evoplay.costs import objectives_of
from evoplay.pareto import crowding, front_numbers
from evoplay.rng import new_state
from evoplay.selection import SELECTIONS
from evoplay.traits import SelectionTraits

DRAWS = 20_000
COSTS = [3, 0, 7, 1]
WHEEL = [1 / 4, 1, 1 / 8, 1 / 2]
ON_ONE_COST = [
    name
    for name, each in SELECTIONS.items()
    if not (SelectionTraits.of(each).needs_cases or SelectionTraits.of(each).survival)
]


class Least(base.Fitness):
    weights = (-1.0,)


class Most(base.Fitness):
    weights = (1.0,)


class Individual:
    def __init__(self, fitness):
        self.fitness = fitness


def choose(name, costs, k=DRAWS, **options):
    form = array_form(SELECTIONS[name])
    return form(np.array(costs, dtype=float), k, new_state(1), **options)


def assert_in_proportion(chosen, weights):
    counts, weights = np.bincount(chosen, minlength=len(weights)), np.array(weights)
    assert not counts[weights == 0].any()
    expected = weights[weights > 0] / weights.sum() * len(chosen)
    assert stats.chisquare(counts[weights > 0], expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "options", "costs", "weights"),
    [
        ("tournament", {"size": 1}, COSTS, [1, 1, 1, 1]),
        ("tournament", {"size": 3}, COSTS, [2**3 - 1, 4**3 - 3**3, 1, 3**3 - 2**3]),
        ("roulette", {}, COSTS, WHEEL),
        ("roulette", {}, [cost - 9 for cost in COSTS], WHEEL),
        ("stochastic-universal", {}, COSTS, WHEEL),
        ("rank", {"pressure": 2.0}, COSTS, [1, 3, 0, 2]),
        ("rank", {"pressure": 1.6}, COSTS, [0.8, 1.6, 0.4, 1.2]),
        ("truncation", {"share": 0.5}, COSTS, [0, 1, 0, 1]),
        ("truncation", {"share": 0.5}, [1, 0, 7, 1], [1, 2, 0, 1]),
    ],
)
def test_the_chances_are_those_of_the_definition(name, options, costs, weights):
    assert_in_proportion(choose(name, costs, **options), weights)


@pytest.mark.parametrize("cost", [0, 5, -2])
@pytest.mark.parametrize("name", ON_ONE_COST)
def test_equals_have_equal_chances_and_come_in_no_order(name, cost):
    chosen = choose(name, [cost] * 5)
    assert_in_proportion(chosen, [1] * 5)
    assert np.mean(chosen[::2] == chosen[1::2]) == pytest.approx(1 / 5, abs=0.02)


def test_stochastic_universal_gives_each_its_expected_count():
    assert np.bincount(choose("stochastic-universal", COSTS, k=15)).tolist() == [2, 8, 1, 4]


@pytest.mark.parametrize(("fitness", "best", "worst"), [(Least, 1, 2), (Most, 2, 1)])
@pytest.mark.parametrize("name", ON_ONE_COST)
def test_the_adapter_follows_the_direction_of_the_fitness(name, fitness, best, worst):
    random.seed(0)
    population = [Individual(fitness((cost,))) for cost in COSTS]
    chosen = SELECTIONS[name](population, 500)
    assert len(chosen) == 500
    assert chosen.count(population[best]) > 3 * chosen.count(population[worst])
    assert SELECTIONS[name](population[:1], 2) == population[:1] * 2


@pytest.mark.parametrize("population", [[], [Individual(Least())], [Individual(Least((np.nan,)))]])
def test_a_population_without_usable_fitness_is_refused(population):
    with pytest.raises(OperatorError, match="cannot select"):
        SELECTIONS["roulette"](population, 1)


CASES = [[0, 2, 9, 4], [0, 3, 1, 4], [5, 2, 1, 0], [1, 3, 2, 1], [0, 2, 9, 4], [9, 9, 9, 9]]


def enumerated(cases, *, near, used=4):
    """Each individual's chance, over every order of `used` cases."""
    chances, columns = np.zeros(len(cases)), list(zip(*cases, strict=True))
    for order in itertools.permutations(columns, used):
        pool = range(len(cases))
        for case in order:
            middle = statistics.median(case)
            tolerance = statistics.median(abs(each - middle) for each in case) if near else 0
            pool = [i for i in pool if case[i] <= min(case[j] for j in pool) + tolerance]
        chances[pool] += 1 / len(pool)
    return chances


@pytest.mark.parametrize("name", ["lexicase", "epsilon-lexicase"])
def test_lexicase_has_the_chances_that_enumeration_gives(name):
    near = name != "lexicase"
    assert_in_proportion(choose(name, CASES), enumerated(CASES, near=near))
    form, state = array_form(SELECTIONS[name]), new_state(2)
    on_half = [form(np.array(CASES), 1, state, share=0.5)[0] for _ in range(1500)]
    assert_in_proportion(on_half, enumerated(CASES, near=near, used=2))
    assert (enumerated(CASES, near=near)[3] > 0) == near  # It is best on no case.


def test_lexicase_without_any_case_is_uniform():
    assert_in_proportion(choose("lexicase", np.zeros((3, 0))), [1, 1, 1])


def with_objectives(points):
    fitness = type("Several", (base.Fitness,), {"weights": (-1.0,) * len(points[0])})
    return [Individual(fitness(tuple(map(float, point)))) for point in points]


def test_lexicase_reads_cases_as_deap_keeps_them_and_refuses_a_total():
    population = with_objectives([(0, 5), (5, 0), (1, 1)])
    assert set(SELECTIONS["lexicase"](population, 100)) == set(population[:2])
    with pytest.raises(OperatorError, match="only a total"):
        SELECTIONS["lexicase"](with_objectives([(1,), (2,)]), 2)


POINTS = st.integers(2, 4).flatmap(
    lambda count: st.lists(st.tuples(*[st.integers(0, 6)] * count), min_size=1, max_size=30)
)


@given(POINTS)
def test_fronts_and_crowding_equal_deaps(points):
    population, numbers = with_objectives(points), front_numbers(np.array(points, float))
    for number, front in enumerate(tools.sortNondominated(population, len(points))):
        members = [population.index(each) for each in front]
        assert sorted(members) == np.flatnonzero(numbers == number).tolist()
        tools.emo.assignCrowdingDist(front)
        expected = [each.fitness.crowding_dist for each in front]
        assert crowding(np.array(points, float)[members]).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_nsga2_keeps_the_survivors_that_deap_keeps(seed):
    population = with_objectives(np.random.default_rng(seed).random((60, 2)))
    survival = SelectionTraits.of(SELECTIONS["nsga2"]).survival
    ours = {population[row] for row in survival(objectives_of(population), 31)}
    theirs = set(tools.selNSGA2(population, 31))
    # The two ends of the last front have equal room, so either may take the last place.
    assert len(ours) == 31
    assert len(ours ^ theirs) <= 2
    assert all(each.fitness.crowding_dist == np.inf for each in ours ^ theirs)


def test_the_crowded_tournament_goes_by_front_and_then_by_room():
    random.seed(0)
    # Two ends, a roomy point, a crowded one, and a dominated one.
    population = with_objectives([(0, 9), (9, 0), (3, 3), (1, 8), (9, 9)])
    chosen = [population.index(each) for each in SELECTIONS["nsga2"](population, DRAWS)]
    assert_in_proportion(chosen, [8, 8, 5, 3, 1])
