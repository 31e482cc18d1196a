"""The rules: which codes exist, and how a guess is answered."""

import math
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evoplay.errors import EvoplayError, checked_whole, is_whole, quoted
from mastermind.answers import counts_in

SYMBOLS = string.digits + string.ascii_lowercase
MAX_PEGS = 16
MAX_TURNS = 1000
MAX_COLORS = len(SYMBOLS)

Code = tuple[int, ...]
CodeLike = str | Sequence[int]


class CodeError(EvoplayError):
    """A code that is malformed, or that the rules do not allow."""


class AnswerError(EvoplayError):
    """An answer that no secret could give."""


class Answer(NamedTuple):
    """What a guess is told about the secret."""

    exact: int
    """Pegs of the right colour in the right place."""
    misplaced: int
    """Further pegs of a right colour."""


class Turn(NamedTuple):
    """A guess and its answer."""

    guess: Code
    """A tuple of colours, from 0."""
    answer: Answer
    """Its exact and its misplaced pegs."""


def score(secret: CodeLike, guess: CodeLike) -> Answer:
    """Answer a guess. Operators under `numba.njit` can call it too.

    Args:
        secret: A sequence of colours from 0, or text in 0-9 and then a-z.
        guess: Likewise, and of the same length.

    Returns:
        The pegs of the right colour in the right place, and the further pegs of a right colour.

    Example:
        >>> score("1234", "1122")
        Answer(exact=1, misplaced=1)
    """
    secret, guess = as_code(secret), as_code(guess)
    if len(secret) != len(guess):
        raise CodeError(f"the secret has {len(secret)} pegs, but the guess has {len(guess)}")
    exact = sum(ours == theirs for ours, theirs in zip(secret, guess, strict=True))
    return Answer(exact, (Counter(secret) & Counter(guess)).total() - exact)


def as_code(code: Any) -> Code:
    """A code of any supported size, as a tuple of ints."""
    if isinstance(code, str):
        symbols = code.strip().lower()
        if strangers := [symbol for symbol in symbols if symbol not in SYMBOLS]:
            raise CodeError(f"{quoted(code)} holds {strangers[0]!r}; a code uses 0-9 and a-z")
        code = [SYMBOLS.index(symbol) for symbol in symbols]
    if not hasattr(code, "__len__") or not all(map(is_whole, code)):
        raise CodeError(f"a code is text or a sequence of whole numbers, not {quoted(code)}")
    if not 1 <= len(code) <= MAX_PEGS:
        raise CodeError(f"a code has 1 to {MAX_PEGS} pegs, not {len(code)}")
    if min(code) < 0 or max(code) >= MAX_COLORS:
        raise CodeError(f"colours run from 0 to {MAX_COLORS - 1}, unlike those of {quoted(code)}")
    return tuple(map(int, code))


def read_answer(text: str) -> Answer:
    """An answer as people write it, such as `<+1,-2>`, `1 2`, `1A2B`, `1B2C` or `BWW`."""
    if (counts := counts_in(text)) is None:
        raise AnswerError(
            f"{quoted(text)} is not an answer; give the exact pegs and then the misplaced, as in "
            "`1 2` or `1A2B`, or the key pegs, as in `BWW` or `-` for none"
        )
    return Answer(*counts)


def spelled(code: Sequence[int]) -> str:
    return "".join(SYMBOLS[color] for color in code)


@dataclass(frozen=True)
class Rules:
    """The size of a game.

    Args:
        pegs: The length of a code, from 1 to 16.
        colors: From 2 to 36.
        repeats: If false, secrets and players use each colour at most once.

    Example:
        >>> Rules(4, 6).size, Rules(4, 10, repeats=False).size
        (1296, 5040)
    """

    pegs: int
    colors: int
    repeats: bool = True

    def __post_init__(self) -> None:
        for name, least, most in ("pegs", 1, MAX_PEGS), ("colors", 2, MAX_COLORS):
            object.__setattr__(self, name, checked_whole(name, getattr(self, name), least, most))
        if not self.repeats and self.pegs > self.colors:
            raise EvoplayError(
                f"without repeats, {self.pegs} pegs need at least {self.pegs} colours, "
                f"not {self.colors}"
            )

    def __str__(self) -> str:
        return f"{self.pegs}×{self.colors}" + ("" if self.repeats else ", digits once")

    @property
    def size(self) -> int:
        """How many codes there are."""
        return int(self.colors**self.pegs) if self.repeats else math.perm(self.colors, self.pegs)

    def code_at(self, index: int) -> Code:
        """Count through the codes in lexicographic order.

        Args:
            index: From 0 to `size` - 1.

        Returns:
            The code at that place.
        """
        code, free, below = [], list(range(self.colors)), self.size
        for _ in range(self.pegs):
            below //= len(free)
            place, index = divmod(index, below)
            code.append(free[place] if self.repeats else free.pop(place))
        return tuple(code)

    def check_code(self, code: Any, *, any_repeats: bool = False) -> Code:
        """Raise `CodeError` unless these rules allow the code.

        Args:
            code: A sequence of colours, or text in 0-9 and a-z.
            any_repeats: Admit repeated colours even where the rules do not, as the guesses of a
                game played elsewhere may have them.

        Returns:
            The code as a tuple of ints.
        """
        checked = as_code(code)
        if len(checked) != self.pegs:
            raise CodeError(f"{quoted(code)} has {len(checked)} pegs, not {self.pegs}")
        if max(checked) >= self.colors:
            raise CodeError(f"{quoted(code)} has a colour outside 0 to {self.colors - 1}")
        if not (self.repeats or any_repeats) and len(set(checked)) < self.pegs:
            raise CodeError(f"{quoted(code)} repeats a colour, in a game without repeats")
        return checked

    def check_answer(self, answer: Any) -> Answer:
        """A pair or a text such as `1A2B` as an `Answer`. Raises if no secret could give it."""
        answer = read_answer(answer) if isinstance(answer, str) else answer
        if not hasattr(answer, "__len__") or len(answer) != 2 or not all(map(is_whole, answer)):
            raise AnswerError(f"an answer is (exact, misplaced), not {quoted(answer)}")
        exact, misplaced = map(int, answer)
        impossible = f"{exact} exact and {misplaced} misplaced is an impossible answer"
        if min(exact, misplaced) < 0 or exact + misplaced > self.pegs:
            raise AnswerError(f"{impossible} with {self.pegs} pegs")
        if (exact, misplaced) == (self.pegs - 1, 1):
            raise AnswerError(f"{impossible}: the last peg has no other place to go")
        return Answer(exact, misplaced)
