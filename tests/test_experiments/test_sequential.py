"""Studies that go on until their comparisons are settled."""

import numpy as np
import pytest
from scipy import stats

import experiments
from benchmarks import stopping
from evoplay import EvoplayError
from experiments.analysis import looks
from experiments.analysis.estimates import Mean, mean_interval
from experiments.analysis.looks import Look
from experiments.planning.study import Sequential
from tests.test_experiments import toy
from tests.test_experiments.helpers import assert_same_tables, run, trial_files, write

SETUPS = {
    "base": {},
    "far": {"shift": 3, "stream": 1},
    "near": {"shift": -0.8, "stream": 2},
    "same": {"stream": 3},
    "open": {"stream": 4, "noise": 9},
}
STUDY = {"trials": {"least": 10, "most": 100}, "margin": 0.6, "setups": SETUPS}


@pytest.mark.parametrize(
    ("shape", "count", "published"),
    [(0.5, 5, 2.413), (0.5, 10, 2.555), (0, 5, 2.040), (0.25, 4, 2.113), (0.4, 5, 2.267)],
)
def test_the_critical_values_are_jennison_and_turnbulls(shape, count, published, monkeypatch):
    """Their tables 2.1, 2.3 and 2.9, for equal steps and a risk of 5%."""
    monkeypatch.setattr(looks, "SHAPE", shape)
    monkeypatch.setattr(looks, "_critical_value", looks._critical_value.__wrapped__)
    last = Look(tuple(range(1, count + 1)), count)
    assert stats.norm.isf(last.level(0.05) / 2) == pytest.approx(published, abs=0.001)
    assert last.p(2 * stats.norm.sf(published)) == pytest.approx(0.05, abs=0.0002)


def test_random_walks_cross_unequal_looks_as_often_as_the_risk_says():
    sizes = tuple(Sequential(least=10, most=200).looks)
    assert (sizes[0], sizes[-1]) == (10, 200)
    steps = np.diff([0, *sizes]) ** 0.5
    walks = (np.random.default_rng(0).normal(size=(200_000, len(sizes))) * steps).cumsum(axis=1)
    levels = [Look(sizes, each).level(0.01) for each in sizes]
    crossed = (2 * stats.norm.sf(abs(walks) / np.sqrt(sizes)) <= levels).any(axis=1)
    assert crossed.mean() == pytest.approx(0.01, abs=0.0007)


@pytest.mark.parametrize("skewness", [-0.15, 0.2])
def test_an_interval_ends_where_its_test_begins_to_reject(skewness):
    mean = Mean(5, 2, 19, skewness)
    gap, plain = mean.interval(0.01), Mean(5, 2, 19).interval(0.01)
    assert [mean.p_above(gap.low), (-mean).p_above(-gap.high)] == pytest.approx([0.005, 0.005])
    assert (gap.high > plain.high, gap.low < plain.low) == (skewness > 0, skewness < 0)


def test_each_comparison_stops_at_its_first_verdict():
    result = run(STUDY, "out", report=True)
    table, counts = result.compare().set_index("setup"), result.trials.setup.value_counts()
    assert list(table.verdict) == ["better", "worse", "equivalent", "no detectable difference"]
    assert counts["far"] < counts["near"] < counts["open"] == counts["base"] == 100
    assert (list(table.trials), result.missing) == (list(counts[table.index]), 0)
    assert table.difference_low["far"] > 0 > table.difference_high["near"]
    assert -0.6 <= table.difference_low["same"] < table.difference_high["same"] <= 0.6

    every = run(STUDY, "fixed", trials=100).trials.pivot(
        index="setup", columns="trial", values="score"
    )
    expected, *_ = stopping.sequential(every.to_numpy()[0], every.to_numpy()[1:], result.looks, 0.6)
    assert list(table.trials) == list(expected)
    for name, trials in table.trials.items():
        plain = stats.ttest_rel(every.loc[name][:trials], every.loc["base"][:trials])
        assert table.p[name] > plain.pvalue
    own, naive = result.summary().iloc[1], mean_interval(every.loc["far"][: counts["far"]])
    assert own.mean_low < naive.low < naive.high < own.mean_high

    findings = " ".join(result.findings())
    assert "“same” is equivalent to “base”, within 0.6" in findings
    assert "Settled: 3 of 4 comparisons" in findings
    assert "group sequential" in (result.folder / "report.html").read_text("utf-8")


