"""Old and new trials never mix, and nothing that leaves the results alone strands them."""

import argparse
import contextlib
import dataclasses
import gzip
import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evoplay
import experiments
from evoplay import EvoplayError
from experiments.own_code.survey import Survey
from tests.test_experiments import toy
from tests.test_experiments.helpers import run, trial_files, write

MEASURE = {"column": "x", "better": "higher"}


def own(trial="mine.py:run", trials=2, **options):
    study = {"game": None, "trial": trial, "measure": MEASURE, "trials": trials}
    return run(study | options.pop("study", {}), "out", **options)


# What the script has beside `run`, the value that `run` gives, and the cause that is named.
CAUSES = {
    "data": ("", "int(open('size.txt').read())", "the file size.txt"),
    "data at import": ("SIZE = int(open('size.txt').read())", "SIZE", "SIZE"),
    "config": ("import config\ndef helper(c): return c.SIZE", "helper(config)", "SIZE"),
    "late import": ("import importlib", "importlib.import_module('config').SIZE", "config.py"),
    "part by name": (
        "import config\nfrom evoplay.selection import SELECTIONS as S\n"
        "S.register('sized')(lambda: config.SIZE)",
        "S['sized']()",
        "SIZE",
    ),
    "environment": ("import os", "int(os.environ['SIZE'])", "a replay of trial 0 gives another x"),
}


@pytest.mark.parametrize("kind", CAUSES)
def test_any_cause_makes_a_setup_stale_and_rerun_refreshes_it(kind, monkeypatch):
    def set_size(size):
        write(Path("size.txt"), str(size))
        write(Path("config.py"), f"SIZE = {size}")
        monkeypatch.setenv("SIZE", str(size))

    monkeypatch.syspath_prepend(Path.cwd())
    beside, value, cause = CAUSES[kind]
    write(Path("mine.py"), f"{beside}\ndef run(seed): return {{'x': {value}}}")
    set_size(1)
    own()
    before = trial_files("out")
    set_size(50)
    with pytest.raises(EvoplayError, match=rf"'default' \(changed: .*{cause}.*--rerun"):
        own(trials=2 if len(kind) % 2 else 4)  # A finished study notices too.
    assert list(own(trials=3, rerun=True).trials.x) == [50] * 3
    assert set(before) < set(trial_files("out"))


def test_a_database_counts_as_a_file_that_was_read():
    with contextlib.closing(sqlite3.connect("data.db")) as database:
        database.execute("create table sizes (size)")
        write(
            Path("mine.py"),
            "import sqlite3\ndef run(s): return {'x': 1 if sqlite3.connect('data.db') else 0}",
        )
        own()
        database.execute("create table others (size)")
    with pytest.raises(EvoplayError, match=r"the file data\.db"):
        own()


RARE = """
import dataclasses, time
START = time.time()

@dataclasses.dataclass
class Box:
    size: int = 1

def run(seed):
    def inner():
        return Box().size
    return {"x": 7 if seed == -1 else inner(), "clock": time.time() - START}
"""


def test_an_edit_of_a_path_that_the_replay_misses_is_noticed_and_words_are_not():
    write(Path("mine.py"), RARE)
    own()
    documented = RARE + "\ndef another(): ...\n"
    for line in "class Box:\n", "def run(seed):\n", "    def inner():\n":
        indent = " " * (4 + len(line) - len(line.lstrip()))
        documented = documented.replace(line, f'{line}{indent}"""Words."""  # More.\n')
    write(Path("mine.py"), "\n" + documented)
    assert len(own(trials=3).finished) == len(trial_files("out")) == 3
    write(Path("mine.py"), RARE.replace("7 if", "8 if"))
    with pytest.raises(EvoplayError, match=r"your own code or its values: run\(\)"):
        own()


PATHS = """
import os, pathlib
HERE = pathlib.Path(__file__).parent
SPARE = os.path.join(HERE, "spare.txt")

def run(seed):
    return {"x": len(open(SPARE if seed == -1 else HERE / "size.txt").read())}
"""


def test_a_moved_project_goes_on_and_another_path_is_an_edit(monkeypatch):
    old, new = Path.cwd() / "old", Path.cwd() / "new"
    old.mkdir()
    write(old / "mine.py", PATHS)
    write(old / "size.txt", "1")
    with monkeypatch.context() as inside:
        inside.chdir(old)
        own()
    monkeypatch.chdir(old.rename(new))
    assert len(own(trials=3).finished) == len(trial_files("out")) == 3
    write(new / "mine.py", PATHS.replace("spare.txt", "another.txt"))
    with pytest.raises(EvoplayError, match=r"its values: SPARE\)"):
        own()


