"""A part is known by what it does: it gives the same run however it is named, wrapped or found."""

import functools
import pickle

import pytest

import othello_gp
from evoplay import ConfigError
from evoplay.plugins import is_built_in
from evoplay.registry import needs_no_options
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
def test_a_part_gives_the_same_run_wrapped_renamed_or_by_import_path(key, name):
    function = METHODS[key, name]
    expected = story(small_toolbox(**settings_for(key, name)))
    path = f"{function.__module__}:{function.__name__}"
    misleading = "voting" if name == "gauntlet" else "gauntlet"
    for choice in path, wrapped(function, misleading):
        assert story(small_toolbox(**settings_for(key, name, choice))) == expected


@every_method
def test_a_part_runs_the_same_after_a_trip_to_a_worker(key, name):
    toolbox = small_toolbox(**settings_for(key, name))
    assert story(toolbox) == story(toolbox_for(pickle.loads(pickle.dumps(toolbox.setup))))
    written = toolbox.setup.model_dump()
    assert RunSettings.read(written).model_dump() == written


ALIASES = "expr individual population clone map evaluate select mate mutate repair"


@pytest.mark.parametrize("alias", [*ALIASES.split(), "evaluate_population", "breed"])
@pytest.mark.parametrize(
    "settings",
    [
        {"crossover": "picky", "crossover_rate": 0.5, "breeding": {"name": "brood", "games": 1}},
        {"evaluation": "racing", "penalty": "size"},
        {"selection": "epsilon-lexicase"},
        {"selection": "nsga2", "objectives": ["fitness", "size"]},
        {"fitness": "voting"},
    ],
    ids=lambda settings: next(iter(settings.values())),
)
def test_a_decorated_alias_runs_and_changes_nothing(alias, settings):
    toolbox, calls = small_toolbox(mutation_rate=0.5, **settings), []
    expected = story(toolbox)

    def counted(function):
        def wrapper(*arguments, **options):
            calls.append(alias)
            return function(*arguments, **options)

        return wrapper

    toolbox.decorate(alias, counted)
    assert story(toolbox) == expected
    assert calls or alias == "map"  # Our own `evaluate` takes the whole population at once.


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


def test_the_contract_covers_every_registry_of_the_evolution():
    covered = set(METHODS.values())
    for name in set(othello_gp.__all__) - {"PLAYERS", "TERMINALS", "FUNCTIONS", "LEARNINGS"}:
        if name.isupper():
            assert set(filter(is_built_in, getattr(othello_gp, name).values())) <= covered, name


def test_a_player_gives_the_same_run_wrapped_renamed_or_by_import_path():
    ours = {name: each for name, each in othello_gp.PLAYERS.items() if is_built_in(each)}
    for name, function in ours.items():
        options = {} if needs_no_options(function) else {"player": "swh"}
        choices = name, f"{function.__module__}:{function.__name__}", wrapped(function, "champions")
        first, *others = (
            story(small_toolbox(opponent={"name": each, **options}, population=3, generations=0))
            for each in choices
        )
        assert others == [first, first], name


def test_a_function_gives_the_same_costs_wrapped_renamed_or_by_import_path():
    def costs(choice):  # Its name is a word of the trees, so their text differs.
        *_, last = othello_gp.evolve(small_toolbox(functions=[choice], population=6, generations=1))
        return [tree.cost for tree in last.population]

    for name, function in othello_gp.FUNCTIONS.items():
        if is_built_in(function):
            path = f"{function.__module__}:{function.__name__}"
            assert costs(name) == costs(path) == costs(wrapped(function, "mine")), name
