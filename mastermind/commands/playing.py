"""`solve`, in which a player breaks a code, and `play`, in which a person does."""

from __future__ import annotations

import random
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evoplay.cli import notify
from evoplay.traits import PlayerTraits
from mastermind.commands import options, screen
from mastermind.rules import Code, CodeError, Rules, Turn
from mastermind.text.notation import Alphabet, lies_told

if TYPE_CHECKING:
    from mastermind.evolution.toolbox import PlayerToolbox

UNSOLVED = 1


def solve(
    secret: Annotated[
        str | None,
        Argument(metavar="SECRET", help="The code to break. [default: drawn from the seed]"),
    ] = None,
    pegs: options.Pegs = None,
    colors: options.Colors = None,
    repeats: options.Repeats = True,
    feedback: options.FeedbackName = None,
    maker: options.Maker = None,
    lies: options.Lies = None,
    alphabet: options.AlphabetName = "digits",
    player: options.Player = "champion",
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
) -> None:
    """Watch a player break a code.

    It prints each guess with its answer, in a form that `assist` can read. The exit status is 1 if
    the game ends unsolved.

    Examples:
        python -m mastermind solve 654321
        python -m mastermind solve --pegs 8 --colors 16 --player ga
        python -m mastermind solve --player ga --set selection.size=5
        python -m mastermind solve --player demonstration --alphabet colors
    """
    from mastermind.settings import DEMONSTRATION_RULES, sees_secret

    given = [] if secret is None else [Alphabet.named(alphabet).parse(secret)]
    usual = DEMONSTRATION_RULES if sees_secret(player) else None
    rules, names = options.rules_for(pegs, colors, repeats, alphabet, given, usual)
    code = None if secret is None else names.parse_for(rules, secret)
    toolbox = options.toolbox_for(rules, player, options.chosen(assignments, feedback, maker, lies))
    show = _demonstration if PlayerTraits.of(toolbox.setup.player).sees_secret else _game
    if not show(code, toolbox, names, seed):
        raise typer.Exit(UNSOLVED)


def _game(given: Code | None, toolbox: PlayerToolbox, alphabet: Alphabet, seed: int) -> bool:
    from mastermind.answering import secret_for
    from mastermind.solver import watch

    setup = toolbox.setup
    rules, secret = setup.rules, secret_for(setup, given, seed)
    kept = f"The secret is {screen.pegs(secret, alphabet)}" if secret else "There is no secret."
    print(f"# {setup.player.name} plays {rules}. {kept}")
    turns, bests = [], list[float]()
    for record in watch(secret, toolbox, seed=seed):
        if isinstance(record, Turn):
            turns.append(record)
            line = screen.turn_line(len(turns), record, alphabet, rules.feedback)
            print(line + _progress(bests), flush=True)
            bests.clear()
        else:
            bests.append(record.best_fitness)
    solved: bool = turns[-1].answer.exact == rules.pegs
    count = screen.counted(len(turns), "guess", "guesses")
    print(f"# Solved in {count}." if solved else f"# Unsolved at the limit of {count}.")
    if lies := lies_told(rules, secret, turns):
        print(f"# {lies}")
    return solved


def _progress(bests: list[float]) -> str:
    if len(bests) < 2:
        return ""
    change = f"best fitness {bests[0]:.3g} {screen.sparkline(bests)} {bests[-1]:.3g}"
    return f"  {change} in {screen.counted(len(bests) - 1, 'generation', 'generations')}"


def _demonstration(
    given: Code | None, toolbox: PlayerToolbox, alphabet: Alphabet, seed: int
) -> bool:
    from mastermind.secrets import drawn_secret
    from mastermind.solver import demonstrate

    secret = given or drawn_secret(toolbox.setup.rules, seed)
    print(f"The demonstration's fitness reads the secret, which is {screen.pegs(secret, alphabet)}")
    for record in demonstrate(secret, toolbox, seed=seed):
        if size := len(record.population.codes):
            best = screen.pegs(record.population.best, alphabet)
            points = f"best {record.best_points:g} points, mean {record.mean_points:.1f}"
            print(f"{record.generation:>3}  {best}  {points}, population {size:,}", flush=True)
    print(f"{str(record.ending).capitalize()} at generation {record.generation}.")
    return record.ending == "solved"


_COMMANDS = "Type a guess, `hint` or `quit`."


def play(
    pegs: options.Pegs = None,
    colors: options.Colors = None,
    repeats: options.Repeats = True,
    feedback: options.FeedbackName = None,
    maker: options.Maker = None,
    lies: options.Lies = None,
    alphabet: options.AlphabetName = "digits",
    guesses: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="How many guesses you get, from 1 to 1,000.")
    ] = 20,
    seed: Annotated[
        int | None,
        Option(
            metavar="S",
            help="The same seed gives the same secret. [default: a new secret each time]",
        ),
    ] = None,
) -> None:
    """Break a code yourself.

    In an answer, ● is an exact peg and ○ a misplaced one. At the prompt, type one of these:

        0123  a guess
        hint  shows what the champion would guess
        quit  ends, and shows the secret

    Examples:
        python -m mastermind play --alphabet 1-6
        python -m mastermind play --maker adversary
        python -m mastermind play --pegs 5 --colors 8 --lies 1
    """
    size, names = options.rules_for(pegs, colors, repeats, alphabet)
    with ThreadPoolExecutor(1) as background:  # numba loads while the person thinks.
        loading = background.submit(
            lambda: options.toolbox_for(
                size, "champion", options.chosen(None, feedback, maker, lies)
            )
        )
        is_variant = (feedback, maker, lies) != (None, None, None)
        rules = loading.result().setup.rules if is_variant else size
        notify(f"The game is {rules}, and the colours are: {' '.join(names.names)}")
        misplaced = ", and ○ a misplaced one" * (rules.feedback == "full")
        notify(f"● is an exact peg{misplaced}. {_COMMANDS}")
        guess = _next_guess([], rules, names, loading)
    from mastermind.answering import answering, secret_for
    from mastermind.history import History

    setup = loading.result().setup
    seed = random.SystemRandom().getrandbits(63) if seed is None else seed
    secret = secret_for(setup, None, seed)
    history, answer = History(rules), answering(secret, setup, seed)
    while guess:
        history = history.after(guess, answer(guess, history))
        print(screen.turn_line(len(history), history.turns[-1], names, rules.feedback), flush=True)
        is_over = history.solved or len(history) == guesses
        guess = None if is_over else _next_guess(history.turns, rules, names, loading)
    if history.solved:
        print(f"Solved in {screen.counted(len(history), 'guess', 'guesses')}.")
    elif secret:
        print(f"The secret was {screen.pegs(secret, names)}")
    elif code := history.check():
        print(f"There was no secret. One code that still fits is {screen.pegs(code, names)}")
    if told := lies_told(rules, secret, history):
        print(told)


def _next_guess(
    turns: Sequence[Turn], rules: Rules, alphabet: Alphabet, loading: Future[PlayerToolbox]
) -> Code | None:
    while (typed := screen.ask(f"Guess {len(turns) + 1}: ")) is not None:
        if typed.lower() == "hint":
            notify(f"Try {alphabet.format(_hint(turns, loading.result()))}")
            continue
        try:
            return alphabet.parse_for(rules, typed)
        except CodeError as error:
            screen.refuse(error, _COMMANDS)
    return None


def _hint(turns: Sequence[Turn], toolbox: PlayerToolbox) -> Code:
    from mastermind.history import History
    from mastermind.solver import suggest

    return suggest(History(toolbox.setup.rules, turns), toolbox=toolbox)
