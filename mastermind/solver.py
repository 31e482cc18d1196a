"""Playing a game: the loop between a player and whoever holds the secret."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, TypeVar

from evoplay.errors import EvoplayError, OperatorError
from evoplay.plugins import is_built_in
from evoplay.registry import Part
from evoplay.seeding import GlobalRandom
from mastermind.answering import Answerer, Answering, answering
from mastermind.evolution.toolbox import PlayerToolbox
from mastermind.history import History
from mastermind.makers import MAKERS
from mastermind.players.registry import Moves
from mastermind.records import DemonstrationRecord, Game, Generation, Progress, Work
from mastermind.rules import (
    AnswerError,
    Code,
    CodeError,
    CodeLike,
    Feedback,
    Turn,
    as_code,
    spelled,
)
from mastermind.settings import DemonstrationSettings, GuesserSettings, make_toolbox

Record = TypeVar("Record")

_QUICK_PROOF = 100_000  # The steps of a quick search for a contradiction.


def solve(
    answer: Answerer = None,
    pegs: int | None = None,
    colors: int | None = None,
    *,
    repeats: bool | None = None,
    feedback: Feedback | None = None,
    maker: Any = None,
    player: Any = None,
    toolbox: PlayerToolbox | None = None,
    seed: int = 0,
    max_guesses: int | None = None,
) -> Game:
    """Play a game against whoever holds the secret.

    A toolbox supplies all the settings, so you need not give them.

    Args:
        answer: Takes a guess, a tuple of colours from 0. Returns `(exact, misplaced)`, or text
            such as "1A2B" or "BWW". Or it is the secret, and `maker` answers. By default the
            secret is drawn from the seed.
        pegs: The length of a code; by default 8.
        colors: The number of colours; by default 16.
        repeats: If false, each colour is used at most once. By default true.
        feedback: "exact" if an answer gives only the exact pegs. By default "full".
        maker: A name from `MAKERS`, a function, or a table of `name` and options. If `answer` is a
            function, it takes the maker's place, and may tell as many lies.
        player: A name from `PLAYERS`, a function from a `History` to a guess, or a table of `name`
            and options. By default "ga".
        toolbox: From `make_toolbox`, for any other setting and for operators of your own.
        seed: The same seed and answers give the same game.
        max_guesses: The game ends unsolved after so many; by default 100.

    Returns:
        The game, solved or not.

    Raises:
        ContradictionError: Once it is proved that no code fits the answers.

    Example:
        >>> game = solve(lambda guess: score("3105", guess), pegs=4, colors=6)
        >>> game.solved, game.guesses[-1]
        (True, (3, 1, 0, 5))
    """
    rules = {"pegs": pegs, "colors": colors, "repeats": repeats, "feedback": feedback}
    toolbox = _toolbox_for(rules | {"maker": maker, "player": player}, toolbox)
    if max_guesses is not None:
        max_guesses = GuesserSettings.read({"max_guesses": max_guesses}).max_guesses
    return play_out(answer, toolbox, seed, max_guesses=max_guesses)


def play_out(
    answer: Answerer,
    toolbox: PlayerToolbox,
    seed: int,
    on_generation: Callable[[Generation], None] | None = None,
    max_guesses: int | None = None,
) -> Game:
    """The loop of `solve`, for arguments that are already checked."""
    setup, turns, progress, evaluations = toolbox.setup, [], [], 0
    with GlobalRandom(seed).in_force():
        for record in _game(answering(answer, setup, seed), toolbox, max_guesses):
            if type(record) is Generation:
                if setup.record_generations:
                    progress.append(Progress(*record[:5]))
                evaluations += len(record.population.codes)
                if on_generation:
                    on_generation(record)
            elif type(record) is Work:
                evaluations += record.evaluations
            elif type(record) is Turn:
                turns.append(record)
    return Game(setup.rules, tuple(turns), evaluations, tuple(progress))


def watch(
    answer: Answerer, toolbox: PlayerToolbox, *, seed: int = 0
) -> Iterator[Generation | Turn]:
    """Play the game that `solve` would, a record at a time.

    Args:
        answer: As for `solve`: a function that answers a guess, the secret, or None.
        toolbox: From `make_toolbox`.
        seed: The same seed and answers give the same game, even if you use `random` meanwhile.

    Returns:
        An iterator of each `Generation` of the search for a guess, and then that `Turn`.

    Example:
        >>> records = watch(lambda guess: score("3105", guess), make_toolbox(pegs=4, colors=6))
        >>> [each for each in records if isinstance(each, Turn)][-1].guess
        (3, 1, 0, 5)
    """
    toolbox = _toolbox_for({}, toolbox)
    records = _game(answering(answer, toolbox.setup, seed), toolbox)
    return (record for record in _seeded(records, seed) if not isinstance(record, Work))


def suggest(
    history: History, *, player: Any = None, toolbox: PlayerToolbox | None = None, seed: int = 0
) -> Code:
    """Ask a player for its next guess in a game that began elsewhere.

    Args:
        history: The rules, and the turns so far.
        player: As for `solve`; by default "ga".
        toolbox: From `make_toolbox`, for the same rules, in place of `player`.
        seed: The same seed and history give the same guess.

    Returns:
        A tuple of colours, from 0.

    Example:
        >>> suggest(History(Rules(4, 6)), player="knuth")
        (0, 0, 1, 1)
    """
    rules = history.rules
    given = {key: getattr(rules, key) for key in ("pegs", "colors", "repeats", "feedback")}
    if toolbox is None and rules.lies:
        given["maker"] = {"name": "liar", "lies": rules.lies}
    toolbox = _toolbox_for(given | {"player": player}, toolbox)
    if toolbox.setup.rules != rules:
        raise EvoplayError(f"the toolbox was made for {toolbox.setup.rules}, not for {rules}")
    with GlobalRandom(seed).in_force(), closing(_guesses(toolbox, history)) as records:
        return next(each for each in records if not isinstance(each, Generation | Work))


def demonstrate(
    secret: CodeLike, toolbox: PlayerToolbox, *, seed: int = 0
) -> Iterator[DemonstrationRecord]:
    """Run the demonstration, whose fitness reads the secret, a generation at a time.

    Args:
        secret: A sequence of colours, or text in 0-9 and a-z.
        toolbox: From `make_toolbox(player="demonstration")`.
        seed: The same seed gives the same run.

    Returns:
        An iterator of a record for each generation. The last has the `ending`.

    Example:
        >>> *_, last = demonstrate("01234567", make_toolbox(player="demonstration"))
        >>> last.ending
        'solved'
    """
    if not isinstance(getattr(toolbox, "setup", None), DemonstrationSettings):
        raise EvoplayError('demonstrate needs a toolbox from make_toolbox(player="demonstration")')
    toolbox.check_aliases()
    return _seeded(toolbox.run(toolbox.setup.rules.check_code(secret)), seed)


def _seeded(records: Iterator[Record], seed: int) -> Iterator[Record]:
    """Make each record with the run's own random state, so the caller's draws do not change it."""
    generators = GlobalRandom(seed)
    while True:
        with generators.in_force():
            record = next(records, None)
        if record is None:
            return
        yield record


def _toolbox_for(settings: dict[str, Any], toolbox: PlayerToolbox | None) -> PlayerToolbox:
    given = {key: value for key, value in settings.items() if value is not None}
    if toolbox is None:
        toolbox, given = make_toolbox(**given), {}
    if isinstance(getattr(toolbox, "setup", None), DemonstrationSettings):
        raise EvoplayError("the demonstration reads the secret, so it cannot play; see demonstrate")
    if not isinstance(getattr(toolbox, "setup", None), GuesserSettings):
        raise EvoplayError("start a toolbox with mastermind.make_toolbox, then register your own")
    for key, value in given.items():
        own = getattr(toolbox.setup, key)
        if key == "maker" and MAKERS.part(value) == own:
            continue
        own = own.name if isinstance(own, Part) else own
        if value != own:
            raise EvoplayError(f"the toolbox was made for {key}={own!r}, not {key}={value!r}")
    return toolbox


def _game(
    answer: Answering, toolbox: PlayerToolbox, max_guesses: int | None = None
) -> Iterator[Generation | Work | Turn]:
    history, max_guesses = History(toolbox.setup.rules), max_guesses or toolbox.setup.max_guesses
    moves = _guesses(toolbox, history)
    record = next(moves)
    while True:
        while isinstance(record, Generation | Work):
            yield record
            record = next(moves)
        given = answer(record, history)
        try:
            history = history.after(record, given)
        except AnswerError as error:
            raise AnswerError(f"guess {len(history) + 1}, {spelled(record)}: {error}") from None
        yield history.turns[-1]
        if history.solved or len(history) >= max_guesses:
            break
        record = moves.send(history)
    if not history.solved:
        history.check()
    elif not history.fits(record):
        raise history.contradiction()


def _guesses(toolbox: PlayerToolbox, history: History) -> Moves:
    """The records and checked guesses of a player, which is a plain function or a generator."""
    setup: GuesserSettings = toolbox.setup
    if is_built_in(setup.player.function):
        toolbox.check_aliases()
    if setup.first_guess and not history:
        history = yield as_code(setup.first_guess)
    moves = toolbox.play(history)
    while not isinstance(moves, Generator):
        history = yield _checked(moves, history, setup)
        moves = toolbox.play(history)
    try:
        record = next(moves)
        while True:
            while isinstance(record, Generation | Work):
                yield record
                record = next(moves)
            history = yield _checked(record, history, setup)
            record = moves.send(history)
    except StopIteration:
        raise OperatorError(f"the player {setup.player.name} stopped without a guess") from None


def _checked(guess: Any, history: History, setup: GuesserSettings) -> Code:
    try:
        code = history.rules.check_code(guess)
    except CodeError as error:
        raise OperatorError(f"the player {setup.player.name} gave a bad guess: {error}") from None
    if not history.fits(code):  # Perhaps no code fits, because an answer is wrong.
        history.check(_QUICK_PROOF)
    return code
