"""What is registered is what runs, and a run is a function of its seed."""

import math
import pickle
import random

import numpy as np
import pytest
from deap import algorithms, gp, tools

import othello_gp
from evoplay import ConfigError, EvoplayError, OperatorError
from othello_gp.evolution.winner import league_score
from tests.test_othello_gp.evolution.helpers import small_toolbox, story, tree


def test_a_run_learns_and_records_it():
    first, *_, last = records = list(
        othello_gp.evolve(small_toolbox(population=100, generations=6))
    )
    assert [each.generation for each in records] == list(range(7))
    assert [each.games for each in records] == list(range(200, 1401, 200))
    assert last.mean_fitness < first.mean_fitness - 5
    assert first.variety == 1 > last.variety == len(set(map(str, last.population))) / 100
    assert last.mean_size == pytest.approx(np.mean([len(each) for each in last.population]))
    assert last.best_fitness == min(each.fitness.values[0] for each in last.population)
    assert math.isnan(first.worse)
    assert last.better + last.equal + last.worse == pytest.approx(1)


def test_children_are_compared_with_their_better_parent():
    toolbox = small_toolbox(start=["+ 10 10", "+ 10 + 10 10"] * 2, population=4, crossover_rate=1)
    children = iter(["10", "* 10 10", "* 10 * 10 10", "* 10 * 10 10"] * 3)
    toolbox.register("evaluate", lambda individual: (len(individual),))
    toolbox.register("select", lambda population, k: population)
    toolbox.register("mate", lambda a, b: [tree(toolbox, next(children)) for _ in "ab"])
    record = list(othello_gp.evolve(toolbox))[1]
    assert (record.better, record.equal, record.worse) == (0.25, 0.25, 0.5)


def test_under_elitism_no_child_is_worse_against_a_deterministic_opponent():
    _, *bred = othello_gp.evolve(small_toolbox(breeding="elitism", opponent="edgar"))
    assert [each.worse for each in bred] == [0, 0, 0]


def test_a_budget_of_games_stops_the_run_and_is_never_exceeded():
    toolbox = othello_gp.make_toolbox(population=10, games=2, game_budget=410)
    assert [each.games for each in othello_gp.evolve(toolbox)] == list(range(20, 401, 20))


def test_the_seed_alone_decides_and_the_callers_generator_is_left_alone():
    toolbox = small_toolbox(opponent=["champions", "random"])
    random.seed(5)
    state, once = random.getstate(), story(toolbox, seed=1)
    assert random.getstate() == state
    assert story(toolbox, seed=1) == once != story(toolbox, seed=2)
    in_turn = zip(othello_gp.evolve(toolbox, 1), othello_gp.evolve(toolbox, 2), strict=True)
    assert [str(one.population[-1]) for one, _ in in_turn] == [each[-2][0] for each in once]


def test_threads_change_no_result():
    sizes = {"population": 200, "games": 8, "generations": 1}
    assert story(small_toolbox(threads=2, **sizes)) == story(small_toolbox(**sizes))


def test_setups_share_generation_0():
    one, other = (
        small_toolbox(),
        small_toolbox(breeding="brood", crossover="picky", opponent="edgar"),
    )
    assert [each[0] for each in story(one)[0][:-1]] == [each[0] for each in story(other)[0][:-1]]


def test_what_was_imported_before_changes_nothing(python):
    run = (
        "import othello_gp as o; t = o.make_toolbox(language='cells', population=30, generations=3,"
        "games=1, mutation_rate=0.3); print([str(x) for x in list(o.evolve(t))[-1].population])"
    )
    plain = python("-c", run, env={"PYTHONHASHSEED": "1"})
    after = python("-c", "import decimal, email.message; " + run, env={"PYTHONHASHSEED": "2"})
    assert "cell" in plain.stdout
    assert plain.stdout == after.stdout


@pytest.mark.parametrize("stock", [False, True])
def test_deaps_own_loop_runs_on_the_toolbox(stock):
    toolbox = small_toolbox(opponent="first-move", games=1)
    if stock:
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("mate", gp.cxOnePoint)
        toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr, pset=toolbox.pset)
    random.seed(0)
    statistics = tools.Statistics(lambda each: each.fitness.values[0])
    statistics.register("mean", np.mean)
    best = tools.HallOfFame(1)
    _, log = algorithms.eaSimple(
        toolbox.population(n=60), toolbox, 0.8, 0.1, 5, statistics, best, verbose=False
    )
    assert log[-1]["mean"] < log[0]["mean"] - 5
    assert othello_gp.play_game(str(best[0]), "first-move").discs[1] == best[0].fitness.values[0]


def test_stock_operators_run_within_the_limits():
    toolbox = small_toolbox(max_nodes=15, mutation="deap.gp:mutUniform", mutation_rate=1)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("expr", gp.genFull, toolbox.pset, 2, 2)
    toolbox.register("evaluate", lambda individual: (-len(individual),))
    first, *_, last = othello_gp.evolve(toolbox)
    assert {len(each) for each in first.population} == {7}
    assert last.best_size == 15


def test_a_users_fitness_and_terminal_are_one_function_each():
    def own_discs(trees, arena):
        return -arena.play(trees).own_discs.sum(axis=1)

    def own_rim(own, opponent):
        return (own & 0x7E8181818181817E).bit_count()

    toolbox = small_toolbox(fitness=own_discs, terminals=own_rim, opponent="first-move", games=1)
    assert toolbox.evaluate(tree(toolbox, "own_rim")) == (-39,)


