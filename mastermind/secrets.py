"""The secret of a seed: the same in a study, a command and a panel."""

import random

from evoplay.seeding import derive_seed
from mastermind.rules import Code, Rules


def drawn_secret(rules: Rules, seed: int) -> Code:
    """A uniformly random code."""
    generator = random.Random(derive_seed(seed, "secret"))
    return rules.code_at(generator.randrange(rules.size))
