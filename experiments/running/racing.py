"""The tuner: Optuna proposes configurations, and a race decides which get more trials.

Each round follows from the results so far alone, so workers and interruptions change nothing. As
in irace (López-Ibáñez et al. 2016), several configurations meet each seed.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna

from evoplay.seeding import derive_seed
from experiments.planning.ranges import Configuration, Interval, Range, configuration_at
from experiments.running.surrogate import Surrogate

_ROUNDS = 20
_LEAST_ROUND = 4
_RANDOM_SHARE, _SEARCH_SHARE = 0.25, 0.8  # Of the budget. The final race gets the rest.
_CONTENDERS_SHARE = 0.25  # Of each round of the search.
_PROPOSALS = 24  # Of Optuna, in each round.
_MOST_SHOWN = 250  # To Optuna, whose time for each proposal grows with them.
_VARIANTS = 200
_FINALISTS = 8  # Also the most on one seed. With few seeds, the winner might suit only those.


@dataclass(frozen=True)
class Entry:
    """One tuning trial."""

    configuration: Configuration
    case: int
    """The number of its seed."""
    is_random: bool
    """Whether it was drawn without regard to any result."""


Rounds = Generator[list[Entry], Sequence[float], Configuration]


class Race:
    def __init__(
        self, ranges: Sequence[Range], budget: int, seed: int, usual: Configuration | None = None
    ) -> None:
        """`usual` holds the untuned values, which are often good ones."""
        self._usual = [usual] if usual else []
        self._ranges, self._budget, self._seed = ranges, budget, seed
        self._entries: list[Entry] = []
        self._losses: list[float] = []
        self._places: dict[Any, list[int]] = {}  # Of each configuration's trials.

    def rounds(self) -> Rounds:
        """Yields each round, is sent its losses, and returns the winner. NaN is a failure."""
        size = max(_LEAST_ROUND, self._budget // _ROUNDS)
        while not self._entries or len(self._entries) + size <= _SEARCH_SHARE * self._budget:
            yield from self._round(self._next_configurations(size), size)
        start = len(self._entries)
        best, *others = self._standings(self._surrogate())
        finalists = _distinct([best, *self._usual, *others])[
            : min(_FINALISTS, self._left // 4 or 1)
        ]
        while self._left:  # Successive halving.
            stages = math.ceil(math.log2(len(finalists)))
            cases = max(1, self._left // (max(1, stages) * len(finalists)))
            yield from self._round(finalists, self._left if stages < 2 else cases * len(finalists))
            finalists = self._by_mean(finalists, start)[: max(1, len(finalists) // 2)]
        return finalists[0]

    @property
    def _left(self) -> int:
        return self._budget - len(self._entries)

    @property
    def _draws_at_random(self) -> bool:
        return len(self._entries) < _RANDOM_SHARE * self._budget

    def _round(
        self, configurations: list[Configuration], size: int
    ) -> Generator[list[Entry], Sequence[float], None]:
        """The trials go round the configurations, and each few of them share a new seed."""
        first, count = self._entries[-1].case + 1 if self._entries else 0, len(configurations)
        entries = [
            Entry(
                configurations[n % count],
                first + n // min(count, _FINALISTS),
                self._draws_at_random,
            )
            for n in range(min(size, self._left))
        ]
        self._losses += yield entries
        for place, entry in enumerate(entries, len(self._entries)):
            self._places.setdefault(_key(entry.configuration), []).append(place)
        self._entries += entries

    def _next_configurations(self, size: int) -> list[Configuration]:
        """Random ones at first. Later the best so far, and new ones that may be better."""
        rng = np.random.default_rng(derive_seed(self._seed, len(self._entries)))
        if self._draws_at_random:
            return _distinct([self._variant({}, rng) for _ in range(size)])
        standings = self._standings(surrogate := self._surrogate())
        chosen = _distinct(standings[: math.ceil(_CONTENDERS_SHARE * size)] + self._usual)
        proposals = self._proposals(standings, int(rng.integers(2**32)))
        # Optuna soon keeps to one region. Variants of its proposals can still lead out of it.
        parents = [*proposals, *standings[:_FINALISTS], *self._usual * _FINALISTS]
        variants = [self._variant(parents[n % len(parents)], rng) for n in range(_VARIANTS + size)]
        new = [
            each
            for each in _distinct(proposals + variants)
            if each not in chosen and not self._failures(each)
        ]
        # Thompson sampling: each is chosen as often as it may be the best.
        draws = surrogate.draws(new, min(size - len(chosen), len(new)), rng) if new else np.empty(0)
        for draw in draws:
            chosen.append(new[best := int(draw.argmin())])
            draws[:, best] = np.inf
        return [chosen[place] for place in rng.permutation(len(chosen))]

    def _variant(self, parent: Configuration, rng: np.random.Generator) -> Configuration:
        """With a random value for one setting, or for a few."""
        dropped = rng.integers(len(self._ranges), size=rng.geometric(0.5))
        names = {self._ranges[place].name for place in dropped}
        kept = {key: each for key, each in parent.items() if key not in names}
        return configuration_at(self._ranges, rng.random(len(self._ranges)).tolist(), kept)

    def _proposals(self, standings: list[Configuration], seed: int) -> list[Configuration]:
        """A new Optuna study each time, since more trials change what is known of the old ones."""
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            sampler = optuna.samplers.TPESampler(n_startup_trials=1, seed=seed, constant_liar=False)
            study = optuna.create_study(sampler=sampler)
            space = {each.name: distribution(each) for each in self._ranges}
            for place, each in enumerate(standings[:: math.ceil(len(standings) / _MOST_SHOWN)]):
                # With a value for every range, Optuna models them together, which is faster too.
                full = {one.name: each.get(one.name, one.at(0.5)) for one in self._ranges}
                study.add_trial(
                    optuna.trial.create_trial(params=full, distributions=space, value=place)
                )
            asked = [study.ask(space).params for _ in range(_PROPOSALS)]
        finally:
            optuna.logging.set_verbosity(verbosity)
        return [configuration_at(self._ranges, [0] * len(space), each) for each in asked]

    def _surrogate(self) -> Surrogate:
        configurations, cases = zip(
            *((each.configuration, each.case) for each in self._entries), strict=True
        )
        return Surrogate(self._ranges, configurations, cases, self._losses)

    def _standings(self, surrogate: Surrogate) -> list[Configuration]:
        """Those that were tried, best first. One that has failed comes after all that have not."""
        tried = _distinct([each.configuration for each in self._entries])
        order = np.lexsort((surrogate.means(tried), np.array(list(map(self._failures, tried)))))
        return [tried[place] for place in order]

    def _by_mean(self, finalists: list[Configuration], start: int) -> list[Configuration]:
        """By the study's own criterion, the mean, on the seeds of the final that all have met."""
        losses = [self._losses_of(each, start) for each in finalists]
        shared = min(map(len, losses))
        means = [sum(each[:shared]) for each in losses]
        order = np.lexsort((means, list(map(self._failures, finalists))))
        return [finalists[place] for place in order]

    def _losses_of(self, configuration: Configuration, start: int = 0) -> list[float]:
        places = self._places.get(_key(configuration), [])
        return [self._losses[place] for place in places if place >= start]

    def _failures(self, configuration: Configuration) -> float:
        """The share of its trials that failed."""
        losses = self._losses_of(configuration)
        return sum(map(math.isnan, losses)) / max(1, len(losses))


def _distinct(configurations: list[Configuration]) -> list[Configuration]:
    return list({_key(each): each for each in configurations}.values())


def _key(configuration: Configuration) -> Any:
    return tuple(configuration.items())


def distribution(range_: Range) -> Any:
    values, kinds = range_.values, optuna.distributions
    if not isinstance(values, Interval):
        return kinds.CategoricalDistribution(range(len(values)))
    low, high = values.low, values.at(1)
    if values.is_whole:
        return kinds.IntDistribution(int(low), int(high), values.log, int(values.step or 1))
    return kinds.FloatDistribution(low, high, values.log, values.step)
