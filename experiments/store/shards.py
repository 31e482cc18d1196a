"""A shard: the share of a study's trials that one job of an array runs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evoplay.errors import EvoplayError, quoted
from experiments.store.manifest import Setup


@dataclass(frozen=True)
class Shard:
    number: int
    """Counts from 1."""
    count: int

    @classmethod
    def read(cls, given: Any) -> "Shard":
        """From `(3, 20)` or `"3/20"`."""
        text = "/".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
        found = re.fullmatch(r"\s*([0-9]{1,7})\s*/\s*([0-9]{1,7})\s*", text)
        if not found:
            raise EvoplayError(f"write a shard as 3/20 (in Python, (3, 20)), not {quoted(given)}")
        shard = cls(int(found[1]), int(found[2]))
        if not 1 <= shard.number <= shard.count:
            raise EvoplayError(f"there is no shard {shard}: of N shards, the numbers are 1 to N")
        return shard

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


def shares(setups: Sequence[Setup], shard: Shard | None) -> dict[str, range]:
    """For each setup, the numbers of the shard's trials. Without a shard, all of them.

    Trials are dealt like cards, one setup after another. So two shards differ by at most one
    trial, both in all and in each setup, whose trials may be far slower than another's.
    """
    shard, dealt, found = shard or Shard(1, 1), 0, {}
    for setup in setups:
        first = (shard.number - 1 - dealt) % shard.count
        found[setup.name] = range(first, setup.trials, shard.count)
        dealt += setup.trials
    return found
