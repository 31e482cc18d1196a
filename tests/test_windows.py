"""Two ways in which Windows differs, acted out with mocks."""

import ctypes
import sys
from pathlib import Path
from unittest import mock

import pytest

from evoplay.files import write_atomically
from experiments.running import dispatch


def held_open_for(attempts, monkeypatch):
    """Windows refuses to replace a file while another program has it open."""
    refusals, replace = iter(range(attempts)), Path.replace

    def refusing(draft, path):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", refusing)


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    held_open_for(2, monkeypatch)
    write_atomically(tmp_path / "trials.csv", "new")
    assert (tmp_path / "trials.csv").read_text() == "new"


def test_a_file_that_stays_open_is_named_and_kept(tmp_path, monkeypatch):
    (path := tmp_path / "trials.csv").write_text("old")
    held_open_for(100, monkeypatch)
    with pytest.raises(PermissionError, match=r"close it.*trials\.csv"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_console_ignores_ctrl_c_only_while_workers_start(monkeypatch):
    monkeypatch.setattr(ctypes, "windll", windll := mock.Mock(), raising=False)
    setting = windll.kernel32.SetConsoleCtrlHandler
    with mock.patch.object(sys, "platform", "win32"), dispatch._ctrl_c_ignored():
        setting.assert_called_once_with(None, True)
    setting.assert_called_with(None, False)
