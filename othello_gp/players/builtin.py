"""The players that have a name. An entry takes only options and returns a `Player`.

A user's entry may instead take a board and return a move.
"""

import functools
from importlib import resources
from typing import Annotated

from pydantic import AfterValidator, Field

from evoplay.registry import Part
from evoplay.settings import Probability
from othello_gp.engine.games import Strategy
from othello_gp.engine.square_weights import weights_program
from othello_gp.players.edgar import load_weights
from othello_gp.players.loading import PLAYERS, as_player
from othello_gp.players.player import Evaluator, Player, Randomised, TreePlayer
from othello_gp.players.saving import player_from_json
from othello_gp.players.searching import MAX_DEPTH, SearchPlayer
from othello_gp.search.endgame import MAX_EMPTIES
from othello_gp.trees.languages import make_language

OpeningMoves = Annotated[int, Field(ge=0, le=30)]

# For a1, b1, c1, d1, b2, c2, d2, c3, d3 and d4. In hundredths, so that equal sums tie exactly.
_SWH = (100, -25, 10, 5, -25, 1, 1, 5, 2, 1)


@PLAYERS.register("first-move")
def first_move() -> Player:
    """Takes the first legal move in move order.

    That is rows 1 to 8, and within a row columns h to a. The Columbia reports' "random" player
    mostly did this.
    """
    return Player("first-move", Strategy())


@PLAYERS.register("random")
def random() -> Player:
    """Takes each legal move with equal chance."""
    return Player("random", Strategy(epsilon=1.0))


@PLAYERS.register("greedy")
def greedy() -> Player:
    """Takes the move that leaves it the most discs."""
    classic = make_language("classic")
    return TreePlayer(classic.parse("black"), classic, "greedy")


@PLAYERS.register("swh")
def swh() -> Player:
    """The standard weighted heuristic of Yoshioka et al., the league's opponent."""
    return Evaluator("swh", weights_program(_SWH))


@PLAYERS.register("edgar")
@functools.cache
def edgar() -> Player:
    """A reconstruction of Astro Teller's Edgar: a weight for each square and move number.

    The original's weights are not available. Ours are learned by TD(λ), as
    `python -m othello_gp train-edgar` repeats.
    """
    return Evaluator("edgar", weights_program(load_weights()))


def _shipped(name: str) -> Player:
    file = resources.files("othello_gp") / "data" / f"{name}.json"
    return player_from_json(file.read_text(encoding="utf-8"), file, name)


@PLAYERS.register("champion")
@functools.cache
def champion() -> Player:
    """An evolved sum of features, trained against a mix of opponents by the study `champion`."""
    return _shipped("champion")


@PLAYERS.register("formula")
@functools.cache
def formula() -> Player:
    """Our strongest tree: an evolved sum that learnt from `master`, by the study `formula`."""
    return _shipped("formula")


@PLAYERS.register("league")
@functools.cache
def league() -> Player:
    """A sum of 37 patterns, trained against swh alone by the study `league`."""
    return _shipped("league")


@PLAYERS.register("master")
@functools.cache
def master() -> Player:
    """Our strongest player: an n-tuple network, made by the study `master`.

    Evolution chose its shapes, and their tables were learned in self-play.
    """
    return _shipped("master")


@PLAYERS.register("randomised-edgar")
def randomised_edgar(*, opening_moves: OpeningMoves = 3) -> Player:
    """The reconstructed Edgar, whose first few moves are random.

    Args:
        opening_moves: How many.
    """
    return Randomised(edgar(), opening_moves=opening_moves, name="randomised-edgar")


@PLAYERS.register("randomised")
def randomised(
    *,
    player: Annotated[Part, PLAYERS],
    epsilon: Probability = 0.0,
    opening_moves: OpeningMoves = 0,
) -> Player:
    """Any player, with some random moves.

    Args:
        player: Who makes the other moves.
        epsilon: The chance that a move is random.
        opening_moves: How many of its first moves are random.
    """
    return Randomised(as_player(player), epsilon, opening_moves)


def _able_to_search(player: Part) -> Part:
    SearchPlayer(player, 1)  # So that a study is refused when it is read, not in its trials.
    return player


@PLAYERS.register("search")
def search(
    *,
    player: Annotated[Part, PLAYERS, AfterValidator(_able_to_search)],
    depth: Annotated[int, Field(ge=1, le=MAX_DEPTH)] = 2,
    endgame: Annotated[int, Field(ge=0, le=MAX_EMPTIES)] = 0,
) -> Player:
    """A player that scores positions, with an alpha-beta search.

    Args:
        player: Who scores the positions.
        depth: How many plies it searches. "swh@4" is short for `swh` at a depth of 4.
        endgame: With this many empty squares or fewer, it plays perfectly. "swh@4+12" sets both.
    """
    return SearchPlayer(player, depth, endgame)
