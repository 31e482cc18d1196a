import functools
from pathlib import Path

import numpy as np
import pytest

from evoplay import EvoplayError
from evoplay.assignments import read_assignments
from experiments.planning.plan import plan_study
from tests.test_experiments import toy
from tests.test_experiments.helpers import write


def setups(text, **overrides):
    file = write(Path("study.toml"), f'game = "toy"\n{text}')
    return {setup.name: setup for setup in plan_study(file, overrides).manifest.setups}


def test_values_are_laid_over_the_defaults():
    found = setups(
        """
        [defaults]
        shift = 1
        step = { name = "jump", size = 2 }
        [setups.same]
        [setups.option]
        step.times = 3
        [setups.other]
        shift = 2
        step = "stay"
        """
    )
    assert [(each.settings["shift"], each.settings["step"]) for each in found.values()] == [
        (1, {"name": "jump", "size": 2, "times": 1}),
        (1, {"name": "jump", "size": 2, "times": 3}),
        (2, {"name": "stay"}),
    ]


def test_grids_multiply_and_reach_options():
    found = setups(
        """
        [grid]
        shift = [0, 0.5]
        [setups.fixed]
        shift = 9
        [setups.jumps]
        step = "jump"
        grid.step.size = [1, 2]
        """
    )
    assert list(found) == [
        "fixed",
        *(f"jumps, shift={shift}, step.size={size}" for shift in (0, 0.5) for size in (1, 2)),
    ]
    last = found["jumps, shift=0.5, step.size=2"].settings
    assert (last["shift"], last["step"]["size"], found["fixed"].settings["shift"]) == (0.5, 2, 9)


def test_a_study_in_python_takes_ranges_arrays_and_functions():
    steps = [toy.stay, functools.partial(toy.jump, size=4)]
    grid = {"board": range(1, 3), "shift": np.array([0.5]), "step": steps}
    names = [each.name for each in plan_study({"game": "toy", "grid": grid}).manifest.setups]
    assert names[::3] == ["board=1, shift=0.5, step=stay", "board=2, shift=0.5, step=jump(size=4)"]


def test_overrides_reach_every_part_of_a_study():
    text = "[setups.a]\nshift = 1\ntrials = 7\n[setups.b]\ngrid = { shift = [1, 2] }"
    assert {name: each.settings["shift"] for name, each in setups(text, shift=5).items()} == {
        "a": 5,
        "b": 5,
    }
    assert [each.trials for each in setups(text).values()] == [7, 20, 20]
    assert [each.trials for each in setups(text, trials=3).values()] == [3, 3, 3]
    changes = {"setups.a.noise": 0, "setups.b.grid.shift": [3], "setups.c": {"board": 2}}
    found = setups(text, **changes, **{"defaults.stream": 4})
    assert list(found) == ["a", "b, shift=3", "c"]
    assert (found["a"].settings["noise"], found["c"].settings["stream"]) == (0, 4)


def test_assignments_are_read_as_a_shell_leaves_them():
    texts = ["Shift = -1.5", "step=jump", "step.size=3", "a=[x, 2]", "b='1'", "c=+ white 10"]
    assert read_assignments(texts, toy.ToySettings) == {
        "shift": -1.5,
        "step": {"name": "jump", "size": 3},
        "a": ["x", 2],
        "b": "1",
        "c": "+ white 10",
    }
    with pytest.raises(EvoplayError, match="--set takes KEY=VALUE"):
        read_assignments(["shift"], toy.ToySettings)


def test_the_game_counts_all_cases():
    found = setups('trials = "all"\n[grid]\nboard = [1, 2]')
    assert [(each.trials, each.exhaustive) for each in found.values()] == [(6, True), (36, True)]


GRID = "\n[grid]\nboard = [1, 2]\nstep = ['stay', 'jump']"


