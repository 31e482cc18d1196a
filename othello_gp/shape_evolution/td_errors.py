"""Where a network is wrong, and how much of that a shape could explain.

One square more changes a score by less than a match can measure. But it shows in the errors of a
few thousand games, and those are quick to add up for every square that a shape could take.
"""

import numpy as np

from evoplay.jit import lean
from evoplay.simd import aligned
from othello_gp.engine.networks import (
    BLOCK,
    COLUMNS,
    SCRATCH,
    Indexes,
    Layout,
    find_indexes,
    read_boards,
)
from othello_gp.engine.program import Floats, Words
from othello_gp.engine.turn import BATCH
from othello_gp.networks.learning import self_play
from othello_gp.networks.network import Network, Shape, lookups_of
from othello_gp.networks.self_play import Rules
from othello_gp.rules.squares import readings

_RULES = Rules(
    decay=0.3,
    exploration=0.2,
    opening_plies=6,
    margin=0.7,
    epsilon=0.1,
    removes_luck=True,
    sees_wipeouts=True,
)
_SHRINKAGE = 20.0  # A weight that is seen n times is multiplied by n / (n + this).


class Errors:
    """Two samples of self-play, of at least `games` in all, from which nothing is learned."""

    def __init__(self, network: Network, games: int, seed: int) -> None:
        player, batches = self_play(network, _RULES, seed), []
        for _ in range(max(2, -(-games // BATCH))):
            player.play_and_learn(BATCH, 0.0)
            batches.append(player.errors())
        self._halves = [
            [np.concatenate(each) for each in zip(*batches[half::2], strict=True)]
            for half in range(2)
        ]
        for half in self._halves:
            half[:2] = (np.pad(discs, (0, BLOCK)) for discs in half[:2])  # For a whole last block.
            half[2] -= half[2].mean()  # Any shape at all would explain that.

    def explained_by(self, shape: Shape) -> float:
        """How far the two samples agree on what each weight lacks. Noise alone gives about 0."""
        layout = Layout(lookups_of([readings(shape)]), np.zeros(65, np.uint32))
        tallies = np.zeros((2, 3 ** len(shape), 2))
        scratch, indexes = aligned((SCRATCH,), np.uint32), aligned((8 * BLOCK,), np.uint32)
        for (own, opponent, errors), tally in zip(self._halves, tallies, strict=True):
            _tally(layout, own, opponent, errors, tally, scratch, indexes)
        counts, sums = tallies[:, :, 0], tallies[:, :, 1]
        return float(np.sum(sums[0] * sums[1] / (counts.sum(axis=0) + _SHRINKAGE)))


@lean
def _tally(
    layout: Layout,
    own: Words,
    opponent: Words,
    errors: Floats,
    tally: Floats,
    scratch: Indexes,
    indexes: Indexes,
) -> None:
    """For each weight: how many positions use it, and the sum of their errors."""
    lookups = len(layout.lookups) // COLUMNS
    for start in range(0, len(errors), BLOCK):
        count = min(BLOCK, len(errors) - start)
        read_boards(layout, own[start:], opponent[start:], scratch)
        find_indexes(layout.lookups, lookups, scratch, indexes)
        for i in range(count):
            for number in range(lookups):
                index = indexes[np.uint64(BLOCK * number + i)]
                tally[index, 0] += 1.0
                tally[index, 1] += errors[np.uint64(start + i)]
