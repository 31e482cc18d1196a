"""Figures and tables go into a paper unedited, and the page can be read on any screen."""

import io
import re
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import experiments
from evoplay import EvoplayError
from experiments import plots
from experiments.analysis.estimates import Estimate, in_one_format
from experiments.plots import scales, theme
from experiments.plots.lettering import Lettering, MissingFontWarning
from experiments.report import latex
from experiments.report.blocks import Table
from experiments.report.latex import escape
from experiments.report.sections import _progress
from tests.test_experiments.helpers import run
from tests.test_experiments.papers import compile_paper, exports, needs_latex

pytestmark = pytest.mark.filterwarnings("ignore::experiments.plots.lettering.MissingFontWarning")

LONG = "tournament_selection_with_a_very_long_name, mutation_rate=0.125, WWWWWWWWWWWWWWWWWWWWWWWW"
NAMES = ["μ+λ", "α=0.1", "名前", "Gödel & $x^2$ 5%", LONG]  # noqa: RUF001


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    setups = {name: {"shift": -place} for place, name in enumerate(NAMES)}
    study = {"trials": 8, "setups": setups, "report": {"author": "plots", "width": "column"}}
    return run(study, tmp_path_factory.mktemp("run"), report=True)


PLOTS = {
    "by_setup": plots.by_setup,
    "effects": plots.effects,
    "curves": lambda results, **options: plots.curves(results, y="best", **options),
    "heatmap": lambda _, **options: plots.heatmap(
        pd.DataFrame(np.eye(5), index=NAMES, columns=NAMES), "Mean", **options
    ),
}


@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.parametrize(("width", "inches"), [("column", 3.3), ("page", 6.9)])
def test_text_is_readable_and_inside_whatever_the_names(results, name, width, inches):
    figure = PLOTS[name](results, width=width)
    figure.draw_without_rendering()
    assert figure.get_figwidth() == inches
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7
    drawn = figure.get_tightbbox()
    assert drawn.x0 > -0.01 and drawn.x1 < inches + 0.01
    assert drawn.y0 > -0.01 and drawn.y1 < figure.get_figheight() + 0.01
    assert figure.axes[0].bbox.width / figure.dpi > 0.4 * inches


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_in_the_users_axes_and_is_saved_with_truetype(results, name):
    before = dict(matplotlib.rcParams)
    figure = Figure()
    ours, other = figure.subplots(2)
    assert PLOTS[name](results, ax=ours) is ours
    assert ours.has_data() and not other.has_data()
    figure.savefig(file := io.BytesIO(), format="pdf")
    assert b"/Type3" not in file.getvalue() and b"/FontFile2" in file.getvalue()
    assert dict(matplotlib.rcParams) == before


def test_the_users_settings_win(results):
    own = {"font.size": 13, "font.family": "serif", "lines.linewidth": 3, "figure.figsize": (5, 2)}
    with matplotlib.rc_context(own | {"axes.prop_cycle": matplotlib.cycler(color=["red"])}):
        figure = plots.curves(results, y="best")
    label, line = figure.axes[0].yaxis.label, figure.axes[0].lines[0]
    assert (label.get_fontsize(), label.get_fontfamily()) == (13, ["serif"])
    assert (line.get_linewidth(), line.get_color(), figure.get_figwidth()) == (3, "red", 5)


@pytest.mark.parametrize("options", [{"width": "wide"}, {"width": 0}, {"ax": "left"}])
def test_a_wrong_width_or_axes_is_refused(results, options):
    with pytest.raises(EvoplayError, match=r"width is|Axes"):
        plots.by_setup(results, **options)


def test_lines_differ_without_colour_and_bands_are_whole(results):
    looks = theme.line_styles(results).values()
    assert len({each.dashes for each in looks}) == len({each.marker for each in looks}) == 5
    axes = plots.curves(results, y="best").axes[0]
    edges = np.vstack([band.get_paths()[0].vertices for band in axes.collections])[:, 1]
    assert axes.get_ylim()[0] < edges.min() and edges.max() < axes.get_ylim()[1]


def test_an_outlier_leaves_the_rest_most_of_the_axis():
    axes = Figure().subplots()
    assert not scales.compress_outlier(axes.xaxis, [[8, 12], [9, 14], [10, 20]])
    assert scales.compress_outlier(axes.xaxis, [[8, 12], [9, 14], [10, 200]])
    to_axes = (axes.transData + axes.transAxes.inverted()).transform
    low, high, far = to_axes([(8, 0), (14, 0), (200, 0)])[:, 0]
    assert high - low > 0.6 and high < far <= 1


def test_tiny_and_infinite_values_keep_their_digits_in_a_heatmap():
    figure = plots.heatmap(pd.DataFrame([[6.15e-9, 1.23e-8, np.inf]]), "Error")
    assert [text.get_text() for text in figure.axes[0].texts][:2] == ["6.15e-09", "1.23e-08"]


