import random

import numpy as np
import pytest
from deap import base
from scipy import stats

from evoplay import OperatorError
from evoplay.array_forms import array_form
from evoplay.rng import new_state
from evoplay.selection import SELECTIONS

DRAWS = 20_000
COSTS = [3, 0, 7, 1]
WHEEL = [1 / 4, 1, 1 / 8, 1 / 2]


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
@pytest.mark.parametrize("name", SELECTIONS)
def test_equals_have_equal_chances_and_come_in_no_order(name, cost):
    chosen = choose(name, [cost] * 5)
    assert_in_proportion(chosen, [1] * 5)
    assert np.mean(chosen[::2] == chosen[1::2]) == pytest.approx(1 / 5, abs=0.02)


def test_stochastic_universal_gives_each_its_expected_count():
    assert np.bincount(choose("stochastic-universal", COSTS, k=15)).tolist() == [2, 8, 1, 4]


@pytest.mark.parametrize(("fitness", "best", "worst"), [(Least, 1, 2), (Most, 2, 1)])
@pytest.mark.parametrize("name", SELECTIONS)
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
