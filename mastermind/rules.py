"""The rules: which codes exist, and how a guess is answered."""

import math
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast, get_args

from evoplay.errors import EvoplayError, checked_whole, is_whole, quoted, unknown_name
from mastermind.answers import counts_in, exact_in

SYMBOLS = string.digits + string.ascii_lowercase
MAX_PEGS = 16
MAX_TURNS = 1000
MAX_COLORS = len(SYMBOLS)
MAX_LIES = 10

Code = tuple[int, ...]
CodeLike = str | Sequence[int]
Feedback = Literal["full", "exact"]

ONE_NUMBER = ". One number is an answer only with --feedback exact"


class CodeError(EvoplayError):
    """A code that is malformed, or that the rules do not allow."""


class AnswerError(EvoplayError):
    """An answer that no secret could give."""


class Answer(NamedTuple):
    """What a guess is told about the secret."""

    exact: int
    """Pegs of the right colour in the right place."""
    misplaced: int
    """Further pegs of a right colour. It is 0 in a game whose `feedback` is "exact"."""


class Turn(NamedTuple):
    """A guess and its answer."""

    guess: Code
    """A tuple of colours, from 0."""
    answer: Answer
    """Its exact and its misplaced pegs."""


def score(secret: CodeLike, guess: CodeLike) -> Answer:
    """Answer a guess. Operators under `numba.njit` can call it too.

    The misplaced pegs are the sum, over the colours, of the smaller count in the two codes, less
    the exact pegs.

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


def _read_answer(text: str, feedback: Feedback) -> tuple[int, int]:
    """An answer as people write it, such as `<+1,-2>`, `1 2`, `1A2B`, `1B2C` or `BWW`."""
    counts, exact = counts_in(text), exact_in(text)
    if feedback == "exact" and exact is not None:
        return exact, 0
    if counts:
        return counts
    if feedback == "exact":
        raise AnswerError(f"{quoted(text)} is not an answer; give the number of exact pegs")
    raise AnswerError(
        f"{quoted(text)} is not an answer; give the exact pegs and then the misplaced, as in "
        "`1 2` or `1A2B`, or the key pegs, as in `BWW` or `-` for none"
        + (ONE_NUMBER if exact is not None else "")
    )


def checked_feedback(typed: Any) -> Feedback:
    for known in get_args(Feedback):
        if isinstance(typed, str) and typed.strip().lower() == known:
            return cast(Feedback, known)
    raise unknown_name("feedback", typed, get_args(Feedback))


def spelled(code: Sequence[int]) -> str:
    return "".join(SYMBOLS[color] for color in code)


@dataclass(frozen=True)
class Rules:
    """The size of a game, and what its answers tell.

    Args:
        pegs: The length of a code, from 1 to 16.
        colors: From 2 to 36.
        repeats: If false, secrets and players use each colour at most once.
        feedback: "full", or "exact" if an answer gives only the exact pegs.
        lies: How many answers may be false, up to 10. A win is never denied or made up.

    Example:
        >>> Rules(4, 6).size, Rules(4, 10, repeats=False).size
        (1296, 5040)
    """

    pegs: int
    colors: int
    repeats: bool = True
    feedback: Feedback = "full"
    lies: int = 0

    def __post_init__(self) -> None:
        for name, least, most in (
            ("pegs", 1, MAX_PEGS),
            ("colors", 2, MAX_COLORS),
            ("lies", 0, MAX_LIES),
        ):
            object.__setattr__(self, name, checked_whole(name, getattr(self, name), least, most))
        object.__setattr__(self, "feedback", checked_feedback(self.feedback))
        if not self.repeats and self.pegs > self.colors:
            raise EvoplayError(
                f"without repeats, {self.pegs} pegs need at least {self.pegs} colours, "
                f"not {self.colors}"
            )

    def __str__(self) -> str:
        lies = f", {self.lies} lie{'s' * (self.lies > 1)}" * (self.lies > 0)
        variant = ", exact pegs only" * (self.feedback == "exact") + lies
        return f"{self.pegs}×{self.colors}" + ("" if self.repeats else ", digits once") + variant

    @property
    def ordinary(self) -> "Rules":
        """The same codes, with full and true answers."""
        return Rules(self.pegs, self.colors, self.repeats)

    @property
    def counted_colors(self) -> int:
        """What the scoring kernels take as `colors`. With none to count, no peg is misplaced."""
        return self.colors if self.feedback == "full" else 0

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

    def score(self, secret: CodeLike, guess: CodeLike) -> Answer:
        """Answer a guess truly, with as much as these rules tell.

        Args:
            secret: A sequence of colours from 0, or text in 0-9 and then a-z.
            guess: Likewise.

        Returns:
            The exact pegs, and the misplaced ones if the `feedback` has them.
        """
        answer = score(secret, guess)
        return answer if self.feedback == "full" else Answer(answer.exact, 0)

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
        """A pair or a text such as `1A2B` as an `Answer`. Raises if no secret could give it.

        Where `feedback` is "exact", one number will do, and misplaced pegs are dropped.
        """
        if isinstance(answer, str):
            answer = _read_answer(answer, self.feedback)
        elif self.feedback == "exact" and is_whole(answer):
            answer = answer, 0
        if not hasattr(answer, "__len__") or len(answer) != 2 or not all(map(is_whole, answer)):
            raise AnswerError(f"an answer is (exact, misplaced), not {quoted(answer)}")
        exact, misplaced = map(int, answer)
        told = f" and {misplaced} misplaced" if misplaced or self.feedback == "full" else ""
        impossible = f"{exact} exact{told} is an impossible answer"
        if min(exact, misplaced) < 0 or exact + misplaced > self.pegs:
            raise AnswerError(f"{impossible} with {self.pegs} pegs")
        if (exact, misplaced) == (self.pegs - 1, 1):
            raise AnswerError(f"{impossible}: the last peg has no other place to go")
        return Answer(exact, misplaced if self.feedback == "full" else 0)


def false_turns(rules: Rules, secret: Code, turns: Iterable[Turn]) -> list[int]:
    """The turns whose answer was a lie, counted from 1."""
    numbered = enumerate(turns, 1)
    return [number for number, turn in numbered if rules.score(secret, turn.guess) != turn.answer]
