"""What a player knows: the rules and the turns so far, and which codes fit them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evoplay.errors import EvoplayError
from mastermind.kernels.blocks import BLOCK
from mastermind.kernels.codes import Codes, distinct
from mastermind.kernels.scoring import Numbers, Weights, distances, distances_by_turn, forgive
from mastermind.kernels.search import search
from mastermind.rules import MAX_TURNS, Answer, AnswerError, Code, CodeError, CodeLike, Rules, Turn

PROOF_STEPS = 20_000_000
"""The usual budget of a search."""
_CODES_AT_ONCE = 4096
_LEAST_STEPS = 2000  # What starting a search takes.
_PATIENCE = 30


class ContradictionError(AnswerError):
    """Answers that no code fits.

    Args:
        suspects: The turns, counted from 0, that may be the one wrong: without any one of them,
            some code might fit. Empty if several answers must be wrong.
        lies: How many false answers were allowed for already.
    """

    def __init__(self, suspects: tuple[int, ...], lies: int = 0) -> None:
        super().__init__(suspects, lies)
        self.suspects, self.lies = suspects, lies

    def __str__(self) -> str:
        if self.lies:
            return f"no code fits the answers; more than {self.lies} of them must be false"
        if not self.suspects:
            return "no code fits the answers; more than one of them is wrong"
        *others, last = (str(turn + 1) for turn in self.suspects)
        guesses = f"{', '.join(others)} or {last}" if others else last
        return (
            f"no code fits the answers; if just one is wrong, it is the answer to guess {guesses}"
        )


class Found(NamedTuple):
    """What an exact search found."""

    codes: Codes
    """A row for each code that fits."""
    complete: bool
    """Whether these are all the codes that fit."""
    steps: int

    @property
    def proves_none(self) -> bool:
        return self.complete and not len(self.codes)


class History:
    """What a player knows: an immutable sequence of turns. It may hold any guess, repeats or not.

    Args:
        rules: The size of the game, and what its answers tell.
        turns: Pairs of a guess and its answer. An answer is `(exact, misplaced)`, or text such as
            "1A2B" or "BWW". Where `feedback` is "exact", it may be one number.

    Example:
        >>> history = History(Rules(4, 6), [("0011", (1, 0)), ("0233", "0A1B")])
        >>> len(history), history.fits("2414")
        (2, True)
    """

    def __init__(self, rules: Rules, turns: Iterable[tuple[CodeLike, Any]] = ()) -> None:
        checked = (
            Turn(rules.check_code(guess, any_repeats=True), rules.check_answer(answer))
            for guess, answer in turns
        )
        self._fill(rules, tuple(checked))

    def _fill(self, rules: Rules, turns: tuple[Turn, ...]) -> History:
        if len(turns) > MAX_TURNS:
            raise EvoplayError(f"a history holds at most {MAX_TURNS:,} turns, not {len(turns):,}")
        self.rules, self.turns = rules, turns
        self.guesses = np.array([turn.guess for turn in turns], np.uint8).reshape(-1, rules.pegs)
        self.answers = np.array([turn.answer for turn in turns], np.uint8).reshape(-1, 2)
        return self

    def _with(self, turns: tuple[Turn, ...], rules: Rules | None = None) -> History:
        return History.__new__(History)._fill(rules or self.rules, turns)

    def __len__(self) -> int:
        return len(self.turns)

    def __iter__(self) -> Iterator[Turn]:
        return iter(self.turns)

    def __repr__(self) -> str:
        return f"History({self.rules!r}, {list(self.turns)!r})"

    @property
    def solved(self) -> bool:
        """Whether the last guess was right."""
        return bool(self.turns) and self.turns[-1].answer.exact == self.rules.pegs

    def after(self, guess: CodeLike, answer: Answer | tuple[int, int] | int) -> History:
        """Add a turn, and leave this history as it is.

        Args:
            guess: A sequence of colours, or text in 0-9 and a-z.
            answer: Its exact and its misplaced pegs.

        Returns:
            A new history, one turn longer.
        """
        code = self.rules.check_code(guess, any_repeats=True)
        return self._with((*self.turns, Turn(code, self.rules.check_answer(answer))))

    def fits(self, code: CodeLike) -> bool:
        """Whether a code could still be the secret.

        Args:
            code: A sequence of colours, or text in 0-9 and a-z.

        Returns:
            True if, as the secret, it would have given every answer so far, but for the lies.
        """
        return len(self.keep_fitting(np.array([self.rules.check_code(code)], np.uint8))) > 0

    def keep_fitting(self, codes: Codes) -> Codes:
        """The rows of an array of codes that could still be the secret."""
        if codes.shape[1:] != (self.rules.pegs,):
            raise CodeError(f"codes of {self.rules.pegs} pegs cannot have the shape {codes.shape}")
        return codes.compress(self.errors(codes, (1.0, 1.0, 0.0)) == 0, axis=0)

    def errors(self, codes: Codes, weights: Weights) -> Numbers:
        """How far each code is from fitting. Its largest errors do not count, one for each lie."""
        rules = self.rules
        if not rules.lies:
            return distances(codes, rules.counted_colors, self.guesses, self.answers, weights)
        batches = np.split(codes, range(_CODES_AT_ONCE, len(codes), _CODES_AT_ONCE))
        return np.concatenate([self.errors_by_turn(each, weights).sum(axis=0) for each in batches])

    def errors_by_turn(self, codes: Codes, weights: Weights) -> Numbers:
        """The terms of `errors`, with a row for each turn and a column for each code."""
        rules, turns = self.rules, (self.guesses, self.answers)
        errors = distances_by_turn(codes, rules.counted_colors, *turns, weights)
        if rules.lies:
            forgive(errors, codes, *turns, rules.lies)
        return errors

    def find(self, limit: int, steps: int = PROOF_STEPS) -> Found:
        """Search exactly for the codes that fit.

        Args:
            limit: The most codes to return.
            steps: When to give up. The default takes about a tenth of a second.

        Returns:
            Its `codes` have a row each, and `complete` says whether they are all that fit.

        Example:
            >>> found = History(Rules(2, 3), [("01", (0, 2))]).find(limit=10)
            >>> found.codes.tolist(), found.complete
            ([[1, 0]], True)
        """
        return (
            self._find_despite_lies(limit, steps) if self.rules.lies else self._find(limit, steps)
        )

    def find_patiently(self, limit: int, steps: int = PROOF_STEPS) -> Found:
        """With exact pegs alone, codes that fit are hard to find in any other way."""
        found = self.find(limit, steps)
        if found.complete or len(found.codes) or self.rules.feedback == "full":
            return found
        longer = self.find(1, _PATIENCE * steps)
        return longer._replace(steps=found.steps + longer.steps)

    def _find(self, limit: int, steps: int) -> Found:
        # The kernel checks only the first `BLOCK` turns, so later ones may reject what it finds.
        unseen = len(self) > BLOCK
        room = max(limit, min(steps, PROOF_STEPS) // 100) if unseen else limit
        rules, exact_only = self.rules, self.rules.feedback == "exact"
        codes, complete, taken = search(
            self.guesses,
            self.answers,
            rules.colors,
            rules.repeats,
            room,
            steps,
            exact_only=exact_only,
        )
        codes = self.keep_fitting(codes) if unseen else codes
        return Found(codes[:limit], complete and len(codes) <= limit, taken)

    def _find_despite_lies(self, limit: int, steps: int) -> Found:
        """One search for each choice of the turns that are true."""
        honest, count = replace(self.rules, lies=0), max(len(self) - self.rules.lies, 0)
        codes, complete, taken = self.guesses[:0], True, 0
        share = max(steps // math.comb(len(self), count), _LEAST_STEPS)
        for turns in itertools.combinations(self.turns, count):
            if taken >= steps or len(codes) > limit:
                return Found(codes[:limit], False, taken)
            # With room for the guesses themselves, which only a search without their turn finds.
            found = self._with(turns, honest)._find(limit + len(self), share)
            if len(found.codes):
                codes = distinct(np.vstack([codes, self.keep_fitting(found.codes)]))
            complete, taken = complete and found.complete, taken + max(found.steps, _LEAST_STEPS)
        return Found(codes[:limit], complete and len(codes) <= limit, taken)

    def check(self, steps: int = PROOF_STEPS) -> Code | None:
        """A code that fits, or None if the search gave up. Raises if it proves that none does."""
        found = self.find(1, steps)
        if found.proves_none:
            raise self.contradiction()
        return tuple(found.codes[0].tolist()) if len(found.codes) else None

    def contradiction(self) -> ContradictionError:
        """The error for a history that nothing fits."""
        return ContradictionError(self.suspects(), self.rules.lies)

    def suspects(self) -> tuple[int, ...]:
        """The turns that may be the one wrong: without it, no search proves a contradiction."""
        steps = min(PROOF_STEPS, 10 * PROOF_STEPS // max(1, len(self)))
        return tuple(
            turn
            for turn in range(len(self))
            if not self._with(self.turns[:turn] + self.turns[turn + 1 :]).find(1, steps).proves_none
        )
