"""`toolbox.notes`: a part's own state belongs to its run, and a checkpoint holds it."""

import random
import time
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import tools

import othello_gp
from evoplay import EvoplayError
from othello_gp import Evolution
from tests.test_contract import shape_toolbox
from tests.test_othello_gp.evolution.helpers import small_toolbox, story


def from_the_archive(first, second, toolbox):
    archive = toolbox.notes.setdefault("archive", [])
    archive.append(toolbox.clone(first))
    return othello_gp.CROSSOVERS["subtree"](first, toolbox.clone(random.choice(archive)))


def trees_of(records):
    return [list(map(str, record.population)) for record in records]


def test_a_loaded_run_goes_on_with_its_archive():
    run = Evolution(small_toolbox(crossover=from_the_archive), seed=1)
    before = [run.step(), run.step()]
    loaded = Evolution.from_json(run.to_json(), small_toolbox(crossover=from_the_archive))
    assert loaded.toolbox.notes == run.toolbox.notes != {}
    unbroken = othello_gp.evolve(small_toolbox(crossover=from_the_archive), seed=1)
    assert trees_of([*before, *loaded]) == trees_of(unbroken)


def test_runs_that_share_a_toolbox_each_start_from_its_first_notes():
    toolbox = small_toolbox(crossover=from_the_archive)
    toolbox.notes["archive"] = toolbox.population(n=2)
    alone = trees_of(othello_gp.evolve(toolbox, 1))
    in_turn = zip(othello_gp.evolve(toolbox, 1), othello_gp.evolve(toolbox, 2), strict=True)
    assert trees_of(one for one, _ in in_turn) == alone


def test_what_the_user_writes_between_runs_or_steps_counts():
    toolbox = small_toolbox(crossover=from_the_archive)
    for rate in 1, 2:
        toolbox.notes["rate"] = rate
        run = Evolution(toolbox)
        assert toolbox.notes == {"rate": rate}
        list(run)
    toolbox.notes = {"rate": 3}
    run.step()
    assert toolbox.notes["rate"] == 3


def test_an_interrupted_step_leaves_the_notes_as_they_were():
    def interrupted(trees, arena, toolbox):
        toolbox.notes["sizes"].append(len(trees))
        raise KeyboardInterrupt

    toolbox = small_toolbox(fitness=interrupted)
    toolbox.notes["sizes"] = []
    with pytest.raises(KeyboardInterrupt):
        Evolution(toolbox).step()
    assert toolbox.notes == {"sizes": []}


def test_a_generation_that_the_budget_drops_leaves_no_notes():
    def counting(trees, arena, toolbox):
        toolbox.notes["batches"] = toolbox.notes.get("batches", 0) + 1
        return arena.play(trees).opponent_discs

    toolbox = small_toolbox(fitness=counting, game_budget=100)
    assert len(story(toolbox)) == toolbox.notes["batches"] == 2


@pytest.mark.parametrize(
    "value",
    [
        (1, (2.5, "a")),
        {3: {4}},
        Counter("aab"),
        {"$evoplay": 1},
        np.float32(0.1),
        [None, b"key"],
        deque([1], 3),
        defaultdict(list, a=[1]),
    ],
)
def test_a_note_comes_back_as_it_was(value):
    run = Evolution(small_toolbox())
    run.toolbox.notes |= {"value": value, "array": np.arange(6, dtype=np.uint8).reshape(2, 3)}
    notes = Evolution.from_json(run.to_json(), small_toolbox()).toolbox.notes
    assert (notes["value"], type(notes["value"])) == (value, type(value))
    np.testing.assert_array_equal(notes["array"], run.toolbox.notes["array"], strict=True)


def test_a_note_that_no_file_can_hold_is_named():
    run = Evolution(small_toolbox())
    run.toolbox.notes["key"] = len
    with pytest.raises(EvoplayError, match=r"toolbox\.notes, which holds a builtin"):
        run.to_json()


def test_runs_in_threads_keep_their_seeds_while_a_fitness_waits():
    def waiting(trees, arena):
        time.sleep(0.3)
        return arena.play(trees).opponent_discs

    toolbox = small_toolbox(fitness=waiting, generations=1)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda seed: story(toolbox, seed), range(2)))
    assert together == [story(small_toolbox(generations=1), seed) for seed in range(2)]


def test_shapes_are_stepped_saved_and_loaded_as_trees_are(tmp_path):
    def told(records):
        return [(each.figures(), list(map(repr, each.population))) for each in records]

    settings = {"generations": 3, "selection": "lexicase"}
    run = Evolution(shape_toolbox(**settings), seed=2)
    before = [run.step(), run.step()]
    run.save(tmp_path / "shapes.json")
    loaded = Evolution.load(tmp_path / "shapes.json", shape_toolbox(**settings))
    assert told([*before, *loaded]) == told(othello_gp.evolve(shape_toolbox(**settings), 2))
    assert loaded.winner().network.shapes == loaded.population[0].network.shapes
    with pytest.raises(EvoplayError, match="saved with games = 10"):
        Evolution.load(tmp_path / "shapes.json", shape_toolbox(games=12, **settings))


def test_a_network_that_joins_the_shapes_is_scored_with_them():
    run = Evolution(shape_toolbox())
    run.step()
    run.population.append(othello_gp.Network.blank(["a1b1", "c3d3"], 3))
    assert len(run.step().population) == 4
    assert run.games == 20 * (3 + 4 + 4)


def test_lexicase_is_refused_for_shapes_whose_scores_a_wrapper_changes():
    toolbox = shape_toolbox(selection="lexicase")
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda each: not each.network, -99))
    with pytest.raises(EvoplayError, match="gives only a total"):
        list(othello_gp.evolve(toolbox))
