"""Elo ratings with 95% intervals, by a Bradley-Terry fit.

The fit is a logistic regression with a row for each match and a column for each player. It is
written out because statsmodels needs that matrix dense, which is too slow for 1,000 players.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse, special
from scipy.sparse import csgraph

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_ELO_PER_LOGIT = 400 / math.log(10)
_QUANTILE = 0.975
_MOST_STEPS = 100
_TOLERANCE = 0.01  # The last step of the fit, in standard errors.


class Rating(NamedTuple):
    """`low` or `high` is infinite if the games set no limit on that side."""

    elo: float
    low: float
    high: float


def fit_ratings(
    results: Mapping[tuple[str, str], tuple[float, float, float]],
) -> dict[str, Rating]:
    """The ratings, best first, from the wins, draws and losses of each pair's first player.

    They estimate the ratings of an endless round robin, which exist even if the model is wrong.
    """
    if not results:
        return {}
    names = list(dict.fromkeys(name for pair in results for name in pair))
    number = {name: n for n, name in enumerate(names)}
    first, second = np.array([(number[a], number[b]) for a, b in results]).T
    model = _Model(first, second, np.array(list(results.values()), float))
    strengths, leverage = model.fit()
    anchors, has_low, has_high = _anchors(model.took_points())
    for group in range(model.groups.max() + 1):  # One, unless no games link some players.
        members = model.groups == group
        zero = members & anchors if anchors[members].any() else members
        strengths[members] -= strengths[zero].mean()
    margins = model.margins(strengths, leverage, anchors)
    low = np.where(has_low, strengths - margins, -np.inf)
    high = np.where(has_high, strengths + margins, np.inf)
    rows = (_ELO_PER_LOGIT * np.column_stack([strengths, low, high])).tolist()
    return {names[n]: Rating(*rows[n]) for n in np.argsort(-strengths, kind="stable")}


class _Model:
    """A match's expected score is the logistic function of the difference in strength."""

    def __init__(self, first: NDArray[np.intp], second: NDArray[np.intp], counts: Floats) -> None:
        self.first, self.second = first, second
        self.wins, self.draws, self.losses = counts.T
        self.games, self.points = counts.sum(axis=1), self.wins + self.draws / 2
        self.players = int(max(first.max(), second.max())) + 1
        identity = sparse.eye_array(self.players, format="csr")
        self.design: Any = identity[first] - identity[second]  # Sparse: +1 and -1 in each row.
        self.groups = csgraph.connected_components(self._laplacian(self.games))[1]

    def fit(self) -> tuple[Floats, Floats]:
        """The strengths, and each match's leverage.

        Firth's penalty keeps the strength of an unbeaten player finite. It is the same as adding
        to each match a part of one game, as large as its leverage, half won and half lost.
        """
        strengths = np.zeros(self.players)
        for _ in range(_MOST_STEPS):
            expected, variance = self._predict(strengths)
            leverage = self._leverage(self.games * variance)
            games, points = self.games + leverage, self.points + leverage / 2
            gradient = self.design.T @ (points - games * expected)
            step = self._solve(games * variance, gradient)
            # Newton's method can overshoot, so no match's log odds may change too fast.
            allowed = 2 + np.abs(self.design @ strengths) / 2
            strengths += step / max((np.abs(self.design @ step) / allowed).max(), 1)
            if step @ gradient < _TOLERANCE**2:
                break
        return strengths, leverage

    def margins(self, strengths: Floats, leverage: Floats, anchors: Mask) -> Floats:
        """Half of each interval, from sandwich estimates, which do not assume that the model fits.

        The chance in the games always counts. So does the choice of opponents, as far as pairs
        were left out.
        """
        expected, variance = self._predict(strengths)
        influence = self._covariance((self.games + leverage) * variance)
        influence -= (influence @ anchors / anchors.sum())[:, None]

        def sandwich(squared_residuals: Floats) -> Floats:
            filling = self._laplacian(squared_residuals) @ influence
            return np.asarray(np.einsum("ij,ij->j", influence, filling)).clip(0)

        by_game = special.ndtri(_QUANTILE) ** 2 * sandwich(
            (self.wins + leverage / 2) * (1 - expected) ** 2
            + self.draws * (0.5 - expected) ** 2
            + (self.losses + leverage / 2) * expected**2
        )
        played = len(self.games) / math.comb(self.players, 2)
        if played == 1:
            return np.sqrt(by_game)
        # The fit follows a match as far as its leverage, so the residual is too small (HC3).
        residuals = (self.points - self.games * expected) / np.maximum(1 - leverage, 0.1)
        degrees_of_freedom = abs(self.design).T @ (1 - leverage)
        t = special.stdtrit(np.maximum(degrees_of_freedom, 1), _QUANTILE)
        by_match = t**2 * sandwich(residuals**2)
        margins = np.sqrt(by_game + (1 - played) * np.maximum(by_match - by_game, 0))
        # One or two opponents cannot show how much the choice of them matters.
        return np.where(degrees_of_freedom < 1, np.inf, margins)

    def took_points(self) -> sparse.csr_array:
        """A graph with an edge from each player to all from whom it took at least a draw."""
        takers = np.concatenate([self.first, self.second])
        givers = np.concatenate([self.second, self.first])
        took = np.concatenate([self.wins + self.draws, self.losses + self.draws]) > 0
        shape = self.players, self.players
        return sparse.csr_array((took[took], (takers[took], givers[took])), shape)

    def _predict(self, strengths: Floats) -> tuple[Floats, Floats]:
        """Each match's expected score, and the variance of one game without draws."""
        lead = self.design @ strengths
        expected: Floats = special.expit(lead)
        return expected, expected * special.expit(-lead)

    def _laplacian(self, weights: Floats) -> Any:
        return self.design.T @ sparse.diags_array(weights) @ self.design

    def _information(self, weights: Floats) -> Floats:
        """Only differences are known, so one player of each group is tied to zero."""
        information: Floats = self._laplacian(weights).toarray(order="F")
        tied = np.unique(self.groups, return_index=True)[1]
        information[tied, tied] += 1
        return information

    def _solve(self, weights: Floats, gradient: Floats) -> Floats:
        factor = linalg.cho_factor(self._information(weights), overwrite_a=True)
        return linalg.cho_solve(factor, gradient)

    def _covariance(self, weights: Floats) -> Floats:
        return linalg.inv(self._information(weights), overwrite_a=True)

    def _leverage(self, weights: Floats) -> Floats:
        covariance, a, b = self._covariance(weights), self.first, self.second
        return weights * (covariance[a, a] + covariance[b, b] - 2 * covariance[a, b])


def _anchors(took_points: sparse.csr_array) -> tuple[Mask, Mask, Mask]:
    """The players whose mean is zero; and those whose rating has a lower, and an upper, limit.

    An unbeaten player may be any amount stronger, and would move a mean of all by any amount. So
    the anchors are the largest strongly connected component, or all if none has two players.
    """
    components = csgraph.connected_components(took_points, connection="strong")[1]
    sizes = np.bincount(components)[components]
    anchors = (components == components[sizes.argmax()]) | (sizes.max() == 1)
    sources = np.flatnonzero(anchors)[: None if sizes.max() == 1 else 1]
    has_low, has_high = (
        np.isfinite(csgraph.dijkstra(graph, indices=sources).max(axis=0))
        for graph in (took_points.T, took_points)
    )
    return anchors, has_low, has_high
