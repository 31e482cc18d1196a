"""Prints seeded results that every processor must give alike. `.ci/platforms` compares them."""

import hashlib
import platform
import sys

import mastermind
import othello_gp
from evoplay import simd
from tests.test_othello_gp.evolution.test_released_runs import summary

RUNS = ["standard", "cells", "rich", "voting", "league", "es", "prune", "own-primitives"]


def scores(name):
    player, board = othello_gp.load_player(name), othello_gp.Board.from_transcript("f5d6c3d3c4f4")
    return hashlib.sha256(repr(player.scores(board)).encode()).hexdigest()[:12]


def mean_fitnesses(**settings):
    toolbox = othello_gp.make_toolbox(population=20, generations=3, games=4, **settings)
    return [record.mean_fitness for record in othello_gp.evolve(toolbox, seed=1)]


def guesses(player):
    def answer(guess):
        return mastermind.score("54321", guess)

    return mastermind.solve(answer, pegs=5, colors=8, player=player, seed=1).guesses


def results():
    for name in RUNS:
        yield f"evolve {name}", summary(name)
    yield "evolve named functions", mean_fitnesses(functions=["exp", "log", "sin", "tanh", "sqrt"])
    yield "evolve epsilon-lexicase", mean_fitnesses(selection="epsilon-lexicase")
    yield "scores phases", scores("phases2_adfs1 adf0 black sin white exp white / log arg0 arg1")
    for name in ("champion", "league", "edgar"):
        yield f"scores {name}", scores(name)
        yield f"match {name}", othello_gp.match(name, "random", games=200, seed=1).score
    for player in ("ga", "champion"):
        yield f"mastermind {player}", guesses(player)


if __name__ == "__main__":
    print(f"On {platform.machine()}, with {simd.LANES} lanes:", file=sys.stderr)
    for name, result in results():
        print(name, result, flush=True)
