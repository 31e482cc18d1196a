"""Mutations. Each changes a code in place, and returns it in a tuple, as DEAP's do.

Without repeats each keeps a code valid and can bring in an unused colour: swap and invert see a
spare hole after the last peg, which holds one. In all but `chain` and `per-peg`, a change is as
likely as the one that undoes it, which the sampler of the champion relies on.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from evoplay.adapter import with_array_form
from evoplay.jit import kernel, lean, lean_inlined
from evoplay.registry import Registry
from evoplay.rng import State, below, two_below, uniform
from evoplay.settings import Probability
from mastermind.evolution.population import Individual
from mastermind.evolution.variation import vary
from mastermind.kernels.codes import Codes, Rows, colors_in, repair, unused_color
from mastermind.rules import Rules

MUTATIONS = Registry("mutation")

Weight = Annotated[float, Field(ge=0, le=1e6)]


@lean_inlined
def _recolour_peg(
    codes: Codes, row: int, peg: int, colors: int, repeats: bool, state: State
) -> None:
    old, new = codes[row, peg], below(state, colors - 1)
    new += new >= old
    if not repeats:
        for other in range(codes.shape[1]):
            codes[row, other] = old if codes[row, other] == new else codes[row, other]
    codes[row, peg] = new


@lean_inlined
def _turn(codes: Codes, row: int, colors: int, repeats: bool, state: State, whole: bool) -> None:
    """Exchange the ends of a random segment, and if `whole`, reverse what is between them."""
    pegs = codes.shape[1]
    holes = pegs + (not repeats and colors > pegs)
    if holes > 1:
        low, high = two_below(state, holes)
        if high == pegs:
            codes[row, low] = unused_color(colors_in(codes, row), colors, state)
        else:
            codes[row, low], codes[row, high] = codes[row, high], codes[row, low]
        while whole and high - low > 2:
            low, high = low + 1, high - 1
            codes[row, low], codes[row, high] = codes[row, high], codes[row, low]


@lean
def _recolour(codes: Codes, rows: Rows, colors: int, repeats: bool, state: State) -> None:
    for row in rows:
        _recolour_peg(codes, row, below(state, codes.shape[1]), colors, repeats, state)


@MUTATIONS.register("recolour")
@with_array_form(_recolour)
def recolour(individual: Individual) -> tuple[Individual]:
    """Give one peg another colour. Without repeats, a peg that had it gets the old one."""
    return _mutate(_recolour, individual)


@lean
def _per_peg(
    codes: Codes, rows: Rows, colors: int, repeats: bool, state: State, rate: float
) -> None:
    for row in rows:
        for peg in range(codes.shape[1]):
            if uniform(state) < rate:
                _recolour_peg(codes, row, peg, colors, repeats, state)


@MUTATIONS.register("per-peg")
@with_array_form(_per_peg)
def per_peg(individual: Individual, *, rate: Probability = 0.05) -> tuple[Individual]:
    """Recolour each peg with probability `rate`."""
    return _mutate(_per_peg, individual, rate)


@lean
def _swap(codes: Codes, rows: Rows, colors: int, repeats: bool, state: State) -> None:
    for row in rows:
        _turn(codes, row, colors, repeats, state, False)


@MUTATIONS.register("swap")
@with_array_form(_swap)
def swap(individual: Individual) -> tuple[Individual]:
    """Exchange two pegs."""
    return _mutate(_swap, individual)


@lean
def _invert(codes: Codes, rows: Rows, colors: int, repeats: bool, state: State) -> None:
    for row in rows:
        _turn(codes, row, colors, repeats, state, True)


@MUTATIONS.register("invert")
@with_array_form(_invert)
def invert(individual: Individual) -> tuple[Individual]:
    """Reverse a segment."""
    return _mutate(_invert, individual)


@kernel
def _mixture(
    codes: Codes,
    rows: Rows,
    colors: int,
    repeats: bool,
    state: State,
    recolour: float,
    swap: float,
    invert: float,
) -> None:
    # Sorting the rows by kind first leaves the loops that follow no branch to mispredict.
    sorted_rows, counts = np.empty((4, len(rows)), np.int64), np.zeros(4, np.int64)
    for row in rows:
        draw = uniform(state) * (recolour + swap + invert)
        kind = (draw >= recolour) + (draw >= recolour + swap) + (draw >= recolour + swap + invert)
        sorted_rows[kind, counts[kind]] = row
        counts[kind] += 1
    _recolour(codes, sorted_rows[0, : counts[0]], colors, repeats, state)
    _swap(codes, sorted_rows[1, : counts[1]], colors, repeats, state)
    _invert(codes, sorted_rows[2, : counts[2]], colors, repeats, state)


@MUTATIONS.register("mixture")
@with_array_form(_mixture)
def mixture(
    individual: Individual, *, recolour: Weight = 0.5, swap: Weight = 0.4, invert: Weight = 0.1
) -> tuple[Individual]:
    """One of recolour, swap and invert, chosen in proportion to these weights."""
    return _mutate(_mixture, individual, recolour, swap, invert)


@kernel
def draw_rows(end: int, step: int, rate: float, state: State) -> Rows:
    """Each of range(0, end, step), with probability `rate`."""
    rows, count = np.empty(max(end, 0), np.int64), 0
    for row in range(0, end, step):
        rows[count] = row
        count += rate >= 1 or uniform(state) < rate
    return rows[:count]


def _chain(
    codes: Codes,
    rows: Rows,
    colors: int,
    repeats: bool,
    state: State,
    recolour: float,
    swap: float,
    invert: float,
) -> None:
    for form, rate in (_recolour, recolour), (_swap, swap), (_invert, invert):
        form(codes, rows[draw_rows(len(rows), 1, rate, state)], colors, repeats, state)


@MUTATIONS.register("chain")
@with_array_form(_chain)
def chain(
    individual: Individual,
    *,
    recolour: Probability = 0.03,
    swap: Probability = 0.03,
    invert: Probability = 0.02,
) -> tuple[Individual]:
    """Recolour, swap and invert in turn, each with its own probability (Berghman's rates)."""
    return _mutate(_chain, individual, recolour, swap, invert)


def _mutate(
    form: Callable[..., None], individual: Individual, *options: float
) -> tuple[Individual]:
    vary((individual,), _mutate_rows, form, *options)
    return (individual,)


def _mutate_rows(
    codes: Codes, rows: Rows, rules: Rules, state: State, form: Callable[..., None], *options: float
) -> None:
    if not rules.repeats:  # DEAP's own loops repair nothing after a stock crossover.
        repair(codes, rules.colors, state)
    form(codes, rows, rules.colors, rules.repeats, state, *options)
