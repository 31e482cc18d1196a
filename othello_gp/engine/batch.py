"""Plays a batch of games in step. A pass counts as a ply, so all have the same colour to move."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.jit import lean, lean_inlined
from evoplay.rng import GAMMA, mix
from evoplay.simd import LANES, bit_count, load, mask_bits, not_negative, signed, store, where
from othello_gp.engine.callback import call_python
from othello_gp.engine.candidates import Candidates, choose_moves, lay_out, score_candidates
from othello_gp.engine.program import Code, Ints, Words
from othello_gp.engine.turn import BATCH, Turn, find_moves, make_moves
from othello_gp.engine.user_calls import start_batch
from othello_gp.rules.bitboard import NONE, ONE, nth_square

# The columns of `Schedule.players`. CHANCE is the probability of a random move, times 2**32.
# With fewer than OPENING_DISCS on the board, every move is random.
FIRST_PROGRAM, END_PROGRAM, CHANCE, OPENING_DISCS, ASKS_PYTHON = range(5)
BLACK, WHITE = 0, 1

# The low half of a random number decides whether to move at random, and the high half which move.
_LOW_HALF = np.uint64(0xFFFFFFFF)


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
    """The results of the games."""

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
    """Play games `first` to `end`. `python` has the callbacks for primitives and for players.

    With a callback for players, there must be just one game.
    """
    for start in range(first, end, BATCH):
        games = min(BATCH, end - start)
        start_of = schedule.start_of[start : start + games]
        color, passes = _set_up(schedule.starts, start_of, turn), 0
        _seat_players(schedule, start, games, turn)
        for ply in range(schedule.plies):
            passes = 0 if find_moves(turn, games) else passes + 1
            if ply == 0 and len(schedule.starts) > 1:
                _hold_back(schedule.starts, start_of, color, turn)
            if passes == 2:
                break
            seats = schedule.seats[color, start : start + games]
            must_choose = _draw_moves(turn, games, color, schedule.random_ties)
            if must_choose and schedule.players[seats[0], ASKS_PYTHON]:
                call_python(python[1], 2 * seats[0] + color)
            elif must_choose:
                _score_and_choose(
                    code, schedule.players, seats, color, turn, candidates, rows, python[0]
                )
                if book.credits.shape[2]:
                    _credit_voters(
                        schedule.players, seats, turn, candidates, book.credits[color, start:]
                    )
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
def _seat_players(schedule: Schedule, start: int, games: int, turn: Turn) -> None:
    """Copy each game's seed and players into `turn`, where they can be read as vectors."""
    for game in range(games):
        turn.seed[game] = schedule.seeds[start + game]
    for color in range(2):
        seats, end = schedule.seats[color, start:], games
        for game in range(games - 1, -1, -1):
            player, at = schedule.players[seats[game]], color * BATCH + game
            turn.chance[at], turn.opening_discs[at] = player[CHANCE], player[OPENING_DISCS]
            turn.chooses[at] = (
                player[FIRST_PROGRAM] < player[END_PROGRAM] or player[ASKS_PYTHON] > 0
            )
            if seats[game] != seats[end - 1]:
                end = game + 1
            turn.group_end[at] = end


@lean
def _draw_moves(turn: Turn, games: int, color: int, random_ties: bool) -> bool:
    """Give each game a random move if chance says so, or else its first legal move.

    Return whether any player is still to choose a move instead.
    """
    must_choose, tie_bits = NONE, ~NONE if random_ties else NONE
    for i in range(0, games, LANES):
        at, legal = color * BATCH + i, load(turn.legal, i)
        chance, opening = load(turn.chance, at), load(turn.opening_discs, at)
        draw = discs = legal & NONE
        if random_ties or mask_bits(chance | opening != NONE):  # Else no game here needs them.
            draw = mix(load(turn.seed, i) + (load(turn.played, i) + ONE) * GAMMA)
            discs = bit_count(load(turn.own, i) | load(turn.opponent, i))
        by_chance = (draw & _LOW_HALF < chance) | (discs < opening)
        to_score = where(~by_chance & (load(turn.chooses, at) != NONE), legal, NONE)
        store(turn.to_score, i, to_score)
        store(turn.luck, i, draw & tie_bits)
        store(turn.square, i, where(by_chance, (draw >> 32) * bit_count(legal) >> 32, NONE))
        must_choose |= mask_bits(to_score != NONE)
    for game in range(games):  # So far, `square` says how many legal moves to skip.
        turn.square[game] = nth_square(turn.legal[game], turn.square[game])
    return bool(must_choose)


@lean_inlined
def _score_and_choose(
    code: Code,
    players: Ints,
    seats: Ints,
    color: int,
    turn: Turn,
    candidates: Candidates,
    rows: Words,
    python: int,
) -> None:
    lay_out(turn, len(seats), candidates)
    start_batch(python, candidates.own, candidates.opponent, candidates.starts[len(seats)])
    game = 0
    while game < len(seats):
        games = range(not_negative(game), signed(turn.group_end[np.uint64(color * BATCH + game)]))
        player = players[np.uint64(seats[game])]
        programs = range(player[FIRST_PROGRAM], player[END_PROGRAM])
        score_candidates(code, programs, games, turn, candidates, rows, python)
        game = games.stop
    choose_moves(len(seats), turn, candidates)


@lean
def _credit_voters(
    players: Ints, seats: Ints, turn: Turn, candidates: Candidates, credits: NDArray[np.uint8]
) -> None:
    for game, seat in enumerate(seats):
        voters = players[seat, END_PROGRAM] - players[seat, FIRST_PROGRAM]
        if voters > 1 and turn.to_score[game]:
            for voter in range(voters):
                credits[game, voter] += candidates.ballots[voter, game] == turn.square[game]


@lean
def _log_moves(turn: Turn, games: int, log: NDArray[np.uint8]) -> None:
    for game in range(games):
        if turn.legal[game]:
            log[game, turn.played[game]] = turn.square[game]
