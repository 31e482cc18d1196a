"""A user's functions: they reach workers, and an edit to them counts as a change."""

import shutil
import sys
import threading

import pytest

import experiments
from evoplay import EvoplayError
from evoplay.plugins import load_function
from experiments.own_code.survey import fingerprint
from tests.test_experiments.helpers import assert_same_tables, run, write

STUDY = 'game = "toy"\ntrials = 4\n[setups.plain]\n[setups.own]\nstep = "{}"\n'

CELL = '''
import dataclasses, functools, re
from random import random
import numpy as np
from numpy.random import rand

WEIGHTS = np.array([1.0, 2.0])
NAMES = {"a", "b", "c"}

PATTERN = re.compile("x+")

@dataclasses.dataclass
class Scale:
    factor: int = 3
    def __call__(self, x):
        return self.factor * x

@functools.cache
def helper(n):
    return n if n < 2 else helper(n - 1) + 10

def unrelated():
    return 123

def step(trial, offset=5):
    """Words."""
    fixed = Scale()(helper(trial)) + WEIGHTS[1] + len(NAMES) + offset + len(PATTERN.findall("xy"))
    return fixed + random() + rand() + np.random.rand()
'''


def from_a_cell(source):
    """As a notebook defines a function: in `__main__`, without a file."""
    namespace = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), namespace)
    return namespace["step"]


def added(result):
    scores = result.trials.pivot(index="trial", columns="setup", values="score")
    return list((scores.own - scores.plain).round(9))


@pytest.mark.parametrize("path", ["ideas:step", "ideas.py:step"])
def test_a_file_beside_the_study_works_in_workers_with_its_neighbours(tmp_path, path):
    folder = tmp_path / "my study"
    write(folder / "early.py", "def double(x): return 2 * x")
    write(folder / "tools" / "late.py", "BONUS = 100")
    write(
        folder / "ideas.py",
        """
        import early
        def step(trial):
            from tools.late import BONUS
            return early.double(trial) + BONUS
        """,
    )
    study = write(folder / "study.toml", STUDY.format(path))
    assert added(run(study, "out", jobs=2)) == [100, 102, 104, 106]
    assert str(folder) not in sys.path
    assert not list(folder.rglob("__pycache__"))

    for name, old, new in [("early.py", "2 *", "3 *"), ("tools/late.py", "100", "200")]:
        write(folder / name, (folder / name).read_text().replace(old, new))
        with pytest.raises(EvoplayError, match=r"'own' \(changed: your own code.*--rerun"):
            run(study, "out")
        result = run(study, "out", jobs=2, rerun=True)
    assert added(result) == [200, 203, 206, 209]


def test_two_studies_may_each_have_a_module_of_one_name(tmp_path):
    for size in (1, 2):
        write(tmp_path / str(size) / "ideas.py", f"def step(trial): return {size}")
        study = write(tmp_path / str(size) / "study.toml", STUDY.format("ideas:step"))
        assert added(run(study, f"out{size}", jobs=2)) == [size] * 4


def test_a_report_needs_none_of_the_users_code(tmp_path):
    write(tmp_path / "own" / "ideas.py", "def step(trial): return 1")
    run(write(tmp_path / "own" / "study.toml", STUDY.format("ideas:step")), "out")
    shutil.rmtree(tmp_path / "own")
    del sys.modules["ideas"]
    assert "ideas:step" in experiments.write_report(experiments.load_run("out")).read_text("utf-8")


def test_a_notebooks_function_draws_from_the_trials_seed_in_any_worker():
    study = {"trials": 4, "setups": {"plain": {}, "own": {"step": from_a_cell(CELL)}}}
    result = run(study, "two", jobs=2)
    assert len({round(each % 1, 6) for each in added(result)}) == 4
    assert_same_tables(result, run(study, "one"))


