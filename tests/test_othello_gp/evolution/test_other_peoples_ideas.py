"""A user's function is judged rightly, or refused with the reason."""

import multiprocessing
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import algorithms, tools

import othello_gp
from evoplay import ConfigError, OperatorError
from tests.test_othello_gp.evolution.helpers import memory_of, small_toolbox, story, tree


def worst_game(trees, arena):
    return arena.play(trees).opponent_discs.max(axis=1)


def margin(trees, arena):
    games = arena.play(trees)
    return (games.opponent_discs - games.own_discs).mean(axis=1)


def total(trees, arena):
    return arena.play(trees).opponent_discs.sum(axis=1)


def doubled_in_place(trees, arena):
    costs = othello_gp.FITNESSES["opponent-discs"](trees, arena)
    costs *= 2
    return costs


def by_game(trees, arena):
    return arena.play(trees).opponent_discs


def costs(records):
    return [each[:-1] for each in records]


# Against these opponents, more games are the same games again.
STEADY = {"opponent": ["edgar", "swh"], "color": "both", "games": 4, "generations": 0}


@pytest.mark.parametrize("fitness", [worst_game, margin, total, doubled_in_place, by_game])
def test_racing_keeps_any_fitness_on_its_own_scale(fitness):
    plain = story(small_toolbox(fitness=fitness, **STEADY))
    raced = story(small_toolbox(fitness=fitness, evaluation="racing", **STEADY))
    assert costs(raced) == costs(plain)
    assert raced[0][-1] == 20 * 4 + 5 * 8 + 2 * 16


@pytest.mark.parametrize("fitness", [worst_game, margin, total, by_game])
@pytest.mark.parametrize("games", [1, 2, 7])
def test_so_does_culling_on_other_games(fitness, games):
    toolbox = small_toolbox(fitness=fitness, opponent="edgar", games=5, penalty="size")
    usual = toolbox.evaluate(tree(toolbox, "- black white"))
    with toolbox.arena.playing(games):
        if fitness is by_game or games > 5:
            assert toolbox.evaluate(tree(toolbox, "- black white")) == pytest.approx(usual)
            return
        with pytest.raises(OperatorError, match="return an array by tree and game"):
            toolbox.evaluate(tree(toolbox, "- black white"))


@pytest.mark.parametrize("fitness", [total, worst_game])
def test_so_does_a_registered_evaluate(fitness):
    toolbox = small_toolbox(evaluation="racing", **STEADY)
    toolbox.register("evaluate", lambda each: (fitness([each], toolbox.arena)[0],))
    assert costs(story(toolbox)) == costs(story(small_toolbox(fitness=fitness, **STEADY)))


@pytest.mark.parametrize("select", [tools.selRoulette, tools.selStochasticUniversalSampling])
def test_deaps_wheels_which_favour_the_worst_are_refused(select):
    with pytest.raises(ConfigError, match="favours the worst"):
        small_toolbox(selection=select)
    toolbox = small_toolbox()
    toolbox.register("select", select)
    with pytest.raises(ConfigError, match="favours the worst"):
        story(toolbox)


def test_runs_in_threads_follow_their_seeds():
    toolbox = small_toolbox(population=60, opponent=["champions", "random"])
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda seed: story(toolbox, seed), range(4)))
    assert together == [story(toolbox, seed) for seed in range(4)]


@pytest.mark.parametrize("others", [[], ["random"]])
def test_common_games_are_common_against_a_random_opponent_of_ones_own(others):
    def coin(board):
        return random.choice(board.legal_moves())

    equal = ["black", "+ black black", "* 10 black"]
    rivals = [coin, *others]
    toolbox = small_toolbox(opponent=rivals, common_games=True, start=equal, population=3, games=3)
    first, second = (next(othello_gp.evolve(toolbox, seed)).population for seed in (0, 1))
    assert len({tuple(each.cases) for each in first}) == 1
    assert len(set(first[0].cases)) > 1
    assert first[0].cost != second[0].cost


def test_a_terminal_that_draws_random_numbers_is_not_remembered():
    def jitter(own, opponent):
        return random.random()

    toolbox = small_toolbox(terminals=jitter, opponent="first-move", games=8)
    random.seed(0)
    assert len(set(toolbox.arena.play([tree(toolbox, "- jitter jitter")]).own_discs[0])) > 3


