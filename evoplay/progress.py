"""How far long work has come: a bar in a terminal or a notebook, and lines in a log.

A thread draws it, so the clock goes on while one long step runs.
"""

import contextlib
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TextIO

from evoplay.cli import NOTICES_ON_STDOUT, blank_line, in_notebook, notify, terminal_width

SECONDS_BETWEEN_DRAWINGS = 0.5
SECONDS_BEFORE_A_STAGE = 1.0
"""A log gets the first line of a stage as soon as the work has taken this long."""
SECONDS_BETWEEN_LINES = 15.0

_BAR_WIDTH = 16
_NOTEBOOK_WIDTH = 100


@dataclass
class Stage:
    """One part of the work. Without a `total`, only its name and the time are shown."""

    name: str
    total: float | None = None
    done: float = 0
    in_percent: bool = False
    is_upper_bound: bool = False
    """Whether the work may end before `total`."""
    failed: int = 0
    _step_seconds: float = 0
    _has_begun: bool = False
    _history: deque[tuple[float, float]] = field(default_factory=deque)

    def advance(self, count: int = 1, *, failed: bool = False, seconds: float = 0) -> None:
        """`seconds` is how long this step itself took, if that is known."""
        self.done += count
        self._step_seconds = seconds
        self.failed += failed

    def seconds_left(self, now: float, work: float) -> float | None:
        """At the speed of the latter half of the stage, and never of the compiling before it."""
        history = self._history
        if history and work > history[0][1] and not self._has_begun:
            self._has_begun, (start, first) = True, history[0]
            began = max(start, now - self._step_seconds)
            history[0] = (began, first) if self._step_seconds else (now, work)
        if not history or work > history[-1][1]:
            history.append((now, work))
        halfway = (history[0][0] + now) / 2
        while len(history) > 3 and history[2][0] <= halfway:
            del history[1]  # The first entry is the start.
        is_usable = len(history) > 2 and history[1][0] <= halfway < history[-1][0]
        since, before = (halfway, history[1][1]) if is_usable else history[0]
        gained, left = history[-1][1] - before, (self.total or 0) - history[-1][1]
        return left * (now - since) / gained if gained > 0 and left > 0 else None

    def facts(self, now: float, work: float) -> list[str]:
        if not self.total:
            return []
        count = f"{self.done:,} of {'at most ' * self.is_upper_bound}{self.total:,}"
        facts = [f"{self.done / self.total:.0%}" if self.in_percent else count]
        if self.failed:
            facts.append(f"{self.failed:,} failed")
        if seconds := self.seconds_left(now, work):
            facts.append(f"{'up to' if self.is_upper_bound else 'about'} {_roughly(seconds)} left")
        return facts


class Progress:
    """The one display of a job, from its first stage to its last. Use it in a `with`."""

    def __init__(self, name: str, *, shown: bool = True) -> None:
        self.shown, self.stage = shown, Stage(name)
        self.under_way: Callable[[], tuple[float, str]] = lambda: (0, "")
        """For the steps that have not ended: the sum of their shares, and a few words."""
        self._start, self._ended = time.monotonic(), threading.Event()
        self._cleanup, self._lock = contextlib.ExitStack(), threading.Lock()
        self._display: _Display = _Display()

    def __enter__(self) -> Self:
        if in_notebook() and NOTICES_ON_STDOUT not in os.environ:
            os.environ[NOTICES_ON_STDOUT] = "1"  # For the worker processes.
            self._cleanup.callback(os.environ.pop, NOTICES_ON_STDOUT, None)
        if self.shown:
            self._display = _display_for_here(_Line(self.stage, 0, 0, [], is_last=False))
            self._cleanup.callback(self._display.close)
            thread = threading.Thread(target=self._keep_drawing, daemon=True)
            thread.start()
            self._cleanup.callback(thread.join)
            self._cleanup.callback(self._ended.set)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._cleanup:
            if error is None:
                self.draw(is_last=True)

    def begin(self, name: str, total: float | None = None, **details: Any) -> Stage:
        """End the current stage, and start the next. `details` are further fields of `Stage`."""
        self.draw(is_last=True)
        self.stage = stage = Stage(name, total, **details)
        self.draw()
        return stage

    def draw(self, *, is_last: bool = False) -> None:
        # A closed terminal must not stop the work.
        with self._lock, contextlib.suppress(OSError, ValueError):
            stage, seconds = self.stage, time.monotonic() - self._start
            shares, remark = self.under_way()
            work = stage.done + shares
            facts = [*stage.facts(seconds, work), *filter(None, [remark])]
            self._display.show(_Line(stage, seconds, work, facts, is_last))

    def _keep_drawing(self) -> None:
        while not self._ended.wait(SECONDS_BETWEEN_DRAWINGS):
            self.draw()


