"""The kinds of part that a run is put together from, each with the signature of its functions."""

from dataclasses import dataclass

from evoplay.registry import Registry
from evoplay.selection import SELECTIONS as SELECTIONS  # Both games have the same.
from evoplay.traits import Traits

BREEDINGS = Registry("breeding")
"""`(population, count, toolbox)`: `count` new trees."""
CROSSOVERS = Registry("crossover")
"""`(first, second)`: two children."""
MUTATIONS = Registry("mutation")
"""`(tree)`: a tuple of one tree."""
REPAIRS = Registry("repair")
"""`(tree)`: a tuple of one tree."""
TUNINGS = Registry("tuning")
"""`(tree, toolbox)`: the tuned tree."""
FITNESSES = Registry("fitness")
"""`(trees, arena)`: a cost for each tree, or an array of a cost for each tree and game."""
PENALTIES = Registry("penalty")
"""`(tree)`: a number that is added to its cost."""
EVALUATIONS = Registry("evaluation")
"""`(trees, toolbox)`: a cost for each tree."""
OPPONENTS = Registry("opponent")
"""`(archive)`: some trees of the run itself, to play against."""


@dataclass(frozen=True)
class CrossoverTraits(Traits):
    kinds = ("crossover",)
    symmetric: bool = False
    """The order of the two parents makes no difference."""
    needs_memory: bool = False
    """It reads a tree's `ranges`, which the run must then keep up."""
    needs_leads: bool = False
    """It reads a tree's `leads`, which the arena must then record."""
