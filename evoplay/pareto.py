"""Fronts and crowding, as NSGA-II uses them (Deb, Pratap, Agarwal and Meyarivan, 2002).

`points` has a row for each individual and a column for each objective. Lower is better.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


def front_numbers(points: Points) -> NDArray[np.int64]:
    """0 for the points that nothing dominates, 1 for those that only they dominate, and so on."""
    import moocore  # DEAP's library for this. It is slow to import.

    ranks = np.asarray(moocore.pareto_rank(points), np.int64)
    return ranks - int(ranks.min())


def crowding(points: Points) -> NDArray[np.float64]:
    """The room round each point of one front: infinite at the ends. Scaled as DEAP's is."""
    distances, order = np.zeros(len(points)), np.arange(len(points))
    for column in points.T:
        order = order[np.argsort(column[order], kind="stable")]
        values = column[order]
        if extent := values[-1] - values[0]:
            distances[order[1:-1]] += (values[2:] - values[:-2]) / (points.shape[1] * extent)
        distances[order[[0, -1]]] = np.inf
    return distances


def crowded_places(points: Points) -> NDArray[np.float64]:
    """Each point's place: by its front, and within that by the most room. Equals share a place."""
    fronts, room = front_numbers(points), np.empty(len(points))
    by_front = np.argsort(fronts, kind="stable")
    for members in np.split(by_front, np.flatnonzero(np.diff(fronts[by_front])) + 1):
        room[members] = crowding(points[members]) if len(members) > 2 else np.inf
    _, by_room = np.unique(-room, return_inverse=True)
    return np.asarray(fronts * len(points) + by_room, np.float64)
