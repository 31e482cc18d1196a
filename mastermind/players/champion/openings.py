"""The champion's table of first and second guesses, which `python -m mastermind openings` builds.

Each candidate is played against all secrets or, in a large game, a random sample of them. A small
game is played to the end. A larger one is played three guesses deep, and the rest is estimated.
"""

import functools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np

from evoplay.errors import EvoplayError, quoted
from evoplay.rng import State, new_state
from evoplay.seeding import derive_seed
from mastermind.evolution.population import Population, draw_codes
from mastermind.evolution.toolbox import PlayerToolbox, evolve
from mastermind.history import History
from mastermind.kernels.codes import Codes, shuffled
from mastermind.kernels.scoring import split
from mastermind.players.champion.budget import Budget
from mastermind.players.champion.splitting import SampledHistory, search_guesses, splitter_toolbox
from mastermind.players.exhaustive import codes_of
from mastermind.rules import Answer, Code, Rules, as_code, score, spelled

FORMAT = 1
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


def size_key(rules: Rules) -> str:
    return f"{rules.pegs}x{rules.colors}" + ("" if rules.repeats else "-once")


def rules_of_key(key: str) -> Rules:
    if not (size := re.fullmatch(r"([0-9]{1,3})[x×]([0-9]{1,3})(-once)?", key.strip().lower())):
        raise EvoplayError(f"a size is written as 5x8 or 4x10-once, not {quoted(key)}")
    return Rules(int(size[1]), int(size[2]), repeats=not size[3])


def answer_key(answer: Answer) -> str:
    return f"{answer.exact},{answer.misplaced}"


@functools.cache
def shipped_table() -> dict[str, Any]:
    text = resources.files(__package__).joinpath("openings.json").read_text(encoding="utf-8")
    sizes: dict[str, Any] = json.loads(text)["sizes"]
    return sizes


def opening_for(history: History) -> Code | None:
    """The table's guess, if the game is still in the table."""
    entry = shipped_table().get(size_key(history.rules))
    if entry is None or len(history) > 1 or history.rules != history.rules.ordinary:
        return None
    if not history:
        return as_code(entry["first"])
    guess, answer = history.turns[0]
    second = entry["second"].get(answer_key(answer))
    return as_code(second) if second and spelled(guess) == entry["first"] else None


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
    start, depth = SampledHistory(History(rules), secrets), 99 if small else 3
    patterns = np.array(list(_patterns(rules, rules.pegs, rules.pegs, 0)), np.uint8)
    tried = next(evolve(ahead.toolbox, patterns, start, state))
    first = ahead.best(tried, _OPENINGS_TRIED, start, depth)
    second, thorough = {}, Budget(8 * _EFFORT)
    for sampled in _parts(start, first):
        if len(sampled.sample) > (2 if complete else _FEWEST_IN_A_SAMPLE):
            guess = ahead.best(
                ahead.search(sampled, thorough), 40 if small else 6, sampled, depth - 1
            )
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
        """Of the fittest guesses, the one that does best. One of each fitness is tried."""
        rows = np.unique(guesses.costs, return_index=True)[1][:count]
        chosen: Codes = min(guesses.codes[rows], key=lambda code: self.total(code, sampled, depth))
        return chosen

    def total(self, guess: Codes, sampled: SampledHistory, depth: int) -> float:
        """The guesses that the secrets take in all, from this one on."""
        total, rules = float(len(sampled.sample)), sampled.rules
        for part in _parts(sampled, guess):
            count = len(part.sample)
            if depth == 1 or count <= (2 if self.scale == 1 else 200):
                total += _guesses_in_all(count * self.scale, rules.pegs) / self.scale
            else:
                found = self.search(part, Budget(_EFFORT))
                total += self.total(found.codes[found.costs.argmin()], part, depth - 1)
        return total


def _guesses_in_all(secrets: float, pegs: int) -> float:
    """An estimate of the guesses that so many secrets take in all, once only they remain.

    If n is small, one guess tells them all apart, which makes 2n - 1. If n is large, a good guess
    divides it by about 2 * pegs, so the estimate grows as n log n.
    """
    ways = 2 * pegs
    beyond = math.log1p((secrets / ways) ** 2) / math.log(ways**2) if secrets > 2 else 0
    return 2 * secrets - 1 + secrets * beyond


def _parts(sampled: SampledHistory, guess: Codes) -> Iterator[SampledHistory]:
    """The history and the remaining secrets after each answer to the guess, except the win."""
    ordered, ends = split(guess[np.newaxis], sampled.sample, sampled.rules.colors)
    code = guess.tolist()
    for part in np.split(ordered, ends[:-1])[:-1]:
        if len(part):
            history = sampled.after(code, score(part[0].tolist(), code))
            yield SampledHistory(history, part)


def _patterns(rules: Rules, pegs: int, longest: int, color: int) -> Iterator[list[int]]:
    """One first guess for each way of repeating colours: no other differences matter."""
    if not pegs:
        yield []
    elif color < rules.colors:
        for count in range(min(pegs, longest) if rules.repeats else 1, 0, -1):
            for rest in _patterns(rules, pegs - count, count, color + 1):
                yield [color] * count + rest
