"""`assist`: a person holds the secret, or plays a game elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import notify
from evoplay.errors import EvoplayError, quoted
from evoplay.files import read_text
from mastermind.commands import options
from mastermind.text.history_file import MAX_BYTES, parse_guess, parse_turns, turn_lines
from mastermind.text.notation import Alphabet


def assist(
    history: Annotated[
        Path | None,
        Argument(metavar="HISTORY", help="A file of lines such as `045894 --> <+0,-2>`."),
    ] = None,
    pegs: options.Pegs = None,
    colors: options.Colors = None,
    repeats: options.Repeats = True,
    alphabet: options.AlphabetName = "digits",
    player: options.Player = "champion",
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    go_on: Annotated[
        bool, Option("--continue", help="After HISTORY, go on asking for answers.")
    ] = False,
) -> None:
    """Get guesses for a secret that you hold, or for a history file."""
    from mastermind.commands.dialogue import Assistant

    try:
        above, lines = turn_lines(read_text(history, "history", MAX_BYTES) if history else "")
        codes = [parse_guess(line, Alphabet.named(alphabet)) for line in lines]
        rules, names = options.rules_for(pegs, colors, repeats, alphabet, codes)
        turns = parse_turns(lines, rules, names)
    except EvoplayError as error:
        place = f"{history}, " if str(error).startswith("line ") else ""
        raise EvoplayError(f"{place}{error}") from None
    for line in above:
        notify(
            f"Line {line.number} has no answer, and is skipped as a heading: {quoted(line.text)}"
        )
    assistant = Assistant(options.toolbox_for(rules, player, assignments), names, turns, seed)
    if history and not go_on:
        assistant.advise([line.number for line in lines])
    else:
        assistant.converse()
