"""Tuning as a stage of a study, and which settings matter."""

import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

import experiments
from benchmarks import tuning as benchmark
from evoplay import EvoplayError
from experiments.planning.plan import plan_study
from experiments.planning.ranges import read_ranges
from experiments.running.racing import Race
from tests.test_experiments import toy
from tests.test_experiments.helpers import assert_same_tables, run, write

SAMPLE = Path(__file__).parent / "samples" / "run-format-2"
STEPS = ["stay", "jump"]
RANGES = {
    "shift": {"low": 0, "high": 3},
    "step": STEPS,
    "step.size": {"low": 1, "high": 4},
    "stream": {"low": 0, "high": 999},
}
STUDY = {"trials": 6, "tuning_trials": 60, "setups": {"plain": {}, "mine": {"ranges": RANGES}}}
OWN = {
    "game": None,
    "trial": "mine:trial",
    "measure": {"column": "x", "better": "lower"},
    "trials": 2,
}


def same_tuning(first, second):
    frames = (each.tuning.drop(columns="trial_seconds") for each in (first, second))
    pd.testing.assert_frame_equal(*frames, check_exact=True)
    assert_same_tables(first, second)


def stamps(folder):
    return {file: file.stat().st_mtime_ns for file in Path(folder).rglob("*.gz")}


def test_the_chosen_settings_run_on_fresh_seeds():
    result = run(STUDY, "out", report=True)
    rows, chosen = result.tuning, result.setups["mine"].settings
    assert (len(rows), set(rows.setup), len(result.trials)) == (60, {"mine"}, 12)
    assert set(rows.seed).isdisjoint(result.trials.seed)
    assert set(rows[rows.chosen]["shift"]) == {chosen["shift"]}
    assert chosen["shift"] + chosen["step"]["size"] > 5.5  # Of at most 7.
    assert rows["shift"].nunique() > 4  # Its bounds are whole, but the setting is a float.
    assert list(rows["step.size"].isna()) == list(rows.step == "stay")
    assert set(rows["step.size"].dropna()) <= {1, 2, 3, 4}
    counts = rows.groupby("configuration").size()
    assert rows.chosen.sum() >= 4 * counts.median()
    assert list(result.compare().verdict) == ["better"]
    assert "“mine” was tuned on 60 trials, which chose shift = " in " ".join(result.findings())
    files = [
        "figures/tuning.png",
        "figures/importance.png",
        "tables/tuned-scores.csv",
        "tables/tuning.csv",
    ]
    assert all((result.folder / each).exists() for each in files)


def test_the_result_is_the_same_for_any_jobs_and_after_an_interruption(monkeypatch):
    whole, usual, calls = run(STUDY, "whole", jobs=2), toy.Toy.run_trial, []

    def interrupted(self, settings, trial):
        calls.append(trial.number)
        if len(calls) == 26:
            raise KeyboardInterrupt
        return usual(self, settings, trial)

    monkeypatch.setattr(toy.Toy, "run_trial", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(STUDY, "out")
    so_far = experiments.load_run("out")
    assert "The tuning is unfinished: 25 of 60" in " ".join(so_far.warnings())
    assert "figures/tuning.png" in experiments.write_report(so_far).read_text("utf-8")
    same_tuning(whole, run("out", None))
    assert len(calls) == 60 + 12 + 1
    before = stamps("out")
    assert len(run(STUDY, "out", trials=7).trials) == 14
    assert before.items() < stamps("out").items()


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"tuning_trials": 9}, "tuning_trials"),
        ({"setups.mine.ranges.shift": [1, 2]}, "ranges"),
        ({"noise": 2}, "noise"),
        ({"measure": "luck"}, "the measure"),
    ],
)
def test_a_changed_search_is_refused_before_any_trial(change, told):
    small = STUDY | {"tuning_trials": 8, "trials": 1}
    run(small, "out")
    before = stamps("out")
    with pytest.raises(EvoplayError, match=f"'mine' .changed: {told}.*--rerun"):
        run(small, "out", overrides=change)
    assert stamps("out") == before
    same_tuning(
        run(small, "out", overrides=change, rerun=True), run(small, "new", overrides=change)
    )


def test_a_refused_or_failing_configuration_loses_and_stops_nothing():
    source = """
        from typing import Annotated
        from pydantic import Field

        def trial(seed, *, size: Annotated[int, Field(ge=3)], kind):
            assert kind == "safe" or seed % 2
            for generation in range(2):
                yield {"x": size - 100 * (kind == "risky")}
    """
    write(Path("mine.py"), source)
    ranges = {"size": {"low": 0, "high": 6}, "kind": ["risky", "safe"]}
    result = run(OWN | {"tuning_trials": 60, "defaults": {"ranges": ranges}}, "out")
    assert list(result.trials.x) == [3, 3]
    assert {each.partition(":")[0] for each in result.tuning.error.dropna()} == {
        "refused",
        "AssertionError",
    }
    assert len(result.tuning) == 60
    assert "of the tuning trials gave no result (the first: " in " ".join(result.findings())


