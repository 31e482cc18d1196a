"""Learning from a teacher's positions, and the preset that rests on it."""

from pathlib import Path

import numpy as np
import pytest

import experiments
import othello_gp
from evoplay import ConfigError, EvoplayError
from evoplay.assignments import read_assignments
from othello_gp import (
    Evolution,
    SearchPlayer,
    TreePlayer,
    load_player,
    make_toolbox,
    match,
    play_game,
)
from othello_gp.drawing.words import positions as boards_of
from othello_gp.evolution.settings import RunSettings
from othello_gp.players.teaching import taught_positions
from othello_gp.rules.squares import index_of
from tests.test_othello_gp import naive
from tests.test_othello_gp.evolution.helpers import small_toolbox, story, tree
from tests.test_othello_gp.test_search import minimax

CORNERS = "+ * 10 black_corners - black_edges black_near_corners"
GAMES = str(Path(__file__).parents[1] / "data" / "games" / "two-games.pgn")
TINY = {"preset": "strong", "game_budget": 12_000, "max_nodes": 60}


def one_position(board, teacher):
    """With its moves by the squares' numbers, as `Positions` has them."""
    moves = sorted(board.legal_moves(), key=index_of)
    games = [(board, moves[:1])]
    return moves, taught_positions(games, teacher, 1, np.random.default_rng(0))


def choices(seed, step=7):
    boards = boards_of(play_game("random", "random", seed).board)[:-1]
    return [board for board in boards[::-step] if len(board.legal_moves()) > 1]


def ranks(values):
    return np.unique(values, return_inverse=True)[1].tolist()


def as_naive(board):
    sign = {"black": 1, "white": -1}
    owners = {at: board.owner(naive.name(at)) for at in naive.SQUARES}
    return {at: sign[owner] for at, owner in owners.items() if owner}, sign[board.to_move]


@pytest.mark.parametrize("learner", ["black", "black_corners", CORNERS])
def test_a_regret_is_what_the_naive_players_choice_loses(learner):
    for board in choices(seed=1):
        moves, position = one_position(board, load_player(CORNERS))
        taught, learnt = (
            {naive.name(at): score for at, score in naive.scores(text, 1, *as_naive(board)).items()}
            for text in (CORNERS, learner)
        )
        assert ranks(position.values) == ranks([taught[move] for move in moves])
        chosen = [learnt[move] == max(learnt.values()) for move in moves]
        expected = position.values.max() - position.values[chosen].mean()
        assert position.regrets([load_player(learner).program]) == pytest.approx(expected)


@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("name", ["champion", "edgar"])
def test_a_teachers_search_gives_the_values_of_plain_minimax(name, depth):
    player = load_player(name)
    for board in choices(seed=depth, step=11)[1:]:  # Before any line ends the game.
        moves, position = one_position(board, SearchPlayer(player, depth))
        plain = minimax(player, board, depth, board.to_move)
        assert ranks(position.values) == ranks([plain[move][2] for move in moves])


def test_a_teacher_that_only_chooses_makes_every_other_move_lose_alike():
    def last_move(board):
        return board.legal_moves()[-1]

    for board in choices(seed=2):
        moves, position = one_position(board, load_player(last_move))
        assert position.values.tolist() == [0.1 * (move == last_move(board)) for move in moves]


@pytest.mark.parametrize("color", ["black", "white", "both"])
def test_the_teacher_itself_loses_nothing(color):
    text = CORNERS.replace("black", "white") if color == "white" else CORNERS
    toolbox = small_toolbox(teacher=CORNERS, color=color)
    itself, other = toolbox.arena.imitate([tree(toolbox, text), tree(toolbox, "black")])
    assert itself.max() < 1e-9 < other.mean()


def test_a_file_of_games_teaches_the_moves_that_were_played(tmp_path):
    player = {"name": "randomised", "player": CORNERS, "opening_moves": 2}
    games = [play_game(player, player, seed) for seed in range(60)]
    othello_gp.write_games(games, tmp_path / "games.pgn")
    toolbox = small_toolbox(teacher=tmp_path / "games.pgn")
    itself, other = toolbox.arena.imitate([tree(toolbox, CORNERS), tree(toolbox, "black")])
    assert itself.mean() < other.mean() < 0.1
    assert story(toolbox) == story(small_toolbox(teacher=games))


def test_a_checkpoint_is_refused_once_the_teachers_file_has_changed(tmp_path):
    file = tmp_path / "games.txt"
    file.write_text("f5d6c3d3c4\n")
    run = Evolution(small_toolbox(teacher=str(file)), 0)
    run.step()
    run.save(tmp_path / "run.json")
    Evolution.load(tmp_path / "run.json", small_toolbox(teacher=str(file)))
    file.write_text("f5f6e6f4\n")
    with pytest.raises(EvoplayError, match="teacher"):
        Evolution.load(tmp_path / "run.json", small_toolbox(teacher=str(file)))


def test_each_position_is_a_case_and_games_are_further_ones():
    settings = {"teacher": "swh", "positions": 90, "selection": "lexicase", "penalty": "size"}
    for fitness, cases in ("imitation", 90), ({"name": "imitation", "lost_game": 2}, 92):
        *_, last = othello_gp.evolve(small_toolbox(fitness=fitness, **settings), 0)
        for each in last.population:
            assert len(each.cases) == cases
            assert sum(each.cases) == pytest.approx(each.cost)


