"""Random positions and trees for property tests."""

import random

from hypothesis import strategies as st

from evoplay.seeding import GlobalRandom
from othello_gp import Tree
from tests.test_othello_gp import naive

seeds = st.integers(0, 2**32)


def random_position(seed):
    """Discs scattered at any density, which no real game need reach, and a side that can move."""
    rng = random.Random(seed)
    while True:
        full, black, side = rng.uniform(0.1, 1), rng.uniform(0.1, 0.9), rng.choice([1, -1])
        filled = [square for square in naive.SQUARES if rng.random() < full]
        position = {square: 1 if rng.random() < black else -1 for square in filled}
        if naive.moves(position, side):
            return position, side


def random_tree(language, seed, depth=5):
    def grow(kind, room):
        fitting = [
            node
            for node in language.functions[kind]
            if all(language.least_depth[arg] < room for arg in node.args)
        ]
        ends = language.terminals[kind] and (not fitting or random.random() < 0.15)
        node = random.choice(language.terminals[kind] if ends else fitting).draw()
        return [node, *(each for arg in node.args for each in grow(arg, room - 1))]

    with GlobalRandom(seed).in_force():
        return Tree(grow(language.root, depth))
