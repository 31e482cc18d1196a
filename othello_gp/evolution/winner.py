"""Choosing a run's winner on games that played no part in its training."""

from collections.abc import Sequence
from statistics import fmean

from deap.base import Toolbox

from evoplay.seeding import derive_seed
from othello_gp.evolution.fitness.opponents import Opponents
from othello_gp.evolution.individual import Individual, cost_of, distinct
from othello_gp.players import Player, TreePlayer
from othello_gp.players.matches import match


def league_score(player: Player, opponents: Opponents, games: int, seed: int) -> float:
    """The weighted mean score under the league protocol, over `games` games against each."""
    scores = [match(player, each.with_noise(), games=games, seed=seed).score for each in opponents]
    return fmean(scores, [each.weight for each in opponents])


def choose_winner(toolbox: Toolbox, population: Sequence[Individual], seed: int = 0) -> Individual:
    """The best of a judged population's top few on validation games against the setup's judge.

    All play the same games, and a tie goes to the smaller tree. The choice makes the winner's
    score here too high: measure its strength on other games.
    """
    setup, validation = toolbox.setup, derive_seed(seed, "validation")

    def merit(tree: Individual) -> tuple[float, int]:
        player = TreePlayer(tree, toolbox.language)
        return league_score(player, setup.judges, setup.validation_games, validation), -len(tree)

    return max(distinct(sorted(population, key=cost_of))[: setup.finalists], key=merit)
