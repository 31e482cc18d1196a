"""Both games' reports: what they say, and how they look in a real browser."""

import html
import json
import re
import tomllib
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import experiments
from experiments.command import finish
from experiments.mastermind import charts
from experiments.othello.fronts import hypervolumes
from experiments.othello.trees import _key, tree_figure
from experiments.plots import theme
from experiments.report import markdown
from experiments.report.blocks import Table, all_blocks
from experiments.report.build import _with_columns
from experiments.report.repeating import study_and_code
from experiments.store.kept_study import KeptPart, write_kept
from othello_gp import load_player, tree_svg
from othello_gp.drawing.tree_svg import StoredNode
from tests.test_experiments.helpers import run
from tests.test_experiments.papers import (
    browser,
    compile_paper,
    exports,
    needs_browser,
    needs_latex,
    numbers_missing_from_csv,
    open_page,
)

COURSEWORK = {
    "game": "mastermind",
    "trials": 6,
    "defaults": {"pegs": 8, "colors": 10, "population": 60, "generations": 12},
    "setups": {"standard": {}, "low-mutation": {"mutation_rate": 0.1}},
    "report": {"author": "Ada <L>", "id": "0042", "step": 15},
}
TWO_OBJECTIVES = {"selection": "nsga2", "objectives": ["fitness", "size"]}
OTHELLO = {
    "game": "othello",
    "trials": 3,
    "defaults": {"population": 12, "generations": 2, "games": 2, "initial_depth": [4, 5]}
    | {"test_games": 10, "validation_games": 4, "progress_games": 4, "test_opponents": ["swh"]},
    "setups": {
        "standard-run": {},
        "parts": {"phases": 2, "adfs": 1},
        "μ+λ with two objectives": TWO_OBJECTIVES,
    },
}


@pytest.fixture(scope="module")
def coursework(tmp_path_factory):
    return run(COURSEWORK, tmp_path_factory.mktemp("coursework"), report=True)


@pytest.fixture(scope="module")
def othello(tmp_path_factory):
    return run(OTHELLO, tmp_path_factory.mktemp("othello"), report=True)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


def page_text(results):
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.S))


MEASURE = """
const [dpi, points] = arguments, view = document.documentElement.clientWidth;
const sizes = [], clipped = [], hidden = [];
const scroller = e => { while ((e = e.parentElement) && e !== document.body)
  if (getComputedStyle(e).overflowX !== 'visible') return e; };
const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (walker.nextNode()) if (walker.currentNode.data.trim()) {
  const e = walker.currentNode.parentElement;
  if (e.tagName === 'title') continue;
  const scale = e.getScreenCTM ? e.getScreenCTM().a : 1;
  sizes.push(parseFloat(getComputedStyle(e).fontSize) * scale);
}
for (const e of document.images) if (e.offsetWidth)
  sizes.push(points / 72 * dpi * e.width / e.naturalWidth);
for (const e of document.body.querySelectorAll('*')) {
  const box = e.getBoundingClientRect(), around = scroller(e);
  const scrolls = around && /auto|scroll/.test(getComputedStyle(around).overflowX);
  const right = around ? around.getBoundingClientRect().right : view;
  const edge = around ? around.getBoundingClientRect().left - around.scrollLeft : 0;
  if (!box.width || (box.right <= right + 1 && box.left >= edge - 1)) continue;
  if (!scrolls || box.left < edge - 1) clipped.push(e.outerHTML.slice(0, 80));
  else if (e.matches('img, .pegs *, #table-comparisons td:nth-child(2)')) hidden.push(e.outerHTML);
  else if (view > 1000 && e.matches('#table-comparisons *')) hidden.push(e.tagName);
}
const wide = document.documentElement.scrollWidth;
window.scrollTo(0, document.documentElement.scrollHeight);
const contents = document.querySelector('nav').getBoundingClientRect();
return {smallest: Math.min(...sizes), clipped, hidden, wide, down: window.scrollY,
        contents: contents.top >= 0 && contents.bottom <= window.innerHeight,
        links: [...document.links].map(a => a.getAttribute('href'))};
"""


