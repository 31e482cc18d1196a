"""The runner with the two real games, their bundled studies, and files of the first format."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoplay
import experiments
import othello_gp
from evoplay import EvoplayError
from experiments.own_code.package import ImportOutcome
from experiments.planning.plan import plan_study
from experiments.planning.study import bundled_studies
from othello_gp.players import loading
from tests.conftest import ROOT
from tests.test_experiments.helpers import assert_same_tables, run, trial_files, write

SAMPLES = Path(__file__).parent / "samples"

MASTERMIND = """
    game = "mastermind"
    trials = 3
    defaults = { pegs = 3, colors = 4 }
    setups.plain = { population = 10 }
    setups.operator = { population = 10, crossover = "ideas:reverse" }
    setups.stock = { population = 10, crossover = "deap.tools:cxOnePoint" }
    setups.fitness = { population = 10, fitness = "ideas:misses" }
    setups.player = { player = "ideas:guess" }
"""
OTHELLO = """
    game = "othello"
    trials = 2
    setups.plain = {}
    setups.terminal = { terminals = ["ideas:lead"], primitives = ["+", "10"] }
    setups.fitness = { fitness = "ideas:margin" }
    setups.player = { opponent = "ideas:last_move" }
    setups.saved = { opponent = "saved.json" }
    setups.expression = { opponent = "- black white" }
    [defaults]
    population = 6
    generations = 1
    games = 1
    validation_games = 2
    test_games = 2
    progress_games = 0
    test_opponents = ["random"]
    judge = "random"
"""
IDEAS = """
    from random import choice

    def reverse(first, second):
        return second[::-1], first

    def misses(individual):
        return (not individual.history.fits(individual),)

    def guess(history):
        codes = map(history.rules.code_at, range(history.rules.size))
        return choice([code for code in codes if history.fits(code)])

    def lead(own, opponent):
        return own.bit_count() - opponent.bit_count()

    def margin(trees, arena):
        return -arena.play(trees).own_discs.sum(axis=1)

    def last_move(board):
        return board.legal_moves()[-1]
