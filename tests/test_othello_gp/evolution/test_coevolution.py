"""The recipes of docs/recipes/coevolution.md, as the page has them, do what their names say."""

import functools
import re
from types import SimpleNamespace

import numpy as np
import pytest
from deap import algorithms
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import othello_gp
from evoplay import ConfigError, OperatorError
from othello_gp import Evolution
from tests.conftest import ROOT
from tests.test_othello_gp.evolution.helpers import small_toolbox, story

PAGE = (ROOT / "docs" / "recipes" / "coevolution.md").read_text(encoding="utf-8")


def code_of(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^```python\n(.*?)^```", section, re.S | re.M)


@functools.cache
def recipe(heading):
    exec(code_of(heading)[0], names := {"__name__": "__main__"})
    return SimpleNamespace(**names)


def told(trees):
    return [(str(each), each.cost) for each in trees]


@pytest.mark.parametrize(
    "heading", ["Competitive fitness sharing", "Two populations", "MAP-Elites"]
)
def test_a_recipe_is_short(heading):
    assert 0 < len(code_of(heading)[0].splitlines()) <= 30


# Fitness sharing


@pytest.fixture
def shared():
    return recipe("Competitive fitness sharing").shared


def shares(shared, won, against):
    games = SimpleNamespace(won=np.array(won, bool), against=np.array(against))
    return (-shared(list(won), SimpleNamespace(play=lambda _: games))).tolist()


def test_one_rare_win_is_worth_more_than_two_common_ones(shared):
    # Three trees beat rivals 0 and 1, one beats rival 2, and nobody beats rival 3.
    won = [[1, 1, 0, 0, 1], [1, 1, 0, 0, 0], [0, 1, 0, 0, 1], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0]]
    assert shares(shared, won, [[0, 1, 2, 3, 0]] * 5) == pytest.approx([2 / 3] * 3 + [1, 0])


@given(arrays(bool, (4, 5)), arrays(int, (4, 5), elements=st.integers(0, 3)))
def test_each_beaten_rival_gives_one_point_in_all(won, against):
    found = shares(recipe("Competitive fitness sharing").shared, won, against)
    assert sum(found) == pytest.approx(len(set(against[won])))


def test_a_run_has_the_shared_fitness_of_games_played_by_hand(shared):
    texts = ["black", "white", "- black_edges white", "black", "black_corners", "white_edges"]
    rivals = ["white_edges", "- black white", "white_corners"]
    toolbox = small_toolbox(fitness=shared, start=texts, population=6, opponent=rivals, games=6)
    boards = [[othello_gp.play_game(text, each).board for each in rivals] for text in texts]
    won = np.array([[b.black.bit_count() > b.white.bit_count() for b in row] for row in boards])
    beaten_by = won.sum(axis=0)
    assert len(set(beaten_by) - {0}) > 1
    expected = [-sum(1 / count for count in beaten_by[row]) for row in won]
    assert [each.cost for each in Evolution(toolbox).step().population] == pytest.approx(expected)


def test_a_relative_fitness_has_common_games_and_no_voters(shared):
    setup = small_toolbox(fitness=shared).setup
    assert setup.common_games
    assert not setup.evaluates_together
    assert not small_toolbox(fitness=shared, common_games=False).setup.common_games


@pytest.mark.parametrize(
    "settings",
    [
        {"evaluation": "racing"},
        {"breeding": "brood"},
        {"breeding": "elitism"},
        {"breeding": "more-picky", "crossover": "picky"},
        {"tuning": "es", "language": "rich"},
    ],
    ids=str,
)
def test_our_parts_that_evaluate_a_few_trees_are_refused(shared, settings):
    with pytest.raises(ConfigError, match="shared judges the whole population at once"):
        small_toolbox(fitness=shared, **settings)


def one_by_one(trees, toolbox):
    return [toolbox.evaluate(each) for each in trees]


def culling(population, count, toolbox):
    toolbox.evaluate_population(population[:4])
    return population


def hidden_racing(trees, toolbox):
    return othello_gp.EVALUATIONS["racing"](trees, toolbox)


@pytest.mark.parametrize(
    ("key", "part", "count"),
    [("evaluation", one_by_one, 1), ("breeding", culling, 4), ("evaluation", hidden_racing, 5)],
)
def test_a_users_part_that_evaluates_a_few_trees_is_refused(shared, key, part, count):
    with pytest.raises(OperatorError, match=f"shared judges .* given {count} of its 20 trees"):
        story(small_toolbox(fitness=shared, **{key: part}))


def test_deaps_loop_is_refused_since_it_evaluates_only_the_changed_trees(shared):
    toolbox = small_toolbox(fitness=shared)
    with pytest.raises(OperatorError, match="of its 20 trees"):
        algorithms.eaSimple(toolbox.population(n=20), toolbox, 0.1, 0, 5, verbose=False)


@pytest.mark.parametrize("more", [{}, {"selection": "nsga2", "objectives": ["fitness", "size"]}])
def test_a_wrapped_evaluate_gives_the_same_shares(shared, more):
    plain, wrapped = (small_toolbox(fitness=shared, opponent="population", **more) for _ in "ab")
    wrapped.decorate("evaluate", lambda inner: lambda *given, **keys: inner(*given, **keys))
    assert story(wrapped) == story(plain)


