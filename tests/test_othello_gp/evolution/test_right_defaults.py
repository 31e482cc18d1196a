"""With ordinary settings a run does what was asked for, or is refused."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from deap import gp, tools

import othello_gp
from evoplay import ConfigError, EvoplayError, OperatorError, declare
from evoplay.progress import Progress
from othello_gp import Evolution, TreePlayer
from othello_gp.commands import training
from tests.test_othello_gp.evolution.helpers import story

DATA = Path(__file__).parents[1] / "data"


def toolbox_of(**settings):
    return othello_gp.make_toolbox(**{"population": 20, "generations": 3, "games": 2} | settings)


def finished(toolbox, seed=0):
    list(run := Evolution(toolbox, seed))
    return run


def broken(tree):
    raise ZeroDivisionError


def test_a_mutation_that_was_named_or_registered_runs():
    registered, assigned = toolbox_of(), toolbox_of()
    registered.register("mutate", broken)
    assigned.mutate = broken
    for toolbox in toolbox_of(mutation=broken), registered, assigned:
        assert toolbox.setup.mutation_rate == 0.2
        with pytest.raises(ZeroDivisionError):
            story(toolbox)


def test_unless_its_rate_was_set_to_0_or_it_was_only_decorated():
    registered, decorated = toolbox_of(mutation_rate=0), toolbox_of()
    registered.register("mutate", broken)
    decorated.decorate("mutate", gp.staticLimit(len, 50))
    for toolbox in toolbox_of(mutation=broken, mutation_rate=0), registered, decorated:
        assert story(toolbox) == story(toolbox_of())


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("tune_every", {"language": "rich", "tuning": "es", "tune_every": 4}),
        ("penalty", {"penalty": "size", "objectives": ["wins"]}),
        ("fitness", {"fitness": "wins", "objectives": ["opponent-discs"]}),
        ("crossover", {"crossover": "picky", "elite": 20}),
        ("mutation", {"mutation": broken, "language": "rich", "tuning": "es", "population": 1}),
    ],
)
def test_a_part_that_could_never_run_is_refused(key, settings):
    with pytest.raises(ConfigError, match=f"^{key}.* would "):
        toolbox_of(**settings)


def test_an_operator_under_an_alias_that_nothing_calls_is_refused():
    toolbox = toolbox_of()
    toolbox.register("mutation", gp.mutShrink)
    with pytest.raises(EvoplayError, match=r"'mutation' would never be called.*'mutate'"):
        story(toolbox)
    toolbox.register("mutate", lambda tree: toolbox.mutation(tree))
    assert len(story(toolbox)) == 4


def first_legal(board):
    return board.legal_moves()[0]


@pytest.mark.parametrize(
    ("epsilon", "settings"),
    [
        *((0.1, {"opponent": name}) for name in ("edgar", "swh", "previous-best", first_legal)),
        (0.1, {"opponent": ["edgar", "swh"], "color": "both"}),
        (0.1, {"objectives": ["edgar"]}),
        (0.1, {"fitness": {"name": "gauntlet", "stages": [{"opponent": "swh"}]}}),
        *((0, {"opponent": name}) for name in ("random", "randomised-edgar", "population")),
        (0, {"opponent": declare(varies=True)(lambda board: first_legal(board))}),
        (0, {"opponent": ["edgar", "random"]}),
        (0, {"opponent": {"name": "edgar", "epsilon": 0.05}}),
        (0, {"opponent": "edgar", "openings": ["f5d6", "f5f6"]}),
        (0, {"opponent": "edgar", "epsilon": 0}),
        (0, {"fitness": "gauntlet"}),
    ],
)
def test_games_vary_whenever_nothing_else_in_training_is_random(epsilon, settings):
    toolbox = toolbox_of(**settings)
    assert toolbox.setup.epsilon == toolbox.arena.rules.epsilon == epsilon


def test_training_against_edgar_beats_generation_0():
    gains = []
    for seed in range(3):
        run = Evolution(othello_gp.make_toolbox(opponent="edgar", population=200), seed)
        run.step()
        first = run.winner()
        list(run)
        last, before = (
            othello_gp.match(each, "edgar", 1000).score for each in (run.winner(), first)
        )
        gains.append(last - before)
    assert np.mean(gains) > 0.03


@pytest.mark.parametrize(
    "name",
    ["tournament", " Tournament", {"name": "tournament"}, othello_gp.SELECTIONS["tournament"]],
)
def test_naming_the_default_selection_changes_nothing(name):
    assert toolbox_of(selection=name).setup == toolbox_of().setup


def test_a_named_default_takes_other_options_also_inside_a_part():
    assert toolbox_of(selection={"name": "tournament", "SIZE": 2}).setup.selection.options == {
        "size": 2
    }
    usual = toolbox_of(language="rich", tuning="terms").setup
    assert toolbox_of(language="rich", tuning={"name": "terms", "strategy": "es"}).setup == usual


def test_the_winner_is_validated_and_asking_for_it_changes_nothing():
    run = Evolution(toolbox_of(population=60), seed=3)
    with pytest.raises(EvoplayError, match="no winner yet"):
        run.winner()
    records = [record for record in run if run.winner()]
    assert [str(each) for each in records[-1].population] == [
        text for text, _ in story(run.toolbox, 3)[-1][:-1]
    ]
    chosen = othello_gp.choose_winner(run.toolbox, records[-1].population, seed=3)
    assert isinstance(run.winner(), TreePlayer)
    assert str(run.winner().tree) == str(chosen) != str(records[-1].best)


@pytest.mark.parametrize(
    ("select", "fault"), [(tools.selBest, "keeps everybody"), (tools.selRoulette, "the worst")]
)
def test_a_selection_that_does_not_select_is_refused_inside_any_function(select, fault):
    with pytest.raises(ConfigError, match=fault):
        toolbox_of(selection=select)
    with pytest.raises(OperatorError, match=fault):
        story(toolbox_of(selection=lambda trees, k: select(trees, k), population=300))
    meant = declare(any_parents=True)(lambda trees, k: select(trees, k))
    for selection in meant, tools.selRandom:
        assert len(story(toolbox_of(selection=selection, population=300))) == 4


@pytest.mark.parametrize("language", ["classic", "own-only", "cells", "preference", "rich"])
@pytest.mark.parametrize("colors", [("black", "white"), ("white", "both")])
def test_a_tree_from_a_run_of_the_other_colour_stays_the_same_player(language, colors):
    home, away = (toolbox_of(language=language, color=each, generations=0) for each in colors)
    trees, run = finished(home).population, finished(away)
    run.population = trees
    board = othello_gp.Board()
    for _ in range(25):
        for tree, moved in zip(trees, run.population, strict=True):
            scores = TreePlayer(moved, away.language).scores(board)
            assert scores == TreePlayer(tree, home.language).scores(board)
            assert scores == TreePlayer(tree, away.language).scores(board)
        board = board.play(board.legal_moves()[-1])


def test_a_winner_can_move_as_a_player_and_be_chosen_in_another_run():
    home, away = finished(toolbox_of(color="white")), finished(toolbox_of(), seed=0)
    away.population = [home.winner()]
    chosen = othello_gp.choose_winner(away.toolbox, home.population)
    assert str(chosen) == str(away.population[0]) != str(home.winner().tree)


@pytest.mark.parametrize("settings", [{"fitness": "wins"}, {"opponent": "edgar"}])
def test_a_tree_from_another_measure_is_evaluated_afresh(settings):
    stranger = finished(toolbox_of(**settings)).population[0]
    stranger.cost = -1
    run = finished(toolbox_of())
    games, run.population[0] = run.games, stranger
    run.to_json()
    assert run.population[0].cost >= 0
    assert (stranger.cost, run.games) == (-1, games + 2)


@pytest.mark.parametrize(("opponent", "games"), [("random", 0), ("population", 2)])
def test_on_one_toolbox_a_fitness_moves_unless_it_depends_on_the_run(opponent, games):
    toolbox = toolbox_of(opponent=opponent)
    one, other = finished(toolbox, 1), finished(toolbox, 2)
    before, one.population[0] = one.games, other.population[0]
    one.to_json()
    assert one.games == before + games


def test_the_population_can_be_changed_after_saving(tmp_path):
    run = finished(toolbox_of())
    trees, second = run.population, run.population[1]
    run.save(tmp_path / "run.json")
    trees[0] = "black_corners"
    run.winner()
    second[0 : len(second)] = run.toolbox.language.parse("white_edges")
    run.save(tmp_path / "run.json")
    loaded = Evolution.load(tmp_path / "run.json", run.toolbox).population
    assert list(map(str, loaded[:2])) == ["black_corners", "white_edges"]
    assert [each.cost for each in trees] == [each.cost for each in loaded]


def with_select(function, **options):
    toolbox = toolbox_of()
    toolbox.register("select", function, **options)
    return toolbox


def test_a_checkpoint_is_refused_with_other_registered_operators():
    text = finished(with_select(tools.selTournament, tournsize=3)).to_json()
    assert Evolution.from_json(text, with_select(tools.selTournament, tournsize=3)).generation == 3
    others = with_select(tools.selTournament, tournsize=4), with_select(tools.selRandom)
    for toolbox in toolbox_of(), *others:
        with pytest.raises(EvoplayError, match=r"selTournament\(tournsize=3\) as select, not"):
            Evolution.from_json(text, toolbox)
    with pytest.raises(EvoplayError, match="what the settings give as select, not selRandom"):
        Evolution.from_json(finished(toolbox_of()).to_json(), others[1])


EARLIER = {"opponent": "edgar", "selection": "tournament", "mutation": "point", "population": 4}


def test_a_checkpoint_of_version_1_goes_on_with_the_defaults_that_it_began_with():
    with pytest.warns(UserWarning, match="epsilon = 0.0, mutation_rate = 0.0, selection = .*3"):
        run = Evolution.load(DATA / "checkpoint-v1-defaults.json", toolbox_of(**EARLIER))
    released_ending, (*_, last) = run.notes["ending"], run
    assert [[str(tree), tree.cost] for tree in last.population] == released_ending


def test_a_checkpoint_of_version_2_opens():
    toolbox = toolbox_of(population=4)
    toolbox.register("select", tools.selTournament, tournsize=2)
    assert json.loads((DATA / "checkpoint-v2.json").read_text())["version"] == 2
    run = Evolution.load(DATA / "checkpoint-v2.json", toolbox)
    assert [record.generation for record in run] == [2, 3]


def test_ctrl_c_in_evolve_saves_the_validated_winner(tmp_path, monkeypatch):
    def stop_after_generation_3(record, setup):
        if record.generation == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_print_generation", stop_after_generation_3)
    with pytest.raises(KeyboardInterrupt):
        settings, progress = ["population=60", "games=2"], Progress("", shown=False)
        training.evolve_and_save(settings, 3, tmp_path / "w.json", False, progress, None)
    run = finished(toolbox_of(population=60), seed=3)
    fittest = min(run.population, key=lambda tree: tree.cost)
    saved = othello_gp.load_player(tmp_path / "w.json").tree
    assert str(saved) == str(run.winner().tree) != str(fittest)


def test_a_selection_may_be_an_object_that_cannot_be_hashed():
    @dataclass
    class Tournament:
        size: int

        def __call__(self, trees, k):
            return tools.selTournament(trees, k, self.size)

    assert len(story(toolbox_of(selection=Tournament(3)))) == 4


def test_a_checkpoint_tells_lambdas_apart_by_their_numbers():
    two, seven = toolbox_of(), toolbox_of()
    two.register("select", lambda trees, k: tools.selTournament(trees, k, 2))
    seven.register("select", lambda trees, k: tools.selTournament(trees, k, 7))
    saved = finished(two).to_json()
    assert Evolution.from_json(saved, two).generation == 3
    with pytest.raises(EvoplayError, match="another run"):
        Evolution.from_json(saved, seven)