def test_only_the_command_line_options_that_the_code_uses_count():
    def hashes(**options):
        args = argparse.Namespace(**options)
        return Survey(lambda: args.size).hashes

    assert hashes(size=1, jobs=1) == hashes(size=1, jobs=2) != hashes(size=2, jobs=2)


def store_as_another_python():
    for file in trial_files("out"):
        head, rest = gzip.decompress(file.read_bytes()).split(b"\n", 1)
        origin = (head := json.loads(head))["origin"]
        origin["versions"]["python"] = "3.9.0"
        origin["code"] = dict.fromkeys(origin["code"], "other")
        file.write_bytes(gzip.compress(json.dumps(head).encode() + b"\n" + rest))


def test_trials_of_another_python_go_on_if_the_replay_agrees():
    write(Path("mine.py"), "def run(seed): return {'x': seed}")
    own()
    store_as_another_python()
    result = own(trials=3, report=True)
    assert list(result.trial_versions.python == "3.9.0") == [True, True, False]
    assert "python 3.9.0" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("value", "cause"),
    [("1 if random.random() < 0.6 else 0", "trial 1"), ("1 + random.Random().random()", "seeds")],
)
def test_an_edit_is_noticed_without_hashes_too(value, cause):
    script = "import random\ndef run(seed): return {{'x': {}}}".format
    write(Path("mine.py"), script(value))
    own()
    store_as_another_python()
    write(Path("mine.py"), script(f"5{value}"))
    with pytest.raises(EvoplayError, match=f"changed: .*{cause}"):
        own(trials=3)


def test_another_evoplay_goes_on_if_the_replay_agrees(monkeypatch):
    run({"trials": 2}, "out")
    shutil.copytree("out", "copy")
    monkeypatch.setattr(evoplay, "__version__", "99.0")
    result = run({"trials": 3}, "out")
    assert len(trial_files("out")) == 3
    assert list(result.trial_versions.evoplay.str.startswith("99.0")) == [False, False, True]

    usual = toy.Toy.run_trial

    def other(self, settings, trial):
        result = usual(self, settings, trial)
        return dataclasses.replace(result, row=result.row | {"luck": 0.0})

    monkeypatch.setattr(toy.Toy, "run_trial", other)
    with pytest.raises(EvoplayError, match=r"gives another luck, with evoplay 99\.0.* for "):
        run({"trials": 3}, "copy")
    assert list(run({"trials": 3}, "copy", rerun=True).trials.luck) == [0, 0, 0]


def test_built_in_trials_are_not_replayed_while_the_versions_stay(monkeypatch):
    run({"trials": 2}, "out")
    monkeypatch.delattr(toy.Toy, "run_trial")
    assert len(run({"trials": 2}, "out").finished) == 2


def test_copies_of_one_run_are_refused_though_each_notes_its_seed():
    body = "random.seed(64); return {'x': random.random(), 'seed': seed, 'log': f'{seed}.txt'}"
    write(Path("mine.py"), f"import random\ndef run(seed): {body}")
    with pytest.raises(EvoplayError, match="copies of one run"):
        own()


ODD = """
def run(seed, *, kind):
    for number in range(2):
        odd = {"mixed": [3, "left"], "board": 2**64 - 1 - number, "huge": 10**400}
        odd |= {"varies": {"text": "a", "truth": True, "half": 0.5, "large": 2**53 + 1}[kind]}
        yield {"x": seed % 7, "sometimes": 2**60 + 1 if number else None} | odd
"""


def test_any_column_can_be_read_exactly_and_changed():
    write(Path("mine.py"), ODD)
    result = own(study={"grid": {"kind": ["half", "large", "text", "truth"]}}, report=True)
    assert result.findings()
    for table in result.trials, result.generations[1::2]:
        assert list(table.varies[::2]) == [0.5, 2**53 + 1, "a", True]
        assert (set(table.board), set(table.sometimes)) == ({2**64 - 2}, {2**60 + 1})
        assert (list(table.mixed), set(table.huge)) == ([[3, "left"]] * 8, {10**400})
    result.generations.loc[0, "x"] = -1
    assert result.generations.x[0] == -1
    assert pd.read_parquet("out/tables/generations.parquet").mixed[0] == "[3, 'left']"


def test_a_large_setting_stays_out_of_run_json_and_still_counts():
    def study(data):
        return {"defaults": {"data": data, "rows": data.tolist()}, "grid": {"k": [1, 2]}}

    write(Path("mine.py"), "def run(seed, data, rows, k): return {'x': data[-1, -1] + k}")
    data = np.random.default_rng(0).random((200, 100))
    assert own(study=study(data)).trials.x[0] == data[-1, -1] + 1
    assert Path("out/run.json").stat().st_size < 5_000
    data[100, 50] = 0
    with pytest.raises(EvoplayError, match="changed: data, rows"):
        own(study=study(data))
    assert len(experiments.load_run("out").finished) == 4