def test_a_cause_that_only_one_choice_meets_makes_the_tuning_stale(monkeypatch):
    source = "import os\ndef trial(seed, name): return {'chosen': int(os.environ[name])}"
    write(Path("mine.py"), source)
    study = OWN | {"tuning_trials": 12, "defaults": {"ranges": {"name": ["A", "B", "C"]}}}
    study["measure"] = {"column": "chosen", "better": "lower"}  # Also a column of `run.tuning`.
    for name, value in {"A": "5", "B": "6"}.items():
        monkeypatch.setenv(name, value)
    assert "chose name = A" in " ".join(run(study, "out").findings())
    for name, told in ("C", "failed, and now succeeds"), ("B", "gives another"):
        with monkeypatch.context() as changed, pytest.raises(EvoplayError, match=told):
            changed.setenv(name, "1")
            run(study, "out")


def test_importance_finds_the_settings_that_matter_and_no_idle_one():
    unit = {"low": 0.0, "high": 1.0}
    ranges = {"shift": unit | {"high": 6.0}, "stream": {"low": 0, "high": 999}, "noise": unit}
    study = {"trials": 1, "tuning_trials": 120, "defaults": {"ranges": ranges}}
    table = run(study, "out").importance()
    assert (table.setting[0], table.importance.sum()) == ("shift", pytest.approx(1))
    assert table.importance[0] > 0.9
    assert list(table.p_holm <= 0.05) == [True, False, False]


def test_the_untuned_values_win_where_no_search_would_find_them():
    write(
        Path("mine.py"), "def trial(seed, x=0.25, kind='b'): return {'x': (x, kind) != (0.25, 'b')}"
    )
    ranges = {"x": {"low": 0, "high": 1}, "kind": ["a", "c", "b"]}
    assert not run(
        OWN | {"tuning_trials": 16, "defaults": {"ranges": ranges}}, "out"
    ).trials.x.any()


def test_choices_of_one_name_are_numbered():
    ranges = {"step": [lambda trial: 0, lambda trial: 1]}
    search = plan_study({"game": "toy", "defaults": {"ranges": ranges}}).searches["default"]
    assert search.values({"step": 1}) == {"step": "<lambda> (no. 2 of that name)"}


def test_an_edit_of_a_part_that_lost_makes_the_tuning_stale_and_the_folder_keeps_it():
    source = "def trial(seed, part=abs): return {{'x': part()}}\ndef high(): return {}"
    study = OWN | {
        "tuning_trials": 6,
        "defaults": {"ranges": {"part": ["mine:high", "other:last"]}},
    }
    write(Path("other.py"), "def last(): return 5")
    write(Path("mine.py"), source.format(9))
    first = run(study, "out")
    assert list(first.trials.x) == [5, 5]
    write(Path("mine.py"), source.format(0))
    with pytest.raises(EvoplayError, match=r"its values: high\(\)"):
        run(study, "out")
    shutil.copytree("out", "copy")
    assert list(run(study, "copy", rerun=True).trials.x) == [0, 0]
    for file in Path().glob("*.py"):
        file.unlink()
    same_tuning(first, run("out", "again"))


@pytest.mark.parametrize(
    ("game", "fixed"),
    [
        ("mastermind", {"pegs": 3, "colors": 4, "evaluation_budget": 60}),
        (
            "othello",
            {"generations": 1, "test_games": 2, "progress_games": 0, "validation_games": 2},
        ),
    ],
)
def test_both_games_tune_parts_and_their_options(game, fixed):
    ranges = {
        "population": {"low": 8, "high": 30, "log": True},
        "selection": [
            "tournament",
            "roulette",
            {"name": "truncation", "share": {"low": 0.2, "high": 0.6}},
        ],
        "selection.size": {"low": 2, "high": 4},
    }
    study = {"game": game, "trials": 1, "tuning_trials": 24, "defaults": fixed | {"ranges": ranges}}
    rows = run(study, "out").tuning
    assert list(rows.error.dropna()) == []
    assert list(rows["selection.size"].notna()) == list(rows.selection == "tournament")
    assert list(rows["selection.share"].notna()) == list(rows.selection == "truncation")


@pytest.mark.parametrize(
    ("ranges", "told"),
    [
        ({"shfit": [1, 2]}, "did you mean 'shift'"),
        ({"step": ["jump", "stya", "jump"]}, "ranges.step: unknown step 'stya'"),
        ({"step": STEPS, "step.sise": {"low": 1, "high": 2}}, "unknown option"),
        ({"shift": {"low": 2, "high": 1}}, "ranges.shift.low: should be below `high`"),
        ({"shift": {"low": 0, "high": 1, "log": True}}, "needs a `low` above 0"),
        ({"shift": {"low": "0", "high": 1}}, "should be a number"),
        ({"shift": {"min": 0, "max": 1}}, "unknown setting 'min'"),
        ({"shift": 3}, "should be { low = 1, high = 9 } or a list"),
        ({"noise": {"low": -2, "high": -1}}, "ranges.noise: should be greater than or equal to 0"),
        ({"board": [1, 2]}, "ranges.board: cannot be tuned, since it changes the measure"),
    ],
)
def test_a_wrong_range_is_refused_when_the_study_is_read(ranges, told):
    with pytest.raises(EvoplayError, match=told):
        plan_study({"game": "toy", "setups": {"mine": {"ranges": ranges}}})


