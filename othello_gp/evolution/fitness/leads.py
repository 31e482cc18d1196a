"""How games stood at the end of each phase, for operators that declare `needs_leads`."""

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import kernel
from evoplay.simd import bit_count
from othello_gp.engine.games import Outcomes
from othello_gp.engine.program import Ints, Words
from othello_gp.rules.bitboard import ONE, after_move, legal_moves
from othello_gp.trees.parts import phase_of

NOT_PLAYED = 100
"""In place of a lead, for a phase that a game did not pass through."""


def black_leads(played: Outcomes, starts: Words, phases: int) -> Ints:
    """By game: Black's lead in discs at its start, and then after the last move of each phase."""
    leads = np.full((len(starts), 1 + phases), NOT_PLAYED, np.int64)
    columns = 1 + np.array([phase_of(max(discs, 5), phases) for discs in range(65)], np.int64)
    _replay(played.log, played.moves, starts, columns, leads)
    return leads


@kernel
def _replay(log: NDArray[np.uint8], moves: Ints, starts: Words, columns: Ints, leads: Ints) -> None:
    for game in range(len(starts)):
        own, other, sign = starts[game, 0], starts[game, 1], 1
        leads[game, 0] = np.int64(bit_count(own)) - np.int64(bit_count(other))
        if starts[game, 2]:
            own, other, sign = other, own, -sign
        for square in log[game, : moves[game]]:
            if not legal_moves(own, other) >> np.uint64(square) & ONE:  # It had to pass.
                own, other, sign = other, own, -sign
            own, other = after_move(own, other, np.uint64(square))
            lead = np.int64(bit_count(own)) - np.int64(bit_count(other))
            leads[game, columns[bit_count(own | other)]] = sign * lead
            own, other, sign = other, own, -sign
