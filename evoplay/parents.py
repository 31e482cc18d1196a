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

from evoplay.array_forms import unwrapped, without_partials
from evoplay.costs import Cases, Costs, objectives_of
from evoplay.errors import OperatorError
from evoplay.seeding import GlobalRandom
from evoplay.toolboxes import name_of
from evoplay.traits import traits_of

Select = Callable[..., Any]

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
_WAY_OUT = "If you mean it, give your function `@evoplay.declare(any_parents=True)`"


@dataclass
class _Evidence:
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
    def is_acquitted(self) -> bool:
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


@functools.lru_cache(maxsize=64)
def _evidence_on(select: Select) -> _Evidence | None:
    return None if traits_of(select).any_parents else _Evidence()


def check_parents(select: Select, population: Cases, chosen: Cases) -> None:
    """After each call of a user's selection. The arrays have a row of costs for each individual."""
    evidence = _evidence_on(select)
    if evidence and len(chosen) and not evidence.is_acquitted:
        evidence.add(population, chosen)
        if evidence.fault:
            raise OperatorError(f"the selection {name_of(select)} {evidence.fault}. {_WAY_OUT}")


def selection_problem(select: Select, *, objectives: int = 1, maximised: bool = False) -> str:
    """Why this function cannot choose parents here, if that is known before a run."""
    traits, name = traits_of(select), name_of(select)
    if traits.several_objectives and objectives < 2:
        example = 'objectives = ["fitness", "size"]'
        return f"{name} needs two objectives or more, as in Othello's {example}"
    if traits.one_objective and objectives > 1:
        return f"{name} would ignore all the objectives but one; use 'nsga2'"
    function, _ = without_partials(unwrapped(select))
    # A user's function may keep a state or read the individuals, so only DEAP's are rehearsed.
    is_deaps = str(getattr(function, "__module__", "")).startswith("deap.")
    if is_deaps and not traits.any_parents and (fault := _rehearse(select, objectives, maximised)):
        return f"DEAP's {name_of(function)} {fault}. {_WAY_OUT}"
    return ""


class _StandIn(list[int]):
    fitness: Any


@functools.lru_cache(maxsize=64)
def _rehearse(select: Select, objectives: int, maximised: bool) -> str:
    """Its fault on a made-up population, if it has one."""
    select = unwrapped(select)
    weights = (1.0 if maximised else -1.0,) * objectives
    fitness, evidence = type("Fitness", (base.Fitness,), {"weights": weights}), _Evidence()
    population = [_StandIn([0]) for _ in range(40)]
    # If it needs more of an individual than this, the run itself will show what it does.
    with GlobalRandom(0).in_force(), contextlib.suppress(Exception):
        for individual in population:
            individual.fitness = fitness(tuple(np.random.uniform(1, 100, objectives).tolist()))
        for _ in range(10):
            chosen = select(list(population), len(population))
            evidence.add(objectives_of(population), objectives_of(chosen))
    return evidence.fault
