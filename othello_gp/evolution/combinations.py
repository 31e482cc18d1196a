"""Combinations of parts that make no sense, each with the reason why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evoplay.errors import ConfigError
from evoplay.plugins import is_built_in
from othello_gp.evolution.fitness.arena import MAX_GAMES_AT_ONCE
from othello_gp.evolution.operators.repairs import prune
from othello_gp.evolution.operators.tuning import evolve_terms

if TYPE_CHECKING:
    from othello_gp.evolution.setup import Setup

Refusals = Iterator[tuple[str, str]]

_MOST_CHILDREN = 500_000
_JUDGE_CHILDREN = ("elitism", "brood", "more-picky")
_WITH_PREFERENCES = ("classic", "own-only", "preference")


def refuse_senseless(setup: Setup) -> None:
    for rules in (_sizes, _voting, _gauntlet, _breeding, _preference, _words):
        for key, reason in rules(setup):
            raise ConfigError(reason, (key,))


def _sizes(setup: Setup) -> Refusals:
    if setup.initial_depth[0] > setup.initial_depth[1]:
        yield "initial_depth", "should be the least depth and then the greatest"
    if setup.elite > setup.population:
        yield "elite", f"cannot be more than the population of {setup.population}"
    brood = setup.breeding.options["size"] if setup.breeding.name == "brood" else 1
    if setup.population * brood > _MOST_CHILDREN:
        yield "breeding", f"its size times the population should be at most {_MOST_CHILDREN:,}"
    if setup.population * setup.games * brood > MAX_GAMES_AT_ONCE:
        yield "games", f"times the trees judged at once should be at most {MAX_GAMES_AT_ONCE:,}"
    if setup.tuning and setup.tuning.function is evolve_terms:
        # The levels of a balanced sum of the shortest terms, then a `*` and the deepest term.
        needed = (setup.max_nodes // 4).bit_length() + 1 + setup.tuning.options["term_nodes"]
        if setup.max_depth < needed:
            yield "max_depth", f"should be at least {needed}, for the sums that `terms` writes"
    if len(setup.start) > setup.population:
        yield "start", f"has more trees than the population of {setup.population}"
    if setup.judge and not all(each.is_fixed for each in setup.judge):
        yield "judge", "should be a fixed player, or winners of different runs cannot be compared"


def _voting(setup: Setup) -> Refusals:
    if setup.fitness.name != "voting":
        return
    why = "voting judges the whole population at once, and "
    if setup.population < 2:
        yield "population", why + "needs at least two voters"
    if setup.breeding.name in _JUDGE_CHILDREN:
        yield "breeding", why + f"{setup.breeding.name} breeding must judge children on their own"
    if setup.evaluation.name == "racing":
        yield "evaluation", why + "racing must judge the contenders on their own"
    if setup.tuning:
        yield "tuning", why + "tuning must judge variants of one tree on their own"


def _gauntlet(setup: Setup) -> Refusals:
    if setup.fitness.name != "gauntlet":
        return
    why = "the gauntlet's stages fix the number of games, so "
    if setup.breeding.name == "brood" and setup.breeding.options["games"]:
        yield "breeding", why + "a brood cannot be culled on fewer"
    if setup.evaluation.name == "racing":
        yield "evaluation", why + "racing cannot give the contenders more"
    if setup.tuning:
        yield "tuning", why + "tuning cannot choose its own"


def _breeding(setup: Setup) -> Refusals:
    crossover = setup.crossover
    symmetric = is_built_in(crossover.function) and crossover.name != "picky"
    if setup.breeding.name == "more-picky" and symmetric:
        reason = f"{crossover.name} crossover is the same in both directions"
        yield "breeding", f'more-picky needs crossover = "picky": {reason}'


def _preference(setup: Setup) -> Refusals:
    language = setup.language
    if language.name in _WITH_PREFERENCES or not is_built_in(language.function):
        return
    why = f"a colour preference is defined for classic trees, not for the language {language.name}"
    if any(each.name == "preference" for each in setup.penalty):
        yield "penalty", why
    if setup.crossover.name == "picky" and setup.crossover.options["preference_bias"]:
        yield "crossover", why
    if setup.repair.name == "turn-round":
        yield "repair", why


def _words(setup: Setup) -> Refusals:
    language = setup.tree_space().language
    words = set(language.overloads)
    if setup.tuning and not any(node.weights for node in language.nodes):
        yield "tuning", f"these {language.name} trees have no constants that can change"
    for key, part in ("repair", setup.repair), ("tuning", setup.tuning):
        if part and part.function in (prune, evolve_terms) and not {"+", "*", "constant"} <= words:
            yield key, f"{part.name} writes a weighted sum, so it needs the words +, * and constant"