def test_evaluate_population_may_return_the_fitnesses():
    toolbox = small_toolbox()
    toolbox.register("evaluate_population", lambda trees: [(len(each),) for each in trees])
    assert all(record.best_fitness == record.best_size for record in othello_gp.evolve(toolbox))


@pytest.mark.parametrize(
    ("alias", "result", "message"),
    [
        ("mate", lambda a, b: None, "should return two individuals"),
        ("mate", lambda a, b: (a[:-1], b), "not a valid tree"),
        ("mate", lambda a, b: (a, "black"), "not a tree"),
        ("mutate", lambda a: a, "should return a tuple of one individual"),
        ("mutate", lambda a: ([1, 2],), "not a valid tree"),
        ("select", lambda population, k: [], "should return 20 members"),
        ("evaluate", lambda a: (math.nan,), "not a finite number"),
        ("evaluate", lambda a: "good", "one number for each"),
        ("evaluate_population", lambda trees: None, "should give every tree a fitness"),
        ("breed", lambda trees: [], "should return a list of trees"),
        ("individual", lambda: [], "not a valid tree"),
    ],
)
def test_a_faulty_operator_is_named(alias, result, message):
    def my_operator(*arguments):
        return result(*arguments)

    toolbox = small_toolbox(mutation_rate=1)
    toolbox.register(alias, my_operator)
    with pytest.raises(OperatorError, match=rf"{alias} operator my_operator.*{message}"):
        story(toolbox)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"fitness": "voting", "breeding": "brood"},
            "breeding: voting judges the whole population",
        ),
        ({"fitness": "voting", "evaluation": "racing"}, "evaluation: voting judges"),
        (
            {"fitness": "gauntlet", "breeding": {"name": "brood", "games": 1}},
            "stages fix the number",
        ),
        ({"breeding": "more-picky"}, 'needs crossover = "picky"'),
        ({"language": "cells", "repair": "turn-round"}, "defined for classic trees"),
        ({"language": "own-only", "repair": "turn-round", "tuning": "es"}, "no constants that can"),
        ({"fitness": "voting", "population": 1}, "at least two voters"),
        ({"population": 10_000, "breeding": {"name": "brood", "size": 100}}, "at most 500,000"),
        ({"judge": "population"}, "judge: should be a fixed player"),
        ({"elite": 21}, "elite: cannot be more"),
        ({"initial_depth": [6, 2]}, "initial_depth"),
        ({"start": "+ black"}, "start.0: the expression ends too soon"),
        ({"start": "+ black 10", "max_nodes": 2}, "start.0: is larger"),
        ({"opponent": "edgr"}, "did you mean 'edgar'"),
        ({"opponent": "populaton"}, "did you mean 'population'"),
        ({"opponent": {"name": "edgar", "epsilon": 2}}, "epsilon"),
        ({"opponent": {"name": "edgar", "epsilon": True}}, "epsilon: should be a number"),
        ({"opponent": {"name": "edgar", "epsilno": 0.1}}, "did you mean 'epsilon'"),
        ({"opponent": []}, "opponent"),
        ({"primitives": ["+"]}, "primitives: .*make no whole tree"),
        ({"populaton": 5}, "did you mean 'population'"),
        ({"population": 10**9}, "population"),
        ({"population": 100_000, "games": 1000}, "games: times the trees"),
    ],
)
def test_a_senseless_setup_is_refused_with_the_reason(settings, message):
    with pytest.raises(ConfigError, match=message):
        small_toolbox(**settings)


def test_a_judge_keeps_the_noise_that_it_was_given_and_a_default_one_has_none():
    noisy = {"name": "edgar", "epsilon": 1}
    given, default = (small_toolbox(**{key: noisy}).setup.judges for key in ("judge", "opponent"))
    assert [str(given[0]), str(default[0])] == ["edgar(epsilon=1.0)", "edgar"]
    player = othello_gp.load_player("random")
    assert league_score(player, given, 400, 0) > 0.4 > 0.2 > league_score(player, default, 400, 0)


def test_randomised_edgar_takes_its_own_opening_moves():
    (opponent,) = small_toolbox(
        opponent={"Name": "Randomised_Edgar", "opening-moves": 1}
    ).setup.opponent
    assert opponent.with_noise().strategy.opening_moves == 1


def test_choices_may_be_in_any_letter_case():
    typed = small_toolbox(Color="White", ties="RANDOM", opponent="Edgar", breeding="Brood").setup
    clean = small_toolbox(color="white", ties="random", opponent="edgar", breeding="brood").setup
    assert typed.model_dump() == clean.model_dump()


def test_a_clone_has_its_own_copy_of_what_a_user_added():
    toolbox = small_toolbox()
    original = tree(toolbox, "black", 3)
    original.notes = ["first"]
    for twin in (toolbox.clone(original), pickle.loads(pickle.dumps(original))):
        assert (twin, twin.notes, twin.cost) == (original, ["first"], 3)
        assert twin.notes is not original.notes


def test_self_play_says_that_it_needs_a_run():
    toolbox = small_toolbox(opponent="population")
    with pytest.raises(EvoplayError, match="needs `evolve`"):
        toolbox.evaluate(tree(toolbox, "black"))


def test_the_winner_is_chosen_on_validation_games_among_the_finalists():
    toolbox = small_toolbox(finalists=2)
    good, better = "black_corners", "- * 10 black_corners black_near_corners"
    lucky = [tree(toolbox, "black_near_corners", 1) for _ in range(3)]
    population = [tree(toolbox, better, 3), tree(toolbox, good, 2), *lucky]
    assert str(othello_gp.choose_winner(toolbox, population)) == good
