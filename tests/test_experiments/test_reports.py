import csv
import io
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import experiments
from evoplay import EvoplayError
from experiments import plots
from experiments.plots import theme
from experiments.report import markdown
from experiments.report.build import as_csv
from experiments.store.report_files import ReportFiles, remove_report
from tests.test_experiments.helpers import run

pytestmark = pytest.mark.filterwarnings("ignore::experiments.plots.lettering.MissingFontWarning")

NAMES = ["<script>alert(1)</script>", "$x^$ & _y_", "=1+1", "+ white 10", "[b]a|b[/b]", "名前"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    setups = {name: {"shift": place} for place, name in enumerate(NAMES)}
    setups["g"] = {"grid": {"shift": [0, 1, 2], "stream": [1, 2]}}
    study = {"title": NAMES[0], "question": NAMES[0], "trials": 9, "setups": setups}
    folder = tmp_path_factory.mktemp("run")
    return run(study | {"report": {"author": "plots"}}, folder, report=True)


def test_the_page_is_whole_in_itself_and_names_stay_text(reported):
    page = Page((reported.folder / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert set(NAMES) <= set(page.texts)
    assert all(
        address.startswith(("data:", "#")) or (reported.folder / address).is_file()
        for address in page.addresses
    )
    assert reported.findings()[0] in page.texts
    assert "script" not in Page(reported._repr_html_()).tags


def test_figures_and_tables_are_saved_as_files(reported):
    for name in ("effects", "grid-1", "scores", "best"):
        assert (reported.folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (reported.folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    tables = reported.folder / "tables"
    assert list(pd.read_csv(tables / "summary.csv")["mean"]) == pytest.approx(
        list(reported.summary()["mean"])
    )
    assert len(pd.read_csv(tables / "trials.csv")) == 12 * 9
    pd.testing.assert_frame_equal(
        pd.read_parquet(tables / "generations.parquet"), reported.generations
    )
    assert "Verdict" in (tables / "comparisons.md").read_text(encoding="utf-8")
    assert r"\$x{\textasciicircum}\$ \& \_y\_" in (tables / "summary.tex").read_text("utf-8")


def test_twelve_setups_have_twelve_looks(reported):
    looks = theme.line_styles(reported).values()
    assert len({(each.color, each.dashes) for each in looks}) == 12
    assert len({each.marker for each in looks}) == 12


def test_a_curve_shows_the_mean_its_interval_and_its_trials(reported):
    rows = reported.generations.query("setup == '=1+1'")
    panel, strip = plots.curves(reported, rows, y="best").axes
    assert list(panel.lines[0].get_ydata()) == pytest.approx(
        list(rows.groupby("generation").best.mean())
    )
    band = panel.collections[0].get_paths()[0].vertices
    expected = stats.ttest_1samp(rows.best[rows.generation == 2], 0).confidence_interval()
    assert sorted(set(band[band[:, 0] == 2, 1])) == pytest.approx(list(expected))
    assert list(strip.lines[0].get_ydata()) == [9, 9, 9, 4]
    with pytest.raises(EvoplayError, match="did you mean 'best'"):
        plots.curves(reported, y="bets")


def test_a_curve_stops_where_few_trials_remain_and_says_so(reported):
    rows = reported.generations.query("setup == '=1+1' and (generation < 3 or trial == 1)")
    figure = plots.curves(reported, rows, y="best")
    assert list(figure.axes[0].lines[0].get_xdata()) == [0, 1, 2]
    assert "left out" in figure.get_supxlabel()


def test_a_heatmap_holds_each_setups_mean(reported):
    cells = plots.grid_heatmap(reported).axes[0].collections[0].get_array()
    assert np.ravel(cells).tolist() == pytest.approx(list(reported.summary()["mean"][6:]))


def test_the_reports_figures_show_themselves_in_a_notebook(reported):
    figures = experiments.report_figures(reported)
    assert list(figures) == ["effects", "importance", "grid-1", "scores", "best"]
    assert figures["grid-1"]._repr_png_().startswith(b"\x89PNG")


def test_a_spreadsheet_finds_no_formula():
    frame = pd.DataFrame({"=tree": ["+ a b", "- a b", " =1", "@x", "* a b"], "number": [-1.5] * 5})
    rows = list(csv.reader(io.StringIO(as_csv(frame))))
    assert [row[0] for row in rows] == ["'=tree", "'+ a b", "'- a b", "' =1", "'@x", "* a b"]
    assert rows[1][1] == "-1.5"


@pytest.mark.parametrize(
    "text",
    [
        *NAMES,
        "# a",
        "1. a",
        "- a",
        "---",
        "> a",
        "![a](b)",
        "[a]: b",
        "`a`",
        "&amp;",
        "* a * b",
        "\\",
    ],
)
def test_markdown_renders_a_name_as_it_was_typed(text):
    reader = MarkdownIt().enable("table")
    paragraph = Page(reader.render(markdown.escape(text)))
    assert (paragraph.tags, "".join(paragraph.texts).strip()) == ({"p"}, text)
    assert text in Page(reader.render(markdown.table(pd.DataFrame({"a": [text]})))).texts


@pytest.mark.parametrize("setups", [{"a": {}}, {"a": {}, "b": {"step": lambda trial: 1 / 0}}])
@pytest.mark.filterwarnings("error")
def test_one_trial_and_a_setup_without_any_still_get_a_report(setups):
    study = {"trials": 1, "setups": setups, "report": {"author": "plots"}}
    page = Page((run(study, "out", report=True).folder / "report.html").read_text("utf-8"))
    assert not re.search(r"\bnan\b", " ".join(page.texts), re.IGNORECASE)


def test_a_run_whose_trials_all_failed_reports_that():
    result = run({"trials": 2, "defaults": {"step": lambda trial: 1 / 0}}, "out", report=True)
    assert "ZeroDivisionError" in (result.folder / "report.html").read_text("utf-8")
    assert result.generations.empty
    assert list(result.summary().failed) == [2]


def rebuilt(folder, text):
    output = ReportFiles(folder)
    output.write_with_discussion("notes.md", text)
    output.finish()
    return (folder / "notes.md").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "edit", [("", ""), ("\n", "\r\n"), ("## Discussion", "## Analysis"), ("<!--.*-->", "")]
)
def test_a_discussion_is_kept_below_the_current_text(tmp_path, encoding, edit):
    mine = "Très bien.\n\n## Sources\n"
    edited = re.sub(*edit, rebuilt(tmp_path, "Δ\N{NO-BREAK SPACE}old") + mine)
    (tmp_path / "notes.md").write_bytes(edited.encode(encoding))
    for _ in range(2):
        text = rebuilt(tmp_path, "new")
        assert text.startswith("new\n") and text.endswith(mine) and "old" not in text
    remove_report(tmp_path)
    assert (tmp_path / "notes.md").read_text("utf-8") == text.removeprefix("new\n\n")
    assert rebuilt(tmp_path, "new") == text
    assert [file.name for file in tmp_path.glob("notes*")] == ["notes.md"]


def test_an_edit_above_the_discussion_is_saved_in_a_copy(tmp_path, capsys):
    for number in 1, 2:
        edited = f"Remark {number}\n{rebuilt(tmp_path, 'old')}Mine."
        (tmp_path / "notes.md").write_bytes(edited.encode())
        remove_report(tmp_path)
        text = rebuilt(tmp_path, "new")
        assert text.startswith("new\n") and text.endswith("Mine.")
        assert (tmp_path / f"notes.md.{number}.bak").read_text() == edited
        assert f"notes.md.{number}.bak" in capsys.readouterr().err


def test_a_discussion_from_the_last_release_is_kept_and_a_blank_one_is_not(tmp_path):
    prompt = "<!-- Write your discussion here. Once edited, this file is never overwritten. -->"
    released = ReportFiles(tmp_path)
    for name in "notes.md", "notes.new.md":
        released.write(name, f"old\n\n## Discussion\n\n{prompt}\n")
    released.finish()
    with (tmp_path / "notes.md").open("a") as file:
        file.write("Mine.")
    assert rebuilt(tmp_path, "new").split() == ["new", "##", "Discussion", "Mine."]
    assert not (tmp_path / "notes.new.md").exists()
    (tmp_path / "notes.md").unlink()
    rebuilt(tmp_path, "new")
    remove_report(tmp_path)
    assert not (tmp_path / "notes.md").exists()


@pytest.mark.parametrize("results_change", [False, True])
def test_an_edited_table_is_saved_before_it_is_written_anew(tmp_path, capsys, results_change):
    def build(text):
        output = ReportFiles(tmp_path)
        for name in "edited", "untouched":
            output.write(f"tables/{name}.tex", text)
        output.finish()

    build("old")
    (tmp_path / "tables/edited.tex").write_text("mine")
    if results_change:
        remove_report(tmp_path)
    build("new")
    build("newer")
    found = {file.name: file.read_text() for file in (tmp_path / "tables").iterdir()}
    assert found == {"edited.tex": "newer", "edited.tex.1.bak": "mine", "untouched.tex": "newer"}
    assert "edited.tex.1.bak" in capsys.readouterr().err


def test_a_rebuild_removes_only_its_own_outdated_files(tmp_path):
    first = ReportFiles(tmp_path)
    for name in ("kept", "outdated", "edited"):
        first.write(f"figures/{name}", "ours")
    first.finish()
    (tmp_path / "figures/edited").write_text("mine")
    second = ReportFiles(tmp_path)
    second.write("figures/kept", "new")
    second.finish()
    assert {file.name for file in (tmp_path / "figures").iterdir()} == {"kept", "edited"}
    with pytest.raises(EvoplayError, match="outside"):
        second.write("../up", "")
