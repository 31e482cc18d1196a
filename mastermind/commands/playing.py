"""`play`: a person guesses."""

from typing import Annotated

from typer import Option

from evoplay.cli import notify
from mastermind.commands import options, screen
from mastermind.rules import Code, CodeError, Rules, Turn, score
from mastermind.text.notation import Alphabet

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
