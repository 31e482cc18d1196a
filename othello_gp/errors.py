"""Othello's kinds of bad input."""

from collections.abc import Sequence
from typing import Any

from evoplay.errors import EvoplayError


class NotationError(EvoplayError):
    """Text that is not a square, a transcript or a position."""


class IllegalMoveError(EvoplayError):
    """A well-formed move that the rules do not allow here."""


class ExpressionError(EvoplayError):
    """Text that is not a well-typed tree of its language."""


class PlayerFileError(EvoplayError):
    """A file that does not hold a player."""


class EngineError(EvoplayError):
    """An outside engine did not start, or hung, died or broke the rules.

    If that broke a match, `result` and `games` have the games that were finished.
    """

    result: Any = None
    """What `match` or `tournament` would have returned for the finished games, if there are any."""
    games: Sequence[Any] = ()
    """The finished `Game`s of the match or tournament that it broke."""
