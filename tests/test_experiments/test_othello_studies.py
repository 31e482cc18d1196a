"""Othello's trials and report sections, through the public runner."""

import html
import tomllib
from importlib import resources
from pathlib import Path

import pandas as pd
import pytest

import experiments
import othello_gp
from evoplay.seeding import derive_seed
from experiments.analysis.estimates import Estimate
from experiments.othello.charts import mean_score_by_size
from experiments.othello.claims import judge_claims, verdict
from experiments.othello.game import PROBLEM
from experiments.othello.settings import Claim, ReportOptions, TrialSettings
from experiments.othello.trees import tree_sections
from experiments.othello.trial import size_front
from experiments.planning.plan import plan_study
from experiments.problem import Trial
from experiments.report.blocks import Html, Text, all_blocks
from othello_gp.players.saving import player_to_json
from tests.test_othello_gp.evolution.helpers import small_toolbox, tree

STUDY = """
format = 1
game = "othello"
trials = 3
seed = 1

[defaults]
population = 16
generations = 2
games = 2
validation_games = 10
test_games = 20
progress_games = 10
test_opponents = ["random", "edgar"]
opponent = "first-move"

[setups.standard]
[setups."<b>voting</b>"]
fitness = "voting"
[setups.gauntlet]
fitness = { name = "gauntlet", stages = [{ games = 2 }] }
[setups.hopeless]
fitness = { name = "gauntlet", stages = [{ opponent = "randomised-edgar", games = 99 }] }

[[report.claims]]
text = "Generation 0 is the same for all"
column = "mean_size"
generations = [0, 0]
setup = "standard"
minus = "gauntlet"
below = 0.001

[[report.claims]]
text = "Most runs play over 100 games"
column = "games"
setup = "standard"
above = 100

[[report.claims]]
text = "A mistyped claim"
column = "scroe"
setup = "standard"
above = 0

[[report.published]]
label = "A source"
setups = ["standard"]
like = ["standard"]
variety = [1, 0.5, 0.25]
"""

