"""Finds a player by its name, its file or its expression."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from evoplay.errors import OperatorError, quoted, unknown_name
from evoplay.files import read_text
from evoplay.registry import Part, Registry
from othello_gp.errors import PlayerFileError
from othello_gp.players.player import FunctionPlayer, Player, TreePlayer
from othello_gp.players.saving import player_from_json
from othello_gp.rules.squares import Color, checked_color
from othello_gp.trees.language import Language
from othello_gp.trees.languages import FUNCTIONS, LANGUAGES, TERMINALS, make_language
from othello_gp.trees.notation import meanings, words_of


class Players(Registry):
    """In settings, a player is also a `Player`, a path ending in .json, or an expression."""

    def part(self, choice: Any, folder: Path | None = None) -> Part:
        choice = os.fspath(choice) if isinstance(choice, os.PathLike) else choice
        if isinstance(choice, Player):
            return _holding(choice.name, choice)
        choice = _searching(choice) or choice
        if isinstance(choice, str) and _is_file_name(choice):
            path = (folder or Path()) / Path(choice.strip()).expanduser()
            return _holding(choice, player_from_json(read_text(path, "player file"), path))
        if isinstance(choice, str) and not self.has(choice) and not _IMPORT_PATH.fullmatch(choice):
            return _holding(choice, read_expression(choice))
        return super().part(choice, folder)


PLAYERS = Players("player")

_IMPORT_PATH = re.compile(r"[^\[\]]+:\s*[^\W\d][\w.]*\s*")
_PATH = re.compile(r"\w\.[a-z]+$")
_SEARCH = re.compile(r"([^@]+|.+\.json)@\s*(\d{1,9})(?:\s*\+\s*(\d{1,9}))?\s*")


def _is_file_name(text: str) -> bool:
    return text.strip().lower().endswith(".json")


def _searching(choice: Any) -> dict[str, Any] | None:
    """`swh@4` and `swh@4+12`, the names of searching players, as tables."""
    if not (isinstance(choice, str) and (found := _SEARCH.fullmatch(choice))):
        return None
    player, depth, endgame = found.groups(default="0")
    return {"name": "search", "player": player, "depth": int(depth), "endgame": int(endgame)}


def load_player(player: Any, color: Color = "black", *, language: Any = None) -> Player:
    """A player by name, from a path ending in .json, or from an expression, tried in that order.

    `color` is the side that an expression was written for. Its `language` is the first that has
    all its words, unless one is given. A suffix such as `@4` makes the player search that deep.
    """
    color = checked_color(color)
    if table := _searching(player):
        player = table | {"player": load_player(table["player"], color, language=language)}
    is_text = isinstance(player, str)
    if is_text and not PLAYERS.has(player) and not _is_file_name(player):
        return read_expression(player, color, language)
    return as_player(PLAYERS.part(player))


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
        language = _likeliest_language(set(words), color)
        if len(words) == 1 and not meanings(words[0], language):
            if _PATH.search(words[0]):
                raise PlayerFileError(f"a player file's name ends in .json, unlike {quoted(text)}")
            raise unknown_name(
                "player", text, [*PLAYERS, *filter(str.isidentifier, language.overloads)]
            )
    elif not isinstance(language, Language):
        language = make_language(language, color)
    return TreePlayer(language.parse(text), language)


def _likeliest_language(words: set[str], color: Color) -> Language:
    """The first that knows the most of the words, with any of the user's own that they name."""
    terminals = [word for word in sorted(words) if TERMINALS.has(word)]
    functions = [word for word in sorted(words) if FUNCTIONS.has(word)]
    languages = [make_language(name, color) for name in LANGUAGES]
    best = max(languages, key=lambda each: sum(bool(meanings(word, each)) for word in words))
    return make_language(
        best.name,
        color,
        terminals=[word for word in terminals if word not in best.overloads],
        functions=[word for word in functions if word not in best.overloads],
    )


def _holding(name: str, player: Player) -> Part:
    """A part that carries a loaded player to workers. Its digest changes when the player does."""
    programs, *rest = player.strategy
    digest = hashlib.sha256(repr([program[:2] for program in programs] + rest[1:]).encode())
    return Part(name, _Held(player), {"digest": digest.hexdigest()[:8]})


class _Held:
    def __init__(self, player: Player) -> None:
        self.player = player

    def __call__(self, *, digest: str) -> Player:
        return self.player
