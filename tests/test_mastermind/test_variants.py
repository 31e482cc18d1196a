"""Exact pegs only, an adversary and a liar."""

import functools
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoplay
import experiments
from evoplay import ConfigError, EvoplayError
from mastermind import (
    FITNESSES,
    PLAYERS,
    ContradictionError,
    History,
    Individual,
    Rules,
    guess_counts,
    make_toolbox,
    score,
    solve,
    suggest,
)
from tests.test_mastermind.helpers import any_rules, codes, every_code, naive_score

BUILT_IN = ["ga", "random-search", "berghman", "champion", "first-consistent", "random-consistent"]
ONE_STEP = ["knuth", "entropy", "expected-size", "most-parts"]


def told(rules, secret, guess):
    exact, misplaced = naive_score(secret, guess)
    return exact, misplaced * (rules.feedback == "full")


def false_turns(rules, secret, turns):
    return [(guess, answer) for guess, answer in turns if told(rules, secret, guess) != answer]


def naively_fits(history, code):
    wrong = false_turns(history.rules, code, history)
    about_a_win = any(guess == code or answer[0] == len(code) for guess, answer in wrong)
    return len(wrong) <= history.rules.lies and not about_a_win


@st.composite
def histories(draw):
    variant = {
        "feedback": draw(st.sampled_from(["full", "exact"])),
        "lies": draw(st.integers(0, 2)),
    }
    rules = replace(draw(any_rules(4, 4)), **variant)
    secret, guesses = (
        draw(codes(rules)),
        draw(st.lists(codes(replace(rules, repeats=True)), max_size=6)),
    )
    return History(
        rules, [(g, told(rules, draw(st.just(secret) | codes(rules)), g)) for g in guesses]
    )


@given(histories())
def test_search_filter_and_fitness_agree_with_trying_every_code(history):
    everything = every_code(history.rules)
    fitting = [code for code in everything if naively_fits(history, code)]
    found = history.find(1000)
    assert (sorted(map(tuple, found.codes.tolist())), found.complete) == (fitting, True)
    assert history.keep_fitting(np.array(everything, np.uint8)).tolist() == list(map(list, fitting))
    for code in everything[::7]:
        individual = Individual(code, history)
        (cost,) = FITNESSES["distance"](individual)
        assert (cost == 0, cost) == (code in fitting, sum(individual.cases))
    if len(fitting) > 1:
        assert not history.find(len(fitting) - 1).complete


def test_the_exact_search_uses_turns_past_a_vectors_width():
    rules, generator = Rules(5, 5, feedback="exact"), random.Random(0)
    guesses = [(0,) * 5] * 64 + [rules.code_at(generator.randrange(rules.size)) for _ in range(4)]
    history = History(rules, [(guess, told(rules, (0, 1, 2, 3, 4), guess)) for guess in guesses])
    fitting = [code for code in every_code(rules) if naively_fits(history, code)]
    assert sorted(map(tuple, history.find(5000).codes.tolist())) == fitting


@pytest.mark.parametrize(
    ("player", "counts"),
    [
        ("knuth", [1, 1, 8, 29, 101, 232, 430, 402, 86, 6]),
        ("most-parts", [1, 4, 14, 43, 110, 229, 406, 358, 125, 6]),
    ],
)
def test_one_step_rules_give_the_independent_totals_with_exact_pegs(player, counts):
    assert list(guess_counts(player, 4, 6, feedback="exact").values()) == counts


def test_first_consistent_gives_the_independent_total_with_exact_pegs():
    toolbox = make_toolbox(pegs=4, colors=6, feedback="exact", player="first-consistent")
    counts = Counter(len(solve(code, toolbox=toolbox).turns) for code in every_code(Rules(4, 6)))
    assert [counts[n] for n in range(1, 13)] == [1, 4, 14, 42, 109, 237, 336, 312, 169, 51, 18, 3]


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize("player", BUILT_IN + ONE_STEP)
def test_every_player_solves_with_exact_pegs_and_is_told_no_more(player, repeats):
    toolbox = make_toolbox(pegs=4, colors=5, repeats=repeats, feedback="Exact", player=player)
    game = solve("3104", toolbox=toolbox)
    assert game.solved
    assert not any(answer.misplaced for answer in game.answers)
    for answer in functools.partial(score, "3104"), lambda guess: score("3104", guess).exact:
        assert solve(answer, toolbox=toolbox) == game


@pytest.mark.parametrize("seed", range(3))
def test_the_champion_fits_a_puzzle_of_22_guesses(seed):
    rules, generator = Rules(16, 10, feedback="exact"), random.Random(seed)
    secret, *guesses = (rules.code_at(generator.randrange(rules.size)) for _ in range(40))
    turns = [(g, exact) for g in guesses if (exact := naive_score(secret, g)[0]) <= 3][:22]
    guess = suggest(History(rules, turns), player="champion")
    assert [naive_score(guess, g)[0] for g, _ in turns] == [exact for _, exact in turns]


