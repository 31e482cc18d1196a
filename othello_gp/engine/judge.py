"""Chooses a move in each game of a batch, by laying all their candidate moves end to end."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import lean, lean_inlined
from evoplay.rng import scale_below
from evoplay.simd import (
    LANES,
    aligned,
    bit_count,
    largest,
    load,
    mask_bits,
    signed,
    store,
    trailing_zeros,
    where,
)
from othello_gp.engine.interpreter import evaluate
from othello_gp.engine.program import Code, Floats, Ints, Words
from othello_gp.rules.bitboard import NONE, ONE, after_move, nth_square

BATCH = 64
"""Games in step."""

_MOST_MOVES = 64
_AT_ONCE = 16  # Nearly every position has no more moves, so a loop by 16 is well predicted.
_CAPACITY = BATCH * _MOST_MOVES + 5 * _AT_ONCE  # The odd padding spreads arrays over cache sets.

# Added to scores, a window on this hides those past a game's last move.
_VISIBLE = np.repeat([0.0, np.nan], _MOST_MOVES)
_LOWEST = np.full(LANES, -np.inf)


class Turn(NamedTuple):
    """One entry for each game of a batch, for the side to move."""

    own: Words
    opponent: Words
    moves: Words
    """The moves to judge: none where the game is over, or the move is left to chance."""
    luck: Words
    """Random bits that break ties. With none set, a tie goes to the first in move order."""
    square: Words
    """The move to make."""


class Candidates(NamedTuple):
    """Each candidate move, and the position after it. Game g's begin at `starts[g]`."""

    starts: Ints
    square: Words
    own: Words
    opponent: Words
    scores: Floats
    votes: Floats
    ballots: NDArray[np.uint8]
    """By voter and game: which of the game's candidates it chose."""


def new_candidates(voters: int) -> Candidates:
    words, floats = aligned((3, _CAPACITY), np.uint64), aligned((2, _CAPACITY), np.float64)
    starts, ballots = np.zeros(BATCH + 1, np.int64), np.zeros((voters, BATCH), np.uint8)
    return Candidates(starts, words[0], words[1], words[2], floats[0], floats[1], ballots)


@lean
def lay_out(turn: Turn, games: int, candidates: Candidates) -> None:
    count = 0
    for game in range(games):
        candidates.starts[game] = count
        moves, at = turn.moves[game], count
        own, opponent = turn.own[game], turn.opponent[game]
        count += signed(bit_count(moves))
        while at < count:  # What spills over is overwritten by the next game's moves.
            for i in range(0, _AT_ONCE, LANES):
                store(candidates.own, at + i, own)
                store(candidates.opponent, at + i, opponent)
            for i in range(_AT_ONCE):
                candidates.square[np.uint64(at + i)] = trailing_zeros(moves)
                moves &= moves - ONE
            at += _AT_ONCE
    candidates.starts[games] = count
    for i in range(0, count, LANES):
        square = load(candidates.square, i) & np.uint64(63)
        mover, waiting = after_move(load(candidates.own, i), load(candidates.opponent, i), square)
        store(candidates.own, i, mover)
        store(candidates.opponent, i, waiting)


@lean_inlined
def judge(
    code: Code,
    programs: range,
    games: range,
    turn: Turn,
    candidates: Candidates,
    rows: Words,
    python: int,
) -> None:
    """Choose in adjacent games that have one player to move. Several programs vote."""
    start, stop = candidates.starts[games.start], candidates.starts[games.stop]
    own, opponent, scores = candidates.own[start:], candidates.opponent[start:], candidates.scores
    voting = len(programs) > 1
    if voting:
        candidates.votes[start:stop] = 0.0
    for program in programs:
        evaluate(code, program, own, opponent, scores[start:stop], rows, python)
        if voting:
            _cast_votes(program - programs.start, games, turn, candidates)
    for game in games:
        if turn.moves[game]:
            best = _best(candidates.votes if voting else scores, candidates, game, turn.luck[game])
            turn.square[game] = candidates.square[candidates.starts[game] + best]


@lean
def _cast_votes(voter: int, games: range, turn: Turn, candidates: Candidates) -> None:
    for game in games:
        if turn.moves[game]:
            best = _best(candidates.scores, candidates, game, turn.luck[game])
            candidates.ballots[voter, game] = best
            candidates.votes[candidates.starts[game] + best] += 1.0


@lean_inlined
def _best(scores: Floats, candidates: Candidates, game: int, luck: np.uint64) -> int:
    """Which of a game's candidates scores highest. NaN ranks below everything."""
    start = candidates.starts[game]
    count = candidates.starts[game + 1] - start
    top = load(_LOWEST, 0)
    for at in range(0, count, _AT_ONCE):
        for i in range(0, _AT_ONCE, LANES):
            seen = load(scores, start + at + i) + load(_VISIBLE, _MOST_MOVES - count + at + i)
            top = where(seen > top, seen, top)
    highest, tied = largest(top), NONE
    for at in range(0, count, _AT_ONCE):
        for i in range(0, _AT_ONCE, LANES):
            tied |= mask_bits(load(scores, start + at + i) == highest) << (at + i)
    every = (ONE << count) - ONE
    tied = tied & every or every
    return signed(nth_square(tied, np.uint64(scale_below(luck, bit_count(tied)))))
