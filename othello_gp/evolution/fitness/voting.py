"""The voting report's fitness: the whole population plays as one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evoplay.errors import EvoplayError
from evoplay.traits import declare
from othello_gp.engine.games import play_games
from othello_gp.evolution.fitness.arena import Arena, seen_by_trees
from othello_gp.evolution.fitness.games import Games, Sums
from othello_gp.evolution.fitness.referee import results_of
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.registries import FITNESSES
from othello_gp.players import Randomised, VotingPlayer

_MOST_CREDITS = 32


@FITNESSES.register("voting")
@declare(whole_population=True)
def voting(trees: Sequence[Individual], arena: Arena) -> Sums:
    """The population plays by majority. Votes for the moves played help in a win, else harm."""
    if len(trees) < 2:
        raise EvoplayError("voting judges a whole population at once, not a tree on its own")
    voters = Randomised(VotingPlayer(trees, arena.language), arena.rules.epsilon)
    rivals, fixtures, columns = arena.draw([voters], 1, arena.conditions.opponents)
    # Every voter weighs every move, which is the work of a game of its own.
    arena.games_played += (len(trees) - 1) * arena.games
    black, white, start = fixtures.seats(np.zeros(1, np.int64), 1)
    played = play_games(
        [voters, *rivals],
        black,
        white,
        fixtures.seeds[0],
        ties=arena.rules.ties,
        starts=arena.starts,
        start_of=start,
    )
    won = Games(seen_by_trees(results_of(played), fixtures)).won
    return Sums.of(voting_costs(won, played.credits.T.astype(np.int64)), columns)


def voting_costs(won: NDArray[np.bool_], credits: NDArray[np.int64]) -> NDArray[np.float64]:
    """The voting report's formula: from 1 to 5 for a game won, and from 5 to 25 for any other."""
    missed = (_MOST_CREDITS - np.minimum(credits, _MOST_CREDITS)) / 8
    return np.asarray(np.where(won, 1 + missed, (5 - missed) * 5))
