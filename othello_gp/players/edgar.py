"""A reconstruction of Astro Teller's Edgar, whose own weights are not available.

Like the original, it has a weight for each square and move number, learned from 70,000 games with
temporal credit assignment. Ours are learned by TD(λ) in self-play (Sutton, 1988), and squares that
the board's symmetries exchange share a weight. `python -m othello_gp train-edgar` repeats that.
"""

import json
import math
from importlib import resources

import numpy as np

from evoplay import rng
from evoplay.jit import kernel
from evoplay.seeding import derive_seed
from evoplay.simd import bit_count, signed, trailing_zeros
from othello_gp.engine.program import Floats, Ints
from othello_gp.engine.square_weights import MASKS
from othello_gp.rules.bitboard import ONE, after_move, legal_moves, nth_square
from othello_gp.rules.board import Board
from othello_gp.rules.squares import CLASSES

GAMES = 70_000
SEED = 13
"""The first seed whose player matches the record in two ways: it keeps 40 discs against random
trees, and no tree of up to three nodes wipes it out."""

_BLACK_START, _WHITE_START = np.uint64(Board().black), np.uint64(Board().white)
_MOVES = 60
_EXPLORATION = 0.1
_LAMBDA = 0.85
_FIRST_RATE = 0.002  # It falls in a straight line to zero.
_SCALE = 100_000  # Weights ship as whole numbers, so that play is the same on every machine.


def load_weights() -> Ints:
    """The shipped weights, by move number and class of square."""
    text = (resources.files("othello_gp") / "data" / "edgar.json").read_text(encoding="utf-8")
    return np.array(json.loads(text)["weights"], np.int64)


def train(seed: int = SEED, games: int = GAMES) -> str:
    """Learn the weights, and return them as the text of `data/edgar.json`."""
    weights = np.zeros((_MOVES, len(CLASSES)))
    _self_play(weights, games, rng.new_state(derive_seed(seed, "edgar")))
    rows = ",\n".join(f"  {row}" for row in np.rint(weights * _SCALE).astype(int).tolist())
    header = json.dumps({"seed": seed, "games": games, "squares": CLASSES})
    return f'{header[:-1]},\n "weights": [\n{rows}\n ]}}\n'


@kernel
def _self_play(weights: Floats, games: int, state: rng.State) -> None:
    features, movers = np.zeros(weights.shape), np.zeros(_MOVES)
    for game in range(games):
        moves, lead = _play(weights, features, movers, state)
        _learn(weights, features[:moves], movers, lead, _FIRST_RATE * (1 - game / games))


@kernel
def _play(weights: Floats, features: Floats, movers: Floats, state: rng.State) -> tuple[int, int]:
    """Note who made each move (1 for Black) and what it left. Return the moves and Black's lead."""
    own, opponent, mover, move = _BLACK_START, _WHITE_START, 1, 0
    while legal_moves(own, opponent) or legal_moves(opponent, own):
        legal = legal_moves(own, opponent)
        if legal:
            if rng.uniform(state) < _EXPLORATION:
                square = nth_square(legal, np.uint64(rng.below(state, bit_count(legal))))
            else:
                square = _best_move(own, opponent, weights[move], features[move])
            own, opponent = after_move(own, opponent, square)
            _describe(own, opponent, features[move])
            movers[move] = mover
            move += 1
        own, opponent, mover = opponent, own, -mover
    return move, mover * (signed(bit_count(own)) - signed(bit_count(opponent)))


@kernel
def _best_move(own: np.uint64, opponent: np.uint64, weights: Floats, features: Floats) -> np.uint64:
    legal, best, highest = legal_moves(own, opponent), np.uint64(0), -math.inf
    while legal:
        mover, waiting = after_move(own, opponent, trailing_zeros(legal))
        _describe(mover, waiting, features)
        score = _dot(weights, features)
        if score > highest:
            best, highest = trailing_zeros(legal), score
        legal &= legal - ONE
    return best


@kernel
def _describe(own: np.uint64, opponent: np.uint64, features: Floats) -> None:
    for n in range(len(MASKS)):
        features[n] = float(bit_count(own & MASKS[n])) - float(bit_count(opponent & MASKS[n]))


@kernel
def _learn(weights: Floats, features: Floats, movers: Floats, lead: int, rate: float) -> None:
    """Move each position's value, for the side that made it, towards its λ-return."""
    target = lead / 64
    for move in range(len(features) - 1, -1, -1):
        value = movers[move] * _dot(weights[move], features[move])
        for n in range(weights.shape[1]):
            weights[move, n] += rate * (target - value) * movers[move] * features[move, n]
        target = _LAMBDA * target + (1 - _LAMBDA) * value


@kernel
def _dot(weights: Floats, features: Floats) -> float:
    total = 0.0
    for n in range(len(weights)):
        total += weights[n] * features[n]
    return total
