import re
import runpy
import shlex
import sys

import pytest
import typer

from evoplay import cli
from mastermind.commands.app import app as mastermind_app
from othello_gp.commands.app import app as othello_app

MODULES = [
    "mastermind",
    "othello_gp",
    "experiments",
    *(f"experiments.{each}" for each in ("report", "merge", "table")),
    *(f"experiments.{each}" for each in ("othello_compare", "mastermind_sweep")),
]
SUBCOMMANDS = [
    f"{module} {name}"
    for module, app in {"mastermind": mastermind_app, "othello_gp": othello_app}.items()
    for name in typer.main.get_command(app).commands
]

pytestmark = pytest.mark.filterwarnings("ignore:.* found in sys.modules")


@pytest.fixture
def run(monkeypatch, capsys):
    """Reads a command line as the real command does, but runs nothing. Returns what it printed."""
    monkeypatch.setattr(cli._Command, "invoke", lambda *_: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def command(line):
        module, *words = shlex.split(line)
        monkeypatch.setattr(sys, "argv", [module, *words])
        with pytest.raises(SystemExit) as end:
            runpy.run_module(module, run_name="__main__")
        output, notices = capsys.readouterr()
        assert not end.value.code, notices
        return output

    return command


@pytest.mark.parametrize("command", MODULES + SUBCOMMANDS)
def test_help_is_plain_and_its_examples_are_valid(run, command):
    text = run(f"{command} --help")
    assert max(map(len, text.splitlines())) <= 80
    assert not re.search(r"\[\[|[{}]|<[a-z]|<=|\bNone\b|\[default:\n|\w\.\.\.\n.*\nExamples", text)
    examples = text.partition("\nExamples:\n")[2].replace("\\\n", "").splitlines()
    assert examples
    for example in examples:
        assert example.startswith(f"  python -m {command}")
        run(example.removeprefix("  python -m "))


def test_help_marks_what_is_optional_and_gives_defaults(run):
    text = " ".join(run("othello_gp play -h").split())
    assert text.startswith("Usage: python -m othello_gp play [OPTIONS] [PLAYER] Play")
    assert "forms. [default: master]" in text
    assert "same result. [default: 0]" in text
    assert "[OPTIONS] DIR...\n" in run("experiments.merge -h")
