"""The commands of `python -m mastermind`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import new_app, new_file, notify, run_app, two_columns
from evoplay.progress import Progress
from mastermind import rules
from mastermind.commands.assisting import assist
from mastermind.commands.options import AlphabetName, FeedbackName
from mastermind.commands.playing import play, solve
from mastermind.text.notation import Alphabet, answer_in_words, format_answer


def score(
    secret: Annotated[str, Argument(metavar="SECRET", help="The hidden code, such as 0123.")],
    guess: Annotated[str, Argument(metavar="GUESS", help="A code of the same length.")],
    alphabet: AlphabetName = "digits",
    feedback: FeedbackName = None,
) -> None:
    """Answer one guess.

    The answer <+1,-2> means 1 exact peg, and 2 pegs of a right colour in a wrong place.

    Examples:
        python -m mastermind score 654321 045894
        python -m mastermind score RRGY RGBB --alphabet RGBY
    """
    names, told = Alphabet.named(alphabet), rules.checked_feedback(feedback or "full")
    answer = rules.score(names.parse(secret), names.parse(guess))
    print(f"{format_answer(answer, told)}  {answer_in_words(answer, told)}")


def players() -> None:
    """List the players, with the options that --set can change.

    An option that is listed without a value is off, or follows from the size of the game.

    Examples:
        python -m mastermind players
    """
    from evoplay.listing import about_part
    from mastermind.settings import every_player

    print(*two_columns((name, about_part(each)) for name, each in every_player().items()), sep="\n")


def openings(
    out: Annotated[Path, Option(metavar="FILE", help="Where the table goes.")],
    size: Annotated[
        list[str] | None,
        Option(
            metavar="PxC",
            help="Pegs and colours, such as 5x8, or 4x10-once without repeats. May be "
            "repeated. [default: all the shipped sizes]",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same table.")] = 0,
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Build the champion's table of openings.

    The table holds the first two guesses for each size. All the shipped sizes take a few minutes.

    Examples:
        python -m mastermind openings --size 4x6 --out openings.json
    """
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


app = new_app(
    """Mastermind: score a guess, watch a player, play, or get help with a real game.

    Each command has its own --help. Results go to standard output, and notices and prompts to
    standard error. The exit status is 2 for bad input.

    Examples:
        python -m mastermind solve 654321
        python -m mastermind play --alphabet 1-6
    """
)
for command in score, solve, play, assist, players, openings:
    app.command()(command)


def main() -> None:
    run_app(app, "mastermind")
