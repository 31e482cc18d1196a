"""A run folder repeats its study when the user's files are gone, and keeps nothing else."""

import gzip
import hashlib
import importlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import experiments
import othello_gp
from evoplay import EvoplayError
from evoplay.selection import SELECTIONS
from experiments.own_code.encoding import Encoder, decode
from experiments.own_code.paths import Layout, name_of, path_of
from experiments.report.repeating import how_to_repeat
from tests.test_experiments.corpus import CORPUS
from tests.test_experiments.helpers import assert_same_tables, run, trial_files, write

SAMPLE = Path(__file__).parent / "samples" / "kept-study-format-1"
MEASURE = 'measure = { column = "x", better = "higher" }\ntrials = 2\n'
SECRET = "hunter2"

pytestmark = pytest.mark.filterwarnings("ignore:A class named")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current folder, inside a home of its own."""
    (folder := tmp_path / "home-of-ada" / "project").mkdir(parents=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))  # Kernels and fonts.
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(folder.parent))
    monkeypatch.setenv("TOKEN", SECRET)
    monkeypatch.setattr(SELECTIONS, "functions", dict(SELECTIONS.functions))
    monkeypatch.chdir(folder)
    with np.errstate():
        yield folder


def sent_away(monkeypatch, project, name="out"):
    """The run folder alone, somewhere else. A `Run` of it needs a copy in the old place."""
    (away := project.parents[1] / "co-author").mkdir()
    shutil.move(project / name, away / name)
    monkeypatch.chdir(away)
    shutil.rmtree(project.parent)
    shutil.copytree(away / name / "trials", project / name / "trials")
    return name


def contents(folder):
    files = (each for each in Path(folder).rglob("*") if each.is_file())
    read = (gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)
    return b"\n".join(read).decode(errors="replace")


def kept_files(folder="out"):
    files = (each for each in Path(folder, "study").rglob("*") if each.is_file())
    return {each.relative_to(Path(folder, "study")).as_posix() for each in files}


def as_script(source):
    """Run it as Python runs a script, but in this process."""
    file = write(Path("script.py"), source).resolve()
    namespace = {"__name__": "__main__", "__file__": str(file)}
    exec(compile(file.read_text(), str(file), "exec"), namespace)
    return namespace


def as_notebook(*cells):
    """As IPython runs cells: in one namespace, with their history. A cell may fail."""
    namespace = {"__name__": "__main__", "_ih": [""]}
    for cell in cells:
        namespace["_ih"].append(cell)
        try:
            exec(compile(cell, "<cell>", "exec"), namespace)
        except (NameError, SyntaxError):
            assert cell is not cells[-1]
    return namespace


def started(trial="trial"):
    return (
        "import experiments\n"
        f"study = dict(trial={trial}, measure=dict(column='x', better='higher'), trials=2)\n"
        "result = experiments.run_study(study, 'out', jobs=1, report=False, progress=False)\n"
    )


def test_the_reports_command_repeats_a_study_in_a_clean_environment(project, monkeypatch):
    write(Path("tools/__init__.py"), "")
    write(Path("tools/noise.py"), "import random\ndef noise(): return random.random()")
    write(Path("late.py"), "STEP = 3")
    write(Path("private.py"), f"PASSWORD = '{SECRET}'")
    write(Path("notes.txt"), SECRET)
    source = """
        import importlib
        from tools.noise import noise

        def upload():
            import private

        def trial(seed, *, size=1):
            return {"x": noise() + size * importlib.import_module("late").STEP}
    """
    write(Path("mine.py"), source)
    write(Path("study.toml"), f'trial = "mine:trial"\n{MEASURE}[grid]\nsize = [1, 2]')
    first = run("study.toml", "out", seed=5, overrides={"title": "Sizes"})
    code = {"mine.py", "late.py", "tools/__init__.py", "tools/noise.py"}
    assert kept_files() == {"study.json", *(f"code/{each}" for each in code)}
    assert SECRET not in contents("out")
    assert "home-of-ada" not in contents("out")

    moved = experiments.load_run(sent_away(monkeypatch, project))
    _, *arguments = shlex.split([*how_to_repeat(moved)][-1].text)
    needed = ("PYTHONPATH", "SYSTEMROOT", "HOME", "USERPROFILE", "XDG_CACHE_HOME")
    clean = {key: os.environ[key] for key in needed if key in os.environ}
    command = [sys.executable, *arguments, "--jobs", "1"]
    ended = subprocess.run(command, env=clean, capture_output=True, text=True, check=True)
    assert "The 4 trials that out also holds gave the same results here." in ended.stderr
    again = experiments.load_run("out-again")
    assert_same_tables(first, again)
    assert (again.title, kept_files("out-again")) == ("Sizes", kept_files())
    assert "./out-again-again" in Path("out-again/report.html").read_text("utf-8")[-600:]


DATA = """
    from pathlib import Path
    HERE = Path(__file__).resolve().parent
    BASE = int((HERE.parent / "data" / "base.txt").read_text())

    def trial(seed, *, file: str):
        return {"x": BASE + int(open("step.txt").read()) + int(open(file).read()) + seed % 7}
