import pytest

import experiments
from evoplay import progress
from experiments.running import progress as following
from tests.test_experiments.helpers import run


@pytest.fixture
def logged(monkeypatch, capsys):
    """The log's lines without their times. The display is drawn at each change of stage."""
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_STAGE", 0)
    return lambda: [each.partition("] ")[2] for each in capsys.readouterr().err.splitlines()]


def test_a_study_with_looks_has_one_count(logged):
    setups = {"a": {}, "same": {}, "far": {"shift": 100}}
    result = run({"trials": {"least": 10, "most": 30}, "setups": setups}, "out", progress=True)
    count = len(result.trials)
    assert 30 < count < 90
    counts = [line for line in logged() if not line.endswith("...")]
    assert counts == ["Trials: 0 of at most 90", f"Trials: {count} of {count}"]


def test_a_running_trial_tells_how_far_it_is(monkeypatch):
    monkeypatch.setattr(following, "SECONDS_BETWEEN_WRITES", 0)
    seen, write = [], following.GenerationWriter.__call__

    def write_and_read(writer, *arguments):
        write(writer, *arguments)
        seen.append(following._under_way(writer._file.parent))

    monkeypatch.setattr(following.GenerationWriter, "__call__", write_and_read)
    settings = {"population": 10, "generations": 2, "test_games": 2, "validation_games": 2}
    study = {"game": "othello", "defaults": settings}
    experiments.run_study(study, "out", trials=2, jobs=1, report=False)
    assert seen == 2 * [(0, "at generation 0"), (0.5, "at generation 1"), (1, "at generation 2")]
