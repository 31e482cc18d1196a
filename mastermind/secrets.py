"""The secret of a seed: the same in a study, a command and a panel."""

import random

from evoplay.seeding import derive_seed
from mastermind.rules import Code, Rules


def drawn_secret(rules: Rules, seed: int | None) -> Code:
    """A uniformly random code. Without a seed, a new one each time."""
    generator = random.Random(None if seed is None else derive_seed(seed, "secret"))
    return rules.code_at(generator.randrange(rules.size))
