"""Many trees' values of many positions, in one call."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from evoplay.errors import EvoplayError, is_whole, quoted
from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Floats, Program, Words
from othello_gp.players.loading import load_player
from othello_gp.players.player import Evaluator
from othello_gp.rules.board import Board
from othello_gp.rules.squares import ALL, NAMES
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node

_BITS = {name: 1 << index for index, name in enumerate(NAMES)}


def score_positions(
    trees: Iterable[Any], positions: Iterable[Any], *, language: Language | None = None
) -> Floats:
    """Each tree's value of each position, for the side that has just moved.

    The value of `board.play(move)` is that of `player.scores(board)[move]`.

    Args:
        trees: A run's individuals, players that score positions, their names or expressions, or
            trees of `language`.
        positions: `Board`s, or pairs of bitboards `(own, opponent)`, such as a uint64 array of two
            columns. `own` are the discs of the side that has just moved. For a board without
            `moves`, that is the side that is not to move.
        language: Needed only for trees that belong to no run, and for your own unregistered words.

    Returns:
        An array of floats, with a row for each tree and a column for each position.

    Example:
        >>> boards = [Board().play(move) for move in ["d3", "c4"]]
        >>> score_positions(["black", "- white 10"], boards).tolist()
        [[4.0, 4.0], [-9.0, -9.0]]
    """
    if isinstance(trees, str) or not isinstance(trees, Iterable):
        raise EvoplayError(f"score_positions takes a list of trees, not {quoted(trees)}")
    programs = [_program(tree, language) for tree in trees]
    positions = positions if isinstance(positions, np.ndarray) else _listed(positions)
    own, opponent = _discs(positions).T
    scores = Machine(programs).score(own, opponent)
    for row, program in enumerate(programs):
        if program.as_white:  # Some networks play White in another way.
            white = [isinstance(each, Board) and _white_has_moved(each) for each in positions]
            scores[row, white] = Machine([program.as_white]).score(own[white], opponent[white])[0]
    return scores


def _listed(positions: Any) -> list[Any]:
    if not isinstance(positions, Iterable) or isinstance(positions, str):
        raise EvoplayError(f"score_positions takes a list of positions, not {quoted(positions)}")
    return list(positions)


def _program(tree: Any, language: Language | None) -> Program:
    if isinstance(tree, list):
        if not (language := tree.space.language if hasattr(tree, "space") else language):
            raise EvoplayError(f"the tree {quoted(str(tree))} belongs to no run: give its language")
        return language.program(tree)
    if isinstance(tree, Node):
        raise EvoplayError("score_positions takes a list of trees: write [tree] for one")
    player = load_player(tree, language=language)
    if not isinstance(player, Evaluator):
        raise EvoplayError(f"{player.name} gives positions no scores, as a tree or swh does")
    return player.program


def _discs(positions: Any) -> Words:
    """A row of `own` and `opponent` for each."""
    if isinstance(positions, np.ndarray) and positions.dtype == np.uint64:
        if positions.shape[1:] != (2,):
            raise EvoplayError(f"positions need two columns, not the shape {positions.shape}")
        discs = positions
    else:
        pairs = chain.from_iterable(map(_pair, positions))
        discs = np.fromiter(pairs, np.uint64).reshape(-1, 2)
    if len(overlaps := np.flatnonzero(discs[:, 0] & discs[:, 1])):
        raise EvoplayError(f"position {overlaps[0]} gives one square to both sides")
    return discs


def _pair(position: Any) -> tuple[int, int]:
    if isinstance(position, Board):
        black, white = position.black, position.white
        return (white, black) if _white_has_moved(position) else (black, white)
    pair = tuple(position) if isinstance(position, tuple | list | np.ndarray) else ()
    if len(pair) != 2 or not all(is_whole(each) and 0 <= each <= ALL for each in pair):
        raise EvoplayError(f"a position is a Board or two bitboards, not {quoted(position)}")
    return int(pair[0]), int(pair[1])


def _white_has_moved(board: Board) -> bool:
    if not board.moves:
        return board.to_move == "black"
    return bool(board.white & _BITS[board.moves[-1]])  # Not by turn: there are passes.
