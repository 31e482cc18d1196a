"""A game of Mastermind, or a run of the demonstration, that advances a generation at a time."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import mastermind
from evoplay.traits import PlayerTraits
from mastermind import DemonstrationRecord, Generation, Population, Rules, Turn
from mastermind.secrets import drawn_secret
from mastermind.text.notation import COLOR_NAMES, Alphabet, words_in


def _alphabet(rules: Rules, secret: str, *, prefer_names: bool) -> Alphabet:
    """Colour names or digits, as the secret is typed. No text is a code in both."""
    words = words_in(secret.lower())
    named = any(word in COLOR_NAMES for word in words) if words else prefer_names
    named = named and rules.colors <= len(COLOR_NAMES)
    return Alphabet(Alphabet.of(rules, "colors" if named else "digits").names, option="")


class Watch:
    def __init__(self, settings: Mapping[str, Any], secret: str, seed: int) -> None:
        toolbox = mastermind.make_toolbox(**settings)
        self.rules = rules = toolbox.setup.rules
        self.sees_secret = PlayerTraits.of(toolbox.setup.player).sees_secret
        self.alphabet = _alphabet(rules, secret, prefer_names=self.sees_secret)
        drawn = drawn_secret(rules, seed)
        self.secret = self.alphabet.parse_for(rules, secret) if secret.strip() else drawn
        self.turns: list[Turn] = []
        self.population: Population | None = None
        self.generation = 0
        """The latest one's number, which starts again with each guess."""
        self.best: list[float] = []
        self.mean: list[float] = []
        self.guessed_at: list[int] = []
        """For each guess, how many generations had been recorded."""
        self.ending: str | None = None
        self._max_guesses = getattr(toolbox.setup, "max_guesses", None)
        self._records: Iterator[DemonstrationRecord | Generation | Turn]
        if self.sees_secret:
            self._records = mastermind.demonstrate(self.secret, toolbox, seed=seed)
        else:
            answer = functools.partial(mastermind.score, self.secret)
            self._records = mastermind.watch(answer, toolbox, seed=seed)

    def advance(self, records: int, *, until_a_guess: bool = False) -> None:
        """Take up to so many generations and guesses."""
        for _ in range(records):
            if self.ending:
                return
            self.ending = "stopped by an error"  # Unless the next line returns.
            record = next(self._records)
            self.ending = self._note(record)
            if until_a_guess and isinstance(record, Turn):
                return

    def status(self) -> str:
        if self.sees_secret:
            size = len(self.population.codes) if self.population else 0
            progress = f"Generation {self.generation}, with a population of {size:,}."
            return f"{progress} {self.ending.capitalize()}." if self.ending else progress
        if self.ending:
            guesses = f"{len(self.turns)} guess{'' if len(self.turns) == 1 else 'es'}"
            return f"{self.ending.capitalize()} after {guesses}."
        if self.best and self.guessed_at[-1:] != [len(self.best)]:
            return f"Seeking guess {len(self.turns) + 1}: generation {self.generation}."
        return f"Guess {len(self.turns) + 1} is next."

    def _note(self, record: DemonstrationRecord | Generation | Turn) -> str | None:
        if isinstance(record, Turn):
            self.turns.append(record)
            self.guessed_at.append(len(self.best))
            if record.answer.exact == self.rules.pegs:
                return "solved"
            return "unsolved" if len(self.turns) == self._max_guesses else None
        self.population, self.generation = record.population, record.generation
        if isinstance(record, Generation):
            best, mean, ending = record.best_fitness, record.mean_fitness, None
        else:
            best, mean, ending = record.best_points, record.mean_points, record.ending
        self.best.append(best)
        self.mean.append(mean)
        return ending
