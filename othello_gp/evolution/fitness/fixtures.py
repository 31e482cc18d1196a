"""Who plays whom: each tree's opponents, colours and seeds, laid out as arrays."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Colors = Literal["black", "white", "both"]
Indices = NDArray[np.intp]


class Fixtures(NamedTuple):
    """Each array has a column for each game, and a row for each tree or one row for them all."""

    rivals: NDArray[np.int64]
    as_white: NDArray[np.bool_]
    seeds: NDArray[np.uint64]
    starts: NDArray[np.int64]
    """The numbers of the openings."""

    def seats(self, trees: NDArray[np.int64], first_rival: int) -> NDArray[np.int64]:
        """Black, White and the opening of every game, given the numbers of the trees' players."""
        own, rivals = trees[:, np.newaxis], first_rival + self.rivals
        seats = np.empty((3, len(trees), self.seeds.shape[1]), np.int64)
        seats[0], seats[2] = np.where(self.as_white, rivals, own), self.starts
        seats[1] = np.where(self.as_white, own, rivals)
        return seats.reshape(3, -1)

    def without_repeats(self) -> tuple["Fixtures", Indices]:
        """For one row of games without chance: the distinct ones, and which each game is."""
        games = (self.starts * (self.rivals.max() + 1) + self.rivals) * 2 + self.as_white
        _, firsts, which = np.unique(games[0], return_index=True, return_inverse=True)
        return Fixtures._make(each[:, firsts] for each in self), which

    def from_openings(self, count: int, games: int, seed: int, *, in_pairs: bool) -> "Fixtures":
        """`games` games from random openings, the same for every row.

        `in_pairs`, each of these games is played twice, once with each colour.
        """
        order = np.random.default_rng(seed).choice(count, min(count, games), replace=False)
        played = np.arange(games) // (1 + in_pairs)
        as_white = self.as_white[:, :1] ^ (np.arange(games) % 2 == 1) & in_pairs
        starts = order[np.newaxis, played % len(order)]
        return Fixtures(self.rivals[:, played], as_white, self.seeds[:, played], starts)


def draw_fixtures(
    seeds: Sequence[int],
    rows: range,
    all_rows: int,
    games: int,
    pool_sizes: Sequence[int],
    weights: Sequence[float],
    colors: Colors,
) -> Fixtures:
    """Games against pools of rivals, which are numbered through from the first pool to the last.

    Each seed gives a table of `all_rows` rows, of which only `rows` are made. Every row meets each
    pool equally often, as near to its weight as whole games allow, so that no tree owes its fitness
    to an easier mixture.
    """
    both = colors == "both"
    cells = len(rows) * games
    raw = np.array([_draw(seed, rows, all_rows, games, both) for seed in seeds])
    offsets, members = _uniform(raw[:, :1]), _uniform(raw[:, 1 : 1 + cells]).reshape(-1, games)
    coins, game_seeds = raw[:, 1 + cells : 2 + cells], raw[:, 1 + cells + both :].reshape(-1, games)
    turns = (np.arange(games) + offsets) / games
    pools = np.searchsorted(np.cumsum(weights)[:-1] / sum(weights), turns, side="right")
    sizes = np.asarray(pool_sizes)
    rivals = (np.cumsum(sizes) - sizes)[pools] + (members * sizes[pools]).astype(np.int64)
    if both:
        as_white = np.arange(games) % 2 == (coins >> np.uint64(31) & np.uint64(1)).astype(np.int64)
    else:
        as_white = np.full((1, games), colors == "white")
    return Fixtures(rivals, as_white, game_seeds, np.zeros((1, games), np.int64))


def _draw(seed: int, rows: range, all_rows: int, games: int, both: bool) -> NDArray[np.uint64]:
    """Random bits: for the order of the pools, each game's rival, the colours, each game's seed."""
    bits, cells = np.random.PCG64(seed), len(rows) * games
    if len(rows) == all_rows:
        return bits.random_raw(1 + cells + both + cells)
    before, after = rows.start * games, (all_rows - rows.stop) * games
    skips_and_counts = (0, 1), (before, cells), (after, int(both)), (before, cells)
    return np.concatenate([bits.advance(skip).random_raw(n) for skip, n in skips_and_counts])


def _uniform(raw: NDArray[np.uint64]) -> NDArray[np.float64]:
    """As numpy's generators make them, which are slow to set up for each tree."""
    return np.asarray((raw >> np.uint64(11)) * 2.0**-53)