def test_what_a_setup_or_an_override_fixes_is_not_tuned():
    study = {"game": "toy", "defaults": {"ranges": RANGES}, "setups": {"a": {}, "b": {"shift": 1}}}
    searches = plan_study(study, {"stream": 2}).searches
    keys = [[each.key for each in search.ranges] for search in searches.values()]
    assert keys == [["shift", "step", "step.size"], ["step", "step.size"]]


def test_a_shared_range_of_an_option_is_for_the_setups_that_leave_it_open():
    setups = {
        "open": {"step": "jump"},
        "fixed": {"step": {"name": "jump", "size": 3}},
        "without": {},
        "own": {"ranges": {"shift": {"low": 0, "high": 1}, "noise": [1, 2]}},
    }
    study = {"game": "toy", "defaults": {"ranges": {"step.size": [1, 2]}}, "setups": setups}
    plan = plan_study(study, {"setups.own.noise": 3, "setups.own.ranges.shift.high": 0.5})
    assert {
        name: each.as_setup.setup.settings["ranges"] for name, each in plan.searches.items()
    } == {
        "open": {"step.size": [1, 2]},
        "own": {"shift": {"low": 0, "high": 0.5}},
    }
    with pytest.raises(EvoplayError, match="unknown option"):
        plan_study(study | {"setups": {"without": {}}})


def test_a_dry_run_states_the_cost(command):
    text = "trials = { least = 10, most = 20 }\ntuning_trials = 50\n[grid]\nstream = [1, 2]\n"
    write(Path("study.toml"), text + "[defaults.ranges]\nshift = [1, 2]")
    _, output, _ = command("--dry-run")
    assert "Tuning trials: 100, of which 0 are stored" in output
    assert "at most 40 trials in all" in output
    assert not Path("runs").exists()


@settings(max_examples=8, deadline=None)
@given(
    st.integers(1, 45),
    st.sampled_from([[0], [0, 1], {"low": 0.1, "high": 1.0, "step": 0.2}]),
    st.sampled_from([0.0, math.nan, math.inf]),
)
def test_a_race_spends_exactly_its_budget(budget, values, loss):
    rounds, entries = Race(read_ranges({"x": values}, ())["x"], budget, 0).rounds(), []
    with pytest.raises(StopIteration) as end:
        entries += (last := next(rounds))
        while True:
            entries += (last := rounds.send([loss] * len(last)))
    assert len(entries) == len({repr(each) for each in entries}) == budget
    assert end.value.value in [each.configuration for each in entries]


def test_the_tuner_comes_nearer_to_an_optimum_than_random_search(monkeypatch):
    monkeypatch.setattr(benchmark, "TRIALS", 120)
    ours, theirs = (
        np.mean([benchmark.true_value(search, "a bowl of 6", seed) for seed in range(3)])
        for search in (benchmark.racing, benchmark.random_search)
    )
    assert ours < 0.7 * theirs


def test_a_grid_names_its_best_cell_and_its_main_effects_equal_an_anovas():
    grid = {"shift": [0, 1, 2, 3], "step.size": [0, 1], "stream": [1, 2]}
    result = run({"trials": 12, "defaults": {"step": "jump"}, "grid": grid}, "out")
    table = result.importance().set_index("setting")
    rows = result.trials.rename(columns={"step.size": "size_"})
    anova = anova_lm(ols("score ~ C(shift) + C(size_) + C(stream) + C(trial)", rows).fit())
    assert list(table.index) == list(grid)
    assert list(table.p) == pytest.approx(list(anova["PR(>F)"][:3]))
    variances = (anova.sum_sq[:3] - anova.df[:3] * anova.mean_sq["Residual"]).clip(lower=0)
    assert list(table.importance) == pytest.approx(list(variances / variances.sum()))
    findings = result.findings()
    assert len(findings) < 9
    assert "In the grid: “shift=3, step.size=1" in " ".join(findings)
    assert "The main effects come from shift (" in " ".join(findings)


def test_a_run_folder_of_the_second_format_still_loads_and_carries_on():
    old = experiments.load_run(shutil.copytree(SAMPLE, "out"))
    assert (len(old.tuning), old.looks, old.margin) == (6, (2, 3), 1)
    assert old.importance().setting[0] == "population"
    same_tuning(old, run("out", None))
