"""The named players: their scores on fresh games, and their speed in league games."""

import dataclasses
import statistics

import numpy as np

import othello_gp
from benchmarks import othello_peers
from benchmarks.timing import print_table, rates, ratios, spread
from evoplay.seeding import GlobalRandom

GAMES = 200_000
SEED = 2026  # No training or choice of a player has used it.
OPPONENTS = ["swh", "edgar", "random"]
SHIPPED = ["master", "formula", "champion", "league"]


def score(result):
    return "{:.4f} ({:.4f} to {:.4f})".format(result.score, *result.interval)


def league_scores():
    rows = [
        (name, *(score(othello_gp.match(name, each, GAMES, seed=SEED)) for each in OPPONENTS))
        for name in ["random", "greedy", "swh", "edgar", *SHIPPED]
    ]
    print_table(f"League protocol, {GAMES:,} games a pairing", ["", *OPPONENTS], rows)


def edgar_against_the_record(trees=5000):
    result = othello_gp.match("edgar", "random", GAMES, epsilon=0, ties="first", seed=SEED)
    wins = dataclasses.replace(result, draws=0, losses=GAMES - result.wins)
    rows = [(f"wins of {GAMES:,} against random", score(wins))]
    for color in ("black", "white"):
        toolbox = othello_gp.make_toolbox(opponent="edgar", games=1, color=color, epsilon=0)
        with GlobalRandom(SEED).in_force():
            discs = toolbox.arena.play(toolbox.population(trees)).opponent_discs.ravel()
        mean, half = statistics.fmean(discs), 1.96 * np.std(discs, ddof=1) / trees**0.5
        rows.append((f"discs against {trees:,} new {color} trees", f"{mean:.1f} ± {half:.1f}"))
    print_table("The reconstructed Edgar, with no random moves added", ["", "95% interval"], rows)


def league_speed():
    def contender(name):
        return lambda: othello_gp.match(name, "swh", 30_000).games

    peers = othello_peers.installed("rust-reversi")
    measured = rates({name: contender(name) for name in SHIPPED} | peers, rounds=9)
    rows = [
        (name, spread(rate), *(spread(ratios(rate, measured[peer]), ".2f") for peer in peers))
        for name, rate in measured.items()
    ]
    print_table("League games against swh", ["", "a second", *(f"over {p}" for p in peers)], rows)


if __name__ == "__main__":
    edgar_against_the_record()
    league_scores()
    league_speed()
