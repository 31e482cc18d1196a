"""Fixed budgets, targets and warnings for a user's own problem, whose every value is known."""

import math

import pytest

import experiments
from evoplay import EvoplayError


def descend(seed, *, speed: float = 1, price: int = 10):
    """The error falls by `speed` a generation, from 20 or 21."""
    for generation in range(11):
        error = 20 + seed % 2 - speed * generation
        yield {"generation": generation, "loss": error, "evaluations": price * (generation + 1)}


def study_of(trial, **setups):
    study = {"trial": trial, "measure": {"column": "loss", "better": "lower"}, "setups": setups}
    return experiments.run_study(study, "out", trials=12, jobs=1, report=False, progress=False)


def test_a_dear_method_wins_by_generations_and_loses_at_a_fixed_budget():
    run = study_of(descend, plain={}, dear={"speed": 2, "price": 40})
    assert list(run.compare()[["difference", "verdict"]].iloc[0]) == [-10, "better"]
    (warning,) = run.warnings()
    assert "“dear” used 440 evaluations to the 110 of “plain”" in warning
    at_budget = run.compare(budget=110).iloc[0]
    assert (at_budget.difference, at_budget.verdict) == (10 - 2, "worse")
    assert at_budget.measure == "loss at 110 evaluations"
    start = run.summary()["start"][0]
    assert list(run.summary(budget=80)["mean"]) == pytest.approx([start - 7, start - 2])
    assert list(run.summary(budget=39)["trials"]) == [12, 0]


def test_the_share_that_reached_a_target_counts_those_that_never_did():
    run = study_of(descend, plain={}, fast={"speed": 2})
    even = (run.trials["seed"] % 2 == 0).mean()
    assert 0 < even < 1
    curves = {
        name: dict(zip(rows["budget"], rows["share"], strict=True))
        for name, rows in run.reached(10).groupby("setup")
    }
    assert curves == {"plain": {10: 0, 110: even}, "fast": {10: 0, 60: even, 70: 1, 110: 1}}


def test_a_run_that_does_not_improve_is_warned_of():
    (warning,) = study_of(descend, plain={}, stuck={"speed": 0}, worse={"speed": -1}).warnings()
    assert "no better than generation 0" in warning
    assert [f"“{name}”" in warning for name in ("plain", "stuck", "worse")] == [False, True, True]


def test_a_trial_with_one_row_has_no_generation_0_to_beat():
    assert study_of(lambda seed: {"loss": seed % 5}, only={}).warnings() == []


def test_a_cost_that_is_no_running_total_is_refused():
    def uneven(seed):
        yield from ({"generation": n, "loss": 1, "evaluations": 5 - n} for n in range(3))

    with pytest.raises(EvoplayError, match="running total"):
        study_of(uneven, only={}).summary(budget=4)


def test_mastermind_reaches_a_target_by_whole_games():
    study = {"game": "mastermind", "setups": {"ga": {"pegs": 3, "colors": 4}}}
    run = experiments.run_study(study, "out", trials=12, jobs=1, report=False, progress=False)
    last = run.reached(3).iloc[-1]
    assert 0 < last["share"] == (run.trials["guesses"] <= 3).mean() < 1
    assert (last["budget"], last["budget_unit"]) == (run.trials["evaluations"].max(), "evaluations")


def test_work_needed_as_the_measure_is_not_expected_to_fall():
    study = {"trial": descend, "measure": {"column": "evaluations", "better": "lower"}}
    assert experiments.run_study(study, "out", jobs=1, report=False).warnings() == []


def test_a_column_of_numbers_in_some_trials_and_text_in_others_loads_as_it_was():
    def mixed(seed):
        yield from [{"loss": 1, "note": "odd" if seed % 2 else 2}] * 2

    assert set(study_of(mixed, only={}).generations["note"]) == {"odd", 2}


@pytest.mark.parametrize("gap", [{}, {"loss": None}])
def test_a_measure_logged_every_fifth_generation_has_its_last_value(gap):
    def sparse(seed):
        yield from (gap if n % 5 else {"loss": 100 - n} for n in range(18))

    run = study_of(sparse, only={})
    means = [run.summary(budget=budget)["mean"][0] for budget in (12, 15, 99, None)]
    assert means == [90, 85, 85, 85]
    assert run.warnings() == []


def test_a_measure_that_turns_nan_for_good_does_not_keep_its_old_value():
    def diverging(seed):
        yield from ({"loss": math.nan if n > 5 and seed % 2 else 1} for n in range(10))

    run = study_of(diverging, only={})
    sound = (run.trials["seed"] % 2 == 0).sum()
    assert [run.summary(budget=budget)["trials"][0] for budget in (5, 8)] == [12, sound]


def test_a_target_missed_only_by_rounding_is_reached():
    run = study_of(lambda seed: [{"loss": 1}, {"loss": 0.1 + 0.2}], only={})
    assert list(run.reached(0.3)["share"]) == [0, 1]


@pytest.mark.parametrize(
    ("by_generation", "winner", "generation"),
    [
        ([0.5, 0.95, 0.8, 0.8, 0.8], 0.85, None),
        ([0.5, 0.95, 0.95, 0.95, 0.95], 0.85, None),
        ([0.5, 0.92, 0.7, 0.93, 0.89], 0.91, 3),
        ([0.5, 0.9, 0.9, 0.9, 0.9], 0.9, 1),
        ([0.5, 0.6, 0.7, 0.8, 0.8], 0.91, 4),
    ],
)
def test_an_othello_target_counts_when_fresh_games_confirm_it(by_generation, winner, generation):
    tiny = dict.fromkeys(["games", "validation_games", "test_games", "progress_games"], 2)
    study = {"game": "othello", "defaults": tiny | {"population": 4, "generations": 4}}
    run = experiments.run_study(study, "out", trials=1, jobs=1, report=False, progress=False)
    run.trials["score"], run.generations["best_score"] = winner, by_generation
    budgets = list(run.reached(0.9).query("share == 1")["budget"])
    assert budgets[:1] == ([] if generation is None else [run.generations["games"][generation]])
