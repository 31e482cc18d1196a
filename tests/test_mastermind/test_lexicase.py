import itertools
import random

import numpy as np
import pytest
from deap import algorithms
from hypothesis import given
from hypothesis import strategies as st

from evoplay import OperatorError, declare
from evoplay.lexicase import choose_by_cases
from evoplay.rng import new_state
from mastermind import FITNESSES, make_toolbox, score, solve
from mastermind.evolution.fitness import distance_in
from mastermind.evolution.population import draw_codes
from tests.test_mastermind.helpers import any_rules, histories, holder, naive_score
from tests.test_mastermind.test_toolbox import HISTORY, SECRET, generations, small


@given(history=histories(any_rules(), max_turns=20))
def test_a_case_is_the_error_on_one_past_guess(history):
    codes = draw_codes(history.rules, 70, new_state(1))
    expected = [
        [np.abs(np.subtract(naive_score(code, guess), said)) @ (2, 1) for guess, said in history]
        for code in codes.tolist()
    ]
    assert distance_in(FITNESSES["weighted"]).by_turn(codes, history).tolist() == expected


@pytest.mark.parametrize("tolerant", [False, True])
@pytest.mark.parametrize("scale", [1, 0.25, 1000], ids=["bits", "fractions", "wide"])
@given(size=st.sampled_from([1, 2, 9, 64, 257, 600]), seed=st.integers(0, 999))
def test_just_those_are_chosen_that_some_order_of_the_cases_leaves(tolerant, scale, size, seed):
    cases = np.random.default_rng(seed).integers(-3, 9, (size, 3)) * float(scale)
    tolerances = np.median(np.abs(cases - np.median(cases, axis=0)), axis=0)
    tolerances *= tolerant
    possible = set()
    for order in itertools.permutations(range(3)):
        pool = np.arange(size)
        for case in order:
            pool = pool[cases[pool, case] <= cases[pool, case].min() + tolerances[case]]
        possible |= set(pool.tolist())
    assert (
        set(
            choose_by_cases(
                cases, 100 * len(possible) + 100, new_state(seed), 1.0, tolerant
            ).tolist()
        )
        == possible
    )


def errors(individual):
    return [np.abs(np.subtract(score(individual, g), said)).sum() for g, said in individual.history]


def by_case(individual):
    return (errors(individual),)


def with_attribute(individual):
    individual.cases = errors(individual)
    return (sum(individual.cases),)


@pytest.mark.parametrize("selection", ["lexicase", "epsilon-lexicase", "tournament"])
@pytest.mark.parametrize("fitness", [by_case, with_attribute])
def test_ones_own_cases_give_the_game_of_the_built_in_fitness(selection, fitness):
    ours, own = (small(selection=selection, fitness=each) for each in ("distance", fitness))
    assert solve(holder(SECRET), toolbox=own).turns == solve(holder(SECRET), toolbox=ours).turns


def test_a_selection_of_ones_own_gets_the_cases_that_it_declares():
    @declare(needs_cases=True)
    def best_on_the_last(individuals, k):
        assert all(each.cases == errors(each) for each in individuals)
        return [min(individuals, key=lambda each: each.cases[-1])] * k

    toolbox = small(selection=best_on_the_last, stop_early=False, generations=1)
    assert generations(toolbox, step=3)[1].population.cases.shape == (30, 2)


@pytest.mark.parametrize(
    ("alias", "function", "cause"),
    [
        ("evaluate", lambda individual: (sum(individual),), "only a total"),
        ("evaluate", lambda each: (FITNESSES["distance"](each)[0] + 1,), "not the sum"),
        ("evaluate_population", lambda population: np.ones(30), "should give 2 numbers"),
    ],
)
def test_a_fitness_without_cases_is_refused(alias, function, cause):
    toolbox = small(selection="lexicase")
    toolbox.register(alias, function)
    with pytest.raises(OperatorError, match=cause):
        solve(holder(SECRET), toolbox=toolbox)


def test_deaps_own_loop_can_select_by_lexicase():
    random.seed(0)
    toolbox = small(selection="lexicase")
    toolbox.history = HISTORY
    first = toolbox.population(n=80)
    last, _ = algorithms.eaSimple(first.copy(), toolbox, 0.6, 0.5, 10, verbose=False)
    assert np.mean([errors(each) for each in last]) < np.mean([errors(each) for each in first]) / 2


@pytest.mark.parametrize("selection", ["lexicase", "epsilon-lexicase"])
def test_lexicase_beats_random_search_on_the_same_budget(selection):
    def guesses(**settings):
        toolbox = make_toolbox(generations=50, max_guesses=25, **settings)
        games = (solve(holder("0123abcf"), toolbox=toolbox, seed=seed) for seed in range(5))
        return np.mean([len(game.turns) for game in games])

    assert guesses(selection=selection) < 0.75 * guesses(player="random-search")