@needs_browser
@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("game", ["coursework", "othello"])
def test_in_a_browser_all_text_is_readable_and_nothing_is_clipped(driver, request, game, width):
    folder = request.getfixturevalue(game).folder
    open_page(driver, folder / "report.html", width)
    seen = driver.execute_script(MEASURE, theme.DPI, 8)
    assert seen["smallest"] >= 11
    assert (seen["clipped"], seen["hidden"]) == ([], [])
    assert seen["wide"] <= width
    assert seen["down"] > 2000 and seen["contents"]
    files = [link for link in seen["links"] if not link.startswith("#")]
    assert len(files) > 20 and all((folder / link).is_file() for link in files)


@needs_browser
def test_the_browser_notices_shrunken_and_clipped_things(driver, othello):
    open_page(driver, othello.folder / "report.html", 390)
    driver.execute_script(
        "document.images[0].style.width = '50%';"
        "document.querySelector('#table-comparisons .wide').style.overflow = 'hidden'"
    )
    seen = driver.execute_script(MEASURE, theme.DPI, 8)
    assert seen["smallest"] < 7 and seen["clipped"]


SWIPED = """
const frame = document.querySelector('#table-comparisons .wide');
frame.scrollLeft = 300;
const name = frame.querySelector('td').getBoundingClientRect();
return [frame.scrollLeft, name.left - frame.getBoundingClientRect().left, name.width];
"""
ROOTS = """
const hidden = [...document.querySelectorAll('.wide > svg > g:first-of-type')].filter(root => {
  const box = root.getBoundingClientRect(), frame = root.closest('.wide').getBoundingClientRect();
  return box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom;
});
return hidden.length;
"""


@needs_browser
def test_on_a_phone_a_swiped_table_keeps_its_names_and_a_tree_opens_at_its_root(driver, othello):
    open_page(driver, othello.folder / "report.html", 390)
    swiped, left, width = driver.execute_script(SWIPED)
    assert (swiped, left) == (300, 0) and width < 390 / 2
    wide = tree_svg(load_player("+ + white_edges white_corners + white_edges black_corners").tree)
    driver.execute_script(
        "const frame = document.querySelector('.pair .wide'); frame.innerHTML = arguments[0];"
        "frame.style.width = '120px'",
        wide,
    )
    assert driver.execute_script(ROOTS) == 1
    driver.execute_script("document.querySelector('.pair').parentNode.ontoggle()")
    assert driver.execute_script(ROOTS) == 0


@needs_browser
def test_a_tree_has_its_game_beside_it(driver, othello):
    open_page(driver, othello.folder / "report.html", 1280)
    tree, game = (
        driver.find_element("css selector", each).rect
        for each in ("#figure-tree-standard-run", ".othello-game")
    )
    assert game["x"] >= tree["x"] + tree["width"] and abs(game["y"] - tree["y"]) < 100


PRINTED = """
const all = selector => [...document.querySelectorAll(selector)];
const edge = document.body.getBoundingClientRect().right + 1;
return {
  hidden: all('pre, table, figure').filter(e => !e.checkVisibility()).length,
  cut: all('main *').filter(e => e.getBoundingClientRect().right > edge).map(e => e.tagName),
  pale: all('.pegs span, mark').filter(e => getComputedStyle(e).printColorAdjust != 'exact').length,
  narrow: all('img.narrow').filter(e => e.checkVisibility()).length,
};
"""


@needs_browser
@pytest.mark.parametrize("game", ["coursework", "othello"])
def test_in_print_nothing_is_folded_cut_off_or_without_its_colour(driver, request, game):
    open_page(driver, request.getfixturevalue(game).folder / "report.html", 680)  # A4's text.
    driver.execute_script("document.querySelectorAll('details').forEach(d => d.open = false)")
    assert driver.execute_script(PRINTED)["hidden"]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        seen = driver.execute_script(PRINTED)
    finally:
        driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert seen == {"hidden": 0, "cut": [], "pale": 0, "narrow": 0}


