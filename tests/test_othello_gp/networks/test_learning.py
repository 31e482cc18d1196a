"""TD(λ) against a naive learner, and the evolution of shapes."""

import math
import random

import numpy as np
import pytest
from deap import algorithms, tools
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay.errors import EvoplayError, OperatorError
from evoplay.seeding import GlobalRandom
from othello_gp import (
    LEARNINGS,
    Board,
    Network,
    NetworkPlayer,
    make_shape_toolbox,
    match,
    play_game,
)
from othello_gp.networks.learning import self_play
from othello_gp.networks.network import read_shape, shape_text
from othello_gp.networks.self_play import Rules
from othello_gp.shape_evolution.reshaping import larger, reshaped, smaller
from othello_gp.shape_evolution.td_errors import Errors
from othello_gp.shape_evolution.toolbox import PLAIN, random_shape
from tests.test_othello_gp import naive

td = LEARNINGS["td"]
EDGE = "a1b1c1d1e1f1g1h1"
TINY = {"shapes": "a1b1 b2c3 d3", "population": 3, "learning_games": 256, "games": 20}
TINY |= {"error_games": 256, "opponent": "swh"}


def with_random_weights(network):
    weights = np.random.default_rng(0).normal(0, 0.1, network.weights.shape)
    return Network(network.images, weights.astype(np.float32))


def test_one_game_changes_the_weights_as_a_naive_learner_does():
    network = with_random_weights(Network.blank(["a1b1b2c3", "d3c4c5"], counts_discs=False))
    weights = network.weights[0].astype(float)
    images = [
        (start, [naive.square_named(shape_text((square,))) for square in image])
        for start, each in zip([0, 81], network.images, strict=True)
        for image in each
    ]

    def places(position, side):
        digits = [[side * position.get(at, 0) + 1 for at in image] for _, image in images]
        numbers = [int("".join(map(str, each)), 3) for each in digits]
        return [start + number for (start, _), number in zip(images, numbers, strict=True)]

    def value(position, side):
        total = math.fsum(weights[places(position, side)])
        return total / math.hypot(1, total)

    played = []

    def player(position, side):
        after = {move: naive.play(position, move, side) for move in naive.moves(position, side)}
        values = {move: value(each, side) for move, each in after.items()}
        best = max(values, key=values.get)
        played.append((after[best], side, 0.2 * (values[best] - np.mean([*values.values()]))))
        return best

    # Sums of these are exact, so symmetric moves tie for both learners.
    weights[:] = network.weights[0] = np.round(weights * 1024) / 1024
    naive.game(player, player)
    lead = sum(played[-1][0].values())
    target = 0.75 * np.sign(lead) + 0.25 * lead / 64  # For Black.
    for position, side, luck in reversed(played):
        before = value(position, side)
        np.add.at(weights, places(position, side), 0.5 * (side * target - before) / len(images))
        target = 0.6 * target + side * (0.4 * before - luck)
    options = {"decay": 0.6, "rate": 0.5, "margin": 0.25, "epsilon": 0.2}
    learned = td(network, 1, exploration=0.0, opening_moves=0, **options)
    assert abs(learned.weights - network.weights).max() > 0.01
    assert learned.weights[0] == pytest.approx(weights, abs=1e-5)


@pytest.fixture(scope="module")
def learned():
    return td(Network.blank([EDGE, "a1b1a2b2", "a1b1c1a2b2", "b2c3"], 2), 4000, seed=1)


def test_self_play_learns_and_a_seed_repeats(learned):
    blank = Network.blank(learned.shapes, 2)
    assert match(NetworkPlayer(blank), "swh").score < 0.3
    assert match(NetworkPlayer(learned), "swh").score > 0.6
    assert not blank.weights.any()
    same, again, other = (td(blank, 200, seed).weights for seed in (1, 1, 2))
    assert (same == again).all() and (same != other).any()


def test_an_edge_is_worth_the_same_from_either_end(learned):
    table = learned.tables()[0][1].reshape([3] * 8)
    assert table.any() and (table == table.T).all()


@settings(max_examples=15)
@given(st.randoms(use_true_random=True))
def test_growing_changes_no_value_and_shrinking_undoes_it(learned, chance):
    board, place = Board(), chance.randrange(4)
    for _ in range(30):
        board = board.play(chance.choice(board.legal_moves())) if board.to_move else board
    shape = learned.images[place][0]
    grown = reshaped(learned, place, chance.choice(larger(shape, 10)))
    wanted = NetworkPlayer(learned.rounded()).scores(board)
    joined_images = len(grown.images[place]) < len(learned.images[place])  # That cannot be undone.
    for each in [grown] if joined_images else [grown, reshaped(grown, place, shape)]:
        assert NetworkPlayer(each.rounded()).scores(board) == pytest.approx(wanted, abs=1e-5)