@pytest.mark.parametrize("feedback", ["full", "exact"])
def test_the_adversary_leaves_the_most_codes(feedback):
    game = solve(pegs=3, colors=4, maker="adversary", feedback=feedback, seed=2)
    left = every_code(game.rules)
    for guess, answer in game.turns:
        parts = Counter(told(game.rules, code, guess) for code in left)
        assert parts[answer] == max(parts.values())
        assert answer.exact < 3 or len(left) == 1
        left = [code for code in left if told(game.rules, code, guess) == answer]
    assert game.solved


def test_knuth_needs_five_guesses_against_the_adversary():
    assert len(solve(pegs=4, colors=6, player="knuth", maker="adversary").turns) == 5


@pytest.mark.parametrize("feedback", ["full", "exact"])
@pytest.mark.parametrize("player", BUILT_IN)
def test_a_player_that_allows_for_lies_beats_a_liar_who_tells_them_all(player, feedback):
    liar = {"name": "liar", "lies": 2, "chance": 1}
    game = solve("3104", 4, 5, maker=liar, player=player, feedback=feedback)
    assert game.solved
    assert false_turns(game.rules, (3, 1, 0, 4), game.turns) == list(game.turns[:2])


def test_ga_solves_every_game_of_6x9_with_one_lie():
    toolbox = make_toolbox(pegs=6, colors=9, maker="liar", record_generations=False)
    games = [solve(toolbox=toolbox, seed=seed) for seed in range(200)]
    assert all(game.solved for game in games)
    lies = Counter(len(false_turns(g.rules, g.guesses[-1], g.turns)) for g in games)
    assert set(lies) == {0, 1}
    assert lies[1] > 150


def test_a_player_cannot_tell_a_liar_from_a_person_who_gives_the_same_answers():
    toolbox = make_toolbox(pegs=5, colors=8, maker={"name": "liar", "chance": 0.9})
    game = solve(toolbox=toolbox, seed=3)
    answers = iter(game.answers)
    assert solve(lambda guess: next(answers), toolbox=toolbox, seed=3) == game


def test_one_lie_too_many_is_a_contradiction():
    with pytest.raises(ContradictionError, match="more than 1 of them must be false"):
        History(Rules(2, 2, lies=1), [("00", "0 0"), ("11", "0 0")] * 2).check()


def test_a_users_maker_and_player():
    def first_is_false(secret, guess, history, *, lies=1):
        return history.rules.score(secret, guess) if history or guess == secret else (0, 0)

    def any_that_fits(history):
        return history.find(1).codes[0]

    with pytest.raises(ConfigError, match="allows_lies=True"):
        solve("0012", 4, 3, maker=first_is_false, player=any_that_fits)
    evoplay.declare(allows_lies=True)(any_that_fits)
    assert solve("0012", 4, 3, maker=first_is_false, player=any_that_fits).solved
    with pytest.raises(EvoplayError, match=r"first_is_false gave a bad answer.*`lies` allows 0"):
        solve("0012", 4, 3, maker={"name": first_is_false, "lies": 0}, player=any_that_fits)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *(
            (functools.partial(solve, None, 4, 6, maker="liar", player=p), "allow for lies")
            for p in ONE_STEP
        ),
        (lambda: make_toolbox(maker="adversary"), "its limit is 10,000,000"),
        (lambda: solve("0123", 4, 6, maker="adversary"), "keeps no secret"),
        (lambda: solve(print, 4, 6, maker="adversary"), "would never be asked"),
        (lambda: make_toolbox(feedback="exakt"), "did you mean 'exact'"),
        (lambda: make_toolbox(maker={"name": "liar", "lies": 11}), "lies"),
        (lambda: Rules(4, 6, feedback="exact").check_answer(5), "5 exact is an impossible"),
        (lambda: suggest(History(Rules(8, 16, lies=1)), toolbox=make_toolbox()), "made for"),
    ],
)
def test_what_cannot_be_played_is_refused(call, message):
    with pytest.raises(EvoplayError, match=message):
        call()


def test_the_lists_above_have_every_built_in_player():
    assert {*BUILT_IN, *ONE_STEP} == {
        n for n, f in PLAYERS.items() if evoplay.plugins.is_built_in(f)
    }


def test_a_study_of_variants_reports_the_answers_that_were_given(tmp_path):
    setups = {
        "exact": {"feedback": "exact"},
        "liar": {"maker": {"name": "liar", "chance": 1}},
        "adversary": {"maker": "adversary"},
        "unsolved": {"maker": "adversary", "max_guesses": 1},
    }
    defaults = {"pegs": 4, "colors": 6, "player": "random-consistent"}
    study = {"game": "mastermind", "trials": 2, "defaults": defaults, "setups": setups}
    run = experiments.run_study(study, out=tmp_path, jobs=1)
    secrets = run.trials.groupby("setup", observed=True)["secret"].agg(list)
    assert (secrets["exact"], secrets["unsolved"]) == (secrets["liar"], ["", ""])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "False answers: to guess 1." in page
    assert "none was kept" in page
    assert "Published mean guesses" not in page