@pytest.mark.parametrize("game", ["coursework", "othello"])
def test_every_number_of_a_table_is_in_its_csv_file(request, game):
    folder = request.getfixturevalue(game).folder
    assert len(list(folder.glob("tables/*.md"))) > 5
    assert list(numbers_missing_from_csv(folder)) == []


def test_a_marked_cell_stays_marked_when_columns_are_chosen():
    frame = pd.DataFrame({"Setup": ["a"], "x": ["1"], "y": ["2"]})
    table = _with_columns(Table("t", "", frame, marked={(0, 1), (0, 2)}), ["y", "Setup"])
    assert markdown.table(table.frame, table.marked).endswith("| **2** | a |")


def test_the_page_shows_the_study_as_a_file_that_gives_it_again(othello):
    page = (othello.folder / "report.html").read_text(encoding="utf-8")
    shown = re.search(r"without its comments</summary>\s*<pre>(.*?)</pre>", page, re.S)[1]
    assert tomllib.loads(html.unescape(shown)) == OTHELLO


def test_the_authors_code_is_shown_as_it_was_run_and_is_not_run_again(tmp_path):
    code = b"open('was-run', 'w')  # </pre> caf\xc3\xa9"
    values = {"trial": {"$": "name", "of": ["__main__", "climb"]}}
    write_kept(tmp_path, [(KeptPart(values=values), {"a.py": code, "b.py": b"1", "c.py": b"2"})])
    (tmp_path / "study/code/b.py").write_text("changed")
    (tmp_path / "study/code/c.py").unlink()
    texts = [each.text for each in all_blocks(study_and_code(SimpleNamespace(folder=tmp_path)))]
    assert texts[:2] == ["trial = climb", code.decode()]
    assert [each.split(":")[0] for each in texts[2:]] == ["b.py is not shown", "c.py is not shown"]
    assert not (tmp_path / "was-run").exists()


def test_a_key_explains_a_trees_words_and_no_side_is_called_the_winner(othello):
    text = page_text(othello)
    words = {word for word, _ in othello.details("parts", 0)["simplified_drawing"][1:]}
    assert all(f"\n{word}: " in text for word in words if not word.lstrip("-").isdigit())
    assert "Black: this tree" in text and "Black: the winner" not in text


def test_the_key_has_a_users_own_words_without_their_code():
    words = ["max", "mine", "+", "near", "+", "2.5", "a1b1[]"]
    player = {"language": "rich", "color": "black", "trees": [" ".join(words)]}
    player |= {"terminals": {"mine": {}}, "expressions": {"near": "count corners"}}
    details = {"player": json.dumps(player), "drawing": [[word, 0] for word in words]}
    assert _key(details)["mine"] == "your own primitive"
    key = _key(details | {"meanings": {"mine": "My lead."}})
    assert list(key) == ["max", "mine", "+", "near", "squares[weights]"]
    assert (key["mine"], key["+"], key["near"]) == ("My lead", "the sum", "count corners")


@needs_latex
@pytest.mark.parametrize("game", ["coursework", "othello"])
def test_every_export_of_a_game_goes_into_a_paper(request, game):
    folder = request.getfixturevalue(game).folder
    assert compile_paper(folder, exports(folder)) == []


def test_a_late_step_averages_the_games_still_played_and_gives_their_number(coursework):
    guesses = coursework.trials.query("setup == 'standard'")["guesses"]
    step = guesses.min() + 1
    figure = charts.fitness_by_generation(coursework, step)
    rows = coursework.generations.query("setup == 'standard' and step == @step")
    drawn = figure.axes[0].lines[0].get_ydata()
    assert drawn[0] == pytest.approx(rows.query("generation == 0")["best_fitness"].mean())
    assert drawn[-1] == pytest.approx(rows.groupby("trial").last()["best_fitness"].mean())
    legend = f"standard (n = {(guesses >= step).sum()} of 6 still playing)"
    assert legend in [text.get_text() for text in figure.findobj(Text)]


