"""The tuning `terms`, which evolves the terms of one sum.

Each generation breeds terms, and a stepwise regression chooses those that fit into the room. The
regression's evidence comes from a teacher's positions, or else from weights tuned on games.
"""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from evoplay.registry import Part
from evoplay.settings import Probability
from evoplay.traits import declare
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.imitation import Imitation
from othello_gp.evolution.operators.pruning import (
    Feature,
    Regression,
    distinct_features,
    features_of,
    merits,
    pruned,
    sizes_of,
    written,
)
from othello_gp.evolution.operators.synthesis import (
    Term,
    as_features,
    bred_features,
    bred_terms,
    novel,
)
from othello_gp.evolution.operators.terms import sum_of, terms_of, weighted
from othello_gp.evolution.operators.tuning import earlier_tunings, progress
from othello_gp.evolution.registries import TUNINGS
from othello_gp.evolution.rules import writes_sums
from othello_gp.trees.nodes import Node
from othello_gp.trees.tree import MAX_NODES

_USUAL_STRATEGY: Any = {"name": "es", "scale": "influence", "sigma": 0.35}
_TRIES, _SPARES = 50, 10  # For each new term.
_SHRINKING = (0.4, 0.85)  # From when to when.

_ROUNDS = 6  # Of breeding in a generation. The best of one round are parents in the next.
_SHARE_OF_POSITIONS = (0.1, 1)  # At first, few are enough. Later gains are small, and need more.
_SHORTLIST = 40
_SCREENED_ON_EVERY = 5  # Candidates are first judged on every fifth position.
_CHANCE_GAIN = 2  # Over the number of positions: a smaller gain may be luck.


