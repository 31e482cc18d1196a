"""Many short matches under the league protocol, played side by side."""

from collections.abc import Sequence

import numpy as np

from evoplay.seeding import GlobalRandom
from othello_gp.engine.games import play_games
from othello_gp.engine.program import Floats
from othello_gp.players.player import Player, Randomised

_EPSILON = 0.1
_GAMES_AT_ONCE = 2**16


def league_scores(
    players: Sequence[Player], pairs: Sequence[tuple[int, int]], each_colour: int, seed: int
) -> Floats:
    """For each pair of places in `players`: the first one's score, with each colour in turn."""
    seated = [Randomised(player, _EPSILON) for player in players]
    scores, bits = np.empty(len(pairs)), np.random.PCG64(seed)
    step = max(1, _GAMES_AT_ONCE // each_colour)
    with GlobalRandom(seed).in_force():  # A user's primitive may draw random numbers.
        for start in range(0, len(pairs), step):
            own, rival = np.repeat(pairs[start : start + step], each_colour, axis=0).T
            black, white = np.concatenate([own, rival]), np.concatenate([rival, own])
            played = play_games(seated, black, white, bits.random_raw(len(black)), ties="random")
            results = np.sign(played.black_discs - played.white_discs)
            as_black, as_white = results.reshape(2, -1, each_colour).mean(axis=2)
            scores[start : start + step] = (2 + as_black - as_white) / 4
    return scores