def test_a_setup_with_too_few_games_left_has_no_curve(coursework):
    guesses = coursework.trials.groupby("setup", observed=True)["guesses"]
    last_but_one = guesses.agg(lambda each: sorted(each)[-2])
    figure = charts.fitness_by_generation(coursework, last_but_one.min() + 1)
    assert len(figure.axes[0].lines) == 1
    note = " ".join(figure.get_supxlabel().split())
    assert f"still being played in: {last_but_one.idxmin()}." in note


def test_a_step_or_generation_that_nothing_reached_gives_no_chart(tmp_path):
    study = COURSEWORK | {"report": {"step": 99, "generation": 13}}
    results = run(study, tmp_path, report=True)
    assert not list(tmp_path.glob("figures/fitness-*"))
    text = page_text(results)
    for warning in "guess 99 for a curve", "generation 13, so there is no curve":
        assert text.index(warning) < text.index("The baseline")
    assert not charts.fitness_by_generation(results).axes[0].lines
    assert not charts.fitness_by_step(results).axes[0].lines


def test_the_chart_by_step_averages_the_games_still_played_while_enough_remain(coursework):
    figure = charts.fitness_by_step(coursework, 12)
    guesses = coursework.trials.query("setup == 'standard'")["guesses"]
    steps, playing = figure.axes[2].lines[0].get_data()
    assert list(playing) == [(guesses >= step).sum() for step in steps]
    assert steps[-1] == sorted(guesses)[-2]
    rows = coursework.generations.query("setup == 'standard' and step in @steps")
    means = rows.groupby(["step", "trial"])["normalized_best"].last().groupby("step").mean()
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx(means.to_numpy())


def test_both_forms_of_the_coursework_hold_what_it_asks_for(coursework):
    page = page_text(coursework)
    text = re.sub(r"\\(.)", r"\1", (coursework.folder / "report.md").read_text(encoding="utf-8"))
    assert text.startswith("# CEng 713 Homework 1\n\n**Experiment Results**")
    assert re.findall(r"\*\*(.*)\*\*", text.split("### low-mutation")[1].split("\n\n")[1]) == [
        "0.7 / 0.1"
    ]
    secret = coursework.trials["secret"][0]
    for form in (page, text):
        for part in ("Name surname: Ada <L>", "Id: 0042", "Δ", "has not played before"):
            assert part in form
        assert re.search(rf"{secret}\n(\d{{8}} --> <\+\d,-\d>\n)+{secret} --> <\+8,-0>", form)
        assert "openings" not in form
    captions = [set(re.findall(r"(Figure \d+|Table \d+)[.:] (.{25})", f)) for f in (page, text)]
    assert len(captions[1]) >= 8 and captions[1] <= captions[0]
    assert ("Figure 1", "Parameter setup vs guesse") in captions[1]


def test_othellos_terms_are_explained_where_they_first_appear(othello):
    text = page_text(othello)
    for term in ("judge", "swh", "opponent-discs"):
        first, explained = text.index(term), text.index(f"{term}: ")
        assert first <= explained < first + 600
    assert "secret" not in text


def test_the_page_opens_with_the_answer_and_names_its_test(othello):
    text = page_text(othello)
    assert othello.warnings()
    parts = [othello.findings()[0], "A trial is", *othello.warnings(), "Each verdict in a sentence"]
    assert sorted(parts, key=text.index) == parts
    assert othello.compare()["test"][0] in text and "Holm" in text


