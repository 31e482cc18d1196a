"""Othello's kinds of bad input."""

from evoplay.errors import EvoplayError


class NotationError(EvoplayError):
    """Text that is not a square, a transcript or a position."""


class IllegalMoveError(EvoplayError):
    """A well-formed move that the rules do not allow here."""


class ExpressionError(EvoplayError):
    """Text that is not a well-typed tree of its language."""


class PlayerFileError(EvoplayError):
    """A file that does not hold a player."""
