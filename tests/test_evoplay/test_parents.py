import functools
import random

import numpy as np
import pytest
from deap import base, tools

from evoplay import OperatorError, declare
from evoplay.adapter import Operator


class Cost(base.Fitness):
    weights = (-1.0,)


class Member(list):
    def __init__(self, cost):
        self.fitness = Cost((cost,))


def watch(function, size=50, generations=10, levels=100, seed=0, **options):
    """As a loop does, on populations whose costs have so many levels."""
    random.seed(seed)
    np.random.seed(seed)
    select = Operator(functools.partial(function, **options), "the selection")
    for _ in range(generations):
        population = [Member(random.randint(1, levels)) for _ in range(size)]
        select.parents(population, size, Member)


def selection_problem(function, **run):
    return Operator(function, "the selection").why_it_cannot_select(**run)


def shuffled(population, k):
    return random.sample(population, k)


@pytest.mark.parametrize(
    ("select", "fault"),
    [
        (tools.selBest, "keeps everybody"),
        (tools.selWorst, "keeps everybody"),
        (tools.selNSGA2, "keeps everybody"),
        (shuffled, "keeps everybody"),
        (tools.selRoulette, "favours the worst"),
        (tools.selStochasticUniversalSampling, "favours the worst"),
        (tools.selLexicase, "one parent for all"),
    ],
)
def test_a_selection_is_judged_by_its_parents_whatever_its_name(select, fault):
    def mine(population, k):
        return select(population, k)

    with pytest.raises(OperatorError, match=f"the selection mine .*{fault}.*any_parents"):
        watch(mine)
    watch(declare(any_parents=True)(mine))


@pytest.mark.parametrize("levels", [1, 2, 100])
@pytest.mark.parametrize("size", [1, 2, 6, 50])
def test_sound_selections_and_the_random_control_pass(size, levels):
    for seed in range(5):
        watch(tools.selRandom, size, 40, levels, seed)
        for tournsize in 2, 7:
            watch(tools.selTournament, size, 40, levels, seed, tournsize=tournsize)
        watch(lambda trees, k: (tools.selBest(trees, k // 2 + 1) * 2)[:k], size, 1, levels, seed)


def test_deaps_selections_are_rehearsed_before_a_run_and_draw_nothing_from_it():
    before = random.getstate()
    assert "DEAP's selRoulette favours the worst" in selection_problem(tools.selRoulette)
    assert "DEAP's selBest keeps everybody" in selection_problem(tools.selBest)
    assert not selection_problem(tools.selRoulette, maximised=True)
    assert not selection_problem(tools.selLexicase, objectives=3)
    assert not selection_problem(tools.selRandom)
    assert not selection_problem(functools.partial(tools.selTournament, tournsize=3))
    assert random.getstate() == before
