"""Calls a built-in crossover or mutation on individuals, as DEAP's loops and users' wrappers do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from mastermind.evolution.population import Individual, unpacked
from mastermind.kernels.codes import Codes, Rows
from mastermind.rules import Rules

Change = Callable[..., None]
"""`(codes, rows, rules, state, *details)` changes the rows in place."""


def vary(individuals: Sequence[Individual], change: Change, *details: Any) -> None:
    """Apply a change of whole arrays to these parents, in place."""
    codes, history = unpacked(*individuals)
    batch = individuals[0].batch
    if not (batch and batch.serve(codes, history.rules, change, details)):
        change(codes, np.zeros(1, np.int64), history.rules, new_state(draw_seed()), *details)
    for individual, code in zip(individuals, codes.tolist(), strict=True):
        individual[:] = code


class Batch:
    """Makes a wrapper of a built-in operator give the run that the operator itself gives.

    An array form draws its random numbers for all rows at once, in an order that single calls
    cannot follow. So the parents bring their batch along: the first call runs the array form on
    all rows, and each call takes its own children.
    """

    def __init__(self, codes: Codes, rows: Rows, state: State) -> None:
        self._parents, self._rows, self._state = codes, rows, state
        self._children = codes.copy()
        self._made_by: tuple[Any, ...] | None = None
        self._row: int | None = None

    def map(self, wrapper: Callable[..., Any], *parents: Sequence[Individual]) -> list[Any]:
        results = []
        for row, *family in zip(self._rows.tolist(), *parents, strict=True):
            self._row, family[0].batch = row, self
            results.append(wrapper(*family))
        self._row = None
        return results

    def serve(self, codes: Codes, rules: Rules, change: Change, details: tuple[Any, ...]) -> bool:
        """Replace the codes by their children. False for a second try, or other arguments."""
        row, self._row = self._row, None
        if row is None or codes.tobytes() != self._parents[row : row + len(codes)].tobytes():
            return False
        if self._made_by is None:
            change(self._children, self._rows, rules, self._state, *details)
            self._made_by = change, details
        if self._made_by != (change, details):
            return False
        codes[:] = self._children[row : row + len(codes)]
        return True
