"""Changing one shape of a network, and keeping what its table has learned."""

from dataclasses import replace

import numpy as np

from othello_gp.engine.networks import Weights
from othello_gp.networks.network import Network, Shape, placements
from othello_gp.rules.squares import images, readings


def neighbours(shape: Shape) -> list[int]:
    """The squares outside it that touch it, by a side or a corner."""
    return [
        square
        for square in range(64)
        if square not in shape
        and any(abs(square // 8 - n // 8) <= 1 and abs(square % 8 - n % 8) <= 1 for n in shape)
    ]


def twins(square: int, shape: Shape) -> Shape:
    """Where the shape's own symmetries take a square.

    They join and leave it together, so that a symmetric shape does not need more lookups.
    """
    turned = zip(images(square), zip(*map(images, shape), strict=True), strict=True)
    return tuple(sorted({image for image, whole in turned if set(whole) == set(shape)}))


def larger(shape: Shape, most: int) -> list[Shape]:
    """Each way to add a neighbour, within `most` squares."""
    grown = dict.fromkeys(shape + twins(square, shape) for square in neighbours(shape))
    return [each for each in grown if len(each) <= most]


def smaller(shape: Shape) -> list[Shape]:
    """Each way to drop a square, and leave some."""
    dropped = dict.fromkeys(twins(square, shape) for square in shape)
    left = (tuple(square for square in shape if square not in each) for each in dropped)
    return [each for each in left if each]


def reshaped(network: Network, place: int, shape: Shape) -> Network:
    """A square that is added changes no value yet. One that is dropped is averaged out."""
    old, phases = network.images[place][0], len(network.weights)
    table = network.tables()[place].reshape(phases, *[3] * len(old))
    kept = [square for square in old if square in shape]
    table = table.mean(axis=tuple(1 + n for n, square in enumerate(old) if square not in shape))
    order = [*kept, *(square for square in shape if square not in kept)]
    table = table.reshape(table.shape + (1,) * (len(shape) - len(kept)))
    # The new shape may have symmetries that the old one lacked, and so fewer images.
    ways = [each for each in readings(shape) if set(each) == set(shape)]
    total = np.zeros((phases, *[3] * len(shape)), np.float32)
    for way in ways:
        total += table.transpose(0, *(1 + order.index(square) for square in way))
    total *= len(network.images[place]) / len(placements(shape)) / len(ways)
    return with_table(network, place, placements(shape), total.reshape(phases, -1))


def with_table(network: Network, place: int, images: tuple[Shape, ...], table: Weights) -> Network:
    every, tables = list(network.images), network.tables()
    every[place], tables[place] = images, table
    return replace(network, images=tuple(every), weights=np.concatenate(tables, axis=1))
