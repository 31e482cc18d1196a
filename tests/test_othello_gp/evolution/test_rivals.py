"""`arena.play` tells whom each game was against. A replay of each game checks that."""

import functools
import pickle
import random
import re

import numpy as np
import pytest

import evoplay
import othello_gp
from othello_gp import Individual
from tests.test_othello_gp.evolution.helpers import small_toolbox, story, tree

TEXTS = ["black", "white", "- black_edges white", "black", "- white_corners black_edges"]
OPENINGS = ["f5f6", "f5f4e3"]


@functools.cache
def replay(black, white, opening=""):
    """Both sides' discs, move by move. A player is an expression and the colour that it is for."""
    players = {"black": othello_gp.load_player(*black), "white": othello_gp.load_player(*white)}
    board = functools.reduce(othello_gp.Board.play, re.findall("..", opening), othello_gp.Board())
    while board.to_move:
        board = board.play(players[board.to_move].choose(board))
    return board.black.bit_count(), board.white.bit_count()


def written(who):
    if type(who) is Individual:
        return str(who), who.space.language.color
    return str(who.tree), who.language.color


def check(trees, games, colors=(1,), openings=("",)):
    """Each game ended as it does against the rival that it names."""
    assert games.against.shape == games.points.shape
    assert len(set(map(written, games.rivals))) == len(games.rivals)
    for (row, column), place in np.ndenumerate(games.against):
        pair = written(trees[row]), written(games.rivals[place])
        ends = [replay(*pair[::side], each)[::side] for side in colors for each in openings]
        assert (games.own_discs[row, column], games.opponent_discs[row, column]) in ends


def batches(wrap=False, **settings):
    """Those of a run in which the trees of `TEXTS` are only copied."""
    seen = []

    def watching(trees, arena):
        seen.append(([each.clone() for each in trees], games := arena.play(trees)))
        return games.opponent_discs

    usual = {"start": TEXTS, "population": 5, "games": 4, "crossover_rate": 0, "generations": 2}
    toolbox = small_toolbox(**usual | {"selection": "rank"} | settings, fitness=watching)
    if wrap:  # The first call gives what the tree had in the batch. The second plays alone.
        evaluate = toolbox.evaluate
        toolbox.register("evaluate", lambda one: evaluate(one) and evaluate(one))
    story(toolbox)
    return seen


@evoplay.declare(from_run=True)
def some_of_both(history):
    return random.choices([*history.population, *history.champions], k=3)


OPPONENTS = {
    "fixed": "white_edges",
    "mixture": [{"name": "white_edges", "weight": 2}, "population", "black", "champions"],
    "population": "population",
    "previous-best": "previous-best",
    "champions": "champions",
    "function": some_of_both,
}
WAYS = {
    "plain": {},
    "common": {"common_games": True},
    "racing": {"evaluation": "racing"},
    "one at a time": {"wrap": True},
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("opponent", OPPONENTS)
def test_each_game_was_against_the_rival_that_it_names(opponent, way):
    seen = batches(opponent=OPPONENTS[opponent], **WAYS[way])
    for trees, games in seen:
        check(trees, games)
    assert (len(seen[0][1].rivals) > 1) == (opponent != "fixed")
    assert any(len(trees) < 5 for trees, _ in seen) == (way in ("racing", "one at a time"))


@pytest.mark.parametrize("common", [False, True])
def test_with_openings_a_pair_of_games_has_one_rival(common):
    settings = {"openings": OPENINGS, "games": 5, "common_games": common, "generations": 0}
    ((trees, games),) = batches(opponent="population", **settings)
    check(trees, games, (1, -1), OPENINGS)
    assert (games.against[:, 0:4:2] == games.against[:, 1:4:2]).all()
    assert (games.against == games.against[0]).all() == common


def test_an_evaluate_of_ones_own_finds_the_same_rivals_for_each_tree():
    toolbox, seen = small_toolbox(start=TEXTS, population=5, opponent="population"), []

    def alone(one):
        check([one], games := toolbox.arena.play([one]))
        seen.append(list(map(str, games.rivals)))
        return (games.opponent_discs.sum(),)

    toolbox.register("evaluate", alone)
    othello_gp.Evolution(toolbox).step()
    assert seen == [list(dict.fromkeys(TEXTS))] * 5


def test_a_champion_of_many_generations_is_one_rival():
    *_, (_, games) = batches(opponent="champions", start=["black"] * 5)
    assert list(map(str, games.rivals)) == ["black"]
    assert not games.against.any()


def test_fixed_players_are_given_with_their_own_random_moves():
    def last_move(board):
        return board.legal_moves()[-1]

    mixture = ["swh", {"name": "swh", "epsilon": 0.5}, "first-move", last_move, "swh", "random"]
    ((_, games),) = batches(opponent=mixture, games=6, generations=0, epsilon=0.1)
    assert [(each.name, each.strategy.epsilon) for each in games.rivals] == [
        *[("swh", 0), ("swh", 0.5), ("first-move", 0), ("last_move", 0), ("random", 1)]
    ]
    assert games.against.tolist() == [[0, 1, 2, 3, 0, 4]] * 5


def test_changing_a_rival_changes_no_run():
    def meddling(trees, arena):
        games = arena.play(trees)
        for rival in games.rivals:
            rival.rewrite(rival.space.language.parse("black"))
        games.against[:] = 0
        return games.opponent_discs

    settings = {"opponent": ["population", "champions"]}
    assert story(small_toolbox(fitness=meddling, **settings)) == story(small_toolbox(**settings))


def test_a_tree_of_the_other_colour_stays_the_same_player():
    other = small_toolbox(color="white")
    foreign = evoplay.declare(from_run=True)(lambda _: [tree(other, each) for each in TEXTS[:3]])
    ((trees, games),) = batches(opponent=[foreign, "population"], generations=0)
    check(trees, games)
    assert len(games.rivals) == 3 + 4


def test_trees_of_other_languages_keep_their_primitives():
    def language_with(sign):
        @evoplay.declare(deterministic=True)
        def discs(own, opponent):
            return sign * own.bit_count()

        return small_toolbox(terminals=discs)

    foreign = [tree(language_with(sign), "discs") for sign in (1, -1)]
    opponent = evoplay.declare(from_run=True)(lambda _: foreign)
    ((trees, games),) = batches(opponent=opponent, generations=0)
    assert np.unique(games.against).tolist() == [0, 1]
    for (row, column), place in np.ndenumerate(games.against):
        ends = replay(written(trees[row]), (["black", "- 10 black"][place], "black"))
        assert games.opponent_discs[row, column] == ends[1]


def test_a_broken_rival_is_refused():
    def broken(history):
        return [Individual(history.population[0][:-1], history.population[0].space)]

    with pytest.raises(evoplay.OperatorError, match="opponent broken gave is not a valid tree"):
        story(small_toolbox(opponent=evoplay.declare(from_run=True)(broken)))


def test_an_opponent_may_ask_for_the_toolbox():
    @evoplay.declare(from_run=True)
    def first_ever(history, toolbox):
        return toolbox.notes.setdefault("first", [toolbox.clone(history.population[1])])

    rivals = [list(map(str, games.rivals)) for _, games in batches(opponent=first_ever)]
    assert rivals == [[TEXTS[1]]] * 3


def test_an_arena_goes_to_a_pools_worker_without_its_toolbox():
    toolbox = small_toolbox()
    toolbox.notes["cannot be pickled"] = lambda: None
    assert pickle.loads(pickle.dumps(toolbox.arena)).games == 2
