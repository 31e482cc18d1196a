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
    load_bytes,
    mask_bits,
    not_negative,
    signed,
    store,
    store_word,
    where,
)
from othello_gp.engine.interpreter import evaluate
from othello_gp.engine.program import Code, Floats, Ints, Words
from othello_gp.engine.turn import BATCH, Turn, runs_of_game
from othello_gp.rules.bitboard import NONE, ONE, flips_from_runs, nth_square

_MOST_MOVES = 64
_AT_ONCE = 16  # Nearly every position has no more moves, so the test for that is well predicted.
_CAPACITY = (BATCH + 1) * _MOST_MOVES

# Added to scores, a window on this hides those past a game's last move.
_VISIBLE = np.repeat([0.0, np.nan], _MOST_MOVES)
_VECTOR_STEPS = np.arange(LANES, dtype=np.uint64) * np.uint64(256 * LANES)
_EACH_BYTE = np.uint64(0x0101010101010101)
# By the byte that holds a row's moves: their columns, a byte each.
_COLUMNS = np.array(
    [int.from_bytes([n for n in range(8) if row >> n & 1], "little") for row in range(256)],
    np.uint64,
)
_LOWEST = np.full(LANES, -np.inf)


class Candidates(NamedTuple):
    """Each candidate move, and the position after it. Game g's begin at `starts[g]`."""

    starts: Ints
    vectors: Words
    """Each vector of one game's candidates: where it starts, times 256, plus the game."""
    square: NDArray[np.uint8]
    own: Words
    opponent: Words
    scores: Floats
    best: Words
    """By game: a bit for each of its candidates that has the highest score."""
    votes: Floats
    ballots: NDArray[np.uint8]
    """By voter and game: the square that it chose."""


def new_candidates(voters: int) -> Candidates:
    return Candidates(
        starts=np.zeros(BATCH + 1, np.int64),
        vectors=np.zeros(_CAPACITY, np.uint64),
        square=np.zeros(_CAPACITY, np.uint8),
        own=aligned((_CAPACITY,), np.uint64),
        opponent=aligned((_CAPACITY,), np.uint64),
        scores=aligned((_CAPACITY,), np.float64),
        best=np.zeros(BATCH, np.uint64),
        votes=np.zeros(_CAPACITY),
        ballots=np.zeros((voters, BATCH), np.uint8),
    )


@lean
def lay_out(turn: Turn, games: int, candidates: Candidates) -> None:
    """Whole words and vectors are stored throughout: what spills over, the next overwrites."""
    for vector in range(_list_moves(turn, games, candidates)):
        place = signed(candidates.vectors[vector])
        start, game = place >> 8, place & 0xFF
        square = load_bytes(candidates.square, start)
        flipped = flips_from_runs(runs_of_game(turn, game), square)
        store(candidates.own, start, flipped | turn.own[game] | ONE << square)
        store(candidates.opponent, start, flipped ^ turn.opponent[game])


@lean_inlined
def _list_moves(turn: Turn, games: int, candidates: Candidates) -> int:
    """Return how many vectors they fill."""
    count = vectors = 0
    for game in range(games):
        candidates.starts[game] = count
        moves = turn.to_score[game]
        if not moves:
            continue
        needed = (signed(bit_count(moves)) + LANES - 1) // LANES
        places = load(_VECTOR_STEPS, 0) + np.uint64(256 * count + game)
        store(candidates.vectors, vectors, places)
        for at in range(LANES, needed, LANES):
            store(candidates.vectors, vectors + at, places + np.uint64(256 * LANES * at))
        vectors += needed
        for row in range(8):
            in_row = moves >> 8 * row & np.uint64(0xFF)
            squares = _COLUMNS[in_row] + _EACH_BYTE * np.uint64(8 * row)
            store_word(candidates.square, count, squares)
            count += signed(bit_count(in_row))
    candidates.starts[games] = count
    return vectors


@lean_inlined
def choose_moves(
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
    _find_best(candidates.votes if voting else scores, games, candidates)
    for game in games:
        not_negative(game)
        if turn.to_score[game]:
            turn.square[game] = candidates.square[_chosen(game, turn, candidates)]


@lean_inlined
def _cast_votes(voter: int, games: range, turn: Turn, candidates: Candidates) -> None:
    _find_best(candidates.scores, games, candidates)
    for game in games:
        not_negative(game)
        if turn.to_score[game]:
            chosen = _chosen(game, turn, candidates)
            candidates.ballots[voter, game] = candidates.square[chosen]
            candidates.votes[chosen] += 1.0


@lean_inlined
def _chosen(game: int, turn: Turn, candidates: Candidates) -> np.uint64:
    best = candidates.best[game]
    skipped = np.uint64(scale_below(turn.luck[game], bit_count(best)))
    return np.uint64(candidates.starts[game]) + nth_square(best, skipped)


@lean_inlined
def _find_best(scores: Floats, games: range, candidates: Candidates) -> None:
    for game in games:
        start = signed(candidates.starts[not_negative(game)])
        count = signed(candidates.starts[not_negative(game + 1)]) - start
        if count == 0:
            continue
        if count <= _AT_ONCE:
            candidates.best[game] = _highest(scores, start, count, _AT_ONCE)
        else:
            candidates.best[game] = _highest(scores, start, count, _MOST_MOVES)


@lean_inlined
def _highest(scores: Floats, start: int, count: int, reach: int) -> np.uint64:
    """A bit for each of the highest among `count` scores. NaN ranks below everything.

    `reach` scores are read: a constant, so that the loops unroll.
    """
    top, tied = load(_LOWEST, 0), NONE
    for i in range(0, reach, LANES):
        seen = load(scores, start + i) + load(_VISIBLE, _MOST_MOVES - count + i)
        top = where(seen > top, seen, top)
    highest = largest(top)
    for i in range(0, reach, LANES):
        tied |= mask_bits(load(scores, start + i) == highest) << i
    every = (ONE << count) - ONE
    return tied & every or every