BUNDLED = [
    path
    for path in sorted(
        resources.files("experiments").joinpath("studies/othello").iterdir(), key=str
    )
    if tomllib.loads(path.read_text(encoding="utf-8"))["game"] == "othello"  # Not of networks.
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("othello") / "study.toml"
    path.write_text(STUDY, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def run(study):
    return experiments.run_study(study, out=study.parent / "run", jobs=1)


def untimed(frame):
    return frame[[column for column in frame if not column.endswith("_seconds")]]


def test_the_number_of_jobs_changes_no_table(study, run, tmp_path):
    other = experiments.run_study(study, out=tmp_path, jobs=2, report=False)
    pd.testing.assert_frame_equal(untimed(other.trials), untimed(run.trials))
    pd.testing.assert_frame_equal(other.generations, run.generations)


def test_a_winners_score_is_that_of_a_match_on_its_trials_test_seed():
    setup = TrialSettings.read(tomllib.loads(STUDY)["defaults"] | {"color": "white"})
    one, other = (PROBLEM.run_trial(setup, Trial(0, seed)) for seed in (5, 6))
    winner = othello_gp.load_player(one.row["winner"], color="white")
    test = derive_seed(5, "test")
    assert one.row["score_vs_edgar"] == othello_gp.match(winner, "edgar", 20, seed=test).score
    game = othello_gp.play_game("first-move", winner)
    assert one.details["game"]["transcript"] == game.transcript
    assert one.row["plain_score"] == (game.discs[1] > game.discs[0])
    second = othello_gp.match(winner, "first-move", 20, seed=derive_seed(test, "second"))
    assert one.row["second_score"] == second.score
    assert one.row != other.row


def test_the_report_shows_trees_games_and_who_passed(run):
    page = html.unescape(raw := (run.folder / "report.html").read_text(encoding="utf-8"))
    assert "<b>voting" not in raw
    assert "<b>voting</b> (the population)" in page
    assert raw.count('class="othello-game') == 4
    best = run.trials.loc[run.trials["score"].idxmax(), "winner"]
    assert f"The tree {best}" in page
    assert "Edgar is a reconstruction" in page
    assert "hopeless: no tree passed the whole gauntlet in 3 trials." in page
    passed = run.details("gauntlet", 0)["passed"]
    assert passed
    assert all(text in page for text in passed)
    for name in ("strength-by-games", "size-front", "variety", "published-1"):
        assert (run.folder / "figures" / f"{name}.png").is_file()


def explained_in_the_report(run, monkeypatch, player):
    """The blocks of text and HTML, if every winner were this player."""
    details = type(run).details
    stored = {"player": player_to_json(player)}
    monkeypatch.setattr(type(run), "details", lambda *given: details(*given) | stored)
    monkeypatch.setattr("experiments.othello.trees._SETUPS_SHOWN", 1)
    return str([each for each in all_blocks(tree_sections(run)) if isinstance(each, Text | Html)])


@pytest.mark.parametrize(
    ("expression", "is_explained"),
    [
        ("- black_corners white", True),
        ("* black_corners white", False),
        ("+ black " * 20 + "white", False),
        ("+ * 2 own_mobility " * 10 + "balance corners", True),
    ],
)
def test_the_report_explains_a_winner_that_is_a_sum(run, monkeypatch, expression, is_explained):
    shown = explained_in_the_report(run, monkeypatch, othello_gp.load_player(expression))
    assert ("othello-terms" in shown) == is_explained


def test_the_report_does_not_run_a_winners_own_primitive(run, monkeypatch):
    calls = []

    def mine(own, opponent):
        return calls.append(own) or 1

    monkeypatch.setitem(othello_gp.TERMINALS.functions, "mine", mine)
    player = othello_gp.load_player("+ mine - black white")
    calls.clear()
    assert "--import MODULE explain players/" in explained_in_the_report(run, monkeypatch, player)
    assert not calls


def test_each_setups_best_winner_is_saved_as_a_player(run):
    trials = run.trials[run.trials["setup"] == "standard"]
    player = othello_gp.load_player(run.folder / "players" / f"{run.setups['standard'].slug}.json")
    assert str(player.tree) == trials.loc[trials["score"].idxmax(), "winner"]
    (voters,) = (run.folder / "players").glob("*.voters.json")
    assert len(othello_gp.load_player(voters).trees) == 16


def test_claims_are_judged_and_a_mistyped_one_costs_only_its_row(run):
    claims = pd.read_csv(run.folder / "tables" / "claims.csv")
    assert list(claims["verdict"]) == ["holds", "fails", "not judged"]
    assert list(claims["value"][:2]) == [0, 16 * 2 * 3]
    assert "did you mean 'score'" in claims["effect"][2]


@pytest.mark.parametrize(
    ("low", "high", "above", "below"),
    [(1, 3, "holds", "fails"), (-3, -1, "fails", "holds"), (-1, 1, "unclear", "unclear")],
)
def test_a_verdict_needs_the_whole_interval(low, high, above, below):
    effect, claim = Estimate((low + high) / 2, low, high), {"text": "", "column": "", "setup": ""}
    assert verdict(Claim(**claim, above=0), effect) == above
    assert verdict(Claim(**claim, below=0), effect) == below


def test_the_front_holds_the_trees_that_no_smaller_one_beats():
    toolbox = small_toolbox()
    costs = {"black": 5, "white": 7, "+ 10 10": 6, "+ + 10 10 10": 2, "* + 10 10 10": 3}
    front = size_front([tree(toolbox, text, cost) for text, cost in costs.items()])
    assert list(map(str, front)) == ["black", "+ + 10 10 10"]


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.name)
def test_a_bundled_study_is_valid_and_its_claims_name_its_setups(path):
    study = tomllib.loads(path.read_text(encoding="utf-8"))
    assert len(plan_study(path).manifest.setups) >= len(study.get("setups", ["default"]))
    options = ReportOptions.read(study.get("report", {}))
    named = {name for claim in options.claims for name in (claim.setup, claim.minus) if name}
    named |= {name for curve in options.published for name in curve.setups + curve.like}
    assert named <= set(study.get("setups", ()))


def test_the_command_refuses_a_senseless_combination(python):
    done = python(
        "-m", "experiments.othello_compare", "opponents", "--dry-run",
        "--set", "fitness=voting", "--set", "breeding=brood",
    )  # fmt: skip
    assert done.returncode == 2
    assert "voting judges the whole population at once" in done.stderr


def test_the_best_trees_are_scored_on_other_games_than_those_that_picked_them(run):
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert (run.trials["score"] != run.trials["second_score"]).any()
    for _, trials in run.trials.groupby("setup", observed=True):
        best = trials.loc[trials["score"].idxmax()]
        assert f"Trial {best['trial']}: score {best['second_score']:.3f}," in page


def test_a_released_run_shows_no_flattering_score_and_reaches_only_confirmed_targets():
    old = experiments.load_run(Path(__file__).parent / "samples" / "othello-run-format-1")
    intro, _, *folds = next(tree_sections(old)).blocks
    assert "too high to show" in intro.text
    assert not any("score" in fold.blocks[0].text for fold in folds)
    for target in old.trials["score"]:
        winners = (old.trials["score"] >= target).groupby(old.trials["setup"].astype(str)).mean()
        assert dict(old.reached(target).groupby("setup")["share"].max()) == dict(winners)


def test_the_line_of_strength_against_size_does_not_pick_by_score():
    rows = [(0, 1, 0.25), (0, 5, 0.75), (0, 9, 0.25), (1, 3, 0.5)]
    line = mean_score_by_size(pd.DataFrame(rows, columns=["trial", "size", "score"]))
    assert dict(line) == {3: 0.375, 5: 0.625, 9: 0.375}


def test_a_claim_is_not_judged_on_the_trials_that_survived(run):
    damaged = experiments.load_run(run.folder)
    damaged.trials.loc[0, "error"] = "OverflowError"
    claim = Claim(text="", column="games", setup="standard", above=0)
    row = judge_claims(damaged, [claim]).iloc[0]
    assert (row["verdict"], row["effect"]) == ("not judged", "1 of 3 trials have no result")
