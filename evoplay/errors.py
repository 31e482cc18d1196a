"""Errors for bad input. A command prints one as a single message, without a traceback."""

import difflib
import numbers
from collections.abc import Iterable
from typing import Any

Place = tuple[str | int, ...]

_LONGEST_QUOTE = 60
_MOST_CHOICES_LISTED = 24


class EvoplayError(ValueError):
    """Input that evoplay cannot use. The message names the cause.

    Every error for bad input is one of these, and so also a `ValueError`.
    """


class UnknownNameError(EvoplayError):
    """A name that is none of the valid choices."""


class OperatorError(EvoplayError):
    """A user's own function returned something that the algorithm cannot use."""


class ConfigError(EvoplayError):
    """A wrong key or value in some settings.

    Args:
        problem: What is wrong.
        place: The path of keys that leads to it.
    """

    def __init__(self, problem: str, place: Place = ()) -> None:
        super().__init__(problem, place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        path = ".".join(map(str, self.place))
        return f"{path}: {self.problem}" if path else self.problem

    def inside(self, *keys: str | int) -> "ConfigError":
        """The same problem, as seen from further out."""
        return ConfigError(self.problem, keys + self.place)


def is_whole(value: object) -> bool:
    """An integer of any kind, but not True or False."""
    return type(value) is int or (
        isinstance(value, numbers.Integral) and not isinstance(value, bool)
    )


def checked_whole(what: str, value: Any, least: int, most: int) -> int:
    if not is_whole(value) or not least <= value <= most:
        raise EvoplayError(f"{what} must be from {least:,} to {most:,}, not {quoted(value)}")
    return int(value)


def quoted(value: object) -> str:
    """A user's value as it appears in a message: cut short if it is long."""
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> UnknownNameError:
    """The error for `name`, with the nearest valid choice, or all of them if none is near."""
    names = sorted(choices)
    problem = f"unknown {kind} {quoted(name)}"
    if nearest := difflib.get_close_matches(str(name)[:_LONGEST_QUOTE].lower(), names, n=1):
        return UnknownNameError(f"{problem}; did you mean {nearest[0]!r}?")
    if not names:
        return UnknownNameError(f"{problem}; there are none")
    more = ", ..." if len(names) > _MOST_CHOICES_LISTED else ""
    listed = ", ".join(names[:_MOST_CHOICES_LISTED])
    return UnknownNameError(f"{problem}; choose from {listed}{more}")
