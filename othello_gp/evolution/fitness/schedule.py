"""Who plays whom: each tree's opponents, colours and seeds, laid out as arrays."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoplay.seeding import draw_seed

Colors = Literal["black", "white", "both"]


class Schedule(NamedTuple):
    """Each array has a row for each tree, and a column for each of its games."""

    rivals: NDArray[np.int64]
    as_white: NDArray[np.bool_]
    seeds: NDArray[np.uint64]


def draw_schedule(
    shape: tuple[int, int],
    pool_sizes: Sequence[int],
    weights: Sequence[float],
    colors: Colors,
    *,
    common: bool,
) -> Schedule:
    """Games against pools of rivals, which are numbered through from the first pool to the last.

    Every tree meets each pool equally often, as near to its weight as whole games allow, so that
    no tree owes its fitness to an easier mixture. With `common`, all the rows are equal.
    """
    generator, games = np.random.default_rng(draw_seed()), shape[1]
    drawn = (1, games) if common else shape
    turns = (np.arange(games) + generator.random()) / games
    pools = np.searchsorted(np.cumsum(weights)[:-1] / sum(weights), turns, side="right")
    sizes = np.asarray(pool_sizes)
    members = (generator.random(drawn) * sizes[pools]).astype(np.int64)
    rivals = (np.cumsum(sizes) - sizes)[pools] + members
    as_white = np.full(games, colors == "white")
    if colors == "both":
        as_white[generator.integers(2) :: 2] = True
    seeds = generator.integers(2**64, size=drawn, dtype=np.uint64)
    return Schedule(
        np.broadcast_to(rivals, shape),
        np.broadcast_to(as_white, shape),
        np.broadcast_to(seeds, shape),
    )


def distinct_games(
    pairings: NDArray[np.int64], seeds: NDArray[np.uint64]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each distinct game first stands, in the order of pairings, and which each game is.

    A pairing's seeds are all 0 if it leaves nothing to chance.
    """
    drawn = np.sort(seeds[seeds != 0])
    # Ordering by seed too is several times slower, and only common games need it.
    are_common = (drawn[1:] == drawn[:-1]).any()
    order = np.lexsort((seeds, pairings)) if are_common else np.argsort(pairings, kind="stable")
    pairings, seeds = pairings[order], seeds[order]
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = (pairings[1:] != pairings[:-1]) | (seeds[1:] != seeds[:-1])
    which = np.empty_like(order)
    which[order] = np.cumsum(is_first) - 1
    return order[is_first], which
