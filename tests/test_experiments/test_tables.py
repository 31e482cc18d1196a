"""Results from other tools: `load_table`, its command, and reports over many groups."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

import experiments
from benchmarks.tables import ERROR, false_claims, published
from evoplay import EvoplayError
from evoplay.cli import run_app
from experiments.report.blocks import Chart, Table, all_blocks
from experiments.report.build import as_csv
from experiments.report.sections import all_sections
from experiments.store.manifest import read_manifest
from experiments.table import cells, loading
from experiments.table.__main__ import app
from tests.test_experiments.helpers import run

SAMPLE = Path(__file__).parent / "samples" / "table-format-1"
CLEAN = "method,seed,error\nNA,1,0.5\nNA,2,-1.25\n1,1,12\n1,2,\n"


def load(table, **options):
    if isinstance(table, str | bytes):
        Path("results.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        table = "results.csv"
    return experiments.load_table(table, **{"setup": "method", "measure": ERROR} | options)


@pytest.mark.parametrize(
    ("runs", "mean_ranks", "p"),
    [
        (1, [765, 698.5, 640.5, 582, 523, 556.5, 471, 371.5], 4.228157757621932e-28),
        (5, [796.5, 740.5, 626, 582, 540.5, 521.5, 460, 341], 4.952460442315312e-39),
    ],
)
def test_the_ranks_of_a_published_table_equal_autoranks(runs, mean_ranks, p):
    """From autorank 1.3.0, with force_mode="nonparametric". Its mean ranks are given times 128."""
    result = load(published(runs=runs), group_by="dataset")
    table = result.ranks().sort_values("method")
    assert list(table.mean_rank * 128) == mean_ranks
    assert table.friedman_p[0] == pytest.approx(p, rel=1e-9, abs=0)
    assert table.critical_difference[0] == pytest.approx(0.928008, abs=1e-5)
    assert result.warnings() == []
    findings = result.findings()
    assert len(findings) == 5
    assert findings[0].endswith("cannot be told apart from “m6”.") == (runs == 1)


def test_pairs_of_methods_get_scipys_wilcoxon_test_with_holms_correction():
    wide = pd.DataFrame(np.random.default_rng(0).normal([0, 0.3, 1.5], size=(14, 3)))
    result = load(wide.rename_axis("set"), setup=[0, 1, 2], group_by="set")
    table = result.compare_methods()
    leads = [wide[int(b)] - wide[int(a)] for a, b in zip(table.method, table.other, strict=True)]
    raw = [stats.wilcoxon(each).pvalue for each in leads]
    assert list(table.p_holm) == pytest.approx(multipletests(raw, method="holm")[1])
    assert list(table.wins) == [(each > 0).sum() for each in leads]
    assert list(table.verdict) == ["no detectable difference", "better", "better"]
    two = load(wide.rename_axis("set"), setup=[2, 0], group_by="set").findings()[-1]
    assert two.startswith(f"“0” beats “2” in {(wide[0] < wide[2]).sum()} groups")
    assert "finds “0” better" in two


def test_a_method_gains_nothing_from_empty_cells_and_one_without_rows_is_left_out():
    rows = published(12, 3, 1)
    rows.loc[rows.method == "m0", "error"] = [0.0] * 6 + [np.nan] * 6
    result = load(rows.iloc[:-1], group_by="dataset")
    assert (set(result.ranks().mean_rank), result.ranks().left_out[0]) == ({1.5}, "“m2”")
    assert list(result.compare_methods().verdict) == ["missing results"]
    assert "not ranked" in load(rows.drop([0, 4]), group_by="dataset").warnings()[1]


def test_a_study_with_many_groups_gets_ranks_first_too():
    setups = {"low": {}, "high": {"shift": 9}}
    grid = {"board": list(range(1, 11))}
    result = run({"trials": 2, "group_by": "board", "grid": grid, "setups": setups}, "out")
    assert result.warnings() == []
    assert "“high” beats “low” in 10 groups" in result.findings()[4]
    shown = [each for each in all_blocks(all_sections(result)) if isinstance(each, Chart | Table)]
    names = [each.name for each in shown]
    assert names[:4] == ["critical-difference", "ranks", "pairs", "means"]
    assert "effects" not in names and "ranks-luck" in names
    assert shown[3].marked == {(row, 2) for row in range(10)}


def test_sorted_samples_of_one_distribution_seldom_differ():
    assert false_claims(100) <= 10  # At a true rate of 5%, more happens once in 90 times.
    assert false_claims(20, paired_by="row") >= 10


def test_rows_pair_by_their_values_in_any_order():
    rows = published(1, 2, 12)
    first, second = (rows.error[rows.method == each].to_numpy() for each in ("m0", "m1"))
    shuffled = rows.sample(frac=1, random_state=0)
    paired = load(shuffled, paired_by="run", baseline="m0").compare(test="t")
    assert paired.p[0] == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert paired.difference[0] == pytest.approx((second - first).mean())
    unpaired = load(shuffled).compare(test="t")
    assert unpaired.p[0] == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
    gap = load(shuffled.drop(0), paired_by="run")
    assert gap.compare(test="t").p[0] == pytest.approx(stats.ttest_rel(first[1:], second[1:])[1])
    assert "no partner with the same run: 1 between" in gap.warnings()[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("method,seed,error", " Method , SEED,Error,").replace("-", "−"),
        "Table 2: error by method and seed, 2024\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("1,1,12", "method,seed,error\n1,1,1.2E1").replace("2,\n", "2,n/a"),
        CLEAN.replace("5\n", "5 %\n").replace("12", "12%"),
        "method seed error\nNA   1  .5\nNA   2  -1.25\n1    1  12\n1    2  NaN\n",
        "|method|seed|error|\n|---|---|--:|\n|NA|1|0.5|\n|NA|2|-1.25|\n|1|1|12|\n|1|2|-|\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    trials = load(text, paired_by="seed").trials
    assert list(trials.setup) == ["NA", "NA", "1", "1"]
    np.testing.assert_array_equal(trials.error, [0.5, -1.25, 12, np.nan])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("method,error\n", {}, "no rows"),
        ("dataset,svm,knn\niris,1,2\n", {}, "--setup A --setup B"),
        ("method,error,error\na,1,2\n", {}, "several columns"),
        ("method,error\na,0,5\n", {}, "line 2 has 3 cells"),
        ("method,seed,error\na,1,2\na,3\n", {}, "line 3 has 2 cells"),
        ('error,method\n1,"a\n2,b\n3,b', {}, "line 2 .* check its quotes"),
        ('method,error\na,"1,234"\na,999\n', {}, "decimals or thousands"),
        ("method;error\na;1.234\na;999\n", {}, "decimals or thousands"),
        ("method;error\na;1,5\na;1.5\n", {}, "line 3 has a point"),
        ("method,error\na,50%\na,0.5\n", {}, "in percent"),
        ("method,error\na,1\na,timeout\n", {}, "line 3, column 'error': 'timeout' is no number"),
        ("method,error\na,0.91 ± 0.02\n", {}, "give a row for each"),
        ("method,error\nSVM,1\nsvm,2\n", {}, "another spelling of 'SVM'"),
        ("method,error\na,1\n,2\n", {}, "is no name"),
        (CLEAN + "Total,,11.25\n", {}, "sum up the other rows"),
        (CLEAN + "Source: ours,,\n", {}, "remark"),
        ("set,a,b\nx,1,2\nAvg. rank,1,2\n", {"setup": ["a", "b"]}, "sum up the other rows"),
        (CLEAN + "NA,2,7\n", {"paired_by": "seed"}, "line 3 and line 6 both hold 'NA'"),
        ("method,id,error\na,1,1\nb,2,1\n", {"paired_by": "id"}, "no value in common"),
        (CLEAN, {"group_by": "method"}, "named twice"),
        (CLEAN, {"measure": "error"}, "needs better"),
        (CLEAN, {"baseline": "x"}, "unknown baseline"),
    ],
)
def test_a_doubt_is_named(text, options, message):
    with pytest.raises(EvoplayError, match=message):
        load(text, **options)


def test_a_letter_is_the_same_however_its_accent_is_stored():
    assert list(load("method,error\n\u00e9,1\ne\u0301,2\n").setups) == ["é"]


def test_a_table_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(loading, "MAX_SETUPS", 1)
    with pytest.raises(EvoplayError, match="has 2 setups"):
        load(CLEAN)
    monkeypatch.setattr(cells, "MAX_CELLS", 11)
    for table in (CLEAN, published(1, 1, 3)):
        with pytest.raises(EvoplayError, match="limit is 11 cells"):
            load(table)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(allow_nan=False), min_size=1, max_size=4),
    st.text("ab,;\"'|=-é", min_size=1, max_size=5),
)
def test_our_own_csv_gives_back_each_name_and_number(values, name):
    rows = pd.DataFrame({"method": f"={name}", "error": values})
    trials = load(as_csv(rows)).trials
    assert (list(trials.setup), list(trials.error)) == (list(rows.method), values)


def test_a_wide_table_of_means_and_spreads_equals_the_long_one():
    text = "set,A,B\nx,0.9 ± 0.1,0.8 ± 0.2\ny,0.7+/-0.1,0.6\n"
    long = "set,method,error\nx,A,0.9\nx,B,0.8\ny,A,0.7\ny,B,0.6\n"
    tables = [load(text, setup=["a", "b"], group_by="set"), load(long, group_by="set")]
    pd.testing.assert_frame_equal(*(each.trials for each in tables))


def test_columns_named_like_ours_are_kept_and_mean_nothing_more():
    text = "method,setup,trial,seed,error,trial_error,loss\na,x,7,3,0.1,1,5\nb,y,7,3,0.2,2,6\n"
    result = load(text, measure={"column": "loss", "better": "lower"})
    assert len(result.finished) == 2 and not result.compare().paired[0]
    kept = ["setup_in_table", "trial_in_table", "seed", "error", "trial_error_in_table"]
    assert list(result.trials.loc[0, kept]) == ["x", 7, 3, 0.1, 1]


def test_a_column_that_the_user_adds_can_be_the_reports_measure_and_its_csv_loads_again():
    setups = {"a": {}, "b": {"shift": 3}, "c": {"step": lambda trial: 1 / (trial - 2)}}
    result = run({"trials": 9, "setups": setups}, "out")
    result.trials["mine"] = 2 * result.trials["score"]
    mine = {"column": "mine", "better": "lower"}
    page = experiments.write_report(result, measure=mine).read_text(encoding="utf-8")
    assert "“b” is worse than “a”: mean mine" in page
    assert "chosen for this report" in page and Path("out/tables/comparisons-score.csv").exists()
    assert result.setups["a"].headline.column == "score"
    again = load(Path("out/tables/trials.csv"), setup="setup", measure=mine, paired_by="seed")
    columns = ["setup", "difference", "p_holm", "verdict", "missing"]
    pd.testing.assert_frame_equal(again.compare()[columns], result.compare(**mine)[columns])
    with pytest.raises(EvoplayError, match="did you mean 'mine'"):
        experiments.write_report(result, measure={"column": "mina", "better": "lower"})


def test_the_command_writes_a_folder_that_needs_no_other_file(monkeypatch, capsys):
    published(6, 3, 2).to_csv("results.csv", index=False)
    line = "table results.csv --setup method --measure error --better lower --group-by dataset"
    monkeypatch.setattr(sys, "argv", [*line.split(), "--paired-by", "run", "--out", "out"])
    with pytest.raises(SystemExit) as end:
        run_app(app, "experiments.table")
    printed = capsys.readouterr().out
    assert end.value.code == 0 and "Mean rank" in printed and "Warning" not in printed
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "paired by their run" in page
    assert not any(
        word in page for word in ("seed ", "Seconds", "seconds", "numpy", "too few trials:")
    )
    Path("results.csv").unlink()
    Path("out/report.html").unlink()
    assert experiments.write_report(experiments.load_run("out")).read_text("utf-8") == page
    with pytest.raises(EvoplayError, match="holds a table"):
        read_manifest(Path("out"))


def test_loading_writes_nothing_and_a_report_replaces_nobodys_files():
    assert load(published(1, 2, 3)).folder != load(published(1, 2, 4)).folder
    assert not list(Path().iterdir())
    run({"trials": 1}, "study")
    shutil.copytree(SAMPLE, "other")
    for name in ("mine/tables/summary.csv", "named/table.json"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(CLEAN)
    Path("results.csv").write_text(CLEAN)
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    messages = {"study": "a study", "other": "another table", "mine": "holds tables"}
    for out, message in (messages | {"named": "not write it", "results.csv": "a file"}).items():
        with pytest.raises(EvoplayError, match=message):
            experiments.write_report(load(CLEAN, out=out))
    with pytest.raises(EvoplayError, match="could replace"):
        load(Path("mine/tables/summary.csv"), out="mine")
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before


def test_a_table_of_format_1_opens_and_a_newer_or_damaged_one_is_refused():
    result = experiments.load_run(SAMPLE)
    assert list(result.summary()["mean"]) == pytest.approx([0.15, 0.35, 0.55, 0.7])
    assert list(result.compare().paired) == [True, True] and result.seed is None
    stored = json.loads((SAMPLE / "table.json").read_text())
    for change, message in [({"format": 2}, "newer evoplay"), ({"columns": {}}, "damaged")]:
        Path("table.json").write_text(json.dumps(stored | change))
        with pytest.raises(EvoplayError, match=message):
            experiments.load_run(".")
