"""What positions say about the terms of a sum.

The sum's values give each move a probability, by a softmax, and so do the teacher's. The loss is
the cross-entropy between the two. Near the present sum it is quadratic in the weights, so a Newton
step is a linear regression, and the score test tells what a new term would gain.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoplay.jit import lean
from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Floats, Ints
from othello_gp.players.teaching import Positions
from othello_gp.trees.language import Language
from othello_gp.trees.nodes import Node

import os
_TEMPERATURE = float(os.environ.get("TE", 0.03))
_POSITIONS_AT_ONCE = 128  # So that all the terms' values stay in the processor's cache.
_LARGEST = 1e6  # A term with a larger value, or with NaN, would spoil the sums.
_NEWTON_STEPS = 8
_TINY = 1e-12


class Moments(NamedTuple):
    """Of some terms, as means over the positions."""

    covariances: Floats
    """Between the moves of a position: of the first terms with each, a row for each first term."""
    variances: Floats
    slopes: Floats
    """How fast the loss falls as a term's weight grows."""
    with_sum: Floats
    """The covariance with the present sum."""


class Imitation:
    """The loss on some positions, near a sum."""

    def __init__(self, positions: Positions, tree: Sequence[Node], language: Language) -> None:
        self.positions, self.language = positions, language
        self._firsts = positions.firsts
        machine = Machine([language.program(tree)])
        values = machine.score(positions.own, positions.opponent)[0]
        self._wanted = self._softmax(positions.values / _TEMPERATURE)
        self._values = self._scaled(np.where(np.abs(values) < _LARGEST, values, 0))
        chances = self._softmax(self._values)
        # With the sum's own chances, a move that it wrongly rules out would seem to cost nothing.
        self._chances = (self._wanted + chances) / 2
        errors = self._wanted - chances
        if os.environ.get("RKL"):
            v = np.where(np.abs(values) < _LARGEST, values, 0); target = positions.values / _TEMPERATURE
            f = 1.0
            for _ in range(3):
                p = self._softmax(f * v); c = v - self._for_each_move(np.add, p * v)
                f = (p * c) @ target / max((p * c) @ c, 1e-300)
            chances = self._softmax(f * v); mix = float(os.environ["RKL"])
            self._chances = p = (1 - mix) * chances + mix * self._wanted
            self._values = f * (v - self._for_each_move(np.add, p * v))
            errors = p * (target - self._for_each_move(np.add, p * target) - self._values)
        self._roots = np.sqrt(self._chances + _TINY)
        errors = errors / self._roots
        self._responses = np.array([errors, self._values * self._roots])
        self.loss = float(-self._wanted @ np.log(chances + 1e-300)) / len(positions.counts)

    def moments(self, terms: Sequence[Sequence[Node]], first: int) -> Moments:
        """The covariances are those of the `first` terms with all."""
        machine = Machine([self.language.program(each) for each in terms])
        covariances, sums = np.zeros((first, len(terms))), np.zeros((3, len(terms)))
        for rows, counts in self._blocks():
            values = machine.score(self.positions.own[rows], self.positions.opponent[rows])
            roots = self._roots[rows]
            _centre(values, counts, self._chances[rows], roots)
            covariances += values[:first] @ values.T
            sums[0] += np.einsum("ij,ij->i", values, values)
            sums[1:] += self._responses[:, rows] @ values.T
        count = len(self.positions.counts)
        return Moments(covariances / count, *sums / count)

    def _blocks(self) -> Iterator[tuple[slice, Ints]]:
        counts = self.positions.counts
        for at in range(0, len(counts), _POSITIONS_AT_ONCE):
            block, start = counts[at : at + _POSITIONS_AT_ONCE], self._firsts[at]
            yield slice(start, start + block.sum()), block

    def _softmax(self, values: Floats) -> Floats:
        powers = np.exp(values - self._for_each_move(np.maximum, values))
        return powers / self._for_each_move(np.add, powers)

    def _for_each_move(self, reduction: np.ufunc, values: Floats) -> Floats:
        return reduction.reduceat(values, self._firsts).repeat(self.positions.counts)

    def _scaled(self, values: Floats) -> Floats:
        """Times the factor with the least loss. A player's moves do not depend on its scale."""
        values = values - self._for_each_move(np.add, self._wanted * values)
        factor = 0.0
        for _ in range(_NEWTON_STEPS):
            weighted = self._softmax(factor * values) * values
            means = np.add.reduceat(weighted, self._firsts)
            if not (curvature := weighted @ values - means @ means) > 0:
                break
            factor -= (step := means.sum() / curvature)
            if abs(step) < 0.02 * abs(factor):
                break
        return factor * values


@lean
def _centre(values: Floats, counts: Ints, chances: Floats, roots: Floats) -> None:
    """Change each row so that the products of two rows add up to their covariances."""
    for term in range(len(values)):
        row, first = values[term], np.uint64(0)
        for count in counts:
            moves, mean = range(first, first + np.uint64(count)), 0.0
            for move in moves:
                mean += chances[move] * row[move]
            for move in moves:
                row[move] = (row[move] - mean) * roots[move]
            first += np.uint64(count)
