"""Operators under `numba.njit`. Each takes a second or two to compile, so they are few."""

import functools
import pickle
import random

import numba
import numpy as np
import pytest
from deap import algorithms
from hypothesis import given
from hypothesis import strategies as st

import mastermind
from evoplay import OperatorError
from mastermind import solve, watch
from tests.test_mastermind.helpers import any_rules, codes, holder, naive_score
from tests.test_mastermind.test_toolbox import HISTORY, SECRET, small


def errors(code, guesses, answers):
    costs = np.empty(len(guesses))
    for turn in range(len(guesses)):
        exact, misplaced = mastermind.score(code, guesses[turn])
        costs[turn] = abs(exact - answers[turn, 0]) + abs(misplaced - answers[turn, 1])
    return (costs,)


def swap_tails(first, second, *, cut=2):
    first[cut:], second[cut:] = second[cut:], first[cut:]  # On arrays this would lose pegs.
    return first, second


def rotate(code, colors):
    code[:] = code[1:] + code[:1]
    code[0] = (code[0] + 1) % colors
    return (code,)


TWINS = {"fitness": errors, "crossover": swap_tails, "mutation": rotate}
COMPILED = {key: numba.njit(function) for key, function in TWINS.items()}


def game(**settings):
    return solve(holder(SECRET), toolbox=small(max_guesses=6, stop_early=False, **settings))


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize("selection", ["tournament", "lexicase"])
def test_compiled_operators_give_the_game_of_their_plain_twins(selection, repeats):
    settings = {"selection": selection, "repeats": repeats}
    assert game(**COMPILED, **settings) == game(**TWINS, **settings) != game(**settings)
    assert game(fitness=COMPILED["fitness"], **settings).turns == game(**settings).turns


def test_a_plain_operator_may_still_be_given_its_colours_by_the_caller():
    toolbox = small()
    toolbox.register("mutate", rotate)
    assert toolbox.mutate([0, 4], 5) == toolbox.mutate([0, 4], colors=5) == ([0, 0],)
    toolbox.register("mutate", functools.wraps(rotate)(lambda code: rotate(code, 5)))
    assert toolbox.mutate([0, 4]) == ([0, 0],)


def test_options_reach_a_compiled_operator():
    ours, plain = ({"name": parts["crossover"], "cut": 4} for parts in (COMPILED, TWINS))
    assert game(crossover=ours) == game(crossover=plain) != game(crossover=swap_tails)


def test_deaps_own_loop_and_a_pickle_take_compiled_operators():
    def last_generation(parts):
        toolbox = pickle.loads(pickle.dumps(small(**parts)))
        toolbox.history = HISTORY
        random.seed(1)
        last, _ = algorithms.eaSimple(toolbox.population(n=9), toolbox, 0.5, 0.5, 3, verbose=False)
        return [(each, each.fitness.values) for each in last]

    assert last_generation(COMPILED) == last_generation(TWINS | {"fitness": "distance"})


@numba.njit
def any_below(bound):
    return np.random.randint(bound)


@numba.njit("void(int64[:], int64)")
def recolour(code, colors):
    code[random.randrange(code.size)] = any_below(colors)


@numba.njit
def duel(costs, k):
    return [row if costs[row] < costs[row // 2] else row // 2 for row in range(k)]


def test_numbas_random_numbers_follow_the_seed_also_when_runs_take_turns():
    toolbox = small(mutation=recolour, selection=duel)
    runs = [watch(holder(SECRET), toolbox, seed=seed) for seed in (1, 2, 1)]
    stories = zip(*zip(*runs, strict=False), strict=True)
    one, other, again = ([each[:4] for each in story] for story in stories)
    assert one == again != other
    assert solve(holder(SECRET), toolbox=toolbox).solved


compiled_score = numba.njit(lambda secret, guess: mastermind.score(secret, guess))


@given(st.data(), any_rules())
def test_score_is_the_same_in_compiled_code(data, rules):
    secret, guess = data.draw(codes(rules)), data.draw(codes(rules))
    assert compiled_score(np.array(secret), np.array(guess)) == naive_score(secret, guess)


@numba.njit
def bad_mutation(code, fault):
    if fault == 0:
        code[9] = 0
    elif fault == 1:
        code[0] = 256
    else:
        code.pop()
    return (code,)


@numba.njit
def bad_fitness(code, answers, fault):
    if fault == 0:
        return float(answers[10**9, 0])
    code[0] += fault == 1
    return np.nan


@pytest.mark.parametrize(
    ("key", "function", "options", "cause"),
    [
        ("mutation", bad_mutation, {"fault": 0}, "raised IndexError"),
        ("mutation", bad_mutation, {"fault": 1}, "a colour that the game lacks"),
        ("mutation", bad_mutation, {"fault": 2}, "another number of pegs"),
        ("mutation", bad_mutation, {}, "needs a value for 'fault'"),
        ("fitness", bad_fitness, {"fault": 0}, "raised IndexError"),
        ("fitness", bad_fitness, {"fault": 1}, "changed the individual"),
        ("fitness", bad_fitness, {"fault": 2}, "not a finite number"),
        ("fitness", numba.njit(lambda code: (1.0, 2)), {}, "one objective"),
        ("fitness", numba.njit(lambda code: None), {}, "should give a number, not none"),
        ("fitness", numba.njit(lambda code: code.history), {}, "history.*\n.*named guesses"),
        ("crossover", numba.njit(lambda one, other: one), {}, "should return two codes"),
        ("selection", numba.njit(lambda costs, k: [k]), {}, "rows from 0 to 29"),
    ],
)
def test_a_fault_gets_a_message_that_names_the_operator(key, function, options, cause):
    with pytest.raises(OperatorError, match=f"operator {function.__name__} .*{cause}"):
        game(**{key: {"name": function, **options}})
