import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from othello_gp.evolution.registries import BREEDINGS, CROSSOVERS, MUTATIONS
from othello_gp.trees.languages import LANGUAGES
from tests.test_othello_gp.evolution.helpers import memory_of, small_toolbox, tree

COSTS = {"black": 5, "white": 8, "black_edges": 1, "white_edges": 9, "black_corners": 3, "10": 6}


def family(children, **settings):
    """Breed `black` with `white`, where each crossover gives the next two of `children`."""
    toolbox = small_toolbox(crossover_rate=1, **settings)
    waiting, calls = iter(children), []

    def mate(first, second):
        calls.append((str(first), str(second)))
        return tree(toolbox, next(waiting)), tree(toolbox, next(waiting))

    toolbox.register("mate", mate)
    toolbox.register("select", lambda population, k: population[:k])
    toolbox.register("evaluate", lambda individual: (COSTS[str(individual)],))
    toolbox.register("individual", tree, toolbox, "+ 10 10")
    bred = toolbox.breed([tree(toolbox, text, COSTS[text]) for text in ("black", "white")])
    return list(map(str, bred)), calls


def test_standard_breeding_keeps_both_children_however_bad():
    assert family(["white_edges", "10"])[0] == ["white_edges", "10"]


@pytest.mark.parametrize(
    ("children", "keep", "expected"),
    [
        (["black_edges", "white_edges"], 1, ["black_edges", "+ 10 10"]),
        (["10", "white_edges"], 1, ["black", "+ 10 10"]),
        (["black_edges", "white_edges"], 2, ["black_edges", "black"]),
    ],
)
def test_elitism_keeps_the_best_of_the_family(children, keep, expected):
    assert family(children, breeding={"name": "elitism", "keep": keep})[0] == expected


def test_brood_selection_keeps_the_best_two_children_and_no_parent():
    children = ["white_edges", "10", "white_edges", "black_edges", "white_edges", "white_edges"]
    bred, calls = family(children, breeding={"name": "brood", "size": 3})
    assert bred == ["black_edges", "10"]
    assert len(calls) == 3


def test_more_picky_crosses_both_ways_and_keeps_the_best_two_of_four():
    children = ["white_edges", "black_corners", "black_edges", "10"]
    bred, calls = family(children, breeding="more-picky", crossover="picky")
    assert bred == ["black_edges", "black_corners"]
    assert calls == [("black", "white"), ("white", "black")]


def test_a_brood_can_be_culled_on_fewer_games():
    toolbox = small_toolbox(
        breeding={"name": "brood", "size": 3, "games": 2}, games=10, crossover_rate=1
    )
    toolbox.breed([tree(toolbox, "black", 1), tree(toolbox, "white", 2)])
    assert toolbox.arena.games_played == 3 * 2 * 2


def test_the_elite_are_the_best_distinct_trees():
    toolbox = small_toolbox(elite=2)
    parents = [tree(toolbox, text, COSTS[text]) for text in [*COSTS, "black_edges"]]
    assert list(map(str, toolbox.breed(parents)[:2])) == ["black_edges", "black_corners"]


def test_reproduction_copies_the_selected():
    toolbox = small_toolbox(crossover_rate=0, selection={"name": "truncation", "share": 0.1})
    parents = [tree(toolbox, text, cost) for text, cost in COSTS.items()]
    assert list(map(str, toolbox.breed(parents))) == ["black_edges"] * 6


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("breeding", BREEDINGS)
@pytest.mark.parametrize("crossover", [name for name in CROSSOVERS if name != "directed"])
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32), count=st.integers(1, 15), nodes=st.integers(3, 40))
def test_breeding_gives_valid_trees_and_changes_no_parent(
    language, breeding, crossover, seed, count, nodes
):
    toolbox = small_toolbox(
        language=language,
        breeding=breeding,
        crossover="picky" if breeding == "more-picky" else crossover,
        mutation={"name": "mixture", "of": list(MUTATIONS)},
        mutation_rate=0.5,
        max_nodes=nodes,
        max_depth=5,
    )
    toolbox.register("evaluate", lambda individual: (random.random(),))
    random.seed(seed)
    population = toolbox.population(n=count)
    for _ in range(4):
        toolbox.evaluate_population(population)
        before = [(list(each), each.cost, memory_of(each)) for each in population]
        children = toolbox.breed(population)
        assert [(list(each), each.cost, memory_of(each)) for each in population] == before
        assert len({id(each) for each in children + population}) == 2 * count
        for child in children:
            toolbox.language.check(child)
            assert child.key() == toolbox.language.program(child).packed
            assert len(child) <= nodes
            assert child.height + 1 <= 5
        population = children


def test_random_search_inherits_nothing_but_the_elite():
    toolbox = small_toolbox(breeding="random-search", elite=1, population=3)
    fresh = iter(["10", "white"])
    toolbox.register("individual", lambda: tree(toolbox, next(fresh)))
    parents = [tree(toolbox, text, COSTS[text]) for text in ("black", "black_edges", "white_edges")]
    assert list(map(str, toolbox.breed(parents))) == ["black_edges", "10", "white"]
