import random
from collections import Counter

import numpy as np
import pytest
from deap import algorithms

from mastermind import History, Individual, Rules, demonstrate, make_toolbox
from mastermind.evolution.population import Maximised
from mastermind.players.demonstration import cull, points
from tests.test_mastermind.test_players import drawn

SEEING = History(Rules(4, 8), [("0123", (4, 0))])


def toolbox_with(**settings):
    return make_toolbox(player="demonstration", **settings)


def endings(**settings):
    toolbox = toolbox_with(**settings)
    secrets = enumerate(drawn(toolbox.setup.rules, 40))
    return Counter([*demonstrate(code, toolbox, seed=seed)][-1].ending for seed, code in secrets)


def run_from(codes, **settings):
    toolbox = toolbox_with(pegs=4, population=len(codes), **settings)
    toolbox.register("population", lambda n: codes)
    return toolbox, demonstrate("0123", toolbox)


def test_fifty_points_in_place_and_five_elsewhere():
    assert points(Individual([0, 2, 1, 7], SEEING)) == (60,)


@pytest.mark.parametrize(
    ("values", "spared", "fully"),
    [
        ([5, 10, 15, 100, 20, 60], [10, 100, 60], [100, 60]),
        ([0, 0, 0], [0], []),
        ([5, 5, 5, 6], [5, 5, 5, 6], [5, 5, 5, 6]),  # The mean is rounded.
    ],
)
def test_culling_spares_the_one_after_each_death_unless_it_is_full(values, spared, fully):
    population = [Individual([0] * 4, SEEING, Maximised((value,))) for value in values]
    for full, expected in (False, spared), (True, fully):
        assert [each.fitness.values[0] for each in cull(population, 0, full=full)] == expected


def test_the_sources_culling_solves_what_full_culling_mostly_cannot():
    assert endings() == {"solved": 40}
    assert endings(full_culling=True)["stalled"] > 25


def test_each_adjacent_pair_adds_one_child():
    toolbox, records = run_from(
        [[0, 4, 4, 4], [0, 5, 5, 5], [0, 6, 6, 6], [0, 7, 7, 7], [0, 4, 5, 6]]
    )
    toolbox.register("mutate", lambda individual: (individual,))
    codes = [next(records), next(records)][1].population.codes.tolist()
    assert len(codes) == 7
    assert set(codes[5]) <= {0, 4, 5}
    assert set(codes[6]) <= {0, 6, 7}


def test_equal_fitness_grows_by_half_up_to_the_cap():
    still = {"mutation": {"rate": 0}, "max_population": 30, "generations": 5}
    records = list(run_from([[0, 4, 4, 4]] * 8, **still)[1])
    assert [len(each.population.codes) for each in records] == [8, 12, 18, 27, 30, 30]
    assert [each.ending for each in records] == [None] * 5 + ["out of generations"]


@pytest.mark.parametrize(
    ("codes", "ending"),
    [
        ([[7] * 4] * 2, "extinct"),
        ([[0, 7, 7, 7], [7] * 4], "stalled"),
        ([[7] * 4, [0, 1, 2, 3]], "solved"),
    ],
)
def test_how_a_run_ends(codes, ending):
    assert [*run_from(codes)[1]][-1].ending == ending


@pytest.mark.parametrize("once", [True, False])
def test_with_the_first_improvement_no_code_is_created_twice(once):
    records = list(demonstrate("01234567", toolbox_with(no_guess_twice=once), seed=2))
    different = {bytes(code) for each in records for code in each.population.codes}
    assert (len(different) == records[-1].evaluations) == once


@pytest.mark.parametrize(("swap_pegs", "ending"), [(True, "solved"), (False, "out of generations")])
def test_with_the_second_misplaced_pegs_find_their_places(swap_pegs, ending):
    still = {"mutation": {"rate": 0}, "generations": 15, "swap_pegs": swap_pegs}
    assert [*run_from([[1, 2, 3, 0]] * 20, **still)[1]][-1].ending == ending


def test_deaps_own_loop_runs_on_it_too():
    random.seed(1)
    toolbox = toolbox_with(pegs=4)
    toolbox.history = SEEING
    first = toolbox.population(n=200)
    before = np.mean([points(each) for each in first])
    last, _ = algorithms.eaSimple(first, toolbox, 0.5, 0.5, 3, verbose=False)
    assert np.mean([each.fitness.values for each in last]) > before
