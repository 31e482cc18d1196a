"""Ranks over groups, against the worked example of Demšar (2006)."""

import pandas as pd
import pytest
from scipy import stats

from evoplay import EvoplayError
from experiments.analysis.methods import methods_of
from experiments.analysis.ranks import can_rank, cliques, rank_table, ranks_text
from experiments.planning.plan import plan_study
from tests.test_experiments.helpers import run

# Four variants of C4.5 on 14 data sets, in thousandths, as SciPy's tests quote them.
AUC = {
    "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
    "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
    "m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
}


def test_ranks_and_corrected_p_values_equal_autoranks_on_the_worked_example():
    """The expected values are from autorank 1.3.0 and statsmodels 0.15."""
    setups = {
        f"{method} on {place}": {"shift": value, "board": place}
        for method, values in AUC.items()
        for place, value in enumerate(values)
    }
    table = run({"trials": 1, "group_by": "board", "setups": setups}, "ranks").ranks()
    assert list(table.method) == ["m+cf", "m", "cf", "C4.5"]
    assert list(table.mean_rank) == pytest.approx([1.964286, 2, 2.892857, 3.142857])
    assert table.friedman_statistic[0] == pytest.approx(10.228346)
    assert table.friedman_p[0] == pytest.approx(0.016722, abs=1e-6)
    assert table.critical_difference[0] == pytest.approx(1.2536, abs=1e-3)

    setups = {
        method: {"step": lambda trial, values=values: values[trial]}
        for method, values in AUC.items()
    }
    table = run({"trials": 14, "setups": setups}, "pairs").compare(pairs="all", test="t")
    assert list(table.p_holm) == pytest.approx(
        [0.082535, 0.659752, 0.082914, 0.240265, 0.38189, 0.112172], abs=1e-6
    )


def test_ranks_follow_the_direction_of_the_measure_and_leave_out_lone_methods():
    setups = {
        f"{method}-on-{board}": {"shift": shift, "board": board}
        for board in range(1, 7)
        for method, shift in {"low": 0, "high": 2, "middle": 1}.items()
    }
    setups["odd-on-1"] = {"shift": 9}
    result = run({"trials": 2, "group_by": "board", "setups": setups}, "out")
    table = result.ranks()
    assert dict(zip(table.method, table.mean_rank, strict=True)) == {
        "high": 1,
        "middle": 2,
        "low": 3,
    }
    assert (table.friedman_statistic[0], table.left_out[0]) == (12, "“odd”")
    assert cliques(table) == [["high", "middle"], ["middle", "low"]]
    assert list(result.ranks("score", "lower").method) == ["low", "middle", "high"]
    assert set(result.compare(baseline="high").baseline) == {f"high-on-{n}" for n in range(1, 7)}
    assert len(result.compare(pairs="all")) == 5 * 3 + 6


def test_two_methods_get_the_sign_test_and_equal_ones_no_nonsense():
    table = rank_table(pd.DataFrame({"a": [1] * 6, "b": [2] * 6}))
    assert table.friedman_p[0] == pytest.approx(2 / 2**6)
    assert rank_table(pd.DataFrame({"a": [1, 2], "b": [1, 2], "c": [1, 2]})).friedman_p[0] == 1


def test_one_group_cannot_be_ranked():
    result = run({"trials": 2, "setups": {"a": {}, "b": {}}}, "out")
    assert not can_rank(result)
    with pytest.raises(EvoplayError, match="at least two groups"):
        result.ranks()


@pytest.mark.parametrize(
    ("study", "methods"),
    [
        (
            {"grid": {"board": [1, 2]}, "setups": {"ga-a": {}, "ga-b": {"shift": 1}}},
            {"ga-a", "ga-b"},
        ),
        ({"grid": {"board": [1, 2], "shift": [0, 1]}}, {"shift=0", "shift=1"}),
        (
            {
                "setups": {
                    "a": {},
                    "b": {"shift": 1},
                    "c": {"board": 2},
                    "d": {"board": 2, "shift": 1},
                }
            },
            {"a", "b"},
        ),
    ],
)
def test_a_method_is_recognised_in_every_group(study, methods):
    setups = plan_study({"game": "toy", "group_by": "board", **study}).manifest.setups
    assert sorted(methods_of(setups).values()) == sorted(2 * list(methods))


def test_the_default_studys_methods_are_those_that_it_describes():
    manifest = plan_study("othello/methods").manifest
    assert set(methods_of(manifest.setups).values()) == set(manifest.report_options["methods"])


@pytest.mark.parametrize("ties", [0, 1, 10])
def test_for_two_methods_the_critical_difference_agrees_with_the_sign_test(ties):
    for wins in range(1, 16):
        for losses in range(5):
            table = rank_table(pd.DataFrame({"a": [-1] * wins + [1] * losses + [0] * ties, "b": 0}))
            p = stats.binomtest(wins, wins + losses).pvalue
            apart = table.mean_rank[1] - table.mean_rank[0] >= table.critical_difference[0]
            assert table.friedman_p[0] == pytest.approx(p)
            assert apart == (cliques(table) == []) == (p <= 0.05)
            assert ("the two methods differ" in ranks_text(table)) == apart


def test_the_text_says_when_only_friedmans_test_finds_a_difference():
    table = rank_table(pd.DataFrame({"a": [-1] * 6 + [0] * 10, "b": 0, "c": [1] * 6 + [0] * 10}))
    assert "not all alike. Nemenyi's test cannot say which differ" in ranks_text(table)


def test_means_that_differ_by_rounding_share_a_rank():
    assert set(rank_table(pd.DataFrame({"a": [0.1 + 0.2] * 6, "b": 0.3})).mean_rank) == {1.5}


def test_failing_on_bad_runs_does_not_win_a_rank():
    steps = {"sound": lambda n: 100 * (n % 2), "failing": lambda n: 900 / (n % 2)}
    setups = {name: {"step": step} for name, step in steps.items()}
    study = {"trials": 4, "group_by": "board", "grid": {"board": [1, 2]}, "setups": setups}
    table = run(study, "out").ranks()
    assert dict(zip(table.method, table.mean_rank, strict=True)) == {"sound": 1, "failing": 2}
    assert "Ranked last because some trials have no result: “failing" in ranks_text(table)