def test_a_breeding_that_returns_too_few_is_refused():
    def halving(population, count, toolbox):
        return population[: count // 2]

    with pytest.raises(OperatorError, match="halving should return 20 trees, not 10"):
        story(small_toolbox(breeding=halving))
    toolbox = small_toolbox()
    toolbox.register("breed", lambda trees: trees[1:])
    with pytest.raises(OperatorError, match="should return 20 trees, not 19"):
        story(toolbox)


def test_breeding_in_place_changes_no_earlier_record():
    def in_place(population, count, toolbox):
        population.reverse()
        return [toolbox.mutate(each)[0] for each in population]

    seen = [
        (record, [(str(each), each.cost) for each in record.population])
        for record in othello_gp.evolve(small_toolbox(breeding=in_place))
    ]
    for record, then in seen:
        assert [(str(each), each.cost) for each in record.population] == then


def test_a_fitness_that_sorts_its_trees_is_refused():
    def sorting(trees, arena):
        trees.sort(key=len)
        return total(trees, arena)

    with pytest.raises(OperatorError, match="sorting changed the list of trees"):
        story(small_toolbox(fitness=sorting))


def test_a_fitness_of_two_numbers_is_refused():
    with pytest.raises(OperatorError, match="one number for each"):
        story(small_toolbox(fitness=lambda trees, arena: [(1, len(each)) for each in trees]))


def test_cma_gives_one_result_whichever_eigenvectors_come_out(monkeypatch):
    tuning = {"name": "cma", "steps": 3, "samples": 4, "games": 2}
    start = "+ a1b1[] + b2c2[] + d1d2[] c3d3[]"
    toolbox = small_toolbox(
        language="rich", start=start, population=1, generations=1, tuning=tuning
    )
    expected, eigh = story(toolbox), np.linalg.eigh

    def other_signs(matrix):
        values, vectors = eigh(matrix)
        return values, vectors * (-1) ** np.arange(len(values))

    monkeypatch.setattr(np.linalg, "eigh", other_signs)
    assert story(toolbox) == expected


def simple_run(toolbox):
    random.seed(0)
    trees, _ = algorithms.eaSimple(toolbox.population(n=20), toolbox, 0.8, 0.2, 2, verbose=False)
    return [(str(each), each.fitness.values) for each in trees]


@pytest.mark.parametrize("opponent", ["random", ["edgar", "random", "swh"]])
def test_deaps_loop_gets_from_one_batch_what_it_would_get_one_by_one(opponent):
    toolbox = small_toolbox(opponent=opponent, color="both")
    together = simple_run(toolbox)
    toolbox.register("map", map)
    assert simple_run(toolbox) == together


def height(individual):
    return (individual.height + random.random(),)


def test_a_pool_of_processes_can_be_the_map():
    toolbox = small_toolbox(opponent="edgar")
    expected = story(toolbox)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        toolbox.register("map", pool.map)
        assert story(toolbox) == expected
        for text, fitness in simple_run(toolbox):
            assert fitness == toolbox.evaluate(tree(toolbox, text))
        toolbox.register("evaluate", height)
        assert story(toolbox) == story(toolbox) != story(toolbox, seed=1)


def test_a_population_and_a_toolbox_can_be_pickled():
    toolbox = small_toolbox(crossover="picky", language="rich")
    *_, last = othello_gp.evolve(toolbox)
    twins = pickle.loads(pickle.dumps(last.population))
    assert [(each, each.cost, memory_of(each)) for each in twins] == [
        (each, each.cost, memory_of(each)) for each in last.population
    ]
    assert story(pickle.loads(pickle.dumps(toolbox))) == story(toolbox)


def test_repeated_games_take_no_memory():
    toolbox = small_toolbox(opponent="edgar", population=200, games=10_000, generations=0)
    story(small_toolbox(opponent="edgar"))
    tracemalloc.start()
    (record,) = othello_gp.evolve(toolbox)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert record.games == 2_000_000
    assert peak < 8 * record.games / 2
