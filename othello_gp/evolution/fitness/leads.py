"""How games stood at the end of each phase, for operators that declare `needs_leads`."""

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import kernel
from evoplay.simd import LANES, bit_count, load, load_bytes, store, where
from othello_gp.engine.games import Outcomes
from othello_gp.engine.program import Ints, Words
from othello_gp.rules.bitboard import NONE, ONE, flips
from othello_gp.trees.parts import phase_of

NOT_PLAYED = 100
"""In place of a lead, for a phase that a game did not pass through."""


def black_leads(played: Outcomes, starts: Words, phases: int) -> Ints:
    """By game: Black's lead in discs at its start, and then after the last move of each phase."""
    games, spare = len(starts), -len(starts) % LANES
    log = np.ascontiguousarray(np.pad(played.log, [(0, spare), (0, 0)]).T)
    black, white, white_moves = np.ascontiguousarray(np.pad(starts, [(0, spare), (0, 0)]).T)
    black_discs = np.empty((len(log) + 1, games + spare), np.uint64)
    _replay(log, black, white, white_moves, black_discs)

    at_start = np.bitwise_count(starts[:, :1] | starts[:, 1:2]).astype(np.int64)
    # The discs on the board before the first phase, and at the end of each.
    ends = 4 + np.searchsorted(phase_of(np.arange(5, 65), phases), np.arange(phases + 1))
    moves = np.clip(ends - at_start, 0, played.moves[:, np.newaxis])
    leads = (
        2 * black_discs[moves, np.arange(games)[:, np.newaxis]].astype(np.int64) - at_start - moves
    )
    leads[:, 1:][np.diff(moves) == 0] = NOT_PLAYED
    return np.asarray(leads)


@kernel
def _replay(
    log: NDArray[np.uint8], blacks: Words, whites: Words, white_moves: Words, black_discs: Words
) -> None:
    """Count Black's discs by move and game. Past a game's end, the counts mean nothing."""
    for i in range(0, len(blacks), LANES):
        black, white, turn = load(blacks, i), load(whites, i), load(white_moves, i)
        store(black_discs[0], i, bit_count(black))
        for move in range(len(log)):
            square = load_bytes(log[move], i)
            by_black, by_white = flips(black, white, square), flips(white, black, square)
            # Whoever cannot make this move had to pass.
            turn = where(by_black == NONE, ONE, where(by_white == NONE, NONE, turn))
            taken = where(turn == NONE, by_black, by_white) | ONE << square
            black = where(turn == NONE, black | taken, black & ~taken)
            white = where(turn == NONE, white & ~taken, white | taken)
            turn = turn ^ ONE
            store(black_discs[move + 1], i, bit_count(black))
