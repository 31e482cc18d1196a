"""`assist`: a person holds the secret, or plays a game elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import notify
from evoplay.errors import EvoplayError, quoted
from evoplay.files import read_text
from mastermind.commands import options
from mastermind.rules import SYMBOLS, Code, CodeError, Feedback, Rules, Turn, checked_feedback
from mastermind.text import history_file
from mastermind.text.notation import Alphabet

_FROM_ZERO = "--alphabet digits"


def assist(
    history: Annotated[
        Path | None,
        Argument(
            metavar="HISTORY",
            help="A file with a guess and its answer on each line, such as `0123 --> <+1,-2>`, "
            "`0123 1 2`, `0123 1A2B` or `0123 BWW`. `#` begins a comment. At most 1,000 turns "
            "and 1 MB.",
        ),
    ] = None,
    pegs: options.Pegs = None,
    colors: options.Colors = None,
    repeats: options.Repeats = True,
    feedback: options.FeedbackName = None,
    maker: options.Maker = None,
    lies: options.Lies = None,
    alphabet: Annotated[str | None, options.ALPHABET] = None,
    player: options.Player = "champion",
    assignments: options.Assignments = None,
    seed: options.Seed = 0,
    go_on: Annotated[
        bool, Option("--continue", help="After HISTORY, go on asking for answers.")
    ] = False,
    listed: Annotated[
        bool, Option("--list", help="Print the codes that fit HISTORY, in place of a guess.")
    ] = False,
) -> None:
    """Get guesses for a secret that you hold, or for a history file.

    It proposes a guess, and you type the answer. These all mean 1 exact peg and 2 misplaced: `1 2`,
    `<+1,-2>`, `1A2B`, `1B2C`, `1b 2w` and `BWW`. With --feedback exact, an answer is one number.
    You can also type:

        0123 --> 1 2  records a guess of your own, with its answer
        fix 3 1 2     corrects the answer to guess 3
        undo          takes back the last answer
        list          prints the codes that fit, up to 100,000
        quit          ends

    If no code fits, it lists the answers that may be wrong, and waits for a correction. With
    HISTORY, it prints the next guess and ends. If the file leaves the size or the colours in doubt,
    it names the option that you must give.

    Examples:
        python -m mastermind assist --pegs 5 --colors 8
        python -m mastermind assist game.txt --colors 6
        python -m mastermind assist game.txt --colors 6 --list
    """
    from mastermind.answering import check_replaceable
    from mastermind.commands.dialogue import Assistant

    if listed and (go_on or not history):
        raise EvoplayError("--list takes a history file, and ends; at the prompt, type `list`")
    text = read_text(history, "history", history_file.MAX_BYTES) if history else ""
    settings = options.chosen(assignments, feedback, maker, lies)
    told = checked_feedback(settings.get("feedback", "full"))
    try:
        rules, names, turns, numbers = read_history(text, pegs, colors, repeats, alphabet, told)
    except EvoplayError as error:
        place = f"{history}, " if str(error).startswith("line ") else ""
        raise EvoplayError(f"{place}{error}") from None
    if history and not turns:
        notify(f"{history} holds no turns, so the game starts here.")
    toolbox = options.toolbox_for(rules, player, settings)
    check_replaceable(toolbox.setup)
    assistant = Assistant(toolbox, names, turns, seed)
    if history and not go_on:
        assistant.advise(numbers, listed=listed)
    else:
        assistant.converse()


def read_history(
    text: str,
    pegs: int | None,
    colors: int | None,
    repeats: bool,
    alphabet: str | None,
    feedback: Feedback = "full",
) -> tuple[Rules, Alphabet, list[Turn], list[int]]:
    """The game that a file and the options describe, and the line of each turn."""
    above, lines = history_file.turn_lines(text, feedback, pegs)
    choice = "digits" if alphabet is None else alphabet
    every_name = Alphabet.named(choice)
    codes = [history_file.parse_guess(line, every_name, feedback) for line in lines]
    if alphabet is None and codes:
        _refuse_initials(codes)
    rules, names = options.rules_for(pegs, colors, repeats, choice, codes)
    rules = replace(rules, feedback=feedback)
    turns = history_file.parse_turns(lines, rules, names)
    if turns:
        history_file.check_headings(above, lines[0], turns, rules, names)
    if turns and turns[-1].answer.exact < rules.pegs:
        if alphabet is None:
            _refuse_without_zero(codes, colors)
        if colors is None and Alphabet.is_open_ended(choice):
            _refuse_unseen_colors(codes, rules)
    for line in above:
        notify(f"Line {line.number} is no turn, and is skipped as a heading: {quoted(line.text)}")
    return rules, names, turns, [line.number for line in lines]


def _refuse_initials(codes: Sequence[Code]) -> None:
    used = list(dict.fromkeys(color for code in codes for color in code))
    if min(used) >= SYMBOLS.index("a"):
        letters = ",".join(SYMBOLS[color] for color in used).upper()
        raise CodeError(
            f"the guesses hold only letters. If they are initials, list all the game's colours, "
            f"used or not, as in --alphabet {letters},...; if the colours run from A, give their "
            f"range, as in --alphabet A-F; if they are 0-9 and then a-z, pass {_FROM_ZERO}"
        )


def _refuse_without_zero(codes: Sequence[Code], colors: int | None) -> None:
    """If no guess has a 0, we cannot tell whether the colours count from 0 or from 1."""
    used = {color for code in codes for color in code}
    if 0 not in used:
        raise CodeError(
            "no guess holds a 0. If the colours are numbered from 1, give their range, as in "
            f"--alphabet 1-{colors or max(6, *used)}; if from 0, pass {_FROM_ZERO}"
        )


def _refuse_unseen_colors(codes: Sequence[Code], rules: Rules) -> None:
    """A number of colours is assumed only if the guesses show the last of them."""
    if (seen := 1 + max(map(max, codes))) < rules.colors:
        raise CodeError(
            f"the guesses need {seen} colours, and the game may have more. Give its number, as in "
            f"--colors {max(seen, 6)}"
        )
