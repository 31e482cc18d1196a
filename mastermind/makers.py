"""The makers, who answer the guesses.

A maker takes the secret, the guess and the history before it, and returns the answer. Keyword-only
parameters are its options. One named `lies` is also a rule of the game, which the player is told.
"""

import random
from typing import Annotated

import numpy as np
from pydantic import Field

from evoplay.registry import Registry
from evoplay.settings import Probability
from evoplay.traits import declare
from mastermind.history import History
from mastermind.kernels.scoring import split
from mastermind.players.exhaustive import MOST_FILTERED, codes_of
from mastermind.rules import MAX_LIES, Answer, Code, false_turns

MAKERS = Registry("maker")
"""A maker takes `(secret, guess, history)` and returns the answer.

If it has an option named `lies`, the player is told that number, and a further false answer is an
error.
"""

_TRIES = 1000  # For a false answer. A game of one peg has none.


@MAKERS.register("honest")
def honest(secret: Code, guess: Code, history: History) -> Answer:
    """Answers truly."""
    return history.rules.score(secret, guess)


@MAKERS.register("adversary")
@declare(no_secret=True, most_codes=MOST_FILTERED)
def adversary(secret: None, guess: Code, history: History) -> Answer:
    """Keeps no secret, and gives the answer that leaves the most codes.

    Of equal answers it gives the one with the fewest key pegs. It lists every code, so it refuses a
    game of more than 10,000,000 codes.
    """
    rules = history.rules
    fitting = history.keep_fitting(codes_of(rules))
    ordered, ends = split(np.array([guess], np.uint8), fitting, rules.counted_colors)
    largest = np.diff(ends, prepend=0).argmax()  # The first of equals. The win is the last part.
    return rules.score(ordered[ends[largest] - 1].tolist(), guess)


@MAKERS.register("liar")
def liar(
    secret: Code,
    guess: Code,
    history: History,
    *,
    lies: Annotated[int, Field(ge=0, le=MAX_LIES)] = 1,
    chance: Probability = 0.3,
) -> Answer:
    """Gives up to `lies` false answers, each with this `chance`.

    A lie is what a random other code would have answered. It never denies a win, and never makes
    one up.

    The player is told how many lies there may be, as `history.rules.lies`, but not which answers
    they were. A code then fits if it contradicts at most that many answers. The built-in fitness
    measures leave out a code's largest errors, one for each lie. `knuth`, `entropy`,
    `expected-size` and `most-parts` are refused, and so is your own player unless it declares
    `allows_lies`.
    """
    rules = history.rules
    truth = rules.score(secret, guess)
    told = len(false_turns(rules, secret, history))
    if guess == secret or told >= lies or random.random() >= chance:
        return truth
    codes = (rules.code_at(random.randrange(rules.size)) for _ in range(_TRIES))
    answers = (rules.score(code, guess) for code in codes if code != guess)
    return next((answer for answer in answers if answer != truth), truth)
