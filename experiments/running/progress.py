"""How far the running trials are. Each tells the driver through a small file of its own.

A file reaches the driver from a worker, a host and a fork alike. A cluster's trials tell nothing.
"""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from evoplay.progress import Progress

SECONDS_BETWEEN_WRITES = 1.0


class GenerationWriter:
    """In a trial, as its `on_generation`. A short trial writes nothing."""

    def __init__(self, file: Path | None) -> None:
        self._file, self._last = file, time.monotonic()

    def __call__(self, generation: int, share: float) -> None:
        if self._file and time.monotonic() - self._last >= SECONDS_BETWEEN_WRITES:
            self._last = time.monotonic()
            with contextlib.suppress(OSError):
                self._file.write_text(f"{generation} {share}", encoding="ascii")


@contextlib.contextmanager
def following_trials(progress: Progress) -> Iterator[Path | None]:
    """Yields the folder for those files, if progress is shown."""
    if not progress.shown:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="evoplay-", ignore_cleanup_errors=True) as folder:
        progress.under_way = lambda: _under_way(Path(folder))
        yield Path(folder)


def _under_way(folder: Path) -> tuple[float, str]:
    generations, shares = [], 0.0
    with contextlib.suppress(OSError):  # The folder is gone after the last trial.
        for file in folder.iterdir():
            with contextlib.suppress(OSError, ValueError):  # It is being written, or removed.
                generation, share = file.read_text(encoding="ascii").split()
                generations.append(int(generation))
                shares += float(share)
    if not generations:
        return 0, ""
    first, last = min(generations), max(generations)
    return shares, f"at generation {first:,}" + (f" to {last:,}" if last > first else "")
