"""Builds the table of openings, by playing candidates ahead against many secrets at once.

The secrets are all the codes or, of a large game, a random sample. A small game is played to the
end. A larger one is played three guesses deep, and the rest is estimated from what then remains.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoplay.rng import State, new_state
from evoplay.seeding import derive_seed
from mastermind.evolution.population import Population, draw_codes
from mastermind.evolution.toolbox import PlayerToolbox, evolve
from mastermind.history import History
from mastermind.kernels.codes import Codes, shuffled
from mastermind.kernels.scoring import split
from mastermind.players.champion.budget import Budget
from mastermind.players.champion.openings import FORMAT, answer_key, size_key
from mastermind.players.champion.splitting import SampledHistory, search_guesses, splitter_toolbox
from mastermind.players.exhaustive import codes_of
from mastermind.rules import Rules, score, spelled

SIZES = (
    Rules(4, 6),
    Rules(4, 10, repeats=False),
    *(Rules(*size) for size in [(5, 8), (6, 9), (7, 10), (8, 12), (8, 16)]),
)

_EFFORT = 100_000
_SMALL = 6000
_MOST_SECRETS = 2_000_000
_FEWEST_IN_A_SAMPLE = 2000  # Rarer answers stay out of the table, and are searched during a game.
_OPENINGS_TRIED = 5


def table_text(entries: dict[Rules, dict[str, Any]], seed: int) -> str:
    """The text of openings.json."""
    sizes = {size_key(rules): entry for rules, entry in entries.items()}
    return json.dumps({"format": FORMAT, "seed": seed, "sizes": sizes}, indent=1) + "\n"


def build_entry(rules: Rules, seed: int) -> dict[str, Any]:
    state = new_state(derive_seed(seed, "openings", size_key(rules)))
    complete, small = rules.size <= _MOST_SECRETS, rules.size <= _SMALL
    secrets = (
        shuffled(codes_of(rules), state) if complete else draw_codes(rules, _MOST_SECRETS, state)
    )
    ahead = _Lookahead(splitter_toolbox(rules), rules.size / len(secrets), state)
    start, depth = SampledHistory(History(rules), secrets, complete=complete), 99 if small else 3
    patterns = np.array(list(_patterns(rules, rules.pegs, rules.pegs, 0)), np.uint8)
    tried = next(evolve(ahead.toolbox, patterns, start, state))
    first = ahead.best(tried, _OPENINGS_TRIED, start, depth)
    second, keen = {}, Budget(8 * _EFFORT)
    for sampled in _parts(start, first):
        if len(sampled.sample) > (2 if complete else _FEWEST_IN_A_SAMPLE):
            guess = ahead.best(ahead.search(sampled, keen), 40 if small else 6, sampled, depth - 1)
            second[answer_key(sampled.turns[0].answer)] = spelled(guess.tolist())
    return {"first": spelled(first.tolist()), "second": dict(sorted(second.items()))}


@dataclass(frozen=True)
class _Lookahead:
    toolbox: PlayerToolbox
    scale: float
    """How many codes each secret stands for."""
    state: State

    def search(self, sampled: SampledHistory, budget: Budget) -> Population:
        records = search_guesses(self.toolbox, sampled, budget, self.state)
        try:
            while True:
                next(records)
        except StopIteration as end:
            finalists: Population = end.value
            return finalists

    def best(self, guesses: Population, count: int, sampled: SampledHistory, depth: int) -> Codes:
        """Of the fittest guesses, the one that does best. Equal fitness mostly means a twin."""
        rows = np.unique(guesses.costs, return_index=True)[1][:count]
        chosen: Codes = min(guesses.codes[rows], key=lambda code: self.total(code, sampled, depth))
        return chosen

    def total(self, guess: Codes, sampled: SampledHistory, depth: int) -> float:
        """The guesses that the secrets take in all, from this one on."""
        total, rules = float(len(sampled.sample)), sampled.rules
        for part in _parts(sampled, guess):
            count = len(part.sample)
            if depth == 1 or count <= (2 if part.complete else 200):
                total += _guesses_in_all(count * self.scale, rules.pegs) / self.scale
            else:
                found = self.search(part, Budget(_EFFORT))
                total += self.total(found.codes[found.costs.argmin()], part, depth - 1)
        return total


def _guesses_in_all(secrets: float, pegs: int) -> float:
    """An estimate of the guesses that so many secrets take in all, once only they remain.

    A few can all be told apart at once, and take 2n - 1. Of many, a good guess leaves about one in
    2 * pegs, so there the estimate grows as the entropy does.
    """
    ways = 2 * pegs
    beyond = math.log1p((secrets / ways) ** 2) / math.log(ways**2) if secrets > 2 else 0
    return 2 * secrets - 1 + secrets * beyond


def _parts(sampled: SampledHistory, guess: Codes) -> Iterator[SampledHistory]:
    """What may follow the guess, except the win."""
    ordered, ends = split(guess[np.newaxis], sampled.sample, sampled.rules.colors)
    code = guess.tolist()
    for part in np.split(ordered, ends[:-1])[:-1]:
        if len(part):
            history = sampled.after(code, score(part[0].tolist(), code))
            yield SampledHistory(history, part, complete=sampled.complete)


def _patterns(rules: Rules, pegs: int, longest: int, color: int) -> Iterator[list[int]]:
    """One first guess for each way of repeating colours: no other differences matter."""
    if not pegs:
        yield []
    elif color < rules.colors:
        for count in range(min(pegs, longest) if rules.repeats else 1, 0, -1):
            for rest in _patterns(rules, pegs - count, count, color + 1):
                yield [color] * count + rest
