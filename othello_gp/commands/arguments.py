"""Turns what was typed into players, games and files."""

import importlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from evoplay.errors import EvoplayError, quoted
from evoplay.files import read_text
from othello_gp.commands.options import LEVELS
from othello_gp.gtp.controller import GtpPlayer
from othello_gp.players import PLAYERS, Player, as_player, load_player
from othello_gp.players.searching import SearchPlayer
from othello_gp.rules.board import Board
from othello_gp.rules.game_file import MAX_BYTES, read_game

_ENGINE = re.compile(r"\s*gtp:(.*)", re.IGNORECASE | re.DOTALL)
_OWN_FUNCTION = re.compile(r"[\w.]{2,}:\w+")
_FILE_NAME = re.compile(r"[/\\]|\.[a-z]{3,4}$", re.IGNORECASE)


def player(text: str, written_for: str) -> Player:
    """Any form but an engine: see `players`."""
    if _ENGINE.fullmatch(text):
        raise EvoplayError("an outside engine can take part only in match, tournament and play")
    if _OWN_FUNCTION.fullmatch(text):
        return as_player(PLAYERS.part(text))
    return load_player(text, written_for)  # type: ignore[arg-type]


@contextmanager
def players(texts: Sequence[str], written_for: str, timeout: float) -> Iterator[list[Player]]:
    """The players, with any engines running until the block ends."""
    with ExitStack() as engines:
        yield [
            engines.enter_context(GtpPlayer(command[1], timeout=timeout))
            if (command := _ENGINE.fullmatch(text))
            else player(text, written_for)
            for text in texts
        ]


def at_level(player: Player, level: int | None) -> Player:
    if level is not None and level not in LEVELS:
        raise EvoplayError(f"the levels run from 1 to {max(LEVELS)}, not {level}")
    if level and isinstance(player, SearchPlayer):
        raise EvoplayError(f"give either --level or a depth as in {player.name}, not both")
    return player if level in (None, 1) else SearchPlayer(player, *LEVELS[level or 1])


def game(text: str, number: int) -> Board:
    """A transcript, or one of the games in a file."""
    # Unlike Path.is_file, this does not fail on a transcript that is too long for a file's name.
    if os.path.isfile(text) or _FILE_NAME.search(text.partition("#")[0]):  # noqa: PTH113
        text = read_text(text, "game file", MAX_BYTES)
    return read_game(text, number)


def import_modules(names: Sequence[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name.removesuffix(".py"))
        except Exception as error:  # A user's code can fail in any way.
            cause = f"{type(error).__name__}: {error}"
            raise EvoplayError(f"cannot import {quoted(name)}: {cause}") from None
