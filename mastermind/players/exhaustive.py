"""The classic baselines, which list every code.

The one-step rules score every code as a guess, by how its answers would split the codes that
remain. Among the best they prefer one that can still win, then the lexicographically first.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoplay.rng import below, new_state
from evoplay.seeding import draw_seed
from evoplay.traits import declare
from mastermind.history import History
from mastermind.kernels.codes import Codes, all_codes
from mastermind.kernels.scoring import Sizes, part_sizes
from mastermind.players.registry import PLAYERS, Moves
from mastermind.records import Work
from mastermind.rules import Code, Rules, Turn

Criterion = Callable[[Sizes], NDArray[Any]]
"""From the sizes of the parts (a column for each guess) to each guess's cost."""


MOST_FILTERED = 10_000_000
MOST_SCORED = 100_000


@functools.lru_cache(maxsize=2)
def codes_of(rules: Rules) -> Codes:
    return all_codes(rules.pegs, rules.colors, rules.repeats)


@PLAYERS.register("first-consistent")
@declare(most_codes=MOST_FILTERED, allows_lies=True)
def first_consistent(history: History) -> Moves:
    """The first code, in dictionary order, that fits the answers.

    It lists every code, so it refuses a game of more than 10,000,000 codes.
    """
    return _among_fitting(history, lambda _count: 0)


@PLAYERS.register("random-consistent")
@declare(most_codes=MOST_FILTERED, allows_lies=True)
def random_consistent(history: History) -> Moves:
    """A random code among those that fit the answers. It has the limit of `first-consistent`."""
    state = new_state(draw_seed())
    return _among_fitting(history, lambda count: below(state, count))


def _among_fitting(history: History, choose: Callable[[int], int]) -> Moves:
    codes = codes_of(history.rules)
    while True:
        if history:
            yield Work(len(codes))
            codes = _fitting(history, codes)
        history = yield tuple(codes[choose(len(codes))].tolist())


def _fitting(history: History, codes: Codes) -> Codes:
    codes = history.keep_fitting(codes)
    if not len(codes):
        raise history.contradiction()
    return codes


def one_step(criterion: Criterion) -> Callable[[History], Moves]:
    """A decorator. Turns a rule into a player."""

    @functools.wraps(criterion, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def player(history: History) -> Moves:
        while True:
            guess, weighed = _remembered_guess(criterion, history.rules, history.turns)
            yield Work(weighed)
            history = yield guess

    vars(player)["criterion"] = criterion  # For `guess_counts`.
    return declare(most_codes=MOST_SCORED)(player)


@PLAYERS.register("knuth")
@one_step
def knuth(sizes: Sizes) -> NDArray[Any]:
    """Leaves the fewest codes in the worst case (Knuth, 1977).

    This and `entropy`, `expected-size` and `most-parts` are the one-step rules. They try every code
    as the guess, so they refuse a game of more than 100,000 codes. A tie goes to a code that can
    win, and then to the first.
    """
    return np.asarray(sizes.max(axis=0))


@PLAYERS.register("entropy")
@one_step
def entropy(sizes: Sizes) -> NDArray[Any]:
    """Gets the most information from the answer (Neuwirth, 1982)."""
    counts = np.arange(sizes.max() + 1)
    sums = (counts * np.log2(np.maximum(counts, 1)))[sizes].sum(axis=0)
    return np.asarray(sums.round(9))  # Rounded, so that the order of a sum cannot break a tie.


@PLAYERS.register("expected-size")
@one_step
def expected_size(sizes: Sizes) -> NDArray[Any]:
    """Leaves the fewest codes on average (Irving, 1979)."""
    return np.asarray(np.square(sizes, dtype=np.int64).sum(axis=0))


@PLAYERS.register("most-parts")
@one_step
def most_parts(sizes: Sizes) -> NDArray[Any]:
    """Can get the most different answers (Kooi, 2005)."""
    return np.asarray((sizes == 0).sum(axis=0))


@functools.lru_cache(maxsize=20_000)  # The first moves are slow, and recur in every game.
def _remembered_guess(
    criterion: Criterion, rules: Rules, turns: tuple[Turn, ...]
) -> tuple[Code, int]:
    guess, weighed = best_guess(criterion, rules, _fitting(History(rules, turns), codes_of(rules)))
    return tuple(guess.tolist()), weighed


def best_guess(criterion: Criterion, rules: Rules, fitting: Codes) -> tuple[Codes, int]:
    """The rule's guess when these sorted codes remain, and how many guesses it scored."""
    if len(fitting) <= 2:
        return fitting[0], 0
    if len(fitting) <= (rules.pegs + 1) * (rules.pegs + 2) // 2:
        # No rule can do better than a fitting code that tells all the others apart.
        largest = part_sizes(fitting, fitting, rules.counted_colors).max(axis=0)
        if largest[first := largest.argmin()] == 1:
            return fitting[first], len(fitting)
    guesses = _openings(rules) if len(fitting) == rules.size else codes_of(rules)
    sizes = part_sizes(guesses, fitting, rules.counted_colors)
    costs = criterion(sizes)
    best = np.flatnonzero(costs == costs.min())
    return guesses[best[sizes[-1, best].argmax()]], len(guesses)


def _openings(rules: Rules) -> Codes:
    """One first guess for each pattern of repeated colours, since all colours are still alike."""
    codes = codes_of(rules)
    steps = np.diff(codes.astype(np.int8), axis=1)
    return codes.compress((codes[:, 0] == 0) & ((steps == 0) | (steps == 1)).all(axis=1), axis=0)
