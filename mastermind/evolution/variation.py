"""Gives the array form of a crossover or a mutation DEAP's signature, for individuals."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evoplay.adapter import with_array_form
from evoplay.registry import named_after
from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from mastermind.evolution.population import Individual, unpacked
from mastermind.kernels.codes import Codes, Rows, repair
from mastermind.rules import Rules

Change = tuple[Callable[..., None], dict[str, Any], int]
"""An array form, its options, and how many parents it takes."""


def crossover(form: Callable[..., None]) -> Callable[..., Any]:
    """A decorator for `form(codes, rows, state, *, options)`."""

    def mate(first: Individual, second: Individual, **options: Any) -> tuple[Individual, ...]:
        return _vary((first, second), form, (mate.__kwdefaults__ or {}) | options)

    return with_array_form(form)(named_after(form, mate))


def mutation(form: Callable[..., None]) -> Callable[..., Any]:
    """A decorator for `form(codes, rows, colors, repeats, state, *, options)`."""

    def mutate(individual: Individual, **options: Any) -> tuple[Individual, ...]:
        return _vary((individual,), form, (mutate.__kwdefaults__ or {}) | options)

    return with_array_form(form)(named_after(form, mutate))


def _vary(
    parents: tuple[Individual, ...], form: Callable[..., None], options: dict[str, Any]
) -> tuple[Individual, ...]:
    """Change the parents into their children, and return them."""
    codes, history = unpacked(*parents)
    change, batch = (form, options, len(parents)), parents[0].batch
    if not (batch and batch.serve(codes, history.rules, change)):
        _apply(change, codes, np.zeros(1, np.int64), history.rules, new_state(draw_seed()))
    for individual, code in zip(parents, codes.tolist(), strict=True):
        individual[:] = code
    return parents


def _apply(change: Change, codes: Codes, rows: Rows, rules: Rules, state: State) -> None:
    form, options, parents = change
    if parents == 2:
        form(codes, rows, state, **options)
    if not rules.repeats:  # Before a mutation too: DEAP's own crossovers repair nothing.
        repair(codes, rules.colors, state)
    if parents == 1:
        form(codes, rows, rules.colors, rules.repeats, state, **options)


class Batch:
    """Lets a built-in operator give the same children inside a user's wrapper as without one.

    An array form draws its random numbers for all rows at once, and single calls would draw them in
    another order. So each parent carries its batch. The first call runs the array form on all rows,
    and each call then takes its own children.
    """

    def __init__(self, codes: Codes, rows: Rows, state: State) -> None:
        self._parents, self._rows, self._state = codes, rows, state
        self._children = codes.copy()
        self._made_by: Change | None = None
        self._row: int | None = None

    def map(self, wrapper: Callable[..., Any], *parents: Sequence[Individual]) -> list[Any]:
        results = []
        for row, *family in zip(self._rows.tolist(), *parents, strict=True):
            self._row, family[0].batch = row, self
            results.append(wrapper(*family))
        self._row = None
        return results

    def serve(self, codes: Codes, rules: Rules, change: Change) -> bool:
        """Replace the codes by their children. False for a second call, or other arguments."""
        row, self._row = self._row, None
        if row is None or codes.tobytes() != self._parents[row : row + len(codes)].tobytes():
            return False
        if self._made_by is None:
            _apply(change, self._children, self._rows, rules, self._state)
            self._made_by = change
        if self._made_by != change:
            return False
        codes[:] = self._children[row : row + len(codes)]
        return True
