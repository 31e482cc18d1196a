"""Progress on standard error: a bar in a terminal, and an occasional line anywhere else."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console

from evoplay.cli import notify

_SECONDS_BETWEEN_LINES = 15


@contextlib.contextmanager
def progress_bar(
    done: int, total: int, *, shown: bool, label: str = "Trials"
) -> Iterator[Callable[[bool], None]]:
    """Yields a function to call after each trial, with whether it failed."""
    console = Console(stderr=True, force_jupyter=False)
    live = shown and console.file.isatty()
    bar = progress.Progress(
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", style="red"),
        console=console,
        refresh_per_second=2,
        disable=not live,
    )
    task = bar.add_task("", completed=done, total=total)
    failures, last_line = 0, time.monotonic()

    def advance(failed: bool) -> None:
        nonlocal done, failures, last_line
        done, failures = done + 1, failures + failed
        if live:
            bar.update(task, advance=1, description=f"{failures:,} failed" if failures else "")
        elif shown and (done == total or time.monotonic() - last_line > _SECONDS_BETWEEN_LINES):
            last_line = time.monotonic()
            notify(f"{label}: {done:,}/{total:,}" + (f", {failures:,} failed" if failures else ""))

    with bar if live else contextlib.nullcontext():
        yield advance
