"""Othello games a second on one core, beside textbook DEAP and other libraries."""

import random

import othello_gp
from benchmarks import othello_peers, textbook_othello
from benchmarks.timing import print_rates, print_table, rates, ratios, spread

# The longest tree of the voting report.
SMALL_TREE = (
    "- + - 10 white - white_near_corners black"
    " * / white_corners white_near_corners / black black_edges"
)


def full_tree(depth, rng):
    """A classic tree of 2**depth - 1 nodes, each drawn uniformly."""
    if depth == 1:
        return rng.choice([*textbook_othello.FEATURES, "10"])
    return f"{rng.choice('+-*/')} {full_tree(depth - 1, rng)} {full_tree(depth - 1, rng)}"


def against_random(*expressions, games=100_000):
    players = [othello_gp.load_player(expression) for expression in expressions]

    def play():
        each = games // len(players)
        return sum(othello_gp.match(p, "random", each, 0, "first").games for p in players)

    return play


def textbook(games=50):
    evaluator = textbook_othello.compile_prefix(SMALL_TREE)
    return lambda: len([textbook_othello.play_random(evaluator) for _ in range(games)])


def main():
    rng = random.Random(0)
    contenders = {"evoplay": against_random(SMALL_TREE), "textbook DEAP": textbook()}
    measured = rates(contenders | othello_peers.installed())
    print_rates("Games: a 15-node tree against random (peers: random moves)", measured, "evoplay")

    sizes = {2**d - 1: against_random(*(full_tree(d, rng) for _ in range(10))) for d in (4, 7)}
    measured = rates(sizes)
    rows = [
        (n, spread(measured[n]), spread(ratios(measured[n], measured[15]), ".0%")) for n in sizes
    ]
    print_table("Ten random trees of each size", ["nodes", "games a second", "share"], rows)


if __name__ == "__main__":
    main()