def _has_room(part: Part, settings: Any) -> str:
    # The levels of a balanced sum of the shortest terms, then a `*` and the deepest term.
    needed = (settings.max_nodes // 4).bit_length() + 1 + part.options["term_nodes"]
    if settings.max_depth < needed:
        return f"max_depth should be at least {needed}, for the sums that `{part.name}` writes"
    return ""


@TUNINGS.register("terms")
@declare(rules=[writes_sums, _has_room])
def evolve_terms(
    tree: Individual,
    toolbox: TreeToolbox,
    *,
    new: Annotated[int, Field(ge=1, le=200)] = 30,
    candidates: Annotated[int, Field(ge=_ROUNDS, le=30_000)] = 900,
    imitate: Probability = 1.0,
    term_nodes: Annotated[int, Field(ge=1, le=20)] = 8,
    final_nodes: Annotated[int, Field(ge=3, le=MAX_NODES)] = MAX_NODES,
    strategy: Annotated[Part, TUNINGS] = _USUAL_STRATEGY,
) -> Individual:
    """Evolve the terms of a sum: breed some, fit all the weights, and prune.

    The terms of one tree are the population, so use it with `population = 1`. It is much like
    evolutionary feature synthesis (Arnaldo, O'Reilly and Veeramachaneni, 2015). A quarter of the
    new terms are random, of `initial_depth`. The rest are children of the tree's terms, by the
    run's crossover and mutation. Stepwise regression keeps the terms that do most for their size.

    With a `teacher`, its values are regressed on the terms, between the moves of each position. The
    moves that the sum likes weigh most. The positions grow from a tenth of `positions` to all.

    Without one, new terms join with weight 0, and all the weights are tuned on games. The sum may
    then have `max_nodes` for the first 40% of the run, so leave room to spare. That limit shrinks
    until 85% of the run, or until a `game_budget` has only two tunings left.

    Args:
        new: On games: how many terms join in each generation.
        candidates: With a teacher: how many terms are bred in each generation, in six rounds.
        imitate: The share of the run that learns from the teacher. After it the terms stay, and
            only their weights are tuned. With 0, the terms evolve on games.
        term_nodes: The most nodes of a term.
        final_nodes: The most nodes of the sum at the end.
        strategy: The tuning of the weights on games.
    """
    room = min(final_nodes, toolbox.setup.max_nodes)
    if not (toolbox.setup.teacher and imitate):
        nodes = _by_games(tree, toolbox, new, term_nodes, room, strategy)
    elif progress(toolbox, 0) < imitate or len(tree) > room:
        share = progress(toolbox, 1) / imitate
        count = math.ceil(toolbox.setup.positions * np.interp(share, (0, 1), _SHARE_OF_POSITIONS))
        with threadpool_limits(1):  # More threads gain little, and on busy cores they lose much.
            nodes = _by_positions(tree, toolbox, count, candidates, term_nodes, room)
    else:
        with toolbox.context.stage_from(imitate):
            nodes = _tuned(tree, toolbox, strategy)
    tree.rewrite(nodes)
    return tree


def _tuned(tree: Individual, toolbox: TreeToolbox, strategy: Part) -> Individual:
    return checked_tree(strategy(tree, toolbox), tree.space, f"what {strategy.name} returned")


def _by_games(
    tree: Individual, toolbox: TreeToolbox, new: int, nodes: int, final_nodes: int, strategy: Part
) -> list[Node]:
    """Each game judges all the new terms at once."""
    language, own = toolbox.language, features_of(tree, toolbox.language)
    fresh = list(islice(novel(bred_features(own, toolbox, nodes, _TRIES * new), own), new))
    # New terms start without a say. Only a tree that sways no move needs one to begin with.
    terms = [kept] if (kept := pruned(tree, language, MAX_NODES)) else []
    for feature in fresh:
        terms.append(weighted(language, feature.nodes, 0 if terms else 1))
    tuned = _tuned(Individual(sum_of(terms, language) or tree, tree.space), toolbox, strategy)
    spares = list(bred_features([*own, *fresh], toolbox, nodes, _SPARES * new))
    return pruned(tuned, language, _room(toolbox, final_nodes), spares)


def _by_positions(
    tree: Individual, toolbox: TreeToolbox, count: int, candidates: int, nodes: int, room: int
) -> list[Node]:
    language = toolbox.language
    positions, own = toolbox.arena.positions(count), distinct_features(features_of(tree, language))
    some = Imitation(positions.take(np.arange(count) % _SCREENED_ON_EVERY == 0), tree, language)
    spares = as_features(_shortlist(own, some, toolbox, candidates, nodes), language)
    if not (features := distinct_features([*own, *spares])):
        return []
    terms = [each.nodes for each in features]
    overlaps, likeness, scales = Imitation(positions, tree, language).moments(terms, len(terms))
    toolbox.arena.count_positions(len(terms) * count)
    regression = Regression(overlaps, likeness, features, room, _CHANCE_GAIN / count, _SHORTLIST)
    fit = regression.best_fit(len(own), with_price=True)
    return written(fit, features, scales[fit.chosen].tolist(), language)


def _shortlist(
    own: Sequence[Feature], imitation: Imitation, toolbox: TreeToolbox, tries: int, nodes: int
) -> list[Term]:
    """The most promising of many bred terms."""
    terms, best = [each.nodes for each in own], list[Term]()
    seen, first = set(terms), len(terms)
    for _ in range(_ROUNDS):
        bred = bred_terms(terms + best[: first // 2 + 5], toolbox, nodes, tries // _ROUNDS)
        fresh = [each for each in dict.fromkeys(bred) if each not in seen and not _is_sum(each)]
        seen.update(fresh)
        if not (judged := terms + best + fresh):
            continue
        overlaps, likeness, scales = imitation.moments(judged, first)
        toolbox.arena.count_positions(len(judged) * len(imitation.positions.counts))
        promise = merits(overlaps, likeness, sizes_of(judged))
        order = [i for i in np.argsort(-promise, kind="stable") if i >= first and scales[i]]
        # Terms with equal effects have equal likeness, and the best of them stands for all.
        unlike = np.unique(np.abs(likeness[order]).round(7), return_index=True)[1]
        best = [judged[order[i]] for i in np.sort(unlike)[:_SHORTLIST]]
    return best


def _is_sum(term: Term) -> bool:
    return len(terms_of(term)) > 1


def _room(toolbox: TreeToolbox, final_nodes: int) -> int:
    settings, arena = toolbox.setup, toolbox.arena
    # A budget drops the generation that overruns it, so any that may be the last must fit.
    tunings = earlier_tunings(toolbox) + 1
    is_late = arena.games_played * (1 + 2 / tunings) > (settings.game_budget or math.inf)
    ends = settings.max_nodes, final_nodes
    return int(np.interp(1 if is_late else progress(toolbox, 1), _SHRINKING, ends))
