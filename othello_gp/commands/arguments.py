"""Turns what was typed into players, games and files."""

import importlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from evoplay.cli import notify
from evoplay.errors import EvoplayError, quoted
from othello_gp.commands.options import LEVELS
from othello_gp.errors import NotationError
from othello_gp.formats.entries import Entry
from othello_gp.formats.files import entries_of, numbered_games, read_entry, text_entries
from othello_gp.gtp.controller import GtpPlayer
from othello_gp.players import PLAYERS, Player, as_player, load_player
from othello_gp.players.searching import SearchPlayer
from othello_gp.rules.board import Game
from othello_gp.rules.notation import FEN

_ENGINE = re.compile(r"\s*gtp:(.*)", re.IGNORECASE | re.DOTALL)
_OWN_FUNCTION = re.compile(r"[\w.]{2,}:\w+")
_FILE_NAME = re.compile(r"[^\n\[]*(?:[/\\](?<!1/(?=2))|\.[a-z]{3,4}$)|~", re.IGNORECASE)


def player(text: str, written_for: str) -> Player:
    """Any form but an engine: see `players`."""
    if _ENGINE.fullmatch(text):
        raise EvoplayError(
            "an outside engine can take part only in match, tournament, play and agreement"
        )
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


def game(text: str, number: int | None) -> Game:
    """A game that was typed, or one of a file's. By default, the first that can be read."""
    # Unlike Path.is_file, this does not fail on a transcript that is too long for a file's name.
    is_file = os.path.isfile(text)  # noqa: PTH113
    if not (is_file or (_FILE_NAME.match(text.partition("#")[0]) and not FEN.match(text))):
        return _nth(text_entries(text), 1 if number is None else number).read()
    if number is None:
        return next(numbered_games(text, notify))[1]
    return read_entry(text, number, _nth(entries_of(text), number))


def _nth(entries: Iterable[Entry], number: int) -> Entry:
    held = 0
    for held, entry in enumerate(entries, 1):
        if held == number:
            return entry
    if not held:
        raise NotationError("there are no moves to read")
    games = "only one game" if held == 1 else f"games 1 to {held:,}"
    raise NotationError(f"there is no game {number}: this holds {games}")


def import_modules(names: Sequence[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name.removesuffix(".py"))
        except Exception as error:  # A user's code can fail in any way.
            cause = f"{type(error).__name__}: {error}"
            raise EvoplayError(f"cannot import {quoted(name)}: {cause}") from None
