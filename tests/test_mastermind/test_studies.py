import re

import pandas as pd
import pytest

import experiments
from experiments.mastermind import charts
from experiments.planning.plan import plan_study
from experiments.planning.study import bundled_studies
from experiments.report.build import write_report

MIXED = """
game = "mastermind"
trials = 10
[defaults]
pegs = 5
colors = 8
[report]
author = "A <b>Student</b>"
id = 12345
[setups]
literal = { generations = 5, population = 20, stop_early = false }
hopeless = { generations = 0, population = 2, max_guesses = 6 }
low = { player = "champion", effort = 1000, record_generations = false }
high = { player = "champion", effort = 4000, record_generations = false }
sees = { player = "demonstration", full_culling = true }
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    file = tmp_path_factory.mktemp("study") / "mixed.toml"
    file.write_text(MIXED)
    return file


@pytest.fixture(scope="module")
def run(study):
    run = experiments.run_study(study, out=study.parent / "run", jobs=1)
    write_report(run)
    return run


def untimed(frame):
    return frame.loc[:, ~frame.columns.str.endswith("_seconds")]


@pytest.mark.parametrize("name", bundled_studies("mastermind"))
def test_each_bundled_study_is_valid_and_compares_something(name):
    assert any(setup.baseline for setup in plan_study(name, {}, "mastermind").manifest.setups)


@pytest.mark.slow
def test_one_seed_gives_one_result_for_any_number_of_jobs(run, study, tmp_path):
    again = experiments.run_study(study, out=tmp_path / "two", jobs=2)
    pd.testing.assert_frame_equal(untimed(again.trials), untimed(run.trials))
    pd.testing.assert_frame_equal(again.generations, run.generations)
    (tmp_path / "other.toml").write_text(f"seed = 99\n{MIXED}")
    other = experiments.run_study(tmp_path / "other.toml", out=tmp_path / "other", jobs=1)
    assert not other.trials["secret"].equals(run.trials["secret"])


def test_setups_meet_the_same_secrets_and_unsolved_games_count(run):
    assert (run.trials.groupby("trial")["secret"].nunique() == 1).all()
    hopeless = run.summary().set_index("setup").loc["hopeless"]
    assert not run.trials.query("setup == 'hopeless'")["solved"].any()
    assert hopeless["mean"] == 6


def test_the_demonstration_is_never_ranked_with_players(run):
    assert "sees" not in set(run.compare()["setup"]) | set(run.compare()["baseline"])
    failed = run.trials.query("setup == 'sees' and ending != 'solved'")
    assert (failed["last_generation"] < 200).any()
    assert (failed["generations"] == 200).all()


def test_all_secrets_are_played_once(tmp_path):
    (tmp_path / "all.toml").write_text(
        'game = "mastermind"\ntrials = "all"\n[setups.a]\npegs = 2\ncolors = 3\nrepeats = false'
    )
    trials = experiments.run_study(tmp_path / "all.toml", out=tmp_path / "run", jobs=1).trials
    assert trials["secret"].tolist() == ["01", "02", "10", "12", "20", "21"]


def test_the_charts_use_the_last_step_that_every_game_reaches(run):
    played = run.trials.query("setup in ('literal', 'hopeless')").groupby("setup", observed=True)
    step = charts.common_step(run)
    assert step == played["guesses"].min().min()
    rows = run.generations.query("setup == 'literal' and step == @step")
    drawn = charts.fitness_by_generation(run).axes[0].lines[0].get_ydata()
    assert drawn == pytest.approx(rows.groupby("generation")["best_fitness"].mean())
    assert (rows["normalized_best"] >= 0).all() and (rows["normalized_mean"] <= 1).all()


def test_the_page_has_the_parameters_the_charts_and_a_game(run):
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    for part in "% of Elitism", "guesses-by-effort", "Stalled", "5 exact, 0 misplaced", "5.618":
        assert part in page


def test_report_md_follows_the_template_and_survives_an_edit(run):
    file = run.folder / "report.md"
    text = file.read_text(encoding="utf-8")
    order = [
        r"Name surname: A \<b>",
        "Id: 12345",
        "Population size: 20",
        "M/N: 5 / 8",
        "## Results",
    ]
    assert [text.index(each) for each in order] == sorted(text.index(each) for each in order)
    figures = re.findall(r"!\[Figure \d+\]\((.*?)\)", text)
    assert [re.sub(".*/|.png", "", each) for each in figures[:3]] == [
        "guesses-by-setup",
        "fitness-by-generation",
        "fitness-by-step",
    ]
    assert all((run.folder / each).is_file() for each in figures)
    file.write_text(text + "My discussion.", encoding="utf-8")
    write_report(run)
    assert file.read_text(encoding="utf-8").endswith("My discussion.")


def test_a_discussion_survives_into_the_report_of_more_trials(tmp_path):
    study = {"game": "mastermind", "setups": {"a": {"pegs": 3, "colors": 4, "player": "knuth"}}}
    file = tmp_path / "edited" / "report.md"
    experiments.run_study(study | {"trials": 2}, out=file.parent, jobs=1)
    file.write_text(file.read_text("utf-8") + "My discussion.", encoding="utf-8")
    experiments.run_study(study | {"trials": 5}, out=file.parent, jobs=1)
    text = file.read_text("utf-8")
    assert [each.name for each in file.parent.glob("report*.md*")] == ["report.md"]
    file.unlink()
    write_report(experiments.load_run(file.parent))
    assert text == file.read_text("utf-8") + "My discussion."
    assert "(0 of 5)" in text
