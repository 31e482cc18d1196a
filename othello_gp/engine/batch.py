"""Plays a batch of games in step. A pass takes a ply, so one colour is to move in all of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import lean, lean_inlined
from evoplay.rng import GAMMA, mix, scale_below
from evoplay.simd import LANES, bit_count, load, mask_bits, not_negative, signed, where
from othello_gp.engine.callback import call_python
from othello_gp.engine.candidates import Candidates, choose_moves, lay_out
from othello_gp.engine.program import Code, Ints, Words
from othello_gp.engine.turn import BATCH, Turn, find_moves, make_moves
from othello_gp.engine.user_calls import start_batch
from othello_gp.rules.bitboard import NONE, ONE, nth_square

# The columns of `Schedule.players`. CHANCE is the probability of a random move, times 2**32.
# With fewer than OPENING_DISCS on the board, every move is random.
FIRST_PROGRAM, END_PROGRAM, CHANCE, OPENING_DISCS, ASKS_PYTHON = range(5)
BLACK, WHITE = 0, 1

_CERTAIN = 2**32
_LOW_HALF = np.uint64(0xFFFFFFFF)  # Of a draw: whether to move at random. The rest says which move.


class Schedule(NamedTuple):
    players: Ints
    seats: Ints
    """By colour and game: the row of `players`."""
    seeds: Words
    starts: Words
    """A row for each position: Black's and White's discs, and the colour to move."""
    start_of: Ints
    """By game: the row of `starts`."""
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


@lean
def play_range(
    code: Code,
    schedule: Schedule,
    first: int,
    end: int,
    turn: Turn,
    candidates: Candidates,
    rows: Words,
    book: Scorebook,
    python: tuple[int, int],
) -> None:
    """Play games `first` to `end`. `python` has the callbacks for primitives and for players."""
    for start in range(first, end, BATCH):
        games = min(BATCH, end - start)
        start_of = schedule.start_of[start : start + games]
        color, passes = _set_up(schedule.starts, start_of, turn), 0
        for ply in range(schedule.plies):
            passes = 0 if find_moves(turn, games) else passes + 1
            if ply == 0 and len(schedule.starts) > 1:
                _hold_back(schedule.starts, start_of, color, turn)
            if passes == 2:
                break
            seats = schedule.seats[color, start : start + games]
            if not passes and _move_without_scoring(schedule, seats, start, color, turn, python[1]):
                credits = book.credits[color, start:]
                _think(code, schedule.players, seats, turn, candidates, rows, python[0], credits)
            if book.log.shape[1]:
                _log_moves(turn, games, book.log[start:])
            make_moves(turn, games)
            color = 1 - color
        for game in range(games):
            book.discs[color, start + game] = bit_count(turn.own[game])
            book.discs[1 - color, start + game] = bit_count(turn.opponent[game])


@lean_inlined
def _set_up(starts: Words, start_of: Ints, turn: Turn) -> int:
    """Return the first game's colour to move. A spare lane gets an empty board, with no moves."""
    color = signed(starts[start_of[0], 2])
    for game in range(BATCH):
        turn.own[game] = turn.opponent[game] = turn.played[game] = NONE
    for game in range(len(start_of)):
        turn.own[game] = starts[start_of[game], color]
        turn.opponent[game] = starts[start_of[game], 1 - color]
    return color


@lean_inlined
def _hold_back(starts: Words, start_of: Ints, color: int, turn: Turn) -> None:
    """A game that the other colour begins waits for one ply, as if it began with a pass."""
    for game in range(len(start_of)):
        if signed(starts[start_of[game], 2]) != color:
            turn.legal[game] = NONE


@lean_inlined
def _same_player(seats: Ints, start: int) -> range:
    """The games from `start` on that have the same player to move."""
    end = not_negative(start)
    while end + LANES <= len(seats) and not mask_bits(load(seats, end) != seats[start]):
        end += LANES
    while end < len(seats) and seats[np.uint64(end)] == seats[start]:
        end += 1
    return range(start, end)


@lean_inlined
def _move_without_scoring(
    schedule: Schedule, seats: Ints, first: int, color: int, turn: Turn, python: int
) -> bool:
    """Settle the moves that fall to chance, to move order or to Python. True if any may be left."""
    start, any_scores = 0, False
    while start < len(seats):
        games, player = _same_player(seats, start), schedule.players[seats[start]]
        scores = player[FIRST_PROGRAM] < player[END_PROGRAM]
        if player[CHANCE] == _CERTAIN:
            _move_at_random(games, schedule.seeds[first:], turn)
        elif scores and not (player[CHANCE] or player[OPENING_DISCS] or schedule.random_ties):
            for game in games:
                not_negative(game)
                turn.to_score[game], turn.luck[game] = turn.legal[game], NONE
        else:
            _draw_lots(games, player, schedule.seeds[first:], schedule.random_ties, turn)
            if player[ASKS_PYTHON] and turn.to_score[start]:
                call_python(python, 2 * seats[start] + color)
            if not scores:
                turn.to_score[start : games.stop] = NONE
        start, any_scores = games.stop, any_scores or scores
    return any_scores


@lean_inlined
def _move_at_random(games: range, seeds: Words, turn: Turn) -> None:
    """What `_draw_lots` would do for the random player, with less work."""
    for game in games:
        not_negative(game)
        turn.square[game] = _random_square(turn.legal[game], _draw(seeds[game], turn.played[game]))
        turn.to_score[game] = NONE


@lean_inlined
def _draw_lots(games: range, player: Ints, seeds: Words, random_ties: bool, turn: Turn) -> None:
    """Each game gets a random move, or else the first in move order, to be scored."""
    chance, opening = np.uint64(player[CHANCE]), np.uint64(player[OPENING_DISCS])
    for game in games:
        not_negative(game)
        draw, legal = _draw(seeds[game], turn.played[game]), turn.legal[game]
        discs = bit_count(turn.own[game] | turn.opponent[game]) if opening else NONE
        by_chance = (draw & _LOW_HALF < chance) | (discs < opening)
        turn.square[game] = _random_square(legal, where(by_chance, draw, NONE))
        turn.to_score[game] = where(by_chance, NONE, legal)
        turn.luck[game] = where(random_ties, draw, NONE)


@lean_inlined
def _draw(seed: np.uint64, played: np.uint64) -> np.uint64:
    return mix(seed + (played + ONE) * GAMMA)


@lean_inlined
def _random_square(legal: np.uint64, draw: np.uint64) -> np.uint64:
    return nth_square(legal, np.uint64(scale_below(draw, bit_count(legal))))


@lean_inlined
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
    start_batch(python, candidates.own, candidates.opponent, candidates.starts[len(seats)])
    start = 0
    while start < len(seats):
        games, player = _same_player(seats, start), players[seats[start]]
        programs = range(player[FIRST_PROGRAM], player[END_PROGRAM])
        choose_moves(code, programs, games, turn, candidates, rows, python)
        if len(programs) > 1:
            _credit_voters(len(programs), games, turn, candidates, credits)
        start = games.stop


@lean
def _credit_voters(
    voters: int, games: range, turn: Turn, candidates: Candidates, credits: NDArray[np.uint8]
) -> None:
    for game in games:
        not_negative(game)
        if turn.to_score[game]:
            for voter in range(voters):
                credits[game, voter] += candidates.ballots[voter, game] == turn.square[game]


@lean
def _log_moves(turn: Turn, games: int, log: NDArray[np.uint8]) -> None:
    for game in range(games):
        if turn.legal[game]:
            log[game, turn.played[game]] = turn.square[game]
