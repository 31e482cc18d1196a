"""One turn of a batch of games, with each quantity of all the games in its own array."""

from typing import NamedTuple

import numpy as np

from evoplay.jit import lean, lean_inlined
from evoplay.simd import LANES, aligned, load, mask_bits, store, where
from othello_gp.engine.program import Words
from othello_gp.rules.bitboard import NONE, ONE, Runs, flips_from_runs, moves_and_runs

BATCH = 128
"""Games in step."""


class Turn(NamedTuple):
    """One entry for each game, for the side to move."""

    own: Words
    opponent: Words
    played: Words
    """The moves made so far, which number the draws of the game's random stream."""
    legal: Words
    to_score: Words
    """The legal moves, unless the move was settled without looking at them."""
    luck: Words
    """Random bits that break ties. With none set, a tie goes to the first in move order."""
    square: Words
    """The move to make."""
    seed: Words
    runs: Words
    """By direction, then game."""
    # The rest describe the players, by colour and then game.
    chance: Words
    opening_discs: Words
    chooses: Words
    """1 if the player has programs or asks Python."""
    group_end: Words
    """The next game that has another player."""


def new_turn() -> Turn:
    rows = aligned((24, BATCH), np.uint64)
    return Turn._make([*rows[:8], rows[8:16].ravel(), *rows[16:].reshape(4, -1)])


@lean
def find_moves(turn: Turn, games: int) -> bool:
    """False if every game must pass."""
    can_move = NONE
    for i in range(0, games, LANES):
        legal, runs = moves_and_runs(load(turn.own, i), load(turn.opponent, i))
        store(turn.legal, i, legal)
        for direction in range(8):
            store(turn.runs, direction * BATCH + i, runs[direction])
        can_move |= mask_bits(legal != NONE)
    return bool(can_move)


@lean
def make_moves(turn: Turn, games: int) -> None:
    """Move or pass, then change sides."""
    for i in range(0, games, LANES):
        runs = runs_of_games(turn, i)
        own, opponent, square = load(turn.own, i), load(turn.opponent, i), load(turn.square, i)
        moving = load(turn.legal, i) != NONE
        taken = where(moving, flips_from_runs(runs, square) | ONE << square, NONE)
        store(turn.own, i, opponent & ~taken)
        store(turn.opponent, i, own | taken)
        store(turn.played, i, load(turn.played, i) + where(moving, ONE, NONE))


@lean_inlined
def runs_of_games(turn: Turn, first: int) -> Runs:
    """A vector for each direction, from game `first` on."""
    return (
        load(turn.runs, 0 * BATCH + first),
        load(turn.runs, 1 * BATCH + first),
        load(turn.runs, 2 * BATCH + first),
        load(turn.runs, 3 * BATCH + first),
        load(turn.runs, 4 * BATCH + first),
        load(turn.runs, 5 * BATCH + first),
        load(turn.runs, 6 * BATCH + first),
        load(turn.runs, 7 * BATCH + first),
    )


@lean_inlined
def runs_of_game(turn: Turn, game: int) -> Runs:
    return (
        turn.runs[0 * BATCH + game],
        turn.runs[1 * BATCH + game],
        turn.runs[2 * BATCH + game],
        turn.runs[3 * BATCH + game],
        turn.runs[4 * BATCH + game],
        turn.runs[5 * BATCH + game],
        turn.runs[6 * BATCH + game],
        turn.runs[7 * BATCH + game],
    )