@pytest.mark.parametrize("width", ["column", "page"])
@pytest.mark.parametrize("depth", [1, 5])
def test_a_tree_of_any_size_is_drawn_whole_and_its_letters_keep_their_size(width, depth):
    def grown(depth):
        leaf = [StoredNode("white_near_corners", 0)]
        return [StoredNode("*", 2), *grown(depth - 1), *grown(depth - 1)] if depth else leaf

    with theme.default_width(width):
        figure = tree_figure(tree := grown(depth))
    texts, (links, boxes) = figure.axes[0].texts, figure.axes[0].collections
    assert [text.get_text() for text in texts] == [node.label for node in tree]
    assert len(boxes.get_paths()) == len(links.get_paths()) + 1 == len(tree)
    for text in texts:
        box = text.get_window_extent()
        assert text.get_fontsize() >= 7 and box.x0 >= 0 and box.x1 <= figure.bbox.x1


def test_a_winner_is_shown_simplified_with_both_sizes_and_saved_as_a_figure(othello):
    best = othello.trials.query("setup == 'standard-run'").sort_values("score", kind="stable")
    trial = best[best["score"] == best["score"].max()].iloc[0]
    simplified = othello.details("standard-run", trial["trial"])["simplified_drawing"]
    sizes = f"{trial['winner_size']} nodes as evolved, {len(simplified)} simplified"
    assert f"winner of “standard-run” ({sizes})" in page_text(othello)
    picture = (othello.folder / "figures/tree-standard-run.svg").read_text("utf-8")
    assert picture.count("<text") == len(simplified)
    for name in ("tree-standard-run", "tree-parts--3", "pareto-front-1", "hypervolume-1"):
        assert (othello.folder / f"figures/{name}.pdf").is_file()


def test_several_trees_are_drawn_under_their_titles():
    tree = load_player("phases2_adfs1 adf0 black white black_edges - arg0 arg1").tree
    assert " | ".join(re.findall(r">([^<]+)</text>", tree_svg(tree))) == (
        "player | moves 1-30 | adf0 | black | white | moves 31-60 | black_edges | "
        "adf0 | - | arg0 | arg1"
    )


def test_hypervolumes_share_one_reference_point():
    fronts = {("a", 0): [np.array([[10.0, 10.0]]), np.array([[0.0, 6.0], [4.0, 0.0]])]}
    volumes, reference = hypervolumes(fronts | {("b", 0): [np.array([[5.0, 5.0]])]})
    assert list(reference) == [11, 11]
    assert list(volumes["hypervolume"]) == [1, 4 * 5 + 7 * 11, 36]


def test_a_users_own_trial_gets_curves_ranks_and_a_target():
    def climb(seed, *, speed: int = 1, hill: int = 0):
        for generation in range(4):
            yield {"generation": generation, "height": hill + speed * generation + seed % 7 / 10}

    study = {
        "trial": climb,
        "trials": 4,
        "measure": {"column": "height", "better": "higher"},
        "group_by": ["hill"],
        "grid": {"hill": [0, 1, 2]},
        "setups": {"slow": {}, "fast": {"speed": 2}},
    }
    results = experiments.run_study(study, "out", jobs=1, report=False, progress=False)
    figures = experiments.report_figures(results)
    assert {"by-setup", "progress-height", "critical-difference", "reached-1"} <= set(figures)
    names = [text.get_text() for text in figures["critical-difference"].axes[0].texts]
    assert names[:2] == ["fast (1.00)", "slow (2.00)"]
    slow, fast = figures["reached-1"].axes[0].lines
    assert (slow.get_ydata()[0], fast.get_ydata()[-1]) == (0, 1)


def test_the_command_says_plainly_that_a_chart_and_a_font_are_missing(tmp_path, capsys):
    study = {
        "game": "mastermind",
        "trials": 2,
        "defaults": {"pegs": 3, "colors": 3, "population": 10, "generations": 2},
        "setups": {"名字": {}},
        "report": {"step": 50},
    }
    with warnings.catch_warnings():
        warnings.simplefilter("default")
        finish(run(study, tmp_path), tmp_path)
    told = capsys.readouterr().err
    assert "Warning: LaTeX's own fonts lack '名字'" in told and ".py" not in told
    assert "Too few games lasted until guess 50" in told
    assert "In the chart of that step" not in told
