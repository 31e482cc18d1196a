"""The answer, the terminal's summary and the report's opening, on results that are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import experiments
from experiments.analysis.tables import verdicts
from experiments.report.overview import experiment_section
from experiments.report.tables import verdict_table
from experiments.report.terminal import print_summary
from tests.test_experiments.helpers import run


def made_up(groups, trials=12):
    """`groups` gives each method's true error. The first method is the baseline."""
    rng = np.random.default_rng(0)
    rows = [
        {"set": group, "method": method, "error": mean + each}
        for group, means in groups.items()
        for method, mean in means.items()
        for noise in [rng.normal(size=trials)]
        for each in noise - noise.mean()
    ]
    options = {"group_by": "set"} if len(groups) > 1 else {}
    measure = {"column": "error", "better": "lower"}
    return experiments.load_table(pd.DataFrame(rows), setup="method", measure=measure, **options)


@pytest.mark.parametrize(
    ("means", "start", "end"),
    [
        ({"a": 9, "b": 5}, "“b” is better than the baseline “a”. “b” has the best mean", "9.00."),
        ({"a": 5, "b": 9}, "“b” is worse than the baseline “a”. The baseline has", "for “b”."),
        ({"a": 5, "b": 4.9}, "“b” is not detectably better or worse than", "may be chance."),
        (
            {"a": 5, "b": 4.9, "c": 9, "d": 9},
            "No setup is detectably better than the baseline “a”. “c” and “d” are worse. “b”",
            "4.90, against the baseline's 5.00, a lead that may be chance.",
        ),
        ({"a": 5}, "“a”: mean error 5.0", "in 12 trials."),
    ],
)
def test_the_answer_gives_the_verdicts_and_the_best_setup(means, start, end):
    answer = made_up({"": means}).findings()[0]
    assert answer.startswith(start)
    assert answer.endswith(end)


def of_values(values, **options):
    rows = [(name, n, each) for name, own in values.items() for n, each in enumerate(own)]
    table = pd.DataFrame(rows, columns=["method", "fold", "error"])
    measure = {"column": "error", "better": "lower"}
    return experiments.load_table(table, setup="method", measure=measure, **options)


@pytest.mark.parametrize(
    ("value", "reason"), [(np.nan, "nothing to compare"), (np.inf, "infinite values")]
)
def test_a_comparison_that_cannot_be_made_is_no_null_result(value, reason):
    answer = of_values({"a": range(8), "b": [value] * 8}).findings()[0]
    assert answer == f"There is no verdict on “b”: {reason}."


def test_trials_without_partners_do_not_make_the_summary_contradict_itself(capsys):
    values = {"a": [*np.linspace(1, 1.1, 10), *[20] * 5], "b": np.linspace(2, 2.3, 10)}
    result = of_values(values, paired_by="fold")
    assert result.findings()[0] == "“b” is worse than the baseline “a”."
    print_summary(result, Path("page"))
    assert "only the trials that both" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("means", [(1e-8, 2e-8, 50), (1e12, 1e12 + 10), (1, 1 + 1e-7)])
def test_the_digits_show_a_difference_at_any_scale(means):
    noise = np.linspace(-0.1, 0.1, 9) * (means[1] - means[0])
    table = verdict_table(verdicts(of_values({str(n): m + noise for n, m in enumerate(means)})))
    first, second = (float(each.split()[0]) for each in table["Mean"][:2])
    assert second - first == pytest.approx(means[1] - means[0], rel=0.05)


def test_a_method_with_one_verdict_in_every_group_is_named_once():
    result = made_up({"x": {"a": 5, "b": 1, "c": 9}, "y": {"a": 5, "b": 1, "c": 5}})
    (worse,) = result.compare().query("verdict == 'worse'")["setup"]
    assert result.findings()[0] == f"“b” is better than the baseline “a”. “{worse}” is worse."


@pytest.mark.parametrize("methods", [4, 60])
def test_the_summary_fits_a_screen_and_has_a_verdict_in_each_row(methods, capsys):
    names = [f"[bold]method-with-a-long-name-{n}" for n in range(methods)]
    means = dict.fromkeys(names, 9) | {names[0]: 5, names[-1]: 1}
    print_summary(made_up({"": means}, 14), Path("report.html"))
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 32
    rows = [line.split() for line in lines if line.startswith("[bold]")]
    shown = {row[0]: row[-1] for row in rows}
    assert (shown.pop(names[0]), shown.pop(names[-1])) == ("baseline", "better")
    assert set(shown.values()) == {"worse"}
    assert lines[-1] == "Report: report.html"


def test_the_report_says_what_was_run_and_what_each_budget_bought():
    tiny = {"population": 8, "games": 2, "game_budget": 160, "progress_games": 0}
    tiny |= {"test_opponents": "random", "test_games": 2, "validation_games": 2}
    setups = {"plain": {}, "brood": {"breeding": "brood"}, "big": {"population": 16}}
    study = {"game": "othello", "trials": 1, "defaults": tiny, "setups": setups}
    result = run(study | {"report": {"methods": {"brood": "Many children."}}}, "out")
    paragraph, methods = experiment_section(result).blocks
    brood = result.trials.set_index("setup")["generations"]["brood"]
    assert (
        "The budget of 160 training games a trial bought this many generations: 9 for “plain”; "
        f"{brood} for “brood”; 4 for “big”."
    ) in paragraph.text
    assert methods.meanings == {
        "brood": "Many children.",
        "big": "Has population = 16 in place of 8.",
    }