@dataclass(frozen=True)
class _Line:
    stage: Stage
    seconds: float
    work: float
    facts: list[str]
    is_last: bool

    def for_a_log(self) -> str:
        facts = f": {', '.join(self.facts)}" if self.facts else " ..."
        return f"[{_clock(self.seconds)}] {self.stage.name}{facts}"

    def with_a_bar(self, width: int) -> str:
        """The last facts are left out if they do not fit."""
        if not self.stage.total:
            return self.for_a_log()[:width]
        full = int(_BAR_WIDTH * min(self.work / self.stage.total, 1))
        line = f"[{_clock(self.seconds)}] {self.stage.name} {'█' * full:░<{_BAR_WIDTH}} "
        line += ", ".join(self.facts)
        while len(line) > width and line.count(", "):
            line = line.rpartition(", ")[0]
        return line[:width]


class _Display:
    """This base class shows nothing."""

    def show(self, line: _Line) -> None: ...

    def close(self) -> None: ...


def _display_for_here(first: _Line) -> _Display:
    if in_notebook():
        return _Notebook(first)
    return _Terminal() if terminal_width() else _Log()


class _Log(_Display):
    """Quick work leaves no line. Long work leaves fewer, down to one a minute."""

    def __init__(self) -> None:
        self._stage: Stage | None = None
        self._seconds = 0.0

    def show(self, line: _Line) -> None:
        is_known = line.stage is self._stage
        if line.is_last:
            is_due = is_known and bool(line.stage.total)
        elif not is_known:
            since = 0 if line.stage.total else self._seconds
            is_due = line.seconds - since >= SECONDS_BEFORE_A_STAGE
        else:
            pause = max(SECONDS_BETWEEN_LINES, min(line.seconds / 10, 60))
            is_due = line.seconds - self._seconds >= pause
        if is_due:
            self._stage, self._seconds = line.stage, line.seconds
            notify(line.for_a_log())


class _Notebook(_Display):
    """One output that is replaced, so a saved notebook does not grow. It ends empty."""

    def __init__(self, first: _Line) -> None:
        self._output = sys.modules["IPython"].display.DisplayHandle()
        self._output.display({"text/plain": first.for_a_log()}, raw=True)

    def show(self, line: _Line) -> None:
        self._output.update({"text/plain": line.with_a_bar(_NOTEBOOK_WIDTH)}, raw=True)

    def close(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)


class _Terminal(_Display):
    """The bar is the last line. It makes way for whatever is printed, and is erased at the end."""

    def __init__(self) -> None:
        self._streams, self._lock = (sys.stdout, sys.stderr), threading.RLock()
        self._screen, self._is_drawn, self._is_mid_line = sys.stderr, False, False
        sys.stdout, sys.stderr = (
            _AboveTheBar(each, self) if each.isatty() else each for each in self._streams
        )

    def show(self, line: _Line) -> None:
        with self._lock:
            if line.seconds >= SECONDS_BETWEEN_DRAWINGS and not self._is_mid_line:
                width = terminal_width() - 1
                print(f"\r{line.with_a_bar(width):<{width}}", end="", file=self._screen, flush=True)
                self._is_drawn = True

    def write_above(self, text: str, stream: TextIO) -> int:
        with self._lock:
            self._erase()
            self._is_mid_line = not text.endswith("\n") if text else self._is_mid_line
            return stream.write(text)

    def close(self) -> None:
        sys.stdout, sys.stderr = self._streams
        self._erase()

    def _erase(self) -> None:
        if self._is_drawn:
            self._is_drawn = False
            with contextlib.suppress(OSError):
                print(blank_line(), end="", file=self._screen, flush=True)


class _AboveTheBar:
    """Stands in for a standard stream while a bar is shown."""

    def __init__(self, stream: TextIO, terminal: _Terminal) -> None:
        self._stream, self._terminal = stream, terminal

    def write(self, text: str) -> int:
        return self._terminal.write_above(text, self._stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _roughly(seconds: float) -> str:
    if seconds < 100:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 100 * 60 else f"{seconds / 3600:,.1f} h"