"""


def test_data_is_named_with_its_hash_and_never_kept(project, monkeypatch):
    # Long, since a short one can turn up by chance among the digits of a trial's seconds.
    numbers = {"data/base.txt": "7" * 12, "step.txt": "31" * 6, "own.txt": "52" * 6}
    for name, text in numbers.items():
        write(Path(name), text)
    write(Path("code/mine.py"), DATA)
    grid = f"[grid]\nfile = ['{project / 'own.txt'}']"
    study = write(Path("code/study.toml"), f'trial = "mine:trial"\n{MEASURE}{grid}')
    expected = run(study, project.parents[1] / "whole", trials=3)
    run(study, "out")
    assert not any(text in contents("out") for text in [*numbers.values(), "home-of-ada"])
    sent_away(monkeypatch, project)
    write(Path("step.txt"), "1")
    with pytest.raises(EvoplayError, match="keeps no data") as refusal:
        run("out", None)
    for name, text in numbers.items():
        state = "but .*step.txt has changed" if name == "step.txt" else "which is missing"
        refusal.match(
            rf"\n  {name} \(SHA-256 {hashlib.sha256(text.encode()).hexdigest()}\), {state}"
        )
        write(Path(name), text)
    before = trial_files("out")
    assert_same_tables(expected, run("out", None, trials=3))
    assert len(trial_files("out")) == len(before) + 1


def test_a_players_file_is_data_and_its_path_is_in_no_name(project, monkeypatch):
    othello_gp.save_player(othello_gp.load_player("- black white"), file := project / "rival.json")
    tiny = {"population": 4, "generations": 1, "test_games": 2, "progress_games": 0}
    study = {
        "game": "othello",
        "trials": 1,
        "defaults": tiny | {"opponent": file, "test_opponents": [str(file)]},
    }
    first, text = run(study, "out"), file.read_bytes()
    assert "score_vs_rival.json" in first.trials
    assert kept_files() == {"study.json"}
    assert "home-of-ada" not in contents("out")
    sent_away(monkeypatch, project)
    with pytest.raises(EvoplayError, match=r"\n  rival\.json \(SHA-256"):
        run("out", "again")
    Path("rival.json").write_bytes(text)
    assert_same_tables(first, run("out", "again"))
    assert_same_tables(first, run("out", None))


def test_an_error_does_not_show_the_home_folder():
    write(Path("mine.py"), "from pathlib import Path\ndef trial(s): open(Path.home() / 'gone')")
    result = run(write(Path("study.toml"), f'trial = "mine:trial"\n{MEASURE}'), "out")
    assert "No such file or directory: '~" in result.trials.error[0]
    assert "home-of-ada" not in contents("out")


@pytest.mark.parametrize("name", ["generators_outside", "pool_and_decorators", "top_of_file"])
def test_a_script_of_the_corpus_is_kept(name, project, monkeypatch, capsys):
    first = as_script(CORPUS[name].source + "\n" + started("run"))["result"]
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(
        SELECTIONS, "functions", {k: v for k, v in SELECTIONS.items() if "corpus" not in k}
    )
    np.seterr(divide="warn")
    assert_same_tables(first, run(sent_away(monkeypatch, project), "again"))


DEAP = f"""
import functools, os, random, shutil
from deap import algorithms, base, creator, tools
os.environ["TOKEN"] = PASSWORD = "{SECRET}"
shutil.rmtree("old-results", ignore_errors=True)
random.seed(3)
skipped = random.random()
TARGET = [random.randint(0, 1) for _ in range(12)]
creator.create("Hits", base.Fitness, weights=(1.0,))
creator.create("Genome", list, fitness=creator.Hits)
toolbox = base.Toolbox()
for name, operator in [("mate", tools.cxTwoPoint), ("select", tools.selRoulette)]:
    toolbox.register(name, operator)
toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)  # Seldom.
toolbox.register("evaluate", lambda bits: (1 + sum(map(int.__eq__, bits, TARGET)),))
print(toolbox, TARGET)

def climb(seed, *, size):
    assert os.sep and shutil
    result = [creator.Genome(random.choices([0, 1], k=12)) for _ in range(size)]
    algorithms.eaSimple(result, toolbox, 0.5, 0.2, 3, verbose=False)
    return {{"x": sum(each.fitness.values[0] for each in result)}}

def twice(function):
    return lambda seed: {{"x": 2 * function(seed, size=4)["x"]}}

if __name__ == "__main__":
    import experiments
    setups = {{"a": {{"trial": functools.partial(climb, size=6)}}, "b": {{"trial": twice(climb)}}}}
    study = {{"setups": setups, "measure": {{"column": "x", "better": "higher"}}, "trials": 2}}
    result = experiments.run_study(study, "out", jobs=1, report=False, progress=False)
    TARGET = None
"""


def test_of_a_script_only_what_the_study_uses_is_kept(project, monkeypatch):
    first = as_script(DEAP)["result"]
    excerpt = Path("out/study/code/script-excerpt.py").read_text()
    assert "# Seldom." in excerpt
    assert not any(each in excerpt for each in (SECRET, "rmtree", "print", "experiments", "None"))
    sent_away(monkeypatch, project)
    before = trial_files("out")
    assert len(run("out", None, trials=3).finished) == len(trial_files("out")) == len(before) + 2
    assert_same_tables(first, run("out", "again", trials=2))


def test_a_notebook_is_kept_as_its_cells_last_ran(project, monkeypatch):
    first = as_notebook(
        "import random\nfrom evoplay.selection import SELECTIONS",
        "SIZE = no_such_name",
        "def trial(seed): return 'an early attempt'",
        "def broken(:",
        "@SELECTIONS.register('from-a-cell')\ndef pick(individuals, k): return SIZE",
        "def trial(seed): return {'x': SELECTIONS['from-a-cell']([], 1) + random.random()}",
        f"SIZE = 5; PASSWORD = '{SECRET}'",
        "import random\ntrial(1)",
        started(),
    )["result"]
    assert not any(each in contents("out") for each in (SECRET, "early attempt", "no_such_name"))
    SELECTIONS.register("from-a-cell")(newer := lambda individuals, k: 9)
    assert_same_tables(first, run(sent_away(monkeypatch, project), "again"))
    assert SELECTIONS["from-a-cell"] is newer


def test_helpers_blocks_and_loaded_data_leave_nothing_private_behind(project, monkeypatch):
    write(Path("patients.csv"), data := "4711\n" * 60)
    first = as_notebook(
        "import numpy as np, experiments\nfrom deap import base\ntools = base.Toolbox()",
        "def fill(box): box.register('size', len)\nfill(tools)",
        "def abandoned(): ...\ntools.register('step', abandoned)",
        "tools.register('step', int, '5')",
        f"if True:\n    EXTRA = 3\n    TOKEN = '{SECRET}'\n    print('a remark')",
        "DATA = np.loadtxt('patients.csv')",
        "def trial(seed, data): return {'x': tools.size(data) + tools.step() + EXTRA}",
        started().replace("trials=2", "trials=1, defaults=dict(data=DATA)"),
    )["result"]
    assert not any(each in contents("out") for each in (SECRET, "abandoned", "remark", "4711."))
    sent_away(monkeypatch, project)
    write(Path("patients.csv"), data)
    assert list(run("out", "again").trials.x) == list(first.trials.x) == [68]


def test_the_kept_file_runs_even_if_the_caller_has_a_newer_one(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    write(Path("newer.py"), "def trial(seed): return {'x': 1}")
    monkeypatch.setitem(sys.modules, "newer", None)
    del sys.modules["newer"]
    module = as_script(f"import newer\n{started('newer.trial')}")["newer"]
    write(Path("newer.py"), "def trial(seed): return {'x': 200}")
    importlib.reload(module)
    assert list(run("out", "again").trials.x) == [1, 1]
    assert sys.modules["newer"] is module


TRIAL = "def trial(seed): return {'x': len(str(VALUE))}\n"
NOT_KEPT = {
    "the source of 'trial' cannot be found": "exec('def trial(seed): return dict(x=1)')\n",
    "does not give the same VALUE": f"import random\nVALUE = random.Random().random()\n{TRIAL}",
    "they would change log.txt": f"VALUE = open('log.txt', 'a').write('once')\n{TRIAL}",
    "your script spells out your home folder": "VALUE = r'HOME/data'\n" + TRIAL,
}


@pytest.mark.parametrize("why", NOT_KEPT)
def test_what_cannot_be_kept_is_said_at_the_time(why, project, capsys):
    cells = NOT_KEPT[why].replace("HOME", str(project.parent)), started()
    result = as_notebook(*cells)["result"]
    assert len(result.finished) == 2
    assert why in capsys.readouterr().err
    assert why in next(how_to_repeat(result)).text
    assert kept_files() == {"study.json"}
    assert [each.read_text() for each in Path().glob("log.txt")] == ["once"] * ("log" in why)
    with pytest.raises(EvoplayError, match=f"could not keep its study: .*{why}"):
        run("out", "again")


def test_a_function_without_a_name_and_a_large_array_are_not_kept(capsys):
    run({"trials": 1, "defaults": {"step": lambda trial: 0}}, "one")
    assert "the function '<lambda>' has no name" in capsys.readouterr().err
    write(Path("mine.py"), "def trial(seed, data): return {'x': 1}")
    study = {"game": None, "trial": "mine:trial", "measure": {"column": "x", "better": "lower"}}
    run(study | {"trials": 1, "defaults": {"data": np.full(2000, 4711)}}, "two")
    assert "a ndarray in it has no name" in capsys.readouterr().err
    assert "4711" not in contents("two")


def test_loading_and_reporting_run_none_of_the_kept_code_and_an_edit_is_not_lost(capsys):
    write(Path("mine.py"), "def trial(seed): return {'x': 1}")
    study = write(Path("study.toml"), f'trial = "mine:trial"\n{MEASURE}')
    run(study, "out")
    edited = "open('ran', 'w').close()\ndef trial(seed): return {'x': 2}"
    write(Path("out/study/code/mine.py"), edited)
    experiments.write_report(experiments.merge_runs(["out"], "merged", report=False))
    assert not Path("ran").exists()
    run("out", "again")
    assert "of the 2 trials that out also holds, 2 gave another x" in capsys.readouterr().err
    run(study, "out")
    assert Path("out/study/code/mine.py.1.bak").read_text() == edited


def test_other_settings_get_another_folder_and_the_earlier_ones_hold():
    run({"trials": 2}, "runs/old", overrides={"shift": 100})
    other = run("runs/old", None, seed=2)
    assert (other.folder.name, other.seed, other.trials.score.min() > 90) == ("old-seed-2", 2, True)
    assert run("runs/old", None, overrides={"shift": 100}).folder.name == "old"
    assert run("runs/old-seed-2", "again").seed == 2


def test_a_folder_without_a_usable_study_says_so():
    run({"trials": 1}, "out")
    file = Path("out/study/study.json")
    leading_out = json.loads(file.read_text())
    leading_out["parts"][0]["code"] = {"../../../x.py": ""}
    texts = {"damaged": json.dumps(leading_out), "format is 2.*Upgrade": '{"format": 2}'}
    for told, text in texts.items():
        file.write_text(text)
        with pytest.raises(EvoplayError, match=told):
            run("out", None)
    file.unlink()
    with pytest.raises(EvoplayError, match=r"does not keep its study\. Run the original"):
        run("out", None)
    with pytest.raises(EvoplayError, match=r"has no run\.json"):
        run("out/trials", None)


def test_a_kept_study_of_the_first_format_still_repeats():
    shutil.copytree(SAMPLE, "out")
    write(Path("weights.txt"), "3 1 4 1 5")
    assert_same_tables(experiments.load_run("out"), run("out", "again"))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
KEYS = st.sampled_from(["$", "of", "a", 1, (2, 3)])
VALUES = st.recursive(
    SCALARS | st.builds(range, st.integers(0, 9)) | st.frozensets(st.integers()),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=10,
)


@given(VALUES)
def test_values_come_back_from_json_as_they_were(value):
    layout = Layout(Path("/far/away/project").resolve())
    stored = json.dumps(Encoder(layout, {}, is_a_file=False).encode(value))
    assert decode(json.loads(stored), layout, {}) == value


@pytest.mark.parametrize("root", ["project", "project/a/b/c", "..", "../elsewhere", "/"])
@pytest.mark.parametrize("file", ["x", "project/x", "data/deep/x", "../x"])
def test_a_name_leads_to_its_file_and_never_shows_the_home(root, file, project):
    root, file = ((project.parent / each).resolve() for each in (root, file))
    assert path_of(name := name_of(file, root), root) == file
    assert "home-of-ada" not in name
