"""Judges a user's selection by the parents that it chooses.

A selection is refused only when chance cannot explain its choices, so the evidence of all the
generations is added up. One that draws parents at random passes, and can serve as a control.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from evoplay.costs import Cases, Costs, objectives_of
from evoplay.seeding import GlobalRandom
from evoplay.wrappers import unwrapped

_CRITICAL_Z = 5.0
_LOG_CRITICAL_P = math.log(1e-7)
_ENOUGH_PARENTS = 100_000
_STRONGEST_TOURNAMENT = 20  # Of those that people use on purpose.

_BACKWARDS = (
    "favours the worst, as a wheel does where a lower fitness is better; use the selection "
    "'roulette' or 'stochastic-universal'"
)
_EVERYBODY = (
    "keeps everybody when it is asked for parents, so it selects nothing; use the selection "
    "'truncation' or, for several objectives, 'nsga2'"
)
_ONE_PARENT = (
    "picks one parent for all, as lexicase does on a single case; use the selection 'lexicase', "
    "'epsilon-lexicase' or 'tournament'"
)


def refusal(name: str, fault: str) -> str:
    return (
        f"{name} {fault}. If you mean it, give your function `@evoplay.declare(any_parents=True)`"
    )


@dataclass
class Evidence:
    """What a selection has done so far. A p-value is None once it has seen a counterexample."""

    parents: int = 0
    excess: float = 0.0
    """The sum of the parents' ranks, less what random draws would give. The best is rank 1."""
    variance: float = 0.0
    log_p_everybody: float | None = 0.0
    """That random draws take nobody twice."""
    log_p_only_best: float | None = 0.0
    """That strong tournaments take only the best."""

    def add(self, population: Cases, chosen: Cases) -> None:
        ranks, picks = _ranks(population, population), _ranks(chosen, population)
        self.parents += len(picks)
        self.excess += float(picks.sum() - len(picks) * ranks.mean())
        self.variance += float(len(picks) * ranks.var())
        self.log_p_everybody = _plus(self.log_p_everybody, _log_p_everybody(ranks, picks))
        self.log_p_only_best = _plus(self.log_p_only_best, _log_p_only_best(ranks, picks))

    @property
    def z(self) -> float:
        return self.excess / math.sqrt(self.variance) if self.variance else 0.0

    @property
    def is_enough(self) -> bool:
        """To trust the selection from now on."""
        is_good = self.z < -_CRITICAL_Z and self.log_p_everybody is self.log_p_only_best is None
        return (is_good or self.parents > _ENOUGH_PARENTS) and not self.fault

    @property
    def fault(self) -> str:
        if (self.log_p_everybody or 0) < _LOG_CRITICAL_P:
            return _EVERYBODY
        if (self.log_p_only_best or 0) < _LOG_CRITICAL_P:
            return _ONE_PARENT
        return _BACKWARDS if self.z > _CRITICAL_Z else ""


def _ranks(some: Cases, population: Cases) -> Costs:
    """In the population, summed over the objectives. Ties share their mean rank."""
    ranks = np.zeros(len(some))
    for costs, ordered in zip(some.T, np.sort(population, axis=0).T, strict=True):
        ranks += (ordered.searchsorted(costs) + ordered.searchsorted(costs, "right") + 1) / 2
    return ranks


def _log_p_everybody(ranks: Costs, picks: Costs) -> float | None:
    """An upper bound: the multinomial chance of these picks, times the ways to leave some out."""
    n, k = len(ranks), len(picks)
    values, taken = np.unique(picks, return_counts=True)
    ordered = np.sort(ranks)
    present = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
    if k < 0.9 * n or (taken > present).any():
        return None
    log_p = float(taken @ np.log(present / n)) - sum(map(math.lgamma, (taken + 1).tolist()))
    return min(0.0, log_p + math.lgamma(n + 1) - math.lgamma(n - k + 1))


def _log_p_only_best(ranks: Costs, picks: Costs) -> float | None:
    if (picks > ranks.min()).any():
        return None
    return len(picks) * math.log1p(-(float(np.mean(ranks > ranks.min())) ** _STRONGEST_TOURNAMENT))


def _plus(total: float | None, more: float | None) -> float | None:
    return None if total is None or more is None else total + more


class _StandIn(list[int]):
    fitness: Any


@functools.lru_cache(maxsize=64)
def rehearsed_fault(select: Callable[..., Any], objectives: int, maximised: bool) -> str:
    """What is wrong with its choices on a made-up population, if anything is."""
    select = unwrapped(select)
    weights = (1.0 if maximised else -1.0,) * objectives
    fitness, evidence = type("Fitness", (base.Fitness,), {"weights": weights}), Evidence()
    population = [_StandIn([0]) for _ in range(40)]
    # If it needs more of an individual than this, the run itself will show what it does.
    with GlobalRandom(0).in_force(), contextlib.suppress(Exception):
        for individual in population:
            individual.fitness = fitness(tuple(np.random.uniform(1, 100, objectives).tolist()))
        for _ in range(10):
            chosen = select(list(population), len(population))
            evidence.add(objectives_of(population), objectives_of(chosen))
    return evidence.fault