@pytest.mark.parametrize(
    ("teacher", "searched"),
    [
        ("swh", 120),
        ("swh@3", 120 * 64),
        (SearchPlayer("swh", 2), 120 * 8),
        ({"name": "swh@3", "depth": 2}, 120 * 8),
    ],
)
def test_sixty_positions_count_as_one_game(teacher, searched):
    first = Evolution(small_toolbox(teacher=teacher, positions=120), 0).step()
    sampled_games = 12
    assert first.games == (20 * 120 + searched) // 60 + sampled_games


def test_trees_learn_from_positions_what_random_search_does_not():
    settings = {"teacher": "champion", "language": "rich", "population": 100, "generations": 12}
    fresh = make_toolbox(**settings, positions=5000).arena
    fresh.seed = 1

    def losses(**more):
        runs = [Evolution(make_toolbox(**settings, **more), seed) for seed in range(5)]
        ends = [[record.best for record in run][::12] for run in runs]
        return np.mean([fresh.imitate(each).mean(axis=1) for each in ends], axis=0)

    (start, learnt), (_, control) = losses(), losses(breeding="random-search", elite=1)
    assert learnt < 0.9 * min(start, control)


@pytest.mark.parametrize(
    "settings",
    [
        {"teacher": "swh@2", "population": 10, "generations": 4, "positions": 50},
        {
            "teacher": {"name": "previous-best", "depth": 2, "endgame": 4},
            "population": 10,
            "generations": 4,
            "positions": 50,
        },
        TINY,
    ],
)
def test_a_run_with_a_teacher_goes_on_exactly_from_a_checkpoint(settings, tmp_path):
    whole, run = story(make_toolbox(**settings)), Evolution(make_toolbox(**settings), 0)
    run.step(), run.step()
    run.save(tmp_path / "run.json")
    rest = Evolution.load(tmp_path / "run.json", make_toolbox(**run.toolbox.setup.model_dump()))
    assert [[(str(t), t.cost) for t in r.population] + [r.games] for r in rest] == whole[2:]
    assert len(whole) > 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fitness": "imitation"}, "needs a `teacher`"),
        ({"teacher": "swh", "fitness": "wins"}, "teacher: would never be asked"),
        ({"teacher": {"name": "swh", "epsilon": 0.1}}, "no random moves"),
        ({"teacher": {"name": "random", "depth": 2}}, "search"),
        ({"teacher": "missing.pgn"}, "missing.pgn"),
        ({"teacher": ["swh", "edgar"]}, "teacher"),
        ({"teacher": {"name": "swh", "weight": 2}}, "no weight"),
        ({"preset": "strong", "tuning": False}, "teacher: would never be asked.*`false`"),
        ({"preset": "strnog"}, "did you mean 'strong'"),
        ({"preset": "strong", "game_budget": -1}, "game_budget"),
    ],
)
def test_settings_that_cannot_teach_are_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        make_toolbox(**settings)


def test_any_setting_of_the_preset_can_be_overridden():
    usual = make_toolbox(preset="strong").setup.model_dump()
    texts = ["preset=Strong", "max-nodes=80", "tuning.strategy.sigma=0.5", "teacher.depth=3"]
    changed = RunSettings.read(read_assignments(texts, RunSettings)).model_dump()
    usual["max_nodes"], usual["teacher"]["depth"] = 80, 3
    usual["tuning"]["strategy"]["sigma"] = 0.5
    assert changed == usual
    plain = make_toolbox(preset="strong", tuning=False, teacher=False, population=9).setup
    assert (plain.tuning, plain.teacher, plain.max_nodes) == (None, None, 300)
    assert make_toolbox(preset="strong", generations=3).setup.game_budget is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"language": "Rich"}, {}),
        ({"language": {"name": "rich"}}, {}),
        ({"game_budget": "50000"}, {"game_budget": 50_000}),
        ({"functions": False}, {"functions": []}),
        ({"teacher": {"file": GAMES}}, {"teacher": GAMES}),
    ],
)
def test_the_preset_does_not_depend_on_how_a_setting_is_written(one, other):
    first, second = (make_toolbox(preset="strong", **each).setup for each in (one, other))
    assert first.model_dump() == second.model_dump()


def test_no_preset_is_the_usual_defaults_and_a_teacher_brings_its_fitness():
    assert make_toolbox(preset=False).setup.model_dump() == make_toolbox().setup.model_dump()
    several = make_toolbox(teacher="swh", objectives=["fitness", "size"], selection="nsga2")
    assert several.setup.fitness.name == "imitation"


def test_a_sum_keeps_to_its_final_nodes_whenever_the_budget_ends():
    toolbox = make_toolbox(**TINY, tuning={"final_nodes": 20, "imitate": 1})
    assert max(len(record.best) for record in othello_gp.evolve(toolbox, 0)) in range(10, 21)


def test_a_small_budget_of_the_preset_already_plays_well():
    run = Evolution(make_toolbox(**TINY | {"game_budget": 40_000}), 0)
    first, *_, last = run
    assert last.games <= 40_000
    assert len(run.winner().tree) <= 60
    assert match(run.winner(), "edgar", 1000, seed=1).score > 0.5
    assert match(TreePlayer(first.best, run.toolbox.language), "edgar", 1000, seed=1).score < 0.2


def test_a_study_compares_teachers_by_the_general_score(tmp_path):
    defaults = {"population": 8, "generations": 1, "positions": 30, "test_games": 10}
    setups = {"swh": {"teacher": "swh"}, "edgar": {"teacher": "edgar"}}
    study = {"game": "othello", "trials": 2, "defaults": defaults, "setups": setups}
    run = experiments.run_study(study, out=tmp_path, jobs=1)
    assert "general score" in run.findings()[0] + run.findings()[1]
