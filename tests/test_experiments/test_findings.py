"""The analysis of whole runs of the toy game, whose true effects are known."""

import pytest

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
    text = " ".join(result.findings())
    assert "“up” is better than “base”: mean score higher by 0." in text
    assert "“down” is worse than “base”: mean score lower by 0." in text
    assert "no detectable difference between “base” and “same” or “elsewhere”" in text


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


def test_a_rank_verdict_that_the_mean_contradicts_says_so():
    result = run(study(odd={"step": lambda trial: 1 if trial else -100}), "out")
    assert "better than “base” in a typical trial" in result.findings()[1]
    assert "but not on average: mean score lower" in result.findings()[1]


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
