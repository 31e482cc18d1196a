"""A player that scores positions with an n-tuple network."""

from typing import Any, get_args

import numpy as np

from evoplay.errors import unknown_name
from othello_gp.engine.networks import pack_network
from othello_gp.engine.program import Program
from othello_gp.networks.network import Network, White
from othello_gp.players.player import Evaluator

UNIT = 512
"""Learned weights are rounded to multiples of 1 / UNIT, which is far below their noise."""


class NetworkPlayer(Evaluator):
    """Scores the position after each legal move with a network, and takes the highest.

    Args:
        network: If its weights are not whole numbers, they are rounded to 1/512.
        name: What tables and game records call it.
        white: How it plays White: it may `"exchange"` the colours, or `"negate"` Black's value.

    Example:
        >>> NetworkPlayer(Network.blank(["a1b1c1"])).choose(Board())
        'd3'
    """

    def __init__(self, network: Network, name: str = "network", white: White = "exchange") -> None:
        if network.weights.dtype not in (np.int16, np.int64):
            network = network.rounded(UNIT)
        self.network, self.white = network, checked_white(white)
        super().__init__(name, _program(network, self.white))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network, self.name, self.white)  # `program` has the weights too.


def _program(network: Network, white: White) -> Program:
    as_black = pack_network(network.layout(), network.weights, network.unit)
    if white == "exchange":
        return Program(as_black, False, {})
    negated = pack_network(network.layout(), network.weights, -network.unit)
    return Program(as_black, False, {}, Program(negated, True, {}))


def checked_white(white: object) -> White:
    ways: tuple[White, ...] = get_args(White)
    for way in ways:
        if str(white).strip().lower() == way:
            return way
    raise unknown_name("way to play White", white, ways)
