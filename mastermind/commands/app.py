"""The commands of `python -m mastermind`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import new_app, new_file, notify, run_app
from evoplay.progress import Progress
from mastermind import rules
from mastermind.commands.assisting import assist
from mastermind.commands.options import AlphabetName, FeedbackName
from mastermind.commands.playing import play, solve
from mastermind.text.notation import Alphabet, answer_in_words, format_answer


def score(
    secret: Annotated[str, Argument(metavar="SECRET")],
    guess: Annotated[str, Argument(metavar="GUESS")],
    alphabet: AlphabetName = "digits",
    feedback: FeedbackName = None,
) -> None:
    """Answer one guess."""
    names, told = Alphabet.named(alphabet), rules.checked_feedback(feedback or "full")
    answer = rules.score(names.parse(secret), names.parse(guess))
    print(f"{format_answer(answer, told)}  {answer_in_words(answer, told)}")


def players() -> None:
    """List the players, with the options that --set can change."""
    from evoplay.registry import options_of, purpose_of
    from mastermind.settings import every_player

    for name, function in every_player().items():
        print(f"{name:<18} {purpose_of(function)}")
        for key, option in options_of(function).items():
            print(f"{'':<21}{key} = {_as_typed(key, option.default)}")


def _as_typed(key: str, default: object) -> str:
    unset = "none" if key == "evaluation_budget" else "by size"
    special = {"None": unset, "True": "true", "False": "false", "()": "[]"}
    return special.get(str(default), str(default))


def openings(
    out: Annotated[Path, Option(metavar="FILE", help="Where the table goes.")],
    size: Annotated[
        list[str] | None,
        Option(metavar="PxC", help="Such as 5x8 or 4x10-once. May be repeated.  [default: all]"),
    ] = None,
    seed: Annotated[int, Option(metavar="S")] = 0,
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Build the champion's table of openings. All the shipped sizes take a few minutes."""
    from evoplay.files import write_atomically
    from mastermind.players.champion.openings import SIZES, build_entry, rules_of_key, table_text

    new_file(out, force)
    entries = {}
    sizes = [rules_of_key(key) for key in size] if size else SIZES
    with Progress("Starting") as progress:
        for number, each in enumerate(sizes, 1):  # Their times differ too much for an estimate.
            progress.begin(f"Searching size {number} of {len(sizes)}")
            entries[each] = build_entry(each, seed)
            notify(f"{each}: opens with {entries[each]['first']}")
    write_atomically(out, table_text(entries, seed))


def main() -> None:
    app = new_app("Mastermind: score a guess, watch a player, play, or get help with a real game.")
    for command in score, solve, play, assist, players, openings:
        app.command()(command)
    run_app(app, "mastermind")