"""


def save(expression):
    othello_gp.save_player(othello_gp.load_player(expression), "saved.json")


@pytest.mark.parametrize("text", [MASTERMIND, OTHELLO], ids=["mastermind", "othello"])
def test_every_kind_of_own_part_gives_the_same_tables_in_workers(text):
    write(Path("ideas.py"), IDEAS)
    save("black_corners")
    study = write(Path("study.toml"), text)
    here = run(study, "here")
    assert list(here.trials.error.dropna()) == []
    own = {name for name, setup in here.setups.items() if setup.own_code}
    assert own == here.setups.keys() & {"operator", "fitness", "player", "terminal"}
    assert_same_tables(here, run(study, "workers", jobs=2))


def test_an_edited_player_file_is_a_change():
    write(Path("ideas.py"), IDEAS)
    study = write(Path("study.toml"), OTHELLO)
    save("black_corners")
    run(study, "out", trials=1)
    Path("saved.json").unlink()
    save("black_edges")
    with pytest.raises(EvoplayError, match=r"version of 'saved' \(changed: opponent\)"):
        run(study, "out", trials=1)


def test_a_player_file_in_many_setups_is_loaded_and_packed_once(monkeypatch):
    loads = []
    real = loading.player_from_json
    monkeypatch.setattr(loading, "player_from_json", lambda *a: loads.append(a) or real(*a))
    save("+ black_corners black_edges")
    study = {
        "game": "othello",
        "defaults": {"opponent": "saved.json"},
        "grid": {"games": [1, 2, 3]},
    }
    players = []
    for package in plan_study(study).packages.values():
        settings, _ = package.unpack(ImportOutcome()).value
        players.append(settings.opponent[0].player)
    assert len(loads) == 1
    assert players[0] is players[1] is players[2]


@pytest.mark.parametrize("name", bundled_studies())
def test_a_bundled_study_is_valid_and_says_what_it_asks(name):
    manifest = plan_study(name).manifest
    assert manifest.question
    assert not any(setup.own_code for setup in manifest.setups)


@pytest.mark.parametrize(("game", "name"), [("mastermind", "coursework"), ("othello", "methods")])
def test_a_bundled_study_is_listed_and_can_be_copied_once(command, game, name):
    assert f"  {name}  " in command("--list", game=game)[1]
    assert command(name, "--copy", game=game)[0] == 0
    assert plan_study(f"{name}.toml").manifest == plan_study(name).manifest
    write(Path(f"{name}.toml"), "mine")
    assert "already exists" in command(name, "--copy", game=game)[2]
    assert Path(f"{name}.toml").read_text() == "mine"
    assert f"did you mean '{name}'" in command(name[:-1], game=game)[2]


def test_a_study_file_of_the_first_format_still_reads():
    setups = plan_study(SAMPLES / "study-format-1.toml").manifest.setups
    assert [(setup.name, setup.baseline) for setup in setups] == [
        ("first", None),
        ("ga, mutation_rate=0.25", "first"),
        ("ga, mutation_rate=0.75", "first"),
    ]


def test_a_run_folder_of_the_first_format_still_loads_and_reports():
    shutil.copytree(SAMPLES / "run-format-1", "old")
    assert json.loads(Path("old/run.json").read_text(encoding="utf-8"))["format"] == 1
    old = experiments.load_run("old")
    assert (len(old.finished), old.missing) == (9, 0)
    assert list(old.trials.guesses[:3]) == [5, 4, 4]
    assert old.details("first", 0)["guesses"][-1] == old.trials.secret[0]
    assert {"step", "generation", "best_fitness", "mean_fitness"} <= set(old.generations)
    assert "A small study" in experiments.write_report(old).read_text(encoding="utf-8")


def test_an_othello_run_of_the_first_format_still_loads_and_reports():
    shutil.copytree(SAMPLES / "othello-run-format-1", "old")
    old = experiments.load_run("old")
    assert (len(old.finished), old.missing, len(old.generations)) == (4, 0, 12)
    page = experiments.write_report(old).read_text(encoding="utf-8")
    assert "Voting gives the stronger winner" in page
    assert len(othello_gp.load_player("old/players/voting.voters.json").trees) == 8
    study = plan_study(SAMPLES / "othello-study-format-1.toml")
    assert [setup.name for setup in study.manifest.setups] == list(old.setups)


@pytest.mark.parametrize("game", ["", "othello-"])
def test_a_released_folder_opens_whole_and_its_study_carries_on(game):
    folder, study = SAMPLES / f"{game}run-format-1", SAMPLES / f"{game}study-format-1.toml"
    old = experiments.load_run(shutil.copytree(folder, "old"))
    for name, setup in old.setups.items():
        for file in sorted(folder.glob(f"trials/{setup.slug}-*/*.gz")):
            head, details, columns = map(
                json.loads, gzip.decompress(file.read_bytes()).splitlines()
            )
            this = f"setup == {name!r} and trial == {head['trial']}"
            assert old.trials.query(this).iloc[0][list(head["row"])].to_dict() == head["row"]
            assert old.details(name, head["trial"]) == details
            np.testing.assert_equal(
                old.generations.query(this)[list(columns)].to_dict("list"), columns
            )
    stored = {file: file.read_bytes() for file in trial_files("old")}
    more = len(old.trials) // len(old.setups) + 1
    for _ in range(2):
        grown = run(study, "old", trials=more)
        assert len(grown.finished) == len(trial_files("old")) == len(stored) + len(old.setups)
    assert {each[:5] for each in grown.trial_versions.evoplay} == {"0.1.0", evoplay.__version__}
    assert all(file.read_bytes() == content for file, content in stored.items())
    columns = [key for key in old.trials if not key.endswith("_seconds")]
    fresh = run(study, "fresh", trials=more)
    pd.testing.assert_frame_equal(grown.trials[columns], fresh.trials[columns])
    shutil.copytree(folder, "other")
    with pytest.raises(EvoplayError, match="changed: population"):
        run(
            study, "other", overrides={f"setups.{list(old.setups)[-1].split(',')[0]}.population": 7}
        )


def test_a_dry_run_refuses_a_claim_about_an_unknown_setup(command):
    text = (SAMPLES / "othello-study-format-1.toml").read_text(encoding="utf-8")
    write(Path("study.toml"), text.replace('setup = "voting"', 'setup = "votng"'))
    status, _, notices = command("--dry-run", game="othello")
    assert status == 2
    assert "report.claims.0.setup: unknown setup 'votng'; did you mean 'voting'?" in notices


def test_the_manuals_study_file_runs():
    text = (ROOT / "docs" / "recipes" / "studies.md").read_text(encoding="utf-8")
    study = write(Path("study.toml"), re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    result = run(study, "out", trials=1, overrides={"pegs": 4, "colors": 4})
    assert len(result.finished) == len(result.setups) > 1
