"""The analysis of whole runs of the toy game, whose true effects are known."""

import math
import random
import re

import pytest
from scipy import stats

import experiments
from evoplay import EvoplayError
from tests.test_experiments.helpers import run


def study(trials=20, **setups):
    return {"trials": trials, "defaults": {"noise": 0.3}, "setups": {"base": {}, **setups}}


def test_verdicts_follow_the_true_effects():
    setups = {
        "up": {"shift": 0.5, "stream": 1},
        "same": {"stream": 2},
        "down": {"shift": -0.5, "stream": 3},
        "elsewhere": {"shift": 0.5, "board": 2},
    }
    result = run(study(**setups), "out")
    table = result.compare().set_index("setup")
    # The same effect is lost in the trials' luck where they cannot be paired.
    assert list(table.verdict) == [
        "better",
        "no detectable difference",
        "worse",
        "no detectable difference",
    ]
    assert list(table.paired) == [True, True, True, False]
    assert table.difference_low["up"] < 0.5 < table.difference_high["up"]
    assert table.p_holm.min() == pytest.approx(4 * table.p.min())
    flipped = result.compare("score", better="lower").set_index("setup")
    assert flipped.verdict["up"] == "worse"
    assert flipped.superiority["up"] == pytest.approx(1 - table.superiority["up"])
    answer, base, up, same, down, elsewhere, _ = result.findings()
    assert answer.startswith("“up” is better than the baseline “base”. “down” is worse.")
    assert base.startswith("The baseline “base”: mean score")
    assert re.match(r"“up” is better than “base”: mean score [\d.]+, higher by 0\.", up)
    assert re.match(r"“down” is worse than “base”: mean score [-\d.]+, lower by 0\.", down)
    assert same.startswith("“same” shows no detectable difference from “base”: mean score")
    assert elsewhere.startswith("“elsewhere” shows no detectable difference")


@pytest.mark.parametrize("trials", [4, 12, {"least": 10, "most": 20}])
def test_every_interval_agrees_with_its_verdict(trials):
    """The effects are graded, so some are significant only before the correction."""
    setups = {f"s{n}": {"shift": 0.06 * n * (-1) ** n, "stream": n} for n in range(1, 13)}
    result = run(study(trials, **setups) | {"margin": 0.45}, "out")
    table = result.compare()
    assert ((table.p <= 0.05) & (table.p_holm > 0.05)).any() or trials == 4
    assert list(table.difference_low > 0) == list(table.verdict == "better")
    assert list(table.difference_high < 0) == list(table.verdict == "worse")
    assert (table[table.equivalent].filter(regex="^difference").abs() <= 0.45).all(axis=None)
    scores = result.trials.pivot(index="trial", columns="setup", values="score")
    for row in table[~table.equivalent].itertuples():
        pairs = scores[[row.setup, "base"]].dropna().to_numpy().T
        plain = stats.ttest_rel(*pairs).confidence_interval()
        assert row.difference_low - 1e-9 <= plain.low < plain.high <= row.difference_high + 1e-9


@pytest.mark.parametrize(("others", "needed"), [(1, 6), (3, 7)])
def test_too_few_trials_are_called_that(others, needed):
    setups = {f"huge{n}": {"shift": 100} for n in range(others)}
    few = run(study(needed - 1, **setups), "out")
    assert set(few.compare().verdict) == {"too few trials"}
    assert "too few trials for any result to be significant" in few.findings()[0]
    assert f"at least {needed} trials" in few.findings()[0]
    assert set(run(study(needed, **setups), "out").compare().verdict) == {"better"}


def test_different_measures_are_never_compared():
    result = run(study(cheat={"cheats": True}), "out")
    assert result.compare().empty
    assert list(result.summary().measure) == ["score", "peeks"]


def test_unsolved_and_failed_trials_are_counted_in_view():
    result = run(study(8, lost={"shift": -50}, flaky={"step": lambda n: 0 / (n % 4)}), "out")
    summary = result.summary().set_index("setup")
    assert list(summary.trials) == [8, 8, 6]
    assert list(summary.failed) == [0, 0, 2]
    assert summary.success_rate["lost"] == 0
    assert summary["mean"]["lost"] == pytest.approx(summary["mean"]["base"] - 50)
    flaky = result.compare().iloc[1]
    assert (flaky.trials, flaky.difference) == (6, 0)  # Each trial met its own partner.
    text = " ".join(result.findings())
    assert "2 of 24 trials failed with an error (2 in “flaky”)" in text
    assert "8 of 8 in “lost”" in text


def test_no_verdict_contradicts_the_sign_of_its_difference():
    result = run(study(odd={"step": lambda trial: 1 if trial else -100}), "out")
    by_means, by_ranks = (result.compare(test=test).iloc[0] for test in ("mean", "rank"))
    assert by_means.difference < 0
    assert by_means.verdict == "no detectable difference"
    assert by_ranks.p_holm < 0.001
    assert by_ranks.verdict == "ranks and means disagree"
    assert by_ranks.test == "Wilcoxon's signed-rank test"


