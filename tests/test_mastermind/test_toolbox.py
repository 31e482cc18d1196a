import multiprocessing
import os
import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from deap import algorithms, tools

from evoplay import ConfigError, EvoplayError, OperatorError
from mastermind import (
    FITNESSES,
    SELECTIONS,
    Generation,
    History,
    Rules,
    Turn,
    demonstrate,
    make_toolbox,
    solve,
    watch,
)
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
        ("evaluate", (1.0, 2.0), "one objective"),
        ("evaluate", np.ones(2), "one objective"),
        ("evaluate", ([1.0, 2.0],), "each of 1 past guesses"),
        ("evaluate_population", np.ones((30, 2)), "one number"),
        ("breed", np.zeros((15, 5), int), "15 codes, not 30"),
        ("breed", np.zeros((100_001, 5), int), "the most is 100,000"),
        ("carry", [[9] * 5], "outside"),
    ],
)
def test_a_bad_result_is_refused_and_its_operator_named(alias, result, cause):
    def culprit(*_):
        return result

    toolbox = small(stop_early=False)
    toolbox.register(alias, culprit)
    with pytest.raises(OperatorError, match=f"the {alias} operator culprit .*{cause}"):
        solve(holder(SECRET), toolbox=toolbox)


@pytest.mark.parametrize("alias", ["evaluate", "select"])
def test_an_operator_that_should_only_read_may_not_change_an_individual(alias):
    def culprit(given, k=None):
        (given if k is None else given[0])[:] = [7, 6, 5, 4, 3]
        return (0,) if k is None else given

    toolbox = small(stop_early=False)
    toolbox.register(alias, culprit)
    with pytest.raises(OperatorError, match=f"the {alias} operator culprit changed"):
        solve(holder(SECRET), toolbox=toolbox)