def test_after_an_edit_all_the_trees_share_anew(shared):
    run = Evolution(small_toolbox(fitness=shared, opponent="first-move"))
    run.step()
    run.population = [*run.population[:6], "black"]
    run.to_json()
    assert run.games == (20 + 7) * 2
    assert sum(each.cost for each in run.population) == pytest.approx(-1)


# Two populations


def two_sides(seeds=(0, 1), white=(), **settings):
    runs, side = {}, recipe("Two populations").side
    settings = {"population": 8, "generations": 3, "games": 2} | settings
    runs["black"] = side("black", "white", runs, seeds[0], **settings)
    runs["white"] = side("white", "black", runs, seeds[1], **settings | dict(white))
    return runs


def rest_of(runs):
    return [told(each.population) for pair in zip(*runs.values(), strict=True) for each in pair]


@pytest.mark.parametrize("white", [{}, {"language": "rich", "population": 5}], ids=["same", "rich"])
def test_each_side_plays_the_others_present_trees(white):
    seen = []

    def watching(trees, arena):
        seen.append(games := arena.play(trees))
        return games.opponent_discs

    def player(tree):
        return othello_gp.TreePlayer(tree, tree.space.language)

    runs = two_sides(white=white, fitness=watching)
    others = runs["black"].step().population
    for color in ["white", "black"] * 2:
        trees, games = runs[color].step().population, seen[-1]
        assert set(map(str, games.rivals)) == set(map(str, others)) != set(map(str, trees))
        for (row, column), place in np.ndenumerate(games.against):
            pair = [player(trees[row]), player(games.rivals[place])]
            board = othello_gp.play_game(*(pair if color == "black" else pair[::-1])).board
            assert getattr(board, color).bit_count() == games.own_discs[row, column]
        others = trees


def test_two_populations_follow_from_their_seeds(shared):
    stories = [
        rest_of(two_sides(each, fitness=shared)) for each in [(0, 1), (0, 1), (0, 2), (2, 1)]
    ]
    assert stories[0] == stories[1]
    assert stories[2][2::2] != stories[0][2::2]  # Black's trees depend on White's seed.
    assert stories[3][1::2] != stories[0][1::2]


def test_two_populations_go_on_from_their_checkpoints():
    before, after = two_sides(), two_sides()
    for color, run in before.items():
        run.step()
        after[color] = Evolution.from_json(run.to_json(), after[color].toolbox)
    assert rest_of(after) == rest_of(two_sides())[2:]


# MAP-Elites


def map_elites(**settings):
    return small_toolbox(**recipe("MAP-Elites").map_elites, **settings)


def archive_of(toolbox):
    return [(cell, str(each), each.cost) for cell, each in toolbox.notes["elites"].items()]


def test_each_cell_holds_the_best_tree_that_it_ever_had():
    toolbox, best, improved = map_elites(generations=6), {}, 0
    for record in othello_gp.evolve(toolbox):
        for tree in record.population:
            cell = len(tree) // 5, tree.height
            if tree.cost < best.get(cell, (None, np.inf))[1]:
                improved += cell in best and record.generation > 0
                best[cell] = str(tree), tree.cost
        assert archive_of(toolbox) == [(cell, *each) for cell, each in best.items()]
        assert told(record.marked["elites"]) == list(best.values())
    assert improved


def test_the_parents_are_the_elites():
    toolbox, elites = map_elites(crossover_rate=0), set()
    for record in othello_gp.evolve(toolbox):
        bred = {str(each) for each in record.population[toolbox.setup.elite :]}
        assert bred <= elites or not record.generation
        elites = set(map(str, toolbox.notes["elites"].values()))


def test_map_elites_goes_on_from_a_checkpoint_and_may_be_extended(tmp_path):
    whole, resumed = map_elites(generations=5), map_elites(generations=5)
    expected, short = story(whole), Evolution(map_elites(generations=2))
    list(short)
    short.save(tmp_path / "run.json")
    rest = [
        [*told(each.population), each.games]
        for each in Evolution.load(tmp_path / "run.json", resumed)
    ]
    assert rest == expected[3:]
    assert archive_of(resumed) == archive_of(whole)


def test_a_generation_over_the_budget_leaves_nothing_in_the_archive():
    by_budget, by_length = map_elites(game_budget=100), map_elites(generations=1)
    assert story(by_budget) == story(by_length)
    assert archive_of(by_budget) == archive_of(by_length)


def test_map_elites_runs_in_a_study_beside_a_baseline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exec(code_of("MAP-Elites")[1], names := vars(recipe("MAP-Elites")).copy())
    run = names["run"]
    assert run.trials["setup"].tolist() == ["standard"] * 2 + ["map-elites"] * 2
    assert run.generations["games"].tolist() == [30 * 5 * each for each in (1, 2, 3, 4)] * 4
    for trial in run.trials[2:].itertuples():  # Each has an archive of its own.
        toolbox = map_elites(population=30, games=5)
        cells = [len(toolbox.notes["elites"]) for _ in othello_gp.evolve(toolbox, trial.seed)]
        rows = run.generations.query(f"setup == 'map-elites' and trial == {trial.trial}")
        assert rows["cells"].tolist() == cells
