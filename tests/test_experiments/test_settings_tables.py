"""A report's tables of settings show what was in force."""

import json

import pytest

import evoplay
import experiments
from experiments.mastermind.coursework import parameter_section
from experiments.planning.plan import plan_study
from experiments.report.tables import settings_tables
from tests.test_experiments.helpers import run

SMALL = {"population": 10, "games": 2, "test_games": 2, "validation_games": 2, "progress_games": 0}


def shown(results):
    varied, shared = (table.frame for table in settings_tables(results))
    return varied.set_index("Setup").assign(**dict(shared.to_numpy()))


@evoplay.declare(needs_cases=True)
def by_first_game(individuals, k):
    return [min(individuals, key=lambda each: each.cases[0])] * k


@pytest.fixture(scope="module")
def othello(tmp_path_factory):
    setups = {
        "standard": {"generations": 1},
        "lexicase": {"generations": 1, "selection": "lexicase"},
        "own": {"generations": 1, "selection": by_first_game},
        "budget": {"game_budget": 70},
        "budget-first": {"game_budget": 70, "generations": 9},
        "limit-first": {"game_budget": 70, "generations": 1},
        "mutating": {"generations": 1, "mutation_rate": 0.5},
        "control": {"generations": 1, "breeding": "random-search"},
        "gauntlet": {"generations": 1, "fitness": "gauntlet"},
    }
    study = {"game": "othello", "trials": 2, "defaults": SMALL, "setups": setups}
    return run(study, tmp_path_factory.mktemp("othello"))


def test_a_selection_that_needs_common_games_shows_them(othello):
    assert list(shown(othello).query("common_games == 'true'").index) == ["lexicase", "own"]


def test_a_folder_that_stored_what_was_asked_for_shows_common_games_too(othello):
    file = othello.folder / "run.json"
    stored = file.read_bytes()
    manifest = json.loads(stored)
    manifest["setups"][1]["settings"]["common_games"] = False
    file.write_text(json.dumps(manifest))
    old = experiments.load_run(othello.folder)
    file.write_bytes(stored)
    assert shown(old).loc["lexicase", "common_games"] == "true"


def test_a_run_that_its_budget_ended_shows_the_generations_bred(othello):
    generations = shown(othello)["generations"]
    assert generations["budget"] == generations["budget-first"] == "2, ended by game_budget"
    assert generations["limit-first"] == generations["standard"] == "1"


def test_what_was_not_used_is_not_shown(othello):
    table = shown(othello)
    assert list(table.query("mutation != '–'").index) == ["mutating"]
    assert list(table.query("crossover == '–' and selection == '–'").index) == ["control"]
    assert list(table.query("games != '2'").index) == ["gauntlet"]


def test_masterminds_table_says_what_an_open_setting_means():
    setups = {"ga": {"crossover_rate": 0}, "champion": {"player": "champion"}}
    study = {"game": "mastermind", "trials": 1, "defaults": {"pegs": 3, "colors": 4}}
    table = shown(run(study | {"setups": setups}, "out"))
    assert list(table.loc["ga", ["crossover", "transfer_from"]]) == ["–", "–"]
    assert table.loc["champion", "effort"] == "by size"


def test_masterminds_tables_show_the_generations_that_a_budget_allows():
    setups = {
        "none": {},
        "budget": {"evaluation_budget": 1100},
        "budget-first": {"evaluation_budget": 1100, "generations": 9},
        "limit-first": {"evaluation_budget": 1100, "generations": 2},
    }
    study = {"game": "mastermind", "trials": 1, "defaults": {"pegs": 3, "colors": 4}}
    results = run(study | {"setups": setups}, "out")
    table = shown(results)
    assert list(table["generations"]) == ["500", *["4, set by evaluation_budget"] * 2, "2"]
    assert table.loc["none", "evaluation_budget"] == "none"
    coursework = parameter_section(results, list(setups)).blocks[0].frame.set_index("Parameter")
    line = coursework.loc["Generations a move (T)", "budget"]
    assert line == "4 (a budget of 1,100 evaluations), or until a code fits"


def test_each_comparison_of_the_modern_study_has_one_change():
    setups = {each.name: each for each in plan_study("modern", game="othello").manifest.setups}
    methods = [{"selection"}, {"phases"}, {"adfs"}, {"crossover"}]
    methods += [{"selection", "objectives"}, {"breeding", "elite"}]  # NSGA-II; random search.
    compared = [each for each in setups.values() if each.baseline]
    assert len(compared) == 14
    for setup in compared:
        baseline = setups[setup.baseline].settings
        assert {key for key in baseline if baseline[key] != setup.settings[key]} in methods
