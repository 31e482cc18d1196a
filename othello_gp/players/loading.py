"""Finds a player by its name, its file or its expression."""

import functools
import hashlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from evoplay.errors import EvoplayError, OperatorError, quoted, unknown_name
from evoplay.files import read_text, user_path
from evoplay.plugins import is_import_path
from evoplay.registry import Part, Registry
from othello_gp.engine.program import Op, Program
from othello_gp.errors import PlayerFileError
from othello_gp.networks.foreign import (
    MAX_CSV_BYTES,
    MAX_LEAGUE_BYTES,
    read_league_player,
    read_square_weights,
)
from othello_gp.networks.network import White
from othello_gp.players.network_player import NetworkPlayer, checked_white
from othello_gp.players.player import FunctionPlayer, Player, TreePlayer
from othello_gp.players.saving import MAX_BYTES, one_line, player_from_json
from othello_gp.rules.squares import Color, checked_color
from othello_gp.trees.language import Language, words_of
from othello_gp.trees.languages import FUNCTIONS, TERMINALS, language_for


class Players(Registry):
    """In settings, a player is also a `Player`, a player file's path, or an expression."""

    def part(self, choice: Any, folder: Path | None = None) -> Part:
        choice = os.fspath(choice) if isinstance(choice, os.PathLike) else choice
        if isinstance(choice, Player):
            return _holding(choice.name, choice)
        choice = _searching(choice) or choice
        if isinstance(choice, str) and (file := _read_file(choice, folder)):
            return _held_file(choice, file, (*TERMINALS.values(), *FUNCTIONS.values()))
        # `module:Class.method` is no import path, but should get the error message for one.
        is_path = isinstance(choice, str) and is_import_path(choice.replace(".", "_"))
        if isinstance(choice, str) and not self.has(choice) and not is_path:
            return _holding(choice, read_expression(choice))
        return super().part(choice, folder)


PLAYERS = Players("player")
"""The fixed players. Your own takes a board and returns a legal move, such as "d3".

Wherever a player is named, a player file or an expression may stand too.
"""

_PATH = re.compile(r"\w\.[a-z]+$")
_FILE = r"(.*\.(?:json|player|csv))(?::\s*(negate|exchange))?"
_FILE_NAME = re.compile(_FILE, re.I | re.S)
_SEARCH = re.compile(rf"(?P<player>[^@]+|{_FILE})@\s*(\d{{1,9}})(?:\s*\+\s*(\d{{1,9}}))?\s*", re.I)
_LIMITS = {"json": MAX_BYTES, "player": MAX_LEAGUE_BYTES, "csv": MAX_CSV_BYTES}


class _File(NamedTuple):
    path: Path
    kind: str
    text: str
    white: str | None


def names_a_file(text: str) -> bool:
    """As `best.json` and `theirs.player:negate` do, and the import path `my.player:choose` not."""
    return bool(_FILE_NAME.fullmatch(text.strip()))


def _read_file(choice: str, folder: Path | None = None) -> _File | None:
    """None unless this names one."""
    if not (found := _FILE_NAME.fullmatch(choice.strip())):
        return None
    path, kind = (folder or Path()) / user_path(found[1]), found[1].rpartition(".")[2].lower()
    return _File(path, kind, read_text(path, "player file", _LIMITS[kind]), found[2])


def _player_in(file: _File) -> Player:
    if file.kind == "json":
        return _playing_white(player_from_json(file.text, file.path), file.white)
    try:
        read = read_league_player if file.kind == "player" else read_square_weights
        network = read(file.text)
    except EvoplayError as error:
        raise PlayerFileError(f"cannot load the player file {file.path}: {error}") from None
    if file.white is None and not network.is_antisymmetric():
        raise PlayerFileError(
            f"{file.path} does not say how its network plays White, and the two ways differ. "
            f"Follow its author: write {file.path.name}:exchange if White sees the board with the "
            f"colours exchanged, or {file.path.name}:negate if White takes the lowest of Black's "
            "values"
        )
    return _playing_white(NetworkPlayer(network, one_line(file.path.stem)), file.white)


@functools.lru_cache(maxsize=4)
def _held_file(name: str, file: _File, _primitives: tuple[object, ...]) -> Part:
    """One load for a file that many setups name, unless it or a user's primitive has changed."""
    return _holding(name, _player_in(file))


def _playing_white(player: Player, white: str | None) -> Player:
    if white is None:
        return player
    if not isinstance(player, NetworkPlayer):
        raise EvoplayError(f"only a network has a choice of how to play White, not {player!r}")
    return NetworkPlayer(player.network, player.name, checked_white(white))


