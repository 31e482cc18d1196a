"""What tests/test_contract.py leaves to the trees: methods together, workers, and namesakes."""

import functools
import pickle

import pytest

import othello_gp
from evoplay import ConfigError
from othello_gp.evolution.settings import RunSettings
from othello_gp.evolution.toolbox import toolbox_for
from tests.test_othello_gp.evolution.helpers import METHODS, settings_for, small_toolbox, story

every_method = pytest.mark.parametrize(("key", "name"), METHODS)


def wrapped(function, name):
    @functools.wraps(function)
    def wrapper(*arguments, **options):
        return function(*arguments, **options)

    wrapper.__name__ = name
    return wrapper


@every_method
def test_a_part_runs_the_same_after_a_trip_to_a_worker(key, name):
    toolbox = small_toolbox(**settings_for(key, name))
    assert story(toolbox) == story(toolbox_for(pickle.loads(pickle.dumps(toolbox.setup))))
    written = toolbox.setup.model_dump()
    assert RunSettings.read(written).model_dump() == written


@pytest.mark.parametrize("alias", ["evaluate", "select", "mate", "evaluate_population", "breed"])
@pytest.mark.parametrize(
    "settings",
    [
        {"crossover": "picky", "crossover_rate": 0.5, "breeding": {"name": "brood", "games": 1}},
        {"evaluation": "racing", "penalty": "size"},
        {"selection": "epsilon-lexicase"},
        {"selection": "nsga2", "objectives": ["fitness", "size"]},
        {"fitness": "voting"},
        {"opponent": ["champions", "random"], "color": "both"},
        {"openings": ["f5d6", "f5f6", "f5f4"], "games": 4},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_a_decorated_alias_changes_no_method(alias, settings):
    toolbox, calls = small_toolbox(mutation_rate=0.5, **settings), []
    expected = story(toolbox)

    def counted(function):
        def wrapper(*arguments, **options):
            calls.append(alias)
            return function(*arguments, **options)

        return wrapper

    toolbox.decorate(alias, counted)
    assert story(toolbox) == expected
    assert calls


@pytest.mark.parametrize(("name", "settings"), [("picky", {}), ("directed", {"phases": 2})])
def test_a_crossover_has_its_data_inside_a_function_that_declares_nothing(name, settings):
    def mine(first, second):
        return othello_gp.CROSSOVERS[name](first, second)

    ours, theirs = (
        story(small_toolbox(crossover=each, crossover_rate=0.5, generations=5, **settings))
        for each in (name, mine)
    )
    assert ours == theirs


def test_a_function_gets_no_rules_from_its_name():
    def voting(trees, arena):
        return arena.play(trees).opponent_discs.sum(axis=1)

    def gauntlet(trees, arena):
        return voting(trees, arena)

    def brood(population, count, toolbox):
        return othello_gp.BREEDINGS["standard"](population, count, toolbox)

    def champions(board):
        return board.legal_moves()[0]

    raced = story(small_toolbox(evaluation="racing"))
    mine = story(small_toolbox(evaluation="racing", fitness=lambda *given: voting(*given)))
    assert story(small_toolbox(evaluation="racing", fitness=voting)) == mine
    assert story(small_toolbox(evaluation="racing", fitness=gauntlet)) == mine
    assert story(small_toolbox(evaluation="racing", breeding=brood)) == raced
    small = {"population": 4, "generations": 1}
    expected = story(small_toolbox(opponent="first-move", **small))
    assert story(small_toolbox(opponent=champions, judge=champions, **small)) == expected


@pytest.mark.parametrize("choice", ["othello_gp.evolution.fitness.voting:voting", None])
def test_voting_keeps_its_rules_under_another_name(choice):
    fitness = choice or wrapped(othello_gp.FITNESSES["voting"], "mine")
    with pytest.raises(ConfigError, match="judges the whole population"):
        small_toolbox(fitness=fitness, breeding="brood")


def test_a_terminal_gets_no_preference_from_its_name():
    def white_threat(own, opponent):
        return own.bit_count()

    toolbox = small_toolbox(terminals=white_threat, penalty="preference", repair="turn-round")
    tree = othello_gp.Individual(toolbox.language.parse("white_threat"), toolbox.space)
    assert othello_gp.PENALTIES["preference"](tree, weight=2) == 1
    assert len(story(toolbox)) == 4
