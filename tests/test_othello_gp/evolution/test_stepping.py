"""`Evolution`: stepping a run, changing its population, saving and loading it."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import othello_gp
from evoplay import EvoplayError, declare
from othello_gp import Evolution
from tests.test_othello_gp.evolution.helpers import METHODS, memory_of, settings_for, small_toolbox

SAMPLE = Path(__file__).parents[1] / "data" / "checkpoint-v1.json"


def told(records):
    return [
        (
            {key: value for key, value in record.figures().items() if not math.isnan(value)},
            [(str(tree), tree.fitness.values, memory_of(tree)) for tree in record.population],
            list(map(str, record.passed)),
        )
        for record in records
    ]


@pytest.mark.parametrize(("key", "name"), METHODS)
@settings(max_examples=2)
@given(stop=st.integers(0, 4), seed=st.integers(0, 1000))
def test_a_loaded_run_goes_on_as_an_unbroken_one(key, name, stop, seed):
    run = Evolution(small_toolbox(**settings_for(key, name)), seed + 1)
    before = [run.step() for _ in range((stop + len(name)) % 5)]
    loaded = Evolution.from_json(run.to_json(), small_toolbox(**settings_for(key, name)))
    assert told([*before, *loaded]) == told(othello_gp.evolve(run.toolbox, seed + 1))


def test_a_checkpoint_of_version_1_goes_on_as_its_run_would():
    toolbox = small_toolbox(population=6, crossover="picky", opponent="champions")
    run = Evolution.load(SAMPLE, toolbox)
    assert (run.generation, run.seed, run.notes) == (1, 3, {"by": "a test"})
    assert told(run) == told(othello_gp.evolve(toolbox, 3))[2:]


@pytest.mark.parametrize(
    ("key", "short", "long"), [("generations", 1, 4), ("game_budget", 130, 300)]
)
def test_a_finished_run_can_be_made_longer(tmp_path, key, short, long):
    run = Evolution(small_toolbox(**{"generations": 99, "breeding": "elitism", key: short}))
    before = list(run)
    run.save(tmp_path / "run.json")
    longer = small_toolbox(**{"generations": 99, "breeding": "elitism", key: long})
    after = list(Evolution.load(tmp_path / "run.json", longer))
    assert after
    assert told(before + after) == told(othello_gp.evolve(longer))


def test_a_run_that_plans_by_its_length_cannot():
    def mine(population, count, toolbox):
        return population[:count]

    for choices in settings_for("tuning", "es"), {"breeding": mine}:
        text = Evolution(small_toolbox(**choices)).to_json()
        with pytest.raises(EvoplayError, match=r"generations = 3, not 9.*length of the whole run"):
            Evolution.from_json(text, small_toolbox(generations=9, **choices))
    declare(any_length=True)(mine)
    assert len(list(Evolution.from_json(text, small_toolbox(generations=9, breeding=mine)))) == 10


def damaged(key, value):
    return json.dumps(json.loads(SAMPLE.read_text()) | {key: value})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: SAMPLE.read_text()[:500], "not whole JSON"),
        (lambda: "[]", 'no "format"'),
        (lambda: damaged("version", 3), "upgrade evoplay"),
        (lambda: damaged("champions", []), "trees are missing"),
        (lambda: damaged("population", [{"tree": "+ black"}]), "ends too soon"),
        (lambda: damaged("population", [{"tree": "black"}]), "no whole fitness"),
        (lambda: damaged("python_random", [3, [1, 2], None]), "random state"),
        (lambda: damaged("settings", {"population": 6, "games": 9}), "saved with .* another run"),
    ],
)
def test_a_wrong_checkpoint_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "run.json").write_text(text())
    toolbox = small_toolbox(population=6, crossover="picky", opponent="champions")
    with pytest.raises(EvoplayError, match=f"run.json: .*{message}"):
        Evolution.load(tmp_path / "run.json", toolbox)


def test_a_users_attributes_are_saved_or_refused_and_the_earlier_file_stays(tmp_path):
    run, file = Evolution(small_toolbox()), tmp_path / "run.json"
    run.step()
    run.population[0].age = 3
    run.save(file)
    run.population[0].age = object()
    with pytest.raises(EvoplayError, match="attribute age"):
        run.save(file)
    assert Evolution.load(file, run.toolbox).population[0].age == 3


@pytest.mark.parametrize("selection", ["tournament", "lexicase"])
def test_looking_at_the_population_changes_nothing(selection):
    run, records = Evolution(small_toolbox(selection=selection)), []
    for record in run:
        records.append(record)
        assert run.population == record.population
        run.population = list(run.population)
    assert told(records) == told(othello_gp.evolve(run.toolbox))


def test_the_next_step_breeds_from_a_replaced_population():
    run = Evolution(small_toolbox(crossover_rate=0, opponent="first-move"))
    run.population = ["white", "10"]
    assert list(map(str, run.step().population)) == ["white", "10"]
    run.population = ["black_edges", run.toolbox.language.parse("black_edges"), "black_edges"]
    record = run.step()
    assert list(map(str, record.population)) == ["black_edges"] * 3
    assert record.games == 2 * (2 + 3 + 3)


def test_a_tree_edited_in_place_is_evaluated_again_and_no_record_changes():
    run = Evolution(small_toolbox(opponent="first-move", elite=1, start=["10", "10"], population=2))
    first = run.step()
    run.population[1][0] = run.toolbox.language.parse("black_edges")[0]
    assert str(run.step().population[0]) == "black_edges"
    assert list(map(str, first.population)) == ["10", "10"]


def test_migrants_play_the_same_cases_as_their_hosts():
    host, other = (Evolution(small_toolbox(selection="lexicase"), seed) for seed in (0, 1))
    host.step(), other.step()
    host.population[:2] = other.population[:2]
    assert host.step().games == 3 * 20 * 2


@pytest.mark.parametrize("trees", [[], "black", ["+ black"], [3], ["+ 10 + 10 10"]])
def test_a_population_that_cannot_be_used_is_refused(trees):
    with pytest.raises(EvoplayError):
        Evolution(small_toolbox(max_nodes=3)).population = trees


def test_the_command_carries_on_from_its_checkpoint(python):
    def evolve(generations, *more):
        sizes = "--set", "population=10", "--set", f"generations={generations}"
        return python("-m", "othello_gp", "evolve", *sizes, "--force", "--out", "w.json", *more)

    evolve(1, "--checkpoint", "run.json")
    carried_on, unbroken = evolve(3, "--checkpoint", "run.json"), evolve(3).stdout.splitlines()
    assert "2 generations done" in carried_on.stderr
    assert carried_on.stdout.splitlines() == unbroken[:1] + unbroken[3:]
