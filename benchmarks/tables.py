"""Tables from other tools: the time of a report, and how often equal methods seem to differ.

python -m benchmarks.tables [TABLES]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import experiments
from benchmarks.calibration import as_rate
from benchmarks.timing import print_table, spread

ERROR = {"column": "error", "better": "lower"}


def published(datasets=128, methods=8, runs=5):
    """Made-up error rates with three decimals, so that some tie. Later methods are better."""
    rng = np.random.RandomState(0)  # Its numbers are the same in every version of numpy.
    errors = (
        rng.uniform(0.2, 0.6, (datasets, 1, 1))
        - 0.004 * np.arange(methods)[:, None]
        + rng.normal(0, 0.02, (datasets, methods, 1))
        + rng.normal(0, 0.01, (datasets, methods, runs))
    )
    names = [f"set{n}" for n in range(datasets)], [f"m{n}" for n in range(methods)], range(runs)
    index = pd.MultiIndex.from_product(names, names=["dataset", "method", "run"])
    return pd.DataFrame({"error": errors.round(3).ravel()}, index).reset_index()


def seconds_with_report(table):
    """Of the whole command, in a new process."""
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(file := Path(scratch, "results.csv"), index=False)
        options = "--setup method --measure error --better lower --group-by dataset --out"
        command = [sys.executable, "-m", "experiments.table", file, *options.split()]
        start = time.perf_counter()
        subprocess.run([*command, Path(scratch, "out")], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def false_claims(tables, **options):
    """How many tables of two sorted samples of one distribution get a verdict."""
    rng, claims = np.random.default_rng(0), 0
    for _ in range(tables):
        errors = np.sort(rng.normal(size=(2, 30))).ravel()
        rows = {"method": ["a"] * 30 + ["b"] * 30, "row": [*range(30)] * 2, "error": errors}
        run = experiments.load_table(pd.DataFrame(rows), setup="method", measure=ERROR, **options)
        claims += run.compare()["verdict"][0] in ("better", "worse")
    return claims


def main(tables=2_000):
    rows = [
        (f"{runs}", spread([seconds_with_report(published(runs=runs)) for _ in range(3)], ".1f"))
        for runs in (1, 5, 30)
    ]
    print_table("128 data sets and 8 methods", ["runs", "seconds, with the report"], rows)
    rows = [
        ("unpaired, the default", as_rate(false_claims(tables), tables)),
        ("wrongly paired by row", as_rate(false_claims(tables, paired_by="row"), tables)),
    ]
    print_table(f"False claims on sorted samples, of {tables:,}", ["rows", "claims"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
