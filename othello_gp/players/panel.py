"""The general score: a player against a fixed panel of many styles and strengths.

`python -m benchmarks.make_panel` made the members. They have no names in `PLAYERS`, so that nobody
trains against them by accident.
"""

import functools
import math
import statistics
from importlib import resources
from typing import Any

from evoplay.errors import checked_whole
from evoplay.seeding import derive_seed
from othello_gp.players.league import league_scores
from othello_gp.players.loading import as_player
from othello_gp.players.matches import MAX_GAMES
from othello_gp.players.player import Player
from othello_gp.players.saving import player_from_json

VERSION = 1
"""Scores against two versions of the panel cannot be compared."""


@functools.cache
def members() -> tuple[Player, ...]:
    folder = resources.files("othello_gp") / "data" / "panel"
    files = sorted((each for each in folder.iterdir() if _is_member(each.name)), key=str)
    return tuple(player_from_json(file.read_text(encoding="utf-8"), file) for file in files)


def _is_member(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".")  # macOS adds hidden files.


def general_score(player: Any, games: int = 2000, seed: int = 0) -> float:
    """A player's mean score against the panel, under the league protocol.

    It says how well the player plays in general. Do not train on it or choose players by it: their
    scores would then be too high.

    Args:
        player: A `Player`, or anything that `load_player` takes.
        games: In all. It is rounded up, so that each member is met equally often with each colour.
        seed: The same seed gives the same games.

    Returns:
        From 0 to 1: a win counts 1, and a draw a half.

    Example:
        >>> general_score("champion") > general_score("swh") > general_score("random")
        True
    """
    checked_whole("the games of a general score", games, 1, MAX_GAMES)
    players = [as_player(player), *members()]
    pairs = [(0, rival) for rival in range(1, len(players))]
    each_colour = math.ceil(games / (2 * len(pairs)))
    scores = league_scores(players, pairs, each_colour, derive_seed(seed, "panel"))
    return statistics.fmean(scores)
