"""How the champion spends its effort."""

import math
from typing import Literal, NamedTuple

from mastermind.rules import Rules

Ingredient = Literal["openings", "enumeration", "carry", "evolution"]

MAX_EFFORT = 100_000_000
POPULATION = 128
"""The size of the population that evolves the guess."""
STEPS_AN_EVALUATION = 8
"""So many steps of the exact search take about as long as one evaluation."""


class Budget(NamedTuple):
    effort: int
    """The sampler's evaluations for each move. Every other budget follows from it."""
    without: tuple[Ingredient, ...] = ()

    @property
    def guesses(self) -> int:
        """How many guesses are evaluated. Each costs far more than one of the sampler's codes."""
        return max(POPULATION, self.effort // 32)

    @property
    def window(self) -> int:
        """How many codes of the sample each generation of guesses is evaluated on."""
        return int(510 * math.sqrt(self.effort / 100_000))

    @property
    def final(self) -> int:
        """How many codes the best guesses are evaluated on again, at the end."""
        return 16 * self.window

    @property
    def listed(self) -> int:
        """The most codes that the exact search lists."""
        return min(self.effort // 4, 1_000_000)

    def uses(self, ingredient: Ingredient) -> bool:
        return ingredient not in self.without


def default_effort(rules: Rules) -> int:
    """Above 8×12, codes that fit are harder to find, so the effort grows with log2(codes)."""
    bits = math.log2(rules.size)
    return 200_000 if bits < 30 else int(round(500_000 * bits / 32, -4))
