"""What all the commands share: their look, and how they end on bad input."""

import io
import sys

import typer

from evoplay.errors import EvoplayError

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
