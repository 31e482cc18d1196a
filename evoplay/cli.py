"""What all the commands share: their help, their notices, and how they end on bad input."""

import inspect
import io
import os
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from evoplay.errors import EvoplayError
from evoplay.files import user_path

BAD_INPUT = 2
WIDTH = 80
NOTICES_ON_STDOUT = "EVOPLAY_NOTICES_ON_STDOUT"
"""An environment variable, by which a notebook's worker processes know where they print."""

_LONGEST_TERM = 26

Function = TypeVar("Function", bound=Callable[..., Any])


class _Help:
    """Typer's help without its type names, and with the examples last.

    A command's docstring ends with a paragraph "Examples:". An indented paragraph is not wrapped.
    """

    def collect_usage_pieces(self: Any, ctx: Any) -> list[str]:
        names = [
            each.metavar if each.required else f"[{each.metavar}]" for each in _arguments(self)
        ]
        return ["[OPTIONS]", *names, *["COMMAND ..."] * isinstance(self, TyperGroup)]

    def format_help(self: Any, ctx: Any, formatter: Any) -> None:
        about, _, examples = inspect.cleandoc(self.help or "").partition("\n\nExamples:\n")
        lines = [" ".join(["Usage:", ctx.command_path, *self.collect_usage_pieces(ctx)])]
        for paragraph in about.split("\n\n"):
            is_table = paragraph.startswith(" ")
            lines += ["", paragraph if is_table else "\n".join(wrapped(paragraph, "  "))]
        options = [each for each in self.get_params(ctx) if each not in _arguments(self)]
        commands = getattr(self, "commands", {}).items()
        sections = {
            "Arguments": [(each.metavar, _meaning(each)) for each in _arguments(self)],
            "Options": [(each.get_help_record(ctx)[0], _meaning(each)) for each in options],
            "Commands": [(name, each.help.partition("\n")[0]) for name, each in commands],
        }
        for title, rows in sections.items():
            lines += ["", f"{title}:", *two_columns(rows)] if rows else []
        lines += ["", "Examples:", textwrap.indent(textwrap.dedent(examples), "  ")]
        formatter.write("\n".join(lines))


def _arguments(command: Any) -> list[Any]:
    return [each for each in command.params if isinstance(each, TyperArgument)]


def _meaning(parameter: Any) -> str:
    text, default = parameter.help or "", parameter.default
    if parameter.required and not isinstance(parameter, TyperArgument):
        return f"{text} [required]"
    has_default = default not in (None, "") and not isinstance(default, bool)
    return f"{text} [default: {default}]" if has_default and "[default" not in text else text


class _Command(_Help, TyperCommand): ...


class _Group(_Help, TyperGroup): ...


class _App(typer.Typer):
    def command(self, name: str | None = None, **options: Any) -> Callable[[Function], Function]:
        return super().command(name, cls=_Command, **options)


def new_app(description: str | None = None) -> typer.Typer:
    return _App(
        cls=_Group,
        help=description,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Plain help starts faster, and shows brackets as they are.
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def wrapped(text: str, margin: str = "") -> list[str]:
    """Lines that fit a terminal. An option's name and a `[default: x]` stay whole."""
    text = " ".join(text.split()).replace("[default: ", "[default:\0").replace(" = ", "\0=\0")
    lines = textwrap.wrap(text, WIDTH - len(margin), break_on_hyphens=False)
    return [margin + line.replace("\0", " ") for line in lines]


def two_columns(rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Terms with their meanings. Each line of a meaning is wrapped by itself."""
    rows = list(rows)
    width = max((len(term) for term, _ in rows if len(term) <= _LONGEST_TERM), default=4)
    margin = " " * (width + 4)
    for term, meaning in rows:
        lines = [line for each in meaning.splitlines() for line in wrapped(each, margin)]
        if lines and len(term) <= width:
            yield f"  {term:<{width}}  {lines.pop(0).lstrip()}"
        else:
            yield from wrapped(term, "  ")
        yield from lines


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
