"""The voting report's fitness: the whole population plays as one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evoplay.adapter import from_array_form
from evoplay.errors import EvoplayError
from evoplay.traits import declare
from othello_gp.engine.games import Strategy, play_games
from othello_gp.evolution.fitness.arena import Arena, players_in, seen_by_trees
from othello_gp.evolution.fitness.games import GameCosts, Games, totals
from othello_gp.evolution.fitness.referee import results_of
from othello_gp.evolution.forest import keys_of
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import FITNESSES
from othello_gp.players import Player

_MOST_CREDITS = 32


@FITNESSES.register("voting")
@declare(whole_population=True)
@from_array_form(totals)
def voting(trees: Sequence[Individual], arena: Arena) -> GameCosts:
    """The population plays each game as one, by majority, and each tree is rated by its votes.

    A tree gets a credit for each vote for the move that was played, up to 32. With c credits, a win
    costs 1 + (32 − c) / 8, and any other game (5 − (32 − c) / 8) × 5. A tied vote goes by move
    order. Parts that evaluate trees on their own are refused.
    """
    if len(trees) < 2:
        raise EvoplayError("voting judges a whole population at once, not a tree on its own")
    squad = arena.squad(keys_of(trees))
    voters = Player("the voters", Strategy(squad.programs(), epsilon=squad.epsilon))
    pools, fixtures, columns = arena.draw(1, arena.conditions.opponents, squad)
    # Every voter weighs every move, which is the work of a game of its own.
    arena.games_played += len(trees) * arena.games
    black, white, start = fixtures.seats(np.zeros(1, np.int64), 1)
    played = play_games(
        [voters, *players_in(pools)],
        black,
        white,
        fixtures.seeds[0],
        ties=arena.rules.ties,
        starts=arena.starts,
        start_of=start,
    )
    won = Games(seen_by_trees(results_of(played), fixtures)).won
    return GameCosts(voting_costs(won, played.credits.T.astype(np.int64)), columns)


def voting_costs(won: NDArray[np.bool_], credits: NDArray[np.int64]) -> NDArray[np.float64]:
    """The voting report's formula: from 1 to 5 for a game won, and from 5 to 25 for any other."""
    missed = (_MOST_CREDITS - np.minimum(credits, _MOST_CREDITS)) / 8
    return np.asarray(np.where(won, 1 + missed, (5 - missed) * 5))
