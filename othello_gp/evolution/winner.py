"""Choosing a run's winner on games that played no part in its training."""

from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from evoplay.seeding import derive_seed
from othello_gp.evolution.checks import checked_tree
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.fitness.opponents import Opponents
from othello_gp.evolution.forest import Forest
from othello_gp.evolution.individual import Individual, cost_of, distinct
from othello_gp.players import Player, TreePlayer
from othello_gp.players.matches import match


def league_score(player: Player, opponents: Opponents, games: int, seed: int) -> float:
    """The weighted mean score under the league protocol, over `games` games against each."""
    scores = [match(player, each.with_noise(), games=games, seed=seed).score for each in opponents]
    return fmean(scores, [each.weight for each in opponents])


def choose_winner(
    toolbox: TreeToolbox, population: Sequence[Individual], seed: int = 0
) -> Individual:
    """The best of a population's top few on validation games against the settings' `judge`.

    All play the same games, and a tie goes to the smaller tree. The choice makes the winner's
    score here too high: measure its strength on other games.

    Args:
        toolbox: The run's. Its `finalists` and `validation_games` apply.
        population: Trees that have a fitness, such as the last record's.
        seed: Of the validation games.

    Returns:
        One of the trees, written for the toolbox's colour.
    """
    settings, validation = toolbox.setup, derive_seed(seed, "validation")

    def merit(tree: Individual) -> tuple[float, int]:
        player = TreePlayer(tree, tree.space.language)
        score = league_score(player, settings.judges, settings.validation_games, validation)
        return score, -len(tree)

    if isinstance(population, Forest):
        population = population.copies(population.best_rows(settings.finalists))
    # Fitnesses from different toolboxes cannot be compared, so each sends its own finalists.
    by_origin: dict[int, list[Individual]] = {}
    for tree in sorted(population, key=cost_of):
        by_origin.setdefault(id(tree.space), []).append(tree)
    tops = [distinct(trees)[: settings.finalists] for trees in by_origin.values()]
    winner = max(chain.from_iterable(tops), key=merit)
    if winner.space.language.color == toolbox.language.color:
        return winner
    return checked_tree(winner, toolbox.space, "the winner")
