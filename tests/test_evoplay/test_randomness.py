import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import stats

from evoplay import rng, seeding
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
            with generators.in_force():
                drawn += [random.random(), np.random.random()]
            caller_draws()
        return drawn

    before = random.getstate()
    undisturbed = run(lambda: None)
    assert random.getstate() == before
    assert run(lambda: (random.random(), np.random.random())) == undisturbed
    assert len(set(undisturbed)) == 4


def draws(seed):
    with GlobalRandom(seed).in_force():
        return [time.sleep(0.001) or random.random() for _ in range(5)]


def test_threads_take_turns():
    before = random.getstate()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draws, range(8))) == list(map(draws, range(8)))
    assert random.getstate() == before


def test_no_thread_goes_ahead_of_one_that_is_only_slow():
    def slow(seed, pause=0.2):
        with GlobalRandom(seed).in_force():
            return [threading.Event().wait(pause) or random.random() for _ in range(2)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(slow, range(2))) == [slow(0, 0), slow(1, 0)]


def test_a_run_that_waits_for_its_own_threads_lets_them_go_ahead():
    joined = []
    with GlobalRandom(9).in_force(), ThreadPoolExecutor(2) as pool:
        inner = list(pool.map(draws, range(3)))
        (thread := threading.Thread(target=lambda: joined.append(draws(3)))).start()
        thread.join()
        own = random.random()
    assert (inner + joined, own) == (list(map(draws, range(4))), draws(9)[0])


def test_a_pools_workers_follow_the_seed():
    def mapped(seed, call):
        with GlobalRandom(seed).in_force(), ThreadPoolExecutor(2) as pool:
            return seeding.seeded_map(pool.map, lambda item: random.random(), "abc", call)

    assert mapped(1, 0) == mapped(1, 0)
    assert len({*mapped(1, 0), *mapped(2, 0), *mapped(1, 1)}) == 9
