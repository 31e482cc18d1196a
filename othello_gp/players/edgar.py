"""A reconstruction of Astro Teller's Edgar, whose own weights are not available.

Like the original, it has a weight for each square and move number, learned from 70,000 games with
temporal credit assignment. Ours are learned by TD(λ) in self-play (Sutton, 1988), and squares that
the board's symmetries exchange share a weight. `python -m othello_gp train-edgar` repeats that.
"""

import json
from importlib import resources

import numpy as np

from evoplay.seeding import derive_seed
from othello_gp.engine.program import Ints
from othello_gp.networks.network import MOVES
from othello_gp.networks.self_play import Rules, SelfPlay
from othello_gp.rules.squares import CLASSES

GAMES = 70_000
SEED = 13
"""The first seed whose player matches the record in two ways: it keeps 40 discs against random
trees, and no tree of up to three nodes wipes it out."""

_RULES = Rules(
    decay=0.85,
    exploration=0.1,
    opening_plies=0,
    margin=1.0,
    epsilon=0.1,
    removes_luck=False,
    sees_wipeouts=False,
)
_FIRST_RATE = 0.002  # It falls in a straight line to zero.
_SCALE = 100_000  # Weights ship as whole numbers, so that play is the same on every machine.


def load_weights() -> Ints:
    """The shipped weights, by move number and class of square."""
    text = (resources.files("othello_gp") / "data" / "edgar.json").read_text(encoding="utf-8")
    return np.array(json.loads(text)["weights"], np.int64)


def train(seed: int = SEED, games: int = GAMES) -> str:
    """Learn the weights, and return them as the text of `data/edgar.json`."""
    weights = np.zeros((MOVES, len(CLASSES)))
    player = SelfPlay(weights, _RULES, derive_seed(seed, "edgar"))
    for game in range(games):
        player.play_and_learn(1, _FIRST_RATE * (1 - game / games))
    rows = ",\n".join(f"  {row}" for row in np.rint(weights * _SCALE).astype(int).tolist())
    header = json.dumps({"seed": seed, "games": games, "squares": CLASSES})
    return f'{header[:-1]},\n "weights": [\n{rows}\n ]}}\n'
