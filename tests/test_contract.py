"""The one contract of all three kinds of evolution: codes, trees and shapes.

What is registered is what runs, and a part is known by what it does, not by its name.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import pytest
from deap import tools

import mastermind
import othello_gp
from evoplay import ConfigError, EvoplayError
from evoplay.plugins import is_built_in
from evoplay.registry import REGISTRIES, needs_no_options
from mastermind.players.demonstration import DEMONSTRATIONS
from othello_gp.trees.languages import LANGUAGES
from tests.test_mastermind import test_contract as codes
from tests.test_othello_gp.evolution import helpers as trees


class Kind(NamedTuple):
    make: Callable
    story: Callable
    """All that a seeded run of a toolbox did."""
    registries: dict
    """By the key of the setting that chooses from each."""


def code_toolbox(**settings):
    brief = {} if "player" in settings else codes.BRIEF
    return mastermind.make_toolbox(**{"pegs": 4, "colors": 6} | brief | settings)


def tree_story(toolbox):
    # Not the trees' text, in which a renamed function is another word.
    return [[(len(t), t.cost) for t in each.population] for each in othello_gp.evolve(toolbox)]


def shape_toolbox(**settings):
    games = {"learning_games": 20, "error_games": 0, "games": 10, "opponent": ["swh", "random"]}
    sizes = {"shapes": "a1b1 c3d3", "population": 3, "generations": 2, "crossover_rate": 1}
    return othello_gp.make_shape_toolbox(**games | sizes | settings)


def shape_story(toolbox):
    records = othello_gp.evolve(toolbox)
    return [[(repr(c), c.fitness.values) for c in each.population] for each in records]


KINDS = {
    "codes": Kind(
        code_toolbox,
        codes.story,
        {
            "selection": [mastermind.SELECTIONS],
            "crossover": [mastermind.CROSSOVERS],
            "mutation": [mastermind.MUTATIONS],
            "fitness": [mastermind.FITNESSES],
            "player": [mastermind.PLAYERS, DEMONSTRATIONS],
            "maker": [mastermind.MAKERS],
        },
    ),
    "trees": Kind(
        trees.small_toolbox,
        tree_story,
        {key: [each] for key, each in trees.REGISTRIES.items()}
        | {
            "opponent": [othello_gp.OPPONENTS, othello_gp.PLAYERS],
            "language": [LANGUAGES],
            "functions": [othello_gp.FUNCTIONS],
            "terminals": [othello_gp.TERMINALS],
        },
    ),
    "shapes": Kind(
        shape_toolbox,
        shape_story,
        {"selection": [othello_gp.SELECTIONS], "learning": [othello_gp.LEARNINGS]},
    ),
}
PARTS = {
    f"{kind}-{key}-{name}": (kind, key, name, function)
    for kind, (_, _, registries) in KINDS.items()
    for key, some in registries.items()
    for registry in some
    for name, function in registry.items()
    if is_built_in(function)
}


def variants(kind, key, name, function, choice):
    """The settings of the small runs that try a part, which is given as `choice`."""
    if kind == "codes":
        return [{key: choice, "repeats": repeats} for repeats in (True, False)]
    if kind == "trees" and (key, name) in trees.METHODS:
        return [trees.settings_for(key, name, choice)]
    if key == "opponent":
        options = {} if needs_no_options(function) else {"player": "swh"}
        return [{key: {"name": choice, **options}, "population": 3, "generations": 0}]
    return [{key: choice} | ({"population": 6, "generations": 1} if kind == "trees" else {})]


def counted(function, calls):
    def wrapper(*arguments, **options):
        calls.append(1)
        return function(*arguments, **options)

    return wrapper


def test_the_contract_covers_every_registry():
    for package in mastermind, othello_gp:
        for name in package.__all__:
            getattr(package, name)
    covered = [
        each for kind in KINDS.values() for some in kind.registries.values() for each in some
    ]
    for name, registry in REGISTRIES.items():
        if name.startswith(("evoplay", "mastermind", "othello_gp")):
            assert registry in covered, name


@pytest.mark.parametrize(("kind", "key", "name", "function"), PARTS.values(), ids=PARTS)
def test_a_part_gives_the_same_run_wrapped_renamed_or_by_import_path(kind, key, name, function):
    (make, story, _), calls = KINDS[kind], []
    wrapper = functools.wraps(function)(counted(function, calls))
    wrapper.__name__ = "voting" if name == "gauntlet" else "gauntlet"  # A misleading one.

    def outcome(choice):
        return [story(make(**each)) for each in variants(kind, key, name, function, choice)]

    if name == "nsga2" and kind != "trees":
        with pytest.raises(ConfigError, match="two objectives"):
            outcome(wrapper)
        return
    assert (
        outcome(name) == outcome(f"{function.__module__}:{function.__name__}") == outcome(wrapper)
    )
    assert calls


SETUPS = {
    "ga": ("codes", {}),
    "berghman": ("codes", {"player": "berghman", "generations": 2, "population": 10}),
    "champion": ("codes", {"player": "champion", "effort": 4000, "without": ["openings"]}),
    "demonstration": ("codes", {"player": "demonstration", "generations": 2, "population": 10}),
    "trees": ("trees", {"mutation_rate": 0.5}),
    "shapes": ("shapes", {}),
}
# Every alias that a toolbox holds, so that a new one cannot be forgotten here. `map` has its own
# test. Mastermind copies codes as arrays, so only DEAP's loops call its `clone`.
ALIASES = [
    (setup, alias)
    for setup, (kind, settings) in SETUPS.items()
    for alias, value in vars(KINDS[kind].make(**settings)).items()
    if isinstance(value, functools.partial)
    and alias != "map"
    and (kind, alias) != ("codes", "clone")
]


@pytest.mark.parametrize(("setup", "alias"), ALIASES)
def test_a_decorated_alias_is_called_and_changes_nothing(setup, alias):
    kind, settings = SETUPS[setup]
    (make, story, _), calls = KINDS[kind], []
    toolbox = make(**settings)
    usual = story(toolbox)
    toolbox.decorate(alias, functools.partial(counted, calls=calls))
    assert story(toolbox) == usual
    assert calls


@pytest.mark.parametrize("kind", KINDS)
def test_an_evaluate_of_ones_own_goes_through_the_registered_map(kind):
    toolbox, calls = KINDS[kind].make(), []
    toolbox.register("evaluate", lambda individual: (len(str(individual)),))
    toolbox.register("map", counted(map, calls))
    KINDS[kind].story(toolbox)
    assert calls


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("select", [tools.selLexicase, tools.selBest])
def test_a_selection_that_selects_nothing_is_refused_as_a_setting_and_as_an_alias(kind, select):
    make, story, _ = KINDS[kind]
    with pytest.raises(ConfigError, match=select.__name__):
        make(selection=select)
    toolbox = make()
    toolbox.register("select", select)
    with pytest.raises(EvoplayError, match=select.__name__):
        story(toolbox)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("alias", ["select", "mate", "mutate", "evaluate", "breed", "individual"])
def test_an_operator_that_returns_nonsense_is_named(kind, alias):
    def faulty(*arguments, **options):
        return "nonsense"

    toolbox = KINDS[kind].make(mutation_rate=1)
    toolbox.register(alias, faulty)
    with pytest.raises(EvoplayError, match=f"{alias} operator faulty"):
        KINDS[kind].story(toolbox)


@pytest.mark.parametrize("kind", KINDS)
def test_a_part_that_asks_for_the_toolbox_can_keep_notes(kind):
    def noting(individuals, k, toolbox):
        toolbox.notes["calls"] = toolbox.notes.get("calls", 0) + 1
        return tools.selTournament(individuals, k, 2)

    toolbox = KINDS[kind].make(selection=noting)
    KINDS[kind].story(toolbox)
    assert toolbox.notes["calls"] > 0
