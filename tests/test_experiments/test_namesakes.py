"""A user's function is not taken for a built-in, or for another of theirs, of the same name."""

import pytest

from experiments.mastermind.report import sections as mastermind_sections
from experiments.othello.fronts import front_sections
from experiments.othello.report import _fitness_charts, terms
from experiments.report.blocks import Table, all_blocks
from experiments.report.sections import _provenance
from tests.test_experiments.helpers import run

TINY = {"population": 6, "generations": 1, "games": 2, "test_opponents": []}
TINY |= {"test_games": 2, "validation_games": 2, "progress_games": 0}


def scaled(factor):
    def voting(trees, arena):
        return factor * arena.play(trees).opponent_discs.sum(axis=1)

    return voting


def greedy(board):
    return board.legal_moves()[-1]


@pytest.fixture(scope="module")
def othello(tmp_path_factory):
    defaults = TINY | {"selection": "nsga2", "objectives": ["fitness", "size"]}
    study = {
        "game": "othello",
        "trials": 1,
        "defaults": defaults | {"test_opponents": [greedy, "swh"]},
        "setups": {name: {"fitness": scaled(k)} for name, k in {"a": 1, "b": 100, "c": 1}.items()},
    }
    return run(study, tmp_path_factory.mktemp("namesakes"))


def test_only_built_in_parts_get_a_built_ins_description(othello):
    assert set(terms(othello)) == {"judge", "general score", "random", "swh"}


def test_functions_of_one_name_are_settings_that_vary(othello):
    expected = ["voting", "voting (no. 2 of that name)", "voting"]
    assert list(othello.trials["fitness"]) == expected
    *_, folded = _provenance(othello)
    assert folded.blocks[0].frame.to_dict("list") == {"Setup": list("abc"), "fitness": expected}


def test_fitnesses_of_one_name_share_no_axis_and_no_hypervolume(othello):
    assert len(list(_fitness_charts(othello))) == 2
    tables = [each for each in all_blocks(list(front_sections(othello))) if isinstance(each, Table)]
    assert [list(each.frame["Setup"]) for each in tables] == [["a", "c"], ["b"]]


def test_the_coursework_gives_no_built_in_formula_for_a_users_fitness(tmp_path):
    def distance(individual):
        return (sum(individual),)

    study = {
        "game": "mastermind",
        "trials": 1,
        "defaults": {"pegs": 3, "colors": 3, "population": 6, "generations": 1},
        "setups": {"ours": {}, "theirs": {"fitness": distance}},
    }
    table = next(mastermind_sections(run(study, tmp_path))).blocks[0]
    shown = table.frame.set_index("Parameter").loc["Fitness function"]
    assert "Δc" in shown["ours"]
    assert shown["theirs"] == "distance (no. 2 of that name)"


def test_a_grid_of_lambdas_in_an_own_problem_has_its_column(tmp_path):
    def trial(seed, *, f=abs, x: int = 3):
        return {"y": f(x)}

    study = {
        "trial": trial,
        "trials": 1,
        "measure": {"column": "y", "better": "higher"},
        "setups": {"double": {"f": lambda x: 2 * x}, "square": {"f": lambda x: x * x}},
    }
    trials = run(study | {"game": None}, tmp_path).trials
    assert list(trials["f"]) == ["<lambda>", "<lambda> (no. 2 of that name)"]
    assert "trial_setting" not in trials
