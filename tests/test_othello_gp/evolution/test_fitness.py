import random

import numpy as np
import pytest

import othello_gp
from othello_gp.evolution.fitness import referee
from othello_gp.evolution.fitness.fixtures import draw_fixtures
from othello_gp.evolution.fitness.voting import voting_costs
from othello_gp.players import TreePlayer
from tests.test_othello_gp.evolution.helpers import small_toolbox, tree


def costs(toolbox, *texts):
    trees = [tree(toolbox, text) for text in texts]
    toolbox.evaluate_population(trees)
    return [each.cost for each in trees]


@pytest.fixture
def games_really_played(monkeypatch):
    counts, play_games = [], referee.play_games

    def counting(players, black, white, seeds, **options):
        counts.append(len(seeds))
        return play_games(players, black, white, seeds, **options)

    monkeypatch.setattr(referee, "play_games", counting)
    return counts


@pytest.mark.parametrize(
    ("fitness", "expected"),
    [("opponent-discs", 0), ("discs-and-moves", 230), ("wins", 0), ("disc-difference", -270)],
)
def test_the_crossover_reports_game_that_white_wins_27_to_0_in_23_moves(fitness, expected):
    toolbox = small_toolbox(fitness=fitness, color="white", opponent="first-move", games=10)
    assert costs(toolbox, "white") == [expected]


@pytest.mark.parametrize(
    ("fitness", "expected"),
    [("opponent-discs", 175), ("discs-and-moves", 475), ("wins", 5), ("disc-difference", 30)],
)
def test_a_game_lost_29_to_35(fitness, expected):
    toolbox = small_toolbox(fitness=fitness, opponent="first-move", games=5)
    assert costs(toolbox, "* white_near_corners white") == [expected]


def test_with_both_colours_a_tree_plays_each_in_turn():
    # As White, `black` is the `white` that wins 27-0.
    as_black = costs(small_toolbox(opponent="first-move", games=1), "black")[0]
    assert as_black > 0
    assert costs(small_toolbox(opponent="first-move", color="both", games=4), "black") == [
        2 * as_black
    ]


def test_penalties_add_up():
    penalty = [{"name": "size", "weight": 2}, {"name": "preference", "weight": 100}]
    texts = "black_edges", "+ white black", "/ white_corners black_edges"
    plain = costs(small_toolbox(opponent="first-move"), *texts)
    penalised = costs(small_toolbox(opponent="first-move", penalty=penalty), *texts)
    assert np.subtract(penalised, plain).tolist() == [2, 56, 106]


WINS, LOSES = "black_edges", "* white_near_corners white"  # Against first-move.


def test_the_gauntlet_stops_at_the_first_game_not_won():
    stages = [{"opponent": "first-move", "points": 0}, {"opponent": "first-move", "games": 60}]
    toolbox = small_toolbox(fitness={"name": "gauntlet", "stages": stages})
    assert costs(toolbox, WINS, LOSES) == [0, 60]
    assert toolbox.arena.games_played == 61 + 1
    assert list(map(str, toolbox.arena.marked["passed"])) == [WINS]


def test_a_gauntlet_streak_against_the_random_player_is_geometric():
    random.seed(0)
    plain = small_toolbox(games=4000)
    chance = plain.arena.play([tree(plain, "black")]).won.mean()
    toolbox = small_toolbox(fitness={"name": "gauntlet", "stages": [{"games": 60}]})
    streaks = 60 - np.array(costs(toolbox, *["black"] * 3000))
    assert streaks.mean() == pytest.approx(chance / (1 - chance), rel=0.12)
    assert toolbox.arena.games_played == (streaks + 1).sum()


def test_the_reports_gauntlet_gives_60_without_a_win_over_edgar():
    toolbox = small_toolbox(fitness="gauntlet", opponent="first-move")
    random.seed(0)
    trees = toolbox.population(n=300)
    toolbox.evaluate_population(trees)

    def beats(individual, opponent):
        own, other = othello_gp.play_game(TreePlayer(individual, toolbox.language), opponent).discs
        return own > other

    expected = [0 if beats(each, "edgar") and beats(each, "first-move") else 60 for each in trees]
    assert [each.cost for each in trees] == expected
    assert set(expected) == {0, 60}


def test_records_list_who_passed_in_their_own_generation():
    fitness = {"name": "gauntlet", "stages": [{"games": 3}]}
    toolbox = small_toolbox(fitness=fitness, opponent="first-move")
    for record in othello_gp.evolve(toolbox):
        perfect = {str(each) for each in record.population if each.cost == 0}
        assert sorted(map(str, record.passed)) == sorted(perfect) != []


