"""Fitness measures that are sums over a tree's games, and penalties. Lower is better."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from evoplay.adapter import from_array_form, with_array_form
from evoplay.traits import declare
from othello_gp.evolution.fitness.arena import Arena
from othello_gp.evolution.fitness.games import GameCosts, totals
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.preference import favours_opponent
from othello_gp.evolution.registries import FITNESSES, PENALTIES
from othello_gp.evolution.rules import needs_a_teacher, needs_preference

Weight = Annotated[float, Field(ge=0, le=1e9)]


@FITNESSES.register("opponent-discs")
@from_array_form(totals)
def opponent_discs(trees: Sequence[Individual], arena: Arena) -> GameCosts:
    """The opponent's final discs, summed over the games."""
    return arena.play(trees).costs(lambda games: games.opponent_discs)


@FITNESSES.register("discs-and-moves")
@from_array_form(totals)
def discs_and_moves(trees: Sequence[Individual], arena: Arena) -> GameCosts:
    """The opponent's final discs plus the moves played, so that quick wins count for more."""
    return arena.play(trees).costs(lambda games: games.opponent_discs + games.moves)


@FITNESSES.register("wins")
@from_array_form(totals)
def wins(trees: Sequence[Individual], arena: Arena) -> GameCosts:
    """The points missed: 1 for each game lost and a half for each drawn."""
    return arena.play(trees).costs(lambda games: 1 - games.points)


@FITNESSES.register("disc-difference")
@from_array_form(totals)
def disc_difference(
    trees: Sequence[Individual], arena: Arena, *, cap: Annotated[int, Field(ge=1, le=64)] = 64
) -> GameCosts:
    """The opponent's final discs less the tree's own, up to `cap` either way, summed.

    A low cap is close to `wins`, with less noise.
    """
    played = arena.play(trees)
    return played.costs(lambda games: np.clip(games.opponent_discs - games.own_discs, -cap, cap))


@FITNESSES.register("imitation")
@declare(rules=[needs_a_teacher])
@from_array_form(totals)
def imitation(trees: Sequence[Individual], arena: Arena, *, lost_game: Weight = 0.0) -> GameCosts:
    """How much worse the tree's moves are than the `teacher`'s, summed over the `positions`.

    A choice costs the teacher's value of its best move, less that of the chosen move. Moves that a
    tree scores alike count by their mean. Each position is a case for lexicase. Your own fitness
    gets these costs, by tree and position, from `arena.imitate(trees)`.

    Args:
        lost_game: The cost of a lost game. Above 0, the trees play their games too.
    """
    regrets = arena.imitate(trees)
    if lost_game:
        return GameCosts(np.hstack([regrets, lost_game * (1 - arena.play(trees).points)]))
    return GameCosts(regrets)


@PENALTIES.register("size")
@with_array_form(lambda trees, weight: weight * trees.sizes)
def size_penalty(tree: Individual, *, weight: Weight = 0.1) -> float:
    """Adds `weight` for each node."""
    return weight * len(tree)


@PENALTIES.register("preference")
@declare(rules=[needs_preference])
def preference_penalty(tree: Individual, *, weight: Weight = 20.0) -> float:
    """Adds `weight` for a tree that favours its opponent, and half of it for a neutral one.

    The crossover report sorts subtrees by the colour that they favour. `+` and `*` of one colour
    favour it, and of two colours are neutral. `-` and `/` favour the colour of their first
    argument. A constant takes its sibling's preference, and whatever holds a neutral subtree is
    neutral. Trees of `cells` and `rich` have no preference, and are refused.
    """
    return weight * favours_opponent(tree)[0]
