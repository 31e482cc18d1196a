"""A study checks itself."""

import pytest

import experiments
from evoplay import EvoplayError
from experiments.analysis.power import too_few_trials
from experiments.planning.plan import plan_study
from tests.test_experiments.helpers import run

QUICK = {"progress_games": 0, "test_opponents": "random", "test_games": 300, "validation_games": 60}


def othello(trials, out="out", **settings):
    setups = {"a": QUICK | {"population": 150, "generations": 12} | settings}
    return run({"game": "othello", "trials": trials, "setups": setups}, out)


def test_a_run_that_learns_has_no_warning_and_one_that_selects_at_random_has():
    assert othello(12).warnings() == []
    (warning,) = othello(12, "drift", selection="deap.tools:selRandom").warnings()
    assert "no better than generation 0" in warning


def test_learning_one_game_by_heart_is_seen():
    def warned(out, **settings):
        result = othello(2, out, opponent="edgar", games=1, generations=4, **settings)
        return any("Training fitness is far ahead" in each for each in result.warnings())

    assert warned("one game", epsilon=0)
    assert not warned("varied", epsilon=0.1, ties="random", color="both")


def test_unequal_budgets_are_named_with_their_sizes():
    defaults = QUICK | {"population": 10, "generations": 1, "test_games": 2, "validation_games": 2}
    setups = {"a": {"games": 4}, "near": {"games": 5}, "far": {"games": 16}}
    result = run({"game": "othello", "trials": 1, "defaults": defaults, "setups": setups}, "out")
    (warning,) = (each for each in result.warnings() if "budgets" in each)
    assert "budgets: “far” used 320 games to the 80 of “a”." in warning


@pytest.mark.parametrize(("shift", "warnings"), [(1, 1), (-1, 0)])
def test_where_trials_stop_on_success_only_a_dear_win_is_suspect(shift, warnings):
    result = run({"trials": 12, "setups": {"a": {}, "b": {"shift": shift}}}, "out")
    result.trials.loc[result.trials["setup"] == "b", "evaluations"] = 90
    assert len(result.warnings()) == warnings


@pytest.mark.parametrize(("trials", "enough"), [(3, False), (9, False), (10, True)])
def test_too_few_trials_are_told_before_and_after(trials, enough):
    study = {"game": "toy", "trials": trials, "setups": {"a": {}, "b": {"stream": 1}}}
    before = too_few_trials(plan_study(study).manifest.setups)
    touched = " This may be why there is no verdict on “b”."
    assert run(study, "out").warnings() == [each + touched for each in before]
    assert (before == []) == enough
    for sentence in before:
        assert ("only becomes possible at 6 trials" in sentence) == (trials < 6)
        assert "needs 10 trials, and half of that difference needs 34" in sentence


@pytest.mark.parametrize(("value", "words"), [("nan", "no number"), ("inf", "is infinite")])
def test_a_measure_that_is_no_finite_number_is_not_lost_in_silence(value, words):
    result = run({"trials": 12, "setups": {"a": {}, "b": {"shift": 1}}}, "out")
    result.trials.loc[20, "score"] = float(value)
    (warning,) = result.warnings()
    assert f"{words}" in warning
    assert "1 in “b”" in warning
    assert ("Infinite values prevent" in result.findings()[2]) == (value == "inf")
    assert list(result.compare(test="rank").verdict) == ["better"]


def test_the_default_study_has_enough_trials_one_budget_and_controls():
    setups = plan_study("othello/methods").manifest.setups
    assert too_few_trials(setups) == []
    assert {setup.settings["game_budget"] for setup in setups} == {40_000}
    baselines = {setup.name: setup.baseline for setup in setups}
    for opponent in ("random", "edgar"):
        assert baselines[f"random-search-vs-{opponent}"] == f"standard-vs-{opponent}"
    controls = [setup.name for setup in setups if setup.is_control]
    assert controls == ["random-search-vs-random", "random-search-vs-edgar"]


def test_a_control_earns_no_warning_and_a_warning_names_the_verdicts_that_it_touches():
    def walk(seed, *, step: float = 0):
        for generation in range(3):
            yield {"value": step * generation}

    setups = {"good": {"step": 1}, "still": {}, "better": {"step": 2}}
    study = {"trial": walk, "measure": {"column": "value", "better": "higher"}, "setups": setups}

    def warnings(**keys):
        return experiments.run_study(study | keys, "out", trials=7, jobs=1, report=False).warnings()

    (warning,) = warnings()
    assert "“still” (mean value 0 in generation 0, 0 at the end)" in warning
    assert warning.endswith("This weakens its verdict, and no other.")
    assert warnings(baseline="still")[0].endswith("This weakens every verdict.")
    assert warnings(controls="still") == []
    with pytest.raises(EvoplayError, match=r"controls: .*did you mean 'still'"):
        warnings(controls="stil")
