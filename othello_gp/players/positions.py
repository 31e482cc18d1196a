"""Many trees' values of many positions, in one call."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoplay.errors import EvoplayError, is_whole, quoted
from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Floats, Program, Words
from othello_gp.players.loading import load_player
from othello_gp.players.player import Evaluator
from othello_gp.rules.board import Board
from othello_gp.rules.squares import ALL, INDEXES
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node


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
    own, opponent, by_white = _discs(positions)
    scores = Machine(programs).score(own, opponent)
    for row, program in enumerate(programs):
        if program.as_white:  # Some networks play White in another way.
            machine = Machine([program.as_white])
            scores[row, by_white] = machine.score(own[by_white], opponent[by_white])[0]
    return scores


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


def _discs(positions: Any) -> tuple[Words, Words, NDArray[np.bool_]]:
    """The mover's discs, its opponent's, and whether the mover is known to be White."""
    if not isinstance(positions, Iterable) or isinstance(positions, str):
        raise EvoplayError(f"score_positions takes a list of positions, not {quoted(positions)}")
    if isinstance(positions, np.ndarray) and positions.dtype == np.uint64:
        if positions.shape[1:] != (2,):
            raise EvoplayError(f"positions need two columns, not the shape {positions.shape}")
        (black, white), last = positions.T, np.zeros(len(positions), np.uint64)
    else:
        # The last disc says who has moved. The turn does not, since there are passes.
        rows = (
            (each.black, each.white, 1 << INDEXES[each.moves[-1]])
            if isinstance(each, Board) and each.moves
            else _without_moves(each)
            for each in positions
        )
        black, white, last = np.fromiter(chain.from_iterable(rows), np.uint64).reshape(-1, 3).T
    if len(overlaps := np.flatnonzero(black & white)):
        raise EvoplayError(f"position {overlaps[0]} gives one square to both sides")
    by_white = white & last != 0
    return np.where(by_white, white, black), np.where(by_white, black, white), by_white


def _without_moves(position: Any) -> tuple[int, int, int]:
    """Black's discs, White's, and where the last one may lie. In a pair, Black has moved."""
    if isinstance(position, Board):
        return position.black, position.white, ALL if position.to_move == "black" else 0
    pair = tuple(position) if isinstance(position, tuple | list | np.ndarray) else ()
    if len(pair) != 2 or not all(is_whole(each) and 0 <= each <= ALL for each in pair):
        raise EvoplayError(f"a position is a Board or two bitboards, not {quoted(position)}")
    return int(pair[0]), int(pair[1]), 0
