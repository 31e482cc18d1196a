"""What a teacher's positions say about the terms of a sum.

A softmax of the sum's values gives each move a chance. The sum should have a high expected value
by the teacher, with a bonus for entropy that keeps its weights finite. A natural-gradient step
towards that is a linear regression of the teacher's values on the terms, between the moves of each
position, with those chances as weights. So the moves that the sum likes matter most, and a rare
blunder counts by what it costs.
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

_TEMPERATURE = 0.015  # In the teacher's values, which go from 0 to 1.
_POSITIONS_AT_ONCE = 128  # So that all the terms' values stay in the processor's cache.
_SMALLEST, _LARGEST = 1e-6, 1e6  # A term that varies less is noise, and more would spoil the sums.
_STEPS_TO_THE_SCALE = 3


class Moments(NamedTuple):
    """Of terms that are scaled to variance 1. One that cannot be used has zeros."""

    overlaps: Floats
    """The correlations of the first terms with all: a row for each of the first."""
    likeness: Floats
    """Each term's covariance with the teacher."""
    scales: Floats
    """What each term was multiplied by."""


class Imitation:
    """The regression on some positions, weighted by the chances that one sum gives their moves."""

    def __init__(self, positions: Positions, tree: Sequence[Node], language: Language) -> None:
        self.positions, self._language, self._firsts = positions, language, positions.firsts
        self._target = positions.values / _TEMPERATURE
        values = Machine([language.program(tree)]).score(positions.own, positions.opponent)[0]
        self._chances = self._fitted_chances(np.where(np.abs(values) < _LARGEST, values, 0))

    def moments(self, terms: Sequence[Sequence[Node]], first: int) -> Moments:
        machine, roots = Machine(list(map(self._language.program, terms))), np.sqrt(self._chances)
        covariances, (variances, likeness) = (
            np.zeros((first, len(terms))),
            np.zeros((2, len(terms))),
        )
        target = roots * self._centred(self._target, self._chances)
        with np.errstate(all="ignore"):
            for rows, counts in self._blocks():
                values = machine.score(self.positions.own[rows], self.positions.opponent[rows])
                _centre(values, counts, self._chances[rows], roots[rows])
                covariances += values[:first] @ values.T
                variances += np.einsum("ij,ij->i", values, values)
                likeness += values @ target[rows]
            count = len(self.positions.counts)
            sizes = np.sqrt(variances / count)
            usable = (sizes > _SMALLEST) & (sizes < _LARGEST)
            scales = np.where(usable, 1 / sizes, 0)
            overlaps = covariances / count * np.outer(scales[:first], scales)
            overlaps[~np.outer(usable[:first], usable)] = 0
            return Moments(overlaps, np.where(usable, likeness / count * scales, 0), scales)

    def _blocks(self) -> Iterator[tuple[slice, Ints]]:
        counts = self.positions.counts
        for at in range(0, len(counts), _POSITIONS_AT_ONCE):
            block, start = counts[at : at + _POSITIONS_AT_ONCE], self._firsts[at]
            yield slice(start, start + block.sum()), block

    def _fitted_chances(self, values: Floats) -> Floats:
        """A sum plays the same moves at any scale, so its scale is fitted first."""
        chances = self._softmax(np.zeros(len(values)))
        for _ in range(_STEPS_TO_THE_SCALE):
            centred = self._centred(values, chances)
            if (variance := chances @ centred**2) > _SMALLEST**2 * len(values):
                chances = self._softmax(values * ((chances * centred) @ self._target / variance))
        return chances

    def _softmax(self, values: Floats) -> Floats:
        powers = np.exp(values - self._by_position(np.maximum, values))
        return powers / self._by_position(np.add, powers)

    def _centred(self, values: Floats, chances: Floats) -> Floats:
        return values - self._by_position(np.add, chances * values)

    def _by_position(self, reduction: np.ufunc, values: Floats) -> Floats:
        """For each move, the result over the moves of its position."""
        return np.repeat(reduction.reduceat(values, self._firsts), self.positions.counts)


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
