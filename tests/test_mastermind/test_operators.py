import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evoplay.adapter import array_form
from evoplay.rng import new_state
from evoplay.selection import SELECTIONS
from evoplay.traits import SelectionTraits
from mastermind import CROSSOVERS, FITNESSES, MUTATIONS, History, Individual, Population, Rules
from mastermind.evolution.fitness import distance_in
from mastermind.evolution.operators import CodeOperator
from mastermind.evolution.population import UNSCORED, draw_codes
from tests.test_mastermind.helpers import EDGE_SIZES, any_rules, every_code, histories

ORDER_PRESERVING = ["order", "partially-matched", "cycle"]
SIZES = st.sampled_from(EDGE_SIZES) | any_rules()


def random_population(rules, count=60):
    return Population(draw_codes(rules, count, new_state(7)), History(rules), UNSCORED)


def children(name, first, second, count=3000):
    """How often each pair of children comes from the kernel alone, without repair."""
    codes = np.array([first, second] * count, np.uint8)
    array_form(CROSSOVERS[name])(codes, np.arange(0, 2 * count, 2), new_state(3))
    return Counter(
        zip(map(tuple, codes[::2].tolist()), map(tuple, codes[1::2].tolist()), strict=True)
    )


def mutants(name, code, rules, count=6000, **options):
    codes = np.array([code] * count, np.uint8)
    form = array_form(MUTATIONS[name])
    form(codes, np.arange(count), rules.colors, rules.repeats, new_state(3), **options)
    return Counter(map(tuple, codes.tolist()))


@pytest.mark.parametrize("registry", [CROSSOVERS, MUTATIONS, FITNESSES, SELECTIONS])
def test_every_built_in_operator_is_compiled(registry):
    usable = [each for each in registry.values() if not SelectionTraits.of(each).survival]
    assert all(map(array_form, usable))


@pytest.mark.parametrize("name", CROSSOVERS)
@given(rules=SIZES)
def test_a_crossover_gives_valid_codes(name, rules):
    population = random_population(rules)
    first, second = population.individuals([0, 1])
    before = population.codes.tolist()
    one, other = CROSSOVERS[name](first, second)
    assert one is first and other is second
    if rules.repeats:  # Nothing is repaired, so no colour is new.
        assert {*one, *other} <= {*before[0], *before[1]}
    CodeOperator(CROSSOVERS[name], "ours").mate(population, np.arange(0, 60, 2), new_state(1))
    assert all(rules.check_code(code) for code in [first, second, *population.codes.tolist()])


@pytest.mark.parametrize("name", CROSSOVERS)
def test_a_crossover_of_individuals_gives_just_the_children_that_its_kernel_can(name):
    random.seed(0)
    history, parents = History(Rules(4, 6)), ([0, 1, 2, 3], [1, 0, 3, 4])
    pairs = (CROSSOVERS[name](*(Individual(each, history) for each in parents)) for _ in range(300))
    bred = {tuple(map(tuple, pair)) for pair in pairs}
    assert bred == set(children(name, *parents))
    assert any(list(child) not in parents for pair in bred for child in pair)


@pytest.mark.parametrize("name", MUTATIONS)
def test_a_mutation_of_an_individual_gives_only_mutants_that_its_kernel_can(name):
    random.seed(0)
    history = History(Rules(3, 3))
    made = {tuple(MUTATIONS[name](Individual([0, 1, 2], history))[0]) for _ in range(200)}
    assert {(0, 1, 2)} != made <= set(mutants(name, [0, 1, 2], history.rules, 200_000))


@pytest.mark.parametrize("name", MUTATIONS)
@given(rules=SIZES)
def test_a_mutation_gives_valid_codes_and_touches_no_other(name, rules):
    population = random_population(rules)
    before, (individual,) = population.codes.copy(), population.individuals([0])
    (mutant,) = MUTATIONS[name](individual)
    assert mutant is individual
    CodeOperator(MUTATIONS[name], "ours").mutate(population, np.arange(0, 60, 2), new_state(1))
    assert all(rules.check_code(code) for code in [individual, *population.codes.tolist()])
    assert (population.codes[1::2] == before[1::2]).all()


