import random

import numpy as np
from scipy import stats

from evoplay import rng
from evoplay.seeding import GlobalRandom


def test_the_stream_is_the_published_splitmix64():
    state = rng.new_state(1234567)
    assert [rng.next_bits(state) for _ in range(2)] == [6457827717110365317, 3203168211198807973]


def test_draws_are_uniform():
    state = rng.new_state(1)
    assert stats.chisquare(np.bincount([rng.below(state, 7) for _ in range(7000)])).pvalue > 0.01
    assert stats.kstest([rng.uniform(state) for _ in range(7000)], "uniform").pvalue > 0.01


def test_a_run_and_its_caller_do_not_disturb_each_other():
    def run(caller_draws):
        generators, drawn = GlobalRandom(5), []
        for _ in range(2):
            with generators.lent():
                drawn += [random.random(), np.random.random()]
            caller_draws()
        return drawn

    before = random.getstate()
    undisturbed = run(lambda: None)
    assert random.getstate() == before
    assert run(lambda: (random.random(), np.random.random())) == undisturbed
    assert len(set(undisturbed)) == 4
