import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mastermind import AnswerError, CodeError, Rules, score
from mastermind.kernels.codes import all_codes
from tests.test_mastermind.helpers import (
    SAMPLE_GAME,
    SECRET,
    any_rules,
    codes,
    every_code,
    naive_score,
)


def test_the_courseworks_sample_game():
    assert {guess: score(SECRET, guess) for guess in SAMPLE_GAME} == SAMPLE_GAME


@pytest.mark.parametrize(
    ("secret", "guess", "answer"),
    [
        ("1234", "1122", (1, 1)),
        ("1122", "2211", (0, 4)),
        ("654321", "111111", (1, 0)),
        ("aZ", [35, 10], (0, 2)),
        (np.array([1, 2]), (1, 3), (1, 0)),
    ],
)
def test_a_peg_is_counted_once(secret, guess, answer):
    assert score(secret, guess) == answer


@given(st.data(), any_rules())
def test_score_is_what_a_person_would_count(data, rules):
    secret, guess = data.draw(codes(rules)), data.draw(codes(rules))
    assert score(secret, guess) == score(guess, secret) == naive_score(secret, guess)
    assert rules.check_answer(score(secret, guess))


@given(any_rules(4, 5))
def test_codes_are_numbered_in_lexicographic_order(rules):
    assert [rules.code_at(index) for index in range(rules.size)] == every_code(rules)
    assert list(map(tuple, all_codes(rules.pegs, rules.colors, rules.repeats))) == every_code(rules)


@pytest.mark.parametrize("guess", ["123", "12 4", "", [1, 2, 3, 36], [1, 2, 3, 1.0], 1234, None])
def test_a_malformed_code_is_refused(guess):
    with pytest.raises(CodeError):
        score("1234", guess)


@pytest.mark.parametrize("answer", [(3, 1), (2, 3), (-1, 0), (1,), "12", (1.0, 0), None])
def test_an_impossible_answer_is_refused(answer):
    with pytest.raises(AnswerError):
        Rules(4, 6).check_answer(answer)


@pytest.mark.parametrize(
    ("size", "cause"),
    [((0, 6), "pegs"), ((17, 6), "pegs"), ((4, 37), "colors"), ((7, 6, False), "without repeats")],
)
def test_an_unsupported_size_is_refused(size, cause):
    with pytest.raises(ValueError, match=cause):
        Rules(*size)
