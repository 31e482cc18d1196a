"""Ratings: how often their intervals cover known strengths, and what a large tournament costs."""

import math
import random
import time
from itertools import combinations

import numpy as np
from scipy.special import expit

import othello_gp
from benchmarks.timing import in_fresh_process, print_table
from othello_gp.players.ratings import fit_ratings
from othello_gp.players.tournaments import pairings

ELO = 400 / math.log(10)

# Players, games a match, standard deviation in Elo, draws, cycle in Elo; and tournaments.
CASES = [
    ((2, 20, 200, 0.04, 0), 2000),
    ((5, 10, 200, 0.04, 0), 1000),
    ((10, 1000, 200, 0.04, 0), 1000),
    ((10, 100, 200, 0.6, 0), 1000),
    ((10, 20, 800, 0.04, 0), 1000),
    ((10, 100, 200, 0.04, 200), 1000),
    ((100, 2, 200, 0.04, 0), 100),
    ((101, 1000, 200, 0.04, 200), 100),
    ((1000, 2, 200, 0.04, 0), 10),
    ((1000, 1000, 200, 0.04, 0), 10),
    ((1000, 1000, 200, 0.04, 200), 10),
    ((300, 100, 600, 0.04, 200), 30),
]


def simulate(seed, players, games, deviation, draws, cycle):
    """A made-up tournament: each player's true rating, and its fitted one with the interval.

    `draws` is their share between equal players. With a `cycle`, the players also stand on a
    circle, and each gains up to so many Elo against those ahead of it, so the model is wrong.
    """
    rng = np.random.default_rng(seed)
    truth, angles = rng.normal(0, deviation, players), rng.uniform(0, 2 * np.pi, players)
    scores = expit((truth[:, None] - truth + cycle * np.sin(angles[:, None] - angles)) / ELO)
    pairs = pairings(players, seed)
    score = scores[tuple(np.transpose(pairs))]
    drawn = 2 * draws * np.minimum(score, 1 - score)
    counts = rng.multinomial(games, np.c_[score - drawn / 2, drawn, 1 - score - drawn / 2])
    ratings = fit_ratings(dict(zip(pairs, counts, strict=True)))
    fitted = np.array([ratings[player] for player in range(players)])
    truth = endless_round_robin(scores) if cycle else truth
    # The same zero: the mean of the players whose interval has both ends.
    bounded = np.isfinite(fitted).all(axis=1)
    return truth - truth[bounded if bounded.any() else ...].mean(), *fitted.T


def endless_round_robin(scores):
    """The ratings at which all expect the points that they get, by Zermelo's iteration."""
    odds, points, last = np.ones(len(scores)), scores.sum(axis=1), 0
    while not np.allclose(odds, last, rtol=1e-6, atol=0):
        odds, last = points / (1 / (odds[:, None] + odds)).sum(axis=1), odds
    return ELO * np.log(odds)


def coverage(case, tournaments):
    """The share covered and its margin, the median half width, and the root mean square error."""
    truth, elo, low, high = np.stack([simulate(seed, *case) for seed in range(tournaments)], 1)
    covered = ((low <= truth) & (truth <= high)).mean(axis=1)
    margin = 2 * covered.std(ddof=1) / math.sqrt(tournaments)
    return covered.mean(), margin, np.median(high - low) / 2, np.sqrt(np.mean((elo - truth) ** 2))


def trees(count):
    random.seed(0)
    language = othello_gp.make_language("classic")
    grown = othello_gp.make_toolbox().population(count)
    return [othello_gp.TreePlayer(tree, language, f"tree {n}") for n, tree in enumerate(grown)]


def real_coverage(count=300, games=200, tournaments=5):
    """Real trees are not transitive. The truth is a round robin of other games."""
    players, scores = trees(count), np.full((count, count), 0.5)
    for a, b in combinations(range(count), 2):
        scores[a, b] = othello_gp.match(players[a], players[b], games, seed=a * count + b).score
        scores[b, a] = 1 - scores[a, b]
    elo, field_scores = endless_round_robin(scores), (scores.sum(axis=1) - 0.5) / (count - 1)
    covered = []
    for seed in range(tournaments):
        result = othello_gp.tournament(players, seed=seed)
        intervals, standings = result.rating_intervals, result.standings
        for player, rating, score in zip(players, elo - elo.mean(), field_scores, strict=True):
            (low, high), (least, most) = intervals[player.name], standings[player.name].interval
            covered.append((low <= rating <= high, least <= score <= most, (high - low) / 2))
    ratings, totals, half = np.mean(covered, axis=0)
    print(f"{count} random classic trees, {tournaments} tournaments: intervals of ±{half:.0f} Elo")
    print(f"cover {ratings:.1%} of the ratings. Those of the scores cover {totals:.1%}.\n")


def cost(count):
    players = trees(count)
    othello_gp.match(*players[:2])  # Compile.
    start = time.perf_counter()
    result = othello_gp.tournament(players)
    played = time.perf_counter()
    assert len(result.ratings) == count
    return len(result.matches) // 2, played - start, time.perf_counter() - played


def main():
    rows = []
    for case, tournaments in CASES:
        covered, margin, half, error = coverage(case, tournaments)
        share = f"{covered:.1%} ± {margin:.1%}"
        rows.append([*case, tournaments, share, round(half), round(error)])
    headings = ["players", "games", "deviation", "draws", "cycle", "tournaments"]
    print_table("95% intervals", [*headings, "covered", "half width", "error"], rows)
    real_coverage()
    rows = []
    for count in (100, 1000, 5000):
        (matches, playing, fitting), peak = in_fresh_process(cost, count)
        rows.append([count, matches, f"{playing:.1f}", f"{fitting:.1f}", round(peak)])
    headings = ["players", "matches", "games, s", "ratings, s", "peak MB"]
    print_table("Random classic trees, with the default arguments", headings, rows)


if __name__ == "__main__":
    main()