@pytest.mark.parametrize("name", ORDER_PRESERVING)
@given(rules=SIZES.filter(lambda rules: not rules.repeats), seed=st.integers(0, 99))
def test_an_order_preserving_crossover_needs_no_repair(name, rules, seed):
    first, second = draw_codes(rules, 2, new_state(seed)).tolist()
    for pair in children(name, first, second, 30):
        assert all(set(rules.check_code(child)) <= {*first, *second} for child in pair)


@pytest.mark.parametrize(
    ("name", "parents", "expected"),
    [  # The worked examples of Eiben and Smith, "Introduction to Evolutionary Computing".
        ("partially-matched", ("123456789", "937826514"), "932456718"),
        ("order", ("123456789", "937826514"), "382456719"),
        ("cycle", ("123456789", "937826514"), "137426589"),
    ],
)
def test_the_textbook_child_can_be_bred(name, parents, expected):
    bred = children(name, *([*map(int, parent)] for parent in parents))
    assert tuple(map(int, expected)) in {child for pair in bred for child in pair}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one-point", {"0111", "0011", "0001"}),
        ("two-point", {"0100", "0110", "0111", "0010", "0011", "0001"}),
        ("uniform", {f"{n:04b}" for n in range(16)}),
    ],
)
def test_a_normal_crossover_makes_each_of_its_cuts_equally_often(name, expected):
    bred = children(name, [0] * 4, [1] * 4)
    assert {"".join(map(str, first)) for first, _ in bred} == expected
    assert all(np.add(*pair).tolist() == [1] * 4 for pair in bred)
    assert stats.chisquare(list(bred.values())).pvalue > 0.001


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("recolour", "1123 2123 3123 0023 0223 0323 0103 0113 0133 0120 0121 0122"),
        ("swap", "1023 2103 3120 0213 0321 0132"),
        ("invert", "1023 2103 3210 0213 0321 0132"),
    ],
)
def test_a_mutation_makes_each_of_its_changes_equally_often(name, expected):
    made = mutants(name, [0, 1, 2, 3], Rules(4, 4))
    assert {"".join(map(str, code)) for code in made} == set(expected.split())
    assert stats.chisquare(list(made.values())).pvalue > 0.001


def test_a_mixture_follows_its_weights():
    made = mutants("mixture", [0, 1, 2, 3], Rules(4, 9), recolour=1.0, swap=3.0, invert=0.0)
    swaps = sum(count for code, count in made.items() if sorted(code) == [0, 1, 2, 3])
    assert swaps / made.total() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("name", MUTATIONS)
def test_without_repeats_a_mutation_still_brings_in_every_unused_digit(name):
    made = mutants(name, [0, 1, 2], Rules(3, 7, repeats=False))
    assert {color for code in made for color in code} == set(range(7))


@pytest.mark.parametrize("rules", [Rules(2, 3), Rules(2, 4, repeats=False)])
def test_random_codes_are_uniform(rules):
    drawn = Counter(map(tuple, draw_codes(rules, 6000, new_state(2)).tolist()))
    assert sorted(drawn) == every_code(rules)
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("name", FITNESSES)
@given(history=histories(any_rules(4, 4)))
def test_fitness_is_zero_just_for_codes_that_fit_and_never_above_its_worst(name, history):
    fitness, code = FITNESSES[name], random.Random(len(history)).choice(every_code(history.rules))
    codes = np.array(every_code(history.rules), np.uint8)
    costs = array_form(fitness)(codes, history)
    assert codes[costs == 0].tolist() == sorted(history.find(999).codes.tolist())
    assert costs.max() <= distance_in(fitness).worst(history)
    assert fitness(Individual(code, history)) == (costs[every_code(history.rules).index(code)],)


def test_each_fitness_on_a_worked_example():
    # As the secret, 0123 would answer (1, 2) and (0, 0).
    code = Individual([0, 1, 2, 3], History(Rules(4, 6), [("0214", (2, 0)), ("4455", (0, 1))]))
    values = {name: fitness(code) for name, fitness in FITNESSES.items()}
    assert values == {"distance": (4,), "weighted": (5,), "places-and-colours": (3,)}
    assert distance_in(FITNESSES["distance"]).worst(code.history) == (2 + 4) + (4 + 1)
