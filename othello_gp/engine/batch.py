"""Plays a batch of games in step. A pass takes a ply, so one colour is to move in all of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import lean
from evoplay.rng import GAMMA, mix
from evoplay.simd import LANES, aligned, bit_count, load, mask_bits, signed, store, where
from othello_gp.engine.callback import call_python
from othello_gp.engine.judge import BATCH, Candidates, Turn, judge, lay_out
from othello_gp.engine.program import Code, Ints, Words
from othello_gp.rules.bitboard import NONE, ONE, after_move, legal_moves, nth_square

# The columns of `Schedule.players`. CHANCE is the probability of a random move, times 2**32.
FIRST_PROGRAM, END_PROGRAM, CHANCE, OPENING_PLIES, ASKS_PYTHON = range(5)
BLACK, WHITE = 0, 1


class Schedule(NamedTuple):
    players: Ints
    seats: Ints
    """By colour and game: the row of `players`."""
    seeds: Words
    start: Words
    """Black's and White's discs, and the colour to move."""
    plies: int
    """Stop after this many, finished or not."""
    random_ties: bool


class Scorebook(NamedTuple):
    """What is written down about the games."""

    discs: Ints
    """By colour and game."""
    log: NDArray[np.uint8]
    """By game and move: the square. With no columns, nothing is logged."""
    credits: NDArray[np.uint8]
    """By colour, game and voter."""


class Batch(NamedTuple):
    turn: Turn
    legal: Words
    played: Words
    """The moves made so far, which number the draws of a game's random stream."""
    seeds: Words
    chance: Words
    """By colour and game, as is `opening`."""
    opening: Words


def new_batch() -> Batch:
    rows = aligned((12, BATCH), np.uint64)
    return Batch(Turn(*rows[:5]), rows[5], rows[6], rows[7], rows[8:10], rows[10:])


@lean
def play_range(
    code: Code,
    schedule: Schedule,
    first: int,
    end: int,
    batch: Batch,
    candidates: Candidates,
    rows: Words,
    book: Scorebook,
    python: tuple[int, int],
) -> None:
    """Play games `first` to `end`. `python` has the callbacks for primitives and for players."""
    players, turn = schedule.players, batch.turn
    for start in range(first, end, BATCH):
        games = min(BATCH, end - start)
        _seat(schedule, start, games, batch)
        color, passes = signed(schedule.start[2]), 0
        for _ in range(schedule.plies):
            passes = 0 if _open_turn(batch, color, games, schedule.random_ties) else passes + 1
            if passes == 2:
                break
            seats, credits = schedule.seats[color, start : start + games], book.credits[color]
            _keep_moves_to_judge(players, seats, color, turn, python[1])
            _think(code, players, seats, turn, candidates, rows, python[0], credits[start:])
            if book.log.shape[1]:
                _log_moves(batch, games, book.log[start:])
            _make_moves(batch, games)
            color = 1 - color
        for game in range(games):
            book.discs[color, start + game] = bit_count(turn.own[game])
            book.discs[1 - color, start + game] = bit_count(turn.opponent[game])


@lean
def _seat(schedule: Schedule, first: int, games: int, batch: Batch) -> None:
    color = signed(schedule.start[2])
    for game in range(BATCH):
        # A spare lane gets an empty board, which has no moves.
        batch.turn.own[game] = schedule.start[color] if game < games else NONE
        batch.turn.opponent[game] = schedule.start[1 - color] if game < games else NONE
        batch.played[game] = NONE
    for game in range(games):
        batch.seeds[game] = schedule.seeds[first + game]
        for side in (BLACK, WHITE):
            player = schedule.players[schedule.seats[side, first + game]]
            batch.chance[side, game] = player[CHANCE]
            batch.opening[side, game] = player[OPENING_PLIES]


@lean
def _open_turn(batch: Batch, color: int, games: int, random_ties: bool) -> bool:
    """Find the moves, and settle those left to chance. False if every game must pass."""
    turn, can_move = batch.turn, NONE
    luck_mask = ~NONE if random_ties else NONE
    for i in range(0, games, LANES):
        legal, played = (
            legal_moves(load(turn.own, i), load(turn.opponent, i)),
            load(batch.played, i),
        )
        draw = mix(load(batch.seeds, i) + (played + ONE) * GAMMA)
        by_chance = draw & np.uint64(0xFFFFFFFF) < load(batch.chance[color], i)
        by_chance |= played < load(batch.opening[color], i)
        skipped = where(by_chance, (draw >> 32) * bit_count(legal) >> 32, NONE)
        store(batch.legal, i, legal)
        store(turn.square, i, nth_square(legal, skipped))
        store(turn.moves, i, where(by_chance, NONE, legal))
        store(turn.luck, i, draw & luck_mask)
        can_move |= mask_bits(legal != NONE)
    return bool(can_move)


@lean
def _keep_moves_to_judge(players: Ints, seats: Ints, color: int, turn: Turn, python: int) -> None:
    """A player with no program takes the first move, unless Python chooses for it."""
    for game in range(len(seats)):
        player = players[np.uint64(seats[game])]
        if player[FIRST_PROGRAM] == player[END_PROGRAM]:
            if player[ASKS_PYTHON] and turn.moves[game]:
                call_python(python, 2 * seats[game] + color)
            turn.moves[game] = NONE


@lean
def _think(
    code: Code,
    players: Ints,
    seats: Ints,
    turn: Turn,
    candidates: Candidates,
    rows: Words,
    python: int,
    credits: NDArray[np.uint8],
) -> None:
    lay_out(turn, len(seats), candidates)
    start = 0
    for end in range(1, len(seats) + 1 if candidates.starts[len(seats)] else 0):
        if end == len(seats) or seats[end] != seats[start]:
            programs = range(
                players[seats[start], FIRST_PROGRAM], players[seats[start], END_PROGRAM]
            )
            judge(code, programs, range(start, end), turn, candidates, rows, python)
            if len(programs) > 1:
                _credit_voters(len(programs), range(start, end), turn, candidates, credits)
            start = end


@lean
def _credit_voters(
    voters: int, games: range, turn: Turn, candidates: Candidates, credits: NDArray[np.uint8]
) -> None:
    for game in games:
        if turn.moves[game]:
            winner = bit_count(turn.moves[game] & ((ONE << turn.square[game]) - ONE))
            for voter in range(voters):
                credits[game, voter] += candidates.ballots[voter, game] == winner


@lean
def _log_moves(batch: Batch, games: int, log: NDArray[np.uint8]) -> None:
    for game in range(games):
        if batch.legal[game]:
            log[game, batch.played[game]] = batch.turn.square[game]


@lean
def _make_moves(batch: Batch, games: int) -> None:
    """Move or pass, then change sides."""
    turn = batch.turn
    for i in range(0, games, LANES):
        own, opponent = load(turn.own, i), load(turn.opponent, i)
        passing = load(batch.legal, i) == NONE
        mover, waiting = after_move(own, opponent, load(turn.square, i))
        store(turn.own, i, where(passing, opponent, waiting))
        store(turn.opponent, i, where(passing, own, mover))
        store(batch.played, i, load(batch.played, i) + where(passing, NONE, ONE))
