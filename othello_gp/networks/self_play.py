"""TD(λ) in self-play (Sutton, 1988): play games in step, then learn from them, last move first.

What is learned is the value of a position for the side that has just moved. The model is a network,
or else Edgar's weight for each move number and class of square, which has no `layout`.
"""

import math
from typing import NamedTuple

import numpy as np

from evoplay import rng
from evoplay.jit import lean, lean_inlined
from evoplay.simd import aligned, bit_count, not_negative, signed, where
from othello_gp.engine.candidates import Candidates, lay_out, new_candidates
from othello_gp.engine.networks import (
    BLOCK,
    COLUMNS,
    SCRATCH,
    Indexes,
    Layout,
    Weights,
    add_up,
    find_indexes,
    read_boards,
)
from othello_gp.engine.program import Floats, Words
from othello_gp.engine.square_weights import MASKS
from othello_gp.engine.turn import BATCH, Turn, find_moves, make_moves, new_turn
from othello_gp.rules.bitboard import NONE
from othello_gp.rules.board import MAX_PLIES, Board

_BLACK_START, _WHITE_START = np.uint64(Board().black), np.uint64(Board().white)


class Rules(NamedTuple):
    decay: float
    """λ: how much of a target comes from beyond the next position."""
    exploration: float
    """The chance that a move is random."""
    opening_plies: int
    """Over this many first moves, that chance starts near 1 and falls."""
    margin: float
    """The share of the reward that is the lead in discs. The rest is for winning."""
    epsilon: float
    """The chance of a random move in the games that the values are for."""
    removes_luck: bool
    """A target takes the move that is expected under `epsilon`, not the one that was drawn."""
    sees_wipeouts: bool
    """A move that takes the last disc is known to win, and counts as a lead of 64."""
    greedy_share: float = 0.0
    """The share of games in which one side, unless it moves at random, takes the most discs."""


class Games(NamedTuple):
    """The games being played. All but `targets` are by ply and game."""

    own: Words
    """The mover's discs after the move; 0 for a pass."""
    opponent: Words
    luck: Floats
    """The move's value less the expected value. Subtracting it lowers the targets' variance."""
    errors: Floats
    """The position's target less its value, before it was learned from."""
    targets: Floats


class Memory(NamedTuple):
    turn: Turn
    candidates: Candidates
    scratch: Indexes
    indexes: Indexes


class SelfPlay:
    """Changes `weights` in place. `updated` has the lookups of `layout`, and then any others."""

    def __init__(
        self,
        weights: Weights,
        rules: Rules,
        seed: int,
        layout: Layout | None = None,
        updated: Layout | None = None,
    ) -> None:
        self._weights, self._rules, self._state = weights.reshape(-1), rules, rng.new_state(seed)
        self._layout, self._updated = layout, updated
        lookups = len(updated.lookups) // COLUMNS if updated else 0
        scratch, indexes = aligned((SCRATCH,), np.uint32), aligned((lookups * BLOCK,), np.uint32)
        self._memory = Memory(new_turn(), new_candidates(0), scratch, indexes)
        discs, numbers = np.zeros((2, MAX_PLIES, BATCH), np.uint64), np.zeros((2, MAX_PLIES, BATCH))
        self._games, self._plies = Games(*discs, *numbers, np.zeros(BATCH)), 0  # type: ignore[call-arg]

    def play_and_learn(self, count: int, rate: float) -> None:
        """Up to `BATCH` games."""
        self._plies = _play_and_learn(
            self._layout,
            self._updated,
            self._weights,
            self._rules,
            count,
            rate,
            self._games,
            self._memory,
            self._state,
        )

    def errors(self) -> tuple[Words, Words, Floats]:
        """Each position of the last games, as the mover's and the other's discs, and its error."""
        moved = self._games.own[: self._plies].nonzero()
        return self._games.own[moved], self._games.opponent[moved], self._games.errors[moved]


@lean
def _play_and_learn(
    layout: Layout | None,
    updated: Layout | None,
    weights: Weights,
    rules: Rules,
    count: int,
    rate: float,
    games: Games,
    memory: Memory,
    state: rng.State,
) -> int:
    """Return the plies played."""
    turn, candidates, plies, passes = memory.turn, memory.candidates, 0, 0
    for game in range(BATCH):
        turn.own[game] = _BLACK_START if game < count else NONE
        turn.opponent[game] = _WHITE_START if game < count else NONE
    while passes < 2:
        passes = 0 if find_moves(turn, count) else passes + 1
        for game in range(count):
            turn.to_score[game] = turn.legal[game]
        lay_out(turn, count, candidates)
        _evaluate(layout, weights, candidates, candidates.starts[count], memory.scratch)
        _choose(rules, plies, count, turn, candidates, games, state)
        make_moves(turn, count)
        plies += 1
    for game in range(count):
        lead = signed(bit_count(turn.own[game])) - signed(bit_count(turn.opponent[game]))
        if rules.sees_wipeouts and not (turn.own[game] and turn.opponent[game]):
            lead = 64 * np.sign(lead)
        games.targets[game] = (1 - rules.margin) * np.sign(lead) + rules.margin * lead / 64
    for ply in range(plies - 1, -1, -1):
        _learn(layout, updated, weights, rules.decay, ply, count, rate, games, memory)
    return plies


