"""Player files: versioned JSON with trees as text, or a network. Loading one never runs code."""

import json
import os
import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from evoplay.errors import EvoplayError, quoted, unknown_name
from evoplay.files import user_path, write_atomically
from evoplay.plugins import is_built_in
from evoplay.registry import Registry
from evoplay.settings import OneOrMore, Settings, spelled_as_key
from othello_gp.errors import ExpressionError, PlayerFileError
from othello_gp.networks.stored import StoredNetwork
from othello_gp.players.network_player import NetworkPlayer
from othello_gp.players.player import Player, TreePlayer, VotingPlayer
from othello_gp.rules.squares import checked_color
from othello_gp.trees.added import Expression, NamedFunction, expression_terminal
from othello_gp.trees.languages import FUNCTIONS, LANGUAGES, TERMINALS, language_for
from othello_gp.trees.nodes import Node, Truth
from othello_gp.trees.parts import Root
from othello_gp.trees.tree import Tree

FORMAT = "evoplay-othello-player"
VERSION = 2
"""A player that version 1 can hold is still written as that, so that any release reads it."""
MAX_BYTES = 500_000_000
"""Room for the largest voting population, with every tree at the default limit of 200 nodes."""
MAX_TREES = 100_000

_CONTROL_CODE = re.compile(r"\x1b\[[\d;]*\w|[\x00-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")


def one_line(name: str) -> str:
    """A name is printed, so it must not carry a terminal's control codes."""
    return " ".join(_CONTROL_CODE.sub(" ", name).split())


class _PlayerFile(Settings):
    format: str
    version: Annotated[int, Field(ge=1, le=VERSION)]
    name: Annotated[str, AfterValidator(one_line)] | None = None
    language: str
    color: str = "black"
    trees: Annotated[list[str], Field(min_length=1, max_length=MAX_TREES), OneOrMore]
    """One tree plays alone; several vote."""
    terminals: dict[str, dict[str, Any]] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Users' own primitives, with their options. They must be registered before loading."""
    functions: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    expressions: dict[str, str] = {}  # noqa: RUF012
    """Version 2: terminals that are expressions. Phases, ADFs and named functions need no key."""
    notes: str | None = None


class _NetworkFile(Settings):
    format: str
    version: Annotated[int, Field(ge=2, le=VERSION)]
    name: Annotated[str, AfterValidator(one_line)] = "network"
    notes: str | None = None
    network: StoredNetwork


def save_player(player: Player, path: str | os.PathLike[str], *, notes: str = "") -> None:
    """Write a player to a file, for `load_player`.

    Args:
        player: A tree, a voting population or a network.
        path: It ends in .json. Missing folders are made, and an existing file is replaced.
        notes: Any text to keep in the file, such as how the player was made.

    Example:
        >>> save_player(load_player("- black_corners white_corners"), "corners.json")
    """
    path = user_path(path)
    if path.suffix.lower() != ".json":
        raise PlayerFileError(f"a player file's name ends in .json, unlike {path}")
    text = player_to_json(player, notes)
    if len(text) > MAX_BYTES:
        raise PlayerFileError(f"{path} would be too large: the limit is {MAX_BYTES:,} bytes")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text)


def player_to_json(player: Player, notes: str = "") -> str:
    if isinstance(player, NetworkPlayer):
        network = StoredNetwork.of(player.network, player.white)
        header = {"format": FORMAT, "version": 2, "name": player.name, "notes": notes}
        return json.dumps(header | {"network": network.model_dump()}, indent=2) + "\n"
    if not isinstance(player, TreePlayer | VotingPlayer):
        raise PlayerFileError(
            f"only a tree or a voting population or a network can be saved, not {player!r}"
        )
    trees = [player.tree] if isinstance(player, TreePlayer) else player.trees
    nodes = dict.fromkeys(node for tree in trees for node in tree)
    own = [(node, dict(node.part.options)) for node in nodes if node.part]
    document = {
        "format": FORMAT,
        "version": 2 if any(map(_needs_version_2, nodes)) else 1,
        "name": None if player.name == str(trees[0]) else player.name,
        "language": player.language.name,
        "color": player.language.color,
        "trees": [str(tree) for tree in trees],
        "terminals": {node.label: options for node, options in own if not node.arity},
        "functions": {node.label: options for node, options in own if node.arity},
        "expressions": {node.label: node.text for node in nodes if isinstance(node, Expression)},
        "notes": notes,
    }
    try:
        given = {key: value for key, value in _PlayerFile.read(document) if value}
        return json.dumps(given, indent=2) + "\n"
    except (EvoplayError, TypeError) as error:  # The option of a user's primitive can be anything.
        raise PlayerFileError(f"cannot save the player: {error}") from None


