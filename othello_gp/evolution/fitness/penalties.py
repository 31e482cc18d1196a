"""Penalties: terms that are added to a tree's fitness, whatever its games."""

from typing import Annotated

from pydantic import Field

from evoplay.registry import Registry
from othello_gp.evolution.individual import Individual
from othello_gp.evolution.operators.preference import wrongness

PENALTIES = Registry("penalty")

Weight = Annotated[float, Field(ge=0, le=1e9)]


@PENALTIES.register("size")
def size_penalty(tree: Individual, *, weight: Weight = 0.1) -> float:
    """`weight` for each node."""
    return weight * len(tree)


@PENALTIES.register("preference")
def preference_penalty(tree: Individual, *, weight: Weight = 20.0) -> float:
    """`weight` for a tree that favours its opponent, and half of it for a neutral one."""
    return weight * wrongness(tree)[0]
