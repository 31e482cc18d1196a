"""Positions to learn from: all the legal moves of each, with a teacher's value of every move."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evoplay.errors import EvoplayError
from evoplay.jit import lean
from evoplay.simd import trailing_zeros
from othello_gp.engine.games import Starts, play_games
from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Floats, Ints, Program, Words
from othello_gp.players.player import Evaluator, Player, Randomised
from othello_gp.players.searching import SearchPlayer
from othello_gp.rules.bitboard import ONE, after_move, legal_moves
from othello_gp.rules.board import Board, after_moves, move_counts, trail
from othello_gp.rules.squares import index_of
from othello_gp.search.alphabeta import values_after

Moves = tuple[Board, Sequence[str]]
"""A game: its start, and the squares played."""

_SQUASH = 0.28  # A score that leads by the usual amount gets a value of 0.64.
_MISSED_MOVE = 0.1  # What any other move loses, where the teacher only says which is best.
_EXPLORATION = 0.1  # The chance of a random move.
_VALUES_AT_ONCE = 2**18  # About what the processor's cache holds.


class Positions(NamedTuple):
    """The first three have an entry for each legal move, position by position."""

    own: Words
    """The discs of the side that made the move, after it."""
    opponent: Words
    values: Floats
    """What the teacher thinks of the move, from 0 to 1."""
    counts: Ints
    """By position: its legal moves, which are at least two."""

    @property
    def firsts(self) -> Ints:
        """By position: where its moves begin."""
        return np.cumsum(self.counts) - self.counts

    def take(self, chosen: NDArray[np.bool_]) -> Self:
        rows = chosen.repeat(self.counts)
        return type(self)(
            self.own[rows], self.opponent[rows], self.values[rows], self.counts[chosen]
        )

    def regrets(self, programs: Sequence[Program]) -> Floats:
        """By program and position: how far the value of its choice is below the best move's."""
        regrets = np.empty((len(programs), len(self.counts)))
        step = max(1, _VALUES_AT_ONCE // len(self.own))
        for at in range(0, len(programs), step):
            scores = Machine(programs[at : at + step]).score(self.own, self.opponent)
            _find_regrets(scores, self.values, self.counts, regrets[at : at + step])
        return regrets


@lean
def _find_regrets(scores: Floats, values: Floats, counts: Ints, regrets: Floats) -> None:
    """Moves that tie count by their mean, as if chance chose among them. NaN ranks lowest."""
    for program in range(len(scores)):
        first = 0
        for position, count in enumerate(counts):
            highest, total, ties, best = np.nan, 0.0, 0, 0.0
            for move in range(first, first + count):
                score, best = scores[program, move], max(best, values[move])
                if score > highest or (highest != highest and score == score):
                    highest, total, ties = score, 0.0, 0
                if score == highest or highest != highest:
                    total, ties = total + values[move], ties + 1
            regrets[program, position] = max(best - total / ties, 0.0)
            first += count


def sample_games(
    learners: Sequence[Player],
    rivals: Sequence[Player],
    weights: Sequence[float],
    starts: Starts,
    count: int,
    rng: np.random.Generator,
) -> list[Moves]:
    """A learner against the rivals or, without one, the rivals against each other."""
    one, other = rng.choice(len(rivals), (2, count), p=np.divide(weights, sum(weights)))
    if learners:
        one[:] = len(rivals)
    players = [
        Randomised(each, max(_EXPLORATION - each.strategy.epsilon, 0))
        for each in (*rivals, *learners)
    ]
    as_white = np.arange(count) >= count / 2
    other = other[np.lexsort((other, as_white))]  # A player's games are quicker side by side.
    black, white = np.where(as_white, [other, one], [one, other])
    seeds, begins = rng.bit_generator.random_raw(count), rng.integers(len(starts.rows), size=count)
    played = play_games(
        players, black, white, seeds, ties="random", record=True, starts=starts, start_of=begins
    )
    return [(starts.boards[start], played.squares(game)) for game, start in enumerate(begins)]


def taught_positions(
    games: Sequence[Moves], teacher: Player | None, count: int, rng: np.random.Generator
) -> Positions:
    """Positions with a choice, drawn from the games. Without a teacher, the move played is best."""
    rows, places = _drawn(games, count, rng)
    counts = move_counts(rows).astype(np.int64)
    own, opponent, squares = after = np.empty((3, counts.sum()), np.uint64)
    _make_all_moves(rows, after)
    positions, valued = Positions(own, opponent, np.zeros(len(own)), counts), _valued(teacher, rows)
    if teacher and (moves := valued.repeat(counts)).any():
        by_white = rows[:, 2].repeat(counts)[moves] == 1
        scores = _scores(teacher, own[moves], opponent[moves], by_white)
        positions.values[moves] = _squashed(scores, (own | opponent)[moves])
    for (game, ply), first, size in zip(
        places[~valued], positions.firsts[~valued], counts[~valued], strict=True
    ):
        best = list(map(index_of, _best_moves(teacher, games[game], ply)))
        is_best = np.isin(squares[first : first + size], best)
        positions.values[first : first + size] = _MISSED_MOVE * is_best
    return positions


def _drawn(games: Sequence[Moves], count: int, rng: np.random.Generator) -> tuple[Words, Ints]:
    """Rows of the games' trails, and the game and the ply of each."""
    trails = [trail(start, moves)[:-1] for start, moves in games]
    lengths, rows = np.array(list(map(len, trails))), np.vstack(trails)
    game_of = np.repeat(np.arange(len(games)), lengths)
    places = np.column_stack(
        [game_of, np.arange(len(rows)) - (lengths.cumsum() - lengths)[game_of]]
    )
    counts = move_counts(rows)
    if not len(choices := np.flatnonzero(counts > 1)):
        raise EvoplayError("these games have no move at which there was a choice")
    chosen = rng.choice(choices, count, replace=count > len(choices))
    chosen = chosen[np.argsort(counts[chosen], kind="stable")]  # Loops of one length are quicker.
    return rows[chosen], places[chosen]


@lean
def _make_all_moves(rows: Words, after: Words) -> None:
    """For the rows of a `trail`. `after` gets the mover's discs, the other's, and the squares."""
    at = 0
    for row in range(len(rows)):
        turn = np.int64(rows[row, 2])
        own, opponent = rows[row, turn], rows[row, 1 - turn]
        moves = legal_moves(own, opponent)
        while moves:
            after[2, at] = trailing_zeros(moves)
            after[0, at], after[1, at] = after_move(own, opponent, after[2, at])
            moves, at = moves & moves - ONE, at + 1


def _valued(teacher: Player | None, rows: Words) -> NDArray[np.bool_]:
    """In the other positions, the teacher only says which moves are best."""
    if isinstance(teacher, SearchPlayer):
        return np.asarray(np.bitwise_count(~(rows[:, 0] | rows[:, 1])) > teacher.endgame)
    return np.full(len(rows), isinstance(teacher, Evaluator))


def _best_moves(teacher: Player | None, game: Moves, ply: int) -> Sequence[str]:
    start, moves = game
    if teacher is None:
        return [moves[ply]]
    board = after_moves(start, moves[:ply])  # An outside engine needs the moves so far.
    return (
        teacher.best_moves(board) if isinstance(teacher, SearchPlayer) else [teacher.choose(board)]
    )


def _scores(teacher: Player, own: Words, opponent: Words, by_white: NDArray[np.bool_]) -> Floats:
    player, depth = (
        (teacher.player, teacher.depth) if isinstance(teacher, SearchPlayer) else (teacher, 1)
    )
    assert isinstance(player, Evaluator)
    scores = np.empty(len(own))
    for is_white in False, True:
        # A search scores its leaves for the side that has the last ply.
        program = player.program.for_color("white" if is_white == depth % 2 else "black")
        machine, rows = Machine([program]), by_white == is_white
        discs = own[rows], opponent[rows]
        scores[rows] = (
            machine.score(*discs)[0] if depth == 1 else values_after(*discs, depth, machine)
        )
    return scores


def _squashed(scores: Floats, discs: Words) -> Floats:
    """From 0 to 1, in the same order, by how a score compares with the others of its move number.

    So a choice counts for little where the game is already decided, whatever the teacher's scale.
    """
    scores = np.nan_to_num(scores, nan=-1e300, posinf=1e300, neginf=-1e300).clip(-1e300, 1e300)
    numbers, leads = np.bitwise_count(discs), np.empty(len(scores))
    for number in np.unique(numbers):
        same = numbers == number
        leads[same] = scores[same] - np.median(scores[same])
    sizes = np.abs(leads[(leads != 0) & (np.abs(leads) < 1e299)])
    usual = np.median(sizes) if len(sizes) else 1.0
    with np.errstate(over="ignore"):
        # Rounded, since tanh differs in its last digit between processors.
        return np.round(0.5 + 0.5 * np.tanh(_SQUASH * leads / usual), 6)
