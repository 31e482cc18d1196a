"""Who answers in a game: the caller's function, or the setup's maker."""

from collections.abc import Callable
from typing import Any

from evoplay.errors import EvoplayError, OperatorError
from evoplay.seeding import GlobalRandom, derive_seed
from evoplay.traits import MakerTraits
from mastermind.history import History
from mastermind.makers import honest
from mastermind.rules import Answer, AnswerError, Code, CodeLike
from mastermind.secrets import drawn_secret
from mastermind.settings import GuesserSettings, PlayerSettings

Answerer = Callable[[Code], Any] | CodeLike | None
"""A function that answers a guess, or else the secret for the maker."""
Answering = Callable[[Code, History], Any]


def answering(answer: Answerer, setup: GuesserSettings, seed: int) -> Answering:
    if callable(answer):
        check_replaceable(setup)
        return lambda guess, _history: answer(guess)
    secret, maker = secret_for(setup, answer, seed), setup.maker
    if maker.function is honest:  # It draws nothing, and exchanging generators takes time.
        return lambda guess, history: maker(secret, guess, history)
    # Its own random numbers, so that the player's say nothing about its lies.
    generators = GlobalRandom(derive_seed(seed, "maker"))

    def ask(guess: Code, history: History) -> Answer:
        with generators.in_force():
            given = maker(secret, guess, history)
        try:
            return _checked(given, secret, guess, history)
        except AnswerError as error:
            raise OperatorError(f"the maker {maker.name} gave a bad answer: {error}") from None

    return ask


def _checked(given: Any, secret: Code | None, guess: Code, history: History) -> Answer:
    answer, rules = history.rules.check_answer(given), history.rules
    if secret and not history.after(guess, answer).fits(secret):
        allowed = f"its option `lies` allows {rules.lies}, and none about a win"
        raise AnswerError(f"{tuple(answer)} to guess {len(history) + 1} is false; {allowed}")
    return answer


def secret_for(setup: GuesserSettings, given: CodeLike | None, seed: int) -> Code | None:
    """The given secret, or the seed's. None if the maker keeps none."""
    if not MakerTraits.of(setup.maker).no_secret:
        return drawn_secret(setup.rules, seed) if given is None else setup.rules.check_code(given)
    if given is not None:
        raise EvoplayError(f"the maker {setup.maker.name} keeps no secret, so give it none")
    return None


def check_replaceable(setup: PlayerSettings) -> None:
    """Where somebody else answers, a maker can only say how many lies to allow for."""
    if not isinstance(setup, GuesserSettings):
        return
    if setup.maker.function is not honest and "lies" not in setup.maker.options:
        raise EvoplayError(
            f"the maker {setup.maker.name} would never be asked, since you give the answers"
        )
