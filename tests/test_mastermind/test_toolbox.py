import functools
import pickle
import random

import numpy as np
import pytest
from deap import algorithms, tools

from evoplay import ConfigError, OperatorError
from mastermind import Generation, History, Rules, make_toolbox, solve, suggest, watch
from mastermind.settings import read_settings
from tests.test_mastermind.helpers import holder

SECRET = "01234"
HISTORY = History(Rules(5, 8), [("01277", (3, 0)), ("43210", (1, 4))])


def small(**settings):
    return make_toolbox(**{"pegs": 5, "colors": 8, "population": 30, "generations": 6} | settings)


def generations(toolbox, step=2):
    records = watch(holder(SECRET), toolbox, seed=1)
    found = []
    while not isinstance(record := next(records), Generation) or record.step <= step:
        found += [record] if isinstance(record, Generation) and record.step == step else []
    return found


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize(
    ("alias", "operator", "options"),
    [
        ("mate", tools.cxTwoPoint, {}),
        ("mutate", tools.mutUniformInt, {"low": 0, "up": 7, "indpb": 0.3}),
        ("select", tools.selTournament, {"tournsize": 3}),
    ],
)
def test_a_stock_operator_runs_and_repeats_from_its_seed(alias, operator, options, repeats):
    toolbox = small(repeats=repeats, stop_early=False)
    usual = solve(holder(SECRET), toolbox=toolbox)
    toolbox.register(alias, operator, **options)
    game = solve(holder(SECRET), toolbox=toolbox)
    assert game.solved
    assert game == solve(holder(SECRET), toolbox=toolbox) != usual


@pytest.mark.parametrize("player", ["ga", "berghman", "champion"])
@pytest.mark.parametrize(
    "alias", ["evaluate", "select", "mate", "mutate", "individual", "breed", "evaluate_population"]
)
def test_a_wrapper_around_a_built_in_is_what_runs(player, alias):
    calls = []

    def counting(inner):
        @functools.wraps(inner)
        def wrapper(*arguments, **options):
            calls.append(alias)
            return inner(*arguments, **options)

        return wrapper

    brief = {"effort": 4000} if player == "champion" else {"generations": 2, "population": 10}
    toolbox = make_toolbox(pegs=5, colors=8, player=player, **brief)
    toolbox.decorate(alias, counting)
    assert len(suggest(History(HISTORY.rules, HISTORY.turns[1:]), toolbox=toolbox)) == 5
    assert calls


def test_own_functions_decide_the_population():
    def sevens(individual):
        individual[:] = [7] * 5
        return (individual,)

    toolbox = small(mutation_rate=1, elitism=0, stop_early=False)
    toolbox.register("mutate", sevens)
    toolbox.register("evaluate", lambda individual: (sum(individual),))
    first, second, *_ = generations(toolbox)
    assert first.population.costs.tolist() == first.population.codes.sum(axis=1).tolist()
    assert first.worst_fitness == first.population.costs.max()
    assert (second.population.codes == 7).all()


@pytest.mark.parametrize(
    ("alias", "result", "cause"),
    [
        ("mate", None, "two individuals"),
        ("mate", ([0] * 5, [0] * 4), "4 pegs"),
        ("mutate", [0] * 5, "a tuple of one"),
        ("mutate", ([0, 0, 0, 0, 8],), "outside 0 to 7"),
        ("mutate", ([0, 0, 0, 0, -1],), "colours run from"),
        ("mutate", ([0.5] * 5,), "whole numbers"),
        ("select", [], "chose 0"),
        ("select", [1, 2], "some of the individuals"),
        ("evaluate", (float("nan"),), "finite"),
        ("evaluate", None, "finite"),
        ("evaluate_population", [0.0], "each of 30"),
        ("breed", np.full((30, 5), 200), "colours run from"),
        ("individual", [9] * 5, "outside"),
    ],
)
def test_a_bad_result_is_refused_and_its_operator_named(alias, result, cause):
    def culprit(*_):
        return result

    toolbox = small(stop_early=False)
    toolbox.register(alias, culprit)
    with pytest.raises(OperatorError, match=f"the {alias} operator culprit .*{cause}"):
        solve(holder(SECRET), toolbox=toolbox)


def test_deaps_own_loop_runs_on_the_toolbox():
    random.seed(0)
    toolbox, famous = small(), tools.HallOfFame(1)
    toolbox.history = HISTORY
    algorithms.eaSimple(toolbox.population(n=80), toolbox, 0.6, 0.5, 25, None, famous, False)
    assert famous[0].fitness.values == (0,)
    assert HISTORY.fits(pickle.loads(pickle.dumps(famous[0])))


def test_elitism_never_loses_the_best():
    def bests(elitism):
        toolbox = small(elitism=elitism, generations=40, stop_early=False, selection="roulette")
        return [record.best_fitness for record in generations(toolbox, step=4)]

    assert bests(0.01) == sorted(bests(0.01), reverse=True)
    assert bests(0) != sorted(bests(0), reverse=True)


def test_the_literal_loop_runs_every_generation_and_the_other_stops_at_a_fit():
    assert [each.generation for each in generations(small(stop_early=False))] == list(range(7))
    *before, last = generations(small(generations=99), step=4)
    assert last.best_fitness == 0 < min(each.best_fitness for each in before)


@pytest.mark.parametrize("source", ["best", "random"])
def test_the_carried_share_comes_from_the_last_move_and_is_scored_again(source):
    toolbox = small(transfer=0.4, transfer_from=source, stop_early=False)
    old, new = generations(toolbox)[-1].population, generations(toolbox, step=3)[0].population
    costs = dict(zip(map(bytes, old.codes), old.costs, strict=True))
    carried = sorted(costs[bytes(code)] for code in new.codes[:12])
    assert (carried == sorted(old.costs)[:12]) == (source == "best")
    assert not any(bytes(code) in costs for code in new.codes[12:])
    assert new.costs.tolist() == [toolbox.evaluate(each)[0] for each in new.individuals()]


def test_setups_share_the_opening_and_generation_zero():
    one, other = (generations(small(selection=name))[0].population for name in ("rank", "roulette"))
    assert one.history.turns == other.history.turns
    assert (one.codes == other.codes).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pegz": 4}, "did you mean 'pegs'"),
        ({"Mutation-Rat": 1}, "did you mean 'mutation_rate'"),
        ({"mutation_rate": 2}, "^mutation_rate: should be less than or equal to 1"),
        ({"population": 10**9}, "^population: .*100000"),
        ({"selection": {"size": 0}}, "^selection.size: "),
        ({"player": "knut", "population": 3}, "^player: .*did you mean 'knuth'"),
        ({"player": "champion", "elitism": 0}, "^elitism: is an option of ga, but not of champion"),
        ({"player": "knuth"}, "lists every code.*champion"),
        ({"pegs": 9, "colors": 8, "repeats": False}, "9 pegs need at least 9 colours"),
        ({"first_guess": "012"}, "^first_guess: .*3 pegs, not 8"),
        ({"player": "demonstration", "population": 5000}, "^population: is above max_population"),
        ({"first_guess": 1234}, "^first_guess: .*quotes"),
    ],
)
def test_a_mistaken_setting_is_named(settings, message):
    with pytest.raises(ConfigError, match=message):
        make_toolbox(**settings)


@pytest.mark.parametrize("player", ["ga", "champion", "berghman", "demonstration"])
def test_a_setup_survives_a_dump_and_a_pickle(player):
    setup = read_settings({"player": player})
    assert (
        read_settings(setup.model_dump(mode="json")) == setup == pickle.loads(pickle.dumps(setup))
    )