def test_the_voting_formula():
    credits = np.array([32, 0, 20, 40])
    assert voting_costs(np.array(True), credits).tolist() == [1, 5, 2.5, 1]
    assert voting_costs(np.array(False), credits).tolist() == [25, 5, 17.5, 25]


def test_voting_equals_a_naive_count():
    texts = ["black", "white", "white", "black_edges", "- black_corners white", "10"]
    toolbox = small_toolbox(fitness="voting", opponent="edgar", games=5)
    voters, edgar = list(map(othello_gp.load_player, texts)), othello_gp.load_player("edgar")
    board, credits = othello_gp.Board.from_transcript(""), np.zeros(len(texts))
    while board.to_move:
        move = edgar.choose(board)
        if board.to_move == "black":
            votes = [voter.choose(board) for voter in voters]
            move = max(board.legal_moves(), key=votes.count)
            credits += np.array(votes) == move
        board = board.play(move)
    missed = (32 - credits) / 8
    one_game = 1 + missed if board.discs[0] > board.discs[1] else (5 - missed) * 5
    assert costs(toolbox, *texts) == (5 * one_game).tolist()


def test_in_self_play_the_rival_has_its_colours_exchanged():
    toolbox = small_toolbox(opponent="population", start="black_edges", population=1, games=1)
    rival = othello_gp.load_player("white_edges", color="white")
    expected = othello_gp.play_game("black_edges", rival).discs[1]
    assert next(othello_gp.evolve(toolbox)).best_fitness == expected


@pytest.mark.parametrize(("opponent", "last"), [("previous-best", 1), ("champions", 50)])
def test_trees_play_the_best_of_earlier_generations(opponent, last):
    toolbox = small_toolbox(opponent=opponent, games=1, generations=4)
    *earlier, final = othello_gp.evolve(toolbox)
    rivals = [TreePlayer(record.best, toolbox.language) for record in earlier[-last:]]
    for each in final.population:
        player = TreePlayer(each, toolbox.language)
        assert each.cost in {othello_gp.play_game(player, rival).discs[1] for rival in rivals}


def test_a_mixture_shares_out_the_games_by_weight():
    opponent = [{"name": "first-move", "weight": 3}, "edgar"]
    against_edgar = costs(small_toolbox(opponent="edgar", games=1), WINS)[0]
    assert costs(small_toolbox(opponent=opponent, games=8), WINS) == [2 * against_edgar]


def test_a_share_of_less_than_one_game_is_met_on_average():
    random.seed(0)
    rivals = [
        draw_fixtures([n], range(1), 1, 1, [1, 1], [1, 3], "black").rivals for n in range(1000)
    ]
    assert np.mean(rivals) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(
    "settings",
    [
        {"opponent": "randomised-edgar"},
        {"opponent": {"name": "edgar", "opening_moves": 2}},
        {"opponent": {"name": "edgar", "epsilon": 0.1}},
        {"opponent": "edgar", "epsilon": 0.1},
        {"opponent": "edgar", "ties": "random"},
    ],
)
def test_chance_varies_the_games_unless_they_are_common(settings):
    assert len(set(costs(small_toolbox(**settings), *[WINS] * 20))) > 3
    equivalent = WINS, f"* 10 {WINS}", f"+ {WINS} {WINS}"
    assert len(set(costs(small_toolbox(common_games=True, **settings), *equivalent))) == 1


def test_a_saved_player_or_a_function_can_be_the_opponent(tmp_path):
    othello_gp.players.save_player(othello_gp.load_player("10"), tmp_path / "first.json")
    for opponent in (str(tmp_path / "first.json"), lambda board: board.legal_moves()[0]):
        assert costs(small_toolbox(opponent=opponent, games=1), "white") == [30]


def test_equal_trees_never_replay_a_deterministic_game(games_really_played):
    toolbox = small_toolbox(opponent="edgar", games=5)
    costs(toolbox, "black", "white", "black")
    costs(toolbox, "white", "10")
    assert games_really_played == [2, 1]
    assert toolbox.arena.games_played == 25


def test_racing_gives_more_games_to_the_contenders_on_the_same_scale():
    texts = WINS, LOSES, "white", "black_near_corners"
    evaluation = {"name": "racing", "rounds": 2, "keep": 0.5}
    toolbox, played = small_toolbox(opponent="first-move", evaluation=evaluation), []
    play = toolbox.arena.play
    toolbox.arena.play = lambda trees: played.append(list(map(str, trees))) or play(trees)
    assert costs(toolbox, *texts) == costs(small_toolbox(opponent="first-move"), *texts)
    assert played[1:] == [[WINS, "black_near_corners"], [WINS]]
    assert toolbox.arena.games_played == 4 * 2 + 2 * 4 + 8