def test_a_column_that_the_user_adds_or_changes_can_be_compared():
    result = run(study(up={"shift": 1}), "out")
    result.findings()
    for factor in (2, -3):
        result.trials["mine"] = factor * result.trials["score"]
        row = result.compare("mine", better="higher").iloc[0]
        assert row.difference == pytest.approx(factor)
        assert row.verdict == ("better" if factor > 0 else "worse")


def test_all_pairs_or_any_baseline_are_corrected_for_their_number():
    result = run(study(a={"shift": 1, "stream": 1}, b={"shift": 2, "stream": 2}), "out")
    table = result.compare(pairs="all")
    assert list(zip(table.setup, table.baseline, strict=True)) == [
        ("a", "base"),
        ("b", "base"),
        ("b", "a"),
    ]
    assert table.p_holm.min() == pytest.approx(3 * table.p.min())
    table = result.compare(baseline="a")
    assert dict(zip(table.setup, table.verdict, strict=True)) == {"base": "worse", "b": "better"}
    assert table.p_holm.min() == pytest.approx(2 * table.p.min())


def test_equivalence_needs_the_difference_to_be_within_the_margin():
    result = run(study(30, same={"stream": 1}, up={"shift": 1, "stream": 2}), "out")
    assert list(result.compare(margin=0.4).verdict) == ["equivalent", "better"]
    assert list(result.compare(margin=0.01).verdict) == ["no detectable difference", "better"]
    assert list(result.compare(margin=5).equivalent) == [True, True]
    assert not run(study(2, twin={}), "twins").compare(margin=1).equivalent.any()


def test_an_open_comparison_says_how_many_trials_would_settle_it():
    """The gaps are 0.5 ± 1 with a sample deviation of 1.05, so the effect is 0.474."""
    result = run(study(10, near={"step": lambda trial: 0.5 + (-1) ** trial}), "out")
    assert result.compare().trials_needed[0] == 37
    assert "needs about 37 trials" in result.findings()[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": "al"}, "did you mean 'all'"),
        ({"test": "ranks"}, "did you mean 'rank'"),
        ({"baseline": "bsae"}, "did you mean 'base'"),
        ({"baseline": ["base", "other"]}, "are in one group"),
        ({"baseline": "base", "pairs": "all"}, "has no baseline"),
        ({"margin": 0}, "above 0"),
        ({"margin": "1"}, "should be a number"),
        ({"margin": 1, "test": "rank"}, "about means"),
        ({"budget": 5}, "not recorded for each generation; name one of these columns: .*best"),
        ({"budget": -1, "column": "best", "better": "higher"}, "no trial has a generation within"),
    ],
)
def test_a_senseless_comparison_is_refused_with_its_reason(options, message):
    with pytest.raises(EvoplayError, match=message):
        run(study(2, other={}), "out").compare(**options)


def test_any_numeric_column_can_be_analysed():
    result = run(study(6, other={}), "out")
    assert list(result.summary("evaluations")["mean"]) == [30, 30]
    assert list(result.compare("solved", better="higher").difference) == [0]
    with pytest.raises(EvoplayError, match='pass better="lower"'):
        result.compare("evaluations")
    with pytest.raises(EvoplayError, match="did you mean 'score'"):
        result.summary("scroe")
    with pytest.raises(EvoplayError, match="holds no numbers"):
        result.summary("setup")


def own_run(trial, trials, **setups):
    study = {"trial": trial, "measure": {"column": "value", "better": "higher"}, "setups": setups}
    return experiments.run_study(study, "out", trials=trials, jobs=1, report=False, progress=False)


@pytest.mark.parametrize("how", ["error", "nan"])
def test_no_verdict_rests_on_the_trials_that_survived(how):
    def draw(seed, *, fails: str = ""):
        value = random.Random(f"{seed} {fails}").gauss(0, 1)
        if fails == "error" and value < 0:
            raise OverflowError
        yield {"value": math.nan if fails and value < 0 else value}

    result = own_run(draw, 60, sound={}, failing={"fails": how})
    for options in ({}, {"test": "rank"}, {"margin": 5}, {"budget": 0}, {"baseline": "failing"}):
        row = result.compare(**options).iloc[0]
        assert (row.verdict, row.missing + row.trials) == ("missing results", 60)
        assert row.p_holm > 0.05
    assert "There is no verdict between “sound” and “failing”" in " ".join(result.findings())
    shares = result.reached(0).groupby("setup")["share"].max()
    assert shares["failing"] == row.trials / 60


def test_a_clear_difference_outlasts_a_failed_trial():
    result = run(study(30, up={"shift": 3, "step": lambda n: 0 / (n - 3)}), "out")
    assert list(result.compare()[["verdict", "missing"]].iloc[0]) == ["better", 1]
    assert "with 1 missing result counted against this verdict" in " ".join(result.findings())


def test_twenty_successes_each_are_not_equivalence():
    result = own_run(lambda seed, *, name="": {"value": True}, 20, a={}, b={"name": "b"})
    row = result.compare(margin=0.02).iloc[0]
    assert (row.verdict, row.equivalent) == ("no detectable difference", False)
    assert result.compare(margin=0.2).verdict[0] == "equivalent"