def _needs_version_2(node: Node) -> bool:
    return isinstance(node, Root | NamedFunction | Expression) or (
        node.ret is Truth and not node.arity
    )


def player_from_json(text: str, source: object, name: str | None = None) -> Player:
    """`source` names the file in errors. `name` replaces the player's own."""
    try:
        document = _document(text) | ({"name": name} if name else {})
        if "network" not in map(spelled_as_key, document):
            return _player(_PlayerFile.read(document))
        file = _NetworkFile.read(document)
        return NetworkPlayer(file.network.network(), file.name, file.network.white)
    except EvoplayError as error:
        raise PlayerFileError(f"cannot load the player file {source}: {error}") from None


def _document(text: str) -> dict[str, Any]:
    """The JSON, once it is known to be ours: a newer file should not be blamed for a new key."""
    document = _json(text)
    table = document if isinstance(document, dict) else {}
    header = {spelled_as_key(key): str(value).strip().lower() for key, value in table.items()}
    if header.get("format") != FORMAT:
        raise EvoplayError(f'it has no "format": "{FORMAT}"')
    version = header.get("version", "").removesuffix(".0")
    if version.isdecimal() and float(version) > VERSION:
        raise EvoplayError(
            f"it has format version {version[:20]}, and this evoplay reads up to {VERSION}; "
            "upgrade evoplay"
        )
    return table


def _json(text: str) -> object:
    if not text.strip():
        raise EvoplayError("it is empty")
    try:
        # Not strict, so that a long expression may be broken over lines.
        return json.loads(text, object_pairs_hook=_without_repeats, strict=False)
    except json.JSONDecodeError as error:
        if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
            raise EvoplayError("it is cut short") from None
        found = quoted(text[error.pos : error.pos + 20].partition("\n")[0])
        raise EvoplayError(
            f"it is not JSON: {error.msg} on line {error.lineno}, at {found}"
        ) from None
    except RecursionError:
        raise EvoplayError("it is nested too deeply") from None
    except EvoplayError:
        raise
    except ValueError:
        raise EvoplayError("it holds a number with thousands of digits") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise EvoplayError(f"{quoted(key)} is given twice")
        table[key] = value
    return table


def _player(file: _PlayerFile) -> Player:
    if not LANGUAGES.has(file.language):  # Never an import path: that would run code.
        raise unknown_name("language", file.language, LANGUAGES)
    expressions = [expression_terminal(*each) for each in file.expressions.items()]
    language = language_for(
        file.trees,
        checked_color(file.color),
        file.language,
        terminals=[*_registered(TERMINALS, file.terminals), *expressions],
        functions=_registered(FUNCTIONS, file.functions),
    )
    parsed: dict[str, Tree] = {}  # Most of a population is copies.
    for number, text in enumerate(file.trees, 1):
        try:
            parsed[text] = parsed.get(text) or language.parse(text)
        except ExpressionError as error:
            raise EvoplayError(f"tree {number:,}: {error}") from None
    trees = [parsed[text] for text in file.trees]
    if len(trees) == 1:
        return TreePlayer(trees[0], language, file.name)
    return VotingPlayer(trees, language, file.name)


def _registered(registry: Registry, chosen: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    for name in chosen:
        # A named function is never listed, so a listed `max` is not ours.
        if not registry.has(name) or (name in registry and is_built_in(registry[name])):
            raise EvoplayError(
                f"it uses the {registry.kind} {quoted(name)}; register that function in "
                f"othello_gp.{registry.kind.upper()}S first (on the command line, with --import)"
            )
    return [{**options, "name": name} for name, options in chosen.items()]
