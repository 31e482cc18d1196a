"""Evolving evaluators: the settings, their toolbox, and the one loop that runs it."""

# A built-in part enters its registry when its module is imported.
from othello_gp.evolution import evaluation
from othello_gp.evolution.fitness import gauntlet, measures, voting
from othello_gp.evolution.operators import (
    breeding,
    crossovers,
    directed,
    mutations,
    picky,
    repairs,
    sums,
    tuning,
)

__all__ = [
    "breeding",
    "crossovers",
    "directed",
    "evaluation",
    "gauntlet",
    "measures",
    "mutations",
    "picky",
    "repairs",
    "sums",
    "tuning",
    "voting",
]
