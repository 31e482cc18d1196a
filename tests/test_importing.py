"""Importing any of our modules changes nothing in DEAP, in numba's settings or in the process."""

import gc
import importlib
import os
import pkgutil
import random
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

PACKAGES = ["evoplay", "mastermind", "othello_gp", "experiments"]


def our_modules():
    for package in PACKAGES:
        found = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
        yield from (each.name for each in found if not each.name.endswith("__main__"))


def process_state():
    import matplotlib
    import numba
    import numpy as np

    state = {
        "environment": dict(os.environ),
        "warnings": (list(warnings.filters), warnings.showwarning),
        "signals": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "sys": (list(sys.path), list(sys.meta_path), sys.getrecursionlimit(), sys.excepthook),
        "threads": threading.active_count(),
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "numpy": (np.geterr(), np.get_printoptions()),
        "numba": {key: value for key, value in vars(numba.config).items() if key.isupper()},
        "matplotlib": dict(dict.items(matplotlib.rcParams)),
    }
    for name in ("algorithms", "base", "cma", "creator", "gp", "tools"):
        for key, value in vars(importlib.import_module(f"deap.{name}")).items():
            state[f"deap.{name}.{key}"] = (
                dict(vars(value)) if isinstance(value, type) else id(value)
            )
    return state


def changes(libraries):
    for name in libraries:  # What other libraries do when they are imported is not ours.
        importlib.import_module(name)
    before = process_state()
    for name in our_modules():
        importlib.import_module(name)
    return [key for key, value in process_state().items() if before.get(key) != value]


def libraries():
    for name in our_modules():
        importlib.import_module(name)
    return [
        name
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in [*PACKAGES, "tests"]
        and getattr(getattr(module, "__spec__", None), "name", None) == name
    ]


def in_a_new_process(expression, given=""):
    code = f"import sys; from tests.test_importing import *; print(*{expression})"
    options = {"cwd": Path(__file__).parents[1], "input": given, "text": True}
    return subprocess.check_output([sys.executable, "-c", code], **options)


def test_importing_changes_nothing_outside_our_packages():
    imported = in_a_new_process("libraries()")
    assert in_a_new_process("changes(sys.stdin.read().split())", imported).split() == []


def test_a_run_leaves_deaps_parser_alone():
    run = "len(list(o.evolve(o.make_toolbox(population=4, generations=1, mutation_rate=1))))"
    parser = "importlib.import_module('deap.gp').PrimitiveTree.from_string.__func__.__code__"
    found = in_a_new_process(f"[(o := __import__('othello_gp')) and {run}, {parser}.co_filename]")
    assert found.split()[0] == "2"
    assert Path(found.split()[1]).parent.name == "deap"
