"""What a player is.

The simplest is a function from a `History` to its next guess. One that remembers things between
moves is a generator, `history = yield guess`, and may also yield `Generation` and `Work` records.
Either must be able to start from any history. Keyword-only parameters are the player's options.
"""

import functools
from collections.abc import Callable, Generator
from typing import Any

from evoplay.registry import Registry
from mastermind.evolution.toolbox import PlayerToolbox
from mastermind.history import History
from mastermind.records import Generation, Work
from mastermind.rules import Code

PLAYERS = Registry("player")
"""A player takes a `History` and returns the next guess.

To remember things between moves, write it as a generator: `history = yield guess`.
"""

Moves = Generator[Code | Generation | Work, Any, None]

BUILDERS: dict[Callable[..., Any], Callable[..., PlayerToolbox]] = {}
"""The function that makes each evolving player's toolbox. A user's wrapper has no entry here."""


def from_toolbox(build: Callable[..., PlayerToolbox]) -> Callable[..., Moves]:
    """A decorator. Turns `build(rules, *, options)`, whose toolbox has `play`, into a player."""

    @functools.wraps(build)
    def player(history: History, **options: Any) -> Moves:
        moves: Moves = build(history.rules, **options).play(history)
        return moves

    BUILDERS[player] = build
    return player
