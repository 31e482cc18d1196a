"""What a trial keeps of its champions, which are each generation's fittest tree."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from evoplay.seeding import derive_seed
from experiments.othello.settings import TrialSettings
from othello_gp.evolution.individual import Individual, distinct
from othello_gp.players import Player, TreePlayer
from othello_gp.players.league import league_scores
from othello_gp.players.saving import player_to_json

_MOST_PLAYING = 31
_GAMES_IN_ALL, _FEWEST_GAMES_A_PAIR = 12_000, 60


def champion_details(
    trees: Sequence[Individual], setup: TrialSettings, seed: int
) -> dict[str, Any]:
    """Each distinct one as a player file and, in a coevolution, their scores against each other."""
    different = distinct(trees)
    players = [TreePlayer(tree, tree.space.language) for tree in different]
    place_of = {tree.key(): place for place, tree in enumerate(different)}
    places = [place_of[tree.key()] for tree in trees]
    details = {"champions": list(map(player_to_json, players)), "champion_places": places}
    if not setup.coevolves or len(trees) < 2:
        return details
    generations = sampled_generations(len(trees))
    playing, which = np.unique([places[each] for each in generations], return_inverse=True)
    results = _round_robin([players[each] for each in playing], setup.test_games, seed)
    return details | {"ciao": {"generations": generations, "players": which.tolist(), **results}}


def sampled_generations(count: int) -> list[int]:
    """The first, the last, and one from each stretch between. Even steps could miss a cycle."""
    if count <= _MOST_PLAYING:
        return list(range(count))
    stretches = np.array_split(np.arange(1, count - 1), _MOST_PLAYING - 2)
    rng = np.random.default_rng(0)  # The same in every trial, so that trials can be averaged.
    return [0, *(int(rng.choice(each)) for each in stretches), count - 1]


def _round_robin(players: Sequence[Player], most_games: int, seed: int) -> dict[str, Any]:
    """The games of a pair, and each player's score against each one before it, row by row."""
    pairs = [(later, earlier) for later in range(len(players)) for earlier in range(later)]
    games = min(most_games, max(_FEWEST_GAMES_A_PAIR, _GAMES_IN_ALL // max(len(pairs), 1)))
    each_colour = math.ceil(games / 2)
    scores = league_scores(players, pairs, each_colour, derive_seed(seed, "champions"))
    return {"games": 2 * each_colour, "scores": scores.tolist()}