def test_too_few_first_individuals_are_refused():
    toolbox = small()
    toolbox.register("population", lambda n: [[0] * 5] * (n // 2))
    with pytest.raises(OperatorError, match="15 codes, not 30"):
        solve(holder(SECRET), toolbox=toolbox)


def test_working_in_place_changes_no_record_and_leaves_each_cost_with_its_code():
    def breed_in_place(population, state):
        population.codes[:, 0] = (population.codes[:, 0] + 1) % 8
        population.costs[:] = -1
        return population.codes

    def sort_and_sum(population):
        population.codes[:] = sorted(population.codes.tolist())
        return population.codes.sum(axis=1)

    toolbox = small(stop_early=False)
    toolbox.register("breed", breed_in_place)
    toolbox.register("evaluate_population", sort_and_sum)
    populations = [record.population for record in generations(toolbox)]
    assert len({each.codes.tobytes() for each in populations}) == 7
    assert all((each.costs == each.codes.sum(axis=1)).all() for each in populations)


@pytest.mark.parametrize(
    ("selection", "advice"),
    [
        (tools.selRoulette, "favours the worst.*'roulette'"),
        (tools.selStochasticUniversalSampling, "favours the worst.*'stochastic-universal'"),
        (tools.selLexicase, "one parent for all.*'lexicase'"),
        (tools.selNSGA2, "keeps everybody"),
        (tools.selBest, "keeps everybody"),
        (SELECTIONS["nsga2"], "two objectives"),
    ],
)
@pytest.mark.parametrize("player", ["ga", "berghman"])
def test_a_selection_that_would_go_wrong_is_refused(player, selection, advice):
    with pytest.raises(ConfigError, match=f"^selection: .*{advice}"):
        small(player=player, selection=selection)
    toolbox = small(player=player)
    toolbox.register("select", selection)
    with pytest.raises(OperatorError, match=advice):
        solve(holder(SECRET), toolbox=toolbox)


@numba.njit
def in_order(costs, k):
    return np.argsort(costs)[:k]


@pytest.mark.parametrize(
    ("selection", "fault"),
    [
        (lambda codes, k: tools.selRoulette(codes, k), "favours the worst"),
        (lambda codes, k: tools.selBest(codes, k), "keeps everybody"),
        (in_order, "keeps everybody"),
    ],
)
def test_your_own_selection_is_judged_by_its_parents(selection, fault):
    with pytest.raises(OperatorError, match=fault):
        solve(holder(SECRET), toolbox=small(selection=selection, population=200, stop_early=False))


@pytest.mark.parametrize(
    ("player", "alias", "why"),
    [
        ("ga", "crossover", "its alias is 'mate'"),
        ("random-search", "mutate", "no such step"),
        ("knuth", "select", "no such step"),
    ],
)
def test_an_operator_that_the_player_would_never_call_is_refused(player, alias, why):
    toolbox = make_toolbox(pegs=4, colors=6, player=player)
    toolbox.register(alias, print)
    with pytest.raises(EvoplayError, match=f"'{alias}' would never be called: .*{why}"):
        solve(holder("3105"), toolbox=toolbox)


def test_deaps_roulette_is_taken_where_points_are_maximised():
    toolbox = make_toolbox(player="demonstration", generations=8)
    toolbox.register("select", tools.selRoulette)
    first, *_, last = demonstrate("01234567", toolbox)
    assert last.mean_points > 1.5 * first.mean_points


def sleepy_mutation(individual):
    time.sleep(0)  # Lets another thread run.
    return tools.mutUniformInt(individual, 0, 7, 0.3)


def test_games_in_threads_follow_their_seeds():
    toolbox = small(mutation=sleepy_mutation, population=10)

    def turns(seed):
        if seed % 2:
            return solve(holder(SECRET), toolbox=toolbox, seed=seed).turns
        return tuple(r for r in watch(holder(SECRET), toolbox, seed=seed) if isinstance(r, Turn))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(turns, range(4))) == list(map(turns, range(4)))


@pytest.mark.parametrize(
    "settings",
    [
        {"player": "berghman", "generations": 0, "population": 9},
        {"player": "demonstration", "no_guess_twice": True},
    ],
)
def test_runs_may_take_turns_on_one_toolbox(settings):
    toolbox = small(**settings)

    def story(secret):
        sees = settings["player"] == "demonstration"
        for record in demonstrate(secret, toolbox) if sees else watch(holder(secret), toolbox):
            yield [getattr(field, "best", field) for field in record]

    secrets = SECRET, "77650"
    apart = [list(story(secret)) for secret in secrets]
    assert list(zip(*map(story, secrets), strict=False)) == list(zip(*apart, strict=False))


def noisy_sum(individual):
    return (sum(individual) + random.random(),)


def process_id(individual):
    return (os.getpid(),)


def test_a_fitness_of_ones_own_is_evaluated_through_a_pools_map():
    def costs(fitness, mapper):
        toolbox = small(fitness=fitness, generations=1, stop_early=False)
        toolbox.register("map", mapper)
        return [record.population.costs.tolist() for record in generations(toolbox)]

    with multiprocessing.Pool(2) as pool:
        assert os.getpid() not in costs(process_id, pool.map)[0]
        assert costs(noisy_sum, pool.map) == costs(noisy_sum, pool.map)
        assert costs(sum_of_pegs, pool.map) == costs(sum_of_pegs, map)
        toolbox = small()
        toolbox.history = HISTORY
        toolbox.register("map", pool.map)
        last, _ = algorithms.eaSimple(toolbox.population(n=9), toolbox, 0.5, 0.5, 2, verbose=False)
    assert [each.fitness.values for each in last] == list(map(FITNESSES["distance"], last))


def sum_of_pegs(individual):
    return (sum(individual),)


def test_a_population_pickles_and_suits_deaps_hall_of_fame_and_statistics():
    record = generations(small(stop_early=False))[2]
    individuals = pickle.loads(pickle.dumps(record.population.individuals()))
    assert individuals == pickle.loads(pickle.dumps(record.population)).individuals()
    famous, statistics = tools.HallOfFame(1), tools.Statistics(lambda each: each.fitness.values)
    statistics.register("mean", np.mean)
    individuals[0].note = ["mine"]
    famous.update(individuals)
    assert famous[0].fitness.values == (record.best_fitness,)
    assert statistics.compile(individuals) == {"mean": pytest.approx(record.mean_fitness)}
    assert small().clone(individuals[0]).note == ["mine"]


def test_help_explains_every_option_of_every_player():
    meanings = {key.name: key.meaning for key in make_toolbox.keys}
    for name in "ga", "random-search", "berghman", "champion", "demonstration":
        for option in make_toolbox(player=name).setup.player.options:
            explanation, owners = meanings[option].rsplit(" For ", 1)
            assert len(explanation) > 20
            assert name in owners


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
