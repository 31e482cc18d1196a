"""The general score in a study, the players that a trial keeps, and the view of a coevolution."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import experiments
import othello_gp
from evoplay import EvoplayError
from experiments.analysis.answer import verdicts_of
from experiments.othello import coevolution, trial
from experiments.othello.champions import sampled_generations
from experiments.othello.claims import judge_claims
from experiments.othello.settings import Claim
from experiments.planning.plan import plan_study
from experiments.report import build
from experiments.report.blocks import Chart
from experiments.report.overview import findings_section
from tests.test_experiments.helpers import run

SAMPLES = Path(__file__).parent / "samples"
TINY = {
    **{"population": 6, "generations": 2, "games": 2, "validation_games": 2, "test_games": 10},
    **{"progress_games": 0, "test_opponents": ["swh"]},
}
GENERAL, SCORE = "general_score", "score"
NOISY_SWH = {"name": "swh", "epsilon": 0.2}


def study_of(setups, **keys):
    return {"game": "othello", "trials": 2, "defaults": TINY, "setups": setups} | keys


def against(*opponents, **shared):
    return {"abcd"[n]: {"opponent": each, **shared} for n, each in enumerate(opponents)}


@pytest.mark.parametrize(
    ("setups", "keys", "headlines", "baselines"),
    [
        (against("swh", "swh"), {}, [SCORE] * 2, "-a"),
        (against("swh", NOISY_SWH), {}, [SCORE] * 2, "-a"),
        (against(["swh", "random"], ["random", "swh"], judge="swh"), {}, [SCORE] * 2, "-a"),
        (against("swh", "edgar"), {}, [GENERAL] * 2, "-a"),
        (against("swh", "edgar", judge="swh"), {}, [GENERAL] * 2, "-a"),
        (against("swh", "edgar", judge="swh"), {"measure": SCORE}, [SCORE] * 2, "-a"),
        (against("swh", "edgar"), {"group_by": ["opponent"]}, [SCORE] * 2, "--"),
        (against("swh", "edgar"), {"baseline": ["a", "b"]}, [SCORE] * 2, "--"),
        (against("population"), {}, [GENERAL], "-"),
        (against(["swh", "champions"], ["swh", "champions"]), {}, [GENERAL] * 2, "-a"),
        (against("random", "population", "swh"), {"baseline": "c"}, [GENERAL] * 3, "cc-"),
        (against("swh", "swh", "edgar", "edgar"), {}, [SCORE] * 4, "-a-c"),
        (against("swh", "swh", *["population"] * 2), {}, [SCORE] * 2 + [GENERAL] * 2, "-a-c"),
        (
            {"a": {}, "b": {"objectives": ["fitness", "swh"], "selection": "nsga2"}},
            {},
            [GENERAL] * 2,
            "-a",
        ),
    ],
)
def test_the_headline_is_fair_to_the_compared_setups(setups, keys, headlines, baselines):
    planned = plan_study(study_of(setups, **keys)).manifest.setups
    assert [each.headline.column for each in planned] == headlines
    assert "".join(each.baseline or "-" for each in planned) == baselines


def fixed(expression):
    return {"opponent": "swh", "population": 1, "generations": 0, "start": expression}


def test_the_findings_say_when_a_specialist_wins_the_headline():
    """`league` has the record against swh, and loses to `champion`."""
    setups = {
        name: fixed(str(othello_gp.load_player(name).tree)) | {"language": "rich", "max_depth": 99}
        for name in ("champion", "league")
    }
    setups["again"] = setups["champion"]
    found = run(study_of(setups, trials=8), "out", overrides={"test_games": 100})
    assert list(found.compare()["verdict"]) == ["better", "no detectable difference"]
    answer, _, league, _, general, disagreement = found.findings()
    assert answer.startswith("“league” is better than the baseline “champion”.")
    assert answer.endswith("By general score, “league” is not detectably better.")
    assert "By general score: worse, -0." in league
    assert general.startswith("By general score, “champion” has 0.7")
    assert disagreement.startswith("The two measures disagree on “league”.")
    table = findings_section(found, verdicts_of(found)).blocks[0].frame
    assert list(table["By general score"]) == ["baseline", "worse", "no detectable difference"]

    found.trials[GENERAL] = found.trials[SCORE]
    assert not any("disagree" in each for each in found.findings())


def test_findings_over_many_groups_rank_by_the_general_score_too():
    setups = {
        f"{name}-{group}": fixed(tree) | {"group": str(group)}
        for group in range(7)
        for name, tree in {"first": "black", "second": "white"}.items()
    }
    found = run(study_of(setups, trials=1), "out")
    is_first = found.trials["setup"].astype(str).str.startswith("first")
    found.trials[SCORE], found.trials[GENERAL] = 1.0 * is_first, 1.0 * ~is_first
    general, disagreement = found.findings()[-2:]
    assert general.startswith("By general score, the mean ranks are “second” (1.00) and “first”")
    assert "Only by general score does “second” beat “first”." in disagreement


def test_the_panel_chooses_no_winner(monkeypatch):
    study = study_of(against("population", "swh"))
    usual = run(study, "usual").trials
    monkeypatch.setattr(trial, "general_score", lambda player, *_: len(player.tree) / 200)
    changed = run(study, "changed").trials
    assert list(usual["winner"]) == list(changed["winner"])
    assert list(changed[GENERAL]) == list(changed["winner_size"] / 200)


def test_budgets_and_targets_need_it_by_generation():
    study = study_of(against("random", "swh"))
    without = run(study, "without")
    with pytest.raises(EvoplayError, match="general_progress_games = 200"):
        without.compare(budget=24)
    found = run(study, "with", overrides={"general_progress_games": 1})
    assert list(found.trials[GENERAL]) == list(without.trials[GENERAL])
    at_24 = found.generations.query("games == 24").groupby("setup")["best_general_score"].mean()
    assert list(found.summary(budget=24)["mean"]) == pytest.approx(list(at_24))
    assert list(found.reached(0).groupby("setup")["share"].max()) == [1, 1]
    starts = found.trials.groupby("setup")["generation_0_general_score"].mean()
    assert list(found.summary()["start"]) == pytest.approx(list(starts))


def test_runs_against_different_opponents_are_compared_once_merged():
    for name in "swh", "random":
        run(study_of({name: {"opponent": name}}), name)
    merged = experiments.merge_runs(["swh", "random"], out="all", report=False)
    assert list(merged.compare()["measure"]) == ["general score"]


def test_a_released_study_goes_on_by_the_measure_that_its_trials_have(capsys):
    shutil.copytree(SAMPLES / "opponents-run-format-1", "old")
    before = experiments.load_run("old")
    for trials in 2, 3:
        after = run(SAMPLES / "opponents-study-format-1.toml", "old", trials=trials)
        assert "older than the general score" in capsys.readouterr().err
    for name, old in before.setups.items():
        new = after.setups[name]
        assert (new.group, new.baseline, new.headline) == (old.group, old.baseline, old.headline)
    assert list(after.compare()["missing"]) == [0]
    assert not any("general" in each for each in after.findings())
    assert str(after.player("swh", 0).tree) == before.trials["winner"][2]
    with pytest.raises(EvoplayError, match="no champions"):
        after.player("swh", 0, generation=0)


@pytest.mark.parametrize("color", ["black", "white"])
def test_a_run_gives_every_winner_and_every_champion(color):
    settings = {"color": color, "opponent": "champions"}
    found = experiments.load_run(run(study_of({"a": settings}), "out").folder)
    own = {key: TINY[key] for key in ("population", "generations", "games", "validation_games")}
    for row in found.trials.itertuples():
        again = othello_gp.Evolution(othello_gp.make_toolbox(**own, **settings), row.seed)
        for record in again:
            champion = found.player("a", row.trial, record.generation)
            assert (str(champion.tree), champion.language.color) == (str(record.best), color)
        winner = found.player("a", row.trial)
        assert str(winner.tree) == str(again.winner().tree) == row.winner
        assert winner.name == f"a, trial {row.trial}"
    found.trials.loc[1, "error"] = "OverflowError"
    wrong = {
        ("b", 0): "unknown setup",
        ("a", 2): "trial",
        ("a", 0, 3): "generation",
        ("a", 1): "failed",
    }
    for arguments, text in wrong.items():
        with pytest.raises(EvoplayError, match=text):
            found.player(*arguments)


def test_other_problems_keep_no_players():
    with pytest.raises(EvoplayError, match="only the trials of Othello"):
        run({"trials": 1, "setups": {"a": {}}}, "out").player("a", 0)


# Each of these beats the one before it, and the first beats the last.
CYCLE = [
    "- * black black * white_edges white_corners",
    "* - black_corners black_near_corners * white white_edges",
    "- / white_edges black / 10 black_edges",
]
LADDER = ["- white black", "black", "+ black * 10 * 10 black_corners"]


def in_turn(trees, arena, *, order: list[str]):
    """Makes each tree of `order` the champion in its turn."""
    return [str(tree) != order[len(arena.archive.champions) % len(order)] for tree in trees]


def unchanged(population, count, toolbox):
    return [toolbox.clone(tree) for tree in population]


def made_up(order, generations):
    fitness = {"name": in_turn, "order": order}
    trees = {"population": 3, "start": order, "breeding": unchanged, "fitness": fitness}
    return trees | {"opponent": "population", "generations": generations, "test_games": 600}


@pytest.fixture(scope="module")
def coevolved(tmp_path_factory):
    setups = {
        "cycle": made_up(CYCLE, 11),
        "long cycle": made_up(CYCLE, 90),  # Even steps would meet one tree only.
        "up": made_up(LADDER, 2),
        "down": made_up(LADDER[::-1], 2),
        "still": made_up(LADDER, 0) | {"breeding": "standard", "population": 3},
        "fixed opponent": {},
    }
    return run(study_of(setups, trials=1), tmp_path_factory.mktemp("run"))


def test_the_report_tells_a_cycle_from_progress(coevolved):
    (section,) = coevolution.coevolution_sections(coevolved)
    table = section.blocks[2].data
    assert dict(zip(table["setup"], table["verdict"], strict=True)) == {
        "cycle": "went in circles",
        "long cycle": "went in circles",
        "up": "progressed",
        "down": "went backwards",
    }
    assert "“cycle” and “long cycle” went in circles" in section.warnings[0]

    charts = {each.name: each.figure for each in section.blocks if isinstance(each, Chart)}
    cells = charts["ciao-cycle"].axes[0].collections[0].get_array()
    for gap in range(1, 12):  # The stripes: a win, a loss, the same tree, and so on.
        assert set(np.sign(np.diagonal(cells, -gap) - 0.5)) == {[0, 1, -1][gap % 3]}
    assert cells.mask[np.triu_indices(12)].all()


def test_the_interval_of_one_trial_counts_each_match_once():
    stored = {"generations": range(21), "players": [0] + [1] * 20, "games": 100, "scores": [0.6]}
    found = coevolution.Champions.read(stored).against_ancestors()
    share = 20 / 210  # Of the pairs. In the others a tree meets itself.
    assert found.value == pytest.approx(0.5 + 0.1 * share)
    assert found.high - found.value == pytest.approx(1.96 * 0.05 * share, rel=0.01)


def test_champions_of_one_strength_seldom_seem_to_go_in_circles():
    rng, stored = np.random.default_rng(0), {"generations": range(16), "players": range(16)}
    trials = (
        stored | {"games": 100, "scores": rng.binomial(100, 0.5, 120) / 100} for _ in range(400)
    )
    assert sum(coevolution.Champions.read(each).goes_in_circles for each in trials) <= 20


@pytest.mark.parametrize("count", [1, 31, 32, 1000])
def test_a_long_run_sends_its_first_and_last_champions_and_some_between(count):
    sample = sampled_generations(count)
    assert sample == sorted(set(sample))
    assert (sample[0], sample[-1], len(sample)) == (0, count - 1, min(count, 31))


def test_a_claim_can_be_about_the_trials_that_beat_an_opponent():
    setups = {"a": fixed("* white_near_corners white") | {"test_opponents": ["first-move"]}}
    found = run(study_of(setups, trials=4), "out", overrides={"plain_tests": True})
    assert list(found.trials["plain_score_vs_first-move"]) == [0] * 4  # Its game ends 29-35.
    found.trials[["plain_score", SCORE]] = pd.DataFrame([[1, 0.2], [0.5, 9], [0, 9], [0.6, 0.4]])
    claim = Claim(text="", column=SCORE, among="plain_score", setup="a", below=0.5)
    row = judge_claims(found, [claim]).iloc[0]
    assert (row["trials"], row["value"]) == (2, pytest.approx(0.3))


def test_a_tuned_opponent_may_be_any_of_its_choices():
    setups = {"a": {"opponent": "swh"}, "b": {"ranges": {"opponent": ["edgar", "swh"]}}}
    planned = plan_study(study_of(setups), {"judge": "swh"}).manifest.setups
    assert [each.headline.column for each in planned] == [GENERAL] * 2


def test_a_tuning_is_confirmed_by_the_measure_that_it_used():
    ranges = {"opponent": ["population", "previous-best"]}
    found = run(study_of({"a": {"ranges": ranges}}, tuning_trials=4), "out")
    assert found.setups["a"].headline.column == GENERAL
    (sentence,) = (each for each in found.findings() if "was tuned" in each)
    fresh = re.search(r"mean score against random was .* there, and ([.\d]+)", sentence)[1]
    assert float(fresh) == pytest.approx(found.trials[SCORE].mean(), abs=0.051)


def test_merged_runs_are_grouped_as_one_study_of_them_all():
    setups = against("edgar", "swh", "swh", "edgar")
    for out in "a", "b", "cd":
        run(study_of({name: setups[name] for name in out}, trials=1), out)
    merged = experiments.merge_runs(["a", "b", "cd"], out="all", report=False).setups.values()
    whole = plan_study(study_of(setups)).manifest.setups
    assert [(s.group, s.scoring) for s in merged] == [(s.group, s.scoring) for s in whole]


@pytest.mark.parametrize("order", [1, -1])
def test_a_released_folder_merges_with_later_trials(order):
    run(SAMPLES / "opponents-study-format-1.toml", "new", trials=2)
    folders = [SAMPLES / "opponents-run-format-1", "new"][::order]
    merged = experiments.merge_runs(folders, out="all", report=False)
    assert list(merged.summary()["trials"]) == [2, 2, 2]
    assert list(merged.compare()["missing"]) == [0]


def test_a_report_by_another_measure_leaves_no_setup_out():
    found = run(study_of(against("swh", "edgar", "edgar")), "out")
    by_score = build._measured_by(found, SCORE)
    assert [each.baseline for each in by_score.setups.values()] == [None, None, "b"]
    assert "The baseline “b”: mean score against edgar" in " ".join(by_score.findings())
