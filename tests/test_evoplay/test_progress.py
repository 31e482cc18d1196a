import io
import os
import re
import sys
import threading
import types

import pytest

from evoplay import progress
from evoplay.cli import NOTICES_ON_STDOUT, notify
from evoplay.progress import Progress, Stage


@pytest.fixture
def clock(monkeypatch):
    """Time moves, and the display is drawn, only when the test says so."""
    clock = types.SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_STAGE", 1)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 15)
    monkeypatch.setattr(Progress, "_keep_drawing", lambda _: None)
    return clock


def test_a_log_gets_lines_while_one_long_step_runs(clock, capsys):
    with Progress("Starting") as shown:
        stage = shown.begin("Trials", 2)
        shown.under_way = lambda: (clock.now / 40, f"at generation {clock.now}")
        for clock.now in range(1, 40):
            shown.draw()
        shown.under_way = lambda: (0, "")
        stage.advance()
        stage.advance(failed=True)
        shown.begin("Writing")
        clock.now = 75
        shown.draw()
    log = capsys.readouterr().err
    assert list(map(int, re.findall(r"(\d+) s left", log))) == pytest.approx([64, 49], rel=0.1)
    assert re.sub(r"\d+ s left", "N s left", log).splitlines() == [
        "[0:01] Trials: 0 of 2, at generation 1",
        "[0:16] Trials: 0 of 2, about N s left, at generation 16",
        "[0:31] Trials: 0 of 2, about N s left, at generation 31",
        "[0:39] Trials: 2 of 2, 1 failed",
        "[1:15] Writing ...",
    ]


def test_quick_or_hidden_work_leaves_no_line(clock, capsys):
    with Progress("Starting") as shown:
        shown.begin("Games", 10).advance(10)
    with Progress("Starting", shown=False) as hidden:
        clock.now = 100
        hidden.begin("Games", 10)
    assert capsys.readouterr() == ("", "")


def test_compiling_does_not_count_towards_the_time_left():
    trials, run = Stage("Trials", 101), Stage("Evolving", 100)
    assert (trials.seconds_left(0, 0), run.seconds_left(0, 0)) == (None, None)
    trials.advance(seconds=2)
    assert trials.seconds_left(32, 1) == 200
    assert run.seconds_left(30, 1) is None
    assert run.seconds_left(31, 2) == 98


def test_the_time_left_forgets_a_slow_start_and_stored_work():
    stage = Stage("Trials", 1000, is_upper_bound=True)
    for now in range(101):  # 500 were stored, and then nothing ends for 40 seconds.
        stage.done = 500 + max(now - 40, 0)
        facts = stage.facts(now, stage.done)
    assert facts == ["560 of at most 1,000", "up to 7 min left"]


def test_it_is_drawn_while_the_caller_is_busy(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_DRAWINGS", 0.001)
    drawn = threading.Event()
    with Progress("Waiting") as shown:
        shown.under_way = lambda: (drawn.set() or 0, "")
        drawn.wait()


class Screen(io.StringIO):
    def isatty(self):
        return True

    def fileno(self):
        return 2

    def lines(self):
        lines = []
        for line in self.getvalue().split("\n"):
            lines.append("")
            for part in line.split("\r"):
                lines[-1] = part + lines[-1][len(part) :]
        return [each.rstrip() for each in lines]


def test_a_terminals_bar_fits_makes_way_and_is_erased(clock, monkeypatch):
    screen = Screen()
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((45, 24)))
    with Progress("Starting") as shown:
        shown.begin("Games", 4).advance()
        clock.now = 2
        shown.draw()
        assert screen.lines() == ["[0:02] Games ████░░░░░░░░░░░░ 1 of 4"]
        print("half a", end="")
        shown.draw()
        print(" line")
        shown.draw()
        notify("A notice.")
    assert screen.lines() == ["half a line", "A notice.", ""]
    assert sys.stdout is screen


def test_a_notebook_gets_one_output_and_nothing_on_red(clock, monkeypatch, capsys):
    ipython, sent = pytest.importorskip("IPython.display"), []
    monkeypatch.setattr("IPython.get_ipython", lambda: types.SimpleNamespace(kernel=1))
    for kind in ("display", "update"):
        monkeypatch.setattr(
            ipython.DisplayHandle,
            kind,
            lambda _, data, raw, kind=kind: sent.append((kind, data["text/plain"])),
        )
    with Progress("Starting") as shown:
        shown.begin("Games", 4)
        notify("A notice.")
        assert NOTICES_ON_STDOUT in os.environ
    assert [each for each in sent if each[0] == "display"] == [("display", "[0:00] Starting ...")]
    assert ("update", "[0:00] Games ░░░░░░░░░░░░░░░░ 0 of 4") in sent
    assert sent[-1] == ("update", "")
    assert capsys.readouterr() == ("A notice.\n", "")
    assert NOTICES_ON_STDOUT not in os.environ
