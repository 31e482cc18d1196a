"""`evaluation_budget`, against a fitness that counts its own calls."""

import functools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay.errors import ConfigError, OperatorError
from mastermind import PLAYERS, make_toolbox, solve
from tests.test_mastermind.helpers import SECRET, holder

GAME = {"pegs": 6, "colors": 10, "max_guesses": 3, "stop_early": False}


def counted(change=lambda toolbox: None, **options):
    """The calls of the fitness in each move of a game."""
    calls = Counter()

    def counting(individual):
        calls[len(individual.history)] += 1
        return (1 + sum(individual),)

    toolbox = make_toolbox(**GAME, fitness=counting, **options)
    change(toolbox)
    assert solve(holder(SECRET), toolbox=toolbox).evaluations == calls.total()
    return list(calls.values())


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from(["ga", "random-search"]), st.integers(2, 30), st.integers(0, 100))
def test_a_move_spends_all_the_whole_generations_in_its_budget(player, size, spare):
    first, second = counted(player=player, population=size, evaluation_budget=size + spare)
    assert spare < first == second <= size + spare


def test_the_tighter_of_two_limits_ends_a_move():
    assert counted(population=10, evaluation_budget=55, generations=2) == [30, 30]
    assert counted(population=10, evaluation_budget=55, generations=9, transfer=0.5) == [50, 50]


@pytest.mark.parametrize(
    "spelled",
    [
        lambda **options: options,
        lambda **options: {"player": {"name": "ga", **options}},
        lambda **options: {"player": functools.partial(PLAYERS["ga"], **options)},
    ],
)
def test_a_budget_replaces_only_the_default_generations(spelled):
    assert counted(population=2, **spelled(evaluation_budget=1100)) == [1100, 1100]
    assert counted(population=2, **spelled(evaluation_budget=1100, generations=500)) == [1002, 1002]


@pytest.mark.parametrize("player", ["ga", "random-search"])
def test_compiled_operators_play_the_game_of_as_many_generations(player):
    budgeted, limited = (
        solve(holder(SECRET), toolbox=make_toolbox(**GAME, player=player, population=20, **limit))
        for limit in ({"evaluation_budget": 219}, {"generations": 9})
    )
    assert budgeted == limited
    assert budgeted.evaluations == 2 * 200


def test_a_population_that_a_user_grows_stays_within_the_budget():
    def doubling(toolbox):
        toolbox.register("breed", lambda population, state: np.tile(population.codes, (2, 1)))

    def crowded(toolbox):
        toolbox.register("population", lambda n: [[0] * 6] * 150)

    assert counted(doubling, population=10, evaluation_budget=149) == [70, 70]
    with pytest.raises(OperatorError, match="has 150 codes, and evaluation_budget is 149"):
        counted(crowded, population=10, evaluation_budget=149)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evaluation_budget": 199}, "evaluation_budget.* too few for one population of 200"),
        ({"evaluation_budget": 0}, "evaluation_budget"),
        ({"generations": None}, "generations.* needs a number"),
        ({"evaluation_budget": 999, "player": "berghman"}, "option of ga, random-search"),
    ],
)
def test_impossible_limits_are_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        make_toolbox(**options)
