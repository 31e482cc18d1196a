"""Timing for a noisy machine: contenders take turns, and ratios are taken within a round."""

import multiprocessing
import re
import statistics
import time
from pathlib import Path

from rich.console import Console
from rich.table import Table


def rates(contenders, rounds=5, clock=time.process_time, warm=True):
    """Work a second, by name and round. A contender is a function that returns its work done."""
    measured = {name: [] for name in contenders}
    for work in contenders.values() if warm else ():
        work()  # Compile and warm the caches.
    for _ in range(rounds):
        for name, work in contenders.items():
            start = clock()
            done = work()
            measured[name].append(done / (clock() - start))
    return measured


def in_fresh_process(function, *arguments):
    """The function's result, and the process's peak memory in MB: NaN anywhere but on Linux."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_with_peak, (function, arguments))


def _with_peak(function, arguments):
    result, status = function(*arguments), Path("/proc/self/status")
    if not status.exists():
        return result, float("nan")
    # Not getrusage, whose peak includes the parent's.
    return result, int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1024


def ratios(ours, theirs):
    return [a / b for a, b in zip(ours, theirs, strict=True)]


def spread(values, style=",.0f"):
    """The median, then the range."""
    return f"{statistics.median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def print_table(title, headings, rows):
    table = Table(*headings, title=title, title_justify="left", box=None)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=120).print(table, "")


def print_rates(title, measured, ours):
    """Each contender's rate, and how many times faster `ours` was."""
    rows = [
        (name, spread(rate), "" if name == ours else spread(ratios(measured[ours], rate), ",.2f"))
        for name, rate in measured.items()
    ]
    print_table(title, ["", "a second: median (range)", f"{ours} is faster by"], rows)
