"""What all the commands share: their look, and how they end on bad input."""

import io
import os
import sys
import tempfile
from pathlib import Path

import typer

from evoplay.errors import EvoplayError
from evoplay.files import user_path

BAD_INPUT = 2
WIDTH = 80
NOTICES_ON_STDOUT = "EVOPLAY_NOTICES_ON_STDOUT"
"""An environment variable, by which a notebook's worker processes know where they print."""


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Plain help starts faster, and shows brackets as they are.
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def notify(message: str) -> None:
    """Notices go to standard error, so that results can be piped. A notebook would paint it red."""
    if in_notebook() or NOTICES_ON_STDOUT in os.environ:
        print(message, flush=True)
    else:  # In a terminal, another process may have drawn a bar on this line.
        print(f"{blank_line()}{message}\n", end="", file=sys.stderr, flush=True)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(getattr(ipython, "get_ipython", lambda: None)(), "kernel")


def terminal_width() -> int:
    """Of standard error. It is 0 for a pipe or a file."""
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or WIDTH
    except (AttributeError, OSError, ValueError):
        return 0


def blank_line() -> str:
    """What erases a terminal's current line. Old Windows consoles know no escape codes."""
    return f"\r{' ' * (width - 1)}\r" if (width := terminal_width()) else ""


def new_file(path: Path | None, force: bool, suffix: str = "") -> Path | None:
    """Make sure, before the work, that the result can be written and will replace nothing."""
    if path is None:
        return None
    path = user_path(path)
    if suffix and path.suffix.lower() != suffix:
        raise EvoplayError(f"--out takes a name that ends in {suffix}, unlike {path}")
    if path.exists() and not path.is_file():
        raise EvoplayError(f"--out takes the name of a file, which {path} is not")
    if path.exists() and not force:
        raise EvoplayError(f"{path} exists; choose another --out, or add --force to replace it")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise EvoplayError(f"cannot write in {path.parent}: {error.strerror}") from None
    return path


def run_app(app: typer.Typer, module: str) -> None:
    """Run the command `python -m module`. Bad input gives one message and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # A pipe on Windows would not be.
    try:
        app(prog_name=f"python -m {module}")
    except (EvoplayError, OSError) as error:
        notify(f"Error: {error}")
        sys.exit(BAD_INPUT)
