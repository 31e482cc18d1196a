"""Scores against different opponents are kept apart, however alike their names."""

import pytest

import othello_gp
from experiments.planning.plan import plan_study
from othello_gp.players.player import FunctionPlayer
from tests.test_experiments.helpers import run

TINY = {"population": 6, "generations": 0, "games": 1, "validation_games": 2, "progress_games": 0}


def named(expression):
    player = othello_gp.load_player(expression)
    return othello_gp.TreePlayer(player.tree, player.language, name="mine")


def mixture(first, second):
    return [{"name": "random", "weight": first}, {"name": "edgar", "weight": second}]


def planned(first, second):
    study = {"game": "othello", "setups": {"a": {"judge": first}, "b": {"judge": second}}}
    return plan_study(study).manifest.setups


FIRST, LAST = (lambda board: board.legal_moves()[0]), (lambda board: board.legal_moves()[-1])
ALIKE = {
    "weights": (mixture(9, 1), mixture(1, 9)),
    "players": (named("black_corners"), named("white_corners")),
    "lambdas": (FIRST, LAST),
    "function players": tuple(FunctionPlayer(each, "mine") for each in (FIRST, LAST)),
}


@pytest.mark.parametrize("kind", ALIKE)
def test_setups_with_judges_that_print_alike_are_not_compared(kind):
    first, second = planned(*ALIKE[kind])
    assert first.headline.label != second.headline.label
    assert first.group != second.group
    assert second.baseline is None


@pytest.mark.parametrize(
    "judges",
    [(mixture(1, 3), mixture(2, 6)), (named("black"), named("black")), (FIRST, FIRST)],
)
def test_setups_with_the_same_judge_are(judges):
    assert planned(*judges)[1].baseline == "a"


def test_test_opponents_that_print_alike_get_a_column_each():
    def scores(opponents, out):
        defaults = TINY | {"test_games": 200, "test_opponents": opponents}
        study = {"game": "othello", "trials": 1, "setups": {"a": defaults}}
        return run(study, out).trials.filter(like="score_vs_").iloc[0].to_dict()

    strong, weak = ALIKE["players"]
    alone = [scores(strong, "strong")["score_vs_mine"], scores(weak, "weak")["score_vs_mine"]]
    assert alone[0] != alone[1]
    assert scores([strong, weak], "both") == {
        "score_vs_mine": alone[0],
        "score_vs_mine (2)": alone[1],
    }


def test_generation_0s_score_is_that_of_a_run_that_stops_there():
    setups = {"stops": {}, "goes on": {"generations": 3}}
    study = {"game": "othello", "trials": 2, "defaults": TINY | {"test_games": 50}}
    trials = run(study | {"setups": setups}, "out").trials
    assert list(trials["generation_0_score"]) == 2 * list(trials["score"][:2])
