"""Mutations, written as array forms: each changes the codes in `rows`, in place.

In a game without repeats, each keeps a code valid and can bring in an unused colour. For that, swap
and invert imagine one more peg at the end, which has an unused colour.

All but `chain` and `per-peg` are symmetric: a change is as likely as the one that undoes it. The
champion's sampler needs that.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.adapter import array_form
from evoplay.jit import kernel, lean, lean_inlined
from evoplay.registry import Registry
from evoplay.rng import State, below, two_below, uniform
from evoplay.settings import Probability
from mastermind.evolution.variation import mutation
from mastermind.kernels.codes import Codes, Rows, colors_in, unused_color

MUTATIONS = Registry("mutation")
"""A mutation takes an individual and returns a tuple of one.

With `repeats = false`, `recolour` can bring in an unused colour. So can `swap` and `invert`, which
see one in a spare place after the last peg.
"""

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


@MUTATIONS.register("recolour")
@mutation
@lean
def recolour(codes: Codes, rows: Rows, colors: int, repeats: bool, state: State) -> None:
    """Give one peg another colour. Without repeats, a peg that had it gets the old one."""
    for row in rows:
        _recolour_peg(codes, row, below(state, codes.shape[1]), colors, repeats, state)


@MUTATIONS.register("per-peg")
@mutation
@lean
def per_peg(
    codes: Codes, rows: Rows, colors: int, repeats: bool, state: State, *, rate: Probability = 0.05
) -> None:
    """Recolour each peg with probability `rate`."""
    for row in rows:
        for peg in range(codes.shape[1]):
            if uniform(state) < rate:
                _recolour_peg(codes, row, peg, colors, repeats, state)


@MUTATIONS.register("swap")
@mutation
@lean
def swap(codes: Codes, rows: Rows, colors: int, repeats: bool, state: State) -> None:
    """Exchange two pegs."""
    for row in rows:
        _turn(codes, row, colors, repeats, state, False)


@MUTATIONS.register("invert")
@mutation
@lean
def invert(codes: Codes, rows: Rows, colors: int, repeats: bool, state: State) -> None:
    """Reverse a segment."""
    for row in rows:
        _turn(codes, row, colors, repeats, state, True)


# The kernels themselves, for the two mutations that combine them.
_recolour: Any = array_form(recolour)
_swap: Any = array_form(swap)
_invert: Any = array_form(invert)


@MUTATIONS.register("mixture")
@mutation
@kernel
def mixture(
    codes: Codes,
    rows: Rows,
    colors: int,
    repeats: bool,
    state: State,
    *,
    recolour: Weight = 0.5,
    swap: Weight = 0.4,
    invert: Weight = 0.1,
) -> None:
    """One of `recolour`, `swap` and `invert`, chosen in proportion to these weights."""
    # One loop for each kind of mutation is faster than a choice of kind at each row.
    sorted_rows, counts = np.empty((4, len(rows)), np.int64), np.zeros(4, np.int64)
    for row in rows:
        draw = uniform(state) * (recolour + swap + invert)
        kind = (draw >= recolour) + (draw >= recolour + swap) + (draw >= recolour + swap + invert)
        sorted_rows[kind, counts[kind]] = row
        counts[kind] += 1
    _recolour(codes, sorted_rows[0, : counts[0]], colors, repeats, state)
    _swap(codes, sorted_rows[1, : counts[1]], colors, repeats, state)
    _invert(codes, sorted_rows[2, : counts[2]], colors, repeats, state)


@kernel
def draw_rows(end: int, step: int, rate: float, state: State) -> Rows:
    """Each of range(0, end, step), with probability `rate`."""
    rows, count = np.empty(max(end, 0), np.int64), 0
    for row in range(0, end, step):
        rows[count] = row
        count += rate >= 1 or uniform(state) < rate
    return rows[:count]


@MUTATIONS.register("chain")
@mutation
def chain(
    codes: Codes,
    rows: Rows,
    colors: int,
    repeats: bool,
    state: State,
    *,
    recolour: Probability = 0.03,
    swap: Probability = 0.03,
    invert: Probability = 0.02,
) -> None:
    """`recolour`, `swap` and `invert` in turn, each with its own chance (Berghman's rates)."""
    for form, rate in (_recolour, recolour), (_swap, swap), (_invert, invert):
        form(codes, rows[draw_rows(len(rows), 1, rate, state)], colors, repeats, state)
