import gzip
from pathlib import Path

from evoplay.seeding import derive_seed
from experiments import run_study
from experiments.networks.game import PROBLEM
from experiments.networks.report import shape_boards
from experiments.networks.trial import NetworkSettings
from experiments.problem import Checkpoint, Trial
from othello_gp import general_score, load_player

SAMPLES = Path(__file__).parent / "samples"
TINY = {
    "shapes": "a1b1 b2c3 c1d1",
    "population": 2,
    "generations": 2,
    "learning_games": 200,
    "error_games": 200,
    "games": 10,
    "opponent": "swh",
    "final_games": 1001,
    "final_phases": [1, 2],
    "stretches": 2,
    "test_opponents": ["random", "swh"],
    "test_games": 400,
    "progress_games": 400,
}


class Every(Checkpoint):
    def __init__(self, saved=b""):
        self.saved, self.states = saved, []

    def offer(self, state):
        self.states.append(state())


def test_a_trial_goes_on_from_any_step_to_the_same_end():
    settings, whole = NetworkSettings.read(TINY), Every()
    result = PROBLEM.run_trial(settings, Trial(0, 5, checkpoint=whole))
    assert [row["games"] for row in result.generations] == [0, 400, 800, 1300, 1801]
    assert result.row["score"] > result.generations[0]["best_score"] + 0.15
    for done, state in enumerate(whole.states, 1):
        rest = Every(state)
        assert PROBLEM.run_trial(settings, Trial(0, 5, checkpoint=rest)) == result
        assert len(rest.states) == 4 - done


def test_a_checkpoint_of_version_1_goes_on_as_its_trial_would():
    saved = gzip.decompress((SAMPLES / "networks-checkpoint-v1.npz.gz").read_bytes())
    settings, rest = NetworkSettings.read(TINY | {"phases": 1}), Every(saved)
    result = PROBLEM.run_trial(settings, Trial(0, 5, checkpoint=rest))
    assert result == PROBLEM.run_trial(settings, Trial(0, 5))
    assert (len(rest.states), result.row["winner"]) == (3, "a1 b2c3c1a3 c1d1b2")


def test_a_study_leaves_its_winner_and_its_pictures(tmp_path):
    study = {"game": "othello-networks", "trials": 1, "setups": {"tiny": TINY}}
    found = run_study(study, tmp_path, jobs=1)
    network = load_player(tmp_path / "players" / "tiny.json").network
    assert [" ".join(network.shapes)] == list(found.trials["winner"])
    assert len(network.weights) == 2
    assert {"learning", "shapes-tiny"} <= {file.stem for file in (tmp_path / "figures").iterdir()}


def test_a_shape_is_drawn_with_a1_at_the_top_left():
    axes = shape_boards(["a1c1"], ["a1a2"]).axes[0]
    kinds = axes.collections[0].get_array().reshape(8, 8)
    assert (kinds[0, 0], kinds[1, 0], kinds.sum()) == (2, 1, 3)
    assert axes.collections[1].get_offsets().tolist() == [[2.5, 0.5]]
    assert axes.yaxis_inverted()


def test_every_trial_has_a_general_score_and_keeps_its_winner():
    defaults = TINY | {"general_progress_games": 1, "test_games": 10, "progress_games": 2}
    study = {
        "game": "othello-networks",
        "defaults": defaults,
        "grid": {"opponent": ["swh", "edgar"]},
    }
    run = run_study(study, "out", trials=2, jobs=1, report=False, progress=False)
    assert list(run.compare(budget=800)["measure"]) == ["general score at 800 games"]
    last = run.trials.iloc[-1]
    winner, seed = run.player(last["setup"], 1), derive_seed(int(last["seed"]), "test")
    assert general_score(winner, 20, seed) == last["general_score"]