@lean_inlined
def _evaluate(
    layout: Layout | None, weights: Weights, candidates: Candidates, count: int, scratch: Indexes
) -> None:
    own, opponent, values = candidates.own, candidates.opponent, candidates.scores[:count]
    if layout is None:
        for i in range(count):
            values[i] = _weighted_squares(weights, own[i], opponent[i])
    else:
        add_up(layout, weights, own, opponent, values, scratch)
        for i in range(count):
            values[not_negative(i)] = _sigmoid(values[i])


@lean
def _choose(
    rules: Rules,
    ply: int,
    count: int,
    turn: Turn,
    candidates: Candidates,
    games: Games,
    state: rng.State,
) -> None:
    exploration = max(rules.exploration, 1 - (ply + 1) / (rules.opening_plies + 1))
    for game in range(BATCH):
        games.own[ply, game] = games.opponent[ply, game] = NONE
    for game in range(count):
        start, end = candidates.starts[game], candidates.starts[game + 1]
        if start == end:
            continue
        chosen, highest, total = start, -math.inf, 0.0
        for i in range(start, end):
            if rules.sees_wipeouts and not candidates.opponent[not_negative(i)]:
                candidates.scores[i] = 1.0
            value = float(candidates.scores[not_negative(i)])
            chosen = where(value > highest, i, chosen)
            highest, total = max(highest, value), total + value
        if game + 1 <= rules.greedy_share * count and (ply + game) % 2:
            chosen = _greediest(candidates, start, end)
        if rng.uniform(state) < exploration:
            chosen = start + rng.below(state, end - start)
        expected = (1 - rules.epsilon) * highest + rules.epsilon * total / (end - start)
        games.luck[ply, game] = candidates.scores[chosen] - expected if rules.removes_luck else 0.0
        games.own[ply, game] = candidates.own[chosen]
        games.opponent[ply, game] = candidates.opponent[chosen]
        turn.square[game] = candidates.square[chosen]


@lean_inlined
def _greediest(candidates: Candidates, start: int, end: int) -> int:
    chosen = start
    for i in range(start, end):
        if bit_count(candidates.own[i]) > bit_count(candidates.own[chosen]):
            chosen = i
    return chosen


@lean_inlined
def _learn(
    layout: Layout | None,
    updated: Layout | None,
    weights: Weights,
    decay: float,
    ply: int,
    count: int,
    rate: float,
    games: Games,
    memory: Memory,
) -> None:
    """Move the value of each position of this ply towards its λ-return."""
    own, opponent = games.own[ply], games.opponent[ply]
    for game in range(count):
        if updated is not None and game % BLOCK == 0:
            read_boards(updated, own[game:], opponent[game:], memory.scratch)
            lookups = len(updated.lookups) // COLUMNS
            find_indexes(updated.lookups, lookups, memory.scratch, memory.indexes)
        target = -games.targets[game]  # It was the other side's.
        if own[game]:
            if layout is None:
                value = _learn_squares(weights, own[game], opponent[game], target, rate)
            else:
                value = _learn_tables(layout, weights, memory.indexes, game % BLOCK, target, rate)
            games.errors[ply, game] = target - value
            target = decay * target + (1 - decay) * value - games.luck[ply, game]
        games.targets[game] = target


@lean_inlined
def _learn_tables(
    layout: Layout, weights: Weights, indexes: Indexes, lane: int, target: float, rate: float
) -> float:
    """Return the value before. It is looked up afresh, since another game may have changed it."""
    lookups, total = len(layout.lookups) // COLUMNS, np.float32(0)
    for number in range(lookups):
        total += weights[indexes[np.uint64(BLOCK * number + lane)]]
    value = _sigmoid(np.float64(total))
    step = np.float32(rate * (target - value) / lookups)
    for number in range(len(indexes) // BLOCK):
        weights[indexes[np.uint64(BLOCK * number + lane)]] += step
    return value


@lean_inlined
def _sigmoid(total: float) -> float:
    """Between -1 and 1. Unlike tanh, it is rounded the same way on every machine."""
    return total / math.sqrt(1 + total * total)


@lean_inlined
def _learn_squares(
    weights: Floats, own: np.uint64, opponent: np.uint64, target: float, rate: float
) -> float:
    value, row = _weighted_squares(weights, own, opponent), weights[_row(own, opponent) :]
    for n in range(len(MASKS)):
        row[n] += rate * (target - value) * _lead_within(MASKS[n], own, opponent)
    return value


@lean_inlined
def _weighted_squares(weights: Floats, own: np.uint64, opponent: np.uint64) -> float:
    total, row = 0.0, weights[_row(own, opponent) :]
    for n in range(len(MASKS)):
        total += row[n] * _lead_within(MASKS[n], own, opponent)
    return total


@lean_inlined
def _row(own: np.uint64, opponent: np.uint64) -> int:
    """Where the weights of this position's move number start."""
    return len(MASKS) * (signed(bit_count(own | opponent)) - 5)


@lean_inlined
def _lead_within(mask: np.uint64, own: np.uint64, opponent: np.uint64) -> float:
    return float(bit_count(own & mask)) - float(bit_count(opponent & mask))
