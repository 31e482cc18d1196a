"""What all the commands share: their look, and how they end on bad input."""

import io
import sys
import tempfile
from pathlib import Path

import typer

from evoplay.errors import EvoplayError
from evoplay.files import user_path

BAD_INPUT = 2


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Plain help starts faster, and shows brackets as they are.
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def notify(message: str) -> None:
    """Notices go to standard error, so that results can be piped."""
    print(message, file=sys.stderr, flush=True)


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
