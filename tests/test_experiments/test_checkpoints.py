"""A trial goes on from its checkpoint, and ends as an unbroken one would."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from evoplay import EvoplayError
from experiments.running import worker
from tests.test_experiments.helpers import (
    assert_same_tables,
    posix_only,
    run,
    slow,
    wait_for,
    write,
)

TINY = {"population": 10, "generations": 2, "games": 2, "validation_games": 2, "test_games": 2}
TINY |= {"progress_games": 2, "test_opponents": "random"}

# A metric that notes each generation that is run, and waits in the fourth while `gate` is there.
WATCHED = """
    import time
    from pathlib import Path

    def watched(record):
        if record.games > 16:  # Not the warm-up.
            with open("log", "a") as log:
                print(record.generation, file=log)
        while record.generation == 3 and Path("gate").exists():
            time.sleep(0.02)
"""


def study(**settings):
    write(Path("own.py"), WATCHED)
    return {
        "game": "othello",
        "trials": 1,
        "defaults": TINY | {"metrics": "own:watched"} | settings,
    }


def generations_run():
    """Since the last call."""
    numbers = list(map(int, Path("log").read_text().split()))
    Path("log").write_text("")
    return numbers


def assert_as_fresh(result, source):
    fresh = run(source, "fresh")
    assert_same_tables(result, fresh)
    assert result.details("default", 0) == fresh.details("default", 0)


@pytest.mark.parametrize(
    "method",
    [
        slow({}),
        {"crossover": "picky", "opponent": "champions"},
        slow({"fitness": "voting"}),
        slow({"selection": "nsga2", "objectives": ["fitness", "size"]}),
    ],
    ids=str,
)
def test_more_generations_extend_a_run(method, capsys):
    run(study(**method), "out")
    generations_run()
    longer = run(study(**method, generations=4), "out")
    assert generations_run() == [*range(5), 3, 4]  # First the replay.
    assert "Extending the trials of 'default'" in capsys.readouterr().err
    assert_as_fresh(longer, study(**method, generations=4))


@pytest.mark.slow
def test_a_larger_budget_extends_a_run_and_a_smaller_one_is_a_change():
    run(study(generations=99, game_budget=50), "out")
    assert generations_run() == [0, 1] * 2
    longer = run(study(generations=99, game_budget=90), "out")
    assert generations_run() == [*range(4), 2, 3]
    assert_as_fresh(longer, study(generations=99, game_budget=90))
    with pytest.raises(EvoplayError, match=r"changed: game_budget\)"):
        run(study(generations=99, game_budget=70), "out")
    shorter = run(study(generations=99, game_budget=70), "out", rerun=True)
    assert list(shorter.generations.games) == [20, 40, 60]


def test_a_run_that_plans_by_its_length_is_not_extended():
    run(study(language="rich", tuning="terms"), "out")
    with pytest.raises(EvoplayError, match="cannot be extended, as the tuning terms plans"):
        run(study(language="rich", tuning="terms", generations=3), "out")
    game = {"game": "mastermind", "trials": 1, "defaults": {"pegs": 3, "colors": 3}}
    run(game, "game")
    with pytest.raises(EvoplayError, match=r"cannot be extended, as .* every later guess"):
        run(game, "game", overrides={"generations": 9999})


def test_a_damaged_checkpoint_only_costs_time():
    run(study(), "out")
    (file,) = Path("out").glob("checkpoints/*/*.gz")
    file.write_bytes(file.read_bytes()[:-9])
    assert_as_fresh(run(study(generations=3), "out"), study(generations=3))


def test_code_that_keeps_a_state_starts_again(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    seen = []

    def count(record):
        seen.append(record.generation)
        return len(seen)

    run(study(metrics=count), "out")
    longer = run(study(metrics=count, generations=3), "out")
    assert list(longer.generations["count"]) == [1, 2, 3, 4]


def test_a_part_that_keeps_its_state_in_the_notes_keeps_its_checkpoints():
    def from_the_archive(tree, toolbox):
        archive = toolbox.notes.setdefault("archive", [])
        archive.append(tree)
        return (toolbox.clone(archive[len(archive) // 2]),)

    run(study(mutation=from_the_archive), "out")
    generations_run()
    longer = run(study(mutation=from_the_archive, generations=4), "out")
    assert generations_run() == [*range(5), 3, 4]  # First the replay.
    assert_as_fresh(longer, study(mutation=from_the_archive, generations=4))


@posix_only
def test_a_killed_trial_goes_on_from_its_checkpoint():
    source = study(generations=5)
    script = (
        "import experiments, experiments.running.worker as w; w.SECONDS_BETWEEN_CHECKPOINTS = 0;"
        f"experiments.run_study({source!r}, 'out', jobs=1)"
    )
    Path("gate").touch()
    process = subprocess.Popen([sys.executable, "-c", script])
    try:
        wait_for(lambda: Path("log").exists() and "3" in Path("log").read_text())
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
    Path("gate").unlink()
    generations_run()
    resumed = run(source, "out")
    assert generations_run() == [3, 4, 5, *range(6)]  # Then the replay.
    assert_as_fresh(resumed, source)


def test_the_front_of_each_generation_is_stored():
    result = run(study(selection="nsga2", objectives=["fitness", "size"]), "out")
    details = result.details("default", 0)
    assert details["objectives"] == ["fitness", "size"]
    assert [front[0][0] for front in details["fronts"]] == list(result.generations.best_fitness)
    for front in details["fronts"]:
        sizes = [size for _, size in front]
        assert sizes == sorted(set(sizes), reverse=True)
