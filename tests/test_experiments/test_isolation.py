"""Users' trials are independent, and the same wherever they run."""

import decimal
import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from deap import creator

import experiments
import othello_gp
from evoplay import EvoplayError
from evoplay.progress import Progress
from evoplay.selection import SELECTIONS
from experiments.planning.plan import plan_study
from experiments.running.runner import running
from tests.test_experiments.corpus import COPIES, CORPUS, DESCEND
from tests.test_experiments.dask_cluster import Cluster
from tests.test_experiments.helpers import assert_same_tables, posix_only, slow, trial_files, write

pytestmark = pytest.mark.filterwarnings("ignore:A class named")


@pytest.fixture(autouse=True)
def _leave_no_trace(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(SELECTIONS, "functions", dict(SELECTIONS.functions))
    with np.errstate():
        yield
    for name in {"Score", "Bits"} & vars(creator).keys():
        delattr(creator, name)
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


def as_file(name, source):
    write(Path(f"{name}.py"), source)
    return f"{name}.py:run"


def as_imported(name, source):
    as_file(name, source)
    importlib.invalidate_caches()
    return importlib.import_module(name).run


def as_cell(name, source):
    exec(compile(source, f"<{name}>", "exec"), namespace := {"__name__": "__main__"})
    return namespace["run"]


def study_of(trials=3, **setups):
    measure = {"column": "x", "better": "higher"}
    setups = {name: {"trial": each} for name, each in setups.items()}
    return {"measure": measure, "trials": trials, "setups": setups}


def run(study, out="out", **options):
    return experiments.run_study(
        study, out, **{"jobs": 1, "report": False, "progress": False} | options
    )


def assert_right(result):
    assert list(result.trials.error.dropna()) == []
    for name, rows in result.trials.groupby("setup", observed=True):
        assert CORPUS[name].check(list(rows.x)), name
        for column in set("abcd") & set(rows.dropna(axis=1)):
            assert rows[column].is_unique, (name, column)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    cluster = Cluster(tmp_path_factory.mktemp("elsewhere"))
    cluster.add_workers(1, total=1)
    yield cluster
    cluster.stop()


@posix_only
@pytest.mark.parametrize("form", [slow(as_file), slow(as_imported), as_cell])
def test_the_corpus_gives_the_same_right_tables_with_one_job_two_jobs_and_dask(
    form, cluster, capfd
):
    study = study_of(**{name: form(name, each.source) for name, each in CORPUS.items()})
    one = run(study, "one")
    assert_right(one)
    assert_same_tables(one, run(study, "two", jobs=2))
    assert_same_tables(one, run(study, "far", scheduler=cluster.address))
    assert "follow its seed" not in capfd.readouterr().err


@pytest.mark.parametrize("form", [as_file, slow(as_cell)])
def test_where_there_is_no_safe_fork_the_tables_are_the_same(form, monkeypatch):
    # One script of them all, since each trial now starts a Python.
    names = ["generators_outside", "class_cache", "set_of_strings", "top_of_file"]
    parts = [CORPUS[name].source.replace("def run(", f"def {name}(") for name in names]
    calls = ", ".join(
        f'"{key}": {name}(seed)["x"]' for key, name in zip("xabc", names, strict=True)
    )
    study = study_of(2, all=form("all", "".join(parts) + f"def run(seed): return {{{calls}}}"))
    forked = run(study, "forked")
    monkeypatch.setenv("EVOPLAY_NO_FORK", "1")
    assert_same_tables(forked, run(study, "started"))
    assert list(forked.trials[["x", "a", "b", "c"]].nunique()) == [2, 2, 2, 1]


def test_without_a_fork_a_pool_takes_a_files_functions_and_refuses_a_cells(monkeypatch):
    monkeypatch.setenv("EVOPLAY_NO_FORK", "1")
    source = CORPUS["pool_and_decorators"].source
    trials = run(study_of(1, file=as_file("pooled", source), cell=as_cell("pooled", source))).trials
    assert trials.x[0] == 285
    assert "move it to a file of its own" in trials.error[1]


def test_a_scripts_terminal_can_stand_in_an_expression(monkeypatch):
    monkeypatch.setattr(othello_gp.TERMINALS, "functions", dict(othello_gp.TERMINALS.functions))
    source = """
import othello_gp
othello_gp.TERMINALS.register("seven")(lambda own, opponent: 7)

def run(seed):
    return {"x": othello_gp.load_player("+ seven 10").scores(othello_gp.Board())["d3"]}
"""
    assert list(run(study_of(1, mine=as_cell("mine", source))).trials.x) == [17]


@pytest.mark.parametrize(
    ("form", "name"),
    [(as_file, "python"), (as_imported, "python"), *((as_cell, n) for n in COPIES)],
)
def test_copies_of_one_run_are_refused_and_not_kept(form, name):
    with pytest.raises(EvoplayError, match=r"'mine' are copies of one run.*random\.seed\(64\)"):
        run(study_of(mine=form("mine", COPIES[name])))
    assert not trial_files("out")


@pytest.mark.parametrize("form", [as_file, as_imported])
def test_two_scripts_keep_their_own_classes(form):
    climb, descend = form("climb", CORPUS["climb"].source), form("descend", DESCEND)
    assert set(run(study_of(climb=climb, descend=descend, again=climb)).trials.x) == {20}


def test_a_machine_without_the_files_gets_their_text(tmp_path):
    write(Path("away/precision.py"), "import decimal\ndecimal.getcontext().prec = 3")
    source = "import decimal, precision\ndef run(seed): return {'x': float(decimal.Decimal(1) / 3)}"
    write(Path("away/thirds.py"), source)
    with decimal.localcontext():
        plan = plan_study(study_of(1, mine="away/thirds.py:run"))
    shutil.rmtree("away")
    unseen = Progress("", shown=False)
    with running(plan, tmp_path / "out", 1, None, rerun=False, progress=unseen) as result:
        assert list(result.trials.x) == [0.333]


AT_IMPORT = "import random\nPEAK = random.random()\ndef run(seed): return {'x': PEAK}"


def test_what_a_file_draws_at_its_import_is_always_the_same():
    study = study_of(mine=as_file("hills", AT_IMPORT))
    assert_same_tables(run(study, "first"), run(study, "second"))


def test_unless_the_caller_has_imported_it_or_it_cannot_be_seeded():
    with pytest.raises(EvoplayError, match=r"hills\.py draws random numbers when.* PEAK"):
        run(study_of(mine=as_imported("hills", AT_IMPORT)))
    source = AT_IMPORT.replace("random.random()", "random.Random().random()")
    with pytest.raises(EvoplayError, match=r"PEAK changed while they ran, or is different"):
        run(study_of(mine=as_file("wild", source)), "wild")


def test_what_the_caller_changed_in_a_module_holds_and_the_caller_is_left_alone():
    source = (
        "SIZE, SEEN = 1, []\ndef run(seed):\n    SEEN.append(1)\n    return {'x': SIZE * len(SEEN)}"
    )
    study = study_of(mine=as_imported("mine", source))
    sys.modules["mine"].SIZE = 4
    assert list(run(study).trials.x) == [4, 4, 4]
    assert sys.modules["mine"].SEEN == []


def test_an_unseeded_generator_is_a_fair_sample_and_is_mentioned_once(capsys):
    source = "import numpy\ndef run(seed): return {'x': numpy.random.default_rng().random()}"
    study = study_of(a=as_cell("a", source), b=as_cell("b", source))
    run(study)
    assert len(run(study, trials=4).finished) == 8
    assert capsys.readouterr().err.count("does not follow its seed") == 1


def test_a_compiled_helper_is_not_compiled_for_each_trial():
    source = """
import numba
@numba.njit
def double(x):
    return 2 * x

def run(seed):
    return {"ready": len(double.signatures), "x": double(seed)}
"""
    assert list(run(study_of(mine=as_cell("mine", source))).trials.ready) == [0, 1, 1]


def test_a_compiled_helper_sees_the_global_that_its_own_trial_has_set():
    source = """
import numba
SIZE = 0
@numba.njit
def size():
    return SIZE

def run(seed):
    global SIZE
    SIZE = seed
    return {"x": size()}
"""
    trials = run(study_of(mine=as_file("mine", source))).trials
    assert list(trials.x) == list(trials.seed)


def test_a_trial_prints_as_usual(capfd):
    run(
        study_of(1, mine=as_cell("mine", "def run(seed):\n    print('hello')\n    return {'x': 1}"))
    )
    assert "hello" in capfd.readouterr().out
