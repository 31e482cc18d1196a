"""The kinds of part that a run is put together from, each with the signature of its functions."""

from dataclasses import dataclass

from evoplay.registry import Registry
from evoplay.selection import SELECTIONS as SELECTIONS  # Both games have the same.
from evoplay.traits import Traits

BREEDINGS = Registry("breeding")
"""A breeding takes `(population, count, toolbox)` and returns `count` new trees. It gets copies."""
CROSSOVERS = Registry("crossover")
"""A crossover takes two trees and returns two."""
MUTATIONS = Registry("mutation")
"""A mutation takes a tree and returns a tuple of one. Parameters `pset` and `expr` are filled in.

Some go by a subtree's *influence*: how much its value typically differs between the legal moves of
one position, over a fixed sample of 960 positions.
"""
REPAIRS = Registry("repair")
"""A repair takes a tree and returns a tuple of one."""
TUNINGS = Registry("tuning")
"""A tuning takes `(tree, toolbox)` and returns the tuned tree."""
FITNESSES = Registry("fitness")
"""A fitness takes `(trees, arena)` and returns a cost for each tree, or for each tree and game.

Where racing, culling or tuning plays another number of games, the fitness stays on the scale of
`games`. An array by tree and game is summed and scaled, and lexicase can use it. One number for
each tree may be no sum, and cannot be scaled. For more games, such a fitness is called several
times and averaged. On fewer games it only ranks the trees, so it is then refused beside a
`penalty`.
"""
PENALTIES = Registry("penalty")
"""A penalty takes a tree and returns a number, which is added to its fitness."""
EVALUATIONS = Registry("evaluation")
"""An evaluation takes `(trees, toolbox)` and returns a cost for each tree."""
OPPONENTS = Registry("opponent")
"""These opponents are trees of the run itself, so training against them is coevolution.

Each takes a history, which has `population` and `champions`, and returns some of those trees.
"""


@dataclass(frozen=True)
class CrossoverTraits(Traits):
    kinds = ("crossover",)
    symmetric: bool = False
    """The order of the two parents makes no difference."""
    needs_memory: bool = False
    """It reads a tree's `ranges`, which the run must then keep up."""
    needs_leads: bool = False
    """It reads a tree's `leads`, which the arena must then record."""
