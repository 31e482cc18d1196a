"""How the champion spends its effort."""

import math
from typing import Literal, NamedTuple

from mastermind.rules import Rules

Ingredient = Literal["openings", "enumeration", "carry", "evolution"]

MAX_EFFORT = 100_000_000
POPULATION = 128
"""Of the search for the guess."""
STEPS_AN_EVALUATION = 8
"""So many steps of the exact search take about as long as one evaluation."""


class Budget(NamedTuple):
    effort: int
    """The sampler's evaluations for each move. Every other budget follows from it."""
    without: tuple[Ingredient, ...] = ()

    @property
    def guesses(self) -> int:
        """How many guesses are weighed. Each costs far more than an evaluation of the sampler."""
        return max(POPULATION, self.effort // 32)

    @property
    def window(self) -> int:
        """On how many codes of the sample each generation of guesses is judged."""
        return int(510 * math.sqrt(self.effort / 100_000))

    @property
    def final(self) -> int:
        """On how many the best guesses are judged again at the end."""
        return 16 * self.window

    @property
    def listed(self) -> int:
        """The most codes that the exact search lists."""
        return min(self.effort // 4, 1_000_000)

    def uses(self, ingredient: Ingredient) -> bool:
        return ingredient not in self.without


def default_effort(rules: Rules) -> int:
    """Past 8×12 the codes that fit are harder to find, so it grows with the bits in a code."""
    bits = math.log2(rules.size)
    return 200_000 if bits < 30 else int(round(500_000 * bits / 32, -4))