def test_the_same_trials_run_whatever_the_workers_and_interruptions(monkeypatch):
    whole, usual = run(STUDY, "whole", jobs=2), toy.Toy.run_trial

    def interrupted(self, settings, trial):
        if trial.number == 30:
            raise KeyboardInterrupt
        return usual(self, settings, trial)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(toy.Toy, "run_trial", interrupted)
        run(STUDY, "out")
    assert "unfinished" in experiments.load_run("out").findings()[0]
    assert_same_tables(whole, run("out", None))
    run(STUDY, "more", trials=100)  # Trials beyond the stop are there, and must not count.
    assert_same_tables(whole, run(STUDY, "more"))

    before = {file: file.stat().st_mtime_ns for file in trial_files("out")}
    page = write(whole.folder.parent / "out" / "report.html", "still true")
    assert_same_tables(whole, run(STUDY, "out"))
    assert before == {file: file.stat().st_mtime_ns for file in trial_files("out")}
    assert page.exists()


def test_a_setup_that_always_fails_does_not_go_on(monkeypatch):
    usual = toy.Toy.run_trial
    monkeypatch.setattr(
        toy.Toy, "run_trial", lambda self, s, t: usual(self, s, t) if 1 / (s.shift - 3) else None
    )
    assert len(run(STUDY | {"setups": {"base": {}, "far": SETUPS["far"]}}, "out").trials) == 20


@pytest.mark.parametrize("seed", range(3))
def test_a_cell_that_stopped_early_on_lucky_seeds_is_not_called_the_best(seed):
    study = {"trials": {"least": 10, "most": 40}, "grid": {"shift": [0, -0.01, -0.02, -0.03]}}
    cells = {"a": {"grid": {"noise": [0, 1e-9]}}}
    findings = " ".join(run(study | {"setups": cells}, "out", seed=seed).findings())
    assert "“a, shift=0, noise=" in findings.partition("In the grid")[2]


def test_a_fixed_study_takes_a_margin_for_its_measure_alone():
    result = run({"trials": 40, "margin": 2, "setups": {"a": {}, "b": {"stream": 1}}}, "out")
    assert result.compare().equals(result.compare(margin=2))
    assert list(result.compare().verdict) == ["equivalent"]
    assert "equivalent" not in result.compare("luck")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"trials": {"least": 20, "most": 10}}, "trials.most: should be at least `least`"),
        ({"trials": {"least": 20}}, "trials.most: is missing"),
        ({"trials": {"least": 5, "mots": 9}}, "did you mean 'most'"),
        ({"trials": {"most": 900_000}}, "the limit is 1,000,000"),
        ({"margin": 0}, "margin: should be greater than 0"),
        ({"setups": {"a": {"trials": 5}}}, "setups.a.trials: is decided by"),
    ],
)
def test_a_wrong_design_is_refused(change, told):
    with pytest.raises(EvoplayError, match=told):
        run(STUDY | change, "out")


def test_shards_and_merging_are_refused_with_the_reason():
    run(STUDY | {"trials": {"least": 2, "most": 3}}, "out")
    for attempt in (
        lambda: run(STUDY, "new", shard=(1, 2)),
        lambda: experiments.merge_runs(["out"], "new"),
    ):
        with pytest.raises(EvoplayError, match="earlier results decide which trials run"):
            attempt()
    assert len(run(STUDY, "new", trials=2, shard=(1, 2)).trials) == 5
