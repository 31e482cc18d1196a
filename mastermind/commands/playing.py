"""`solve`, in which a player breaks a code, and `play`, in which a person does."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evoplay.cli import notify
from evoplay.traits import PlayerTraits
from mastermind.commands import options, screen
from mastermind.rules import Code, CodeError, Rules, Turn, score
from mastermind.text.notation import Alphabet

if TYPE_CHECKING:
    from mastermind.evolution.toolbox import PlayerToolbox

UNSOLVED = 1


def solve(
    secret: Annotated[
        str | None, Argument(metavar="SECRET", help="By default, drawn from the seed.")
    ] = None,
    pegs: options.Pegs = None,
    colors: options.Colors = None,
    repeats: options.Repeats = True,
    alphabet: options.AlphabetName = "digits",
    player: options.Player = "champion",
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
) -> None:
    """Watch a player break a code. The status is 1 if it fails to."""
    from mastermind.secrets import drawn_secret
    from mastermind.settings import DEMONSTRATION_RULES, sees_secret

    given = [] if secret is None else [Alphabet.named(alphabet).parse(secret)]
    usual = DEMONSTRATION_RULES if sees_secret(player) else None
    rules, names = options.rules_for(pegs, colors, repeats, alphabet, given, usual)
    code = drawn_secret(rules, seed) if secret is None else names.parse_for(rules, secret)
    toolbox = options.toolbox_for(rules, player, assignments)
    show = _demonstration if PlayerTraits.of(toolbox.setup.player).sees_secret else _game
    if not show(code, toolbox, names, seed):
        raise typer.Exit(UNSOLVED)


def _game(secret: Code, toolbox: PlayerToolbox, alphabet: Alphabet, seed: int) -> bool:
    from mastermind.solver import watch

    setup = toolbox.setup
    print(
        f"# {setup.player.name} plays {setup.rules}. The secret is {screen.pegs(secret, alphabet)}"
    )
    turns, bests = [], list[float]()
    for record in watch(functools.partial(score, secret), toolbox, seed=seed):
        if isinstance(record, Turn):
            turns.append(record)
            print(screen.turn_line(len(turns), record, alphabet) + _progress(bests), flush=True)
            bests.clear()
        else:
            bests.append(record.best_fitness)
    solved = turns[-1].guess == secret
    count = screen.counted(len(turns), "guess", "guesses")
    print(f"# Solved in {count}." if solved else f"# Unsolved at the limit of {count}.")
    return solved


def _progress(bests: list[float]) -> str:
    if len(bests) < 2:
        return ""
    change = f"best fitness {bests[0]:.3g} {screen.sparkline(bests)} {bests[-1]:.3g}"
    return f"  {change} in {screen.counted(len(bests) - 1, 'generation', 'generations')}"


def _demonstration(secret: Code, toolbox: PlayerToolbox, alphabet: Alphabet, seed: int) -> bool:
    from mastermind.solver import demonstrate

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
    alphabet: options.AlphabetName = "digits",
    guesses: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many you get.")] = 20,
    seed: Annotated[int | None, Option(metavar="S", help="Fixes the secret.")] = None,
) -> None:
    """Break a code yourself. At the prompt, type a guess, `hint` or `quit`."""
    from mastermind.secrets import drawn_secret

    rules, names = options.rules_for(pegs, colors, repeats, alphabet)
    secret, turns = drawn_secret(rules, seed), list[Turn]()
    notify(f"The game is {rules}, and the colours are: {' '.join(names.names)}")
    notify(f"● is an exact peg, and ○ a misplaced one. {_COMMANDS}")
    while len(turns) < guesses and (guess := _next_guess(rules, names, turns)):
        turns.append(Turn(guess, score(secret, guess)))
        print(screen.turn_line(len(turns), turns[-1], names), flush=True)
        if guess == secret:
            print(f"Solved in {screen.counted(len(turns), 'guess', 'guesses')}.")
            return
    print(f"The secret was {screen.pegs(secret, names)}")


def _next_guess(rules: Rules, alphabet: Alphabet, turns: list[Turn]) -> Code | None:
    while (typed := screen.ask(f"Guess {len(turns) + 1}: ")) is not None:
        if typed.lower() == "hint":
            notify(f"Try {alphabet.format(_hint(rules, turns))}")
            continue
        try:
            return alphabet.parse_for(rules, typed)
        except CodeError as error:
            screen.refuse(error, _COMMANDS)
    return None


def _hint(rules: Rules, turns: list[Turn]) -> Code:
    from mastermind.history import History
    from mastermind.solver import suggest

    return suggest(History(rules, turns), player="champion")
