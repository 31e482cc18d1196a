"""What tests/test_contract.py leaves to Mastermind: second tries, and players' limits."""

import functools
import inspect

import pytest

import mastermind
from evoplay import ConfigError
from evoplay.wrappers import signature_of
from tests.test_mastermind.helpers import holder

BRIEF = {"population": 12, "generations": 3, "stop_early": False, "max_guesses": 4}


def story(toolbox):
    """All that the records of a seeded run hold."""
    if hasattr(toolbox, "play"):
        records = mastermind.watch(None, toolbox, seed=5)
    else:
        records = mastermind.demonstrate("4102", toolbox, seed=5)
    return [[plain(field) for field in record] for record in records]


def plain(field):
    is_population = isinstance(field, mastermind.Population)
    return (field.codes.tolist(), field.costs.tolist()) if is_population else field


def counting(function, calls):
    @functools.wraps(function)
    def wrapper(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    return wrapper


def test_a_wrapper_that_tries_twice_gets_another_mutant():
    def best_of_two(mutate):
        def wrapper(individual, **options):
            pairs.append([mutate(toolbox.clone(individual), **options)[0] for _ in range(2)])
            return (min(pairs[-1], key=toolbox.evaluate),)

        return wrapper

    toolbox, pairs = mastermind.make_toolbox(pegs=4, colors=30, **BRIEF), []
    toolbox.decorate("mutate", best_of_two)
    story(toolbox)
    assert sum(one != other for one, other in pairs) > 0.8 * len(pairs) > 0


@pytest.mark.parametrize("name", ["knuth", "first-consistent"])
def test_a_size_limit_goes_with_the_player_and_not_with_its_name(name):
    def namesake(history):
        return history.find(1).codes[0]

    namesake.__name__ = name
    assert mastermind.solve(holder("0123456"), 7, 11, player=namesake).solved
    with pytest.raises(ConfigError, match="lists every code"):
        mastermind.make_toolbox(player=counting(mastermind.PLAYERS[name], []))


def test_a_player_that_is_named_demonstration_plays():
    def demonstration(history):
        return history.find(1).codes[0]

    assert mastermind.solve(holder("0123"), 4, 6, player=demonstration).solved


def test_a_built_in_operator_shows_deaps_parameters_and_then_its_options():
    def names(operator):
        return list(inspect.signature(operator).parameters)

    assert names(mastermind.CROSSOVERS["uniform"]) == ["first", "second", "rate"]
    assert names(mastermind.MUTATIONS["swap"]) == ["individual"]
    assert names(mastermind.SELECTIONS["rank"]) == ["individuals", "k", "pressure"]
    assert signature_of(mastermind.SELECTIONS["rank"]) == "rank()"  # As checkpoints store it.


def test_a_wrapper_of_a_built_in_operator_may_ask_for_parts_of_the_game():
    @functools.wraps(mastermind.MUTATIONS["swap"])
    def wrapper(individual, colors):
        seen.add(colors)
        return mastermind.MUTATIONS["swap"](individual)

    toolbox, seen = mastermind.make_toolbox(pegs=4, colors=7, **BRIEF), set()
    toolbox.register("mutate", wrapper)
    story(toolbox)
    assert seen == {7}
