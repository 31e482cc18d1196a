"""Python sees Ctrl-C only between kernels, so long work is cut up, or done in another thread."""

import signal
import threading

import numpy as np
import pytest

from evoplay import lexicase
from evoplay.rng import new_state
from mastermind import History, Rules
from mastermind.kernels import scoring
from mastermind.players.exhaustive import codes_of
from tests.test_mastermind.helpers import holder


def test_ctrl_c_ends_a_search_that_would_take_for_ever():
    guesses = np.random.default_rng(0).integers(0, 36, (19, 16)).tolist()
    history = History(Rules(16, 36), [(each, holder(guesses[0])(each)) for each in guesses[1:]])
    assert not history.find(1000, 10_000).complete
    main = threading.main_thread().ident
    threading.Timer(0.1, signal.pthread_kill, (main, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        history.find(1000, 10**15)


def test_parts_counted_in_several_calls_are_the_same(monkeypatch):
    codes = codes_of(Rules(3, 6))
    whole = scoring.part_sizes(codes, codes, 6)
    monkeypatch.setattr(scoring, "_PAIRS_A_CALL", 1)
    assert scoring.part_sizes(codes, codes, 6).tolist() == whole.tolist()


def test_lexicase_in_several_calls_fills_every_place(monkeypatch):
    monkeypatch.setattr(lexicase, "_PAIRS_A_CALL", 10)
    chosen = lexicase.choose_by_cases(
        np.array([[2.0, 2], [0, 1], [1, 0]]), 100, new_state(1), 1.0, tolerant=False
    )
    assert set(chosen.tolist()) == {1, 2}
