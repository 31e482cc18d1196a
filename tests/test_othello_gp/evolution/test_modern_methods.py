"""Lexicase, several objectives, several trees and openings, in a run."""

import random
from collections import Counter
from itertools import accumulate

import numpy as np
import pytest
from deap import tools

import othello_gp
from evoplay import ConfigError, EvoplayError
from othello_gp.evolution.fitness.leads import NOT_PLAYED
from othello_gp.evolution.operators.directed import failure_shares
from othello_gp.trees.languages import LANGUAGES
from othello_gp.trees.parts import phase_of, spans_of
from tests.test_othello_gp.evolution.helpers import METHODS, small_toolbox, story, tree

TWO = {"selection": "nsga2", "objectives": ["fitness", "size"]}


def test_lexicase_brings_common_games_whose_costs_add_up_to_the_fitness():
    equal = ["black", "* 10 black"]
    toolbox = small_toolbox(selection="lexicase", start=equal, games=6, penalty="size")
    first, second, *others = next(othello_gp.evolve(toolbox)).population
    assert second.cases - first.cases == pytest.approx([0.2 / 6] * 6)
    assert [each.cases.sum() for each in others] == pytest.approx([each.cost for each in others])


def test_lexicase_takes_a_users_table_and_refuses_a_total():
    def by_game(trees, arena):
        return arena.play(trees).opponent_discs

    def worst(trees, arena):
        return by_game(trees, arena).max(axis=1)

    ours = story(small_toolbox(selection="lexicase"))
    assert story(small_toolbox(selection="lexicase", fitness=by_game)) == ours
    with pytest.raises(EvoplayError, match="gives only a total"):
        story(small_toolbox(selection="lexicase", fitness=worst))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"selection": "lexicase", "fitness": "gauntlet"}, "do not all play the same games"),
        ({"selection": "lexicase", "evaluation": "racing"}, "do not all play the same games"),
        ({"selection": "nsga2"}, "needs two objectives"),
        ({"objectives": ["fitness", "size"]}, "would ignore all the objectives but one"),
        ({**TWO, "breeding": "brood"}, "would ignore the other objectives"),
        ({**TWO, "objectives": ["fitness", "sise"]}, "did you mean 'size'"),
        ({"objectives": {"name": "size", "opponent": "edgar"}}, "plays no games"),
        ({"crossover": "directed"}, "needs `phases` or `adfs`"),
        ({"crossover": "directed", "phases": 2, "fitness": "voting"}, "each player's own games"),
        ({"phases": 2, "mutation": {"name": "mixture", "of": ["add-term"]}}, "of one tree"),
        ({"openings": []}, "no openings"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(settings, message):
    with pytest.raises(ConfigError, match=message):
        small_toolbox(**settings)


def test_an_objective_is_an_opponent_a_measure_or_a_function():
    def height(individual):
        return individual.height

    objectives = ["size", "edgar", {"name": "wins", "opponent": "first-move"}, height]
    toolbox = small_toolbox(selection="nsga2", objectives=objectives, start="- black_edges 10")
    first = next(othello_gp.evolve(toolbox)).population[0]
    against_edgar = 2 * othello_gp.play_game(str(first), "edgar").discs[1]
    assert first.fitness.values == (3, against_edgar, 0, 1)
    assert first.cost == against_edgar


def test_parents_and_children_compete_and_the_front_is_deaps():
    first, *_, last = records = list(othello_gp.evolve(small_toolbox(opponent="edgar", **TWO)))
    assert [each.games for each in records] == [40, 120, 200, 280]  # Parents play again.
    assert len(last.population) == 20
    # The games are always the same, so no point of a front is ever lost to a worse one.
    for old in first.front:
        assert any(
            np.all(np.less_equal(new.fitness.values, old.fitness.values)) for new in last.front
        )
    (theirs,) = tools.sortNondominated(last.population, 20, first_front_only=True)
    assert set(map(str, last.front)) == set(map(str, theirs))


@pytest.mark.parametrize("language", LANGUAGES)
def test_several_trees_work_with_every_method_or_are_refused(language):
    refused = set()
    for key, name in METHODS:
        if key in ("breeding", "crossover", "mutation"):
            choices = {"crossover": "picky", "mutation_rate": 0.5, "generations": 2, key: name}
            try:
                toolbox = small_toolbox(
                    language=language, phases=2, adfs=1, population=6, **choices
                )
            except ConfigError:
                refused.add(name)
                continue
            *_, last = othello_gp.evolve(toolbox)
            for each in last.population:
                assert toolbox.language.parse(str(each)) == each
    assert refused == {"share-terms", "add-term", "copy-term", "drop-term"}


@pytest.mark.parametrize("color", ["black", "white"])
def test_leads_are_those_of_the_game_replayed(color):
    toolbox = small_toolbox(phases=3, crossover="directed", opponent="edgar", color=color, games=1)
    for each in list(othello_gp.evolve(toolbox))[1].population:
        players = [othello_gp.TreePlayer(each, toolbox.language), "edgar"]
        side, expected = 1 if color == "black" else -1, [0] + [NOT_PLAYED] * 3
        moves = othello_gp.play_game(*players[::side]).board.moves
        for board in list(accumulate(moves, othello_gp.Board.play, initial=othello_gp.Board()))[1:]:
            expected[1 + phase_of(sum(board.discs), 3)] = side * (board.discs[0] - board.discs[1])
        assert each.leads.tolist() == [expected]


def test_directed_crossover_prefers_the_tree_that_fails_and_passes_over_the_others():
    toolbox = small_toolbox(phases=4, adfs=1, crossover="directed")
    parent = tree(toolbox, "phases4_adfs1 black black adf0 black black black arg0")
    donor = tree(toolbox, "phases4_adfs1 white white white white arg1")
    parent.leads = np.array(
        [[0, 2, -4, -9, NOT_PLAYED], [0, 3, 1, 2, NOT_PLAYED], [0, 1, 5, -1, NOT_PLAYED]]
    )
    assert failure_shares(parent, spans_of(parent)) == [0, 1 / 3, 2 / 3, 0, 2 / 3]
    random.seed(0)
    changed = Counter()
    for _ in range(1000):
        child, _ = toolbox.mate(parent.clone(), donor.clone())
        pairs = zip(spans_of(child), spans_of(parent), strict=True)
        changed.update(i for i, (new, old) in enumerate(pairs) if child[new] != parent[old])
    assert changed == pytest.approx({1: 200, 2: 400, 4: 400}, abs=45)


def test_each_opening_is_played_with_both_colours(tmp_path):
    openings = ["f5d6c3", "f5f6", "f5f4e3f6"]
    (tmp_path / "book.txt").write_text("\n".join(openings))
    toolbox = small_toolbox(openings=tmp_path / "book.txt", opponent="edgar", games=6)
    player, edgar, expected = *map(othello_gp.load_player, ("black_edges", "edgar")), []
    for opening in openings:
        for black, white in (player, edgar), (edgar, player):
            board = othello_gp.Board.from_transcript(opening)
            while board.to_move:
                board = board.play((black if board.to_move == "black" else white).choose(board))
            expected.append(board.discs[black is not player])
    played = toolbox.arena.play([tree(toolbox, "black_edges")])
    assert sorted(played.own_discs[0]) == sorted(expected)
    assert story(small_toolbox(openings=openings)) == story(
        small_toolbox(openings=tmp_path / "book.txt")
    )


def test_phases_start_alike_within_the_limits_and_then_part():
    first, *_, last = othello_gp.evolve(small_toolbox(phases=5, max_nodes=40, max_depth=4))

    def kinds_of_phase(record):
        return {len({tuple(each[part]) for part in spans_of(each)}) for each in record.population}

    assert kinds_of_phase(first) == {1} != kinds_of_phase(last)
    assert all(len(each) <= 40 and each.height < 4 for each in first.population)
