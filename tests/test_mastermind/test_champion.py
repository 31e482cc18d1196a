import json
from collections import Counter
from typing import get_args

import numpy as np
import pytest

from evoplay.rng import new_state
from mastermind import History, Rules, make_toolbox
from mastermind.evolution.population import draw_codes
from mastermind.players.champion.budget import Ingredient
from mastermind.players.champion.openings import SIZES, opening_for, rules_of_key, shipped_table
from mastermind.players.champion.splitting import SampledHistory
from tests.test_mastermind.helpers import every_code, naive_fitting
from tests.test_mastermind.test_players import CLASSIC, drawn, play


@pytest.mark.parametrize("repeats", [True, False])
def test_the_sample_holds_only_codes_that_fit_and_covers_them_evenly(repeats):
    history = History(Rules(5, 7, repeats), [("00112", (1, 1)), ("01345", (1, 3))])
    sampler = make_toolbox(pegs=5, colors=7, repeats=repeats, player="champion").sampler
    fitting = naive_fitting(history)
    start = np.array(fitting[:1] * 512, np.uint8)  # The worst start: every walker on one code.
    seen = Counter(
        map(tuple, sampler.gather(history, start, 2_000_000, new_state(1)).fitting.tolist())
    )
    assert sorted(seen) == fitting
    shares = np.array(list(seen.values())) / seen.total() * len(fitting)
    assert shares.std() < 0.2
    assert 0.5 < shares.min() < shares.max() < 1.6


def test_it_beats_every_one_step_rule_on_all_classic_secrets():
    assert sum(len(g.turns) for g in play(CLASSIC, every_code(CLASSIC), player="champion")) < 5668


def test_the_fitness_of_a_guess_is_the_mean_of_the_guesses_left():
    toolbox = make_toolbox(pegs=2, colors=4, player="champion")
    sample = np.array([[0, 1], [0, 2], [0, 3]], np.uint8)
    toolbox.history = SampledHistory(History(Rules(2, 4)), sample)
    guess = toolbox.individual()
    guess[:] = 0, 1  # Wins, or leaves two that take three guesses between them.
    assert toolbox.evaluate(guess) == (pytest.approx(3 / 3),)
    guess[:] = 3, 3  # Tells 03 from the other two.
    assert toolbox.evaluate(guess) == (pytest.approx((1 + 3) / 3),)


@pytest.mark.parametrize("ingredient", get_args(Ingredient))
def test_each_ingredient_can_be_left_out_and_changes_the_play(ingredient):
    rules = Rules(8, 12)
    whole, less = (
        play(rules, drawn(rules, 2), player="champion", effort=8000, without=without)
        for without in ([], [ingredient])
    )
    assert all(game.solved for game in less)
    assert [game.turns for game in less] != [game.turns for game in whole]


@pytest.mark.parametrize("rules", [Rules(12, 20), Rules(16, 16, False), Rules(16, 36)], ids=str)
def test_the_largest_sizes_finish_even_with_little_effort(rules):
    (game,) = play(rules, drawn(rules, 1), player="champion", effort=40_000)
    assert game.solved


def test_effort_sets_the_evaluations():
    rules = Rules(8, 16)
    low, high = (
        play(rules, drawn(rules, 1), player="champion", effort=n)[0] for n in (10**4, 10**5)
    )
    assert 3 * low.evaluations < high.evaluations < 2.1 * 10**5 * len(high.turns)


def test_the_table_has_legal_guesses_two_moves_deep_for_each_size():
    assert [rules_of_key(key) for key in shipped_table()] == list(SIZES)
    for rules in SIZES:
        first = rules.check_code(opening_for(History(rules)))
        history = History(rules, [(first, (1, 1))])
        assert rules.check_code(second := opening_for(history))
        assert opening_for(history.after(second, (1, 0))) is None
        other = draw_codes(rules, 1, new_state(0))[0].tolist()
        assert opening_for(History(rules, [(other, (1, 1))])) is None


def test_the_command_rebuilds_the_shipped_table(python, tmp_path):
    assert python("-m", "mastermind", "openings", "--size=4x6", "--out=t.json").returncode == 0
    assert json.loads((tmp_path / "t.json").read_text())["sizes"] == {"4x6": shipped_table()["4x6"]}