def test_a_symmetric_shape_stays_so():
    edge = read_shape(EDGE)
    added = {shape_text(each[8:]) for each in larger(edge, 10)}
    assert added == {"h2a2", "g2b2", "f2c2", "e2d2"}
    assert not larger(edge, 9)
    assert [len(each) for each in smaller(edge)] == [6] * 4


def test_the_errors_say_that_an_edge_lacks_its_x_squares():
    """As in Buro's Logistello, whose edge pattern has them."""
    errors = Errors(td(Network.blank(PLAIN), 8000), 2000, seed=0)
    assert shape_text(max(larger(read_shape(EDGE), 10), key=errors.explained_by)) == EDGE + "g2b2"


def evolved(seed, **settings):
    toolbox = make_shape_toolbox(**TINY | settings)
    with GlobalRandom(seed).in_force():
        population = toolbox.population()
        for _ in range(2):
            toolbox.evaluate_population(population)
            parents = [(each, repr(each), each.network.weights.copy()) for each in population]
            population = toolbox.breed(population)
            assert all(repr(p) == text and (p.network.weights == w).all() for p, text, w in parents)
    return [repr(each) for each in population]


def test_shapes_evolve_within_their_limit_and_a_seed_repeats():
    assert evolved(1) == evolved(1) != evolved(2)
    shapes = " ".join(evolved(1, max_squares=3, error_games=0, start="random")).split()
    assert max(map(len, shapes)) == 6


def test_crossover_exchanges_shapes_with_their_tables():
    toolbox = make_shape_toolbox(shapes=["a1b1c1"] * 12, start="random")
    random.seed(0)
    pair = toolbox.population(2)
    for number, each in enumerate(pair):
        each.network.weights[:] = number
    before = [each.network.shapes for each in pair]
    for child in toolbox.mate(*pair):
        sources = [int(table[0, 0]) for table in child.network.tables()[:-1]]
        assert set(sources) == {0, 1}
        assert child.network.shapes == [before[n][place] for place, n in enumerate(sources)]


def test_deaps_own_loop_runs_the_toolbox():
    toolbox = make_shape_toolbox(**TINY)
    population, _ = algorithms.eaSimple(toolbox.population(), toolbox, 0.5, 1.0, 1, verbose=False)
    assert all(0 <= each.fitness.values[0] <= 1 for each in population)


def test_the_stronger_candidate_is_the_fitter(learned):
    toolbox = make_shape_toolbox(**TINY | {"learning_games": 0, "games": 200})
    population = toolbox.population()
    population[1].network = learned
    scores = [score for (score,) in toolbox.evaluate_population(population)]
    assert scores[1] > 0.7 > 0.4 > max(scores[0], scores[2])


def test_a_random_shape_has_its_size():
    assert [len(set(random_shape(size))) for size in (1, 12)] == [1, 12]


def test_bad_settings_and_a_bad_learning_are_named():
    with pytest.raises(EvoplayError, match="a shape is 1 to 12 squares"):
        make_shape_toolbox(shapes="a1i9")
    with pytest.raises(EvoplayError, match="has a square twice"):
        make_shape_toolbox(shapes="a1a1")
    with pytest.raises(EvoplayError, match="weights must be from 1 to 50,000,000"):
        Network.blank([EDGE + "a2b2c2d2"] * 2, 60)
    toolbox = make_shape_toolbox(**TINY, learning=lambda network, games, seed, span: None)
    with pytest.raises(OperatorError, match="must return a Network"):
        toolbox.evaluate(toolbox.individual())


def test_a_greedy_side_takes_the_most_discs():
    rules = Rules(0.5, 0.0, 0, 0.5, 0.0, removes_luck=True, sees_wipeouts=True, greedy_share=1.0)
    player = self_play(Network.blank(["a1"]), rules, seed=0)
    player.play_and_learn(1, 0.0)
    own, _, errors = player.errors()
    game = play_game("first-move", "greedy")  # A blank network takes the first move.
    assert len(own) == len(game.board.moves)
    assert int(own[-1]) in (game.board.black, game.board.white)
    assert errors.any()


@pytest.mark.parametrize("name", LEARNINGS)
def test_a_learning_gives_the_same_however_it_is_named(name):
    function = LEARNINGS[name]

    def wrapped(network, games, seed, span):
        return function(network, games, seed, span)

    def weights(learning):
        toolbox = make_shape_toolbox(**TINY, learning=learning)
        with GlobalRandom(0).in_force():
            toolbox.evaluate(candidate := toolbox.individual())
        return candidate.network.weights

    wanted = weights(name)
    assert wanted.any()
    for each in (function, wrapped, f"{function.__module__}:{function.__name__}"):
        assert (weights(each) == wanted).all()


def test_a_registered_evaluate_judges_the_population_and_a_selection_must_select():
    toolbox = make_shape_toolbox(**TINY)
    toolbox.register("evaluate", lambda candidate: (7,))
    population = toolbox.population()
    assert set(toolbox.evaluate_population(population)) == {(7,)}
    toolbox.register("select", tools.selBest)
    with pytest.raises(OperatorError, match="keeps everybody"):
        toolbox.breed(population)
