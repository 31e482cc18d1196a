"""Every registered part gives the same run when it is wrapped, renamed, or given by import path."""

import functools

import pytest

import mastermind
from evoplay import ConfigError
from evoplay.traits import SelectionTraits
from mastermind.players.demonstration import DEMONSTRATIONS
from tests.test_mastermind.helpers import holder

REGISTRIES = {
    "selection": mastermind.SELECTIONS,
    "crossover": mastermind.CROSSOVERS,
    "mutation": mastermind.MUTATIONS,
    "fitness": mastermind.FITNESSES,
    "player": mastermind.PLAYERS,
}
PARTS = [
    *((key, name, each) for key, all_ in REGISTRIES.items() for name, each in all_.items()),
    *(("player", name, each) for name, each in DEMONSTRATIONS.items()),
]
BRIEF = {"population": 12, "generations": 3, "stop_early": False, "max_guesses": 4}


def story(toolbox):
    """All that the records of a seeded run hold."""
    if hasattr(toolbox, "play"):
        records = mastermind.watch(holder("4102"), toolbox, seed=5)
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


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize(("key", "name", "part"), PARTS, ids=[name for _, name, _ in PARTS])
def test_a_part_is_known_by_what_it_does(key, name, part, repeats, monkeypatch):
    def outcome(choice):
        settings = {"pegs": 4, "colors": 6, "repeats": repeats, key: choice}
        return story(mastermind.make_toolbox(**settings | ({} if key == "player" else BRIEF)))

    monkeypatch.setitem(REGISTRIES[key].functions, "renamed", part)
    calls = []
    choices = name, "renamed", f"{part.__module__}:{part.__name__}", part, counting(part, calls)
    if SelectionTraits.of(part).survival:
        for choice in choices:
            with pytest.raises(ConfigError, match="two objectives"):
                outcome(choice)
        return
    usual, *others = map(outcome, choices)
    assert others == [usual] * 4
    assert calls


@pytest.mark.parametrize("player", ["ga", "berghman", "champion", "demonstration"])
@pytest.mark.parametrize(
    "alias",
    ["evaluate", "select", "mate", "mutate", "individual", "breed", "evaluate_population"],
)
def test_a_decorator_runs_and_changes_nothing_even_without_functools_wraps(player, alias):
    def decorator(inner):
        return lambda *arguments, **options: calls.append(alias) or inner(*arguments, **options)

    brief = {"generations": 2, "population": 10}
    if player == "champion":
        brief = {"effort": 4000, "without": ["openings"], "max_guesses": 4}
    toolbox, calls = mastermind.make_toolbox(pegs=4, colors=7, player=player, **brief), []
    usual = story(toolbox)
    toolbox.decorate(alias, decorator)
    assert story(toolbox) == usual
    assert calls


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