def test_a_compiled_function_travels_and_is_watched():
    source = "import numba\n@numba.njit\ndef step(trial):\n    return 2 * trial"
    study = {"trials": 3, "setups": {"plain": {}, "own": {"step": from_a_cell(source)}}}
    assert added(run(study, "out", jobs=2)) == [0, 2, 4]
    assert fingerprint(from_a_cell(source)) == fingerprint(study["setups"]["own"]["step"])
    assert fingerprint(from_a_cell(source)) != fingerprint(from_a_cell(source.replace("2", "3")))


def test_a_function_that_keeps_state_starts_each_trial_afresh():
    step = from_a_cell("seen = []\ndef step(trial):\n    seen.append(1)\n    return len(seen)")
    study = {"trials": 3, "setups": {"plain": {}, "own": {"step": step}}}
    assert added(run(study, "out")) == added(run(study, "out")) == [1, 1, 1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ offset", "- offset"),
        ("offset=5", "offset=6"),
        ("+ 10", "+ 11"),
        ("2.0]", "2.5]"),
        ('"c"', '"d"'),
        ("int = 3", "int = 4"),
        ("x+", "y+"),
        ("factor * x", "factor + x"),
        ("np.random.rand()", "np.random.randn()"),
    ],
)
def test_an_edit_changes_the_fingerprint(old, new):
    assert fingerprint(from_a_cell(CELL.replace(old, new))) != fingerprint(from_a_cell(CELL))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("123", "456"),
        ("Words.", "Other words."),
        ("WEIGHTS =", "# Why.\n\nWEIGHTS ="),
    ],
)
def test_what_cannot_change_a_result_leaves_the_fingerprint(old, new):
    assert fingerprint(from_a_cell(CELL.replace(old, new))) == fingerprint(from_a_cell(CELL)) != ""


def test_closures_differ_by_what_they_hold():
    def adding(size):
        return lambda trial: size

    assert fingerprint(adding(1)) == fingerprint(adding(1)) != fingerprint(adding(2))


def test_the_fingerprint_is_the_same_in_another_process(tmp_path, python):
    write(tmp_path / "ideas.py", CELL)
    script = (
        "from ideas import step; from experiments.own_code.survey import fingerprint;"
        "step(3); print(fingerprint(step))"
    )
    printed = python("-B", "-c", script, env={"PYTHONHASHSEED": "7"}).stdout.strip()
    assert printed == fingerprint(load_function("ideas:step", tmp_path))


def test_what_cannot_travel_is_refused_before_any_trial(tmp_path):
    lock = threading.Lock()
    with pytest.raises(EvoplayError, match=r"setups\.own: your function cannot be sent.*lock"):
        run({"setups": {"own": {"step": lambda trial: lock.locked()}}}, "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("path", "source", "told"),
    [
        ("absent:step", "", r"there is no absent\.py in"),
        ("absent.py:step", "", "there is no file"),
        ("ideas:stpe", "def step(): ...", "did you mean 'step'"),
        ("ideas:SIZE", "SIZE = 1", "unknown function of ideas 'SIZE'"),
        ("ideas:step", "def step(:", r"SyntaxError.*ideas\.py, line 1"),
        ("ideas:step", "\n1 / 0", r"ZeroDivisionError.*ideas\.py, line 2"),
        ("ideas:step", "import absent", "No module named 'absent'"),
        ("ideas:step", "raise SystemExit(3)", "SystemExit"),
        ("ideas:", "", "write it as module:function"),
        ("random:step", "", r"already named 'random'; rename random\.py"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_explained(tmp_path, path, source, told):
    write(tmp_path / "ideas.py", source)
    if path.startswith("random"):
        write(tmp_path / "random.py", "def step(): ...")
    with pytest.raises(EvoplayError, match=told):
        load_function(path, tmp_path)


def test_an_installed_function_is_found_and_is_no_own_code():
    function = load_function("deap.tools:cxTwoPoint")
    assert function.__name__ == "cxTwoPoint"
    assert fingerprint([function]) == ""
