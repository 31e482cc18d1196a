from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evoplay.rng import new_state
from mastermind import ContradictionError, History, Rules
from mastermind.evolution.population import copy_best, draw_codes
from mastermind.kernels.codes import distinct
from mastermind.kernels.scoring import distances, part_sizes, split
from tests.test_mastermind.helpers import (
    SAMPLE_GAME,
    any_rules,
    every_code,
    histories,
    naive_fitting,
    naive_score,
)

FARTHEST = History(Rules(16, 2), [([0] * 16, (16, 0)), ([0, 1] * 8, (0, 16))] * 20)


@given(histories(any_rules(), max_turns=20), st.integers(0, 130))
@example(FARTHEST, 70)
def test_distances_equal_a_naive_sum(history, count):
    codes = draw_codes(history.rules, count, new_state(count))
    expected = []
    for code in codes.tolist():
        gaps = [np.subtract(naive_score(code, guess), answer) for guess, answer in history]
        expected.append(sum(abs(e) + 1e3 * abs(m) + 1e6 * abs(e + m) for e, m in gaps))
    arrays = history.guesses, history.answers
    assert distances(codes, history.rules.colors, *arrays, (1.0, 1e3, 1e6)).tolist() == expected


@given(any_rules(), st.sampled_from([(3, 600), (70, 9), (1, 0)]))
@example(Rules(16, 16, repeats=False), (3, 600))
@example(Rules(1, 2), (3, 600))
def test_parts_equal_a_naive_count(rules, counts):
    guesses, secrets = (draw_codes(rules, count, new_state(1)) for count in counts)
    answers = [(e, common - e) for common in range(rules.pegs + 1) for e in range(common + 1)]
    for guess, sizes in zip(guesses, part_sizes(guesses, secrets, rules.colors).T, strict=True):
        naive = Counter(naive_score(secret, guess.tolist()) for secret in secrets.tolist())
        assert sizes.tolist() == [naive[answer] for answer in answers]
    ordered, ends = split(guesses[-1:], secrets, rules.colors)
    by_answer = sorted(
        secrets.tolist(), key=lambda s: answers.index(naive_score(s, guess.tolist()))
    )
    assert (ordered.tolist(), ends.tolist()) == (by_answer, sizes.cumsum().tolist())


@given(histories(any_rules(5, 5), max_turns=4, honest=False))
def test_the_search_finds_exactly_the_codes_that_fit(history):
    found = history.find(5000)
    assert found.complete
    assert sorted(map(tuple, found.codes.tolist())) == naive_fitting(history)


def test_the_published_numbers_of_remaining_codes():
    turns = list(SAMPLE_GAME.items())
    games = [History(Rules(6, 10, repeats=False), turns[:n]) for n in range(1, 8)]
    assert [len(game.find(10**6).codes) for game in games] == [23280, 5174, 889, 96, 24, 2, 1]
    assert len(History(Rules(4, 10, repeats=False), [("4089", (0, 0))]).find(999).codes) == 360


def test_a_search_that_stops_short_says_so():
    history = History(Rules(4, 6), [("0123", (0, 0))])
    assert [history.find(limit).complete for limit in (15, 16)] == [False, True]
    assert not history.find(100, steps=5).complete
    assert history.check(steps=5) is None


def test_turns_past_the_sixty_fourth_count_too():
    history = History(Rules(4, 6), [("0000", (0, 0))] * 64 + [("1234", (2, 2))])
    assert sorted(map(tuple, history.find(999).codes.tolist())) == naive_fitting(history)
    with pytest.raises(ContradictionError):
        history.after("1111", (0, 0)).check()


@given(histories(any_rules(3, 4), max_turns=5, honest=False))
def test_a_suspect_is_a_turn_without_which_some_code_fits(history):
    turns = list(history)
    others = [History(history.rules, turns[:n] + turns[n + 1 :]) for n in range(len(turns))]
    assert history.suspects() == tuple(n for n, rest in enumerate(others) if naive_fitting(rest))


def test_distinct_keeps_the_first_of_each():
    codes = draw_codes(Rules(4, 6), 3000, new_state(0))
    assert list(map(tuple, distinct(codes))) == list(dict.fromkeys(map(tuple, codes)))
    assert len(distinct(np.array(every_code(Rules(14, 2)), np.uint8))) == 2**14


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=20), st.data())
def test_copy_best_is_a_stable_sort(costs, data):
    best = np.empty((data.draw(st.integers(0, len(costs))), 1), np.uint8)
    copy_best(np.arange(len(costs), dtype=np.uint8).reshape(-1, 1), np.array(costs, float), best)
    assert best.ravel().tolist() == np.argsort(costs, kind="stable")[: len(best)].tolist()
