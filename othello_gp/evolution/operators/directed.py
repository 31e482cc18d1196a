"""Directed crossover (Langdon, Research Note RN/95/71): cross the tree that is failing."""

import functools
import random
from typing import Any

import numpy as np

from evoplay.adapter import with_array_form
from evoplay.registry import Part
from evoplay.settings import Probability
from evoplay.traits import declare
from othello_gp.evolution.fitness.leads import NOT_PLAYED
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.crossovers import (
    Cuts,
    Pair,
    cross_all,
    cross_pair,
    cut_point,
    types_in,
)
from othello_gp.evolution.registries import CROSSOVERS
from othello_gp.trees.parts import adfs_called, spans_of


def _directed_cuts(first: Individual, second: Individual, function_share: float) -> Cuts:
    return *_cuts_for(first, second, function_share), *_cuts_for(second, first, function_share)


def _cuts_for(tree: Individual, donor: Individual, function_share: float) -> tuple[int, int]:
    parts = spans_of(tree)
    shares = failure_shares(tree, parts)
    (part,) = random.choices(parts, shares if any(shares) else None)
    own, other = tree.space.outline(tree), tree.space.outline(donor)
    here = part.start + cut_point(own[part], types_in(other, tree.space), function_share)
    return here, cut_point(other, (own[here] >> 1,), function_share)


def _has_tests(part: Part, settings: Any) -> str:
    if measure := settings.whole_population_measure:
        whole = f"{measure.name} judges the whole population at once"
        return f"{whole}, and {part.name} needs each player's own games"
    if settings.phases == 1 and not settings.adfs:
        return f"{part.name} chooses among a player's trees, so it needs `phases` or `adfs`"
    return ""


@CROSSOVERS.register("directed")
@declare(symmetric=True, needs_leads=True, rules=[_has_tests])
@with_array_form(functools.partial(cross_all, _directed_cuts))
def directed_crossover(
    first: Individual, second: Individual, *, function_share: Probability = 0.9
) -> Pair:
    """In a player of several trees, replace a subtree of a tree that often fails (Langdon, 1995).

    It needs `phases` or `adfs`. Langdon's programs run a series of tests, each of which uses only
    some of their trees. Here a test is one phase of one game. It is failed if the game was not won,
    and the player's lead in discs did not grow in that phase. That is a crude guide in the opening,
    where good players keep few discs. An ADF runs in the tests of the phases that call it.

    One tree of each parent is chosen, in proportion to the share of its tests that failed, or with
    equal chances if none did. A subtree there is replaced by one of the other parent. Langdon takes
    that from the same tree. Ours may come from any, so that it can spread to other phases.

    Args:
        function_share: The share of the cuts that are at functions, and not at terminals.
    """
    return cross_pair(first, second, _directed_cuts(first, second, function_share))


def failure_shares(tree: Individual, parts: list[slice]) -> list[float]:
    """For each phase and then each ADF, which runs in the tests of the phases that call it."""
    phases = tree.space.language.phases
    leads = b"" if tree.leads is None else tree.leads.astype(np.int8).tobytes()
    ran, failed = ([*counts, *[0] * (len(parts) - phases)] for counts in _tests(leads, phases))
    for phase in range(phases if len(parts) > phases and any(failed) else 0):
        for adf in adfs_called(tree[parts[phase]]):
            ran[phases + adf] += ran[phase]
            failed[phases + adf] += failed[phase]
    return [bad / tests if bad else 0.0 for bad, tests in zip(failed, ran, strict=True)]


@functools.lru_cache(maxsize=1024)  # A good parent is crossed many times.
def _tests(leads: bytes, phases: int) -> tuple[list[int], list[int]]:
    """For each phase: how many tests it ran in, and how many of them it failed."""
    ran, failed = [0] * phases, [0] * phases
    for before, *after in np.frombuffer(leads, np.int8).reshape(-1, 1 + phases).tolist():
        played = [(phase, lead) for phase, lead in enumerate(after) if lead != NOT_PLAYED]
        for phase, lead in played:
            ran[phase] += 1
            failed[phase] += lead <= before and played[-1][1] <= 0
            before = lead
    return ran, failed