def _searching(choice: Any) -> dict[str, Any] | None:
    """`swh@4` and `swh@4+12`, the names of searching players, as tables."""
    if not (isinstance(choice, str) and (found := _SEARCH.fullmatch(choice))):
        return None
    player, *_, depth, endgame = found.groups(default="0")
    return {"name": "search", "player": player, "depth": int(depth), "endgame": int(endgame)}


def load_player(
    player: Any, color: Color = "black", *, language: Any = None, white: White | None = None
) -> Player:
    """A player by name, from a file, or from an expression, tried in that order.

    A function from a board to a legal move is a player too. Other people's files run in the
    compiled engine, can search, and can be opponents in training:

    - A .player file has numbers between white space, and braces mean nothing. First comes the count
      of tuples. Each tuple then has its length n, its count of images, each image's n squares (0 is
      a1, by rows), and 3ⁿ weights. A square's digit is 0 for white, 1 for empty and 2 for black,
      and the first square is the highest digit. Or the file has only 64 weights of squares. The
      limits are 128 MB, 12 squares a tuple, 10,000 images and 50 million weights.
    - A .csv file has the 64 weights from a1 on, as eight rows, one row or one column, in at most
      100 kB. The score is the own discs' weights less the opponent's. Commas, semicolons, tabs or
      spaces may separate them. A title, coordinates and decimal commas are understood, and a dot is
      always a decimal point.

    Their weights are kept as whole numbers, to about 15 digits of the largest sum. So sums that are
    equal on paper tie exactly.

    Args:
        player: A name in `PLAYERS`, a path or an expression. A path ends in .json (from
            `save_player`), .player (an n-tuple network of the Othello League) or .csv (8 rows of
            8 weights). The suffix `@4` makes the player search that deep, and `@4+12` also play
            the last 12 empty squares perfectly.
        color: The side that an expression was written for.
        language: An expression's language. By default, the first that has all its words.
        white: How a network plays White: it may `"exchange"` the colours, or `"negate"` Black's
            value. A .player file does not say, so it needs this unless both ways agree. Wherever
            a player is given as text, `theirs.player:negate` says the same.

    Returns:
        A player of either colour.

    Example:
        >>> load_player("swh@4").name
        'swh@4'
    """
    color = checked_color(color)
    player = os.fspath(player) if isinstance(player, os.PathLike) else player
    if table := _searching(player):
        inner = load_player(table["player"], color, language=language, white=white)
        return as_player(PLAYERS.part(table | {"player": inner}))
    if not isinstance(player, str) or PLAYERS.has(player):
        loaded = as_player(PLAYERS.part(player))
    elif file := _read_file(player):
        return _player_in(file._replace(white=white or file.white))
    else:
        loaded = read_expression(player, color, language)
    return _playing_white(loaded, white)


def as_player(choice: Any) -> Player:
    """A `Player` as it is, or the player for a `Part` or for anything that `load_player` takes."""
    if isinstance(choice, Player):
        return choice
    if not isinstance(choice, Part):
        return load_player(choice)
    if choice.arity == 1:
        return FunctionPlayer(choice, choice.name)
    if choice.arity or not isinstance(player := choice(), Player):
        raise OperatorError(
            f"the player {choice.name} must take a board and return a move, "
            "or take nothing and return a Player"
        )
    return player


def read_expression(text: str, color: Color = "black", language: Any = None) -> TreePlayer:
    words = words_of(text)
    if language is None:
        language = language_for([text], color)
        if len(words) == 1 and not language.meanings(words[0]):
            if _PATH.search(words[0]):
                raise PlayerFileError(
                    f"a player file's name ends in .json, .player or .csv, unlike {quoted(text)}"
                )
            raise unknown_name(
                "player", text, [*PLAYERS, *filter(str.isidentifier, language.overloads)]
            )
    elif not isinstance(language, Language):
        language = language_for([text], color, language)
    return TreePlayer(language.parse(text), language)


def _holding(name: str, player: Player) -> Part:
    """A part that carries a loaded player to workers. Its digest changes when the player does."""
    programs, *rest = player.strategy
    digest = hashlib.sha256(repr([*map(_identity, programs), *rest[1:]]).encode())
    return Part(name, HeldPlayer(player), {"digest": digest.hexdigest()[:8]})


def _identity(program: Program) -> tuple[object, ...]:
    if program.packed[:1] == bytes([Op.NETWORK]):  # Too long to write out.
        return hashlib.sha256(program.packed).digest(), program.as_white is None
    return program[:2]


class HeldPlayer:
    def __init__(self, player: Player) -> None:
        self.player = player

    def __call__(self, *, digest: str) -> Player:
        return self.player