@pytest.mark.parametrize(
    ("text", "baselines"),
    [
        (GRID, [None, 0, 0, 0]),
        ("baseline = 'board=2, step=stay'" + GRID, [2, 2, None, 2]),
        ("group_by = 'board'" + GRID, [None, 0, None, 2]),
        ("group_by = ['board']\nbaseline = { step = 'jump' }" + GRID, [1, None, 3, None]),
        (
            "baseline = ['b', 'd']\n[setups]\na.group = 'x'\nb.group = 'x'\nc = {}\nd = {}",
            [1, None, 3, None],
        ),
        ("[grid]\ncheats = [false, true]\nshift = [0, 1]", [None, 0, None, 2]),
    ],
)
def test_each_group_has_one_baseline(text, baselines):
    found = setups(text)
    names = list(found)
    assert [each.baseline and names.index(each.baseline) for each in found.values()] == baselines


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("trails = 3", "study.toml: unknown key 'trails'; did you mean 'trials'"),
        ("shift = 3", r"shift: belongs under \[defaults\]"),
        ("[defaults]\nseed = 3", "defaults.seed: belongs at the top of the file"),
        ("[defaults]\nshfit = 1\n[setups.a]", "defaults: unknown setting 'shfit'; did .* 'shift'"),
        ("[setups.a]\nstep = 'jmup'", r"setups\.a\.step: unknown step 'jmup'; did you mean 'jump'"),
        ("[setups.a]\nstep = { name = 'jump', sise = 1 }", r"setups\.a\.step: .*mean 'size'"),
        ("[setups.a]\nnoise = -1", r"setups\.a\.noise: should be greater .* 0, not -1"),
        ("[setups.a]\nnoise = [1, 2]", r"setups\.a\.noise: .*put it under `grid`"),
        ("[setups.a]\nnoise = nan", r"setups\.a\.noise: should be a finite number"),
        ("[setups.a]\nnoise = 1\nNOISE = 2", r"setups\.a\.noise: is given twice"),
        ("[setups.a]\ntrials = 0", r"setups\.a\.trials: should be a whole number from 1"),
        ("[setups.a]\ngird = { shift = [1] }", "did you mean 'grid'"),
        ("[setups.rate0.5]\nshift = 1", r'a name with a dot in quotes.*\[setups\."rate0\.5"\]'),
        ("[grid]\nnoise = [1, -1]", r"grid\.noise: .*not -1 \(in the setup 'noise=-1'\)"),
        ("[grid]\nnoise = 1", r"grid\.noise: should be a list of values"),
        ("[grid]\nnoise = []", r"grid\.noise: should be a list of values"),
        ("[grid]\nnoise = [1, 1.0]", "two setups are named 'noise=1'"),
        ("[[setups]]\nshift = 1", r"write each setup as \[setups\.NAME\]"),
        ('[setups."a\\u001b[31m"]', "printable characters"),
        ("baseline = 'fats'\n[setups.fast]", "baseline: unknown setup 'fats'; did you mean 'fast'"),
        ("baseline = ['a', 'b']\n[setups.a]\n[setups.b]", "'a' and 'b' are in one group"),
        ("baseline = { shift = 4 }", "baseline: no setup has the settings"),
        ("baseline = 3", "baseline: should be"),
        ("group_by = 'bord'", "group_by: unknown setting 'bord'; did you mean 'board'"),
        ("[report]\nauthr = 'x'", "report: unknown setting 'authr'; did you mean 'author'"),
        ("format = 2\nnovelty = 1", "format: is 2, and this evoplay reads up to 1"),
        ("trials = true", "trials: should be a whole number"),
        ("trials = 2.5", "trials: should be a whole number"),
        ("seed = true", "seed: should be a number"),
        ("title = \u201cMine\u201d", "line 2.*use straight quotes"),
        ("title = Mine", "line 2.*put text in quotes"),
        ("[defaults]\nshift = 0,5", "line 3.*decimal point"),
        ("[defaults]\ncheats = True", "lower case"),
        ("[setups.my idea]", "name with spaces in quotes"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, told):
    with pytest.raises(EvoplayError, match=told):
        setups(text)


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ({}, "game: is missing"),
        ({"game": "otello"}, "did you mean 'othello'"),
        ("absent.toml", "cannot read the study file absent.toml"),
        ("nothing-like-it", "unknown study"),
        (3, "a study is a file, a run folder, a bundled name or a dict"),
    ],
)
def test_a_study_that_cannot_be_found_is_explained(source, told):
    with pytest.raises(EvoplayError, match=told):
        plan_study(source)


def test_a_wrong_override_is_not_blamed_on_the_file():
    with pytest.raises(EvoplayError, match=r"^--set: unknown setting 'shfit'"):
        setups("", shfit=1)
    with pytest.raises(EvoplayError, match="unknown setup 'b'"):
        setups("[setups.a]", **{"setups.b.shift": 1})


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("trials = 1_000_001", "from 1 to 1,000,000"),
        ("trials = 600_000\n[grid]\nshift = [1, 2]", "1,200,000 trials in all"),
        ("trials = 'all'\n[defaults]\nboard = 20", "all cases are 3,656,158,440,062,976 trials"),
        ("[grid]\n" + "".join(f"k{n} = {list(range(99))}\n" for n in range(9)), "limit is 1,000"),
        ("[defaults]\nshift = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("[defaults]\nshift" + ".a" * 500 + " = 1", "nested more than 20 deep"),
        ("#" * 1_000_001, "too large"),
    ],
    ids=range(7),
)
def test_past_a_limit_a_study_is_refused(text, told):
    with pytest.raises(EvoplayError, match=told):
        setups(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_like_a_clean_one(encoding):
    clean = 'game = "toy"\ngroup_by = "board"\n[setups."café"]\nstep = "jump"\n'
    saved = '\r\nGame = "Toy"\r\nGroup-By = "Board"\r\n\r\n[Setups."café"]\r\nSTEP = "Jump" \r\n'
    Path("clean.toml").write_text(clean, encoding="utf-8")
    Path("saved.toml").write_bytes(saved.encode(encoding))
    assert plan_study("saved.toml").manifest.setups == plan_study("clean.toml").manifest.setups