def test_a_character_is_drawn_in_another_font_or_warned_of():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        letters, text = Lettering(), Text()
        assert letters.fit("μ+λ ⨋ ⫅", 3) == "μ+λ ⨋ ⫅"  # The last is in STIX, not in DejaVu Sans.
    letters.add_fonts(text)
    assert len(text.get_fontfamily()) == 2
    with pytest.warns(MissingFontWarning, match="Noto Sans CJK"):
        assert Lettering().fit("a\U0003134a", 3) == "a[U+3134A]"
    with pytest.warns(MissingFontWarning, match="名前.*Noto Sans CJK"):
        assert "[U+540D]" in escape("名前")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{x} 5%", r"{\textbackslash}input\{x\} 5\%"),
        ("μ+λ", r"\ensuremath{\mu}+\ensuremath{\lambda}"),
        ("-0.5 [-1, 2e-05] a-1", r"~0.5 [~1, 2e~05] a-1".replace("~", r"\ensuremath{-}")),
        ("Việt", r"Vi\^{\d{e}}t"),
        ("Gödel x²", r"G\"odel x{\texttwosuperior}"),
    ],
)
def test_latex_sets_a_name_as_it_was_typed(text, expected):
    assert escape(text) == expected


@needs_latex
@pytest.mark.parametrize("width", ["column", "page"])
def test_a_paper_of_two_columns_compiles_with_no_overfull_box(results, width):
    experiments.write_report(results, width=width)
    symbols = [chr(n) for n in (*range(0x21, 0x7F), *range(0xA1, 0x180), *range(0x391, 0x3F6))]
    symbols += [chr(n) for n in range(0x2010, 0x2270) if "U+" not in escape(chr(n))]
    hard = pd.DataFrame(
        {"Name": ["".join(symbols[n : n + 6]) for n in range(0, len(symbols), 6)]}
        | {f"Mean of measure {n}": "-1,234.5 [-2,345.6, 0.1]" for n in range(4)}
        | {"Tree": "+ white_near_corners " * 9, LONG: LONG}
    )
    table = Table("hard", f"[{LONG}] 名前", hard, marked={(0, 1), (1, 5), (2, 6)})
    text = latex.table_floats(table, theme.WIDTHS[width])
    (results.folder / "hard.tex").write_text(text, encoding="utf-8")
    own_float = r"\begin{table*}\caption{Mine}\input{tables/summary.tex}\end{table*}"
    parts = [*exports(results.folder), own_float, r"\clearpage\input{hard}"]
    assert compile_paper(results.folder, parts) == []
    assert ("table*" in text) == (width == "page")
    assert r"\caption{Each setup" in (results.folder / "tables/summary.tex").read_text("utf-8")
    if width == "page":  # They also fit the 345 pt of a paper of one column.
        assert compile_paper(results.folder, parts, "onecolumn") == []
        assert compile_paper(results.folder, [r"\noindent\rule{300pt}{1pt}"]) != []


def test_the_user_chooses_a_tables_columns(results):
    experiments.write_report(results, columns={"summary": ["setup", "Mean"]})
    tables = results.folder / "tables"
    assert (tables / "summary.md").read_text("utf-8").startswith("| Setup | Mean score |\n")
    assert "Median" not in (tables / "summary.tex").read_text("utf-8")
    with pytest.raises(EvoplayError, match="did you mean 'Median'"):
        experiments.write_report(results, columns={"summary": ["Medain"]})


@pytest.mark.parametrize(
    "estimates",
    [
        [Estimate(0.105), Estimate(0.0898), Estimate(0.18), Estimate(2.0)],
        [Estimate(14.0, 7.0, 21.0), Estimate(1.52, 0.5, 2.4), Estimate(3.0, 3.0, 3.0)],
        [Estimate(2e-9, 1e-9, 3e-9), Estimate(4.5e-7)],
    ],
)
def test_a_column_has_one_number_format(estimates):
    texts = in_one_format(estimates)
    numbers = re.findall(r"\d+\.?(\d*)(e?)", re.sub(r"e-\d+", "e", " ".join(texts)))
    assert len({(len(decimals), exponent) for decimals, exponent in numbers}) == 1
    values = [float(text.split()[0]) for text in texts]
    assert values == pytest.approx([each.value for each in estimates], rel=0.02)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([(11.15, 10.4, 11.9)], ["11.15 [10.40, 11.90]"]),
        ([(11.15, 9, 13), (11.25, 9, 14)], ["11.15 [9.00, 13.00]", "11.25 [9.00, 14.00]"]),
        ([(11.15, 9, 13), (12.31, 9, 14)], ["11.2 [9.0, 13.0]", "12.3 [9.0, 14.0]"]),
        ([(0.8791, 0.8722, 0.8861)], ["0.879 [0.872, 0.886]"]),
        ([(-0.75, -1.5, 0.003)], ["-0.75 [-1.50, 0.003]"]),
        ([(-0.75, -1.5, -0.0004)], ["-0.75 [-1.50, -0.0004]"]),
        ([(0.75, 0, 1.5), (0.75, 1e-17, 1.5)], ["0.75 [0.00, 1.50]"] * 2),
    ],
)
def test_digits_follow_the_interval_and_hide_no_difference_or_sign(column, expected):
    assert in_one_format([Estimate(*each) for each in column]) == expected


@pytest.mark.parametrize("width", ["column", "page"])
def test_the_curves_of_many_groups_come_in_figures_that_fit_a_page(tmp_path, width):
    def count(seed, *, size: int = 1, pace: int = 1):
        yield from ({"ones": size + pace * step} for step in range(3))

    study = {
        "game": None,
        "trial": count,
        "trials": 1,
        "measure": {"column": "ones", "better": "higher"},
        "grid": {"size": list(range(8)), "pace": [1, 2, 3]},
        "group_by": "size",
    }
    with theme.default_width(width):
        figures = [chart.figure for chart in _progress(run(study, tmp_path))]
    assert sum(len(figure.axes) for figure in figures) == 8
    assert max(figure.get_figheight() for figure in figures) < 7  # LaTeX's article has 7.6 in.
